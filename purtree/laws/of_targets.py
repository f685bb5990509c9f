"""Laws of custom targets: those of row statistics, and those of answers and losses."""

from collections.abc import Iterator

import numpy as np

from purtree.laws import of_regression as shared
from purtree.laws.checking import Example, expect, law_of, laws_among, once
from purtree.laws.of_regression import (
    TargetTrial,
    drawn_targets,
    impurity_of,
    scale_of,
    statistics_of,
)
from purtree.laws.samples import at_most, close
from purtree.support.arrays import Floats

_HEAVY = 1e12  # a weight at which no prior matters


def _answers(trial: TargetTrial, *nodes: Floats, row_weight: float = 1.0) -> Floats:
    """`[output, node]`, from one call."""
    if trial.target.answer is None:
        return np.array([y.mean(axis=1) for y in nodes]).T
    means = np.array([statistics_of(trial, y, y).mean(axis=1) for y in nodes]).T
    weight = row_weight * np.array([y.shape[1] for y in nodes])
    return np.atleast_2d(trial.target.answer(means, weight))


def _losses(trial: TargetTrial, y: Floats, answers: Floats) -> Floats:
    assert trial.target.loss is not None
    return np.asarray(
        trial.target.loss(y.copy(), np.resize(answers.T, (y.shape[1], len(answers))).T)
    )


def _nodes_within(y: Floats) -> list[Floats]:
    """All the rows, and then the first and the last so many of them."""
    return [y, *(part for cut in range(1, y.shape[1]) for part in np.split(y, [cut], axis=1))]


def _has_loss(trial: TargetTrial) -> bool:
    return trial.target.loss is not None


@law_of(drawn_targets)
def finite(trial: TargetTrial, y: Floats) -> None:
    """The impurity and the answer are finite, for a single row too."""
    for rows in y, y[:, :1]:
        figures = [impurity_of(trial, rows, rows), *_answers(trial, rows).ravel().tolist()]
        expect(np.isfinite(figures).all(), f"On {rows.shape[1]} row(s) they are {figures}.")


@law_of(drawn_targets)
def answers_are_by_node(trial: TargetTrial, y: Floats) -> None:
    """A node's answer does not depend on the other nodes that are answered in the same call."""
    together = _answers(trial, *_nodes_within(y))
    alone = np.hstack([_answers(trial, node) for node in _nodes_within(y)])
    found = f"For some runs of these rows: together {together.tolist()}, alone {alone.tolist()}."
    expect(close(together, alone, abs(alone).max()), found)


@law_of(drawn_targets, applies=_has_loss)
def losses_are_by_row(trial: TargetTrial, y: Floats) -> None:
    """Each row has one finite loss, which does not depend on the other rows.

    Targets with a loss.
    """
    rows = np.split(y, y.shape[1], axis=1)
    answers = _answers(trial, *(np.hstack([trial.y, row]) for row in rows[::-1]))
    together = _losses(trial, y, answers)
    alone = np.hstack([_losses(trial, row, answers[:, [n]]) for n, row in enumerate(rows)])
    expect(together.shape == y.shape[1:], f"It gave the shape {together.shape}, for [row].")
    expect(close(together, alone), f"Together {together.tolist()}, alone {alone.tolist()}.")


@law_of(drawn_targets, applies=_has_loss)
def answer_has_the_least_loss(trial: TargetTrial, y: Floats) -> None:
    """A node's own answer loses no more on its rows than another node's answer does.

    Targets with a loss. Waive this for an answer that is pulled toward a prior.
    """
    rivals = [_answers(trial, node) for node in (*_nodes_within(y), trial.y)]
    own, *others = (float(_losses(trial, y, answer).sum()) for answer in rivals)
    for answer, other in zip(rivals[1:], others, strict=True):
        found = f"Its answer {rivals[0].ravel()} loses {own}, but {answer.ravel()} loses {other}."
        expect(not other < own or at_most(own, other, scale_of(trial, y)), found)


def _lacks_loss(trial: TargetTrial) -> bool:
    return trial.target.loss is None


@law_of(drawn_targets, applies=_lacks_loss)
def a_pure_node_answers_its_target(trial: TargetTrial, y: Floats) -> None:
    """A large node whose rows all have one target answers with that target.

    Targets without a loss, whose answers are scored by their squared distance from the target.
    """
    answer = _answers(trial, y[:, :1], row_weight=_HEAVY)
    if len(answer) == len(y):  # any other answer is no guess at the target
        found = f"The first row gives {answer.ravel()}."
        expect(close(answer, y[:, :1], 1e3 * abs(trial.y).max()), found)


def _all_examples(trial: TargetTrial) -> Iterator[Example]:
    distinct = np.unique(trial.y, axis=1)
    yield {"y": distinct[:, :: 1 + distinct.shape[1] // 200]}


@law_of(once, cases=_all_examples)
def tells_nodes_apart(trial: TargetTrial, y: Floats) -> None:
    """Some nodes of the example targets have different answers, and those differ in their loss."""
    answers = [_answers(trial, node, row_weight=_HEAVY) for node in _nodes_within(y)]
    # An answer that forgets the centre is 0 but for rounding, so compare it with the targets too.
    scale = 1e-3 * abs(y).max()
    expect(not all(close(a, answers[0], scale) for a in answers), f"All are {answers[0].ravel()}.")
    if _has_loss(trial):
        losses = [_losses(trial, y, answer) for answer in answers]
        expect(not all(close(each, losses[0]) for each in losses), "The loss ignores the answer.")


@law_of(once, cases=_all_examples)
def impurity_sees_what_the_answer_sees(trial: TargetTrial, y: Floats) -> None:
    """If a change in one column moves the answer, a split by that change moves the impurity."""
    for column, values in enumerate(y):
        changed = y.copy()
        changed[column] = values.max()
        both = np.hstack([y, changed])
        after = (impurity_of(trial, y, both) + impurity_of(trial, changed, both)) / 2
        is_same = close(_answers(trial, y), _answers(trial, changed), 1e-3 * abs(y).max())
        found = f"Set column {column} to {values.max()}: parting those rows from y gains nothing."
        expect(is_same or not np.isclose(after, impurity_of(trial, both, both), 1e-13, 0), found)


LAWS = (
    finite,
    shared.statistics_are_by_row,
    shared.same_on_a_batch,
    shared.input_unchanged,
    shared.independent_of_the_centre,
    shared.gain_is_non_negative,
    *laws_among(globals())[1:],
)
