"""Independent pieces of array work, side by side."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_MOST_THREADS = 4  # each keeps working memory of its own
_LEAST_PIECE = 50_000  # numbers; on smaller pieces, threads only wait for each other


@contextmanager
def threaded_map(piece_size: int) -> Iterator[Callable[..., Iterator]]:
    """A `map` that takes over NumPy's threads, which gain nothing on pieces small enough for the cache.

    It has as many as NumPy had, so a fleet's workers and a second caller stay on one.
    """
    blas = ThreadpoolController().select(user_api="blas") if piece_size >= _LEAST_PIECE else None
    threads = min((library["num_threads"] for library in blas.info()), default=1) if blas else 1
    if not blas or threads == 1:
        yield map
        return
    with blas.limit(limits=1), ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)
