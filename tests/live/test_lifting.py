from itertools import pairwise

import numpy as np

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.engine.lifting import Lifting


def test_it_matches_its_slow_twin_however_the_rows_are_cut():
    rng = np.random.default_rng(0)
    score = rng.chisquare(3, 7000) * np.repeat([1, 9, 1], [1000, 3000, 3000])
    score[rng.random(7000) < 0.1], standing = np.nan, np.arange(7000) > 1500
    slow, highs, block = [], [0.0] * 11, []
    for value, stands in zip(score, standing, strict=True):
        slow.append(max(1, 2 * sorted(highs[-11:])[-4] / 20) if stands else 1)
        block += [] if np.isnan(value) else [value]
        if len(block) == 400:
            highs, block = [*highs, np.quantile(block, 0.9)], []
    lifting, cuts = Lifting(), pairwise([0, *np.sort(rng.integers(7000, size=40)), 7000])
    np.testing.assert_allclose(
        np.concatenate([lifting.push(score[a:b], standing[a:b], 20) for a, b in cuts]), slow, 1e-6
    )
    assert max(slow) > 3


def test_a_sensor_that_stays_off_and_noisy_leaves_room_for_a_new_event():
    new = with_offset(plant(8000, 1), "level", slice(200, None), 6)
    new.iloc[200:, 4] += np.random.default_rng(0).normal(0, 6, 7800)
    result = tsad.fit(plant(5000), "pca").score(with_offset(new, "heat", slice(7000, 7040), 15))
    assert result.alarm[4000:7000].mean() < 0.02 and not (result.state[1500:] == "normal").any()
    assert result.events["sensors"].iloc[-1][0] == "heat" and result.alarm[7005:7040].all()
