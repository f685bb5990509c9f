"""ID3, C4.5 and CART as the books give them: one recursion, and a few parts that differ.

The notation is that of Li Hang, Statistical Learning Methods, chapter 5. D is the rows that reach a
node, and a question about a feature A divides D into parts Dᵢ. A `Row` has its features in `row.x`,
and its class or number in `row.y`. A `Column` has a `name` and, if it is a category, its `levels`.

The `PlainTable` does the bookkeeping: it checks the columns `X`, turns them into rows, and makes
the nodes. A leaf answers with the commonest class of its rows, or with their mean. `S` is the type
of what a node remembers of its rows. `compose_left(f, g)` is the function that applies f, then g.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from toolz import groupby

from purtree.criteria import entropy, gini, squared_error
from purtree.support.arrays import TIE, halfway
from purtree.support.checks import check_amount
from purtree.support.composition import compose_left
from purtree.support.trampoline import within_pythons_depth
from purtree.tree.node import Node
from purtree.tree.plain_table import Columns, PlainTable, Rows
from purtree.tree.schema import Column
from purtree.tree.splits import Groups, Split, Threshold
from purtree.tree.stats import ClassStats, RegressionStats, S
from purtree.tree.whole import Tree

Questions = Iterator[tuple[Split, list[Rows]]]  # each question, with the parts Dᵢ that it makes


class Candidate(NamedTuple):
    split: Split
    parts: list[Rows]
    gain: float
    tolerance: float  # scores that are closer than this differ only by rounding, so they tie


class Algorithm(NamedTuple):
    impurity: Callable[[Rows], float]  # H(D), which is 0 when the rows all have one target
    split_category: Callable[[Rows, Column], Questions]  # lists the questions about a category
    narrow: Callable[[list[Candidate]], list[Candidate]]  # drops the worse; the first kept wins
    epsilon: float  # the least gain for which a node is split


def grow(algorithm: Algorithm, table: PlainTable[S], rows: Rows) -> Node[S]:
    """The subtree for the rows D: the book's algorithm 5.2, with its parts left open."""
    leaf = table.leaf(rows, algorithm.impurity(rows))
    if len(set(targets(rows))) == 1:
        return leaf

    # Find the best question about each feature, and then choose among the features. The book
    # strikes out a category once it is used. Here its one remaining level offers no question.
    by_feature = (highest_gain(candidates(algorithm, rows, feature)) for feature in table.features)
    chosen = algorithm.narrow([best[0] for best in by_feature if best])
    if not chosen or chosen[0].gain < algorithm.epsilon - chosen[0].tolerance:
        return leaf

    split, parts, gain, _ = chosen[0]
    return table.branch(leaf, split, [grow(algorithm, table, part) for part in parts], gain)


def candidates(algorithm: Algorithm, rows: Rows, feature: Column) -> list[Candidate]:
    """Every question about a feature that divides D, with its gain g(D, A) = H(D) − H(D|A)."""
    before = algorithm.impurity(rows)

    def after(parts: list[Rows]) -> float:
        """H(D|A) = Σ |Dᵢ|/|D| · H(Dᵢ)"""
        return sum(len(part) / len(rows) * algorithm.impurity(part) for part in parts)

    splitter = algorithm.split_category if feature.levels else by_threshold
    return [
        Candidate(split, parts, gain=before - after(parts), tolerance=TIE * before)
        for split, parts in splitter(rows, feature)
        if len(parts) > 1 and all(parts)
    ]


# What the criteria measure. For shares p, `entropy` is −Σ p log₂ p, and `gini` is 1 − Σ p².
# For numbers y, `squared_error` is the mean of (y − ȳ)².


def targets(rows: Rows) -> list[float]:
    return [row.y for row in rows]


def class_shares(rows: Rows) -> list[float]:
    return [count / len(rows) for count in Counter(targets(rows)).values()]


# Splitters list the questions that can be asked about one feature.


def by_level(rows: Rows, feature: Column) -> Questions:
    """One question, with a branch for each level in D.

    At prediction, a row of any other level stops at this node, and takes the node's own answer.
    """
    part_of = groupby(lambda row: row.x[feature.name], rows)
    levels = [level for level in feature.levels if level in part_of]
    split = Groups(feature.name, tuple((level,) for level in levels), unseen="stop")
    yield split, [part_of[level] for level in levels]


def by_one_level(rows: Rows, feature: Column) -> Questions:
    """Is A = a? There is one question for each level a. `unseen="last"` sends the rest to "no"."""
    for level in feature.levels:
        yes = [row for row in rows if row.x[feature.name] == level]
        no = [row for row in rows if row.x[feature.name] != level]
        yield Groups(feature.name, ((level,), ()), unseen="last"), [yes, no]


def by_threshold(rows: Rows, feature: Column) -> Questions:
    """Is A ≤ t? There is a threshold t halfway between each two neighbouring values in D."""
    values = np.unique([float(row.x[feature.name]) for row in rows])
    for threshold in halfway(values[:-1], values[1:]).tolist():
        yes = [row for row in rows if row.x[feature.name] <= threshold]
        no = [row for row in rows if row.x[feature.name] > threshold]
        yield Threshold(feature.name, threshold), [yes, no]


# Each rule returns the candidates that it keeps, in order, so that the first column wins a tie.


def highest(score: Callable[[Candidate], float], among: list[Candidate]) -> list[Candidate]:
    top = max(map(score, among), default=0)
    return [each for each in among if score(each) >= top - each.tolerance]


def gain_ratio(candidate: Candidate) -> float:
    """g(D, A) / H_A(D), where H_A(D) is the entropy of the parts' sizes."""
    sizes = [len(part) for part in candidate.parts]
    return candidate.gain / entropy([size / sum(sizes) for size in sizes])


highest_gain = partial(highest, lambda candidate: candidate.gain)
highest_gain_ratio = partial(highest, gain_ratio)


def positive_gain(among: list[Candidate]) -> list[Candidate]:
    return [each for each in among if each.gain > each.tolerance]


def above_average_gain(among: list[Candidate]) -> list[Candidate]:
    """Without this rule, a lopsided split could win on the ratio while it gains almost nothing."""
    total = sum(each.gain for each in among)
    return [each for each in among if each.gain >= total / len(among) - each.tolerance]


# The algorithms. None of them prunes: see `pruning.py`.


def id3(X: Columns, y: str, *, epsilon: float = 0) -> Tree[ClassStats]:
    """Quinlan's ID3: a branch for each level of the feature with the highest information gain.

    `X` maps names to complete columns, and `y` names the target among them. A number is split in
    two at a threshold. A node becomes a leaf if the winner's gain is 0, or is below `epsilon`.

    >>> import purtree as pt
    >>> id3(pt.datasets.weather(), "play").root.split.feature
    'outlook'
    """
    narrow = compose_left(positive_gain, highest_gain)
    algorithm = Algorithm(compose_left(class_shares, entropy), by_level, narrow, epsilon)
    return whole_tree(algorithm, PlainTable.of(X, y, ClassStats, "entropy"))


def c45(X: Columns, y: str, *, epsilon: float = 0) -> Tree[ClassStats]:
    """Quinlan's C4.5: as `id3`, but by the gain ratio, which holds back features of many levels.

    Only features of at least average gain compete. `epsilon` limits the gain, and not its ratio.
    """
    narrow = compose_left(positive_gain, above_average_gain, highest_gain_ratio)
    algorithm = Algorithm(compose_left(class_shares, entropy), by_level, narrow, epsilon)
    return whole_tree(algorithm, PlainTable.of(X, y, ClassStats, "entropy"))


def cart(X: Columns, y: str, *, epsilon: float = 0) -> Tree[ClassStats]:
    """Breiman's CART: always two branches, by Gini. Unlike `id3`, it splits at a gain of 0 too."""
    algorithm = Algorithm(compose_left(class_shares, gini), by_one_level, highest_gain, epsilon)
    return whole_tree(algorithm, PlainTable.of(X, y, ClassStats, "gini"))


def cart_regression(X: Columns, y: str, *, epsilon: float = 0) -> Tree[RegressionStats]:
    """Breiman's CART for a numeric target: as `cart`, but by the squared error."""
    algorithm = Algorithm(compose_left(targets, squared_error), by_one_level, highest_gain, epsilon)
    return whole_tree(algorithm, PlainTable.of(X, y, RegressionStats, "squared_error"))


def whole_tree(algorithm: Algorithm, table: PlainTable[S]) -> Tree[S]:
    check_amount("epsilon", algorithm.epsilon)
    with within_pythons_depth():  # a tree hundreds of nodes deep gets a clear error
        return table.tree(root=grow(algorithm, table, table.rows))
