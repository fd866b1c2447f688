"""Fill the README's and the docs' tables from the CSV files that hold their numbers.

A block `<!-- PATH [| COLUMNS [| QUERY]] -->` ... `<!-- end -->` shows that file. Run this after
a new standard run or benchmark; a test fails until you do.
"""

import re
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def markdown(path: str, columns: str = "", query: str = "") -> str:
    """Those columns (split by semicolons) of the rows that match the query."""
    table = pd.read_csv(ROOT / path, dtype=str, keep_default_na=False)
    table = table.query(query) if query else table
    table = table[columns.split("; ")] if columns else table
    rows = [table.columns.str.replace("_", " "), ["---"] * len(table.columns), *table.to_numpy()]
    return "\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows) + "\n"


def filled(page: str) -> str:
    """The page with every block up to date."""
    pattern = r"(<!-- (\S+\.csv[^\n]*) -->\n).*?(<!-- end -->)"
    return re.sub(pattern, lambda m: m[1] + markdown(*m[2].split(" | ")) + m[3], page, flags=re.S)


if __name__ == "__main__":
    for file in PAGES:
        file.write_text(filled(file.read_text("utf-8")), "utf-8")
