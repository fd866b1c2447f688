"""The ROC on targets injected into the sensor model of a real frame. About a minute.

python benchmarks/recording.py FRAME
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

from rdmtrack import fit_sensor_model, load_frame
from rdmtrack.detect.pipeline import load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import Roc, peak_roc
from rdmtrack.study.maps import stream

RESULTS = Path(__file__).parent / "results"
RATES, MAPS = np.array([1e-6, 1e-5, 1e-4]), 1500


def main(frame: Path) -> None:
    """Three targets a map, at 14 dB a channel, within 0.7 of broadside in direction cosine."""
    model = fit_sensor_model(load_frame(frame))
    pipelines = {name: load_pipeline(name, 3e-4) for name in ("cfar", "hybrid")}
    parts: dict[str, list[Roc]] = {name: [] for name in pipelines}
    for number in range(MAPS):
        rng = stream("test", "recording", number)
        drawn, truth = model.draw(rng, count=3, snr_db=14, spread=0.7, even=True)
        field = stap(drawn)
        for name, pipeline in pipelines.items():
            peaks = pipeline.detector(field, pipeline.threshold)
            counts = peak_roc(peaks.places, peaks.scores, truth.cells, model.endo, len(drawn.rdm))
            parts[name].append(counts["all"])
    found = {name: Roc.pool(curves).found_at(RATES) for name, curves in parts.items()}
    table = pd.DataFrame(found, [f"found at {rate:.0e}" for rate in RATES]).T.rename_axis(
        "detector"
    )
    print(table.round(3).to_string())
    table.round(3).to_csv(RESULTS / "recording.csv")


if __name__ == "__main__":
    typer.run(main)
