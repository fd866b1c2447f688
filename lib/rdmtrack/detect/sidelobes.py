"""How much of a peak could be a sidelobe of a stronger one."""

import numpy as np
from scipy import ndimage

from rdmtrack.detect.peaks import WINDOW
from rdmtrack.detect.views import Views
from rdmtrack.radar.kernels import kernel, share, square
from rdmtrack.radar.taper import Taper

SOURCE = 25.0  # power over interference from which a peak's sidelobes are counted
NEAR = 16  # cells from the row or column of a source, within which its sidelobes can matter
HUGE = 100.0  # and from which they can fill the training cells
MARGIN = 3.0  # for a source between two views, and for a taper that is only measured


def climb(views: Views, cells: np.ndarray) -> np.ndarray:
    """Strong peaks (n, 2) moved up their slopes to the main lobe; those that meet there are one.

    A huge target's sidelobes fill the training cells of every column near it, so power over
    interference is level across those columns. Through one fixed beam, the slope shows.
    """
    field, cells = views.fields[0], cells.copy()
    moving = np.flatnonzero(views.plain[*cells.T] > HUGE)
    for _ in range(NEAR):
        x, whitener = field.at(cells[moving])
        around = (cells[moving, None] + WINDOW) % views.plain.shape
        z = whitener @ x[..., None]
        others = whitener @ field.planes[:, *around.T].transpose(2, 0, 1)
        power = np.abs((z.conj() * others).sum(1)) ** 2 * (views.plain[*around.T].T > HUGE)
        higher = power.max(1) > power[:, 4]
        moving = moving[higher]
        cells[moving] = around[higher, power[higher].argmax(1)]
        if not len(moving):
            break
    return np.unique(cells, axis=0)


def envelope(taper: Taper, filters: np.ndarray) -> np.ndarray:
    """The most power (2, n) that a unit target leaves at each lag, before and after filtering."""
    g = taper.response(np.linspace(-0.6, 0.6, 7))
    filtered = [ndimage.correlate1d(g, taps.conj(), axis=0, mode="wrap") for taps in filters]
    return np.array([np.abs(g).max(1), np.abs(filtered).max((0, 2))]) ** 2


@kernel
def _strongest(
    first: int,
    last: int,
    cells: np.ndarray,
    sources: np.ndarray,
    x: np.ndarray,
    w: np.ndarray,
    along_range: np.ndarray,
    along_doppler: np.ndarray,
    out: np.ndarray,
) -> None:
    rows, columns = along_range.shape[1], along_doppler.shape[1]
    for i in range(first, last):
        for j in sources:
            down, across = cells[i, 0] - cells[j, 0], cells[i, 1] - cells[j, 1]
            down, across = (down + NEAR) % rows - NEAR, (across + NEAR) % columns - NEAR
            if i != j and min(down, across) <= NEAR:
                for view in range(len(w)):
                    beam = np.complex64(0)
                    for a in range(x.shape[1]):
                        beam += w[view, i, a].conjugate() * x[j, a]
                    spread = along_range[min(view, 1), down] * along_doppler[min(view, 1), across]
                    out[view, i] = max(out[view, i], spread * square(beam))


def sidelobe_power(
    views: Views, cells: np.ndarray, power: np.ndarray, x: np.ndarray, w: np.ndarray
) -> np.ndarray:
    """The most (views, n) that any other peak could put through each peak's weights (views, n, m).

    Peaks are at `cells` (n, 2), with `power` (n,) and samples `x` (n, m). Sidelobes lie along the
    row and the column of their source, so a source far off on both axes is passed over.
    """
    out = np.zeros(w.shape[:2], np.float32)
    envelopes = map(envelope, views.fields[0].tapers, views.filters)
    share(_strongest, len(cells), cells, np.flatnonzero(power > SOURCE), x, w, *envelopes, out)
    return MARGIN * out
