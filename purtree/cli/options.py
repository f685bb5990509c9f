"""From command-line options to a recipe."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

import purtree as pt
from purtree.recipes import CLASS_RECIPES
from purtree.support.options import suggestion

PARTS = {
    "criterion": (
        pt.criteria,
        ["gini", "entropy", "misclassification", "squared_error", "poisson"],
    ),
    "split_numeric": (pt.split, ["midpoint", "observed", "binned"]),
    "split_categorical": (pt.split, ["multiway", "one_vs_rest", "subsets"]),
}
LIMITS = {
    "max_depth": (int, "the most questions on a path"),
    "min_split": (int, "the rows that a node needs to split"),
    "min_leaf": (int, "the rows that a leaf needs"),
    "min_leaf_weight": (float, "the weight that a leaf needs"),
    "min_gain": (float, "the gain that a split needs"),
    "min_impurity": (float, "the impurity that a node needs to split"),
}


def recipe_of(given: Namespace, classes: Sequence[pt.Label]) -> pt.Recipe[pt.Stats]:
    """Without classes, the recipe is for regression."""
    chosen: dict[str, Any] = {name: getattr(given, name) for name in (*PARTS, *LIMITS, "missing")}
    options = {
        name: getattr(PARTS[name][0], value) if name in PARTS else value
        for name, value in chosen.items()
        if value is not None
    }
    options |= _pruning(given) if "no_prune" in given else {}
    if classes:
        return CLASS_RECIPES[given.algorithm](**options, **_class_options(given, classes))
    if (
        given.algorithm != "cart"
        or given.cost
        or given.class_weight
        or vars(given).get("confidence")
    ):
        raise ValueError(
            "The target is read as a number, which needs --algorithm cart, without --cost, "
            "--class-weight or --confidence. If it holds classes, pass --task classification."
        )
    return pt.cart_regression(**options)


def unsaved_options(given: Namespace) -> str:
    """Those of the options that give cells their meaning, as they would be typed."""
    values = {
        "--decimal": [given.decimal],
        "--thousands": [given.thousands],
        "--date-format": [given.date_format],
        "--na": given.na,
    }
    return " ".join(shlex.join([flag, *words]) for flag, words in values.items() if any(words))


def _pruning(given: Namespace) -> dict[str, object]:
    if given.max_leaves is not None:
        return {
            "prune": pt.prune.lift(partial(pt.prune.to_leaves, n=given.max_leaves, risk="error"))
        }
    if given.alpha is not None:
        return {"prune": pt.prune.lift(partial(pt.prune.cost_complexity, alpha=given.alpha))}
    if given.confidence is not None:
        return {"prune": partial(pt.prune.error_based, confidence=given.confidence)}
    return {"prune": None} if given.no_prune else {}


def _class_options(given: Namespace, classes: Sequence[pt.Label]) -> dict[str, Any]:
    by_text = {str(label): label for label in classes}

    def label(text: str) -> pt.Label:
        if text not in by_text:
            raise ValueError(f"The target has no class {text!r}. {suggestion(text, by_text)}")
        return by_text[text]

    def amount(text: str, usage: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise ValueError(f"{text!r} is not a number. Write {usage}.") from None

    costs = {
        (label(true), label(answer)): amount(cost, "--cost TRUE PREDICTED COST")
        for true, answer, cost in given.cost
    }
    if given.class_weight == ["balanced"]:
        return {"costs": costs or None, "class_weight": "balanced"}
    pairs = [
        (amount(weight, "--class-weight CLASS=WEIGHT"), name)
        for name, _, weight in (item.rpartition("=") for item in given.class_weight)
    ]
    return {
        "costs": costs or None,
        "class_weight": {label(name): weight for weight, name in pairs} or None,
    }
