"""Sending rows to branches, and what becomes of those that lack the value."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve

from purtree.data.features import encode_value
from purtree.growth.preparation import LEAST_SHARE
from purtree.prediction.questions import MISSING, STOP, unseen_outcome
from purtree.support.arrays import TIE, Floats, Ints, first_best, shares_of, sum_by
from purtree.textbook.examples import Examples
from purtree.tree.schema import Column, codes_of
from purtree.tree.splits import MissingPolicy, MissingRoute, Presence, Split, Threshold, n_outcomes

SITS_OUT = -1  # in place of a branch


def outcomes(split: Split, feature: Column, values: Floats) -> Ints:
    """The branch for each value."""
    if isinstance(split, Presence):
        return np.isnan(values).astype(np.intp)
    if isinstance(split, Threshold):
        return np.where(np.isnan(values), SITS_OUT, values > split.value)
    branch = np.where(np.isnan(values), SITS_OUT, unseen_outcome(split))
    for number, group in enumerate(split.groups):
        branch[np.isin(values, [codes_of(feature)[level] for level in group])] = number
    return branch


def placements(
    examples: Examples, feature: Column, splits: list[Split], policy: MissingPolicy
) -> Iterator[tuple[Split, Ints, int | None]]:
    """Each split, with every row's branch, and the branch that missing values join, if any.

    Under "learned" they try each branch in turn, and then one of their own. Otherwise they sit out.
    """
    values = examples.values(feature.name)
    is_missing = np.isnan(values)
    may_join = policy == "learned" and is_missing.any() and not is_missing.all()
    for split in splits:
        branch = outcomes(split, feature, values)
        if may_join:
            yield from (
                (split, np.where(is_missing, to, branch), to) for to in range(n_outcomes(split))
            )
        else:
            yield split, branch, None
    if may_join:
        yield Presence(feature.name), outcomes(Presence(feature.name), feature, values), 1


def branch_weights(examples: Examples, branch: Ints) -> Floats:
    placed = branch != SITS_OUT
    return sum_by(branch[placed], examples.weights[placed], 0)


def divide_examples(examples: Examples, branch: Ints) -> list[Examples]:
    """The children's examples. A row that sat out goes to all, by their shares of the weight."""
    sat_out, parts = branch == SITS_OUT, []
    for number, fraction in enumerate(shares_of(branch_weights(examples, branch))):
        share = np.where(
            sat_out, np.maximum(examples.share * fraction, LEAST_SHARE), examples.share
        )
        parts.append(evolve(examples, share=share).where(sat_out | (branch == number)))
    return parts


def route_for_missing(
    examples: Examples,
    split: Split,
    joined: int | None,
    parts: list[Examples],
    policy: MissingPolicy,
) -> MissingRoute:
    """Where a row that lacks the value will go in prediction."""
    position = examples.position(split.feature)
    lacked = np.isnan(examples.problem.rows.features.column(position)[examples.rows])
    weight = float(sum_by(lacked.astype(np.intp), examples.weights, 2)[1])
    if policy == "fractional":
        return MissingRoute("blend", weight)
    if policy == "impute":
        feature = examples.features[position]
        joined = int(outcomes(split, feature, np.array([encode_value(feature.fill, feature)]))[0])
        if joined == STOP:  # the fill is a level that has no branch here
            return MissingRoute("stop", weight)
    if joined is None or joined == MISSING:
        joined = int(first_best(shares_of(np.array([part.weights.sum() for part in parts])), TIE))
    return MissingRoute(joined, weight)
