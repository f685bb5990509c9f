"""Laws of regression criteria."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from hypothesis import strategies as st

from purtree.criteria import RegressionCriterion
from purtree.criteria.regression import ABOVE_ZERO
from purtree.laws.checking import Law, expect, given, law_of
from purtree.laws.comparing import at_most, close
from purtree.laws.outcomes import Example
from purtree.support.arrays import Floats


def _least(f: RegressionCriterion) -> float:
    return 0.25 if f.least_target == ABOVE_ZERO else f.least_target


def _has_statistics(f: object) -> bool:
    return isinstance(f, RegressionCriterion)


def _targets(f: RegressionCriterion) -> st.SearchStrategy[Example]:
    """Quarters up to 250 on either side of 0, with those that are too low moved above the least."""
    number = (st.integers(-3, 3) | st.integers(-1000, 1000)).map(lambda quarters: quarters / 4)
    value = number.map(lambda y: y if y >= _least(f) else _least(f) + abs(y))
    if _least(f) > -250:
        value |= st.just(_least(f))
    return given(y=st.lists(value, min_size=2, max_size=12).map(np.array))(f)


def _with_pairs(f: RegressionCriterion, y: Floats) -> Iterator[Example]:
    """The targets, and then each with itself, its neighbour and its negative."""
    yield {"y": y}
    for first, second in pairwise(y):
        for other in first, second, max(-first, _least(f)):
            yield {"y": np.array([first, other])}


def _statistics(f: RegressionCriterion, y: Floats, centre: float) -> Floats:
    return np.asarray(f.statistics(y.copy(), np.full(len(y), centre)))


def _impurity(f: RegressionCriterion, y: Floats, centre: float) -> float:
    if not _has_statistics(f):  # a quantile
        return float(f(y))
    return float(f.impurity(_statistics(f, y, centre).mean(axis=1)))


def _scale(f: RegressionCriterion, y: Floats) -> float:
    """The impurity of targets of this size that are well apart."""
    return abs(float(f([y.min(), y.max() + 1 + np.abs(y).max()])))


@law_of(_targets, cases=_with_pairs)
def finite_and_non_negative(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is a finite number, not below 0, down to the least target."""
    value = float(f(y))
    expect(math.isfinite(value) and at_most(0, value, _scale(f, y)), f"It gave {value}.")


@law_of(_targets, applies=_has_statistics)
def statistics_are_by_row(f: RegressionCriterion, y: Floats) -> None:
    """A row's statistics do not depend on the other rows, so that they add up."""
    alone = np.hstack([_statistics(f, y[row : row + 1], y.mean()) for row in range(len(y))])
    together = _statistics(f, y, y.mean())
    expect(close(together, alone), f"Together {together.tolist()}, alone {alone.tolist()}.")


@law_of(_targets, applies=_has_statistics)
def same_on_a_batch(f: RegressionCriterion, y: Floats) -> None:
    """A batch means[statistic, ...] gives what its members give one at a time."""
    means = _statistics(f, y, y.mean()).cumsum(axis=1) / np.arange(1, len(y) + 1)
    alone = np.array([f.impurity(member.copy()) for member in means.T])
    for batch, expected in (means, alone), (means[:, None], alone[None]):
        together = f.impurity(batch.copy())
        expect(
            close(together, expected, _scale(f, y)),
            f"For the first 1, 2, ... rows: together {together}, alone {expected}.",
        )


@law_of(_targets, applies=_has_statistics)
def input_unchanged(f: RegressionCriterion, y: Floats) -> None:
    """Neither function modifies its arguments."""
    means = _statistics(f, y, y.mean()).mean(axis=1)
    originals = [y, np.full(len(y), y.mean()), means]
    handed = [array.copy() for array in originals]
    f.statistics(handed[0], handed[1])
    f.impurity(handed[2])
    for name, before, after in zip(["y", "centre", "means"], originals, handed, strict=True):
        expect(np.array_equal(before, after), f"Its {name} became {after.tolist()}.")


@law_of(_targets, cases=_with_pairs)
def zero_exactly_when_pure(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is 0 if all targets are equal, and above 0 otherwise."""
    value = float(f(y))
    expect(close(value, 0, _scale(f, y)) if y.min() == y.max() else value > 0, f"It gave {value}.")


@law_of(_targets, applies=_has_statistics)
def independent_of_the_centre(f: RegressionCriterion, y: Floats) -> None:
    """Some rows have the same impurity whichever node's mean they are measured from."""
    values = float(f(y[1:])), _impurity(f, y[1:], y.mean())
    expect(close(*values, _scale(f, y)), f"Without the first row it gave both {values}.")


@law_of(_targets)
def gain_is_non_negative(f: RegressionCriterion, y: Floats) -> None:
    """No split raises the impurity: it is concave in the means."""
    for cut in range(1, len(y)):
        after = sum(len(part) * _impurity(f, part, y.mean()) for part in (y[:cut], y[cut:])) / len(
            y
        )
        expect(
            at_most(after, float(f(y)), _scale(f, y)),
            f"A cut after {cut} rows raises it to {after}.",
        )


LAWS: tuple[Law[Any], ...] = (
    finite_and_non_negative,
    statistics_are_by_row,
    same_on_a_batch,
    input_unchanged,
    zero_exactly_when_pure,
    independent_of_the_centre,
    gain_is_non_negative,
)
