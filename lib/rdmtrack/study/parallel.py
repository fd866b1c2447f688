"""Jobs on this machine's cores, or on a Dask cluster."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from joblib import Parallel, cpu_count, delayed

MAX_WORKERS = 4  # here; each holds about 1 GB
AHEAD = 4  # jobs handed to Dask for each of its threads


def results(
    function: Callable, jobs: Iterable[tuple], scheduler: str | None = None, threads: bool = False
) -> Iterator:
    """Yield `function(*job)` for each job, in order, as each is ready.

    `scheduler`, or else $RDMTRACK_SCHEDULER, is a Dask scheduler's address. Without one, the jobs
    go to local processes, or to `threads`, which start at once.
    """
    jobs = iter(jobs)
    first = list(islice(jobs, 2))
    if first and (scheduler := scheduler or os.environ.get("RDMTRACK_SCHEDULER")):
        yield from _on_dask(function, chain(first, jobs), scheduler)
    else:
        workers = min(cpu_count(), MAX_WORKERS) if len(first) > 1 else 1
        warnings.filterwarnings("ignore", "A worker stopped")  # joblib renews a worker that grew
        backend = "threading" if threads else "loky"
        run = Parallel(workers, backend, return_as="generator", batch_size=1, max_nbytes=None)
        yield from run(delayed(function)(*job) for job in chain(first, jobs))


def _on_dask(function: Callable, jobs: Iterable[tuple], scheduler: str) -> Iterator:
    """Dask runs a job again if its worker dies."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("a scheduler needs Dask: install rdmtrack's extra named dask") from error
    with Client(scheduler, timeout=10, set_as_default=False) as client:
        futures, most = deque[object](), AHEAD * max(sum(client.nthreads().values()), 1)
        for job in jobs:
            futures.append(client.submit(function, *job, pure=False))
            if len(futures) > most:
                yield client.gather(futures.popleft())
        while futures:
            yield client.gather(futures.popleft())
