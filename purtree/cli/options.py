"""From command-line options to a recipe."""

import shlex
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import purtree as pt
from purtree.criteria.names import FOR_CLASSES, FOR_NUMBERS
from purtree.data.features import describe, encode_value
from purtree.data.tables import Values, read_table
from purtree.recipes import CLASS_RECIPES, NUMBER_RECIPES
from purtree.support.checks import suggestion

PARTS: dict[str, Mapping[str, object]] = {
    "criterion": {**FOR_CLASSES, **FOR_NUMBERS},
    "split_numeric": {
        name: getattr(pt.split, name) for name in ("midpoint", "rounded", "observed", "binned")
    },
    "split_categorical": {
        name: getattr(pt.split, name) for name in ("multiway", "one_vs_rest", "subsets")
    },
}


def whole_or_share(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


LIMITS: dict[str, tuple[Callable[[str], float], str]] = {
    "max_features": (whole_or_share, "the features drawn for each node, or below 1 their share"),
    "seed": (int, "of those draws, and of auto's folds"),
    "size_limit": (float, "on copies of fractional rows, and on counts of classes (3e8)"),
    "max_depth": (int, "the most questions on a path"),
    "max_terms": (int, "give each leaf a formula of at most N terms (implies --algorithm auto)"),
    "min_split": (int, "the rows that a node needs to split"),
    "min_leaf": (whole_or_share, "the rows that a leaf needs, or below 1 their share"),
    "min_leaf_weight": (float, "the weight that a leaf needs"),
    "min_gain": (float, "the gain that a split needs"),
    "min_impurity": (float, "the impurity that a node needs to split"),
}


def recipe_of(given: Namespace, table: Mapping[str, Values], target: str) -> pt.Recipe[pt.Stats]:
    """Unless the target declares classes, the recipe is for regression."""
    chosen: dict[str, Any] = {name: getattr(given, name) for name in (*PARTS, *LIMITS, "missing")}
    present = {name: value for name, value in chosen.items() if value is not None}
    options = {name: PARTS[name][v] if name in PARTS else v for name, v in present.items()}
    if (vars(given).get("distill") or given.max_terms) and given.algorithm == "cart":
        given = Namespace(**vars(given) | {"algorithm": "auto"})
    options |= _pruning(given) if "no_prune" in given else {}
    options["monotone"] = dict(map(_constraint, given.monotone)) or None
    if given.first_split:
        options["first_split"] = _first_split(table, *given.first_split)
    if classes := getattr(table[target], "levels", ()):
        return CLASS_RECIPES[given.algorithm](**options, **_class_options(given, classes))
    for_classes = given.event, given.cost, given.class_weight, vars(given).get("confidence")
    if given.algorithm not in NUMBER_RECIPES or any(for_classes):
        raise ValueError(
            "The target is read as a number, which needs --algorithm auto or cart, without --cost, "
            "--event, --class-weight or --confidence. If it holds classes, pass "
            "--task classification."
        )
    return NUMBER_RECIPES[given.algorithm](**options)


def _first_split(table: Mapping[str, Values], name: str, *words: str) -> pt.Split:
    column = describe(read_table(table).read(name))[0]
    if not words:
        return pt.Presence(name)
    if column.is_categorical:
        by_text = {str(level): level for level in column.levels}
        own = tuple(by_text.get(word, word) for word in words)
        return pt.Groups(name, (own, tuple(level for level in column.levels if level not in own)))
    try:
        (word,) = words
        value = datetime.fromisoformat(word) if column.is_temporal else float(word)
    except ValueError:
        example = "2024-12-31" if column.is_temporal else "24.5"
        raise ValueError(
            f"--first-split {name!r} takes one threshold, such as {example}."
        ) from None
    return pt.Threshold(name, encode_value(value, column))


def _constraint(text: str) -> tuple[str, int]:
    name, _, direction = text.rpartition("=")
    if direction not in ("+1", "1", "-1"):
        raise ValueError(f"--monotone {text!r} is not understood. Write COLUMN=+1 or COLUMN=-1.")
    return name, int(direction)


def unsaved_options(given: Namespace) -> str:
    """Those of the options that give cells their meaning, as they would be typed."""
    values = {
        "--decimal": [given.decimal],
        "--thousands": [given.thousands],
        "--date-format": [given.date_format],
        "--na": given.na,
        "--names": given.names,
    }
    return " ".join(shlex.join([flag, *words]) for flag, words in values.items() if any(words))


def _pruning(given: Namespace) -> dict[str, object]:
    if given.max_leaves is not None and given.algorithm == "auto":
        return {"max_leaves": given.max_leaves}
    if given.max_leaves is not None:
        to_size = partial(pt.prune.to_leaves, n=given.max_leaves, risk="error")
        return {"prune": pt.prune.lift(to_size)}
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

    usage = "--cost TRUE PREDICTED COST"
    costs = {(label(true), label(answer)): amount(cost, usage) for true, answer, cost in given.cost}
    common = {"costs": costs or None, "event": given.event and label(given.event)}
    if given.class_weight == ["balanced"]:
        return common | {"class_weight": "balanced"}
    items = (item.rpartition("=") for item in given.class_weight)
    pairs = [(amount(weight, "--class-weight CLASS=WEIGHT"), name) for name, _, weight in items]
    class_weight = {label(name): weight for weight, name in pairs}
    return common | {"class_weight": class_weight or None}
