"""Laws of pruners. What a pruner takes after the tree decides which apply."""

import inspect
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, TypeAlias

import numpy as np
from attrs import evolve
from hypothesis import strategies as st
from toolz import curry

from purtree import prune, split
from purtree.growth.training import Training, prepare
from purtree.laws.comparing import at_most, close
from purtree.laws.law import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    expect,
    given,
    law,
    unwrapped,
)
from purtree.laws.samples import strange_rows
from purtree.laws.strategies import Sample, tables
from purtree.prediction.losses import node_losses, rows_for
from purtree.prune.risks import Risk
from purtree.recipes import cart, cart_regression
from purtree.tree.node import Branch, Leaf, Node, as_leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, fold

AnyPruner: TypeAlias = Callable[..., object]
_Pruner: TypeAlias = Callable[..., Tree[Stats]]
_ALPHAS = (0.0, 0.01, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 20.0, 1e3, 1e6)


def _takes(pruner: AnyPruner) -> Literal["nothing", "alpha", "rows", "training"]:
    if isinstance(pruner, curry):
        pruner = partial(pruner.func, *pruner.args, **pruner.keywords)
    parameters = list(inspect.signature(pruner).parameters.values())[1:]
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty or p.name == "training"]
    if required == ["alpha"]:
        return "alpha"
    return "nothing" if not required else "training" if len(required) == 1 else "rows"


def _option(pruner: AnyPruner, name: str, default: object) -> Any:
    return getattr(pruner, "keywords", {}).get(name, default)


def _is_pessimistic(pruner: AnyPruner) -> bool:
    return unwrapped(pruner) in (prune.pessimistic, prune.error_based)


def _is_built_in(pruner: AnyPruner) -> bool:
    return getattr(unwrapped(pruner), "__module__", "").startswith("purtree.prune.")


def _samples(pruner: AnyPruner, max_rows: int = 30) -> st.SearchStrategy[Example]:
    """A user's pruner may be meant for classes only, so it meets no regression tree."""
    samples = tables(max_rows=max_rows)
    if _is_built_in(pruner) and not _is_pessimistic(pruner):
        samples |= tables("regression", max_rows=max_rows)
    return given(sample=samples, multiway=st.booleans())(pruner)


def _grown(sample: Sample, multiway: bool) -> tuple[Tree[Stats], Training[Stats]]:
    """Fully grown by CART; if `multiway`, with a branch a level and fractional rows."""
    recipe = cart() if isinstance(sample.y[0], str) else cart_regression()
    if multiway:
        recipe = evolve(recipe, split_categorical=split.multiway, missing="fractional")
    training: Training[Stats] = prepare(sample.X, sample.y, recipe, weights=sample.weights)
    return training.regrow(), training


def _validation(sample: Sample) -> tuple[Any, Any]:
    return strange_rows(sample), [*sample.y[1:], *sample.y, sample.y[0]]


def _apply(
    pruner: _Pruner, tree: Tree[Stats], training: Training[Stats], sample: Sample
) -> Tree[Stats]:
    more = {"nothing": (), "alpha": (0.5,), "rows": _validation(sample), "training": (training,)}
    return pruner(tree, *more[_takes(pruner)])


def _is_rooted_in(small: Node[Stats], large: Node[Stats]) -> bool:
    if isinstance(small, Leaf) or isinstance(large, Leaf):
        return small == as_leaf(large)
    is_same_branch = evolve(small, children=large.children) == large
    pairs = zip(small.children, large.children, strict=False)
    return (
        is_same_branch
        and len(small.children) == len(large.children)
        and all(_is_rooted_in(*pair) for pair in pairs)
    )


@law(_samples)
def input_unchanged(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """The tree that is passed in stays as it was."""
    tree, training = _grown(sample, multiway)
    before = deepcopy(tree)
    _apply(pruner, tree, training, sample)
    expect(tree == before)


@law(
    _samples,
    applies=lambda pruner: not (_is_pessimistic(pruner) and _option(pruner, "raising", True)),
)
def gives_a_rooted_subtree(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """The result is the same tree with some branches turned into leaves.

    No subtree raising, which moves branches.
    """
    tree, training = _grown(sample, multiway)
    pruned = _apply(pruner, tree, training, sample)
    expect(_is_rooted_in(pruned.root, tree.root) and evolve(pruned, root=tree.root) == tree)


@law(_samples, applies=lambda pruner: unwrapped(pruner) is not prune.cross_validated)
def idempotent(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """Pruning the result again changes nothing.

    Not cross-validation: the result's own path starts at α = 0, so it is scored at another α.
    """
    tree, training = _grown(sample, multiway)
    once = _apply(pruner, tree, training, sample)
    expect(_apply(pruner, once, training, sample) == once)


def _takes_alpha(pruner: AnyPruner) -> bool:
    return _takes(pruner) == "alpha"


def _risk(pruner: AnyPruner) -> Risk:
    risk: Risk = _option(pruner, "risk", "impurity")
    return risk


def least_risks(tree: Tree[Stats], risk: Risk) -> dict[int, float]:
    """For each number of leaves, the least risk among all rooted subtrees, by enumeration."""

    def alone(node: Node[Stats]) -> dict[int, float]:
        return {1: prune.cost(evolve(tree, root=as_leaf(node)), 0, risk)}

    def joined(branch: Branch[Stats], below: tuple[dict[int, float], ...]) -> dict[int, float]:
        least = alone(branch)
        for choice in product(*(sizes.items() for sizes in below)):
            leaves, total = sum(n for n, _ in choice), sum(r for _, r in choice)
            least[leaves] = min(least.get(leaves, np.inf), total)
        return least

    return fold(tree, alone, joined)


@law(partial(_samples, max_rows=16), applies=_takes_alpha)
def smallest_of_least_cost(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """The result has the least C_α of all subtrees, and is the smallest that does.

    Pruners that take `alpha`.
    """
    tree, risk = _grown(sample, multiway)[0], _risk(pruner)
    risks = least_risks(tree, risk)
    for alpha in (*_ALPHAS, *prune.path(tree, risk).alphas):
        costs = {leaves: total + alpha * leaves for leaves, total in risks.items()}
        pruned, least = pruner(tree, alpha), min(costs.values())
        expect(
            close(prune.cost(pruned, alpha, risk), least, risks[1]),
            f"At α = {alpha} it costs too much.",
        )
        # A far tighter tolerance, or a true saving just under the usual one would count as a tie.
        smallest = min(leaves for leaves, cost in costs.items() if cost <= least * (1 + 1e-14))
        expect(pruned.n_leaves <= smallest, f"At α = {alpha}, {smallest} leaves would do.")


@law(_samples, applies=_takes_alpha)
def nested_as_alpha_grows(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """A larger α gives a subtree of what a smaller one gives, so the leaves never increase.

    Pruners that take `alpha`.
    """
    tree = _grown(sample, multiway)[0]
    for earlier, later in pairwise(pruner(tree, alpha) for alpha in _ALPHAS):
        expect(_is_rooted_in(later.root, earlier.root) and later.n_leaves <= earlier.n_leaves)


@law(_samples, applies=_takes_alpha)
def cost_is_rising_and_concave(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """The result's C_α is a non-decreasing and concave function of α.

    Pruners that take `alpha`.
    """
    tree = _grown(sample, multiway)[0]

    def cost(alpha: float) -> float:
        return prune.cost(pruner(tree, alpha), alpha, _risk(pruner))

    for low, high in pairwise(_ALPHAS):
        expect(at_most(cost(low), cost(high)), f"It falls from α = {low} to {high}.")
        expect(
            at_most((cost(low) + cost(high)) / 2, cost((low + high) / 2)),
            f"It sags from α = {low} to {high}.",
        )


@law(_samples, applies=_takes_alpha)
def agrees_with_the_path(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """`path` describes the results at, between and beyond its alphas, which rise strictly from 0.

    Pruners that take `alpha`.
    """
    tree, risk = _grown(sample, multiway)[0], _risk(pruner)
    path = prune.path(tree, risk)
    expect(path.alphas[0] == 0)
    for step, (low, high) in enumerate(pairwise([*path.alphas, 10 * path.alphas[-1] + 1])):
        expect(low < high)
        for pruned in pruner(tree, low), pruner(tree, (low + high) / 2):
            expect(pruned.n_leaves == path.n_leaves[step], f"Step {step} differs in size.")
            expect(close(prune.cost(pruned, 0, risk), path.risks[step], path.risks[-1]))


@law(_samples, applies=lambda pruner: _takes(pruner) == "rows")
def never_lowers_the_validation_score(pruner: _Pruner, sample: Sample, multiway: bool) -> None:
    """The result does no worse on the validation rows.

    Pruners that take `X, y`. A divided row's loss counts at each leaf by its share, since the
    loss of a blended answer does not add up over the leaves.
    """
    tree, (X, y) = _grown(sample, multiway)[0], _validation(sample)

    def loss(tree: Tree[Stats]) -> float:
        return float(node_losses(tree, rows_for(tree, X, y, None)).ending[0].sum())

    expect(at_most(loss(pruner(tree, X, y)), loss(tree)))


LAWS: tuple[Law[Any], ...] = (
    input_unchanged,
    gives_a_rooted_subtree,
    idempotent,
    smallest_of_least_cost,
    nested_as_alpha_grows,
    cost_is_rising_and_concave,
    agrees_with_the_path,
    never_lowers_the_validation_score,
)


def pruner_laws(pruner: AnyPruner) -> tuple[Law[AnyPruner], ...]:
    """The laws for a pruner of `(tree)`, `(tree, training)`, `(tree, alpha)` or `(tree, X, y)`."""
    return applicable(LAWS, pruner)


def check_pruner(
    pruner: AnyPruner, *, waive: Iterable[str] = (), examples: int = EXAMPLES, seed: int = 0
) -> Report:
    """Check `pruner_laws`, but for those named in `waive`. Raises `LawViolation`."""
    return check_all(pruner_laws(pruner), pruner, waive, examples, seed)
