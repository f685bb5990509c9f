"""A target of classes. A node counts the weight of each, and answers their shares."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from purtree.criteria.calling import checked_impurity
from purtree.criteria.classes import ClassCriterion, brier, entropy, log_loss
from purtree.criteria.custom import CustomTarget
from purtree.criteria.names import ratio_to
from purtree.criteria.quantiles import QuantileCriterion
from purtree.criteria.regression import RegressionCriterion
from purtree.criteria.scores import SplitScore
from purtree.data.cells import Cells, Coded
from purtree.data.errors import DataError
from purtree.data.features import levels_of
from purtree.data.rows import Targets, check_complete
from purtree.data.scalars import check_fits
from purtree.support.arrays import TIE, Floats, Ints, first_best, run_of, sizes_of, sum_by
from purtree.support.checks import require, require_figure
from purtree.support.intervals import wilson
from purtree.targets.measure import Measure, Totals
from purtree.targets.target import Loss, Target
from purtree.traits import Trait, check_part, has
from purtree.tree.schema import Column, Label, codes_of
from purtree.tree.stats import ClassStats
from purtree.tree.whole import CostMatrix

F = TypeVar("F", float, Floats)


@frozen(eq=False)
class ClassTarget(Target[ClassStats]):
    task = "classification"
    stats_type = ClassStats

    @classmethod
    def check_criterion(cls, criterion: object) -> None:
        criterion = criterion.impurity if isinstance(criterion, SplitScore) else criterion
        if isinstance(criterion, RegressionCriterion | QuantileCriterion | CustomTarget):
            raise ValueError("criterion= is a regression criterion. Use cart_regression.")
        check_part("criterion", criterion, 1, "criteria.gini")

    @staticmethod
    def read(cells: Cells, weights: Floats | None) -> tuple[Column, Targets]:
        coded = cells.coded()
        check_complete(cells.name, coded.codes < 0)
        classes = levels_of(coded)
        fractional = [c for c in classes if isinstance(c, float) and not c.is_integer()]
        if fractional and not coded.categorical:
            raise DataError(
                f"The target {cells.name!r} holds fractional numbers, such as {fractional[0]}. Use "
                "cart_regression to predict a number, or name the target in categorical=."
            )
        codes = coded.codes_in(classes, -1).astype(np.min_scalar_type(len(classes)))
        return Column(cells.name, "nominal", classes), codes

    def read_new(self, cells: Cells) -> tuple[Column, Targets]:
        """Classes that the tree never saw are listed after its own."""
        coded = cells.coded()
        check_complete(cells.name, coded.codes < 0)
        for label in coded.occurring():
            check_fits(self.column, label)
        is_new = coded.codes_in(self.column.levels, -2) == -2
        new = levels_of(Coded(coded.name, coded.codes[is_new], coded.labels))
        column = evolve(self.column, levels=self.column.levels + new)
        return column, coded.codes_in(column.levels, -1)

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        criterion, n_classes = self.criterion, len(self.column.levels)
        if self.costs is None:
            return ClassMeasure(criterion, n_classes)
        counts = sum_by(y.astype(np.intp), weights, n_classes)
        return ClassMeasure(criterion, n_classes, class_factors(self.costs, counts))

    def stats(self, figures: Floats) -> list[ClassStats]:
        # With many classes most counts are zero, and sharing one object saves 3/4 of the memory.
        if figures.shape[1] > 16:
            shared = np.full(figures.shape, 0.0, dtype=object)
            shared[figures > 0] = figures[figures > 0]
            figures = shared
        return list(map(ClassStats, zip(*figures.T.tolist(), strict=True)))

    def figures(self, stats: Sequence[ClassStats]) -> Floats:
        return np.array([each.counts for each in stats], dtype=np.float64)

    def weights(self, figures: Floats) -> Floats:
        return figures.cumsum(axis=1)[:, -1]  # in the order of `ClassStats.weight`, to the digit

    def adjusted_weights(self, figures: Floats) -> Floats:
        if self.costs is None:
            return self.weights(figures)
        return figures @ class_factors(self.costs, figures[0])

    def check(self, stats: ClassStats) -> None:
        require(self.column.kind == "nominal", f"the target is {self.column.kind}")
        is_listed = isinstance(stats.counts, tuple | list)
        fits = is_listed and len(stats.counts) == len(self.column.levels)
        require(fits, "the counts do not fit the classes")
        for count in stats.counts:
            require_figure("a count", count)

    def row_sums(self, y: Targets, figures: Floats) -> Floats:
        """A last sum takes the classes that the tree never saw."""
        n_classes = len(self.column.levels)
        is_class = np.equal(np.arange(n_classes + 1)[:, None], np.minimum(y, n_classes))
        return is_class.astype(np.float64)

    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        weight = self.weights(figures)
        if self.event is None:
            return {"confidence": figures[np.arange(len(figures)), self.decide(answers)] / weight}
        events = figures[:, self.followed]
        rate, (low, high) = events / weight, wilson(events / weight, weight)
        return {"events": events, "rate": rate, "low": low, "high": high, "lift": rate / rate[0]}

    def output_names(self, n_outputs: int) -> list[str]:
        return [f"p({label})" for label in self.column.levels]

    def answers(self, figures: Floats) -> Floats:
        return figures / self.weights(figures)[:, None]

    def decide(self, answers: Floats) -> Ints:
        """The class of least expected cost: the first among equals.

        Under a cut-off, that is the event from the cut-off up, and another class below it.
        """
        scores: Floats = answers if self.costs is None else -(answers @ np.array(self.costs))
        tolerance = TIE if self.costs is None else -TIE * scores.min(axis=-1, keepdims=True)
        if self.cutoff is not None:
            is_flagged = answers[..., self.followed] >= least_flagged(self.cutoff)
            scores = scores.copy()
            scores[..., self.followed] = np.where(is_flagged, np.inf, -np.inf)
        return first_best(scores, tolerance)

    def labels(self, predictions: Targets) -> NDArray[np.generic]:
        return _unchanged_in_an_array(self.column.levels).take(cast("Ints", predictions))

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        """The cost of each mistake: 1 for a class that the tree never saw."""
        if self.costs is None:
            return np.not_equal(truth, predictions).astype(np.float64)
        n_classes = len(self.costs)
        costs = np.vstack([self.costs, np.ones(n_classes)])
        return costs[np.minimum(truth.astype(np.intp), n_classes), predictions.astype(np.intp)]

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        if self.costs is not None:
            return np.asarray((figures @ np.array(self.costs)).min(axis=1))
        # Adding the others keeps a small minority that subtracting the majority would lose.
        is_minority = np.arange(figures.shape[1]) != figures.argmax(axis=1)[:, None]
        return np.asarray((figures * is_minority).sum(axis=1))

    @property
    def followed(self) -> int:
        """The class of interest: the event, or else the last."""
        last = len(self.column.levels) - 1
        return last if self.event is None else codes_of(self.column)[self.event]

    @property
    def is_by_entropy(self) -> bool:
        n_classes = len(self.column.levels)
        return bool(self.criterion and ratio_to(entropy, self.criterion, n_classes))

    def answer_losses(self) -> dict[str, Loss]:
        own = log_loss if self.is_by_entropy else brier
        return super().answer_losses() | {"brier": brier, "log": log_loss, "deviance": own}


def least_flagged(cutoff: F) -> F:
    """A blended probability's last digits depend on who adds it up, so they must not decide."""
    return cutoff * (1 - 1e-12)


def class_factors(costs: CostMatrix, counts: Floats) -> Floats:
    """Breiman's altered priors: a class counts by its total cost, keeping the root's weight."""
    total_cost: Floats = np.sum(costs, axis=1)
    return total_cost / float(total_cost @ (counts / counts.sum()))


def _unchanged_in_an_array(classes: tuple[Label, ...]) -> NDArray[np.generic]:
    if len({type(label) for label in classes}) == 1 and isinstance(classes[0], int | float):
        native = np.array(classes)
        if all(type(item) is type(classes[0]) for item in native.tolist()):
            return native
    return np.array(classes, dtype=object)


@frozen(eq=False)
class ClassMeasure(Measure):
    """The sums are class weights. Under costs, each class's is multiplied by its factor."""

    criterion: ClassCriterion
    n_classes: int
    factors: Floats | None = None

    def totals(self, y: Targets, weights: Floats | None, starts: Ints) -> Totals:
        n_nodes = len(starts) - 1
        cell = run_of(sizes_of(starts)) + cast("Ints", y) * np.intp(n_nodes)
        return self.of_counts(sum_by(cell, weights, self.n_classes * n_nodes).reshape(-1, n_nodes))

    def of_counts(self, counts: Floats) -> Totals:
        """From class weights `[class, node]`."""
        weights = self.weight(counts), self.adjusted_weight(counts)
        is_pure = (counts > 0).sum(axis=0) == 1
        centre = np.zeros(len(is_pure))
        return Totals(counts.T, self.impurity(counts), *weights, centre, is_pure, counts)

    def statistics(self, y: Targets, centre: Floats) -> Floats:
        return np.equal(np.arange(self.n_classes)[:, None], y).astype(np.float64)

    def adjusted(self, sums: Floats) -> Floats:
        return sums if self.factors is None else (sums.T * self.factors).T

    def weight(self, sums: Floats) -> Floats:
        weight: Floats = sums.sum(axis=0)
        return weight

    def adjusted_weight(self, sums: Floats) -> Floats:
        return self.weight(self.adjusted(sums))

    def impurity(self, sums: Floats) -> Floats:
        return self.impurity_of_shares(self.adjusted(sums) / self.adjusted_weight(sums))

    def impurity_of_shares(self, p: Floats) -> Floats:
        return checked_impurity(self.criterion, p)

    def risk(self, sums: Floats) -> Floats:
        adjusted = self.adjusted(sums)
        risk = self.weight(adjusted)
        risk *= self.impurity_of_shares(adjusted / risk)
        return risk

    def order_keys(self, sums: Floats) -> Floats:
        """Each class's share; of two classes, only the first's."""
        return (sums[:1] if len(sums) <= 2 else sums) / self.weight(sums)

    def key_scale(self, sizes: Floats, weight: Floats) -> Floats:
        return np.ones_like(weight)

    def orders_levels(self, n_statistics: int) -> bool:
        return self.has(Trait.CONCAVE) and n_statistics <= 2

    def has(self, trait: Trait) -> bool:
        # Factors keep a criterion concave, but make it another formula.
        return has(self.criterion, trait) and (self.factors is None or trait is Trait.CONCAVE)

    def rises_with_rows(self) -> bool:
        """So it does if the criterion is concave and never negative."""
        if has(self.criterion, Trait.TRUSTED | Trait.CONCAVE):
            return True
        return self.has(Trait.CONCAVE) and bool(self.impurity(np.eye(self.n_classes)).min() >= 0)

    def in_bits(self) -> float:
        return self._in_bits

    @cached_property
    def _in_bits(self) -> float:
        return ratio_to(entropy, self.criterion, self.n_classes)
