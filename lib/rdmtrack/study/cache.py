"""Keep each job's result, so that later notebooks and resumed runs reuse it.

A result is keyed by its arguments, the bytes of any weights among them, and the source of every
module of ours that its function's module imports, however indirectly.
"""

import hashlib
import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rdmtrack.radar.files import write_npz
from rdmtrack.radar.progress import progress
from rdmtrack.study.parallel import results

Arrays = dict[str, np.ndarray]
PACKAGE = Path(__file__).parents[1]


@cache
def code_version(source: Path) -> str:
    """A digest of this file, and of all the code and shipped tables behind it."""
    files = [source]
    for path in files:
        names = re.findall(r"^\s*from rdmtrack\.([\w.]+) import", path.read_text("utf-8"), re.M)
        found = {PACKAGE / f"{name.replace('.', '/')}.py" for name in names}
        files += sorted(p for p in found - {*files} if p.exists() and p.parent.name != "plots")
    files += sorted(PACKAGE.glob("data/*.np[yz]"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def _content(value: Any) -> bytes:
    """Bytes that differ whenever the value does."""
    if isinstance(value, Path):  # weights, and those that belong to them
        return b"".join(p.read_bytes() for p in sorted(value.parent.glob(f"{value.stem}*")))
    if isinstance(value, pd.DataFrame):
        return _content([[*value.columns], value.to_numpy()])
    if isinstance(value, np.ndarray):
        return repr((value.shape, value.dtype)).encode() + value.tobytes()
    if is_dataclass(value):
        return _content([type(value).__name__, [getattr(value, f.name) for f in fields(value)]])
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else value
        return b"".join(hashlib.sha256(_content(part)).digest() for part in parts)
    return repr(value).encode()


def cached(
    folder: Path, function: Callable[..., Arrays], jobs: Sequence[tuple], local: bool = False
) -> list[Arrays]:
    """`function(*job)` for each job, computing only those that `folder` does not hold.

    With `local`, they run in this process, one after another.
    """
    version = code_version(Path(inspect.getfile(function)))
    keys = [hashlib.sha256(_content([version, job])).hexdigest()[:24] for job in jobs]
    paths = [folder / f"{function.__name__}-{key}.npz" for key in keys]
    missing = {path: job for path, job in zip(paths, jobs, strict=True) if not path.exists()}
    name = function.__name__.replace("_", " ")
    computed = (starmap if local else results)(function, missing.values())
    for result, path in zip(progress(computed, name, len(missing)), missing, strict=True):
        write_npz(path, **result)
    return [dict(np.load(path, allow_pickle=False)) for path in paths]


def joined(parts: Sequence[Arrays]) -> Arrays:
    """Results end to end, key by key."""
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
