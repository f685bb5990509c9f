"""Laws of pruners, and the trees that they are tried on.

What a pruner takes after the tree decides which laws apply.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from purtree import prune, split
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training, prepare
from purtree.laws.checking import (
    EXAMPLES,
    Example,
    Law,
    Report,
    applicable,
    check_all,
    check_function,
    expect,
    given,
    law_of,
    laws_among,
    scope_of,
    scoped,
)
from purtree.laws.samples import at_most, close, strange_rows
from purtree.laws.strategies import Sample, tables
from purtree.prediction.losses import node_losses, rows_for
from purtree.prediction.table import node_table
from purtree.prune.risks import Risk, node_risks
from purtree.prune.sizing import plan_of
from purtree.recipes import cart, cart_regression
from purtree.support.checks import check_choice
from purtree.traits import Trait, has, options_of, signature_of
from purtree.tree.node import Branch, Leaf, Node, as_leaf
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree, fold

AnyPruner: TypeAlias = Callable[..., object]

_ALPHA = 0.5
# The options of the trees that are tried, as Python.
STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "split_categorical=pt.split.multiway, missing='fractional'": {
        "split_categorical": split.multiway,
        "missing": "fractional",
    },
    "missing='surrogate'": {"missing": "surrogate"},
}
_Pruner: TypeAlias = Callable[..., Tree[Stats]]
_ALPHAS = (0.0, 0.01, 0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 20.0, 1e3, 1e6)


def takes(pruner: AnyPruner) -> Literal["nothing", "alpha", "rows", "training"]:
    """What it needs after the tree. Options keep their defaults, but for `alpha`."""
    parameters = list(signature_of(pruner).parameters.values())[1:]
    is_set = "alpha" in getattr(pruner, "keywords", {})
    if [p.name for p in parameters[:1]] == ["alpha"] and not is_set:
        return "alpha"
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty or p.name == "training"]
    return "nothing" if not required else "training" if len(required) == 1 else "rows"


def samples_for(pruner: AnyPruner, max_rows: int = 30) -> st.SearchStrategy[Example]:
    """Of the task that the caller named, or else of both, unless the pruner refuses numbers."""
    classes, numbers = tables(max_rows=max_rows), tables("regression", max_rows=max_rows)
    task = scope_of(pruner, "task") or ("classification" if _refuses_numbers(pruner) else None)
    samples = {None: classes | numbers, "classification": classes, "regression": numbers}[task]
    return given(sample=samples, style=st.sampled_from(list(STYLES)))(pruner)


def grown(sample: Sample, style: str) -> tuple[Tree[Stats], Training[Stats]]:
    """Fully grown by CART, in one of the `STYLES`."""
    make = cart if isinstance(sample.y[0], str) else cart_regression
    recipe: Recipe[Stats] = make(**STYLES[style], **_class_options(sample, style))
    training = prepare(sample.X, sample.y, recipe, weights=sample.weights)
    return training.regrow(), training


def _class_options(sample: Sample, style: str) -> dict[str, Any]:
    """Trees with surrogates also have costs and an event, which a pruner must keep too."""
    classes = sorted({label for label in sample.y if isinstance(label, str)})
    if "surrogate" not in style or len(classes) < 2:
        return {}
    return {"costs": {(classes[0], classes[1]): 3}, "event": classes[0]}


def at_alpha(pruner: AnyPruner, tree: Tree[Stats], alpha: float) -> Any:
    parameter = signature_of(pruner).parameters.get("alpha")
    is_named = parameter is not None and parameter.kind is parameter.KEYWORD_ONLY
    return pruner(tree, alpha=alpha) if is_named else pruner(tree, alpha)


def validation(sample: Sample) -> tuple[Any, Any]:
    return strange_rows(sample), [*sample.y[1:], *sample.y, sample.y[0]]


def applied(pruner: AnyPruner, tree: Tree[Stats], training: Training[Stats], sample: Sample) -> Any:
    if takes(pruner) == "alpha":
        return at_alpha(pruner, tree, _ALPHA)
    more = {"nothing": (), "rows": validation(sample), "training": (training,)}
    return pruner(tree, *more[takes(pruner)])


def setting(pruner: AnyPruner, sample: Sample, style: str) -> list[str]:
    """`grown`, and the arguments of `applied`, as Python."""
    make = "cart" if isinstance(sample.y[0], str) else "cart_regression"
    more_options = (f"{name}={value!r}" for name, value in _class_options(sample, style).items())
    options = ", ".join(filter(None, [style, *more_options]))
    more = {
        "nothing": [],
        "alpha": [f"alpha = {_ALPHA}"],
        "rows": [f"X, y = {validation(sample)!r}"],
        "training": ["training = pt.prepare(sample.X, sample.y, recipe, weights=sample.weights)"],
    }
    return [f"recipe = pt.{make}({options})", "tree = sample.grow(recipe)", *more[takes(pruner)]]


_law = partial(law_of, setting=setting)


def _refuses_numbers(pruner: AnyPruner) -> bool:
    """A ValueError is a refusal. Any other error is a crash, which a law will report."""
    sample = Sample({"x0": [float(row) for row in range(12)]}, [0.0, 0.0, 1.0] * 4)
    try:
        applied(pruner, *grown(sample, ""), sample)
    except Exception as error:
        return isinstance(error, ValueError)
    return False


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
        # A far tighter tolerance, or a true saving just under the usual one would count as a tie.
        smallest = min(leaves for leaves, cost in costs.items() if cost <= least * (1 + 1e-14))
        expect(pruned.n_leaves <= smallest, f"At α = {alpha}, {smallest} leaves would do.")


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
    """`path` describes the results at, between and beyond its alphas, which rise strictly from 0.

    Pruners that take `alpha`.
    """
    tree, risk = grown(sample, style)[0], _risk(pruner)
    path = prune.path(tree, risk)
    expect(path.alphas[0] == 0)
    for step, (low, high) in enumerate(pairwise([*path.alphas, 10 * path.alphas[-1] + 1])):
        expect(low < high)
        for alpha in low, (low + high) / 2:
            pruned = at_alpha(pruner, tree, alpha)
            found = f"At α = {alpha} it gave {pruned.n_leaves} leaves, not step {step} of\n{path}"
            expect(pruned.n_leaves == path.n_leaves[step], found)
            expect(close(prune.cost(pruned, 0, risk), path.risks[step], path.risks[-1]), found)


@_law(samples_for, applies=lambda pruner: takes(pruner) == "rows")
def never_lowers_the_validation_score(pruner: _Pruner, sample: Sample, style: str) -> None:
    """The result does no worse on the validation rows.

    Pruners that take `X, y`. A divided row's loss counts at each leaf by its share, since the
    loss of a blended answer does not add up over the leaves.
    """
    tree, (X, y) = grown(sample, style)[0], validation(sample)

    def loss(tree: Tree[Stats]) -> float:
        return float(
            node_losses(node_table(tree), rows_for(node_table(tree), X, y, None)).ending[0].sum()
        )

    before, after = loss(tree), loss(pruner(tree, X, y))
    expect(at_most(after, before), f"The loss rose from {before} to {after}.")


LAWS = laws_among(globals())


def pruner_laws(pruner: AnyPruner) -> tuple[Law[AnyPruner], ...]:
    """The laws for a pruner of `(tree)`, `(tree, training)`, `(tree, alpha)` or `(tree, X, y)`."""
    check_function("pruner", pruner, "prune.merge_leaves")
    return applicable(LAWS, pruner)


def check_pruner(
    pruner: AnyPruner,
    *,
    task: Literal["classification", "regression"] | None = None,
    risk: Risk | None = None,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check `pruner_laws`, but for those named in `waive`. Raises `LawViolation`.

    `task` limits the check to one kind of tree. `risk` is what a pruner of `alpha` minimises: by
    default its own option of that name, or else "impurity".
    """
    check_function("pruner", pruner, "prune.merge_leaves")
    check_choice("task", task or "regression", ("classification", "regression"))
    check_choice("risk", risk or "error", get_args(Risk))
    pruner = scoped(pruner, task=task, risk=risk)
    return check_all(pruner_laws(pruner), pruner, waive, examples, seed)
