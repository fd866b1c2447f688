"""Run the notebooks through papermill, and publish their figures only if every one succeeds."""

import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import nbformat
import papermill
from ipykernel.kernelspec import write_kernel_spec
from traitlets.config import Config

from rdmtrack.detect.devices import pick_device
from rdmtrack.radar.files import whole
from rdmtrack.study.models import training_hours
from rdmtrack.study.run import Run

PACKAGE = Path(__file__).resolve().parent
NOTEBOOKS = next(filter(Path.is_dir, [PACKAGE / "notebooks", PACKAGE.parents[1] / "notebooks"]))
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def _execute(source: Path, copy: Path, parameters: dict) -> None:
    """Run one notebook into `copy`, less the progress bars that it showed on the way."""
    print(f"{source.name} ...", file=sys.stderr, flush=True)
    start = time.perf_counter()
    try:
        with TemporaryDirectory() as private:  # sockets in a folder, which no other user can reach
            sockets = {"transport": "ipc", "ip": f"{private}/kernel"} if os.name == "posix" else {}
            kernel = {"kernel_name": "rdmtrack", "config": Config(KernelManager=sockets)}
            options = {"cwd": copy.parent, "progress_bar": False, "stderr_file": sys.stderr}
            book = papermill.execute_notebook(source, copy, parameters, **kernel, **options)
    except papermill.PapermillExecutionError as error:
        cause = f"{error.ename}: {error.evalue}".strip().splitlines()[0]
        where = f"{source.name} failed in cell {error.exec_count}"
        raise ValueError(f"{where} ({cause}); see {copy}") from error
    except RuntimeError as error:  # the kernel died, most often for want of memory
        cells = nbformat.read(copy, 4).cells
        number = max(cell.get("execution_count") or 0 for cell in cells)
        raise ValueError(f"{source.name} stopped at cell {number} ({error}); see {copy}") from error
    for cell in book.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(book, copy)
    print(f"{source.name} took {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)


def _publish_notebook(copy: Path, path: Path) -> None:
    """The executed notebook, without this machine's paths and times."""
    book = nbformat.read(copy, 4)
    book.cells = [c for c in book.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    book.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in book.cells:
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
    with whole(path) as partial:
        nbformat.write(nbformat.from_dict(book), partial)


def _copy_all(source: Path, folder: Path) -> None:
    for path in source.iterdir():
        with whole(folder / path.name) as partial:
            shutil.copyfile(path, partial)


def reproduce(
    folder: str | Path,
    profile: str = "standard",
    retrain: bool = False,
    seeds: int | None = None,
    device: str | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write figures/ and notebooks/ (and weights/, if trained) under `folder`; return where.

    In the project's own folder, only the standard profile replaces what is committed.
    """
    folder = Path(folder).resolve()
    run = Run(profile, folder, retrain, seeds)
    finished, copies = run.training / "finished", run.work / "executed"
    if retrain and finished.exists():  # an unfinished run resumes; a finished one starts afresh
        shutil.rmtree(run.work)
    for stale in (run.figures, copies, run.work / "kernels"):
        shutil.rmtree(stale, ignore_errors=True)
    copies.mkdir(parents=True)
    write_kernel_spec(run.work / "kernels" / "rdmtrack")  # this Python, whatever else is installed
    settings = dict.fromkeys(["JUPYTER_PATH", "IPYTHONDIR", "MPLCONFIGDIR"], str(run.work))
    settings |= {"RDMTRACK_DEVICE": str(pick_device(device))}
    settings |= {"RDMTRACK_SCHEDULER": scheduler} if scheduler else {}
    parameters = {"PROFILE": profile, "FOLDER": str(folder), "RETRAIN": retrain, "SEEDS": seeds}
    sources = sorted(NOTEBOOKS.glob("0*.ipynb"))
    with patch.dict(os.environ, settings):
        if profile == "paper":
            hours = training_hours(run.profile.unet, run.profile.radar, run.work)
            estimate = f"Training will take about {hours:.0f} hours here; it resumes if stopped."
            print(estimate, file=sys.stderr)
        for source in sources:
            _execute(source, copies / source.name, parameters)

    if not run.standard and folder == NOTEBOOKS.parent:
        folder = run.work / "output"
    _copy_all(run.figures, folder / "figures")
    for source in sources:
        _publish_notebook(copies / source.name, folder / "notebooks" / source.name)
    if run.trains:
        _copy_all(run.training / "weights", folder / "weights")
        finished.touch()
    return folder
