"""Laws of regression criteria and of custom targets, which are both built on row statistics."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from purtree.criteria import RegressionCriterion
from purtree.criteria.custom import CustomTarget
from purtree.criteria.quantiles import QuantileCriterion
from purtree.criteria.regression import ABOVE_ZERO
from purtree.laws.checking import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    expect,
    given,
    law_of,
)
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


def _targets(f: _Part) -> st.SearchStrategy[Example]:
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


def _statistics(f: _Part, y: Floats, node: Floats) -> Floats:
    """The statistics of the targets `y`, measured from the mean of the targets `node`."""
    return np.asarray(_functions(f).statistics(y.copy(), _centre(y, node)), dtype=np.float64)


def _impurity(f: _Part, y: Floats, node: Floats) -> float:
    if isinstance(f, QuantileCriterion):
        return float(f(y))
    return float(_functions(f).impurity(_statistics(f, y, node).mean(axis=1)))


def _scale(f: _Part, y: Floats) -> float:
    """A large impurity for targets like these, against which rounding is judged."""
    apart = f.y if isinstance(f, TargetTrial) else np.array([y.min(), y.max() + 1 + abs(y).max()])
    return abs(_impurity(f, apart, apart))


@law_of(_targets, cases=_with_pairs)
def finite_and_non_negative(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is a finite number, not below 0, down to the least target."""
    value = float(f(y))
    expect(math.isfinite(value) and at_most(0, value, _scale(f, y)), f"It gave {value}.")


@law_of(_targets, applies=_has_statistics)
def statistics_are_by_row(f: _Part, y: Floats) -> None:
    """A row's statistics do not depend on the other rows, so that they add up."""
    alone = np.hstack([_statistics(f, y[..., [row]], y) for row in range(y.shape[-1])])
    together = _statistics(f, y, y)
    expect(close(together, alone), f"Together {together.tolist()}, alone {alone.tolist()}.")


@law_of(_targets, applies=_has_statistics)
def same_on_a_batch(f: _Part, y: Floats) -> None:
    """A batch means[statistic, ...] gives what its members give one at a time."""
    means = _statistics(f, y, y).cumsum(axis=1) / np.arange(1, y.shape[-1] + 1)
    alone = np.array([_functions(f).impurity(member.copy()) for member in means.T])
    for batch, expected in (means, alone), (means[:, None], alone[None]):
        together = _functions(f).impurity(batch.copy())
        found = f"For the first 1, 2, ... rows: together {together}, alone {expected}."
        expect(close(together, expected, _scale(f, y)), found)


@law_of(_targets, applies=_has_statistics)
def input_unchanged(f: _Part, y: Floats) -> None:
    """Neither function modifies its arguments."""
    means = _statistics(f, y, y).mean(axis=1)
    originals = [y, _centre(y, y), means]
    handed = [array.copy() for array in originals]
    _functions(f).statistics(handed[0], handed[1])
    _functions(f).impurity(handed[2])
    for name, before, after in zip(["y", "centre", "means"], originals, handed, strict=True):
        expect(np.array_equal(before, after), f"Its {name} became {after.tolist()}.")


@law_of(_targets, cases=_with_pairs)
def zero_exactly_when_pure(f: RegressionCriterion, y: Floats) -> None:
    """The impurity is 0 if all targets are equal, and above 0 otherwise."""
    value = float(f(y))
    expect(close(value, 0, _scale(f, y)) if y.min() == y.max() else value > 0, f"It gave {value}.")


@law_of(_targets, applies=_has_statistics)
def independent_of_the_centre(f: _Part, y: Floats) -> None:
    """Some rows have the same impurity whichever node's mean they are measured from."""
    rows, node = (y, f.y) if isinstance(f, TargetTrial) else (y[1:], y)
    values = _impurity(f, rows, rows), _impurity(f, rows, node)
    expect(close(*values, _scale(f, y)), f"For the targets {rows.tolist()} it gave both {values}.")


@law_of(_targets)
def gain_is_non_negative(f: _Part, y: Floats) -> None:
    """No split raises the impurity: it is concave in the means."""
    for cut in range(1, y.shape[-1]):
        parts = np.split(y, [cut], axis=-1)
        after = sum(part.shape[-1] * _impurity(f, part, y) for part in parts) / y.shape[-1]
        holds = at_most(after, _impurity(f, y, y), _scale(f, y))
        expect(holds, f"A cut after {cut} rows raises it to {after}.")


LAWS: tuple[Law[Any], ...] = (
    finite_and_non_negative,
    statistics_are_by_row,
    same_on_a_batch,
    input_unchanged,
    zero_exactly_when_pure,
    independent_of_the_centre,
    gain_is_non_negative,
)


def _answer(trial: TargetTrial, y: Floats) -> Floats:
    """`[output, 1]`"""
    if trial.target.answer is None:
        return _centre(y[:, :1], y)
    means = _statistics(trial, y, y).mean(axis=1, keepdims=True)
    return np.atleast_2d(trial.target.answer(means, np.array([float(y.shape[1])])))


@law_of(_targets)
def finite(trial: TargetTrial, y: Floats) -> None:
    """The impurity and the answer are finite, for a single row too."""
    for rows in y, y[:, :1]:
        figures = [_impurity(trial, rows, rows), *_answer(trial, rows).ravel().tolist()]
        expect(np.isfinite(figures).all(), f"On {rows.shape[1]} row(s) they are {figures}.")


@law_of(_targets, applies=lambda trial: getattr(_functions(trial), "loss", None))
def answer_has_the_least_loss(trial: TargetTrial, y: Floats) -> None:
    """A node's own answer loses no more on its rows than another node's answer does.

    Targets with a loss. Waive this for an answer that is pulled toward a prior.
    """
    assert trial.target.loss is not None
    answers = (_answer(trial, node).repeat(y.shape[1], axis=1) for node in (y, y[:, 1:]))
    own, other = (float(np.sum(trial.target.loss(y.copy(), each))) for each in answers)
    found = f"It loses {own}, and that without the first row {other}."
    expect(at_most(own, other, _scale(trial, y)), found)


TARGET_LAWS: tuple[Law[Any], ...] = (
    finite,
    statistics_are_by_row,
    same_on_a_batch,
    input_unchanged,
    independent_of_the_centre,
    gain_is_non_negative,
    answer_has_the_least_loss,
)


def trial_of(target: CustomTarget, y: ArrayLike) -> TargetTrial:
    if not isinstance(target, CustomTarget):
        raise TypeError(f"target={target!r:.60} is no CustomTarget. Use check_criterion.")
    rows = np.asarray(y, dtype=np.float64)
    if rows.ndim not in (1, 2) or len(rows) < 2 or not np.isfinite(rows).all():
        raise ValueError("y must hold two or more finite example targets, [row] or [row, column].")
    columns = np.atleast_2d(rows.T).copy()
    prepared = target.prepare(columns, np.ones(len(rows))) if target.prepare else columns
    return TargetTrial(target, prepared)


def check_target(
    target: CustomTarget,
    y: ArrayLike,
    *,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check a `CustomTarget` on draws from the example targets `y`. Raises `LawViolation`."""
    trial = trial_of(target, y)
    return check_all(applicable(TARGET_LAWS, trial), trial, waive, examples, seed)
