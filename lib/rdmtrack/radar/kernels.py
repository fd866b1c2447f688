"""Compiled loops over a map, and sharing them between cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)  # type: ignore[attr-defined]
kernel = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager:
    """BLAS's idle threads spin, and would take a core from the loops here."""
    return _pools().limit(limits=1, user_api="blas")


def share(loop: Callable[..., None], count: int, *arguments: Any) -> None:
    """Run `loop(first, last, *arguments)` over 0 to `count`, a stretch on each core.

    Plain threads, unlike numba's own, are safe in a forked process and in a threaded worker.
    """
    parts = max(min(THREADS, count // 32), 1)
    spans = list(pairwise(count * part // parts for part in range(parts + 1)))
    with ThreadPoolExecutor(parts) as pool:
        others = [pool.submit(loop, *span, *arguments) for span in spans[1:]]
        loop(*spans[0], *arguments)
    for other in others:
        other.result()


@kernel
def add_multiple(total: np.ndarray, factor: complex, line: np.ndarray) -> None:
    """total += factor * line, as a loop that compiles to vector instructions."""
    for c in range(len(line)):
        total[c] += factor * line[c]


@kernel
def square(z: Any) -> float:
    """|z|^2."""
    return z.real * z.real + z.imag * z.imag
