"""One run of the notebooks: its profile, its working folder, and where figures and tables go."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from IPython.display import Image
from matplotlib.figure import Figure

from rdmtrack.plots.style import save
from rdmtrack.radar.files import whole
from rdmtrack.study.cache import PACKAGE, Arrays, cached, code_version
from rdmtrack.study.profiles import PROFILES

WORK = ".work"


class Run:
    """Everything a run writes goes under `folder`/.work/`profile`."""

    def __init__(
        self,
        profile: str = "standard",
        folder: str | Path = ".",
        retrain: bool = False,
        seeds: int | None = None,
    ) -> None:
        if profile not in PROFILES:
            raise ValueError(f"no profile named {profile!r}; choose from {', '.join(PROFILES)}")
        if seeds is not None and seeds < 1:
            raise ValueError("seeds must be 1 or more")
        self.profile = replace(PROFILES[profile], seeds=seeds or PROFILES[profile].seeds)
        self.standard = profile == "standard"  # the scale at which the notebooks' targets apply
        self.trains = retrain or not self.profile.shipped
        self.work = Path(folder).resolve() / WORK / profile
        self.figures = self.work / "figures"
        self.training = self.work / f"training-{code_version(PACKAGE / 'study/models.py')}"

    def each(
        self, function: Callable[..., Arrays], jobs: Sequence[tuple], local: bool = False
    ) -> list[Arrays]:
        """`function(*job)` for each job, on all cores, or from an earlier notebook's results."""
        return cached(self.work / "results", function, jobs, local)

    def figure(self, name: str, figure: Figure) -> Image:
        """Save a figure, and return it for the notebook to show."""
        path = self.figures / f"{name}.png"
        save(figure, path)
        return Image(path.read_bytes())

    def table(self, name: str, table: pd.DataFrame, digits: int = 3) -> pd.DataFrame:
        """Save a table as CSV, and return it for the notebook to show."""
        table = table.round(digits)
        with whole(self.figures / f"{name}.csv") as partial:
            table.to_csv(partial)
        return table
