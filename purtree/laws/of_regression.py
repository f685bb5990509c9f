"""Laws of regression criteria."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from purtree.criteria import RegressionCriterion
from purtree.laws.comparing import at_most, close
from purtree.laws.law import Example, Law, expect, given, law
from purtree.support.arrays import Floats


def _targets(f: RegressionCriterion) -> st.SearchStrategy[Example]:
    least = max(f.least_target, -50)
    value = (st.integers(0, 3) | st.integers(0, 400)).map(lambda quarters: least + quarters / 4)
    return given(y=st.lists(value, min_size=2, max_size=12).map(np.array))(f)


def _statistics(f: RegressionCriterion, y: Floats, centre: float) -> Floats:
    return np.asarray(f.statistics(y.copy(), np.full(len(y), centre)))


def _impurity(f: RegressionCriterion, y: Floats, centre: float) -> float:
    return float(f.impurity(_statistics(f, y, centre).mean(axis=1)))


def _scale(f: RegressionCriterion, y: Floats) -> float:
    """The impurity of targets of this size that are well apart."""
    return abs(float(f([y.min(), y.max() + 1 + np.abs(y).max()])))


@law(_targets)
def finite_and_non_negative(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is a finite number, not below 0, down to the least target."""
    value = float(f(y))
    expect(math.isfinite(value) and at_most(0, value, _scale(f, y)), f"It gave {value}.")


@law(_targets)
def statistics_are_by_row(f: RegressionCriterion, y: Floats) -> None:
    """A row's statistics do not depend on the other rows, so that they add up."""
    alone = np.hstack([_statistics(f, y[row : row + 1], y.mean()) for row in range(len(y))])
    expect(close(_statistics(f, y, y.mean()), alone))


@law(_targets)
def same_on_a_batch(f: RegressionCriterion, y: Floats) -> None:
    """A batch means[statistic, ...] gives what its members give one at a time."""
    means = _statistics(f, y, y.mean()).cumsum(axis=1) / np.arange(1, len(y) + 1)
    alone = np.array([f.impurity(member.copy()) for member in means.T])
    expect(close(f.impurity(means.copy()), alone, _scale(f, y)))
    expect(close(f.impurity(means[:, None].copy()), alone[None], _scale(f, y)))


@law(_targets)
def input_untouched(f: RegressionCriterion, y: Floats) -> None:
    """Neither function modifies its arguments."""
    means = _statistics(f, y, y.mean()).mean(axis=1)
    originals = [y, np.full(len(y), y.mean()), means]
    handed = [array.copy() for array in originals]
    f.statistics(handed[0], handed[1])
    f.impurity(handed[2])
    expect(all(map(np.array_equal, handed, originals)))


@law(_targets)
def zero_exactly_when_pure(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is 0 if all targets are equal, and above 0 otherwise."""
    value = float(f(y))
    expect(close(value, 0, _scale(f, y)) if y.min() == y.max() else value > 0, f"It gave {value}.")


@law(_targets)
def independent_of_the_centre(f: RegressionCriterion, y: Floats) -> None:
    """Some rows have the same impurity whichever node's mean they are measured from."""
    values = float(f(y[1:])), _impurity(f, y[1:], y.mean())
    expect(close(*values, _scale(f, y)), f"Without the first row it gave both {values}.")


@law(_targets)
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
    input_untouched,
    zero_exactly_when_pure,
    independent_of_the_centre,
    gain_is_non_negative,
)
