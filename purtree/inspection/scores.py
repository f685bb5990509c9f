"""How well a tree does on labelled rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, final, overload

import numpy as np
from attrs import evolve, field, frozen
from toolz import partition_all

from purtree.criteria.classes import brier, log_loss
from purtree.criteria.names import Criterion
from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.inspection.ranking import FLAG_RATES, Curve, concordance, flag_rates, with_interval
from purtree.prediction.batch import answers_for, undivided_endings
from purtree.prediction.losses import scored_by
from purtree.prediction.new_rows import labelled_rows
from purtree.prediction.table import NodeTable
from purtree.support import layout
from purtree.support.arrays import Floats, quotient, shares_of, sum_by
from purtree.support.by_value import Restorable
from purtree.targets.quantiles import QuantileTarget
from purtree.targets.target import Target
from purtree.tree.schema import Label
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree
from purtree.wording.conditions import shown
from purtree.wording.notes import (
    HOW_TO_FLAG,
    class_weight_notes,
    cutoff_hints,
    cutoff_notes,
    interval_notes,
)

_MOST_CLASSES_PRINTED = 20


def _added() -> Any:
    """A score that may not apply. It is then NaN, so it cannot be compared."""
    return field(default=math.nan, kw_only=True, eq=False)


@final
@frozen(getstate_setstate=False)
class ClassScores(Restorable):
    """`confusion[i][j]` is the weight of true class i predicted as j, among `classes`.

    Those are the tree's, then any new ones. `cost` is a row's mean cost, if the tree has costs, and
    `majority` the accuracy of always giving the commonest class. The scores from `ks` on are of the
    `event`: the tree's, or else the second of two classes. So are `auc` and `brier` with two
    classes; with more, they are the mean and the sum over the classes. `npv` is the negative
    predictive value. `rate` is the event's share, and `predicted_rate` its mean probability.
    """

    accuracy: float
    confusion: tuple[tuple[float, ...], ...]
    classes: tuple[Label, ...]
    weight: float
    cost: float | None
    majority: float = _added()
    auc: float = _added()
    brier: float = _added()
    log_loss: float = _added()
    ks: float = _added()
    sensitivity: float = _added()
    specificity: float = _added()
    precision: float = _added()
    npv: float = _added()
    rate: float = _added()
    predicted_rate: float = _added()
    event: Label | None = field(default=None, kw_only=True, eq=False)
    weighted: bool = field(default=False, kw_only=True, eq=False, repr=False)
    notes: tuple[str, ...] = field(default=(), kw_only=True, eq=False, repr=False)
    only_rates: bool = field(default=False, kw_only=True, eq=False, repr=False)  # are printed

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Wilson's 95% intervals of "sensitivity", "specificity", "precision" and "npv"."""
        if self.event is None:
            return {}
        rates = flag_rates(*flag_counts(self))
        return {n: (rates[f"{n}_low"].item(), rates[f"{n}_high"].item()) for n in FLAG_RATES}

    def figures(self) -> dict[str, str]:
        """The scores that apply, by their names in print."""
        shares = {"accuracy": self.accuracy, "commonest class": self.majority}
        shares |= {words: getattr(self, name) for name, words in FLAG_RATES.items()}
        return _written(self._of_chances() | self._cost()) | _written(shares, layout.rate)

    def _of_chances(self) -> dict[str, float]:
        return {"AUC": self.auc, "KS": self.ks, "Brier": self.brier, "log loss": self.log_loss}

    def _cost(self) -> dict[str, float]:
        return {} if self.cost is None else {"mean cost": self.cost}

    def __str__(self) -> str:
        if self.only_rates:
            rates = f"is {layout.rate(self.rate)} on {size_of(self)}, and the tree predicts"
            opening = f"The rate of {shown(self.event)} {rates} {layout.rate(self.predicted_rate)}."
            scores = _listed(_written(self._of_chances() | self._cost()))
            return "\n".join([opening, scores, *self.notes])
        cost = "" if self.cost is None else f", mean cost {layout.brief(self.cost)}"
        accuracy = f"Accuracy {self.accuracy:.1%} on {size_of(self)}"
        lines = [f"{accuracy} (the commonest class: {self.majority:.1%}){cost}"]
        lines.append(_listed(_written(self._of_chances())))
        if self.event is not None:
            lines += flag_lines(self.event, flag_counts(self)) + interval_notes(self.weighted)
        if len(self.classes) <= _MOST_CLASSES_PRINTED:
            names = list(map(shown, self.classes))
            by_class = zip(names, self.confusion, strict=True)
            rows: list[list[str | float]] = [[name, *row] for name, row in by_class]
            lines.append(layout.table(["true / predicted", *names], rows))
        return "\n".join([*lines, *self.notes])


@final
@frozen(getstate_setstate=False)
class RegressionScores(Restorable):
    """If the targets are all equal, `r2` is 1 for a perfect fit and 0 otherwise.

    `mae` is the mean absolute error. `deviance` is the mean loss that the tree was grown by, such
    as Poisson's. Several outputs are averaged. A survival tree has only that, and Harrell's
    `concordance`. A tree with the answers of a `CustomTarget` has only the `deviance`. A tree of a
    `quantile` is judged by the mean `pinball_loss`, and by its `coverage`: the share of the rows at
    or below their prediction.
    """

    rmse: float
    r2: float
    weight: float
    mae: float = _added()
    deviance: float = _added()
    concordance: float = _added()
    coverage: float = _added()
    pinball_loss: float = _added()
    quantile: float | None = field(default=None, kw_only=True, eq=False, repr=False)
    weighted: bool = field(default=False, kw_only=True, eq=False, repr=False)

    def figures(self) -> dict[str, str]:
        """The scores that apply, by their names in print."""
        if self.quantile is not None:
            coverage = f"{layout.rate(self.coverage)} (the aim: {100 * self.quantile:g}%)"
            of_median = {"MAE": self.mae} if self.quantile == 0.5 else {}
            return {"coverage": coverage} | _written(
                {"pinball loss": self.pinball_loss} | of_median
            )
        figures = {"RMSE": self.rmse, "R²": round(self.r2, 3), "MAE": self.mae}
        figures["Harrell's C"] = self.concordance
        if not math.isclose(self.deviance, self.rmse**2):
            figures["deviance"] = self.deviance
        return _written(figures)

    def __str__(self) -> str:
        return f"{_listed(self.figures())} on {size_of(self)}"


def flag_counts(scores: ClassScores) -> Floats:
    """The four arguments of `flag_rates`."""
    is_event = np.array([label == scores.event for label in scores.classes])
    confusion, sides = np.array(scores.confusion), (is_event, ~is_event)
    return np.array([[confusion[true][:, said].sum()] for said in sides for true in sides])


def flag_lines(event: Label | None, counts: Floats) -> list[str]:
    rates = flag_rates(*counts)
    known = [
        f"{words} {text}" for n, words in FLAG_RATES.items() if (text := with_interval(rates, n))
    ]
    return [f"For {shown(event)}: {', '.join(pair)}" for pair in partition_all(2, known)]


def size_of(scores: ClassScores | RegressionScores) -> str:
    if scores.weighted:
        return f"a weight of {layout.brief(scores.weight)}"
    return layout.counted(scores.weight, "row")


def _written(
    figures: dict[str, float], write: Callable[[float], str] = layout.brief
) -> dict[str, str]:
    return {name: write(figure) for name, figure in figures.items() if not math.isnan(figure)}


def _listed(figures: dict[str, str]) -> str:
    return ", ".join(f"{name} {figure}" for name, figure in figures.items())


@overload
def evaluate(
    tree: Tree[ClassStats], X: Table, y: str | Values, *, weights: str | Values | None = None
) -> ClassScores: ...
@overload
def evaluate(
    tree: Tree[RegressionStats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    criterion: Criterion | None = None,
) -> RegressionScores: ...
@overload
def evaluate(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    criterion: Criterion | None = None,
) -> ClassScores | RegressionScores: ...
def evaluate(
    tree: Tree[Stats],
    X: Table,
    y: str | Values,
    *,
    weights: str | Values | None = None,
    criterion: Criterion | None = None,
) -> ClassScores | RegressionScores:
    """The usual scores, as scikit-learn has them: see `ClassScores` and `RegressionScores`.

    For a tree of a `CustomTarget`, pass that as `criterion`. Its mean loss is the `deviance`.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    >>> print(evaluate(tree, {"x": [1, 2, 2, 2]}, ["a", "a", "b", "b"]))
    Accuracy 75.0% on 4 rows (the commonest class: 50.0%)
    AUC 0.75, KS 0.5, Brier 0.25, log loss 9.011
    For b: sensitivity 100% (34.2–100%), specificity 50.0% (9.5–90.5%)
    For b: precision 66.7% (20.8–93.9%), NPV 100% (20.7–100%)
    The ranges in brackets are 95% intervals.
    true / predicted  a  b
    a                 1  1
    b                 0  2
    """
    table = scored_by(tree, criterion)
    rows = labelled_rows(table, X, y, weights)
    if not tree.classes:
        return number_scores(table.target, rows, answers_for(table, rows.features))
    alike = rows if table.formulas else _merged(table, rows)
    scores = class_scores(table.target, alike, answers_for(table, alike.features))
    hints = cutoff_hints(tree)
    if table.formulas and tree.cutoff is None and math.isnan(scores.precision):
        hints = [f"None of these rows is predicted to be {shown(scores.event)}.{HOW_TO_FLAG}"]
    notes = *cutoff_notes(tree), *hints, *class_weight_notes(tree)
    return evolve(scores, weighted=rows.weights is not None, notes=notes, only_rates=bool(hints))


def _merged(table: NodeTable, rows: Rows) -> Rows:
    """One row for all of a class that reach one leaf, since each takes room for every class."""
    ending = undivided_endings(table, rows.features)
    leaf_and_class = ending * len(rows.schema.target.levels) + rows.classes
    key = np.where(table.is_leaf[ending], leaf_and_class, ~rows.table_row)
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    return evolve(rows.take(first), weights=sum_by(group, rows.weights, len(first)))


def class_scores(target: Target[Any], rows: Rows, chances: Floats) -> ClassScores:
    classes = rows.schema.target.levels
    truth = rows.classes.astype(np.intp)
    weights = rows.weights_or_ones()
    predicted, shares, n_known = target.decide(chances), shares_of(weights), chances.shape[1]
    cell = truth * len(classes) + predicted.astype(np.intp)
    confusion = sum_by(cell, weights, len(classes) ** 2).reshape(len(classes), -1)
    event = target.followed if target.event is not None or n_known == 2 else None
    ranked = [target.followed] if n_known == 2 else range(n_known)
    curves = [Curve.of(chances[:, k], truth == k, weights) for k in ranked]
    areas = [curve.auc() for curve in curves if curve.has_both]
    squares = (chances[:, event] - (truth == event)) ** 2 if n_known == 2 else brier(truth, chances)
    scores = ClassScores(
        float(confusion.trace() / confusion.sum()),
        tuple(map(tuple, confusion.tolist())),
        classes,
        float(weights.sum()),
        float(target.losses(truth, predicted) @ shares) if target.costs else None,
        majority=float(confusion.sum(axis=1).max() / confusion.sum()),
        auc=sum(areas) / len(areas) if areas else math.nan,
        brier=float(squares @ shares),
        log_loss=float(log_loss(truth, chances) @ shares),
        weighted=rows.weights is not None,
    )
    if event is None:
        return scores
    scores = evolve(scores, event=classes[event], ks=curves[ranked.index(event)].ks())
    rates = flag_rates(*flag_counts(scores))
    found: dict[str, Any] = {name: rates[name].item() for name in FLAG_RATES}
    seen, said = float(shares @ (truth == event)), float(shares @ chances[:, event])
    return evolve(scores, rate=seen, predicted_rate=said, **found)


def number_scores(target: Target[Any], rows: Rows, answers: Floats) -> RegressionScores:
    weights, y = rows.weights_or_ones(), rows.target.reshape(len(rows), -1).astype(np.float64)
    shares, loss = shares_of(weights), target.answer_losses()["deviance"]
    deviance = float(loss(target.prepared(rows).target, answers) @ shares)
    weight, weighted = float(weights.sum()), rows.weights is not None
    scores = RegressionScores(math.nan, math.nan, weight, deviance=deviance, weighted=weighted)
    if target.meaning.kind == "custom":
        return scores
    if target.meaning.kind == "survival":
        return evolve(scores, concordance=concordance(y[:, 0], y[:, 1], answers[:, 0], shares))
    if isinstance(target, QuantileTarget):
        found: dict[str, Any] = target.scores(y[:, 0], shares, answers[:, 0])
        scores = evolve(scores, quantile=target.meaning.quantile, **found)
    squares, variance = shares @ np.square(y - answers), shares @ np.square(y - shares @ y)
    r2 = np.where(np.ptp(y, axis=0) > 0, 1 - quotient(squares, variance), squares == 0)
    mae = float((shares @ np.abs(y - answers)).mean())
    return evolve(scores, rmse=float(np.sqrt(squares).mean()), r2=float(r2.mean()), mae=mae)
