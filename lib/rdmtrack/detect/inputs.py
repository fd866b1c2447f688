"""What the UNet is shown: the paper's raw channels, or the map after whitening."""

import numpy as np
import torch
from torch.nn import functional

from rdmtrack.detect.stap import Stap

BEAMS = np.array([-0.4, 0.0, 0.4])  # in units of the antenna's reach
REACH = 3  # of the matched filters, in cells
SHIFTS = np.array([-0.25, 0.25])  # cells
MATCHED_PLANES = len(BEAMS) * len(SHIFTS) ** 2
WHITENED_PLANES = MATCHED_PLANES + len(BEAMS) + 2
LOADING = 0.03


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
    padded = np.pad(np.moveaxis(beams, 0, -1), ((0, 0), (REACH, REACH), (0, 0)), mode="wrap")
    padded = np.ascontiguousarray(np.pad(padded, ((REACH, REACH), (0, 0), (0, 0))))
    planes = torch.from_numpy(padded.view(np.float32))[None].permute(0, 3, 1, 2)
    along_range, along_doppler = (taper.matched(SHIFTS, REACH, LOADING) for taper in field.tapers)
    planes = _filter(_filter(planes, along_range[:, :, None]), along_doppler[:, None])[0].square_()
    own = np.mean(np.abs(field.planes) ** 2, axis=0) / field.per_cell(field.power)
    others = [own, field.per_cell(field.power / field.floor)]
    rest = torch.from_numpy(np.stack([*np.abs(beams) ** 2, *others]))
    return torch.cat([planes[::2] + planes[1::2], rest]).mul_(0.25).add_(1).log_()


def raw_input(field: Stap) -> torch.Tensor:
    """Real and imaginary parts (2 m, rows, columns), scaled so that any radar's noise is alike."""
    rdm = field.planes / (8 * np.sqrt(np.median(field.floor)))
    return torch.from_numpy(np.concatenate([rdm.real, rdm.imag]))
