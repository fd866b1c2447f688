"""Covariance between channels, from a window that moves over a map.

The window moves along range in blocks of rows, since clutter changes slowly that way. A map is
held as planes (m, rows, columns), and matrices as (blocks, m, m, columns), so that every inner
loop runs along Doppler.
"""

import numpy as np
from scipy import ndimage

from rdmtrack.radar.kernels import add_multiple, kernel, share, square

BLOCK = 8  # rows that share one estimate
# Training cells: 64 rows on each side, 5 columns wide. The guard is the cell's own block and
# its two neighbours, 8 rows or more, so that a target does not cancel itself.
TRAINING_BLOCKS = np.array([1] * 8 + [0] * 3 + [1] * 8)
TRAINING_COLUMNS = 5


@kernel
def _window_mean(
    first: int, last: int, planes: np.ndarray, used: np.ndarray, window: tuple, out: np.ndarray
) -> None:
    """Three entries of the matrix at a time, so that their running sums stay in the cache."""
    (m, rows, columns), (span, places, width, scale) = planes.shape, window
    half, entries = width // 2, [(a, b) for a in range(m) for b in range(a + 1)]
    rings = np.empty((3, span, columns), np.complex64)  # x y* summed over each block within reach
    line = np.empty(columns + 2 * half, np.complex64)
    for group in range(0, len(entries), 3):
        for newest in range(first - span // 2, last + span // 2):
            for entry in range(group, min(group + 3, len(entries))):
                (a, b), ring, block = entries[entry], rings[entry % 3], newest - span // 2
                total = ring[newest % span]
                total[:] = 0
                for row in range(max(newest * BLOCK, 0), min((newest + 1) * BLOCK, rows)):
                    x, y, use = planes[a, row], planes[b, row], used[row]
                    for c in range(columns):
                        total[c] += x[c] * y[c].conjugate() * np.float32(use[c])
                if block >= first:
                    line[:] = 0
                    inner, mean, factor = line[half:], out[block, a, b], scale[block]
                    for place in places:
                        part = ring[(block - span // 2 + place) % span]
                        for c in range(columns):
                            inner[c] += part[c]
                    for c in range(half):
                        line[c], inner[columns + c] = inner[columns - half + c], inner[c]
                    for k in range(width):
                        part = line[k:]
                        for c in range(columns):
                            mean[c] += part[c] * factor[c]


def window_covariance(
    planes: np.ndarray, used: np.ndarray, along_range: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lower triangles (blocks, m, m, columns) of the sample covariance, and the cells behind each.

    `along_range` marks with 1 the blocks, around the one under test, that the window holds. It is
    `width` columns wide, wraps in Doppler and is cut off at the ends of range. Only the cells
    marked in `used` (rows, columns) count.
    """
    m, rows, columns = planes.shape
    count = np.pad(used, ((0, -rows % BLOCK), (0, 0))).reshape(-1, BLOCK, columns).sum(1, np.int16)
    count = ndimage.correlate1d(count, along_range, axis=0, mode="constant")
    count = ndimage.correlate1d(count, np.ones(width), axis=1, mode="wrap").astype(np.float32)
    out = np.zeros((len(count), m, m, columns), np.complex64)
    window = len(along_range), np.flatnonzero(along_range), width, 1 / count.clip(1)
    share(_window_mean, len(count), planes, used, window, out)
    return out, count


@kernel
def _whiten(first: int, last: int, matrices: np.ndarray, loading: np.ndarray) -> None:
    m, columns = matrices.shape[2:]
    pivot, line = np.empty((m, columns), np.float32), np.empty(columns, np.complex64)
    for block in range(first, last):
        r, load = matrices[block], loading[block]
        for b in range(m):  # Cholesky's L, with R = L L^H
            for a in range(b, m):
                entry = r[a, b]
                for k in range(b):
                    x, y = r[a, k], r[b, k]
                    for c in range(columns):
                        entry[c] -= x[c] * y[c].conjugate()
                if a == b:
                    for c in range(columns):
                        pivot[b, c] = 1 / np.sqrt(abs(entry[c].real) + load[c])
                for c in range(columns):
                    entry[c] = pivot[b, c] if a == b else entry[c] * pivot[b, c]
        for b in range(m):  # its inverse; the diagonal is that already
            for a in range(b + 1, m):
                line[:] = 0
                for k in range(b, a):
                    x, y = r[a, k], r[k, b]
                    for c in range(columns):
                        line[c] -= x[c] * y[c]
                for c in range(columns):
                    r[a, b, c] = line[c] * pivot[a, c]


def whiten(covariance: np.ndarray, loading: np.ndarray) -> np.ndarray:
    """In place, each R to the lower-triangular W with W^H W = (R + `loading` I)^-1."""
    share(_whiten, len(covariance), covariance, loading.astype(np.float32))
    return covariance


@kernel
def adaptive_weights(whitener: np.ndarray, s: np.ndarray, out: np.ndarray) -> None:
    """w = R^-1 s / sqrt(s^H R^-1 s) into `out` (m, columns), from one block's W and `s` (m,)."""
    m, columns = out.shape
    gain, white = np.zeros(columns, np.float32), np.empty(columns, np.complex64)
    out[:] = 0
    for a in range(m):
        white[:] = 0
        for b in range(a + 1):
            add_multiple(white, s[b], whitener[a, b])
        for c in range(columns):
            gain[c] += square(white[c])
        for b in range(a + 1):
            entry, w = whitener[a, b], out[b]
            for c in range(columns):
                w[c] += entry[c].conjugate() * white[c]
    for c in range(columns):
        gain[c] = np.float32(1) / np.sqrt(gain[c])
    for a in range(m):
        for c in range(columns):
            out[a, c] *= gain[c]
