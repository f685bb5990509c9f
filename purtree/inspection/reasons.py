"""Each feature's part in the answers for a table of rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from purtree.data.features import Matrix
from purtree.data.tables import Table
from purtree.inspection.cutoffs import with_event
from purtree.inspection.shapley import shapley_values
from purtree.prediction.batch import features_for
from purtree.prediction.formulas import bounds_of, term_values
from purtree.prediction.routing import travel
from purtree.prediction.table import NodeTable, node_table
from purtree.support.arrays import TIE, Floats, Ints, quotient
from purtree.support.checks import check_count, suggestion
from purtree.support.layout import ResultTable, brief
from purtree.tree.formula import Formula, Term
from purtree.tree.schema import Label, positions_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown
from purtree.wording.notes import class_weight_notes


def contributions(
    tree: Tree[Stats], X: Table, *, of: Label | None = None, along_path: bool = False
) -> ResultTable[Floats]:
    """For each feature, its Shapley value in each row.

    A row's values add up to its answer, less the average answer. They are `of` a class's
    probability, by default the event's; or of the number, or of one of several columns. Where a
    value is missing, the way that the row takes is credited to that feature.

    With `along_path`, each step's change in the answer is credited to the feature asked instead, so
    a feature that the row's path never asks for gets 0. Those add up from the root's answer. A
    tree with formulas has only these, and its leaf's terms are credited as well.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1]}, [0, 2, 10, 12], pt.cart_regression())
    >>> print(contributions(tree, {"x": [1], "z": [0]}))
    x   z
    5  -1
    Each row adds up to its answer, less the average of 6.
    """
    table = node_table(tree)
    output, method = _output(table, of), path_values if along_path else shapley_values
    values, start = method(table, features_for(table, X), output)
    basis = f"{'answer at the root' if along_path else 'average'} of {brief(start)}"
    note = f"Each row adds up to its answer, less the {basis}{for_output(table, output)}."
    columns = dict(zip(positions_of(tree.schema), values, strict=True))
    return ResultTable(columns, [note, *class_weight_notes(tree)])


def reasons(
    tree: Tree[Stats], X: Table, *, top: int = 3, of: Label | None = None
) -> ResultTable[list[str | float | None]]:
    """For each row, the `top` features on its path that most raise its probability or its number.

    The columns are `reason_1`, its `effect_1`, `reason_2` and so on, with None where a row has no
    more. The effects are those of `contributions(tree, X, of=of, along_path=True)`.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [0, 0, 1, 1], "z": [0, 1, 0, 1]}, [0, 2, 10, 12], pt.cart_regression())
    >>> dict(reasons(tree, {"x": [1, 0], "z": [1, 0]}, top=1))
    {'reason_1': ['x', None], 'effect_1': [5.0, None]}
    """
    check_count("top", top, 1)
    table = node_table(tree)
    output = _output(table, with_event(tree).event if of is None and len(tree.classes) == 2 else of)
    values = path_values(table, features_for(table, X), output)[0]
    names, columns = np.array(list(positions_of(tree.schema)), dtype=object), {}
    for rank, feature in enumerate((-values).argsort(axis=0, kind="stable")[:top], 1):
        effect = values[feature, np.arange(len(feature))]
        is_reason = effect > TIE * np.ptp(table.answers[:, output])
        for name, cells in ("reason", names[feature]), ("effect", effect):
            columns[f"{name}_{rank}"] = np.where(is_reason, cells, np.array(None)).tolist()
    note = f"An effect is how much the feature raises the answer{for_output(table, output)}."
    return ResultTable(columns, [note, *class_weight_notes(tree)])


def path_values(table: NodeTable, features: Matrix, output: int) -> tuple[Floats, float]:
    """`[feature, row]`, and the root's answer. A formula answers for its node's average row."""
    answers, routes = table.answers[:, output].copy(), table.routes
    for index, formula in table.formulas.items():
        answers[index] = _answer_beyond_average(table, formula, np.zeros(1))[0, output]
    values = np.zeros((len(table.schema.features), features.n_rows))
    for visits, ends in travel(routes, features):
        steps = visits.take(visits.node.nonzero()[0])
        parent = table.parent[steps.node]
        change = (answers[steps.node] - answers[parent]) * steps.shares()
        np.add.at(values, (routes.splits.feature[routes.question[parent]], steps.row), change)
        for index, formula in table.final_formulas.items():
            row = visits.row[ends & (visits.node == index)]
            for term, part in _parts_of_terms(table, formula, features, row, output):
                values[positions_of(table.schema)[term.feature], row] += part
    return values, float(answers[0])


def _answer_beyond_average(table: NodeTable, formula: Formula, excess: Floats) -> Floats:
    """The answers for rows whose sums lie so far above that of the node's average row."""
    average = sum((term.slope * term.mean for term in formula.terms), formula.intercept)
    return table.formula_answers((average + excess).clip(*bounds_of(formula)))


def _parts_of_terms(
    table: NodeTable, formula: Formula, features: Matrix, row: Ints, output: int
) -> Iterable[tuple[Term, Floats]]:
    """The answer less the average row's, shared among the terms by how far each moves the sum."""
    if not formula.terms:
        return ()
    values = ((term, term_values(term, table.schema, features, row)) for term in formula.terms)
    moves = np.array([term.slope * (value - term.mean) for term, value in values])
    # Where the moves cancel out, a small step shows how the answer follows the sum.
    total, least = moves.sum(axis=0), 1e-6 * np.abs(moves).sum(axis=0)
    step = np.where(np.abs(total) > least, total, least)
    before, after = (_answer_beyond_average(table, formula, s)[:, output] for s in (0 * step, step))
    return zip(formula.terms, moves * quotient(after - before, step), strict=True)


def for_output(table: NodeTable, output: int) -> str:
    """The words that say which class or number is meant, if there is more than one."""
    is_only = table.answers.shape[1] == 1 and not table.target.column.levels
    return "" if is_only else f" for {shown(_output_names(table)[output])}"


def _output_names(table: NodeTable) -> Sequence[Label]:
    target, numbers = table.target, range(table.answers.shape[1])
    is_plain = target.meaning.kind == "plain"
    return target.column.levels or (target.meaning.columns if is_plain else numbers)


def _output(table: NodeTable, of: Label | None) -> int:
    target, n_outputs, names = table.target, table.answers.shape[1], _output_names(table)
    is_evident = n_outputs == 1 or target.event is not None or len(target.column.levels) == 2
    if of is None and is_evident:
        return target.followed
    if of not in names:
        remedy = suggestion(of or "", names) if names else "Leave it out."
        if of is None:
            raise ValueError(f"Say which class or output to explain, with of= or event=. {remedy}")
        raise ValueError(f"Contributions are to one output, and of={of!r} names none. {remedy}")
    return names.index(of)
