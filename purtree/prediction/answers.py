"""What nodes answer: class shares or a mean, and the label that follows from them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from purtree.support.arrays import TIE, Floats, Ints, first_best
from purtree.tree.schema import Label
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import CostMatrix, Tree, derived


def counts_of(stats: Sequence[Stats]) -> Floats:
    """Class weights, `[node, class]`."""
    return np.array([s.counts for s in stats if isinstance(s, ClassStats)])


def node_weights(tree: Tree[Stats]) -> Floats:
    """The weight of each node, in the outline's order."""
    return derived(tree, _node_weights)


def node_answers(tree: Tree[Stats]) -> Floats:
    """Class shares `[node, class]`, or means `[node, 1]`, in the outline's order."""
    return derived(tree, _node_answers)


def decide(shares: Floats, costs: CostMatrix | None) -> Ints:
    """For shares `[..., class]`, the class of least expected cost: the first among equals."""
    if costs is None:
        return first_best(shares, TIE)
    expected = shares @ np.array(costs)
    return first_best(-expected, TIE * expected.max(axis=-1, keepdims=True))


def label_array(classes: tuple[Label, ...]) -> NDArray[np.generic]:
    """The classes in an array that gives them back unchanged."""
    if len({type(label) for label in classes}) == 1 and isinstance(classes[0], int | float):
        native = np.array(classes)
        if all(type(item) is type(classes[0]) for item in native.tolist()):
            return native
    return np.array(classes, dtype=object)


def _node_weights(tree: Tree[Stats]) -> Floats:
    return np.array([node.stats.weight for node in tree._outline.nodes])


def _node_answers(tree: Tree[Stats]) -> Floats:
    stats = [node.stats for node in tree._outline.nodes]
    if tree.classes:
        return counts_of(stats) / node_weights(tree)[:, None]
    means = np.array([s.mean for s in stats if isinstance(s, RegressionStats)])
    return (
        means + shifts(tree, means, np.array([tree.shrinkage]))[0] if tree.shrinkage else means
    )[:, None]


def shifts(tree: Tree[Stats], means: Floats, strengths: Floats) -> Floats:
    """What shrinking adds to each node's mean, `[strength, node]`."""
    parent, depth = np.array(tree._outline.parent), np.array(tree._outline.depth)
    held_back = strengths[:, None] / (strengths[:, None] + node_weights(tree)[parent])
    shift: Floats = (means[parent] - means) * held_back
    shift[:, 0] = 0
    for first, stop in pairwise(depth.searchsorted(np.arange(1, depth[-1] + 2)).tolist()):
        shift[:, first:stop] += shift[:, parent[first:stop]]
    return shift
