"""Laws of pruners. What a pruner takes after the tree decides which laws apply."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import pairwise, product
from operator import ne
from typing import Any, TypeAlias

import numpy as np
from attrs import astuple, evolve, fields_dict

from purtree import prune
from purtree.growth.training import Training
from purtree.laws.checking import expect, law_of, laws_among, once, scope_of
from purtree.laws.pruner_trials import (
    STYLES,
    AnyPruner,
    applied,
    at_alpha,
    each_task,
    grown,
    noisy_step,
    on_noise,
    samples_for,
    setting,
    takes,
    tasks_of,
    validation,
)
from purtree.laws.samples import at_most, close
from purtree.laws.strategies import Sample, Task
from purtree.prediction.batch import answers_for
from purtree.prediction.losses import node_losses
from purtree.prediction.new_rows import rows_for
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk, node_risks
from purtree.prune.sizing import plan_of
from purtree.traits import Trait, has, options_of
from purtree.tree.node import Branch, Leaf, Node, as_leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, fold, nodes

_Pruner: TypeAlias = Callable[..., Tree[Stats]]
_ALPHAS = (0.0, 0.01, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 20.0, 1e3, 1e6)


_law = partial(law_of, setting=setting)


def _is_rooted_in(small: Node[Stats], large: Node[Stats]) -> bool:
    if isinstance(small, Leaf) or isinstance(large, Leaf):
        return small == as_leaf(large)
    is_same_branch = evolve(small, children=large.children) == large and small.gain == large.gain
    pairs = zip(small.children, large.children, strict=False)
    is_as_wide = len(small.children) == len(large.children)
    return is_same_branch and is_as_wide and all(_is_rooted_in(*pair) for pair in pairs)


@_law(samples_for)
def input_unchanged(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The tree that is passed in stays as it was."""
    tree, training = grown(sample, style)
    before = deepcopy(tree)
    applied(pruner, tree, training, sample)
    expect(tree == before, f"It became\n{tree}")


@_law(
    samples_for,
    applies=lambda pruner: (
        not (has(pruner, Trait.RAISES_SUBTREES) and options_of(pruner)["raising"])
    ),
)
def gives_a_rooted_subtree(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The result is the same tree with some branches turned into leaves.

    No subtree raising, which moves branches.
    """
    tree, training = grown(sample, style)
    pruned = applied(pruner, tree, training, sample)
    is_subtree = isinstance(pruned, Tree) and _is_rooted_in(pruned.root, tree.root)
    expect(is_subtree, f"It gave\n{pruned}")
    expect(evolve(pruned, root=tree.root, shrinkage=tree.shrinkage) == tree, f"It gave\n{pruned}")


@_law(samples_for, applies=lambda pruner: not plan_of(pruner))
def idempotent(pruner: _Pruner, sample: Sample, style: str) -> None:
    """Pruning the result again changes nothing.

    Not cross-validation: the result's own path starts at α = 0, so it is scored at another α.
    Waive this for a pruner of yours that does the like.
    """
    tree, training = grown(sample, style)
    once = applied(pruner, tree, training, sample)
    twice = applied(pruner, once, training, sample)
    expect(twice == once, f"Once gives\n{once}\nand twice\n{twice}")


@law_of(once, cases=each_task)
def keeps_what_the_tree_holds(pruner: _Pruner, task: Task) -> None:
    """A node keeps its own answer, such as a median, and the tree keeps its costs and the like."""
    tree, pruned = on_noise(pruner, task, list(STYLES)[3 + (task == "regression")])
    has_answers = {node.answer is not None for each in (tree, pruned) for node in nodes(each)}
    expect(len(has_answers) == 1, "A median is lost. Make each new leaf with pt.as_leaf(node).")
    for name in fields_dict(Tree).keys() - {"root", "shrinkage"}:
        found = f"tree.{name} is lost. Make the result with attrs.evolve(tree, root=...)."
        expect(getattr(pruned, name) == getattr(tree, name), found)


@law_of(once, cases=each_task)
def keeps_a_clear_split(pruner: _Pruner, task: Task) -> None:
    """Where one split decides most of a noisy target, the result is more than a bare root."""
    expect(on_noise(pruner, task)[1].n_leaves > 1)


@law_of(once)
def prunes_noise(pruner: _Pruner) -> None:
    """A tree that is grown in full on 400 noisy rows is changed, for one task at least."""
    expect(any(ne(*on_noise(pruner, task)) for task in tasks_of(pruner)), "It came back as it was.")


@law_of(once, cases=each_task, applies=lambda pruner: takes(pruner) == "training")
def holds_out_the_rows_that_it_takes(pruner: _Pruner, task: Task) -> None:
    """If it both regrows trees and takes rows, some of those trees have not seen the rows taken.

    Pruners that take `training`.
    """
    tree, training = grown(noisy_step(task), "")
    grown_on: list[set[int]] = []
    taken: list[set[int]] = []

    class Watched(Training[Stats]):  # type: ignore[misc]
        def regrow(self, rows: Any = None) -> Tree[Stats]:
            grown_on.append(set(range(len(self)) if rows is None else self._positions(rows)))
            return super().regrow(rows)

        def take(self, rows: Any) -> Any:
            taken.append(set(self._positions(rows)))
            return super().take(rows)

    pruner(tree, Watched(*astuple(training, recurse=False)))
    are_apart = [first.isdisjoint(second) for first, second in product(grown_on, taken)]
    expect(not are_apart or any(are_apart), "Give training.regrow only the other rows.")


def _takes_alpha(pruner: AnyPruner) -> bool:
    return takes(pruner) == "alpha"


def _risk(pruner: AnyPruner) -> Risk:
    risk: Risk = scope_of(pruner, "risk") or options_of(pruner).get("risk", "impurity")
    return risk


def least_risks(tree: Tree[Stats], risk: Risk) -> dict[int, float]:
    """For each number of leaves, the least risk among all rooted subtrees, by enumeration."""

    table = node_table(tree)
    risks = dict(zip(map(id, table.nodes), node_risks(table, risk).tolist(), strict=True))

    def alone(node: Node[Stats]) -> dict[int, float]:
        return {1: risks[id(node)]}

    def joined(branch: Branch[Stats], below: tuple[dict[int, float], ...]) -> dict[int, float]:
        least = alone(branch)
        for choice in product(*(sizes.items() for sizes in below)):
            leaves, total = sum(n for n, _ in choice), sum(r for _, r in choice)
            least[leaves] = min(least.get(leaves, np.inf), total)
        return least

    return fold(tree, alone, joined)


@_law(partial(samples_for, max_rows=16), applies=_takes_alpha)
def smallest_of_least_cost(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The result has the least C_α of all subtrees, and is the smallest that does.

    Pruners that take `alpha`.
    """
    tree, risk = grown(sample, style)[0], _risk(pruner)
    risks = least_risks(tree, risk)
    for alpha in (*_ALPHAS, *prune.path(tree, risk).alphas):
        costs = {leaves: total + alpha * leaves for leaves, total in risks.items()}
        pruned, least = at_alpha(pruner, tree, alpha), min(costs.values())
        own = prune.cost(pruned, alpha, risk)
        expect(close(own, least, risks[1]), f"At α = {alpha} it costs too much.")
        # Rounding may settle a tie either way, unless all the figures are short binary fractions.
        is_exact = not (np.append(node_risks(node_table(tree), risk), alpha) * 1024 % 1).any()
        smallest = min(leaves for leaves, cost in costs.items() if cost == least)
        found = f"At α = {alpha}, {smallest} leaves would do."
        expect(pruned.n_leaves <= smallest or not is_exact, found)


@_law(samples_for, applies=_takes_alpha)
def nested_as_alpha_grows(pruner: _Pruner, sample: Sample, style: str) -> None:
    """A larger α gives a subtree of what a smaller one gives, so the leaves never increase.

    Pruners that take `alpha`.
    """
    tree = grown(sample, style)[0]
    for (low, earlier), (high, later) in pairwise((a, at_alpha(pruner, tree, a)) for a in _ALPHAS):
        is_nested = _is_rooted_in(later.root, earlier.root) and later.n_leaves <= earlier.n_leaves
        expect(is_nested, f"The result at α = {high} is no subtree of that at {low}.")


@_law(samples_for, applies=_takes_alpha)
def cost_is_rising_and_concave(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The result's C_α is a non-decreasing and concave function of α.

    Pruners that take `alpha`.
    """
    tree = grown(sample, style)[0]

    def cost(alpha: float) -> float:
        return prune.cost(at_alpha(pruner, tree, alpha), alpha, _risk(pruner))

    for low, high in pairwise(_ALPHAS):
        expect(at_most(cost(low), cost(high)), f"It falls from α = {low} to {high}.")
        chord, middle = (cost(low) + cost(high)) / 2, cost((low + high) / 2)
        expect(at_most(chord, middle), f"It sags from α = {low} to {high}.")


@_law(samples_for, applies=_takes_alpha)
def agrees_with_the_path(pruner: _Pruner, sample: Sample, style: str) -> None:
    """`path` describes the results between and beyond its alphas, which rise strictly from 0.

    Pruners that take `alpha`.
    """
    tree, risk = grown(sample, style)[0], _risk(pruner)
    path = prune.path(tree, risk)
    expect(path.alphas[0] == 0)
    for step, (low, high) in enumerate(pairwise([*path.alphas, 10 * path.alphas[-1] + 1])):
        expect(low < high)
        for alpha in low + 1e-7 * (high - low), (low + high) / 2:  # just past a tie, and midway
            pruned = at_alpha(pruner, tree, alpha)
            found = f"At α = {alpha} it gave {pruned.n_leaves} leaves, not step {step} of\n{path}"
            expect(pruned.n_leaves == path.n_leaves[step], found)
            expect(close(prune.cost(pruned, 0, risk), path.risks[step], path.risks[-1]), found)


@_law(samples_for, applies=lambda pruner: takes(pruner) == "rows")
def never_lowers_the_validation_score(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The result does no worse on the validation rows.

    Pruners that take `X, y`. For a row that is shared among leaves, the pruner may go by the loss
    of the blended answer, or by the losses of the leaves.
    """
    tree, (X, y) = grown(sample, style)[0], validation(sample)

    def losses(tree: Tree[Stats]) -> tuple[float, float]:
        rows = rows_for(table := node_table(tree), X, y, None)
        loss = table.target.answer_losses()["error"]
        blended = loss(rows.target, answers_for(table, rows.features))
        return float(node_losses(table, rows).ending[0].sum()), float(blended.sum())

    before, after = losses(tree), losses(pruner(tree, X, y))
    expect(any(map(at_most, after, before)), f"The loss rose from {before[0]} to {after[0]}.")


LAWS = laws_among(globals())
