"""The commands, as a user types them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rdmtrack
from rdmtrack import cli


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    """Run a command in an empty folder. Returns what it printed; an error exits."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["rdmtrack", *line.split()])
        try:
            cli.main()
        except SystemExit as end:
            if end.code:
                raise
        return capsys.readouterr().out

    return run


SCENE = "simulate --scenario constant-velocity --rows 128 --columns 64 -o scene --duration"


def test_from_simulation_to_score(command):
    command(f"{SCENE} 30")
    command("detect scene --plot -o found")
    command("track found --plot -o tracks.csv")
    scores = json.loads(command("score scene/truth.csv tracks.csv --gate 500 --json"))
    assert scores["target_completeness"] > 0.75 and scores["track_completeness"] > 0.95
    assert Path("tracks.png").stat().st_size and Path("found/detections.png").stat().st_size
    tracks = rdmtrack.track_detections(*rdmtrack.detect_frames("scene/*.npz"))
    pd.testing.assert_frame_equal(tracks, pd.read_csv("tracks.csv"))


def test_one_bad_frame_loses_nothing_and_no_input_is_overwritten(command):
    command(f"{SCENE} 2")
    Path("scene/frame_0000.npz").write_bytes(b"")
    with pytest.raises(SystemExit, match="^error: scene/frame_0000.npz: not readable[^\n]*$"):
        command("detect scene --detector cfar --plot -o scene")
    assert len(pd.read_csv("scene/scans.csv")) == 5
    before = {path: path.read_bytes() for path in Path("scene").iterdir()}
    for line in (
        "track scene -o scene/../scene/scans.csv",
        "track scene -o scene/truth.csv",
        f"{SCENE} 1",
    ):
        with pytest.raises(SystemExit, match="is an input|already holds"):
            command(line)
    assert before == {path: path.read_bytes() for path in Path("scene").iterdir()}


def test_frames_without_geometry_are_detected_in_order_but_not_tracked(command):
    for number in (2, 10):
        full = rdmtrack.simulate_map(0, rdmtrack.Radar(64, 64), count=2)[0]
        rdmtrack.save_frame(
            rdmtrack.Frame(full.rdm, full.range + number, full.range_rate), f"a/{number}.npz"
        )
    command("detect a -o a")
    assert pd.read_csv("a/scans.csv")["range_min"].diff().iloc[1] == pytest.approx(8)
    with pytest.raises(SystemExit, match="without geometry"):
        command("track a -o tracks.csv")


def imported_by(*arguments):
    run = [sys.executable, "-X", "importtime", "-m", "rdmtrack", *map(str, arguments)]
    log = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +(\w+)$", log, re.M))


def test_help_and_track_import_little(tmp_path, tables):
    assert not imported_by("--help") & {"numpy", "pandas", "torch"}
    rdmtrack.write_table(tables[0], tmp_path / "detections.csv")
    rdmtrack.write_table(tables[1], tmp_path / "scans.csv")
    loaded = imported_by("track", tmp_path, "-o", tmp_path / "tracks.csv")
    assert "pandas" in loaded and not loaded & {"torch", "numba", "matplotlib"}


def test_the_default_detector_runs_without_torch(tmp_path):
    rdmtrack.save_frame(rdmtrack.simulate_map(0, rdmtrack.Radar(64, 64))[0], tmp_path / "a.npz")
    loaded = imported_by("detect", tmp_path / "a.npz", "-o", tmp_path / "found")
    assert "numba" in loaded and not loaded & {"torch", "matplotlib"}


ALLOWED = {
    "radar": set(),
    "mixture": {"radar.files"},
    "simulate": {"radar"},
    "detect": {"radar"},
    "track": {"radar", "mixture"},
    "evaluate": {"radar", "mixture"},
    "plots": {"radar", "mixture", "evaluate"},
    "study": {"radar", "mixture", "simulate", "detect", "track", "evaluate", "plots"},
}


@pytest.mark.parametrize("package", ALLOWED)
def test_imports_point_one_way(package):
    for path in (Path(rdmtrack.__file__).parent / package).glob("*.py"):
        for name in re.findall(r"from rdmtrack\.([\w.]+) import", path.read_text("utf-8")):
            assert name.startswith((package, *ALLOWED[package])), (path.name, name)
