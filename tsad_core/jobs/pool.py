"""Many tasks on local workers or a Dask cluster. A dead worker costs at most the task that killed it."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager
from threading import get_ident

lazy from distributed import Client, KilledWorker
lazy from joblib import cpu_count

from tsad_core.errors import TsadError
from tsad_core.jobs.worker import Ending, Task, Worker, attempt

type Pool = Callable[[Mapping[str, Task]], Iterator[tuple[str, Ending | None]]]  # None if the task's worker died

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_DIED = Ending("failed", error="Its worker died, even with no other work running. Memory may have run out.")
_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 30  # several times what Dask takes to restart a dead one


def run_tasks(tasks: Mapping[str, Task], workers: int | None, scheduler: str | None) -> Generator[tuple[str, Ending]]:
    """Each task's name and ending, as they come. Closing the generator abandons the rest."""
    if workers is not None and (workers < 1 or scheduler):
        raise TsadError("Give either a number of local workers, 1 or more, or a Dask scheduler.")
    with _cluster(scheduler) if scheduler else _local(workers or cpu_count()) as pool:
        suspects = []
        for name, ending in pool(tasks):
            if ending:
                yield name, ending
            else:
                suspects.append(name)
        for name in suspects:  # another task may have killed its worker, or used up the memory
            yield from ((name, ending or _DIED) for _, ending in pool({name: tasks[name]}))


@contextmanager
def _local(count: int) -> Iterator[Pool]:
    workers: dict[int, Worker] = {}  # one for each thread

    def run(task: Task) -> Ending | None:
        if (worker := workers.get(get_ident())) is None or worker.process.poll() is not None:
            worker = workers[get_ident()] = Worker(_ONE_THREAD | {"POLARS_MAX_THREADS": "1"})
        worker.send(task)
        return worker.receive()

    def pool(tasks: Mapping[str, Task]) -> Iterator[tuple[str, Ending | None]]:
        names = {threads.submit(run, task): name for name, task in tasks.items()}
        return ((names[future], future.result()) for future in as_completed(names))

    threads = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(workers.values()):
            worker.process.kill()
        threads.shutdown()
        for worker in workers.values():
            worker.close()


@contextmanager
def _cluster(scheduler: str) -> Iterator[Pool]:
    def pool(tasks: Mapping[str, Task]) -> Iterator[tuple[str, Ending | None]]:
        executor, staffed = client.get_executor(pure=False), time.monotonic()
        names: dict[Future, str] = {executor.submit(attempt, task, "its worker's log"): n for n, task in tasks.items()}
        while names:
            if ended := wait(names, 1, FIRST_COMPLETED).done:
                yield from (
                    (names.pop(f), None if isinstance(f.exception(), KilledWorker) else f.result()) for f in ended
                )
            if ended or client.nthreads():
                staffed = time.monotonic()
            elif (waited := time.monotonic() - staffed) > _NO_WORKER_SECONDS:
                raise TimeoutError(f"it has had no workers for {waited:.0f} s")
            elif waited < 2:
                logging.getLogger(__name__).warning("The Dask cluster at %s has no workers. Waiting.", scheduler)

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError as error:
        raise TsadError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"') from error
    except (OSError, ValueError) as error:
        raise TsadError(f"No Dask scheduler answers at {scheduler}. Give its address as tcp://HOST:PORT.") from error
    with client:
        try:
            yield pool
        except Exception as error:
            raise TsadError(
                f"The Dask cluster failed: {error}. Check that it has workers with this version of tsad, then run the "
                "command again: what is done will be skipped."
            ) from error
