import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import tsad_core as tsad
from tests.plants import plant

LONG = plant(400_000, seed=1)


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


@pytest.fixture(scope="module")
def monitor():
    return tsad.fit(plant())


def test_threads_give_the_scores_of_one(monitor):
    with threadpool_limits(2):
        together = monitor.score(LONG)
    with threadpool_limits(1):
        alone = monitor.score(LONG)
    np.testing.assert_allclose(together.score, alone.score, rtol=1e-5)
    np.testing.assert_allclose(together.expected, alone.expected, rtol=1e-5, atol=1e-5)


def test_numpy_gets_its_threads_back_after_a_cancel(monitor):
    with threadpool_limits(2):
        before, during = blas_threads(), []
        with pytest.raises(tsad.TsadError):
            monitor.score(LONG, cancel=lambda: during.extend(blas_threads()) or True)
        assert set(during) == {1}
        assert blas_threads() == before
