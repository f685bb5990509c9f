"""Sending the entries of split nodes to their children, by the policy for missing values."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, final

import numpy as np
from attrs import frozen

from purtree.growth.ground import Entries, Ground
from purtree.growth.policies import fill_row
from purtree.growth.recipe import MissingPolicy
from purtree.growth.recursion import Fork
from purtree.prediction.questions import BLEND, MISSING, STOP, Detours, Questions
from purtree.support.arrays import (
    TIE,
    Floats,
    Ints,
    first_least_in_runs,
    ranges,
    sizes_of,
    stable_order,
    starts_of,
    sum_by,
)
from purtree.tree.schema import Schema
from purtree.tree.splits import MissingRoute, Split, Surrogate, n_outcomes

Surrogates: TypeAlias = Sequence[tuple[Surrogate, ...]]

HEAVIER = MISSING  # as a destination: the heavier child, once that is known
_LEAST_SHARE = 1e-25  # far below rounding, yet safe from underflow in a deep tree
_PLAIN_ROUTES = {0: MissingRoute(0), 1: MissingRoute(1), BLEND: MissingRoute("blend")}


@final
@frozen(eq=False)
class Division:
    """The children, listed by `branch`: every first child, then every second, and so on.

    That order lets a sorted column be divided by one filter for each branch. `source` is each
    new entry's parent entry, and `outcome` each parent entry's own answer to its split.
    """

    fork: Fork
    entries: Entries
    branch: Ints
    source: Ints
    outcome: Ints


def divide(
    ground: Ground,
    entries: Entries,
    splits: Sequence[Split],
    missing_to: Ints,
    surrogates_for: Callable[[Ints], Surrogates] | None = None,
) -> Division:
    """Split every node. `missing_to` is a child or HEAVIER; `surrogates_for` gets the outcomes."""
    schema, node = ground.rows.schema, entries.node
    questions = Questions.of(splits, schema)
    child_starts = starts_of(np.array([n_outcomes(split) for split in splits]))
    outcome = questions.ask(node, entries.row, ground.rows.features)
    destination = destinations(ground.recipe.missing, schema, questions, missing_to)
    surrogates = surrogates_for(outcome) if surrogates_for else None
    weights = entries.weights(ground.rows)

    lost = (outcome < 0).nonzero()[0]
    missing_weight = sum_by(node[lost], None if weights is None else weights[lost], len(splits))
    source, branch, share = None, outcome, entries.share
    if len(lost):
        known = outcome >= 0
        child = (child_starts.take(node) + outcome)[known]
        known_weight = sum_by(child, None if weights is None else weights[known], child_starts[-1])
        in_training = np.where(
            destination == HEAVIER, heaviest(known_weight, child_starts), destination
        )
        branch = outcome.copy()
        branch[lost] = in_training[node[lost]]
        if surrogates:
            routes = missing_routes(in_training, missing_weight, surrogates)
            branch[lost] = Detours.of(routes, schema).follow(
                node[lost], entries.row[lost], ground.rows.features
            )
        if (branch[lost] == BLEND).any():
            source, branch, share = _blend(entries, branch, known_weight, child_starts)

    n_children = sizes_of(child_starts)
    by_branch = stable_order(branch, n_children.max())
    child = child_starts.take(node if source is None else node.take(source)) + branch
    source = by_branch if source is None else source.take(by_branch)
    branch_of_child = ranges(np.zeros_like(n_children), n_children)
    listed = stable_order(branch_of_child, n_children.max())
    sizes = np.bincount(child, minlength=child_starts[-1]).take(listed)
    share = None if share is None else share.take(by_branch)
    below = Entries(entries.row.take(source), share, starts_of(sizes))

    place = np.empty_like(listed)
    place[listed] = np.arange(len(listed))
    weights = below.weights(ground.rows)
    child_weight = (
        sizes.astype(np.float64) if weights is None else np.add.reduceat(weights, below.starts[:-1])
    )
    destination = np.where(
        destination == HEAVIER, heaviest(child_weight.take(place), child_starts), destination
    )
    fork = Fork(missing_routes(destination, missing_weight, surrogates), child_starts, place)
    return Division(fork, below, branch_of_child.take(listed), source, outcome)


def destinations(
    policy: MissingPolicy, schema: Schema, questions: Questions, missing_to: Ints
) -> Ints:
    """Where each node sends a missing value: a child, HEAVIER, BLEND or STOP."""
    if policy == "impute":
        node = np.arange(len(missing_to))
        return np.where(missing_to < 0, questions.ask(node, node * 0, fill_row(schema)), missing_to)
    return np.where(missing_to < 0, BLEND, missing_to) if policy == "fractional" else missing_to


def heaviest(child_weight: Floats, child_starts: Ints) -> Ints:
    """Each node's heaviest child, the first among equals."""
    tolerance = TIE * np.add.reduceat(child_weight, child_starts[:-1])
    return first_least_in_runs(-child_weight, child_starts[:-1], tolerance) - child_starts[:-1]


def missing_routes(
    destination: Ints, missing_weight: Floats, surrogates: Surrogates | None
) -> list[MissingRoute]:
    def route(to: int, weight: float, stand_ins: tuple[Surrogate, ...]) -> MissingRoute:
        return MissingRoute(
            "blend" if to == BLEND else "stop" if to == STOP else to, weight, stand_ins
        )

    described = zip(
        destination.tolist(),
        missing_weight.tolist(),
        surrogates or [()] * len(destination),
        strict=True,
    )
    return [
        (not weight and not stand_ins and _PLAIN_ROUTES.get(to)) or route(to, weight, stand_ins)
        for to, weight, stand_ins in described
    ]


def _blend(
    entries: Entries, branch: Ints, known_weight: Floats, child_starts: Ints
) -> tuple[Ints, Ints, Floats]:
    """Copy each blended entry to every child, by the child's share of the known weight."""
    n_children, blends = sizes_of(child_starts), branch == BLEND
    fraction = known_weight / np.add.reduceat(known_weight, child_starts[:-1]).repeat(n_children)
    n_copies = np.where(blends, n_children.take(entries.node), 1)
    source = np.arange(len(entries)).repeat(n_copies)
    branch = ranges(np.maximum(branch, 0), n_copies)
    child = child_starts.take(entries.node.take(source)) + branch
    share = np.where(blends.take(source), fraction.take(child), 1.0)
    if entries.share is not None:
        share *= entries.share.take(source)
    return source, branch, np.maximum(share, _LEAST_SHARE)
