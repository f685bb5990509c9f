"""The trees that a pruner is tried on, and the other arguments that it is handed."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from attrs import evolve
from hypothesis import strategies as st

from purtree import split
from purtree.growth.training import Training, prepare
from purtree.laws.law import given
from purtree.laws.outcomes import Example
from purtree.laws.samples import strange_rows
from purtree.laws.strategies import Sample, tables
from purtree.recipes import cart, cart_regression
from purtree.traits import signature_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

AnyPruner: TypeAlias = Callable[..., object]

_ALPHA = 0.5


def takes(pruner: AnyPruner) -> Literal["nothing", "alpha", "rows", "training"]:
    """What it needs after the tree. Options keep their defaults."""
    parameters = list(signature_of(pruner).parameters.values())[1:]
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty or p.name == "training"]
    if required == ["alpha"]:
        return "alpha"
    return "nothing" if not required else "training" if len(required) == 1 else "rows"


def samples_for(pruner: AnyPruner, max_rows: int = 30) -> st.SearchStrategy[Example]:
    """Of both tasks, unless the pruner raises an error for one and not for the other."""
    classes, numbers = tables(max_rows=max_rows), tables("regression", max_rows=max_rows)
    for_classes, for_numbers = (_runs_on(pruner, y * 4) for y in (list("aab"), [0.0, 0.0, 1.0]))
    samples = (
        classes | numbers if for_classes == for_numbers else classes if for_classes else numbers
    )
    return given(sample=samples, multiway=st.booleans())(pruner)


def grown(sample: Sample, multiway: bool) -> tuple[Tree[Stats], Training[Stats]]:
    """Fully grown by CART; if `multiway`, with a branch a level and fractional rows."""
    recipe = cart() if isinstance(sample.y[0], str) else cart_regression()
    if multiway:
        recipe = evolve(recipe, split_categorical=split.multiway, missing="fractional")
    training: Training[Stats] = prepare(sample.X, sample.y, recipe, weights=sample.weights)
    return training.regrow(), training


def validation(sample: Sample) -> tuple[Any, Any]:
    return strange_rows(sample), [*sample.y[1:], *sample.y, sample.y[0]]


def applied(pruner: AnyPruner, tree: Tree[Stats], training: Training[Stats], sample: Sample) -> Any:
    more = {"nothing": (), "alpha": (_ALPHA,), "rows": validation(sample), "training": (training,)}
    return pruner(tree, *more[takes(pruner)])


def setting(pruner: AnyPruner, sample: Sample, multiway: bool) -> list[str]:
    """`grown`, and the arguments of `applied`, as Python."""
    make = "cart" if isinstance(sample.y[0], str) else "cart_regression"
    options = "split_categorical=pt.split.multiway, missing='fractional'" * multiway
    more = {
        "nothing": [],
        "alpha": [f"alpha = {_ALPHA}"],
        "rows": [f"X, y = {validation(sample)!r}"],
        "training": ["training = pt.prepare(sample.X, sample.y, recipe, weights=sample.weights)"],
    }
    return [f"recipe = pt.{make}({options})", "tree = sample.grow(recipe)", *more[takes(pruner)]]


def _runs_on(pruner: AnyPruner, y: list[Any]) -> bool:
    sample = Sample({"x0": [float(row) for row in range(len(y))]}, y)
    try:
        applied(pruner, *grown(sample, multiway=False), sample)
    except Exception:
        return False
    return True
