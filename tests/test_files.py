"""Files as people bring them."""

import pickle
import zipfile

import hdf5storage
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import rdmtrack
from rdmtrack import Radar, load_frame, read_table, simulate_map, track_detections, write_table

FRAME = simulate_map(0, Radar(40, 32), count=1)[0]
KEYS = {name: value for name, value in vars(FRAME).items() if value is not None}
WRITERS = {
    "a.npz": lambda path, keys: np.savez_compressed(path, **keys),
    "rows.mat": lambda path, keys: savemat(path, keys, oned_as="row"),
    "columns.MAT": lambda path, keys: savemat(path, keys, oned_as="column", appendmat=False),
    "hdf5.mat": lambda path, keys: hdf5storage.savemat(
        str(path), keys, store_python_metadata=False
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_frame_file_opens_whole(tmp_path, name):
    WRITERS[name](tmp_path / name, KEYS | {"note": "ignored"})
    frame = load_frame(tmp_path / name)
    assert all(np.array_equal(getattr(frame, key), value) for key, value in KEYS.items())


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: pickle.dumps(KEYS)]
)
def test_a_damaged_frame_is_named(tmp_path, name, damage):
    WRITERS[name](path := tmp_path / name, KEYS)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"{name}: not readable"):
        load_frame(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rdm": FRAME.rdm.T}, r"\(2, 32, 40\).*\(40, 32\).*\(range, range-rate, channel\)"),
        ({"rdm": np.array([{}])}, "allow_pickle"),
        ({"range_rate": np.fft.fftfreq(32)}, "evenly spaced"),
        ({"look_azimuth": 90}, "degrees"),
        ({"channel_positions": [0, 1, 2]}, "holds 3 numbers"),
    ],
)
def test_a_wrong_variable_is_named(tmp_path, change, cause):
    np.savez(tmp_path / "a.npz", **KEYS | change)
    with pytest.raises(ValueError, match=cause):
        load_frame(tmp_path / "a.npz")


def test_a_huge_map_is_refused_from_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("rdm.npy", "w") as file:
        header = {"descr": "<c8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match="limit"):
        load_frame(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text,
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.upper(),
        lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1),
        lambda text: "Flight 7, second pass\n\n" + text.replace("\n", "\n\n,,\n", 3),
        lambda text: "".join(f"remark,{line}\n" for line in text.splitlines()),
    ],
)
def test_a_retyped_table_reads_as_the_clean_one(tmp_path, tables, retype):
    (tmp_path / "t.csv").write_bytes(retype(tables[0].to_csv(index=False)).encode())
    read = read_table(tmp_path / "t.csv", "detections")
    assert np.array_equal(read[tables[0].columns], tables[0])


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("range", np.nan, "range is empty"),
        ("range", "12 km", "not a plain number"),
        ("range", 2000, "too short"),
        ("sigma_range", 0, "must be positive"),
        ("sigma_azimuth", -1, "must be positive"),
        ("azimuth", 179, "not degrees"),
        ("time", 0.5, "no scan has"),
        ("range_rate", np.inf, "infinite"),
    ],
)
def test_a_bad_cell_is_named_by_file_and_row(tmp_path, tables, column, value, cause):
    detections = tables[0].astype(object)
    detections.loc[5, column] = value
    write_table(detections, tmp_path / "t.csv")
    with pytest.raises(ValueError, match=f"t.csv, row 7: .*{cause}"):
        track_detections(read_table(tmp_path / "t.csv", "detections"), tables[1])


def test_loose_dataframes_and_paths_give_the_same_tracks(tmp_path, tables):
    detections, scans, _ = tables
    write_table(scans, tmp_path / "scans.csv")
    loose = detections.astype(str).rename(columns=str.upper).set_index("TIME", drop=False)
    wanted = track_detections(detections, scans)
    pd.testing.assert_frame_equal(track_detections(loose, tmp_path / "scans.csv"), wanted)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda t: pd.to_datetime(t, unit="s"), "of seconds"), (lambda t: 1000 * t, "milliseconds")],
)
def test_times_that_are_not_seconds_are_refused(tables, change, cause):
    with pytest.raises(ValueError, match=cause):
        track_detections(*(table.assign(time=change(table["time"])) for table in tables[:2]))


def test_a_folded_doppler_axis_is_refused(tables):
    beam = {"look_azimuth": 1.0, "look_elevation": 0, "range_rate_min": -30, "range_rate_max": 30}
    with pytest.raises(ValueError, match="unfold"):
        track_detections(tables[0], tables[1].assign(**beam))


@pytest.mark.parametrize("which", [0, 1])
def test_a_repeated_row_is_refused(tables, which):
    given = list(tables[:2])
    given[which] = pd.concat([given[which], given[which][3:4]])
    with pytest.raises(ValueError, match="given twice"):
        track_detections(*given)


def test_a_frame_is_not_written_under_a_name_that_cannot_be_read(tmp_path):
    with pytest.raises(ValueError, match="written as .npz"):
        rdmtrack.save_frame(rdmtrack.simulate_map(0, rdmtrack.Radar(32, 32))[0], tmp_path / "a.MAT")
    assert not list(tmp_path.iterdir())


def test_a_map_is_ringed_from_a_file_of_detections_without_azimuths(tmp_path):
    (tmp_path / "found.csv").write_text("range,range_rate,azimuth\n10000,1.5,\n")
    frame, _ = rdmtrack.simulate_map(0, rdmtrack.Radar(32, 32))
    rings = rdmtrack.plot_frame(frame, tmp_path / "found.csv").axes[0].lines[0]
    assert rings.get_xydata().tolist() == [[1.5, 10000]]
