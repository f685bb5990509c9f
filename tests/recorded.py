"""Reading the recorded tables and results."""

import csv
import gzip
import json
import os
from pathlib import Path

import pytest

import purtree as pt

HERE = Path(__file__).parent / "reference"
ROOTS = [HERE, *map(Path, filter(None, [os.environ.get("PURTREE_REFERENCE")]))]


def read_text(path):
    if path.exists():
        return path.read_text(encoding="utf-8")
    return gzip.decompress(path.with_name(path.name + ".gz").read_bytes()).decode()


def described_tables(root):
    return {
        name: (root / folder, description)
        for folder in ("data", "textbook")
        for name, description in json.loads(read_text(root / folder / "schema.json")).items()
    }


def read_table(folder, description):
    rows = list(csv.DictReader(read_text(folder / description["file"]).splitlines()))

    def column(about):
        cells = [row[about["name"]] or None for row in rows]
        if about["kind"] == "numeric":
            return [cell and float(cell) for cell in cells]
        return pt.Categorical(cells, levels=about["levels"], ordered=about["kind"] == "ordinal")

    return {c["name"]: column(c) for c in description["columns"] if c["kind"] != "id"}


def table(name):
    """One of our own tables, and its target's name."""
    folder, description = described_tables(HERE)[name]
    return read_table(folder, description), description["target"]


def cases(program, keep=lambda case: True):
    """Parameters `table, target, case` for everything that a program recorded."""
    found = []
    for number, root in enumerate(ROOTS):
        tables = described_tables(root)
        for path in sorted((root / program).iterdir()):
            name = path.name.removesuffix(".gz").removesuffix(".json")
            folder, description = tables[name]
            columns = read_table(folder, description)
            for title, case in json.loads(read_text(path.with_name(f"{name}.json")))[
                "cases"
            ].items():
                if keep(title):
                    label = f"{'further-' * number}{name}-{title}"
                    found.append(
                        pytest.param(
                            columns, description["target"], case | {"title": title}, id=label
                        )
                    )
    return found


def has_target(columns, target):
    """Weights that leave out the rows without a target, as both programs do."""
    return [float(value is not None) for value in columns[target]]
