"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np


@contextmanager
def whole(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_npz(path: str | Path, **arrays: Any) -> None:
    """Write arrays whole, under exactly this name."""
    with whole(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)
