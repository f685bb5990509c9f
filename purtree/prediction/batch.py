"""Predictions for a whole table."""

from typing import overload

import numpy as np
from numpy.typing import NDArray

from purtree.data.features import Matrix, encode_features
from purtree.data.tables import Table, read_table
from purtree.prediction.answers import decide, label_array, node_answers
from purtree.prediction.routing import Visits, arrivals, flat, shortcut
from purtree.support.arrays import Floats, Ints, sum_by
from purtree.support.threads import ALONE, Workers
from purtree.tree.stats import ClassStats, RegressionStats, Stats
from purtree.tree.whole import Tree, check_tree, derived


@overload
def predict(tree: Tree[RegressionStats], X: Table, *, threads: int | None = None) -> Floats: ...
@overload
def predict(tree: Tree[Stats], X: Table, *, threads: int | None = None) -> NDArray[np.generic]: ...
def predict(tree: Tree[Stats], X: Table, *, threads: int | None = None) -> NDArray[np.generic]:
    """Each row's label, of the type that it had in training, or its predicted number.

    Columns are matched by name; those that the tree does not test are ignored. An array must
    have the columns of training. A large table is shared among `threads`, by default the
    usable cores.

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 2, 3]}, ["low", "low", "high"], pt.cart())
    >>> predict(tree, {"x": [0, 9, None]}).tolist()
    ['low', 'high', 'low']
    """
    predicted = predictions(tree, features_for(tree, X), Workers.of(threads))
    if not tree.classes:
        return predicted
    return label_array(tree.classes).take(predicted.astype(np.intp, copy=False))


def predict_proba(tree: Tree[ClassStats], X: Table, *, threads: int | None = None) -> Floats:
    """Class probabilities `[row, class]`, with the columns in the order of `tree.classes`."""
    features = features_for(tree, X)
    if not tree.classes:
        raise TypeError("A regression tree has no class probabilities. Use predict.")
    ending, divided, blended = _endings(tree, features, Workers.of(threads))
    shares = node_answers(tree).take(ending, axis=0)
    shares[divided] = blended
    return shares


def features_for(tree: Tree[Stats], X: Table) -> Matrix:
    check_tree(tree)
    return encode_features(read_table(X), tree.schema, flat(tree).tested)


def predictions(tree: Tree[Stats], features: Matrix, workers: Workers = ALONE) -> Ints | Floats:
    """Each row's class as a position in `tree.classes`, or its number."""
    ending, divided, blended = _endings(tree, features, workers)
    predicted = node_predictions(tree).take(ending)
    predicted[divided] = decide(blended, tree.costs) if tree.classes else blended[:, 0]
    return predicted


def node_predictions(tree: Tree[Stats]) -> Ints | Floats:
    """What each node of the outline predicts: a position in `tree.classes`, or a number."""
    return derived(tree, _node_predictions)


def undivided_endings(tree: Tree[Stats], features: Matrix) -> Ints:
    """The node at which each row ends, or first divides."""
    ending = shortcut(tree, features, ALONE)
    _go_on_undivided(tree, features, ending)
    return ending


def _go_on_undivided(tree: Tree[Stats], features: Matrix, node: Ints) -> Ints:
    """Move each row's node on as far as the whole row goes, and give the rows left at a branch."""
    is_branch = flat(tree).junctions.question >= 0
    row = is_branch.take(node).nonzero()[0]
    for visits in arrivals(tree, features, Visits(row, node[row]), divide=False):
        node[visits.row] = visits.node
    return row.compress(is_branch.take(node[row]))


def _node_predictions(tree: Tree[Stats]) -> Ints | Floats:
    answers = node_answers(tree)
    return decide(answers, tree.costs) if tree.classes else answers[:, 0]


def _endings(tree: Tree[Stats], features: Matrix, workers: Workers) -> tuple[Ints, Ints, Floats]:
    """Each row's last undivided node, the rows that end above a leaf, and their blended answers."""
    ending, answers = shortcut(tree, features, workers), node_answers(tree)
    divided = _go_on_undivided(tree, features, ending)
    blended = np.zeros((len(divided), answers.shape[1]))
    for visits in arrivals(tree, features, Visits(divided, ending[divided]), divide=True):
        place = divided.searchsorted(visits.row)
        first, stop = place.min(), place.max() + 1
        for column, answer in enumerate(answers.T):
            parts = answer.take(visits.node) * visits.shares()
            blended[first:stop, column] += sum_by(place - first, parts, stop - first)
    return ending, divided, blended
