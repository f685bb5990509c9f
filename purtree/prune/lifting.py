"""The adapter from `Tree -> Tree` functions to a recipe's `prune=`."""

from collections.abc import Callable

from toolz import curry

from purtree.growth.recipe import Pruner
from purtree.growth.training import Training
from purtree.support.by_value import snapshot
from purtree.traits import Trait, declares
from purtree.tree.stats import S
from purtree.tree.whole import Tree


def lift(prune: Callable[[Tree[S]], Tree[S]]) -> Pruner[S]:
    """A pruner for a recipe, from a function that needs only the tree.

    >>> import purtree as pt
    >>> from functools import partial
    >>> recipe = pt.cart(prune=lift(partial(pt.prune.to_leaves, n=3)))
    >>> pt.fit(pt.datasets.penguins(), "species", recipe).n_leaves
    3
    """
    return curry(_ignoring_training, prune=snapshot(prune))


@declares(Trait.NEEDS_NO_ROWS)
def _ignoring_training(
    tree: Tree[S], training: Training[S], *, prune: Callable[[Tree[S]], Tree[S]]
) -> Tree[S]:
    return prune(tree)
