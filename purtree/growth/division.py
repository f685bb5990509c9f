"""Sending the entries of split nodes to their children, by the policy for missing values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, final

import numpy as np
from attrs import frozen

from purtree.engine.context import Entries, GrowthContext
from purtree.growth.preparation import LEAST_SHARE, fill_row
from purtree.growth.recursion import Children
from purtree.prediction.questions import BLEND, MISSING, STOP, MissingRoutes, Questions
from purtree.support.arrays import (
    TIE,
    Floats,
    Ints,
    first_least_in_runs,
    ranges,
    shares_of,
    sizes_of,
    stable_order,
    starts_of,
    sum_by,
)
from purtree.tree.schema import Schema
from purtree.tree.splits import MissingPolicy, MissingRoute, Split, Surrogate, n_outcomes

Surrogates: TypeAlias = Sequence[tuple[Surrogate, ...]]

HEAVIER = MISSING  # as a destination: the heavier child, once that is known
_PLAIN_ROUTES = {0: MissingRoute(0), 1: MissingRoute(1), BLEND: MissingRoute("blend")}


@final
@frozen(eq=False)
class Division:
    """The children, listed by `branch`: every first child, then every second, and so on.

    That order lets a sorted column be divided by one filter for each branch. `source` is each
    new entry's parent entry, and `outcome` each parent entry's own answer to its split.
    """

    children: Children
    entries: Entries
    branch: Ints
    source: Ints
    outcome: Ints


def divide(
    context: GrowthContext,
    entries: Entries,
    splits: Sequence[Split],
    missing_to: Ints,
    surrogates_for: Callable[[Ints], Surrogates] | None = None,
) -> Division:
    """Split every node. `missing_to` is a child or HEAVIER; `surrogates_for` gets the outcomes."""
    schema = context.rows.schema
    questions = Questions.of(splits, schema)
    child_starts = starts_of(np.array([n_outcomes(split) for split in splits]))
    outcome = questions.ask(entries.node, entries.row, context.rows.features)
    destination = destinations(context.missing, schema, questions, missing_to)
    surrogates = surrogates_for(outcome) if surrogates_for else None

    copies, missing_weight = _Copies(None, outcome, entries.share), np.zeros(len(splits))
    if outcome.min() < 0:
        copies, missing_weight = _place_missing(
            context, entries, outcome, child_starts, destination, surrogates
        )
    below, source, branch, place = _regroup(entries, copies, child_starts)

    child_weight = below.node_weights(context.rows).take(place)
    routes = missing_routes(
        settled(destination, child_weight, child_starts), missing_weight, surrogates
    )
    return Division(Children(routes, child_starts, place), below, branch, source, outcome)


class _Copies(NamedTuple):
    """Entries on their way down: each one's parent entry (None if one each), branch and share."""

    source: Ints | None
    branch: Ints
    share: Floats | None


def _place_missing(
    context: GrowthContext,
    entries: Entries,
    outcome: Ints,
    child_starts: Ints,
    destination: Ints,
    surrogates: Surrogates | None,
) -> tuple[_Copies, Floats]:
    """A branch for each entry that has no outcome, and the weight of those in each node."""
    node, weights = entries.node, entries.weights(context.rows)
    known, lost = (outcome >= 0).nonzero()[0], (outcome < 0).nonzero()[0]

    def weigh(which: Ints, group: Ints, n_groups: int) -> Floats:
        return sum_by(group.take(which), None if weights is None else weights.take(which), n_groups)

    known_weight = weigh(known, child_starts.take(node) + outcome, child_starts[-1])
    missing_weight = weigh(lost, node, entries.n_nodes)
    destination = settled(destination, known_weight, child_starts)
    branch = outcome.copy()
    branch[lost] = destination[node[lost]]
    if surrogates:
        detours = MissingRoutes.of(
            missing_routes(destination, missing_weight, surrogates), context.rows.schema
        )
        branch[lost] = detours.follow(node[lost], entries.row[lost], context.rows.features)
    if (branch[lost] == BLEND).any():
        return _blend(entries, branch, known_weight, child_starts), missing_weight
    return _Copies(None, branch, entries.share), missing_weight


def _regroup(
    entries: Entries, copies: _Copies, child_starts: Ints
) -> tuple[Entries, Ints, Ints, Ints]:
    """The children's entries and their sources; each child's branch, and its place in the list."""
    n_children = sizes_of(child_starts)
    most_children = n_children.max()
    branch_of_child = ranges(np.zeros_like(n_children), n_children)
    listed = stable_order(branch_of_child, most_children)
    place = np.empty_like(listed)
    place[listed] = np.arange(len(listed))

    parent = entries.node if copies.source is None else entries.node.take(copies.source)
    sizes = np.bincount(child_starts.take(parent) + copies.branch, minlength=len(listed))
    by_branch = stable_order(copies.branch, most_children)
    source = by_branch if copies.source is None else copies.source.take(by_branch)
    share = None if copies.share is None else copies.share.take(by_branch)
    below = Entries(entries.row.take(source), share, starts_of(sizes.take(listed)))
    return below, source, branch_of_child.take(listed), place


def destinations(
    policy: MissingPolicy, schema: Schema, questions: Questions, missing_to: Ints
) -> Ints:
    """Where each node sends a missing value: a child, HEAVIER, BLEND or STOP."""
    if policy == "impute":
        node = np.arange(len(missing_to))
        return np.where(missing_to < 0, questions.ask(node, node * 0, fill_row(schema)), missing_to)
    return np.where(missing_to < 0, BLEND, missing_to) if policy == "fractional" else missing_to


def settled(destination: Ints, child_weight: Floats, child_starts: Ints) -> Ints:
    """The destinations with HEAVIER as each node's heaviest child, the first among equals."""
    firsts = child_starts[:-1]
    tolerance = TIE * np.add.reduceat(child_weight, firsts)
    heaviest = first_least_in_runs(-child_weight, firsts, tolerance) - firsts
    return np.where(destination == HEAVIER, heaviest, destination)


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


def _blend(entries: Entries, branch: Ints, known_weight: Floats, child_starts: Ints) -> _Copies:
    """Copy each blended entry to every child, by the child's share of the known weight."""
    n_children, blends = sizes_of(child_starts), branch == BLEND
    fraction = shares_of(known_weight, child_starts)
    n_copies = np.where(blends, n_children.take(entries.node), 1)
    source = np.arange(len(entries)).repeat(n_copies)
    branch = ranges(np.maximum(branch, 0), n_copies)
    child = child_starts.take(entries.node.take(source)) + branch
    share = np.where(blends.take(source), fraction.take(child), 1.0)
    if entries.share is not None:
        share *= entries.share.take(source)
    return _Copies(source, branch, np.maximum(share, LEAST_SHARE))
