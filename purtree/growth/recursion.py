"""The grower: it takes all the nodes of one depth, and returns their finished subtrees.

`textbook/recursion.py` is the same algorithm for one node at a time. Read that first.
"""

from itertools import pairwise
from typing import Protocol, final

import numpy as np
from attrs import frozen

from purtree.growth.choosing import Choices, Decision, needs_only_winners
from purtree.growth.recipe import Recipe
from purtree.growth.summary import Summary, stopping_rules
from purtree.support.arrays import Bools, Floats, Ints
from purtree.support.bulk import many
from purtree.support.progress import ProgressRange
from purtree.support.trampoline import Recursion
from purtree.tree.node import Branch, Leaf, Node
from purtree.tree.splits import MissingRoute, Split
from purtree.tree.stats import Stats


@final
@frozen(eq=False)
class Children:
    """For each node that splits, its missing route and its run of `places` in the next frontier."""

    routes: list[MissingRoute]
    starts: Ints
    places: Ints


class Frontier(Protocol):
    """The nodes of one depth, wherever their rows are kept."""

    def summary(self) -> Summary: ...

    def batches(self, nodes: Ints) -> list[Ints]:
        """These nodes in groups small enough to search at once."""

    def open(self, summary: Summary, nodes: Ints) -> "Batch": ...


class Batch(Protocol):
    """Some nodes of a frontier, ready to be searched."""

    def decide(self, recipe: Recipe[Stats], *, winners_only: bool) -> Decision:
        """With `winners_only`, only each node's highest gain need be true."""

    def divide(self, choices: Choices) -> tuple[Children, Frontier]: ...


class Watcher(Protocol):
    """Is shown the working at one frontier."""

    def stopped(self, summary: Summary, stops: dict[str, Bools]) -> None: ...

    def searched(self, nodes: Ints, batch: Batch, decision: Decision) -> None: ...

    def below(self, nodes: Ints, children: Children) -> "Watcher": ...


def grow_frontier(
    frontier: Frontier,
    recipe: Recipe[Stats],
    depth: int,
    progress: ProgressRange | None = None,
    watcher: Watcher | None = None,
) -> Recursion[list[Node[Stats]]]:
    summary = frontier.summary()
    stops = stopping_rules(summary, recipe, depth)
    if watcher:
        watcher.stopped(summary, stops)
    pending = frontier.batches((~np.logical_or.reduce(list(stops.values()))).nonzero()[0])
    branches: dict[int, Node[Stats]] = {}
    for number, nodes in enumerate(pending, start=1):
        batch = frontier.open(summary, nodes)
        if number == len(pending):
            del frontier  # or every depth would keep its row order alive
        choices = _choices(batch, nodes, recipe, watcher)
        if not choices.splits:
            continue
        splitting, (children, below) = nodes.take(choices.node), batch.divide(choices)
        share = progress and progress.part((number - 1) / len(pending), number / len(pending))
        rest = share and _advance(share, summary, recipe, depth)
        call = grow_frontier(
            below, recipe, depth + 1, rest, watcher and watcher.below(splitting, children)
        )
        del batch, below
        subtrees = yield call
        branches |= assemble(summary, splitting, choices.splits, choices.gain, children, subtrees)
    return with_leaves(summary, branches)


def _choices(batch: Batch, nodes: Ints, recipe: Recipe[Stats], watcher: Watcher | None) -> Choices:
    decision = batch.decide(recipe, winners_only=not watcher and needs_only_winners(recipe.select))
    if watcher:
        watcher.searched(nodes, batch, decision)
    return decision.choices


def assemble(
    summary: Summary,
    nodes: Ints,
    splits: list[Split],
    gains: Floats,
    children: Children,
    subtrees: list[Node[Stats]],
) -> dict[int, Node[Stats]]:
    """A branch for each of the nodes that split."""
    in_order, numbers = tuple(map(subtrees.__getitem__, children.places.tolist())), nodes.tolist()
    below = [in_order[first:stop] for first, stop in pairwise(children.starts.tolist())]
    stats = list(map(summary.stats.__getitem__, numbers))
    impurity = summary.totals.impurity.take(nodes).tolist()
    branches = many(Branch, stats, impurity, splits, below, children.routes, gains.tolist())
    return dict(zip(numbers, branches, strict=True))


def with_leaves(summary: Summary, branches: dict[int, Node[Stats]]) -> list[Node[Stats]]:
    """Every node of a frontier: these branches, and a leaf for each of the others."""
    stats = summary.stats
    ends = [node for node in range(len(stats)) if node not in branches]
    impurity = summary.totals.impurity.take(ends).tolist()
    leaves = iter(many(Leaf, list(map(stats.__getitem__, ends)), impurity))
    return [branches[node] if node in branches else next(leaves) for node in range(len(stats))]


def _advance(
    progress: ProgressRange, summary: Summary, recipe: Recipe[Stats], depth: int
) -> ProgressRange:
    """Report one depth done, of as many as halving the largest node would take."""
    depths_left = max(float(np.log2(summary.n_entries.max())), 2.0)
    if recipe.max_depth is not None:
        depths_left = min(depths_left, recipe.max_depth - depth)
    progress.advance(1 / depths_left)
    return progress.part(1 / depths_left, 1)
