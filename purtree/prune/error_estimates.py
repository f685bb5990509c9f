"""C4.5's error-based pruning, as Weka's J48 does it."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, cast

import numpy as np
from attrs import evolve, field, frozen

from purtree.engine.context import Entries, SearchContext
from purtree.growth.refit import Recount, branches_of, children_of, redivide, sent_through
from purtree.growth.training import Training, grower_of
from purtree.prediction.table import cut, node_table, refuse_formulas
from purtree.prune.merging import prune_bottom_up
from purtree.prune.risks import node_risks
from purtree.support.arrays import TIE, Floats, Ints, quotient
from purtree.support.checks import check_amount
from purtree.support.trampoline import Recursion, run
from purtree.targets.target import Target
from purtree.traits import Trait, declares
from purtree.tree.node import Branch, Node, as_leaf, with_children
from purtree.tree.stats import ClassStats, S, Stats
from purtree.tree.whole import Tree

_FORGIVEN = 1e-6
_BENEFIT_OF_DOUBT = 0.1 + _FORGIVEN  # in errors, given to the simpler tree


def collapse(tree: Tree[S]) -> Tree[S]:
    """Make a leaf of each subtree that saves no training errors (under 0.001, for classes).

    >>> import purtree as pt
    >>> tree = pt.grow({"x": [1, 1, 2, 2, 2]}, list("aaaab"), pt.cart())
    >>> tree.n_leaves, collapse(tree).n_leaves
    (2, 1)
    """
    errors, table = node_risks(node_table(tree), "error"), node_table(tree)
    forgiven = 1e-3 * _Estimate.of(tree, 0.25).typical_cost if tree.classes else TIE * errors
    return cut(tree, table.subtree_sums(errors * table.is_leaf) >= errors - forgiven)


@declares(Trait.NEEDS_CLASSES | Trait.NEEDS_NO_ROWS | Trait.RAISES_SUBTREES)
def pessimistic(
    tree: Tree[ClassStats],
    training: Training[ClassStats] | None = None,
    *,
    confidence: float = 0.25,
    raising: bool = True,
) -> Tree[ClassStats]:
    """Prune by an upper confidence limit on each leaf's errors. A lower `confidence` prunes more.

    With `raising`, a branch may also be replaced by its heaviest child, given all its rows. That
    takes the rows, so without `training` nothing is raised. Weights are read as counts.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.penguins(), "species", pt.cart())
    >>> [pessimistic(tree, confidence=level).n_leaves for level in (0.25, 0.001)]
    [9, 6]
    """
    refuse_formulas(tree, "Pessimistic pruning")
    if not tree.classes:
        raise ValueError(
            "Pessimistic pruning counts errors, so it needs classes. Use cross_validated."
        )
    check_amount("confidence", confidence, most=0.5)
    if confidence == 0:
        raise ValueError("confidence=0 is out of range: give a number above 0, up to 0.5.")
    estimate = _Estimate.of(tree, confidence)
    if training is None or not raising:
        as_leaf = np.array(estimate.as_leaves(node_table(tree).nodes))
        return prune_bottom_up(tree, as_leaf, lambda leaf, below: leaf <= below + _BENEFIT_OF_DOUBT)
    grower = grower_of(tree, training)
    context, entries = grower.context, grower.root().entries
    is_forced = bool(node_table(tree).is_forced[0])
    ((root, _),) = run(_pruned(context, estimate, [tree.root], entries, is_forced))
    if context.missing == "surrogate":  # so that each leaf counts the rows that reach it
        (root,) = sent_through(context, [root], entries, Recount(as_predicted=True))
    return evolve(tree, root=cast("Node[ClassStats]", root))


@declares(Trait.NEEDS_CLASSES | Trait.NEEDS_NO_ROWS | Trait.RAISES_SUBTREES)
def error_based(
    tree: Tree[ClassStats],
    training: Training[ClassStats] | None = None,
    *,
    confidence: float = 0.25,
    raising: bool = True,
) -> Tree[ClassStats]:
    """J48's pruning: `collapse`, then `pessimistic`.

    >>> import purtree as pt
    >>> tree = pt.grow(pt.datasets.penguins(), "species", pt.cart())
    >>> tree.n_leaves, error_based(tree).n_leaves
    (15, 9)
    """
    return pessimistic(collapse(tree), training, confidence=confidence, raising=raising)


def extra_errors(weight: Floats, errors: Floats, confidence: float) -> Floats:
    """U(N, E): what the upper confidence limit adds to E errors among N."""
    z = NormalDist().inv_cdf(1 - confidence)

    def normal_limit(errors: Floats) -> Floats:
        # Written with the rows multiplied through, so that no tiny weight is squared.
        seen = np.minimum(errors + 0.5, weight)
        spread = z * np.sqrt(seen * (1 - seen / weight) + z * z / 4)
        limit = (seen + z * z / 2 + spread) * (weight / (weight + z * z))
        return np.where(errors + 0.5 >= weight, np.maximum(weight - errors, 0), limit - errors)

    with_none = -weight * np.expm1(math.log(confidence) / weight)
    with_one = normal_limit(np.ones_like(errors))
    return np.where(errors < 1, with_none + errors * (with_one - with_none), normal_limit(errors))


@frozen(eq=False)
class _Estimate:
    """The pessimistic errors of leaves.

    Under costs, the errors seen count at their cost, and the extra ones at the mean cost of
    wrongly giving the leaf's answer. The result is in units of the typical mistake.
    """

    target: Target[Any]
    confidence: float
    cost_by_answer: Floats
    typical_cost: float
    # The estimates of subtrees that have been pruned, by identity, with the subtrees kept alive.
    known: dict[int, tuple[Node[Stats], float]] = field(factory=dict)

    @staticmethod
    def of(tree: Tree[Stats], confidence: float) -> "_Estimate":
        table = node_table(tree)
        target = evolve(table.target, cutoff=None)  # the estimate is of a leaf's fewest errors
        if tree.costs is None:
            return _Estimate(target, confidence, np.ones(len(tree.classes)), 1.0)
        prior = table.figures[0] / table.weight[0]
        by_answer = quotient(prior @ np.array(tree.costs), 1 - prior)
        return _Estimate(target, confidence, by_answer, float(prior @ by_answer) or 1.0)

    def as_leaves(self, nodes: Sequence[Node[Stats]]) -> list[float]:
        counts, costs = self.target.figures([node.stats for node in nodes]), self.target.costs
        weight = counts.sum(axis=1)
        leaf = np.arange(len(nodes))
        answer = cast("Ints", self.target.decide(counts / weight[:, None]))
        errors = weight - counts[leaf, answer]
        seen = errors if costs is None else (counts @ np.array(costs))[leaf, answer]
        extra = extra_errors(weight, errors, self.confidence) * self.cost_by_answer[answer]
        estimates: list[float] = ((seen + extra) / self.typical_cost).tolist()
        return estimates

    def as_subtrees(self, forest: Sequence[Node[Stats]]) -> list[float]:
        totals, leaves, owners = [0.0] * len(forest), list[Node[Stats]](), []
        for number, root in enumerate(forest):
            waiting = [root]
            while waiting:
                if id(node := waiting.pop()) in self.known:
                    totals[number] += self.known[id(node)][1]
                elif isinstance(node, Branch):
                    waiting += node.children
                else:
                    leaves.append(node)
                    owners.append(number)
        for number, estimate in zip(owners, self.as_leaves(leaves) if leaves else (), strict=True):
            totals[number] += estimate
        return totals


def _pruned(
    context: SearchContext,
    estimate: _Estimate,
    forest: list[Node[Stats]],
    entries: Entries,
    is_forced: bool = False,
) -> Recursion[list[tuple[Node[Stats], float]]]:
    """The subtrees of one depth, pruned with raising, and their estimated errors."""
    results: list[tuple[Node[Stats], float]]
    results = list(zip(map(as_leaf, forest), estimate.as_leaves(forest), strict=True))
    # A subtree that was pruned before it was raised, and gained no rows, would come out the same.
    pairs = zip(forest, results, strict=True)
    results = [estimate.known.get(id(node), leaf) for node, leaf in pairs]
    asking, branches = branches_of([as_leaf(n) if id(n) in estimate.known else n for n in forest])
    if not branches:
        return results
    entries = entries.select(asking)[0]
    division = redivide(context, branches, entries)
    listed = children_of(branches, division)
    below = list(zip(listed, estimate.as_leaves(listed), strict=True))
    places = division.children.places
    parts = division.parts(len(context.rows), branches_of(listed)[0])
    descents = [partial(division.descend, part) for part in parts]
    # In a deep tree every depth waits here at once, so each keeps as little as it can.
    entries = evolve(entries, row=entries.row.astype(np.min_scalar_type(len(context.rows))))
    del division
    for part in parts:
        subtrees = [listed[place] for place in part.tolist()]
        pruned = yield _pruned(context, estimate, subtrees, descents.pop(0)().entries)
        for place, outcome in zip(part.tolist(), pruned, strict=True):
            below[place] = outcome
    entries = evolve(entries, row=entries.row.astype(np.intp))
    in_order = iter([below[child] for child in places.tolist()])
    kept: list[tuple[Branch[Stats], float]] = []
    for branch in branches:
        children, errors = zip(*(next(in_order) for _ in branch.children), strict=True)
        kept.append((with_children(branch, children), sum(errors)))

    if is_forced:  # the root stays, whatever its estimate
        return list(kept)
    raised = _raised(context, estimate, [branch for branch, _ in kept], entries)
    again = []
    for number, (place, subtree) in enumerate(zip(asking.tolist(), kept, strict=True)):
        if_leaf = results[place][1]
        if_raised = raised[number][1] if number in raised else if_leaf
        if if_leaf > min(subtree[1], if_raised) + _BENEFIT_OF_DOUBT:
            results[place] = subtree
            if if_raised <= subtree[1] + _BENEFIT_OF_DOUBT:
                again.append(number)
    if again:
        rows = entries.select(np.array(again))[0]
        repruned = yield _pruned(context, estimate, [raised[number][0] for number in again], rows)
        for number, outcome in zip(again, repruned, strict=True):
            results[asking[number]] = outcome
    estimate.known.update((id(outcome[0]), outcome) for outcome in results)
    return results


def _raised(
    context: SearchContext, estimate: _Estimate, branches: list[Branch[Stats]], entries: Entries
) -> dict[int, tuple[Node[Stats], float]]:
    """Each branch's heaviest child, unless that is a leaf, given all the branch's rows."""
    numbers, heaviest = branches_of([_last_heaviest(branch) for branch in branches])
    if not heaviest:
        return {}
    forest = sent_through(context, heaviest, entries.select(numbers)[0])
    charged = zip(forest, estimate.as_subtrees(forest), strict=True)
    return dict(zip(numbers.tolist(), charged, strict=True))


def _last_heaviest(branch: Branch[Stats]) -> Node[Stats]:
    most = max(child.stats.weight for child in branch.children)
    return [child for child in branch.children if child.stats.weight >= most - _FORGIVEN][-1]
