"""One decision, step by step."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, final

import numpy as np
from attrs import field, frozen

from purtree.data.scalars import as_label
from purtree.inspection.reasons import for_output, path_values
from purtree.inspection.shapley import shapley_values
from purtree.prediction.formulas import formula_values, term_values
from purtree.prediction.single import (
    Row,
    answer_for,
    ask,
    check_row,
    predict_one,
    row_features,
    walk,
)
from purtree.prediction.table import node_table
from purtree.support.arrays import TIE, Floats
from purtree.support.layout import brief, exact, percent, rate
from purtree.tree.node import Branch
from purtree.tree.schema import Column, Label, Schema, positions_of
from purtree.tree.splits import Presence, Surrogate, Way
from purtree.tree.stats import Stats
from purtree.tree.whole import NodePath, Tree
from purtree.wording.answers import answer, conclusion, evidence, own_rate
from purtree.wording.conditions import ROOM, condition, shown
from purtree.wording.formulas import term_name
from purtree.wording.notes import class_weight_notes, cutoff_hints

Reason: TypeAlias = Literal["test", "surrogate", "missing", "unseen", "leaf"]


@final
@frozen
class Step:
    """A node that a `share` of the row reached, the `child` that it went on to, if one, and why."""

    path: NodePath
    share: float
    stats: Stats
    feature: str | None
    value: Label | None
    child: int | None
    reason: Reason
    sentence: str


@final
@frozen
class Explanation:
    """The steps in preorder, and their outcome. `probabilities` follow `tree.classes`.

    `reasons`, if asked for, pairs features with their `contributions`, the greatest in size first.
    Of several outputs, they are the first one's, and the printed text gives each output's.
    """

    steps: tuple[Step, ...]
    prediction: Label
    probabilities: tuple[float, ...]
    _conclusion: str = field(repr=False)
    reasons: tuple[tuple[str, float], ...] = ()

    def __str__(self) -> str:
        return "\n".join([*(step.sentence for step in self.steps), self._conclusion])


def explain(
    tree: Tree[Stats], row: Row, *, ranked: bool = False, along_path: bool = False
) -> Explanation:
    """Why the tree gives this row its answer. With `ranked`, also how much each feature adds.

    `along_path` ranks the features too, but credits only those on the row's path: see
    `contributions`. At a leaf with a formula, the step lists each term's part in the sum.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.weather(numeric=True), "play", pt.id3())
    >>> print(explain(tree, {"outlook": "sunny", "humidity": 85, "windy": "true"}))
    outlook is sunny, so it takes the branch outlook = sunny.
    humidity is 85, so it takes the branch humidity > 77.5.
    It ends at a leaf that says no, from 3 rows: no ×3.
    So play is no, with probability 100%.
    """
    table = node_table(tree)
    check_row(table, row)
    steps = tuple(_step(tree, row, *visit) for visit in walk(table, row))
    blended = answer_for(table, row)
    chances = tuple(blended[: len(tree.classes)].tolist())
    outputs = _explained(tree, blended) if ranked or along_path else ()
    by_output = [_ranked(tree, row, k, along_path) for k in outputs]
    reasons = by_output[0][0] if by_output else ()
    lines = [line for _, own in by_output for line in own]
    lines += cutoff_hints(tree) + class_weight_notes(tree)
    ending = "\n".join([conclusion(tree, blended), *lines])
    return Explanation(steps, predict_one(tree, row), chances, ending, reasons)


def _explained(tree: Tree[Stats], answer: Floats) -> Sequence[int]:
    """The outputs to give reasons for: the event, or else the predicted class, or every number."""
    target = node_table(tree).target
    if not tree.classes:
        return range(len(answer))
    return [int(target.decide(answer)) if tree.event is None else target.followed]


def _ranked(
    tree: Tree[Stats], row: Row, output: int, along_path: bool
) -> tuple[tuple[tuple[str, float], ...], list[str]]:
    table = node_table(tree)
    method = path_values if along_path else shapley_values
    values, start = method(table, row_features(table, row), output)
    pairs = zip(positions_of(tree.schema), values[:, 0].tolist(), strict=True)
    noise = TIE * np.ptp(table.answers[:, output])
    reasons = tuple(sorted((p for p in pairs if abs(p[1]) > noise), key=lambda p: -abs(p[1])))
    scale, unit = (100, " points") if tree.classes else (1, "")
    overall = start if table.formulas else float(table.overall[output])
    parts = [(_stated(row, name), value) for name, value in reasons]
    if not math.isclose(start, overall, abs_tol=noise):  # as where a teacher's estimates run high
        parts.append(("the same for every row", start - overall))
    figure = f"{rate(overall) if tree.classes else brief(overall)}{for_output(table, output)}"
    lines = [f"  {words}: {'+' if v > 0 else ''}{brief(scale * v, 3)}{unit}" for words, v in parts]
    opening = "From an average row's" if table.formulas else "From the overall"
    return reasons, ([f"{opening} {figure}:"] if lines else []) + lines


def _stated(row: Row, name: str) -> str:
    value = as_label(row[name], name)
    return f"{shown(name)} is {'missing' if value is None else shown(value)}"


def _step(
    tree: Tree[Stats], row: Row, index: int, share: float, way: Way | None, by: Surrogate | None
) -> Step:
    node, path = node_table(tree).nodes[index], node_table(tree).path(index)
    opening = "" if share == 1 else f"For {percent(share)} of the row: "
    if not isinstance(node, Branch):
        subject = f"{opening}it" if opening else "It"
        sentence = (
            f"{subject} ends at a leaf that {_verdict(tree, index)}.{_working(tree, row, index)}"
        )
        return Step(path, share, node.stats, None, None, None, "leaf", sentence)
    name = node.split.feature
    value = as_label(row[name], name)
    reason: Reason = "surrogate" if by else "test"
    if not by and ask(node.split, row, tree.schema) < 0 and not isinstance(node.split, Presence):
        reason = "missing" if value is None else "unseen"
    fact = _fact(tree.schema, row, node, by)
    if way == "stop":
        action = f"ends at this node, which {_verdict(tree, index)}"
    else:
        action = _move(tree.schema[name], node, way, reason)
    child = way if isinstance(way, int) else None
    if child is not None and tree.event is not None:
        action += f" ({own_rate(tree, node_table(tree).children(index)[child])})"
    sentence = f"{opening}{fact}, so it {action}."
    sentence += _working(tree, row, index) if way == "stop" else ""
    return Step(path, share, node.stats, name, value, child, reason, sentence)


def _verdict(tree: Tree[Stats], index: int) -> str:
    says = "has a formula" if index in node_table(tree).formulas else f"says {answer(tree, index)}"
    return f"{says}, from {evidence(tree, node_table(tree).nodes[index].stats)}"


def _working(tree: Tree[Stats], row: Row, index: int) -> str:
    """If the node has a formula, a line for each term's part in it, and then their sum."""
    table = node_table(tree)
    if not (formula := table.formulas.get(index)):
        return ""
    features, only_row = row_features(table, row), np.array([0])
    total, lines = formula.intercept, ["", f"The formula starts from {exact(formula.intercept)}."]
    for term in formula.terms:
        value = term_values(term, tree.schema, features, only_row)[0]
        total += term.slope * value
        link = ", which"
        if term.level is not None:
            link = f", so {term_name(term)} counts as {exact(value)}. It"
        elif (given := as_label(row[term.feature], term.feature)) != value:
            beyond = "" if given is None else "is beyond the training range and "
            link = f", which {beyond}counts as {exact(value)}. It"
        product = f"{exact(term.slope)} × {exact(value)} = {brief(term.slope * value + 0.0, 6)}"
        lines.append(f"{_stated(row, term.feature)}{link} adds {product}.")
    held = formula_values(formula, tree.schema, features, only_row)[0]
    limit = "" if held == total else f" It is beyond its range, and counts as {brief(held, 6)}."
    meaning = "" if formula.event is None else f", the log odds of {shown(formula.event)}"
    return "\n  ".join([*lines, f"The sum is {brief(total, 6)}{meaning}.{limit}"])


def _fact(schema: Schema, row: Row, branch: Branch[Stats], surrogate: Surrogate | None) -> str:
    column = schema[branch.split.feature]
    fact, is_missing = _stated(row, column.name), as_label(row[column.name], column.name) is None
    if not is_missing and ask(branch.split, row, schema) < 0:
        fact += ", a level that this node never saw"
    if surrogate:
        split = surrogate.split
        met = condition(split, ask(split, row, schema), schema[split.feature], room=ROOM)
        return f"{fact}, and its surrogate {_stated(row, split.feature)} ({met})"
    is_filled = is_missing and column.fill is not None
    return f"{fact} and counts as {shown(column.fill)}" if is_filled else fact


def _move(column: Column, branch: Branch[Stats], way: Way | None, reason: Reason) -> str:
    def test(child: int) -> str:
        return f"{shown(column.name)} {condition(branch.split, child, column, room=ROOM)}"

    if not isinstance(way, int):
        shares = [percent(child.stats.weight / branch.stats.weight) for child in branch.children]
        return "is shared out: " + "; ".join(f"{s} to {test(i)}" for i, s in enumerate(shares))
    if reason not in ("missing", "unseen"):
        return f"takes the branch {test(way)}"
    was_taught = branch.missing.weight or column.fill is not None
    habit = "for missing values" if was_taught else "with the most rows"
    return f"takes the branch {habit}, {test(way)}"
