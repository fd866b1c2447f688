"""Jobs on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

MAX_WORKERS = 4  # here; each holds about 1 GB


def progress(steps: Any, name: str, total: int | None = None) -> Any:
    """`steps`, with a bar on standard error once they have taken two seconds."""
    return tqdm(steps, name, total, leave=False, delay=2, mininterval=2)


def results(function: Callable, jobs: Sequence[tuple], scheduler: str | None = None) -> Iterator:
    """Yield `function(*job)` for each job, in order, as each is ready.

    `scheduler`, or else $RDMTRACK_SCHEDULER, is a Dask scheduler's address. Dask runs a job again
    if its worker dies.
    """
    if not (scheduler := scheduler or os.environ.get("RDMTRACK_SCHEDULER")) or not jobs:
        workers = min(cpu_count(), MAX_WORKERS) if len(jobs) > 1 else 1
        run = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
        yield from run(delayed(function)(*job) for job in jobs)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError("a scheduler needs Dask: install rdmtrack's extra named dask") from error
    with Client(scheduler, timeout=10, set_as_default=False) as client:
        futures = [client.submit(function, *job, pure=False) for job in jobs]
        while futures:
            yield futures.pop(0).result()


def in_parallel(function: Callable, jobs: Sequence[tuple], name: str) -> list:
    """All of `results`, with progress."""
    return list(progress(results(function, jobs), name, len(jobs)))
