"""The four tables (detections, scans, tracks, truth): their columns, and their CSV files."""

import io
import re
from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from rdmtrack.radar.files import whole
from rdmtrack.radar.frame import Frame

AXES = ["range", "range_rate", "azimuth"]
STATE = ["east", "north", "up", "v_east", "v_north", "v_up"]
PLATFORM = [f"platform_{name}" for name in STATE]
BEAM = ["look_azimuth", "look_elevation", "beamwidth"]
EXTENT = ["range_min", "range_max", "range_rate_min", "range_rate_max"]
CORRELATIONS = {f"corr_{AXES[i]}_{AXES[j]}": (i, j) for i, j in combinations(range(3), 2)}
COVARIANCES = {
    f"cov_{STATE[i]}_{STATE[j]}": (i, j) for i, j in combinations_with_replacement((0, 1, 3, 4), 2)
}
REQUIRED = {
    "detections": ["time", *AXES, *(f"sigma_{axis}" for axis in AXES)],
    "rings": ["range", "range_rate"],  # all that drawing detections on a map needs
    "scans": ["time", *PLATFORM],
    "tracks": ["time", "track", "east", "north"],
    "truth": ["time", "target", "east", "north"],
}
NUMERIC = {"score", "elevation", "sigma_elevation", *STATE, *BEAM, *EXTENT, *CORRELATIONS}
NUMERIC |= {*COVARIANCES}
NUMERIC |= {*REQUIRED["detections"], *PLATFORM}
NO_AZIMUTH = (
    " (frames without geometry give none: they need look_azimuth, wavelength, channel_positions,"
    " and array_axis or a moving platform)"
)
Table: TypeAlias = pd.DataFrame | str | Path  # or its file
MAX_BYTES = 2**31
SAME_TIME = 1e-4  # s; times closer than this are one scan, however each file rounded them


def detection_table(
    time: np.ndarray | float | None, z: np.ndarray, covariance: np.ndarray
) -> pd.DataFrame:
    """Rows of detections.csv from measurements (n, 3) and their covariances (n, 3, 3)."""
    sigma = np.sqrt(np.einsum("nii->ni", covariance))
    rho = [covariance[:, i, j] / sigma[:, i] / sigma[:, j] for i, j in CORRELATIONS.values()]
    values = np.column_stack([np.full(len(z), time, float), z, sigma, *rho])
    return pd.DataFrame(values, columns=[*REQUIRED["detections"], *CORRELATIONS])


def measurements(detections: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Measurements (n, 3) and covariances (n, 3, 3); 4 where the table has an elevation."""
    axes = AXES + ["elevation"] * ("elevation" in detections)
    sigma = detections[[f"sigma_{axis}" for axis in axes]].to_numpy(float)
    rho = np.tile(np.eye(len(axes)), (len(sigma), 1, 1))
    for name, (i, j) in CORRELATIONS.items():
        if name in detections:
            rho[:, i, j] = rho[:, j, i] = detections[name].fillna(0)
    return detections[axes].to_numpy(float), rho * sigma[:, :, None] * sigma[:, None]


def scan_row(frame: Frame) -> dict[str, float]:
    """A frame's row of scans.csv; NaN for what the frame does not say."""
    vectors = frame.platform_position, frame.platform_velocity
    platform = [value for v in vectors for value in ([None] * 3 if v is None else v)]
    beam = [getattr(frame, name) for name in BEAM]
    extent = [f(axis) for axis in (frame.range, frame.range_rate) for f in (np.min, np.max)]
    values = np.array([frame.time, *platform, *beam, *extent], float)
    return dict(zip(["time", *PLATFORM, *BEAM, *EXTENT], values, strict=True))


def refuse(table: pd.DataFrame, bad: np.ndarray | pd.Series, cause: str) -> None:
    """Raise an error that names the table and its first `bad` row, if there is one."""
    if np.any(bad):
        row = table.index[np.argmax(np.asarray(bad))]
        raise ValueError(f"{table.attrs.get('name', 'table')}, row {row}: {cause}")


def checked(table: Table, kind: str, also: Sequence[str] = ()) -> pd.DataFrame:
    """The table without its wholly empty optional columns, once the required ones are sound."""
    if isinstance(table, str | Path):
        table = read_table(table, kind)
    source = getattr(table, "attrs", {}).get("name", kind)
    table = pd.DataFrame(table).rename(columns=lambda name: _name(str(name))).rename_axis(None)
    table.attrs, required = {"name": source}, [*REQUIRED[kind], *also]
    if twice := sorted({*table.columns[table.columns.duplicated()]}):
        raise ValueError(f"{source}: more than one column named {twice[0]}")
    table = _numbers(table)
    table = table[[name for name in table if name in required or table[name].notna().any()]]
    if missing := [name for name in required if name not in table]:
        raise ValueError(f"{source}: no column named {', '.join(missing)}")
    for name in required:
        why = " (frames without geometry give none)" if name in PLATFORM else ""
        why = NO_AZIMUTH if name == "azimuth" else why
        refuse(table, table[name].isna(), f"{name} is empty or NaN{why}")
    for name in sorted(NUMERIC.intersection(table)):
        refuse(table, np.isinf(table[name].to_numpy(float)), f"{name} is infinite")
    return table


def _name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip(" \t\"'#").lower())


def _header(lines: list[str], required: list[str]) -> tuple[int, str]:
    """The line and separator that give the most of the required names."""
    options = [(i, sep) for i in range(min(len(lines), 100)) for sep in ",;\t| "]
    return max(options, key=lambda o: len({*map(_name, lines[o[0]].split(o[1]))} & {*required}))


def read_table(path: str | Path, kind: str) -> pd.DataFrame:
    """Read one of the four tables as people save it. Its index is the file's line number."""
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text or not text.strip():
        raise ValueError(f"{path}: empty, or not UTF-8 text; save it as CSV UTF-8")
    start, separator = _header(text.split("\n", 100), REQUIRED[kind])
    text = re.sub(f"[{separator}]+$", "", text, flags=re.M)
    layout = {"sep": separator, "skiprows": start, "header": None, "skip_blank_lines": False}
    as_text = {"dtype": str, "keep_default_na": False, "skipinitialspace": True}
    try:
        cells = pd.read_csv(io.StringIO(text), **layout, **as_text)
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error
    cells = cells.apply(lambda column: column.str.strip()).replace("", np.nan)
    names = pd.Index([_name(name) for name in cells.iloc[0].fillna("")])
    table = cells.set_axis(names, axis=1).loc[1:, names != ""].dropna(how="all")
    table.index += start + 1
    table.attrs["name"] = str(path)
    return checked(table, kind)


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Convert the numeric columns. A comma is a decimal mark only where no number has a point."""
    columns = {
        name: table[name].astype("string")
        for name in table
        if name in NUMERIC and table[name].dtype.kind not in "iuf"
    }
    points = any(column.str.contains(".", regex=False).any() for column in columns.values())
    for name, column in columns.items():
        column = column.str.replace("\N{MINUS SIGN}", "-")
        column = column.mask(column.str.lower().isin(["nan", "na", "n/a"]))
        column = column if points else column.str.replace(",", ".")
        bad = column.notna() & pd.to_numeric(column, errors="coerce").isna()
        if bad.any():
            unit = " of seconds" * (name == "time")
            refuse(table, bad, f"{name} is {column[bad].iloc[0]!r}, not a plain number{unit}")
        table[name] = column.to_numpy(float, na_value=np.nan)
    return table


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table whole, with every digit."""
    with whole(path) as partial:
        table.to_csv(partial, index=False)
