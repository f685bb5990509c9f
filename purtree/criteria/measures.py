"""A criterion applied to sums of row statistics, `sums[statistic, ...]`.

The cost of a set of rows is its weight times its impurity. A split's gain is its fall in cost
over the node's weight, so this is all that the search needs to know of the task.
"""

from collections.abc import Callable
from typing import TypeAlias, final

import numpy as np
from attrs import frozen

from purtree.criteria.classes import ClassCriterion, entropy, gini, is_concave, misclassification
from purtree.criteria.regression import RegressionCriterion, poisson, squared_error
from purtree.support.arrays import Floats

_BUILT_IN = (gini, entropy, misclassification, squared_error.impurity, poisson.impurity)


@final
@frozen(eq=False)
class ClassMeasure:
    """The sums are class weights. Under costs, each class counts `emphasis` times."""

    criterion: ClassCriterion
    emphasis: Floats | None = None

    @property
    def concave(self) -> bool:
        return is_concave(self.criterion)

    def weight(self, sums: Floats) -> Floats:
        weight: Floats = sums.sum(axis=0)
        return weight

    def mass(self, sums: Floats) -> Floats:
        """The weight that impurities are multiplied by."""
        return self.weight(self._emphasised(sums))

    def impurity(self, sums: Floats) -> Floats:
        return _checked(self.criterion, self._emphasised(sums) / self.mass(sums))

    def cost(self, sums: Floats) -> Floats:
        emphasised = self._emphasised(sums)
        mass = self.weight(emphasised)
        mass *= _checked(self.criterion, emphasised / mass)
        return mass

    def profiles(self, sums: Floats) -> Floats:
        """Keys `[key, ...]` to order levels by: each class's share, or the first's of two."""
        return (sums[:1] if len(sums) <= 2 else sums) / self.weight(sums)

    def orders_levels(self, n_statistics: int) -> bool:
        """Whether the best two groups of levels are a cut in their order by `profiles`."""
        return self.concave and n_statistics <= 2

    def rises_with_rows(self, n_classes: int) -> bool:
        """Whether more rows never cost less: so if the criterion is concave and never negative."""
        if _is_built_in(self.criterion):
            return True
        return self.concave and bool(self.impurity(np.eye(n_classes)).min() >= 0)

    def _emphasised(self, sums: Floats) -> Floats:
        return sums if self.emphasis is None else (sums.T * self.emphasis).T


@final
@frozen(eq=False)
class RegressionMeasure:
    """The sums are the weight, then the weighted sum of each of the criterion's statistics."""

    criterion: RegressionCriterion

    @property
    def concave(self) -> bool:
        return is_concave(self.criterion.impurity)

    def statistics(self, y: Floats, centre: Floats) -> Floats:
        statistics = _called(self.criterion.statistics, y, centre)
        if statistics.shape[1:] != y.shape or not np.isfinite(statistics).all():
            raise ValueError(
                f"The criterion's statistics, {_name(self.criterion.statistics)}, gave the shape "
                f"{statistics.shape} or a value that is not finite, for {len(y)} targets. "
                "Return finite numbers, [statistic, row]."
            )
        return statistics

    def weight(self, sums: Floats) -> Floats:
        weight: Floats = sums[0]
        return weight

    mass = weight

    def impurity(self, sums: Floats) -> Floats:
        return _checked(self.criterion.impurity, sums[1:] / sums[0])

    def cost(self, sums: Floats) -> Floats:
        return self.weight(sums) * self.impurity(sums)

    def profiles(self, sums: Floats) -> Floats:
        """The key `[1, ...]` to order levels by: the mean of the first statistic."""
        return sums[1:2] / self.weight(sums)

    def orders_levels(self, n_statistics: int) -> bool:
        # Concavity alone makes ordering exact for one statistic. The built-in criteria have more,
        # but the others enter linearly or are constant, so they cannot sway the choice.
        return self.concave and (n_statistics == 2 or _is_built_in(self.criterion.impurity))


Measure: TypeAlias = ClassMeasure | RegressionMeasure


def emphasis_of(costs: tuple[tuple[float, ...], ...], counts: Floats) -> Floats:
    """Breiman's altered priors: a class counts by its total cost, keeping the root's weight."""
    total_cost: Floats = np.sum(costs, axis=1)
    return total_cost / float(total_cost @ (counts / counts.sum()))


def _checked(impurity: Callable[[Floats], Floats], means: Floats) -> Floats:
    if _is_built_in(impurity):
        return impurity(means)
    result = _called(impurity, means)
    if result.shape != means.shape[1:]:
        raise ValueError(
            f"The criterion {_name(impurity)} gave the shape {result.shape} for an input of shape "
            f"{means.shape}. Reduce over axis 0 only, as in (p * (1 - p)).sum(axis=0)."
        )
    if not np.isfinite(result).all():
        where = np.isfinite(result).argmin()
        bad_input = means.reshape(len(means), -1)[:, where].tolist()
        raise ValueError(
            f"The criterion {_name(impurity)} gave {result.flat[where]} for {bad_input}. "
            "Return a finite number for every input, zero shares included."
        )
    return result


def _called(function: Callable[..., Floats], *arrays: Floats) -> Floats:
    # np.where(p > 0, p * np.log(p), 0) is sound, yet warns. The result is checked instead.
    with np.errstate(all="ignore"):
        try:
            return np.asarray(function(*arrays), dtype=np.float64)
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(
                f"The criterion {_name(function)} failed on an array of shape {arrays[0].shape}: "
                f"{error}. Write it with numpy operations, so that it takes a whole batch."
            ) from error


def _is_built_in(function: object) -> bool:
    return any(function is own for own in _BUILT_IN)


def _name(function: object) -> str:
    return getattr(function, "__name__", repr(function))
