"""The command line. Each command imports what it needs, so that --help answers at once."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import rdmtrack

app = typer.Typer(
    help="Detect and track ground targets in range-Doppler maps. Units are SI and radians.",
    epilog="Example: rdmtrack simulate --scenario move-stop-move -o scene",
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
Folder = Annotated[Path, Option("--out", "-o", help="The folder to write to.", file_okay=False)]
DEVICE = Option(help="cpu, cuda or another torch device. [default: cuda if any]")
SCHEDULER = Option(metavar="ADDRESS", help="Share the work on this Dask scheduler.")
DETECTOR = Option(help="hybrid, unet or cfar. [default: hybrid, or what --weights hold]")
BLIND = Option(help="m/s along the line of sight, below which clutter hides a vehicle.")
SMOOTH = Option("--smooth", help="The best paths in hindsight, not as known at the time.")


@app.command(epilog="Example: rdmtrack simulate --scenario move-stop-move --seed 1 -o scene")
def simulate(
    scenario: Annotated[str, Option(help="constant-velocity or move-stop-move.")],
    out: Folder,
    seed: Annotated[int, Option(min=0)] = 0,
    duration: Annotated[float, Option(help="Seconds; a frame every 0.32 s.")] = 120.0,
    rows: Annotated[int, Option(help="Range cells a map.")] = 512,
    columns: Annotated[int, Option(help="Range-rate cells a map.")] = 256,
) -> None:
    """Write a scenario's frames (2 MB each at the default size) and truth.csv."""
    scene = rdmtrack.simulate_scenario(scenario, seed, duration, rows, columns)
    scene.save_frames(out)
    rdmtrack.write_table(scene.truth, out / "truth.csv")
    print(f"{len(scene.times)} frames and truth.csv in {out}")


@app.command(epilog="Example: rdmtrack detect scene/*.npz --false-alarm-rate 1e-6 --plot -o found")
def detect(
    frames: Annotated[list[Path], Argument(help=".npz or .mat files, or folders of them.")],
    out: Folder,
    detector: Annotated[str | None, DETECTOR] = None,
    false_alarm_rate: Annotated[float, Option(help="The chance for each cell.")] = 1e-6,
    weights: Annotated[Path | None, Option(help="A safetensors file, or its folder.")] = None,
    plot: Annotated[bool, Option("--plot", help="Also draw one frame, as a .png.")] = False,
    device: Annotated[str | None, DEVICE] = None,
    scheduler: Annotated[str | None, SCHEDULER] = None,
) -> None:
    """Write detections.csv (m, m/s, rad) and scans.csv. A bad frame is named and left out."""
    from rdmtrack.study.batch import BadFrames, frame_files

    files = [file for name in frames for file in frame_files(name)]
    _keep(files, [out / name for name in ("detections.csv", "scans.csv", "detections.png")])
    out.mkdir(parents=True, exist_ok=True)
    failure = None
    try:
        detections, scans = rdmtrack.detect_frames(
            files, detector, false_alarm_rate, weights=weights, device=device, scheduler=scheduler
        )
    except BadFrames as error:
        detections, scans, failure = error.detections, error.scans, error
    rdmtrack.write_table(detections, out / "detections.csv")
    rdmtrack.write_table(scans, out / "scans.csv")
    print(f"{len(detections)} detections from {len(scans)} of {len(files)} frames in {out}")
    if plot:
        from rdmtrack.plots.style import save

        bad = tuple(cause.split(": ")[0] for cause in failure.causes) if failure else ()
        good = [(place, file) for place, file in enumerate(files) if str(file) not in bad]
        for place, file in good:  # the first with a detection
            frame = rdmtrack.load_frame(file)
            own = detections[detections["time"] == (place if frame.time is None else frame.time)]
            if len(own) or detections.empty:
                break
        figure = rdmtrack.plot_frame(frame, own)
        figure.suptitle(file.name, parse_math=False)
        save(figure, out / "detections.png")
    if failure:
        raise failure


@app.command(epilog="Example: rdmtrack track found --blind-speed 1.5 --plot -o tracks.csv")
def track(
    folder: Annotated[Path, Argument(help="Holds detections.csv and scans.csv.", file_okay=False)],
    out: Annotated[Path, Option("--out", "-o", help="The CSV file to write.", dir_okay=False)],
    model: Annotated[str, Option(help="full, or paper for the EKF at constant velocity.")] = "full",
    detection_probability: Annotated[float | None, Option(help="In the beam, 0 to 1.")] = None,
    false_per_scan: Annotated[float | None, Option(help="Mean false alarms a scan.")] = None,
    blind_speed: Annotated[float | None, BLIND] = None,
    smooth: Annotated[bool, SMOOTH] = False,
    plot: Annotated[bool, Option("--plot", help="Also draw the tracks, as a .png.")] = False,
) -> None:
    """Write tracks (m, m/s; east and north). Sensor options left out are learned from the data."""
    inputs = [folder / f"{kind}.csv" for kind in ("detections", "scans", "truth")]
    picture = out.with_name(f"{out.name.removesuffix('.csv')}.png")
    _keep(inputs, [out, picture])
    detections, scans = (rdmtrack.read_table(path, path.stem) for path in inputs[:2])
    sensor = {"detection_probability": detection_probability, "false_per_scan": false_per_scan}
    tracks = rdmtrack.track_detections(
        detections, scans, model, blind_speed=blind_speed, smooth=smooth, **sensor
    )
    rdmtrack.write_table(tracks, out)
    print(f"{tracks['track'].nunique()} tracks over {len(scans)} scans in {out}")
    if plot:
        from rdmtrack.plots.style import save

        save(rdmtrack.plot_tracks(tracks, detections=detections, scans=scans), picture)


@app.command(epilog="Example: rdmtrack score scene/truth.csv tracks.csv --gate 100 --json")
def score(
    truth: Path,
    tracks: Path,
    gate: Annotated[float, Option(help="Metres within which a track matches a target.")] = 100.0,
    as_json: Annotated[bool, Option("--json", help="One JSON object; null if undefined.")] = False,
) -> None:
    """Print mean GOSPA and localisation error (m), completeness and purity (0 to 1)."""
    scores = rdmtrack.score_tracks(truth, tracks, gate)
    if as_json:
        print(json.dumps({name: None if math.isnan(x) else x for name, x in scores.items()}))
    else:
        print("\n".join(f"{name:20} {x:.4g}" for name, x in scores.items()))


@app.command(epilog="Example: rdmtrack reproduce --profile smoke -o trial")
def reproduce(
    out: Folder,
    profile: Annotated[str, Option(help="smoke, standard, or paper (weeks).")] = "standard",
    retrain: Annotated[bool, Option("--retrain", help="Train every weight from nothing.")] = False,
    seeds: Annotated[int | None, Option(help="Of each scenario in Table I. [default: 5]")] = None,
    device: Annotated[str | None, DEVICE] = None,
    scheduler: Annotated[str | None, SCHEDULER] = None,
) -> None:
    """Run every notebook, and write every figure and table. A stopped run resumes."""
    from rdmtrack.reproduce import reproduce as run

    print(f"figures and notebooks in {run(out, profile, retrain, seeds, device, scheduler)}")


def _keep(inputs: list[Path], outputs: list[Path]) -> None:
    """Refuse to write over an input, by whatever name."""
    for output in filter(Path.exists, outputs):
        if any(output.samefile(path) for path in inputs if path.exists()):
            raise ValueError(f"{output} is an input; choose another place to write")


def main() -> None:
    """Run a command. Bad input ends in a line that names the cause."""
    try:
        app()
    except (ValueError, OSError, MemoryError) as error:
        cause = str(error) or "out of memory"
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        sys.exit("\n".join(f"error: {line}" for line in cause.splitlines()))
