"""Frames on disk, as NumPy's or MATLAB's files."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from rdmtrack.radar.files import write_npz
from rdmtrack.radar.frame import Frame, check_size


def read_npz(path: Path, wanted: Callable[[str], bool] = bool) -> dict[str, Any]:
    """The `wanted` arrays of an archive. Their sizes are checked first, and pickles refused."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        assert archive.zip is not None
        names = list(filter(wanted, archive.files))
        for name in names:
            with archive.zip.open(f"{name}.npy") as member:
                first = npy.read_magic(member) == (1, 0)
                read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
                shape, _, dtype = read(member)
            check_size(math.prod(shape) * max(dtype.itemsize / 16, 1))
        return {name: archive[name] for name in names}


def _read_mat(path: Path, wanted: Callable[[str], bool]) -> dict[str, Any]:
    """The same for MATLAB's files; version 7.3 is HDF5."""
    import h5py
    from pymatreader import read_mat
    from scipy.io import whosmat

    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            shapes = {name: getattr(item, "shape", ()) for name, item in file.items()}
    else:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    names = list(filter(wanted, shapes))
    check_size(max((math.prod(shapes[name]) for name in names), default=0))
    values = read_mat(str(path), names) if names else {}
    return {name: values[name] for name in names}


def load_frame(path: str | Path) -> Frame:
    """Read a `.npz` or `.mat` frame. Errors name the file and the cause."""
    path = Path(path)
    try:
        read = _read_mat if path.suffix.lower() == ".mat" else read_npz
        stored = read(path, lambda name: name.lower() in Frame.__dataclass_fields__)
    except FileNotFoundError as error:
        raise ValueError(f"{path}: no such file") from error
    except Exception as error:  # each library has its own errors for a damaged file
        raise ValueError(f"{path}: not readable as a .npz or .mat frame: {error}") from error
    values = {name.lower(): value for name, value in stored.items() if np.size(value)}
    if missing := [key for key in ("rdm", "range", "range_rate") if key not in values]:
        raise ValueError(f"{path}: no variable named {' or '.join(missing)} at its top level")
    try:
        return Frame(**values)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def as_frame(source: Frame | str | Path) -> Frame:
    """A frame, or the one in that file."""
    return source if isinstance(source, Frame) else load_frame(source)


def save_frame(frame: Frame, path: str | Path) -> None:
    """Write a frame as `.npz`."""
    if Path(path).suffix.lower() == ".mat":
        raise ValueError(f"{path}: frames are written as .npz, not as MATLAB's files")
    write_npz(path, **{k: v for k, v in vars(frame).items() if v is not None})
