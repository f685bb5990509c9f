"""A tree as one flat table of children, routes and answers, for every predictor and export."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import cast

import numpy as np
from attrs import evolve, frozen

from purtree.data.errors import DataError
from purtree.data.features import Matrix
from purtree.data.warnings import feed_check
from purtree.prediction.forest import FlatForest
from purtree.prediction.formulas import for_event, formula_values, logistic
from purtree.prediction.monotone import monotone_answers
from purtree.prediction.split_table import MissingRoutes, SplitTable, fallback_of
from purtree.support.arrays import Bools, Floats, Ints, quotient, starts_of
from purtree.targets import target_of
from purtree.tree.formula import Formula
from purtree.tree.meaning import PLAIN
from purtree.tree.node import Branch, Node, as_leaf, with_children
from purtree.tree.schema import Label, Schema, positions_of
from purtree.tree.stats import S, Stats
from purtree.tree.whole import NodePath, Tree, check_tree, derived


def node_table(tree: Tree[Stats]) -> "NodeTable":
    check_tree(tree)
    return derived(tree, NodeTable.of)


@frozen(eq=False, slots=False)
class NodeTable(FlatForest):
    """One tree. Users see a node's *number*, its place in preorder, and never its index.

    At a node with a formula, `answers` and `labels` only sum up the training rows, and `impurity`
    is what the formula leaves unexplained. A row's own answer comes from `answers_at`.
    """

    nodes: list[Node[Stats]]
    shrinkage: float
    monotone: tuple[tuple[str, int], ...]
    formulas: dict[int, Formula]  # by index. Any log odds are those of the class `target.followed`

    @staticmethod
    def of(tree: Tree[Stats]) -> "NodeTable":
        listed, layer, widths = list[Node[Stats]](), [tree.root], []
        while layer:
            listed += layer
            widths.append(len(layer))
            layer = [child for node in layer if type(node) is Branch for child in node.children]
        target = target_of(tree)
        figures = target.figures([node.stats for node in listed])
        answers = _own_answers(listed, target.answers(figures))
        impurity = np.array([node.impurity for node in listed], dtype=np.float64)
        formulas = {index: node.formula for index, node in enumerate(listed) if node.formula}
        if formulas:
            check_formulas_alone(tree, listed)
        for index, formula in formulas.items():
            impurity[index] -= sum(term.gain for term in formula.terms)
            if tree.classes:
                formulas[index] = for_event(formula, tree.classes[target.followed])
        return NodeTable(
            np.array([len(node.children) if type(node) is Branch else 0 for node in listed]),
            starts_of(np.array(widths)),
            tree.schema,
            target,
            figures,
            impurity,
            answers,
            partial(_asked, listed, tree.schema),
            listed,
            tree.shrinkage,
            tree.monotone,
            formulas,
        )

    def answers_at(self, node: Ints, row: Ints, features: Matrix) -> Floats:
        """The answer for each of these rows at the node where it ends, `[row, output]`."""
        answers = self.answers.take(node, axis=0)
        for index, formula in self.final_formulas.items():
            if len(own := (node == index).nonzero()[0]):
                values = formula_values(formula, self.schema, features, row[own])
                answers[own] = self.formula_answers(values)
        return answers

    def formula_answers(self, values: Floats) -> Floats:
        """`[row, output]`, from the values of a formula."""
        if not self.schema.target.levels:
            return values[:, None]
        chance = logistic(values)
        return np.column_stack(
            [1 - chance, chance] if self.target.followed else [chance, 1 - chance]
        )

    @cached_property
    def final_formulas(self) -> dict[int, Formula]:
        """The formulas of the nodes at which a row can end."""
        return {i: formula for i, formula in self.formulas.items() if _can_end(self.nodes[i])}

    @cached_property
    def tested(self) -> tuple[str, ...]:
        """The features that a prediction needs: those of the splits, surrogates and formulas."""
        routes, position = self.routes, positions_of(self.schema)
        asked = set(np.union1d(routes.splits.feature, routes.if_missing.splits.feature).tolist())
        asked |= {position[t.feature] for f in self.final_formulas.values() for t in f.terms}
        return tuple(self.schema.features[feature].name for feature in sorted(asked))

    @cached_property
    def branches(self) -> list[Branch[Stats]]:
        return [node for node in self.nodes if isinstance(node, Branch)]

    @cached_property
    def answers(self) -> Floats:
        answers = self.shrunk_answers(self.shrinkage)
        return monotone_answers(self, answers, self.monotone) if self.monotone else answers

    @cached_property
    def is_pooled(self) -> Bools:
        """Whether a constraint moved each node's answer."""
        return np.asarray((self.answers != self.shrunk_answers(self.shrinkage)).any(axis=1))

    @cached_property
    def overall(self) -> Floats:
        """What all the training rows show together, `[output]`. A teacher's estimate may differ."""
        is_counted = self.target.meaning.kind in ("plain", "estimate")
        return np.asarray(
            (self.target.answers(self.figures[:1]) if is_counted else self.answers)[0]
        )

    @cached_property
    def real_figures(self) -> Floats:
        """The figures of the training rows as they were before any class weights."""
        factors = self.target.class_weights
        return quotient(self.figures, np.array(factors)) if factors else self.figures

    @cached_property
    def labels(self) -> list[Label]:
        labels: list[Label] = self.target.labels(self.predictions).tolist()
        return labels

    @cached_property
    def check_feed(self) -> Callable[[Matrix], None]:
        origin = self.target.origin
        return feed_check(self.schema, self.tested, origin.absent if origin else ())

    @cached_property
    def number(self) -> Ints:
        # A node comes one after its parent, and after the subtrees of its earlier siblings.
        before = starts_of(self.subtree_sums(np.ones(len(self))).astype(np.intp))
        offset = 1 + before[:-1] - before[self.first_child[self.parent]]
        offset[0] = 0
        return self.path_sums(offset.astype(np.float64)).astype(np.intp)

    def path(self, index: int) -> NodePath:
        """The child taken at each step from the root to a node."""
        steps = []
        while index:
            steps.append(self.children(self.parent[index]).index(index))
            index = int(self.parent[index])
        return tuple(steps[::-1])


def cut(tree: Tree[S], to_leaf: Bools) -> Tree[S]:
    """The tree with the marked nodes of its table as leaves, sharing all that is unchanged."""
    table = node_table(tree)
    to_leaf = to_leaf & ~table.is_forced
    below_a_cut = table.path_sums(to_leaf.astype(np.float64)) > to_leaf
    changes = (table.subtree_sums(to_leaf & ~table.is_leaf) > 0) & ~below_a_cut
    built = cast("list[Node[S]]", list(table.nodes))
    for index in reversed(changes.nonzero()[0].tolist()):
        node = built[index]
        if to_leaf[index] or not isinstance(node, Branch):
            built[index] = as_leaf(node)
        else:
            built[index] = with_children(node, tuple(map(built.__getitem__, table.children(index))))
    return tree if built[0] is tree.root else evolve(tree, root=built[0])


def refuse_formulas(tree: Tree[Stats], operation: str, remedy: str = "") -> None:
    """For an operation that takes each node's answer for a constant. The default remedy prunes."""
    if node_table(tree).formulas:
        raise ValueError(
            f"{operation} needs constant answers, but this tree's nodes hold formulas. "
            + (remedy or "To make it smaller, use prune.to_leaves or edit.collapse.")
        )


def check_formulas_alone(tree: Tree[Stats], nodes: Iterable[Node[Stats]]) -> None:
    """What only a tree that was changed by hand could combine with its formulas."""
    others = {
        "costs": tree.costs,
        "shrinkage": tree.shrinkage,
        "monotone constraints": tree.monotone,
        "this kind of target": tree.meaning != PLAIN
        or tree.power
        or len(tree.classes) not in (0, 2),
        "fractional rows": any(isinstance(n, Branch) and n.missing.to == "blend" for n in nodes),
    }
    for other in filter(others.get, others):
        raise DataError(f"A tree cannot have both formulas and {other}. Remove one of the two.")


def _can_end(node: Node[Stats]) -> bool:
    if not isinstance(node, Branch):
        return True
    return "stop" in (node.missing.to, getattr(node.split, "unseen", ""))


def _own_answers(nodes: list[Node[Stats]], by_stats: Floats) -> Floats:
    held = [node.answer for node in nodes]
    if not any(held):
        return by_stats
    pairs = zip(held, by_stats.tolist(), strict=True)
    return np.array([own or plain for own, plain in pairs], dtype=float)


def _asked(nodes: list[Node[Stats]], schema: Schema) -> tuple[SplitTable, MissingRoutes]:
    branches = [node for node in nodes if isinstance(node, Branch)]
    fallback = np.array([fallback_of(branch.missing) for branch in branches], dtype=np.intp)
    routes = MissingRoutes.of(fallback, [branch.missing.surrogates for branch in branches], schema)
    return SplitTable.of([branch.split for branch in branches], schema), routes
