"""The grower: it takes all the nodes of one depth, and returns all that grows from them.

`textbook/recursion.py` is the same algorithm for one node at a time. Read that first.
"""

from collections.abc import Callable
from functools import reduce
from typing import Protocol

import numpy as np

from purtree.growth.choosing import Choices, Decision, needs_only_winners
from purtree.growth.drawing import Place
from purtree.growth.grown import Branching, Children, Layer
from purtree.growth.recipe import Recipe
from purtree.growth.summary import Summary, stopping_rules
from purtree.support.arrays import Bools, Ints
from purtree.support.progress import ProgressRange
from purtree.support.trampoline import Recursion
from purtree.tree.stats import Stats


class Frontier(Protocol):
    """The nodes of one depth, wherever their rows are kept."""

    def summary(self) -> Summary: ...

    def batches(self, nodes: Ints) -> list[Ints]:
        """These nodes in groups small enough to search at once."""

    def open(self, summary: Summary, nodes: Ints) -> "Batch": ...


class Batch(Protocol):
    """Some nodes of a frontier, ready to be searched."""

    def decide(self, recipe: Recipe[Stats], place: Place, *, winners_only: bool) -> Decision:
        """With `winners_only`, only each node's highest gain need be true."""

    def divide(self, choices: Choices) -> tuple[Children, list[Callable[[], Frontier]]]:
        """The children come in one frontier, or if that would be too large, in several."""


class Watcher(Protocol):
    """Is shown the working at one frontier."""

    def stopped(self, summary: Summary, stops: dict[str, Bools]) -> None: ...

    def searched(self, nodes: Ints, batch: Batch, decision: Decision) -> None: ...

    def below(self, nodes: Ints, children: Children, first: int) -> "Watcher":
        """The watcher of the children, from the place `first` on."""


def grow_frontier(
    frontier: Frontier,
    recipe: Recipe[Stats],
    place: Place,
    progress: ProgressRange | None = None,
    watcher: Watcher | None = None,
) -> Recursion[Layer]:
    summary = frontier.summary()
    stops = stopping_rules(summary, recipe, place.depth)
    if watcher:
        watcher.stopped(summary, stops)
    pending = frontier.batches((~reduce(np.logical_or, stops.values())).nonzero()[0])
    branchings = []
    for number, nodes in enumerate(pending):
        batch = frontier.open(summary, nodes)
        if number == len(pending) - 1:
            del frontier  # or every depth would keep its row order alive
        choices = _choices(batch, nodes, recipe, place.take(nodes), watcher)
        if not len(choices.node):
            continue
        splitting, (children, parts) = nodes.take(choices.node), batch.divide(choices)
        del batch
        share = progress and progress.piece(number, len(pending))
        rest = share and _advance(share, summary, recipe, place.depth)
        n_parts = len(parts)
        below = []
        n_done, places = 0, place.take(splitting).below(children)
        for part in range(n_parts):
            watching = watcher and watcher.below(splitting, children, n_done)
            reporting = rest and rest.piece(part, n_parts)
            layer = yield grow_frontier(
                parts.pop(0)(), recipe, places.take(slice(n_done, None)), reporting, watching
            )
            below.append(layer)
            n_done += len(layer.totals.weight)
        branchings.append(Branching(splitting, choices.questions, choices.gain, children, below))
    return Layer(summary.totals, branchings)


def _choices(
    batch: Batch, nodes: Ints, recipe: Recipe[Stats], place: Place, watcher: Watcher | None
) -> Choices:
    decision = batch.decide(
        recipe, place, winners_only=not watcher and needs_only_winners(recipe.select)
    )
    if watcher:
        watcher.searched(nodes, batch, decision)
    return decision.choices


def _advance(
    progress: ProgressRange, summary: Summary, recipe: Recipe[Stats], depth: int
) -> ProgressRange:
    """Report one depth done, of as many as halving the largest node would take."""
    depths_left = max(float(np.log2(summary.n_entries.max())), 2.0)
    if recipe.max_depth is not None:
        depths_left = min(depths_left, recipe.max_depth - depth)
    progress.advance(1 / depths_left)
    return progress.part(1 / depths_left, 1)
