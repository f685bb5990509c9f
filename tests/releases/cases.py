"""The tables, recipes and estimators that releases are held to. Only public names are used."""

import argparse
import hashlib
import importlib
import inspect
import random
from datetime import date, datetime, timedelta
from functools import cache, partial

import attrs
import pandas as pd
from toolz import compose_left, curry

import purtree as pt
from purtree import criteria, prune, split
from purtree.cli.arguments import parser
from purtree.sklearn import TreeClassifier, TreeRegressor
from tests import recorded
from tests.releases import kinds

MODULES = """criteria split prune export edit datasets plot laws laws.strategies sklearn distributed
textbook"""
POLICIES = ["learned", "fractional", "surrogate", "impute", "drop"]


def mixed(n_rows, n_classes):
    """Every kind of column, with ties and gaps. Python keeps `random()` the same for ever."""
    draw = random.Random(n_rows + n_classes).random
    cells = [[draw() for _ in range(8)] for _ in range(n_rows)]
    signal = [a + b * c + (int(d * 15) % 3) / 3 + e / 2 + h / 2 for a, b, c, d, e, _, _, h in cells]

    def column(number, value, gaps=0.0):
        return [None if draw() < gaps else value(row[number]) for row in cells]

    sizes = ["XS", "S", "M", "L", "XL"]
    return {
        "real": column(0, float, 0.05),
        "whole": column(1, lambda u: int(u * 12)),
        "size": pt.Categorical(
            column(2, lambda u: sizes[int(u * 5)], 0.05), levels=sizes, ordered=True
        ),
        "town": column(3, lambda u: f"town {int(u * 15)}", 0.1),
        "day": column(4, lambda u: date(2020, 1, 1) + timedelta(int(u * 90))),
        "time": column(5, lambda u: datetime(2020, 1, 1) + timedelta(seconds=int(u * 1e6)), 0.05),
        "flag": column(6, lambda u: u < 0.3),
        "y": [int(s * n_classes / 2) % n_classes if n_classes else round(s * s, 2) for s in signal],
    }


@cache
def table(name):
    """A table, and its target's name."""
    if name.startswith("mixed"):
        return mixed(*map(int, name.split("-")[1:])), "y"
    return (pt.datasets.penguins(), "species") if name == "penguins" else recorded.table(name)


def weights_for(name):
    columns, target = table(name)
    return [(row * 7 % 5) / 2 for row in range(len(columns[target]))]


SHARED_OPTIONS = {
    "default": {},
    **{policy: {"missing": policy} for policy in POLICIES},
    "limits": {"max_depth": 5, "min_split": 12, "min_leaf": 4, "min_gain": 0.005},
    "weight limits": {"min_leaf_weight": 6.5, "min_impurity": 0.1},
    "binned": {"split_numeric": partial(split.binned, bins=8)},
    "observed": {"split_numeric": split.observed, "split_categorical": split.one_vs_rest},
    "multiway": {"split_categorical": split.multiway, "select": split.highest_gain_ratio},
    "subsets": {"split_categorical": split.subsets},
    "one_se": {"prune": curry(prune.cross_validated, folds=4, rule="one_se", risk="impurity")},
    "six leaves": {
        "prune": prune.lift(compose_left(partial(prune.to_leaves, n=6), prune.collapse))
    },
    "alpha": {"prune": prune.lift(partial(prune.cost_complexity, alpha=1.5))},
    "merged": {"prune": prune.lift(prune.merge_leaves), "max_depth": 4},
}
CLASS_OPTIONS = SHARED_OPTIONS | {
    "gini": {"criterion": criteria.gini},
    "entropy": {"criterion": criteria.entropy},
    "misclassification": {"criterion": criteria.misclassification},
    "balanced": {"class_weight": "balanced"},
    "costs": {"costs": {(0, 1): 4}, "class_weight": {1: 2}},
    "no raising": {"prune": partial(prune.error_based, confidence=0.1, raising=False)},
    "pessimistic": {"prune": prune.pessimistic},
}
REGRESSION_OPTIONS = SHARED_OPTIONS | {
    "poisson": {"criterion": criteria.poisson},
    "shrunk": {"prune": prune.lift(partial(prune.shrink, strength=5)), "max_depth": 4},
}
OPTIONS = dict.fromkeys(["id3", "c45", "cart"], CLASS_OPTIONS) | {
    "cart_regression": REGRESSION_OPTIONS
}
REAL = ["penguins", "credit-g", "diabetes", "glass", "labor", "soybean", "vote"]


def recipe(algorithm, option):
    if algorithm == "kinds":
        return kinds.recipe(option)
    return getattr(pt, algorithm)(**OPTIONS[algorithm][option])


def growth_cases():
    """Keys `algorithm/option/table/how`."""
    for algorithm, options in OPTIONS.items():
        is_regression = algorithm == "cart_regression"
        small = ["mixed-150-0"] if is_regression else ["mixed-150-2", "mixed-200-6"]
        for option in options:
            for name in small:
                yield from (f"{algorithm}/{option}/{name}/{how}" for how in ("grow", "weighted"))
        for name in ["cpu"] if is_regression else REAL:
            yield from (f"{algorithm}/default/{name}/{how}" for how in ("fit", "validated"))
        # Large enough for the search's shortcuts.
        yield f"{algorithm}/limits/mixed-6000-{0 if is_regression else 2}/grow"
    yield from (kind_key(name) for name in kinds.RECIPES if name not in kinds.MAY_IMPROVE)


def kind_key(name, how="fit"):
    return f"kinds/{name}/mixed-150-{2 if kinds.RECIPES[name][2] == 'classes' else 0}/{how}"


def grown(key, given_recipe=None):
    algorithm, option, name, how = key.split("/")
    columns, target = table(name)
    if algorithm == "kinds":
        columns = dict(columns)
        target = kinds.target(option, columns.pop(target))
    extras = {
        "weighted": {"weights": weights_for(name)},
        "validated": {"weights": weights_for(name), "validation": (columns, target)},
    }
    run = {"grow": pt.grow, "distilled": pt.distill}.get(how, pt.fit)
    return run(columns, target, given_recipe or recipe(algorithm, option), **extras.get(how, {}))


def fingerprint(tree):
    """The questions exactly, and sums of the figures, whose last digits may vary by machine."""
    questions, figures = [], [0.0] * 4
    for number, node in enumerate(pt.nodes(tree), start=1):
        stats = node.stats
        own = stats.counts[0] if tree.classes else stats.mean
        for place, figure in enumerate(
            [stats.weight, own, node.impurity, getattr(node, "gain", 0)]
        ):
            figures[place] += figure * number
        if isinstance(node, pt.Branch):
            stand_ins = [(attrs.astuple(s.split), s.children) for s in node.missing.surrogates]
            questions.append((number, attrs.astuple(node.split), node.missing.to, stand_ins))
    digest = hashlib.sha256(repr(questions).encode()).hexdigest()[:16]
    return {"leaves": tree.n_leaves, "questions": digest, "figures": [*figures, tree.shrinkage]}


def saved_cases():
    """The keys of the trees that are kept whole."""
    classics = [
        f"{algorithm}/{option}/mixed-150-{0 if algorithm == 'cart_regression' else 2}/weighted"
        for algorithm in ("c45", "cart", "cart_regression")
        for option in [*POLICIES, "observed", "costs", "shrunk"]
        if option in OPTIONS[algorithm]
    ]
    distilled = [kind_key(name, "distilled") for name in kinds.DISTILLED]
    return [*classics, *(kind_key(name, "weighted") for name in kinds.RECIPES), *distilled]


def recipe_cases():
    """Keys `algorithm/option`."""
    options = OPTIONS | {"kinds": kinds.RECIPES}
    return [f"{algorithm}/{option}" for algorithm in options for option in options[algorithm]]


def answers(tree, columns):
    return (pt.predict_proba if tree.classes else pt.predict)(tree, columns).ravel().tolist()


ESTIMATORS = {
    "classifier": lambda: TreeClassifier(random_state=1),
    "c45": lambda: TreeClassifier("c45", class_weight="balanced", min_samples_leaf=0.02),
    "parts": lambda: TreeClassifier(
        criterion=criteria.entropy, prune=partial(prune.cross_validated, folds=3)
    ),
    "regressor": lambda: TreeRegressor(criterion="poisson", ccp_alpha=0.002),
    "shrunk": lambda: TreeRegressor(missing="surrogate"),
} | kinds.ESTIMATORS


def frame_for(estimator):
    columns, target = table(f"mixed-150-{0 if isinstance(estimator, TreeRegressor) else 2}")
    return pd.DataFrame({k: list(v) for k, v in columns.items() if k != target}), columns[target]


def interface():
    """Each public callable's parameters, each class's attributes, and each command's flags."""
    found = {}
    for module in ["purtree", *(f"purtree.{name}" for name in MODULES.split())]:
        namespace = importlib.import_module(module)
        for name in namespace.__all__:
            found |= described(f"{module}.{name}", getattr(namespace, name))
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        for action in command._actions:
            for flag in action.option_strings or [action.dest]:
                found[f"purtree {name} {flag}"] = {
                    "choices": list(action.choices or []),
                    "exactly": repr((action.default, action.nargs, action.required)),
                }
    return found


def described(name, value):
    found = {name: {}}
    is_ours = getattr(value, "__module__", "").startswith("purtree")
    if is_ours and inspect.isfunction(value):
        found[name] = {"parameters": parameters(value)}
    elif is_ours and inspect.isclass(value):
        # A class with private fields is only ever made by purtree.
        is_made_by_users = not attrs.has(value) or all(
            f.name[0] != "_" for f in attrs.fields(value)
        )
        if is_made_by_users and inspect.isfunction(value.__init__):
            found[name] = {"parameters": parameters(value.__init__)}
        own = [base for base in value.__mro__ if base.__module__.startswith("purtree")]
        for member in (m for base in own for m in vars(base) if m[0] != "_"):
            found |= described(f"{name}.{member}", inspect.getattr_static(value, member))
    return found


def parameters(function):
    def default(value):
        return value.__name__ if inspect.isfunction(value) else repr(value)

    return [
        [p.name, p.kind.name, None if p.default is p.empty else default(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]
