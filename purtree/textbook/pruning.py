"""Pruning by cost-complexity, as in Li Hang, Statistical Learning Methods, sections 5.4 and 5.5.

A fully grown tree fits its training rows too well. So each leaf is given a price α, and the best
subtree is the one of least cost C_α(T) = C(T) + α |T|. C(T) measures how badly the leaves fit the
training rows, and |T| counts the leaves. Tₜ is the subtree that grows from the node t. A `Branch`
is a node that has children.

No rows are needed, since each node remembers its number of rows Nₜ, as `node.stats.weight`, and
their impurity Hₜ. Two functions do all the walking, both from the leaves up to the root:

- `fold(node, leaf, branch)` reduces a subtree to one value. It calls `leaf` on each leaf, and
  `branch` on each other node, together with the values of that node's children.
- `transform(tree, f)` makes a new tree. It calls `f` on each node, once the node's children have
  been transformed, and puts the result in the node's place.
"""

from collections.abc import Iterator
from functools import partial
from typing import Generic, final

from attrs import frozen

from purtree.support import layout
from purtree.support.arrays import TIE
from purtree.support.checks import check_amount
from purtree.tree.node import Branch, Leaf, Node, as_leaf
from purtree.tree.stats import S, S_co, Stats
from purtree.tree.whole import Tree, check_tree, fold, nodes, transform


def risk_as_leaf(node: Node[Stats]) -> float:
    """C(t) = Nₜ Hₜ: how badly the node would fit its rows, if it were a leaf."""
    return node.stats.weight * node.impurity


def risk_of_leaves(node: Node[Stats]) -> float:
    """C(Tₜ): the sum of Nₜ Hₜ over the leaves of the node's subtree."""
    return fold(node, risk_as_leaf, lambda branch, below: sum(below))


def count_leaves(node: Node[Stats]) -> int:
    """|Tₜ|"""
    return fold(node, lambda leaf: 1, lambda branch, below: sum(below))


def cost(node: Node[Stats], alpha: float) -> float:
    """C_α(Tₜ) = C(Tₜ) + α |Tₜ|"""
    return risk_of_leaves(node) + alpha * count_leaves(node)


def at_most(first: float, second: float) -> bool:
    """first ≤ second, where two numbers that differ only by rounding are equal."""
    return first <= second + TIE * abs(second)


def retract(tree: Tree[S], alpha: float) -> Tree[S]:
    """Algorithm 5.4: sibling leaves retract into their parent if C_α does not rise, repeatedly.

    It weighs only one split at a time. So a poor split stays whenever a good split below it stays,
    even where the two together are not worth their leaves. `prune.cost_complexity` finds the best
    subtree.

    >>> import purtree as pt
    >>> melons = pt.textbook.id3(pt.datasets.watermelon(), "好瓜")
    >>> retract(melons, 1.4).n_leaves, pt.prune.cost_complexity(melons, 1.4).n_leaves
    (8, 6)
    """
    check_is_as_in_the_book(tree)
    check_amount("alpha", alpha)

    # The rest of the tree costs the same either way, so only this node's share is compared.
    def retracted(node: Node[S]) -> Node[S]:
        if isinstance(node, Leaf) or not all(isinstance(child, Leaf) for child in node.children):
            return node
        return as_leaf(node) if at_most(cost(as_leaf(node), alpha), cost(node, alpha)) else node

    return transform(tree, retracted)  # a new leaf may retract again, when its parent's turn comes


def g(branch: Branch[Stats]) -> float:
    """g(t) = (C(t) − C(Tₜ)) / (|Tₜ| − 1): the risk that the subtree saves for each leaf it adds.

    At α = g(t), the subtree and a single leaf have the same cost. At a higher α, the leaf is
    cheaper. The branch of least g(t) is the *weakest link*: the first to go as α rises.
    The book also writes g for the information gain, which is another quantity.
    """
    if at_most(risk_as_leaf(branch), risk_of_leaves(branch)):  # it saves nothing
        return 0.0
    return (risk_as_leaf(branch) - risk_of_leaves(branch)) / (count_leaves(branch) - 1)


def cut_if_weak(alpha: float, node: Node[S]) -> Node[S]:
    return as_leaf(node) if isinstance(node, Branch) and at_most(g(node), alpha) else node


@final
@frozen
class PruningStep(Generic[S_co]):
    """`tree` is the smallest subtree of least cost, from `alpha` up to the next step's `alpha`.

    `g` maps the number of each branch to its g(t). The nodes of each step's tree are numbered from
    0, depth first: the root, then all of its first child's subtree, and so on.
    """

    alpha: float
    tree: Tree[S_co]
    g: dict[int, float]


def steps_from(tree: Tree[S]) -> Iterator[PruningStep[S]]:
    """Cut the weakest links, work out g(t) afresh, and repeat until only the root is left."""
    alpha = 0.0
    while True:
        # Links that tie are cut together. A cut brings no other g(t) down to α.
        tree = transform(tree, partial(cut_if_weak, alpha))
        links = {t: g(node) for t, node in enumerate(nodes(tree)) if isinstance(node, Branch)}
        yield PruningStep(alpha, tree, links)
        if not links:
            return
        alpha = min(links.values())


def weakest_links(tree: Tree[S]) -> "PruningSteps[S]":
    """Algorithm 5.7 (Breiman et al., 1984): the best subtree for every α, from 0 upward.

    Step 0 cuts only the branches that save nothing. Each later subtree lies within the one before,
    and the last is the root alone. The algorithm ends by choosing one of them on held-out rows,
    which `prune.cross_validated` does.

    >>> import purtree as pt
    >>> tree = pt.textbook.cart_regression({"x": [1, 2, 3, 4], "y": [0, 2, 10, 12]}, "y")
    >>> [(step.alpha, step.tree.n_leaves, step.g) for step in weakest_links(tree)]
    [(0.0, 4, {0: 34.666666666666664, 1: 2.0, 4: 2.0}), (2.0, 2, {0: 100.0}), (100.0, 1, {})]
    """
    check_is_as_in_the_book(tree)
    return PruningSteps(steps_from(tree))


class PruningSteps(tuple[PruningStep[S_co], ...]):
    """A tuple of steps. It prints as a table, with a row for each branch of each step's tree."""

    def __str__(self) -> str:
        header = ["step", "alpha", "leaves", "t", "feature", "C(t)", "C(Tₜ)", "|Tₜ|", "g(t)", ""]
        rows: list[list[str | float]] = []
        for k, step in enumerate(self):
            of_step: list[str | float] = [k, step.alpha, step.tree.n_leaves]
            for t, node in enumerate(nodes(step.tree)):
                if isinstance(node, Branch):
                    terms = risk_as_leaf(node), risk_of_leaves(node), count_leaves(node), step.g[t]
                    mark = "← weakest" if at_most(step.g[t], min(step.g.values())) else ""
                    rows.append([*of_step, t, node.split.feature, *terms, mark])
                    of_step = ["", "", ""]
        return layout.table(header, [*rows, [*of_step, *[""] * 7]])  # the last step has no branch

    __repr__ = __str__


def check_is_as_in_the_book(tree: Tree[Stats]) -> None:
    check_tree(tree)
    has_formulas = any(node.formula for node in nodes(tree))
    if option := "costs=" if tree.costs else "max_terms=" if has_formulas else "":
        raise ValueError(
            f"This tree was grown with {option}, which the book's C(t) leaves out. "
            "Use prune.cost_complexity or prune.path."
        )
