"""Covariance between channels, from a window that moves over a map.

The window moves along range in blocks of rows, since clutter changes slowly that way.
"""

import numpy as np
from scipy import ndimage

BLOCK = 8  # rows that share one estimate


def to_blocks(rdm: np.ndarray) -> np.ndarray:
    """A map (rows, columns, m) as (m, blocks, BLOCK, columns), padded with zeros."""
    rows, columns, m = rdm.shape
    padded = np.zeros((m, rows + -rows % BLOCK, columns), rdm.dtype)
    padded[:, :rows] = np.moveaxis(rdm, -1, 0)
    return padded.reshape(m, -1, BLOCK, columns)


def apply_weights(weights: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Combine channels: weights (blocks, columns, m, k) on `to_blocks` give (k, rows, columns)."""
    per_channel = np.ascontiguousarray(weights.transpose(2, 3, 0, 1), blocks.dtype)[..., None, :]
    total = per_channel[0] * blocks[0]
    for weight, channel in zip(per_channel[1:], blocks[1:], strict=True):
        total += weight * channel
    return total.reshape(len(total), -1, blocks.shape[-1])


def window_covariance(
    blocks: np.ndarray, along_range: np.ndarray, columns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sample covariance (blocks, columns, m, m), and the number of cells behind each.

    `along_range` marks with 1 the blocks, around the one under test, that the window holds. The
    window wraps in Doppler and is cut off at the ends of range. Blanked (zero) cells do not count.
    """

    def window_sum(cells: np.ndarray) -> np.ndarray:
        total = ndimage.correlate1d(cells.sum(1), along_range, axis=0, mode="constant")
        return ndimage.correlate1d(total, np.ones(columns), axis=1, mode="wrap")

    m = len(blocks)
    count = window_sum(blocks.any(0))
    covariance = np.empty((*count.shape, m, m), blocks.dtype)
    for a, b in zip(*np.triu_indices(m), strict=True):
        covariance[..., a, b] = window_sum(blocks[a] * blocks[b].conj()) / np.maximum(count, 1)
        covariance[..., b, a] = covariance[..., a, b].conj()
    return covariance, count
