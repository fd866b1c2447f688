"""Screening: the peaks of the five views that could be targets, and what is known of each."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from rdmtrack.detect.azimuth import angle_fit
from rdmtrack.detect.peaks import find_peaks
from rdmtrack.detect.sidelobes import climb, sidelobe_power
from rdmtrack.detect.stap import Stap, at_blocks
from rdmtrack.detect.views import BEAM_DENSITY, Views, make_views
from rdmtrack.radar.covariance import BLOCK
from rdmtrack.radar.kernels import kernel, share, square

LEVEL = 10.0  # power over interference that a candidate needs, with three beams
FINE, COARSE = 2, 3  # cells to each side in a patch of the filtered views, and of the map itself
FEATURES = 2 * (4 * FINE + 2) ** 2 + 2 * (2 * COARSE + 1) ** 2 + 30


@dataclass(frozen=True)
class Candidates:
    """Peaks worth a closer look."""

    views: Views
    cells: np.ndarray  # (n, 2)
    weights: np.ndarray  # (n, m) the adaptive weights of each one's best view and angle
    whitener: np.ndarray  # (n, m, m) of that view
    power: np.ndarray  # (n,) over interference, less what sidelobes and the search could explain
    features: np.ndarray  # (n, FEATURES) powers only, so they mean the same on any radar


@kernel
def _patches(
    first: int, last: int, planes: np.ndarray, cells: np.ndarray, w: np.ndarray, out: np.ndarray
) -> None:
    """Around each cell, into `out` (n, 2, side, side): the power of its beam, and of the map."""
    m, rows, columns = planes.shape
    side = out.shape[-1]
    for k in range(first, last):
        for i in range(side):
            row = (cells[k, 0] + i - side // 2) % rows
            for j in range(side):
                column = cells[k, 1] + j - side // 2
                column -= columns * (column >= columns)
                beam, total = np.complex64(0), np.float32(0)
                for a in range(m):
                    beam += w[k, a].conjugate() * planes[a, row, column]
                    total += square(planes[a, row, column])
                out[k, 0, i, j], out[k, 1, i, j] = square(beam), total / m


def _patch(field: Stap, cells: np.ndarray, weights: np.ndarray, half: int) -> np.ndarray:
    out = np.empty((len(cells), 2, 2 * half + 1, 2 * half + 1), np.float32)
    share(_patches, len(cells), field.planes, cells, weights, out)
    out[:, 1] /= at_blocks(field.power, cells)[:, None, None]
    return out


def _patch_features(
    views: Views, cells: np.ndarray, w: np.ndarray, corner: np.ndarray
) -> np.ndarray:
    """Log-power patches, mirrored so that the best filtered view (`corner`, 0 to 3) is first."""
    n, side = len(cells), 4 * FINE + 2
    fine = np.empty((n, 2, side, side), np.float32)
    for k, (i, j) in enumerate(np.ndindex(2, 2), start=1):
        fine[..., i::2, j::2] = _patch(views.fields[k], cells, w[k], FINE)
    parts = []
    for patch in (fine, _patch(views.fields[0], cells, w[0], COARSE)):
        patch[corner >= 2] = patch[corner >= 2, :, ::-1]
        patch[corner % 2 == 1] = patch[corner % 2 == 1, :, :, ::-1]
        parts.append(patch.reshape(n, np.prod(patch.shape[1:])))
    return np.log1p(np.concatenate(parts, axis=1))


def _scene_features(views: Views, cells: np.ndarray) -> list[np.ndarray]:
    """How the clutter runs in Doppler about each cell, how spiky it is, and the kind of radar."""
    field = views.fields[0]
    m, rows, _ = field.planes.shape
    power = at_blocks(field.power, cells)
    sides = [[at_blocks(field.power, cells + [0, k * d]) for d in (-1, 1)] for k in (3, 7)]
    slopes = [np.log(f(*pair) / power) for pair in sides for f in (np.minimum, np.maximum)]
    some = np.arange(0, rows, rows // 256 + 1)
    own = np.mean(np.abs(field.planes[:, some]) ** 2, axis=0) / field.power[some // BLOCK]
    tails = [own > 3, (own < 0.2) & (own > 0), views.plain[some] > 6]
    tails = [ndimage.uniform_filter1d(t.mean(0), 15, mode="wrap").clip(0) ** 0.5 for t in tails]
    radar = [np.log(m), np.log(len(field.antenna.fan(4))), field.antenna.beamwidth < np.inf]
    radar += [abs(taper.correlation(1)) for taper in field.tapers]
    return [*slopes, *(t[cells[:, 1]] for t in tails), *(np.full(len(cells), x) for x in radar)]


def screen(field: Stap, level: float = LEVEL) -> Candidates:
    """The local maxima of the strongest beam in any view, above `level` (more for more beams)."""
    views, antenna, m = make_views(field), field.antenna, len(field.planes)
    search = float(np.log(len(antenna.fan(BEAM_DENSITY)) / 3))  # what trying more beams costs
    cells = climb(views, find_peaks(views.best, level + search))
    each, fan = np.arange(len(cells)), antenna.fan(5)

    # Arrays below are (view, candidate, ...). Every view is steered where the best one peaks.
    x, whitener = map(np.array, zip(*(view.at(cells) for view in views.fields), strict=True))
    known = views.scales, *zip(*((v.floor, v.power, v.samples) for v in views.fields), strict=True)
    scale, floor, total, samples = (np.array([at_blocks(v, cells) for v in vs]) for vs in known)
    steering = antenna.steering(fan).astype(np.complex64)
    fit = np.array([angle_fit(steering, *view) for view in zip(x, whitener, strict=True)])
    fit *= scale[..., None]
    best = fit.max(2).argmax(0)
    angle = fit[best, each].argmax(1)
    power, s = fit[:, each, angle], np.einsum("vnab,nb->vna", whitener, steering[angle])
    gain, z = _norm(s), np.einsum("vnab,vnb->vna", whitener, x)
    w, cancelled = (np.einsum("vnab,vna->vnb", whitener.conj(), y) for y in (s, z))
    w = np.ascontiguousarray(w * np.sqrt(scale / gain)[..., None], np.complex64)
    leak = sidelobe_power(views, cells, power[best, each], x[best, each], w)
    clear = ((np.sqrt(power) - np.sqrt(leak)).clip(0) ** 2 - search).clip(0)

    logs = np.log(
        [
            1 + power,
            1 + leak,
            1 + samples,
            0.1 + _norm(z) / m,  # all that is left after whitening, at any angle
            0.1 + _norm(cancelled) * floor / m,  # the part of that which clutter cannot reach
            0.01 + _norm(w) * floor,  # the share of noise, not clutter, in the beam
            gain * floor / m,  # what cancelling the clutter costs a target here
            total / floor,
        ]
    )
    corner = power[1:].argmax(0)
    scalars = [*logs[:, 0], *logs[:, corner + 1, each], np.log1p(clear.max(0))]
    scalars += [np.abs(fan[angle]) / antenna.beamwidth, *_scene_features(views, cells)]
    features = np.c_[_patch_features(views, cells, w, corner), np.array(scalars, np.float32).T]
    return Candidates(views, cells, w[best, each], whitener[best, each], clear.max(0), features)


def _norm(vectors: np.ndarray) -> np.ndarray:
    return (np.abs(vectors) ** 2).sum(-1)
