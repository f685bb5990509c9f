"""Sending the entries of split nodes to their children, by the policy for missing values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from attrs import frozen

from purtree.engine.context import Entries, SearchContext
from purtree.growth.frontier import Children
from purtree.growth.preparation import LEAST_SHARE, fill_row
from purtree.prediction.split_table import BLEND, MISSING, MissingRoutes, SplitTable, Surrogates
from purtree.support.arrays import (
    TIE,
    Floats,
    Ints,
    batches,
    first_least_in_runs,
    inverse_of,
    quotient,
    ranges,
    run_of,
    sizes_of,
    stable_order,
    starts_of,
    sum_by,
)
from purtree.tree.schema import Schema
from purtree.tree.splits import MissingPolicy

# Where the search chose no child for missing values. Unless the policy for missing values says
# otherwise (see `destinations`), they go to the heavier child.
HEAVIER = MISSING


class Descent(NamedTuple):
    """The entries of some children, with each one's `source` among the parents' entries."""

    entries: Entries
    source: Ints
    branch: Ints  # [child]


@frozen(eq=False)
class Division:
    """Which child each entry goes to. `descend` makes the children's entries from this.

    The children are listed by `branch`: every first child, then every second, and so on. That order
    lets a sorted column be divided by one filter for each branch. Under missing="fractional", an
    entry that lacks the value is *blended*: every child gets a fraction of it. Those copies are
    made only when they are needed.
    """

    children: Children
    parents: Entries
    outcome: Ints  # [entry]: the branch that its own value takes, or MISSING
    branch: Ints  # [child]: which child of its parent it is
    unshared: Ints  # the entries that go to one child, in a run for each child
    unshared_starts: Ints
    unshared_weight: Floats  # the weight of those entries in each child, parent by parent
    blend: "_Blend | None"

    @property
    def sizes(self) -> Ints:
        """The entries that each child gets."""
        sizes = sizes_of(self.unshared_starts)
        return sizes if self.blend is None else sizes + self.blend.size

    def descend(self, places: Ints | None = None) -> Descent:
        """The entries of some children, given in rising order; by default, of all."""
        source, sizes, branch = self.unshared, sizes_of(self.unshared_starts), self.branch
        if places is not None and len(places) < len(sizes):
            sizes, branch = sizes.take(places), branch.take(places)
            source = source.take(ranges(self.unshared_starts.take(places), sizes))
        if self.blend is None:
            share = None if self.parents.share is None else self.parents.share.take(source)
        else:
            places = np.arange(len(sizes)) if places is None else places
            source, sizes, share = self.blend.added_to(source, sizes, places, self.parents)
        entries = Entries(self.parents.row.take(source), share, starts_of(sizes))
        return Descent(entries, source, branch)

    def parts(self, n_rows: int, places: Ints | None = None) -> list[Ints]:
        """Some children, by default all, in groups of at most `entry_budget` entries."""
        places = np.arange(len(self.branch)) if places is None else places
        return [places[part] for part in batches(self.sizes.take(places), entry_budget(n_rows))]


def entry_budget(n_rows: int) -> int:
    return max(2 * n_rows, 1 << 18)


def divide(
    context: SearchContext,
    entries: Entries,
    splits: SplitTable,
    missing_to: Ints,
    surrogates_for: Callable[[Ints], Surrogates] | None = None,
) -> Division:
    """Divide each node's entries by its split. `missing_to` is a child, or HEAVIER.

    An entry that lacks the value follows a surrogate, if `surrogates_for(outcomes)` finds one, and
    otherwise the policy for missing values. As in rpart, the HEAVIER child that it joins is judged
    by the entries that have a value, but the route that the tree stores is judged by all the
    entries. Now and then those two differ.
    """
    node, starts = entries.node, starts_of(splits.n_outcomes)
    outcome = splits.ask(node, entries.row, context.rows.features)
    destination = destinations(context.missing, context.rows.schema, splits, missing_to)
    surrogates = surrogates_for(outcome) if surrogates_for else None
    weights, first_child = entries.weights(context.rows), starts.take(node)

    def weigh(which: Ints, group: Ints, n_groups: int) -> Floats:
        return sum_by(group.take(which), None if weights is None else weights.take(which), n_groups)

    branch, lost = outcome, (outcome < 0).nonzero()[0]
    missing_weight, blended = weigh(lost, node, entries.n_nodes), lost
    if len(lost):
        known_weight = weigh((outcome >= 0).nonzero()[0], first_child + outcome, starts[-1])
        fallback = settled(destination, known_weight, starts)
        routes, branch = MissingRoutes.of(fallback, surrogates, context.rows.schema), outcome.copy()
        branch[lost] = routes.follow(node[lost], entries.row[lost], context.rows.features)
        blended = lost[branch[lost] == BLEND]
        outcome[lost[splits.is_presence[node[lost]]]] = 1  # there, a missing value is an answer

    # List the children by branch, and sort the entries that go to one child in that order.
    branch_of_child = ranges(np.zeros_like(splits.n_outcomes), splits.n_outcomes)
    listed = stable_order(branch_of_child, int(starts[-1]))
    # BLEND is negative, so as an unsigned number it sorts after every branch.
    unshared = stable_order(branch, int(branch_of_child.max()) + 4)[: len(branch) - len(blended)]
    child = first_child + branch
    sizes = np.bincount(child.take(unshared) if len(blended) else child, minlength=len(listed))
    weight = sizes.astype(np.float64) if weights is None else weigh(unshared, child, len(listed))
    blend = None
    if len(blended):
        parent = run_of(splits.n_outcomes).take(listed)
        edges = blended.searchsorted(entries.starts)
        known = np.add.reduceat(known_weight, starts[:-1])  # 0 only in a refit
        fraction = quotient(known_weight.take(listed), known.take(parent))
        blend = _Blend(blended, edges.take(parent), sizes_of(edges).take(parent), fraction)
    fallback = settled(destination, weight, starts)
    children = Children(starts, inverse_of(listed), fallback, missing_weight, surrogates)
    unshared_starts = starts_of(sizes.take(listed))
    branches = branch_of_child.take(listed)
    return Division(children, entries, outcome, branches, unshared, unshared_starts, weight, blend)


class _Blend(NamedTuple):
    """Each child gets a `fraction` of the `size` blended entries from its `first` on."""

    entry: Ints
    first: Ints
    size: Ints
    fraction: Floats

    def added_to(
        self, unshared: Ints, n_unshared: Ints, places: Ints, parents: Entries
    ) -> tuple[Ints, Ints, Floats]:
        """The sources, sizes and shares of these children's entries, in their parents' order."""
        n_copies = self.size.take(places)
        source = np.append(unshared, self.entry.take(ranges(self.first.take(places), n_copies)))
        child = np.append(run_of(n_unshared), run_of(n_copies))
        order = (child * len(parents) + source).argsort(kind="stable")
        source = source.take(order)
        fractions = self.fraction[places].repeat(n_copies)
        share = np.append(np.ones(len(unshared)), fractions).take(order)
        if parents.share is not None:
            share *= parents.share.take(source)
        return source, n_unshared + n_copies, np.maximum(share, LEAST_SHARE)


def destinations(
    policy: MissingPolicy, schema: Schema, splits: SplitTable, missing_to: Ints
) -> Ints:
    """Where each node sends a missing value: a child, HEAVIER, BLEND or STOP."""
    if policy == "impute":
        node = np.arange(len(missing_to))
        return np.where(missing_to < 0, splits.ask(node, node * 0, fill_row(schema)), missing_to)
    return np.where(missing_to < 0, BLEND, missing_to) if policy == "fractional" else missing_to


def settled(destination: Ints, child_weight: Floats, child_starts: Ints) -> Ints:
    """The destinations with HEAVIER as each node's heaviest child, the first among equals."""
    firsts = child_starts[:-1]
    tolerance = TIE * np.add.reduceat(child_weight, firsts)
    heaviest = first_least_in_runs(-child_weight, firsts, tolerance) - firsts
    return np.where(destination == HEAVIER, heaviest, destination)
