"""The trees that a pruner is tried on, and how each kind of pruner is called."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from hypothesis import strategies as st

from purtree import criteria, split
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training, prepare
from purtree.laws.checking import Example, given, scope_of
from purtree.laws.samples import strange_rows
from purtree.laws.strategies import Sample, Task, tables
from purtree.recipes import cart, cart_regression
from purtree.support.checks import raises
from purtree.traits import signature_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

AnyPruner: TypeAlias = Callable[..., object]

_ALPHA = 0.5
# The options of the trees that are tried, as Python. Only `keeps_what_the_tree_holds` goes beyond
# the first three, since costs and medians change what a pruner ought to minimise.
STYLES: dict[str, dict[str, Any]] = {
    "": {},
    "split_categorical=pt.split.multiway, missing='fractional'": {
        "split_categorical": split.multiway,
        "missing": "fractional",
    },
    "missing='surrogate'": {"missing": "surrogate"},
    "costs={('a', 'b'): 3}, event='a'": {"costs": {("a", "b"): 3}, "event": "a"},
    "criterion=pt.criteria.absolute_error, monotone={'x0': 1}": {
        "criterion": criteria.absolute_error,
        "monotone": {"x0": 1},
    },
}


def takes(pruner: AnyPruner) -> Literal["nothing", "alpha", "rows", "training"]:
    """What it needs after the tree. Options keep their defaults, but for `alpha`."""
    parameters = list(signature_of(pruner).parameters.values())[1:]
    is_set = "alpha" in getattr(pruner, "keywords", {})
    if [p.name for p in parameters[:1]] == ["alpha"] and not is_set:
        return "alpha"
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty or p.name == "training"]
    return "nothing" if not required else "training" if len(required) == 1 else "rows"


def tasks_of(pruner: AnyPruner) -> list[Task]:
    """The one that the caller named, or else both, unless a ValueError refuses numbers."""
    if task := scope_of(pruner, "task"):
        return [task]
    sample = Sample({"x0": [float(row) for row in range(12)]}, [0.0, 0.0, 1.0] * 4)
    is_refused = isinstance(raises(applied, pruner, *grown(sample, ""), sample), ValueError)
    return ["classification"] if is_refused else ["classification", "regression"]


def samples_for(pruner: AnyPruner, max_rows: int = 30) -> st.SearchStrategy[Example]:
    samples = st.one_of([tables(task, max_rows=max_rows) for task in tasks_of(pruner)])
    return given(sample=samples, style=st.sampled_from(list(STYLES)[:3]))(pruner)


def noisy_step(task: Task, seed: int = 0) -> Sample:
    """The target is mostly decided by whether x0 > 20. All the rest is noise."""
    draws = np.random.default_rng(seed)
    x0, x1 = draws.integers(40, size=(2, 400)) // [[1], [8]]
    y = 4.0 * (x0 > 20) + draws.normal(size=400).round(1)
    labels = np.where(y + 2 * draws.normal(size=400) > 2, "b", "a")
    X: dict[str, Sequence[float]] = {"x0": (1.0 * x0).tolist(), "x1": (1.0 * x1).tolist()}
    return Sample(dict(X), (y if task == "regression" else labels).tolist())


def grown(sample: Sample, style: str) -> tuple[Tree[Stats], Training[Stats]]:
    """Fully grown by CART, in one of the `STYLES`."""
    make = cart if isinstance(sample.y[0], str) else cart_regression
    recipe: Recipe[Stats] = make(**STYLES[style])
    training = prepare(sample.X, sample.y, recipe, weights=sample.weights)
    return training.regrow(), training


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
    more = {
        "nothing": [],
        "alpha": [f"alpha = {_ALPHA}"],
        "rows": [f"X, y = {validation(sample)!r}"],
        "training": ["training = pt.prepare(sample.X, sample.y, recipe, weights=sample.weights)"],
    }
    return [f"recipe = pt.{make}({style})", "tree = sample.grow(recipe)", *more[takes(pruner)]]


def on_noise(pruner: AnyPruner, task: Task, style: str = "") -> tuple[Tree[Stats], Tree[Stats]]:
    """A tree that is grown in full on 400 noisy rows, and what the pruner makes of it."""
    (tree, training), fresh = grown(noisy_step(task), style), noisy_step(task, seed=1)
    if takes(pruner) == "rows":
        return tree, cast("Tree[Stats]", pruner(tree, fresh.X, fresh.y))
    return tree, applied(pruner, tree, training, fresh)


def each_task(pruner: AnyPruner) -> list[Example]:
    return [{"task": task} for task in tasks_of(pruner)]
