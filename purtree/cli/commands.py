"""What each command does. Results go to standard output, and remarks to standard error."""

import csv
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import numpy as np

import purtree as pt
from purtree.cli.options import recipe_of, unsaved_options
from purtree.data.folds import dealt_folds
from purtree.data.tables import Table, read_table
from purtree.prediction.table import node_table
from purtree.support.arrays import Bools, Floats
from purtree.support.extras import needs_extra
from purtree.support.files import write_atomically
from purtree.support.progress import ProgressRange

_LEAST_ROWS_TO_SCORE = 8


def demo(given: Namespace) -> None:
    """Fit a tree to the Palmer penguins, and score it on held-out rows."""
    penguins = pt.datasets.penguins()
    held_out = _held_out(penguins, "species", classes=True)
    tree = pt.fit(penguins, "species", pt.classifier(), weights=~held_out)
    print(
        f"{tree}\n\nOn held-out penguins:\n"
        f"{pt.evaluate(tree, penguins, 'species', weights=held_out)}"
    )


def fit(given: Namespace) -> None:
    """Fit a tree to a CSV file, and print it with its score on held-out rows."""
    _check_output(given.output, given.file)
    table, target, weights, recipe = _training(given)
    with _progress_bar() as report:
        whole = ProgressRange(report)
        tree = pt.fit(table, target, recipe, weights=weights, progress=whole.part(0, 0.5).advance)
        score = _honest_score(table, target, weights, recipe, whole.part(0.5, 1).advance)
    if given.output:
        pt.save(tree, given.output)
        if unsaved := unsaved_options(given):
            print(
                f"The saved tree does not hold {unsaved}. Pass that to predict too.",
                file=sys.stderr,
            )
    print(f"{tree}\n\n{score}")


def predict(given: Namespace) -> None:
    """Write a saved tree's prediction for each row of a CSV file."""
    tree = pt.load(given.model)
    if given.proba and not tree.classes:
        raise ValueError("--proba needs a tree of classes, but this one predicts a number.")
    with needs_extra("cli"):
        from purtree.cli.tables import query_table
    table = query_table(given, tree.schema, node_table(tree).tested)
    header = ["prediction"]
    columns = [list(map(_spreadsheet_safe, pt.predict(tree, table).tolist()))]
    if given.proba:
        header += [f"p({label})" for label in tree.classes]
        columns += pt.predict_proba(cast("pt.Tree[pt.ClassStats]", tree), table).T.tolist()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(zip(*columns, strict=True))


def show(given: Namespace) -> None:
    """Show a saved tree as text, rules, a picture or code."""
    _check_output(given.output, given.model)
    options = {
        "svg": {"max_depth": given.max_depth},
        "sql": {"table": given.table, "dialect": given.dialect, "keep": given.keep},
    }
    export = getattr(pt.export, f"to_{given.format}")
    text = export(pt.load(given.model), **options.get(given.format, {})).rstrip("\n") + "\n"
    if given.output:
        write_atomically(given.output, text)
    else:
        sys.stdout.write(text)


def gains(given: Namespace) -> None:
    """Show each feature's best first split, and what it gains."""
    table, target, weights, recipe = _training(given)
    print(pt.gains(table, target, recipe, weights=weights))


def _training(given: Namespace) -> tuple[Table, str, Floats, pt.Recipe[pt.Stats]]:
    with needs_extra("cli"):
        from purtree.cli.tables import training_table
    table, target, weights = training_table(given)
    return table, target, weights, recipe_of(given, getattr(table[target], "levels", ()))


def _held_out(table: Table, target: str, *, classes: bool) -> Bools:
    """A seeded quarter of the rows, with each class in proportion."""
    cells = read_table(table).read(target)
    return np.equal(dealt_folds(len(cells), cells.coded().codes if classes else None, 4, seed=0), 3)


def _honest_score(
    table: Table,
    target: str,
    weights: Floats,
    recipe: pt.Recipe[pt.Stats],
    progress: Callable[[float], object],
) -> str:
    held_out = _held_out(table, target, classes=recipe.task == "classification")
    if len(weights) < _LEAST_ROWS_TO_SCORE:
        return "There are too few rows to hold any out, so there is no score."
    try:
        with warnings.catch_warnings(action="ignore", category=pt.DataWarning):  # already given
            trial = pt.fit(table, target, recipe, weights=weights * ~held_out, progress=progress)
        scores = pt.evaluate(trial, table, target, weights=weights * held_out)
    except pt.DataError as error:
        return f"There is no score, since a quarter of the rows cannot be held out. {error}"
    return (
        "On a held-out quarter of the rows, with a tree "
        f"fitted in the same way to the rest:\n{scores}"
    )


def _check_output(output: str | None, source: str) -> None:
    if output and Path(output).resolve() == Path(source).resolve():
        raise ValueError(f"-o {output} would overwrite the input. Choose another name.")
    if output and not Path(output).parent.is_dir():
        raise ValueError(f"-o {output}: there is no folder {Path(output).parent}. Make it first.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], object]]:
    with needs_extra("cli"):
        from rich.console import Console
        from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Fitting", total=1)
        yield lambda share: bar.update(task, completed=share)


def _spreadsheet_safe(label: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a label as a formula."""
    if not isinstance(label, str) or not re.match(r"\s*[=+\-@]", label):
        return label
    return label if re.fullmatch(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", label) else f"'{label}"
