"""How well a tree does on labelled rows."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, final, overload

import numpy as np
from attrs import evolve, field, frozen

from purtree.criteria.classes import brier, log_loss
from purtree.criteria.names import Criterion
from purtree.data.rows import Rows
from purtree.data.tables import Table, Values
from purtree.prediction.batch import answers_for, undivided_endings
from purtree.prediction.losses import labelled_rows, scored_by
from purtree.prediction.table import NodeTable
from purtree.support import layout
from purtree.support.arrays import Bools, Floats, Ints, quotient, shares_of, sum_by
from purtree.targets.target import Target
from purtree.tree.schema import Label
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree
from purtree.wording.answers import class_weight_notes
from purtree.wording.conditions import shown

_MOST_CLASSES_PRINTED = 20


def _added() -> Any:
    """A score that may not apply. It is then NaN, so it cannot be compared."""
    return field(default=math.nan, kw_only=True, eq=False)


@final
@frozen
class ClassScores:
    """`confusion[i][j]` is the weight of true class i predicted as j, among `classes`.

    Those are the tree's, then any new ones. `cost` is a row's mean cost, if the tree has costs, and
    `majority` the accuracy of always giving the commonest class. `ks`, `sensitivity` and
    `specificity` are of the `event`: the tree's, or else the second of two classes. So are `auc`
    and `brier` with two classes; with more, they are the mean and the sum over the classes.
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
    event: Label | None = field(default=None, kw_only=True, eq=False)
    weighted: bool = field(default=False, kw_only=True, eq=False, repr=False)
    notes: tuple[str, ...] = field(default=(), kw_only=True, eq=False, repr=False)

    def figures(self) -> dict[str, str]:
        """The scores that apply, by their names in print."""
        shares = {"accuracy": self.accuracy, "commonest class": self.majority}
        shares |= {"sensitivity": self.sensitivity, "specificity": self.specificity}
        cost = math.nan if self.cost is None else self.cost
        return _written(self._of_chances() | {"mean cost": cost}) | _written(shares, layout.rate)

    def _of_chances(self) -> dict[str, float]:
        return {"AUC": self.auc, "KS": self.ks, "Brier": self.brier, "log loss": self.log_loss}

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", mean cost {layout.brief(self.cost)}"
        accuracy = f"Accuracy {self.accuracy:.1%} on {size_of(self)}"
        lines = [f"{accuracy} (the commonest class: {self.majority:.1%}){cost}"]
        lines.append(_listed(_written(self._of_chances())))
        if self.event is not None:
            rates = {"sensitivity": self.sensitivity, "specificity": self.specificity}
            lines.append(f"For {shown(self.event)}: {_listed(_written(rates, layout.rate))}")
        if len(self.classes) <= _MOST_CLASSES_PRINTED:
            names = list(map(shown, self.classes))
            by_class = zip(names, self.confusion, strict=True)
            rows: list[list[str | float]] = [[name, *row] for name, row in by_class]
            lines.append(layout.table(["true / predicted", *names], rows))
        return "\n".join([*lines, *self.notes])


@final
@frozen
class RegressionScores:
    """If the targets are all equal, `r2` is 1 for a perfect fit and 0 otherwise.

    `mae` is the mean absolute error. `deviance` is the mean loss that the tree was grown by, such
    as Poisson's. Several outputs are averaged. A survival tree has only that, and Harrell's
    `concordance`. A tree with the answers of a `CustomTarget` has only the `deviance`.
    """

    rmse: float
    r2: float
    weight: float
    mae: float = _added()
    deviance: float = _added()
    concordance: float = _added()
    weighted: bool = field(default=False, kw_only=True, eq=False, repr=False)

    def figures(self) -> dict[str, str]:
        """The scores that apply, by their names in print."""
        figures = {"RMSE": self.rmse, "R²": round(self.r2, 3), "MAE": self.mae}
        figures["Harrell's C"] = self.concordance
        if not math.isclose(self.deviance, self.rmse**2):
            figures["deviance"] = self.deviance
        return _written(figures)

    def __str__(self) -> str:
        return f"{_listed(self.figures())} on {size_of(self)}"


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
    For b: sensitivity 100%, specificity 50.0%
    true / predicted  a  b
    a                 1  1
    b                 0  2
    """
    table = scored_by(tree, criterion)
    rows = labelled_rows(table, X, y, weights)
    if not tree.classes:
        return number_scores(table.target, rows, answers_for(table, rows.features))
    alike = _merged(table, rows)
    scores = class_scores(table.target, alike, answers_for(table, alike.features))
    return evolve(scores, weighted=rows.weights is not None, notes=tuple(class_weight_notes(tree)))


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
    is_event, is_flagged = truth == event, predicted == event
    ks = curves[ranked.index(event)].ks()
    caught = _share(is_flagged, weights * is_event)
    spared = _share(~is_flagged, weights * ~is_event)
    return evolve(scores, event=classes[event], ks=ks, sensitivity=caught, specificity=spared)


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
    squares, variance = shares @ np.square(y - answers), shares @ np.square(y - shares @ y)
    r2 = np.where(np.ptp(y, axis=0) > 0, 1 - quotient(squares, variance), squares == 0)
    mae = float((shares @ np.abs(y - answers)).mean())
    return evolve(scores, rmse=float(np.sqrt(squares).mean()), r2=float(r2.mean()), mae=mae)


def _share(is_so: Bools, weights: Floats) -> float:
    return float(weights @ is_so / weights.sum()) if weights.any() else math.nan


class Curve(NamedTuple):
    """The weights of the events and of the other rows that are flagged, as a cut-off falls."""

    events: Floats
    others: Floats

    @staticmethod
    def of(score: Floats, is_event: Bools, weights: Floats) -> Curve:
        distinct, rank = np.unique(-score, return_inverse=True)
        events = sum_by(rank + 1, weights * is_event, len(distinct) + 1)
        others = sum_by(rank + 1, weights * ~is_event, len(distinct) + 1)
        return Curve(events.cumsum(), others.cumsum())

    @property
    def has_both(self) -> bool:
        return bool(self.events[-1] and self.others[-1])

    def roc(self) -> tuple[Floats, Floats]:
        """The rates of false and of true alarms."""
        return self.others / self.others[-1], self.events / self.events[-1]

    def auc(self) -> float:
        return float(np.trapezoid(*self.roc()[::-1])) if self.has_both else math.nan

    def ks(self) -> float:
        return float(np.abs(np.subtract(*self.roc())).max()) if self.has_both else math.nan


def concordance(time: Floats, event: Floats, risk: Floats, weights: Floats) -> float:
    """Harrell's C: of the pairs in which one row's event is known to come first, the share in which
    that row has the higher risk. Equal risks count half."""
    # A row that is censored at an event's time outlasted it.
    order = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    rank, span = np.unique(risk, return_inverse=True)[1], int(order.max()) + 1

    def pairs(group: Ints, first: Bools | bool, second: Bools | bool) -> float:
        """The weight of those pairs within a group, of a `first` row and a later `second` one."""
        key = group * span + order
        by_key = key.argsort()
        before = np.append(0, (weights * second)[by_key].cumsum())
        start, stop = key[by_key].searchsorted([key + 1, (group + 1) * span])
        return float((weights * event * first) @ (before[stop] - before[start]))

    # Two ranks that differ have one highest bit in which they do.
    higher = sum(
        pairs(rank >> (bit + 1), rank >> bit & 1 == 1, rank >> bit & 1 == 0)
        for bit in range(int(rank.max()).bit_length())
    )
    comparable = pairs(rank * 0, True, True)
    return (higher + pairs(rank, True, True) / 2) / comparable if comparable else math.nan
