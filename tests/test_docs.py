"""The examples in the README and the manual run, and print what the pages show."""

import importlib
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from purtree.cli import main
from tests.laws.test_violations import BROKEN

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC = [
    "purtree",
    *(
        f"purtree.{name}"
        for name in [
            "criteria",
            "textbook",
            "split",
            "prune",
            "export",
            "edit",
            "datasets",
            "plot",
            "laws",
            "laws.strategies",
            "sklearn",
            "distributed",
        ]
    ),
]


def blocks(page):
    return re.findall(
        r"^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    for table in (ROOT / "docs").glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for language, text in blocks(page):
        if language == "python":
            exec(text, names)
        elif language == "console":
            for line in text.splitlines():
                assert main(shlex.split(line.removeprefix("$ purtree "))) == 0
        elif language == "text":
            assert text.strip() == printed.strip()
        printed = capsys.readouterr().out
    for link in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists()


@pytest.mark.slow
def test_the_pictures_of_trees_are_current(tmp_path):
    shutil.copy(ROOT / "docs/colon.csv", tmp_path)
    runpy.run_path(shutil.copy(ROOT / "docs/figures.py", tmp_path), run_name="__main__")
    for name in "loans.svg", "formulas.svg":
        assert (tmp_path / name).read_bytes() == (ROOT / "docs" / name).read_bytes()


def test_each_entry_of_the_cookbook_is_short():
    assert max(text.count("\n") for _, text in blocks(ROOT / "docs/cookbook.md")) <= 15


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_lists_exactly_the_public_names(module):
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    section = page.split(f"## `{module}`\n")[1].split("\n## ")[0]
    listed = {
        name
        for row in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
        for name in re.findall(r"`(\w+)", row)
    }
    assert listed == set(importlib.import_module(module).__all__)


def test_the_manual_states_every_law():
    page = (ROOT / "docs/laws.md").read_text(encoding="utf-8").replace("\\|", "|")
    for listed, _ in BROKEN:
        for law in listed:
            assert f"| `{law.name}` | {law.statement} | {law.scope} |" in page
