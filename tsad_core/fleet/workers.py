"""Run jobs on local processes or a Dask cluster, so that a dead worker costs at most the job that killed it."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

lazy from distributed import Client, KilledWorker, as_completed
lazy from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from tsad_core.errors import TsadError

Outcomes = Generator[tuple[int, Any]]  # a job's position and its result; None if it kept killing workers

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_LOCAL_TRIES = 2
_CONNECT_SECONDS = 10


def run_jobs(work: Callable[[Any], Any], jobs: Sequence[Any], workers: int | None, scheduler: str | None) -> Outcomes:
    """Outcomes in the order that they come. Closing the generator abandons the rest."""
    if workers is not None and (workers < 1 or scheduler):
        raise TsadError("Give either a number of local workers, 1 or more, or a Dask scheduler.")
    return _on_dask(work, jobs, scheduler) if scheduler else _on_processes(work, jobs, workers)


def _on_processes(work: Callable[[Any], Any], jobs: Sequence[Any], workers: int | None) -> Outcomes:
    """Each process is a pool of its own, because a death fails every job in a pool."""

    def fresh() -> Any:
        return ProcessPoolExecutor(1, env=_ONE_THREAD | {"POLARS_MAX_THREADS": "1"})

    waiting = deque((at, 1) for at in range(len(jobs)))
    idle = [fresh() for _ in range(min(workers or cpu_count(), len(jobs)))]
    running: dict[Future, tuple[int, int, Any]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                (at, tries), process = waiting.popleft(), idle.pop()
                running[_submit(process, work, jobs[at])] = at, tries, process
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                at, tries, process = running.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                idle.append(fresh() if died else process)
                if died and tries < _LOCAL_TRIES:
                    waiting.append((at, tries + 1))
                else:
                    yield at, None if died else future.result()
    finally:
        for process in idle:
            process.shutdown()
        for _, _, process in running.values():
            process.shutdown(kill_workers=True)


def _submit(process: Any, work: Callable[[Any], Any], job: Any) -> Future:
    try:
        return process.submit(work, job)
    except BrokenProcessPool as error:  # it died between two jobs
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def _on_dask(work: Callable[[Any], Any], jobs: Sequence[Any], scheduler: str) -> Outcomes:
    """The scheduler itself hands a dead worker's jobs to the others."""
    try:
        connect = Client
    except ImportError as error:
        raise TsadError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"') from error
    try:
        client = connect(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TsadError(f"No Dask scheduler answers at {scheduler}. Give its address as tcp://HOST:PORT.") from error
    with client:
        places = {client.submit(work, job, pure=False): at for at, job in enumerate(jobs)}
        for future in as_completed(list(places), loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = None
            except Exception as error:
                raise TsadError(
                    f"The Dask cluster failed: {error}. Check that it runs and that its workers have this version of "
                    "tsad, then run the command again: what is done will be skipped."
                ) from error
            at = places.pop(future)
            future.release()
            yield at, outcome
