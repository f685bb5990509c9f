"""The trees that a pruner is tried on, and the other arguments that it is handed."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from hypothesis import strategies as st

from purtree import split
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training, prepare
from purtree.laws.checking import given, scope_of
from purtree.laws.outcomes import Example
from purtree.laws.samples import strange_rows
from purtree.laws.strategies import Sample, tables
from purtree.recipes import cart, cart_regression
from purtree.traits import signature_of
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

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


def takes(pruner: AnyPruner) -> Literal["nothing", "alpha", "rows", "training"]:
    """What it needs after the tree. Options keep their defaults, but for `alpha`."""
    parameters = list(signature_of(pruner).parameters.values())[1:]
    if [p.name for p in parameters[:1]] == ["alpha"] and "alpha" not in getattr(
        pruner, "keywords", {}
    ):
        return "alpha"
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty or p.name == "training"]
    return "nothing" if not required else "training" if len(required) == 1 else "rows"


def samples_for(pruner: AnyPruner, max_rows: int = 30) -> st.SearchStrategy[Example]:
    """Of the task that the caller named, or else of both, unless the pruner refuses numbers."""
    classes, numbers = tables(max_rows=max_rows), tables("regression", max_rows=max_rows)
    task = scope_of(pruner, "task") or ("classification" if _refuses_numbers(pruner) else None)
    samples = (
        classes | numbers if task is None else classes if task == "classification" else numbers
    )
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


def _refuses_numbers(pruner: AnyPruner) -> bool:
    """A ValueError is a refusal. Any other error is a crash, which a law will report."""
    sample = Sample({"x0": [float(row) for row in range(12)]}, [0.0, 0.0, 1.0] * 4)
    try:
        applied(pruner, *grown(sample, ""), sample)
    except Exception as error:
        return isinstance(error, ValueError)
    return False
