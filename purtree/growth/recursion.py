"""The algorithm: `textbook/recursion.py`, but for all the nodes of one depth at once."""

from collections.abc import Callable
from typing import TypeAlias

from purtree.growth.frontier import Batch, Choices, Frontier, Summary
from purtree.growth.grown import Branches, Layer
from purtree.growth.position import Position
from purtree.support.arrays import Bools
from purtree.support.trampoline import Recursion

# Says which nodes of a frontier become leaves without a search.
MustStop: TypeAlias = Callable[[Summary, Position], Bools]
# Says which nodes of a batch split, and by which splits.
Choose: TypeAlias = Callable[[Batch, Position], Choices]


def grow_frontier(
    frontier: Frontier, position: Position, must_stop: MustStop, choose: Choose
) -> Recursion[Layer]:
    """The subtrees of a frontier's nodes. Read `(yield f(...))` as the recursive call `f(...)`."""
    summary = frontier.summary()
    searched = (~must_stop(summary, position)).nonzero()[0]
    if not len(searched):
        return Layer(summary.totals)

    batch = frontier.batch(summary, searched)
    del frontier  # frees the sorted rows of the depth above
    choices = choose(batch, position.take(searched))
    if not len(choices.node):
        return Layer(summary.totals)

    parents = searched.take(choices.node)
    children, parts, frontiers = batch.divide(choices)
    del batch  # or a deep tree would hold the sorted rows of every depth at once
    below = []
    for part in position.below(*children.descent_from(parents), parts):  # usually one part
        below.append((yield grow_frontier(next(frontiers), part, must_stop, choose)))
    return Layer(
        summary.totals, Branches(parents, choices.questions, choices.gain, children), below
    )
