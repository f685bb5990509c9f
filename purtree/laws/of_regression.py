"""Laws of regression criteria. Most are laws of row statistics, so custom targets share them."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st

from purtree.criteria import RegressionCriterion
from purtree.criteria.custom import CustomTarget
from purtree.criteria.quantiles import QuantileCriterion
from purtree.criteria.regression import ABOVE_ZERO
from purtree.laws.checking import Example, expect, given, law_of, laws_among
from purtree.laws.samples import at_most, close
from purtree.support.arrays import Floats


class TargetTrial(NamedTuple):
    target: CustomTarget
    y: Floats  # [column, row]


# The targets `y` of an example are `[row]` for the first, and `[column, row]` for the second.
_Part: TypeAlias = RegressionCriterion | TargetTrial


def _least(f: RegressionCriterion) -> float:
    return 0.25 if f.least_target == ABOVE_ZERO else f.least_target


def _has_statistics(part: object) -> bool:
    return not isinstance(part, QuantileCriterion)


def _functions(part: _Part) -> RegressionCriterion | CustomTarget:
    return part.target if isinstance(part, TargetTrial) else part


def drawn_targets(f: _Part) -> st.SearchStrategy[Example]:
    """Draws from the user's examples, or else quarters up to ±250, kept above the least target."""
    if isinstance(f, TargetTrial):
        rows = st.lists(st.integers(0, f.y.shape[1] - 1), min_size=2, max_size=12)
        return given(y=rows.map(lambda rows: f.y[:, rows]))(f)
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


def _centre(y: Floats, node: Floats) -> Floats:
    return np.repeat(node.mean(axis=-1, keepdims=True), y.shape[-1], axis=-1)


def statistics_of(f: _Part, y: Floats, node: Floats) -> Floats:
    """The statistics of the targets `y`, measured from the mean of the targets `node`."""
    return np.asarray(_functions(f).statistics(y.copy(), _centre(y, node)), dtype=np.float64)


def impurity_of(f: _Part, y: Floats, node: Floats) -> float:
    if isinstance(f, QuantileCriterion):
        return float(f(y))
    return float(_functions(f).impurity(statistics_of(f, y, node).mean(axis=1)))


def scale_of(f: _Part, y: Floats) -> float:
    """A large impurity for targets like these, against which rounding is judged."""
    apart = f.y if isinstance(f, TargetTrial) else np.array([y.min(), y.max() + 1 + abs(y).max()])
    return abs(impurity_of(f, apart, apart))


@law_of(drawn_targets, cases=_with_pairs)
def finite_and_non_negative(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is a finite number, not below 0, down to the least target."""
    value = float(f(y))
    expect(math.isfinite(value) and at_most(0, value, scale_of(f, y)), f"It gave {value}.")


@law_of(drawn_targets, applies=_has_statistics)
def statistics_are_by_row(f: _Part, y: Floats) -> None:
    """A row's statistics do not depend on the other rows, so that they add up."""
    alone = np.hstack([statistics_of(f, y[..., [row]], y) for row in range(y.shape[-1])])
    together = statistics_of(f, y, y)
    expect(close(together, alone), f"Together {together.tolist()}, alone {alone.tolist()}.")


@law_of(drawn_targets, applies=_has_statistics)
def same_on_a_batch(f: _Part, y: Floats) -> None:
    """A batch means[statistic, ...] gives what its members give one at a time."""
    means = statistics_of(f, y, y).cumsum(axis=1) / np.arange(1, y.shape[-1] + 1)
    alone = np.array([_functions(f).impurity(member.copy()) for member in means.T])
    for batch, expected in (means, alone), (means[:, None], alone[None]):
        together = _functions(f).impurity(batch.copy())
        found = f"For the first 1, 2, ... rows: together {together}, alone {expected}."
        expect(close(together, expected, scale_of(f, y)), found)


@law_of(drawn_targets, applies=_has_statistics)
def input_unchanged(f: _Part, y: Floats) -> None:
    """Neither function modifies its arguments."""
    means = statistics_of(f, y, y).mean(axis=1)
    originals = [y, _centre(y, y), means]
    handed = [array.copy() for array in originals]
    _functions(f).statistics(handed[0], handed[1])
    _functions(f).impurity(handed[2])
    for name, before, after in zip(["y", "centre", "means"], originals, handed, strict=True):
        expect(np.array_equal(before, after), f"Its {name} became {after.tolist()}.")


@law_of(drawn_targets, cases=_with_pairs)
def zero_exactly_when_pure(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is 0 if all targets are equal, and above 0 otherwise."""
    value = float(f(y))
    expect(
        close(value, 0, scale_of(f, y)) if y.min() == y.max() else value > 0, f"It gave {value}."
    )


@law_of(drawn_targets, applies=_has_statistics)
def independent_of_the_centre(f: _Part, y: Floats) -> None:
    """Some rows have the same impurity whichever node's mean they are measured from."""
    rows, node = (y, f.y) if isinstance(f, TargetTrial) else (y[1:], y)
    values = impurity_of(f, rows, rows), impurity_of(f, rows, node)
    expect(
        close(*values, scale_of(f, y)), f"For the targets {rows.tolist()} it gave both {values}."
    )


@law_of(drawn_targets)
def gain_is_non_negative(f: _Part, y: Floats) -> None:
    """No split raises the impurity: it is concave in the means."""
    for cut in range(1, y.shape[-1]):
        parts = np.split(y, [cut], axis=-1)
        after = sum(part.shape[-1] * impurity_of(f, part, y) for part in parts) / y.shape[-1]
        holds = at_most(after, impurity_of(f, y, y), scale_of(f, y))
        expect(holds, f"A cut after {cut} rows raises it to {after}.")


LAWS = laws_among(globals())
