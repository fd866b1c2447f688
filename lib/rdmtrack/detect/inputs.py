"""What the UNet is shown: the paper's raw channels, or the map after whitening."""

import numpy as np
import torch
from torch.nn import functional

from rdmtrack.detect.peaks import Peaks, power_peaks
from rdmtrack.detect.stap import BEAMS, Stap
from rdmtrack.radar.taper import correlation, point_response

TAPS = np.arange(-3, 4)
SHIFTS = np.array([-0.25, 0.25])  # cells
MATCHED_PLANES = len(BEAMS) * len(SHIFTS) ** 2
WHITENED_PLANES = MATCHED_PLANES + len(BEAMS) + 2
LOADING = 0.03


def matched_filters(taper: np.ndarray) -> np.ndarray:
    """Filters (shifts, taps) along one axis, for a target a quarter cell to either side.

    A taper correlates the noise of neighbouring cells. Each filter is R^-1 g, for that
    correlation R and the target's response g, scaled to pass unit noise. R is loaded, because
    a taper that reaches zero leaves nothing to win back there.
    """
    noise = correlation(taper, TAPS[:, None] - TAPS)
    h = np.linalg.solve(noise + LOADING * np.eye(len(TAPS)), point_response(taper, SHIFTS)[TAPS])
    return (h / np.sqrt(np.einsum("ik,ij,jk->k", h.conj(), noise, h).real)).conj().T


def _filter(planes: torch.Tensor, filters: np.ndarray) -> torch.Tensor:
    """Complex filters (k, rows, columns) on planes (1, 2 n, ...) that alternate real, imaginary."""
    real = np.array([[filters.real, -filters.imag], [filters.imag, filters.real]])
    weight = torch.tensor(real.swapaxes(0, 2).swapaxes(1, 2), dtype=torch.float32).flatten(0, 1)
    n = planes.shape[1] // 2
    return functional.conv2d(planes, weight.repeat(n, 1, 1, 1), groups=n)


def whitened_input(field: Stap) -> torch.Tensor:
    """Log-power planes (17, rows, columns) that mean the same on any radar.

    Twelve are three STAP beams, each matched to four places within a cell; three are those beams
    as they come. The last two show the clutter: each cell's power over its training cells', and
    theirs over the noise floor.
    """
    beams = field.beams(BEAMS * field.antenna.reach)
    rows, columns, edge = *beams.shape[1:], TAPS[-1]
    padded = np.pad(np.moveaxis(beams, 0, -1), ((0, 0), (edge, edge), (0, 0)), mode="wrap")
    padded = np.ascontiguousarray(np.pad(padded, ((edge, edge), (0, 0), (0, 0))))
    planes = torch.from_numpy(padded.view(np.float32))[None].permute(0, 3, 1, 2)
    along_range, along_doppler = map(matched_filters, field.tapers)
    planes = _filter(_filter(planes, along_range[:, :, None]), along_doppler[:, None])[0].square_()
    own = np.mean(np.abs(field.blocks) ** 2, axis=0) / field.power[:, None]
    others = [own.reshape(-1, columns)[:rows], field.per_cell(field.power / field.floor)]
    rest = torch.from_numpy(np.stack([*np.abs(beams) ** 2, *others]))
    return torch.cat([planes[::2] + planes[1::2], rest]).mul_(0.25).add_(1).log_()


class MatchedInput:
    """The best of the twelve matched planes as a detector: the whitened input with no learning."""

    def threshold(self, false_alarm_rate: float) -> float:
        """Roughly: the planes amount to three independent tests a cell."""
        return -np.log(false_alarm_rate / 3)

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks whose power is above `threshold`."""
        best = whitened_input(field)[:MATCHED_PLANES].amax(0)
        return power_peaks(4 * best.expm1().numpy(), threshold)


def raw_input(field: Stap) -> torch.Tensor:
    """Real and imaginary parts (2 m, rows, columns), scaled so that any radar's noise is alike."""
    m, columns = len(field.blocks), field.blocks.shape[-1]
    rdm = field.blocks.reshape(m, -1, columns)[:, : len(field.frame.range)]
    rdm = rdm / (8 * np.sqrt(np.median(field.floor)))
    return torch.from_numpy(np.concatenate([rdm.real, rdm.imag]))
