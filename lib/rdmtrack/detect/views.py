"""Five views of one map: as it came, and with its taper undone at four places within a cell.

A Hamming taper costs 2.7 dB, and a target between cells up to 3.5 dB more. Short filters win most
of that back. Each view estimates its own interference, so whatever clutter a filter lets in raises
that view's threshold, and no false alarms follow.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from rdmtrack.detect.peaks import WINDOW, find_peaks
from rdmtrack.detect.stap import Stap, interference
from rdmtrack.radar.kernels import kernel, share
from rdmtrack.radar.taper import FLAT, Taper, Tapers

REACH = 5  # of each filter, in cells
TAPS = 2 * REACH + 1
SHIFTS = np.array([-0.25, 0.25])  # cells
PLACES = np.array([(0, 0)] + [(r, d) for r in SHIFTS for d in SHIFTS])  # of each view in its cell
LOADING = 0.004  # a taper that reaches zero leaves nothing to win back there
BEAM_DENSITY = 1.5
CENSOR = 14.0  # power over interference from which a cell is kept out of the training cells


@dataclass(frozen=True)
class Views:
    """The map itself comes first, then the others in the order of `PLACES`."""

    fields: list[Stap]
    scales: list[np.ndarray]  # (blocks, columns) each: what puts its powers on one footing
    filters: list[np.ndarray]  # (2, TAPS) along range, and along Doppler
    plain: np.ndarray  # (rows, columns) the strongest beam of the map itself
    best: np.ndarray  # (rows, columns) the strongest beam of any view


@kernel
def _correlate(x: np.ndarray, step: int, taps: np.ndarray, out: np.ndarray) -> None:
    """out[c] = sum over t of taps[t] x[c + t step], in a form that compiles to vector loops."""
    by_real, by_imag = np.empty_like(out), np.empty_like(out)
    flat, p, q = x.view(np.float32), by_real.view(np.float32), by_imag.view(np.float32)
    for k in range(len(p)):
        a = b = np.float32(0)
        for t in range(TAPS):
            value = flat[np.uint64(k + 2 * t * step)]
            a, b = a + taps[t].real * value, b + taps[t].imag * value
        p[k], q[k] = a, b
    for c in range(len(out)):
        out[c] = by_real[c] + np.complex64(1j) * by_imag[c]


@kernel
def _filter(
    first: int,
    last: int,
    planes: np.ndarray,
    along_range: np.ndarray,
    along_doppler: np.ndarray,
    whole: np.ndarray,
    out: np.ndarray,
) -> None:
    """Into `out` (Doppler shift, range shift, m, rows, columns); zero where not `whole`."""
    m, rows, columns = planes.shape
    line = np.empty(columns + 2 * REACH, np.complex64)
    inner = line[REACH:]
    for a in range(m):
        for row in range(first, last):
            top, keep = max(min(row - REACH, rows - TAPS), 0), whole[row]
            for i in range(2):
                _correlate(planes[a, top:].ravel(), columns, along_range[i], inner[:columns])
                for c in range(REACH):
                    line[c], inner[columns + c] = inner[columns - REACH + c], inner[c]
                for j in range(2):
                    view = out[j, i, a, row]
                    _correlate(line, 1, along_doppler[j], view)
                    for c in range(columns):
                        view[c] *= np.float32(keep[c])


def _scale(field: Stap, level: float = 12.0) -> np.ndarray:
    """The factor on a beam's power that makes it pass `level` as often as if R were known."""
    a, b = field.tail()
    return (field.samples > 0) * level * a / np.expm1(level / b)


def _with_origins(field: Stap, plain: np.ndarray) -> Tapers:
    """The tapers, with the FFT's phase origin read off the strongest peaks where there is none.

    A target between two cells lights them in opposite phase, unless the origin is centred.
    """
    tapers = list(field.tapers)
    for axis, taper in enumerate(tapers):
        if abs(taper.correlation(1)) <= FLAT:
            cells = find_peaks(plain, 8.0)
            x, whitener = field.at(cells)
            step = np.eye(2, dtype=int)[axis]
            sides = np.array([(cells - step) % plain.shape, (cells + step) % plain.shape])
            beside = sides[plain[*sides.T].argmax(1), np.arange(len(cells))]
            z, y = (whitener @ v[..., None] for v in (x, field.at(beside)[0]))
            loud = (np.abs(x) ** 2).sum(1)  # so that a main lobe outvotes its sidelobes
            sure = plain[*cells.T].clip(0, 100) ** 3 * loud
            votes = sure * np.tanh((z.conj() * y).real.sum((1, 2)) / 10)
            tapers[axis] = Taper(taper.weights, -0.5) if votes.sum() > 0 else taper
    return tapers[0], tapers[1]


def make_views(field: Stap) -> Views:
    """Filter the map, and estimate each view's interference without the targets already seen."""
    m, *shape = field.planes.shape
    if min(shape) < 2 * TAPS:
        raise ValueError(f"this detector needs {2 * TAPS} cells or more each way; cfar needs fewer")
    fan, scales = field.antenna.fan(BEAM_DENSITY), [_scale(field)]
    plain = field.strongest(fan, scales[0], np.zeros(shape, np.float32))
    field = replace(field, tapers=_with_origins(field, plain))

    # A filter that runs off the map, or into a blanked block, would raise the noise there.
    whole = field.filled.copy()
    whole = whole if whole.all() else ndimage.minimum_filter(whole, TAPS, mode="wrap")
    whole[:REACH] = whole[-REACH:] = False
    filters = [t.matched(SHIFTS, REACH, LOADING).astype(np.complex64, "C") for t in field.tapers]
    planes = np.empty((2, 2, m, *shape), np.complex64)
    share(_filter, shape[0], field.planes, *filters, whole, planes)

    used, bright = whole.copy(), np.divmod(np.flatnonzero(plain > CENSOR), shape[1])
    used[*((np.column_stack(bright)[:, None] + WINDOW) % shape).T] = False
    tapers = field.tapers[0].after(filters[0][0]), field.tapers[1].after(filters[1][0])
    found = [interference(pair[0], used, tapers) for pair in planes]  # alike at both range shifts
    fields = [replace(field, planes=planes[j, i], **found[j]) for i, j in np.ndindex(2, 2)]
    scales += [_scale(view) for view in fields[:2]] * 2
    best = plain.copy()
    for view, scale, pair in zip(fields, scales[1:], planes, strict=False):
        view.strongest(fan, scale, best, pair)
    return Views([field, *fields], scales, filters, plain, best)
