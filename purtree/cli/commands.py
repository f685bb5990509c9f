"""What each command does. Results go to standard output, and remarks to standard error."""

import pkgutil
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import purtree as pt
from purtree.cli.columns import remark
from purtree.cli.options import recipe_of, unsaved_options
from purtree.cli.output import FORMATS, as_csv, check_output, print_result, write
from purtree.cli.tables import NewRows, training_table
from purtree.data.folds import dealt_folds
from purtree.data.tables import Table, read_table
from purtree.prediction.batch import answers_for, features_for
from purtree.prediction.table import node_table
from purtree.support.arrays import Bools, Floats
from purtree.support.checks import check_count, needs_extra
from purtree.support.progress import ProgressRange
from purtree.wording.notes import class_weight_notes

_Method: TypeAlias = Callable[..., pt.Tree[pt.Stats]]
_LEAST_ROWS_TO_SCORE = 8


class Unasked(str):
    """An option's default, as against the same word when it is typed."""


def demo(given: Namespace) -> None:
    """Fit a tree to the Palmer penguins, and score it on held-out rows."""
    penguins = pt.datasets.penguins()
    held_out = _held_out(penguins, "species", classes=True)
    tree = pt.fit(penguins, "species", pt.classifier(), weights=~held_out)
    scores = pt.evaluate(tree, penguins, "species", weights=held_out)
    print(f"{tree}\n\nOn held-out penguins:\n{scores}")


def fit(given: Namespace) -> None:
    """Fit a tree to a file, and print it with its score on held-out rows."""
    check_output(given.output, "json", given.file)
    if given.price is not None and not given.distill:
        raise ValueError("--price is for --distill. Pass that too, or use --max-leaves or --alpha.")
    if given.distill and given.no_prune:
        raise ValueError("--distill always chooses a size. For a large tree, pass --price 0.")
    table, target, weights, recipe = _training(given)
    method: _Method = pt.fit
    if given.distill:
        price = {} if given.price is None else {"price": given.price}
        method = partial(pt.distill, seed=recipe.seed, **price)
    with _progress_bar() as report:
        whole = ProgressRange(report)
        tree = method(table, target, recipe, weights=weights, progress=whole.part(0, 0.5).advance)
        score = _honest_score(method, table, target, weights, recipe, whole.part(0.5, 1).advance)
    if given.output:
        pt.save(tree, given.output)
        if unsaved := unsaved_options(given):
            message = f"The saved tree does not hold {unsaved}. Pass that to predict too."
            print(message, file=sys.stderr)
    print_result(f"{tree}\n\n{score}")


def predict(given: Namespace) -> None:
    """Write a saved tree's prediction for each row of a file, as CSV."""
    check_output(given.output, "csv", given.model, given.file)
    tree = pt.load(given.model)
    if given.proba and not tree.classes:
        raise ValueError("--proba needs a tree of classes, but this one predicts a number.")
    rows, table = NewRows.of(given, tree), node_table(tree)
    features, columns = rows.features(), list[tuple[str, Sequence[object]]]()
    if tree.classes:
        columns.append(("prediction", pt.predict(tree, features).tolist()))
    if given.proba or not tree.classes:
        answers = answers_for(table, features_for(table, features)).T.tolist()
        columns += zip(table.target.output_names(len(answers)), answers, strict=True)
    if given.node:
        columns.append(("node", pt.apply(tree, features).tolist()))
    if given.reasons is not None:
        check_count("--reasons", given.reasons, 1)
        columns += (reasons := pt.reasons(tree, features, top=given.reasons)).items()
        remark("\n".join(reasons.notes))
    write(as_csv(columns + rows.as_written(given.keep)), given.output)
    for note in class_weight_notes(tree) if given.proba else ():
        print(note, file=sys.stderr)


def evaluate(given: Namespace) -> None:
    """Score a saved tree on the labelled rows of a file."""
    tree = pt.load(given.model)
    X, y, weights = NewRows.of(given, tree).labelled()
    print_result(pt.evaluate(tree, X, y, weights=weights))


def segments(given: Namespace) -> None:
    """List a saved tree's leaves with their rules and rates, on a file's rows or in training."""
    _tabulate(pt.segments, given)


def cutoffs(given: Namespace) -> None:
    """List what each cut-off on the event's probability would flag and catch."""
    _tabulate(pt.cutoffs, given)


def _tabulate(method: Callable[..., Mapping[str, Sequence[object]]], given: Namespace) -> None:
    check_output(given.output, "csv", given.model, given.file)
    tree = pt.load(given.model)
    table = method(tree, **_optional_rows(given, tree))
    if given.csv or given.output:
        write(as_csv(list(table.items())), given.output)
    else:
        print_result(table)


def set_cutoff(given: Namespace) -> None:
    """Save a tree that predicts its event from a cut-off up, and print it with its scores."""
    check_output(given.output, "json", given.model, given.file)
    tree = pt.load(given.model)
    aims = {name: getattr(given, name) for name in ("probability", "sensitivity", "flagged")}
    rows = _optional_rows(given, tree)
    pt.save(policy := pt.edit.set_cutoff(tree, **rows, **aims), given.output)
    print(f"{policy}\n\n{pt.evaluate(policy, **rows)}" if "y" in rows else policy)


def drift(given: Namespace) -> None:
    """Compare a file's rows with a saved tree's training rows. It needs no labels."""
    rows = NewRows.of(given, tree := pt.load(given.model))
    print(pt.drift(tree, rows.features(), weights=rows.weights()))


def _optional_rows(given: Namespace, tree: pt.Tree[pt.Stats]) -> dict[str, Any]:
    """`X`, `y` and `weights`, as far as there is a file, and it has the target."""
    if not given.file:
        return {}
    if (rows := NewRows.of(given, tree)).has_target:
        return dict(zip(("X", "y", "weights"), rows.labelled(), strict=True))
    remark(f"The file has no column {tree.schema.target.name!r}, so its rows count as unlabelled.")
    return {"X": rows.features(), "weights": rows.weights()}


def show(given: Namespace) -> None:
    """Show a saved tree as text, rules, a picture, a page or code."""
    form = given.format
    if isinstance(form, Unasked):
        form = FORMATS.get(Path(given.output or "").suffix.lower(), form)
    check_output(given.output, form, given.model, given.file)
    tree = pt.load(given.model)
    takes_numbers = form in ("text", "rules", "dot", "svg")
    options: dict[str, object] = {"numbers": given.numbers} if takes_numbers else {}
    if form == "svg":
        options["max_depth"] = given.max_depth
    if form == "sql":
        names = "table", "dialect", "keep", "proba", "node"
        options = {name: getattr(given, name) for name in names}
    if given.file:
        if form != "html":
            raise ValueError(
                "--data gives the rows that a page is counted on. Pass --format html too."
            )
        options = _optional_rows(given, tree)
    result = getattr(pt.export, f"to_{form}")(tree, **options)
    if isinstance(result, bytes) and not given.output:
        raise ValueError("ONNX is not text. Pass -o tree.onnx.")
    write(result if isinstance(result, bytes) else result.rstrip("\n") + "\n", given.output)


def gains(given: Namespace) -> None:
    """Show each feature's best first split, and what it gains."""
    table, target, weights, recipe = _training(given)
    print(pt.gains(table, target, recipe, weights=weights))


def _training(given: Namespace) -> tuple[Table, str, Floats, pt.Recipe[pt.Stats]]:
    table, target, weights = training_table(given)
    return table, target, weights, recipe_of(given, table, target)


def _held_out(table: Table, target: str, *, classes: bool) -> Bools:
    """A seeded quarter of the rows, with each class in proportion."""
    cells = read_table(table).read(target)
    return np.equal(dealt_folds(len(cells), cells.coded().codes if classes else None, 4, seed=0), 3)


def _honest_score(
    method: _Method,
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
            trial = method(table, target, recipe, weights=weights * ~held_out, progress=progress)
            scores = pt.evaluate(trial, table, target, weights=weights * held_out)
    except pt.DataError as error:
        return f"There is no score, since a quarter of the rows cannot be held out. {error}"
    basis = "On a held-out quarter of the rows, with a tree fitted in the same way to the rest"
    return f"{basis}:\n{scores}"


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


def verify(given: Namespace) -> int:
    """Check the laws on every built-in part, or on a criterion of your own."""
    from purtree import laws
    from purtree.laws.built_in import PARTS, Part
    from purtree.laws.checking import check_all

    parts: list[Part] = PARTS
    if given.criterion:
        parts = [(given.criterion, _imported(given.criterion), laws.criterion_laws)]
    status = 0
    for name, part, laws_of in parts:
        applying = laws_of(part)
        waived = [law for law in given.waive if given.criterion or law in map(str, applying)]
        try:
            report = check_all(applying, part, waived, given.examples, given.seed)
        except laws.LawViolation as violation:
            print(violation, flush=True)
            status = 1
        else:
            brief_report = f"{name}: {len(report.passed)} laws passed"
            print(report if given.criterion else brief_report, flush=True)
    return status


def _imported(name: str) -> object:
    module, _, function = name.rpartition(":")
    sys.path.insert(0, str(Path(module).parent.absolute()))
    try:
        found = pkgutil.resolve_name(f"{Path(module).name.removesuffix('.py')}:{function}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ValueError(
            f"Cannot load {name} ({type(error).__name__}: {error}). Give MODULE:FUNCTION."
        ) from None
    if not callable(found):
        raise ValueError(f"{name} is not a function. Give MODULE:FUNCTION.")
    return found
