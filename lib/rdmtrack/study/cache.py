"""Keep each job's result, so that later notebooks and resumed runs reuse it.

A result is keyed by its function, its arguments, and the bytes of the code and of any weights.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rdmtrack.radar.files import whole
from rdmtrack.study.parallel import progress, results

Arrays = dict[str, np.ndarray]
UNCACHED = {"plots", "track", "cli.py", "reproduce.py"}  # code that no kept result depends on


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


def cached(folder: Path, function: Callable[..., Arrays], jobs: Sequence[tuple]) -> list[Arrays]:
    """`function(*job)` for each job, computing only those that `folder` does not hold."""
    paths = [folder / _key(function, job) for job in jobs]
    missing = {path: job for path, job in zip(paths, jobs, strict=True) if not path.exists()}
    name = function.__name__.replace("_", " ")
    computed = progress(results(function, [*missing.values()]), name, len(missing))
    for result, path in zip(computed, missing, strict=True):
        with whole(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **result)
    return [dict(np.load(path, allow_pickle=False)) for path in paths]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """Results end to end, key by key."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
