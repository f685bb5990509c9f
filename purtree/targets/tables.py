"""A target of one or more numeric columns, described by a `CustomTarget`. Survival is one."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from attrs import evolve, frozen

from purtree.criteria.calling import called, check_result, checked_statistics
from purtree.criteria.custom import CustomTarget, several
from purtree.criteria.regression import RegressionCriterion, deviance, power_of
from purtree.criteria.scores import custom_target_of
from purtree.criteria.survival import baseline_of, relative_rate, with_exposures
from purtree.data.errors import DataError, warn
from purtree.data.rows import Rows, Targets
from purtree.support.arrays import Floats
from purtree.support.checks import raises, require, require_figure
from purtree.support.intervals import KaplanMeier
from purtree.targets.measure import Measure
from purtree.targets.numbers import NumberMeasure, NumberTarget, check_least, event_count
from purtree.targets.target import Loss, Target
from purtree.tree.meaning import Meaning
from purtree.tree.schema import Column
from purtree.tree.stats import RegressionStats, Stats, TableStats
from purtree.tree.whole import Tree


@frozen(eq=False)
class TableTarget(NumberTarget):
    stats_type = TableStats
    reads_table = True

    @classmethod
    def serves(cls, criterion: object, is_several: bool) -> bool:
        return is_several or custom_target_of(criterion) is not None

    @classmethod
    def check_criterion(cls, criterion: object) -> None:
        """Whatever is refused depends on the columns."""

    @staticmethod
    def read(cells: Any, weights: Floats | None) -> tuple[Column, Targets]:
        columns = [NumberTarget.read(each, weights)[1] for each in cells.columns]
        return Column(cells.name, "real"), np.array(columns, dtype=np.float64).T.copy()

    def read_new(self, cells: Any) -> tuple[Column, Targets]:
        by_name, names = {each.name: each for each in cells.columns}, self.meaning.columns
        if len(cells.columns) != len(names):
            raise DataError(
                f"The target has {len(cells.columns)} column(s), but the tree's has {len(names)}: "
                f"{', '.join(names)}. Give those."
            )
        columns = map(by_name.__getitem__, names) if by_name.keys() == set(names) else cells.columns
        numbers = [NumberTarget.read_new(self, column)[1] for column in columns]
        return self.column, np.array(numbers, dtype=np.float64).T

    def trained(self, criterion: object, rows: Rows) -> Self:
        names, power = rows.target_names, power_of(criterion)
        if isinstance(criterion, RegressionCriterion):
            check_least(self.column.name, float(rows.target.min()), criterion.least_target)
            criterion = several(criterion, len(names))
        if not isinstance(criterion, CustomTarget):
            raise ValueError(
                "This criterion takes a target of one column. Fit a tree for each, or use "
                "criteria.squared_error."
            )
        meaning = Meaning(columns=names)
        if criterion.answer or criterion.prepare:
            meaning = Meaning("custom", criterion.name, columns=names)
        return evolve(self, criterion=criterion, meaning=meaning, power=power)

    def prepared(self, rows: Rows) -> Rows:
        if not (self.criterion and self.criterion.prepare):
            return rows
        y = self.transformed(rows.target.T.astype(np.float64), rows.weights_or_ones().copy())
        if y.shape != rows.target.T.shape or not np.isfinite(y).all():
            raise ValueError(
                "The target's `prepare` must return finite numbers, shaped as it got them."
            )
        return evolve(rows, target=y.T.astype(np.float64), given_target=rows.target)

    def transformed(self, y: Floats, weights: Floats) -> Floats:
        return np.asarray(self.criterion.prepare(y, weights))

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        return NumberMeasure(self.criterion, has_floor=_has_floor(self.criterion, y))

    def stats(self, figures: Floats) -> list[RegressionStats]:
        means = list(map(tuple, figures[:, 3:].tolist()))
        return list(map(TableStats, *figures[:, :3].T.tolist(), means))

    def figures(self, stats: Sequence[RegressionStats]) -> Floats:
        own = cast("Sequence[TableStats]", stats)
        return np.array([(s.weight, s.mean, s.squared_deviation, *s.means) for s in own], float)

    def check(self, stats: RegressionStats) -> None:
        super().check(stats)
        means = cast("TableStats", stats).means
        fits = isinstance(means, tuple) and 0 < len(means) == len(self.meaning.columns)
        require(fits, "the means do not fit the target's columns")
        for mean in means:
            require_figure("a mean", mean, signed=True)

    def row_sums(self, y: Targets, figures: Floats) -> Floats:
        return np.vstack([np.ones(len(y)), (y - figures[:, 3:]).T])

    def recounted(self, sums: Floats, figures: Floats) -> Floats:
        """Only the weight and the means."""
        unknown = np.full((2, len(figures)), np.nan)
        return np.vstack([sums[0], unknown, figures[:, 3:].T + sums[1:] / sums[0]]).T

    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        means = zip(self.meaning.columns, figures[:, 3:].T, strict=True)
        return {f"mean({name})": mean for name, mean in means}

    def output_names(self, n_outputs: int) -> list[str]:
        names = self.meaning.columns if self.meaning.kind == "plain" else range(n_outputs)
        return [f"prediction({name})" for name in names] if n_outputs > 1 else ["prediction"]

    def answers(self, figures: Floats) -> Floats:
        return figures[:, 3:]

    def decide(self, answers: Floats) -> Targets:
        return answers[..., 0] if answers.shape[-1] == 1 else answers

    def losses(self, truth: Targets, predictions: Targets) -> Floats:
        y, answers = truth.T.astype(np.float64), predictions.reshape(len(truth), -1).T
        if self.criterion is None and self.meaning.kind != "plain":
            raise ValueError(
                "A tree does not hold its CustomTarget's loss, so it cannot score rows. Pass the "
                "CustomTarget as criterion= to evaluate, importance or prune.reduced_error."
            )
        if self.criterion and (loss := self.criterion.loss):
            losses = called(loss, y, answers.astype(np.float64))
            check_result("The target's loss", losses, "[row]", 1, y, "the target")
            return losses
        if y.shape != answers.shape:
            raise ValueError("These answers are no guess at y, so the CustomTarget needs a loss=.")
        squared: Floats = np.square(y - answers).mean(axis=0)
        return squared

    def training_losses(self, figures: Floats, impurity: Floats) -> Floats:
        return figures[:, 2] if self.meaning.kind == "plain" else figures[:, 0] * impurity

    def answer_losses(self) -> dict[str, Loss]:
        def by_power(truth: Targets, answers: Floats) -> Floats:
            return np.asarray(deviance(truth.astype(np.float64), answers, self.power).mean(axis=1))

        return Target.answer_losses(self) | ({"deviance": by_power} if self.power else {})


def _has_floor(target: CustomTarget, y: Targets) -> bool:
    """Whether single rows have an impurity other than 0. Up to about a thousand are tried."""
    rows = y[:: 1 + len(y) // 1000].T.astype(np.float64)
    centre = rows.mean(axis=1, keepdims=True).repeat(rows.shape[1], axis=1)
    own = checked_statistics(target.statistics, rows, centre)
    if raises(target.impurity, own.copy()):
        return True
    together = called(target.impurity, own.mean(axis=1, keepdims=True))
    return not (np.abs(called(target.impurity, own)) <= 1e-3 * np.abs(together)).all()


@frozen(eq=False)
class SurvivalTarget(TableTarget):
    criterion: CustomTarget = relative_rate

    @classmethod
    def serves(cls, criterion: object, is_several: bool) -> bool:
        return custom_target_of(criterion) == relative_rate

    @classmethod
    def describes(cls, tree: Tree[Stats]) -> bool:
        return tree.meaning.kind == "survival" and type(tree.root.stats) is cls.stats_type

    def trained(self, criterion: object, rows: Rows) -> Self:
        meaning = Meaning("survival", relative_rate.name, columns=rows.target_names)
        baseline = baseline_of(rows.target.T.astype(np.float64), rows.weights_or_ones())
        origin = self.origin and evolve(self.origin, baseline=baseline)
        return evolve(self, meaning=meaning, origin=origin)

    def transformed(self, y: Floats, weights: Floats) -> Floats:
        """Every row is measured by the training rows' baseline, whichever rows come with it."""
        if self.origin is None:
            warn(
                "This tree was saved without its baseline hazard, so events are compared with "
                "those expected among the given rows. To store the baseline, pass the tree and "
                "its training rows to edit.refit."
            )
        return with_exposures(y, self.origin.baseline if self.origin else baseline_of(y, weights))

    def measure(self, y: Targets, weights: Floats | None) -> Measure:
        """The prior is one row of average weight, so the unit of the weights does not matter."""
        return NumberMeasure(self.criterion, 1.0 if weights is None else float(weights.mean()))

    def findings(self, figures: Floats, answers: Floats) -> dict[str, Floats]:
        expected, events = np.nan_to_num(figures[:, 3:].T) * figures[:, 0]
        events = np.array(list(map(event_count, events, figures[:, 0])))
        return {"events": events, "expected": expected, "ratio": events / expected}

    def row_findings(self, y: Floats, weights: Floats, answer: Floats) -> dict[str, float]:
        km = KaplanMeier.of(y[:, 0], y[:, 1], weights)
        curves = {"median": km.survival, "median_low": km.low, "median_high": km.high}
        return {name: km.median(curve) for name, curve in curves.items()}
