"""Seconds for each notebook of `./run_all.sh`, cold and warm. Run it in a new clone.

"Cold" has no results kept, and "warm" has them all. The small profile trains every network too.
Notebook 07 also meets ten times its usual frames.
"""

import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import papermill
from traitlets.config import Config

from rdmtrack import simulate_scenario

ROOT = Path(__file__).resolve().parents[1]


def run_all(profile: str) -> dict[str, float]:
    """The times that one run reports, and its own from start to end."""
    line, start = [ROOT / "run_all.sh", "--profile", profile], time.perf_counter()
    log = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    times = {name: float(s) for name, s in re.findall(r"(0\w+)\.ipynb took (\d+) s", log)}
    return times | {"the whole run": time.perf_counter() - start}


def own_data(folder: Path) -> float:
    """Notebook 07 on 450 s of frames."""
    simulate_scenario("move-stop-move", 7, 450, 256, 128).save_frames(folder / "frames")
    parameters = {"FOLDER": str(folder), "FRAMES": str(folder / "frames")}
    start = time.perf_counter()
    source = ROOT / "notebooks" / "07_your_own_data.ipynb"
    private = Config(KernelManager={"transport": "ipc", "ip": str(folder / "kernel")})
    papermill.execute_notebook(source, None, parameters, progress_bar=False, config=private)
    return time.perf_counter() - start


if __name__ == "__main__":
    if (ROOT / ".work").exists():
        sys.exit("A cold run needs a clone without a .work folder.")
    columns = {
        f"{size}, {state}": run_all(profile)
        for size, profile in (("small", "smoke"), ("usual", "standard"))
        for state in ("cold", "warm")
    }
    with TemporaryDirectory() as scratch:
        columns["10 x, cold"] = {"07_your_own_data": own_data(Path(scratch))}
    table = pd.DataFrame(columns).round().astype("Int64").rename_axis("seconds")
    print(table.to_string())
    table.to_csv(ROOT / "benchmarks" / "results" / "book.csv")
