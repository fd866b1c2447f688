"""Run jobs on all cores and keep each result, so that later notebooks and resumed runs reuse it.

A result is keyed by its function, its arguments, and the bytes of the code and of any weights.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from rdmtrack.radar.files import whole

Arrays = dict[str, np.ndarray]
UNCACHED = {"plots", "track", "cli.py", "reproduce.py"}  # code that no kept result depends on
MAX_WORKERS = 4  # each holds about 1 GB


@cache
def code_version() -> str:
    """A digest of the library's source."""
    root = Path(__file__).parents[1]
    files = [p for p in sorted(root.rglob("*.py")) if p.relative_to(root).parts[0] not in UNCACHED]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _key(function: Callable, arguments: tuple) -> str:
    digest = hashlib.sha256(code_version().encode())
    for argument in arguments:
        if isinstance(argument, Path):  # weights, and those that belong to them
            for path in sorted(argument.parent.glob(f"{argument.stem}*")):
                digest.update(path.read_bytes())
        else:
            digest.update(repr(argument).encode())
    return f"{function.__name__}-{digest.hexdigest()[:20]}.npz"


def _compute(path: Path, function: Callable[..., Arrays], arguments: tuple) -> None:
    result = function(*arguments)
    with whole(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **result)


def in_parallel(function: Callable, jobs: Sequence[tuple], name: str) -> list:
    """`function(*job)` for each job, in order, with a progress bar."""
    workers = Parallel(min(cpu_count(), MAX_WORKERS), return_as="generator", batch_size=1)
    results = workers(delayed(function)(*job) for job in jobs)
    return list(tqdm(results, name, len(jobs), leave=False, delay=2, mininterval=2))


def cached(folder: Path, function: Callable[..., Arrays], jobs: Sequence[tuple]) -> list[Arrays]:
    """`function(*job)` for each job, computing only those that `folder` does not hold."""
    paths = [folder / _key(function, job) for job in jobs]
    missing = [(p, function, job) for p, job in zip(paths, jobs, strict=True) if not p.exists()]
    in_parallel(_compute, missing, function.__name__.replace("_", " "))
    return [dict(np.load(path, allow_pickle=False)) for path in paths]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """Results end to end, key by key."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
