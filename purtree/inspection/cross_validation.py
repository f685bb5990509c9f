"""The scores of a recipe on rows that it did not see."""

from __future__ import annotations

import math

import numpy as np
from attrs import asdict, evolve

from purtree.criteria.scores import custom_target_of
from purtree.data.folds import Folds, folds_of, label_codes
from purtree.data.rows import Declared
from purtree.data.tables import Table, Values, read_table
from purtree.fitting import fitted
from purtree.growth.preparation import problem_of, read_problem
from purtree.growth.reading import read_rows
from purtree.growth.recipe import Recipe
from purtree.inspection.ranking import FLAG_RATES
from purtree.inspection.scores import (
    ClassScores,
    RegressionScores,
    evaluate,
    flag_counts,
    flag_lines,
)
from purtree.support.arrays import Ints, sum_by
from purtree.support.layout import ResultTable
from purtree.tree.stats import Stats
from purtree.wording.conditions import shown
from purtree.wording.notes import interval_notes

_OF_LABELS = ("accuracy", "majority", *FLAG_RATES)


def cross_validate(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    folds: Folds = 5,
    groups: str | Values | None = None,
    weights: str | Values | None = None,
    categorical: Declared = (),
    seed: int = 0,
    threads: int | None = None,
) -> ResultTable[list[float]]:
    """For each fold, `fit` on the other rows, and list the `leaves` and the scores of `evaluate`.

    `folds` is as in `prune.cross_validation`. `groups` is a column's name, or a label for each row,
    such as its customer. A group's rows stay together, in the recipe's own folds too. By default
    the groups are the column that `folds` names, or else those in the recipe's own `folds=`.

    >>> import purtree as pt
    >>> table = cross_validate(pt.datasets.penguins(), "species", pt.classifier(max_leaves=3))
    >>> table["leaves"], round(sum(table["accuracy"]) / 5, 2)
    ([3, 3, 3, 3, 3], 0.93)
    """
    groups = folds if groups is None and isinstance(folds, str) else groups
    aside = [name for name in (weights, folds) if isinstance(name, str)]
    rows = read_rows(X, y, recipe, weights, categorical, groups, aside)
    if isinstance(folds, str):
        labels = label_codes(read_table(X).read(folds), rows.n_given)
        rows = evolve(rows, fold_labels={folds: labels})
    # Of two classes of about one size, the folds might not agree on the rarer.
    recipe = evolve(recipe, event=problem_of(rows, recipe).target.event)

    def only(part: Ints) -> Values:
        """Weights that leave out all the other rows."""
        return sum_by(rows.table_row[part], rows.weights_or_ones()[part], rows.n_given)

    leaves, scores, own = [], [], custom_target_of(recipe.criterion)
    every = folds_of(rows, folds, seed)
    if groups is folds and len(every) == 2:  # each half is one group, which inner folds must divide
        groups = None
    for train, test in every:
        problem = read_problem(X, y, recipe, only(train), categorical, groups, aside)
        leaves.append((tree := fitted(problem, None, threads, None)).n_leaves)
        scores.append(evaluate(tree, X, y, weights=only(test), criterion=own))
    if not scores:
        raise ValueError("One row cannot be both fitted and held out. Give more rows.")
    return _table(leaves, scores, has_groups=rows.groups is not None)


def _table(
    leaves: list[int], scores: list[ClassScores | RegressionScores], *, has_groups: bool
) -> ResultTable[list[float]]:
    """In print, a last row holds the means, and scores that say nothing here are left out."""
    names = [name for name, value in asdict(scores[0]).items() if isinstance(value, float)]
    columns: dict[str, list[float]] = {"leaves": [*leaves]}
    scored = (name for name in names if name not in ("quantile", "event"))
    columns |= {name: [getattr(s, name) for s in scores] for name in scored}
    hidden, notes = ["rmse", "r2"] if "quantile" in names else [], []
    with_event = [s for s in scores if isinstance(s, ClassScores) and s.event is not None]
    if with_event and all(s.only_rates for s in with_event):
        hidden += _OF_LABELS
        notes = [f"The rates are of {shown(with_event[0].event)}, which no leaf predicts."]
    elif len(with_event) == len(scores):
        counts = np.sum(list(map(flag_counts, with_event)), axis=0)
        notes = [
            "On the held-out rows of all the folds together:",
            *flag_lines(with_event[0].event, counts),
        ]
        notes += interval_notes(scores[0].weighted)
        notes += ["They are too narrow if the rows of a group are alike."] if has_groups else []
    printed: dict[str, list[object]] = {"fold": [*range(1, len(scores) + 1), "mean"]}
    for name, values in columns.items():
        if (known := [v for v in values if not math.isnan(v)]) and name not in hidden:
            printed[name] = [*values, sum(known) / len(known)]
    shares = [*_OF_LABELS, "rate", "predicted_rate", "coverage"]
    return ResultTable(columns, notes, shares, printed=printed)
