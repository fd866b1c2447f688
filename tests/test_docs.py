"""What is published agrees with what was measured, and its examples run."""

import re
import runpy
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import rdmtrack

ROOT = Path(__file__).parents[1]
TABLES = runpy.run_path(str(ROOT / "docs" / "tables.py"))


@pytest.mark.parametrize("page", TABLES["PAGES"], ids=lambda page: page.name)
def test_tables_match_their_files_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert TABLES["filled"](text) == text, "run: python docs/tables.py"
    for link in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / link).exists(), link


def test_a_drifted_number_is_noticed():
    text = (ROOT / "README.md").read_text("utf-8")
    drifted = text.replace("| 0.8", "| 0.9", 1)
    assert drifted != text == TABLES["filled"](drifted)


def test_every_figure_and_table_of_both_papers_has_a_file():
    names = [f"p1_fig{n:02d}" for n in range(1, 11)] + [f"p2_fig{n}" for n in range(1, 6)]
    names += ["p1_table1", "p1_table2", *pd.read_csv(ROOT / "figures" / "claims.csv")["figure"]]
    assert [name for name in names if not list(ROOT.glob(f"figures/{name}*"))] == []


def test_the_readmes_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n, frame in enumerate(rdmtrack.simulate_scenario("move-stop-move", 0, 6, 128, 64).frames()):
        rdmtrack.save_frame(frame, f"scene/frame_{n}.npz")
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1], names)
    assert names["tracks"]["track"].nunique() >= 4


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in rdmtrack.__all__ if f"`{name}" not in page] == []
    assert all(callable(getattr(rdmtrack, name)) for name in rdmtrack.__all__)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("notebooks/0*.ipynb")), ids=lambda path: path.name
)
def test_notebooks_are_mostly_prose_in_short_cells(path):
    cells = nbformat.read(path, 4).cells
    prose, code = (
        [c.source for c in cells if c.cell_type == kind] for kind in ("markdown", "code")
    )
    assert len("".join(prose)) > len("".join(code))
    assert max(len(source.splitlines()) for source in code) <= 16
