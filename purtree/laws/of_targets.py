"""Laws of a `CustomTarget`, tried on draws from some example targets."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from purtree.criteria.custom import CustomTarget
from purtree.laws.checking import EXAMPLES, Law, applicable, check_all, expect, given, law_of
from purtree.laws.comparing import at_most, close
from purtree.laws.outcomes import Example, Report
from purtree.support.arrays import Floats


class TargetTrial(NamedTuple):
    target: CustomTarget
    y: Floats  # [column, row]


def _draws(trial: TargetTrial) -> st.SearchStrategy[Example]:
    rows = st.lists(st.integers(0, trial.y.shape[1] - 1), min_size=2, max_size=12)
    return given(y=rows.map(lambda rows: trial.y[:, rows]))(trial)


def _centre(y: Floats, node: Floats) -> Floats:
    return np.repeat(node.mean(axis=1, keepdims=True), y.shape[1], axis=1)


def _statistics(trial: TargetTrial, y: Floats, node: Floats) -> Floats:
    return np.asarray(trial.target.statistics(y.copy(), _centre(y, node)), dtype=np.float64)


def _impurity(trial: TargetTrial, y: Floats, node: Floats) -> float:
    return float(trial.target.impurity(_statistics(trial, y, node).mean(axis=1)))


def _scale(trial: TargetTrial) -> float:
    return abs(_impurity(trial, trial.y, trial.y))


def _answer(trial: TargetTrial, y: Floats) -> Floats:
    """`[output, 1]`"""
    if trial.target.answer is None:
        return _centre(y[:, :1], y)
    means = _statistics(trial, y, y).mean(axis=1, keepdims=True)
    return np.atleast_2d(trial.target.answer(means, np.array([float(y.shape[1])])))


@law_of(_draws)
def finite(trial: TargetTrial, y: Floats) -> None:
    """The impurity and the answer are finite, for a single row too."""
    for rows in y, y[:, :1]:
        figures = [_impurity(trial, rows, rows), *_answer(trial, rows).ravel().tolist()]
        expect(np.isfinite(figures).all(), f"On {rows.shape[1]} row(s) they are {figures}.")


@law_of(_draws)
def statistics_are_by_row(trial: TargetTrial, y: Floats) -> None:
    """A row's statistics do not depend on the other rows, so that they add up."""
    alone = np.hstack([_statistics(trial, row[:, None], y) for row in y.T])
    expect(close(_statistics(trial, y, y), alone), f"Alone they are {alone.tolist()}.")


@law_of(_draws)
def same_on_a_batch(trial: TargetTrial, y: Floats) -> None:
    """A batch means[statistic, ...] gives the impurities that its members give one at a time."""
    means = _statistics(trial, y, y).cumsum(axis=1) / np.arange(1, y.shape[1] + 1)
    alone = np.array([trial.target.impurity(member.copy()) for member in means.T])
    together = trial.target.impurity(means[:, None].copy())
    expect(close(together, alone[None], _scale(trial)), f"Together {together}, alone {alone}.")


@law_of(_draws)
def input_unchanged(trial: TargetTrial, y: Floats) -> None:
    """The statistics and the impurity do not modify their arguments."""
    originals = [y, _centre(y, y), _statistics(trial, y, y)]
    handed = [array.copy() for array in originals]
    trial.target.statistics(handed[0], handed[1])
    trial.target.impurity(handed[2])
    expect(all(map(np.array_equal, originals, handed)), "An argument was changed.")


@law_of(_draws)
def independent_of_the_centre(trial: TargetTrial, y: Floats) -> None:
    """Some rows have the same impurity whichever node's means they are measured from."""
    values = _impurity(trial, y, y), _impurity(trial, y, trial.y)
    expect(close(*values, _scale(trial)), f"It gave both {values}.")


@law_of(_draws)
def gain_is_non_negative(trial: TargetTrial, y: Floats) -> None:
    """No split raises the impurity."""
    for cut in range(1, y.shape[1]):
        parts = y[:, :cut], y[:, cut:]
        after = sum(part.shape[1] * _impurity(trial, part, y) for part in parts) / y.shape[1]
        holds = at_most(after, _impurity(trial, y, y), _scale(trial))
        expect(holds, f"A cut after {cut} rows raises it to {after}.")


@law_of(_draws, applies=lambda trial: trial.target.loss is not None)
def answer_has_the_least_loss(trial: TargetTrial, y: Floats) -> None:
    """A node's own answer loses no more on its rows than another node's answer does.

    Targets with a loss. Waive this for an answer that is pulled toward a prior.
    """
    assert trial.target.loss is not None
    own, other = (
        float(np.sum(trial.target.loss(y.copy(), _answer(trial, node).repeat(y.shape[1], axis=1))))
        for node in (y, y[:, 1:])
    )
    expect(
        at_most(own, other, _scale(trial)),
        f"It loses {own}, and that without the first row {other}.",
    )


LAWS: tuple[Law[Any], ...] = (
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
    return TargetTrial(
        target, target.prepare(columns, np.ones(len(rows))) if target.prepare else columns
    )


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
    return check_all(applicable(LAWS, trial), trial, waive, examples, seed)
