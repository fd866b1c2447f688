"""One kind of progress bar for all long work."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(steps: Iterable, name: str, total: int | None = None) -> Any:
    """`steps`, with a bar on standard error once they have taken two seconds."""
    return tqdm(steps, name, total, leave=False, delay=2, mininterval=2)
