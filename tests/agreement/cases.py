"""A table and a recipe drawn from a seed. A new kind of target or option is added here."""

import random
from datetime import date, timedelta
from functools import partial

import attrs
import numpy as np

import purtree as pt
from purtree import criteria, prune, split

POLICIES = ["learned", "fractional", "surrogate", "impute", "drop"]
SIZES = ["S", "M", "L", "XL"]
FIRST_SPLITS = [
    pt.Threshold("whole", 3),
    pt.Threshold("day", date(2020, 1, 30)),
    pt.Groups("size", (("S", "M"), ("L", "XL"))),
]
# A row of any other town gets the root's own answer.
TOWNS_THAT_STOP = pt.Groups(
    "town", (("town 0", "town 2"), ("town 1", "town 3", "town 4")), unseen="stop"
)
GEOMETRIC = criteria.CustomTarget(
    lambda y, centre: np.vstack([np.log(y), np.log(y) ** 2]),
    lambda means: means[1] - means[0] ** 2,
    answer=lambda means, weight: np.exp(means[0]),
    loss=lambda y, answers: np.log(y / answers)[0] ** 2,
)
# The variance between the branches of the first statistic's mean, on a target of any columns.
BETWEEN = criteria.SplitScore(
    lambda sums: (
        (sums[0] * (sums[1] / sums[0] - sums[1].sum(0) / sums[0].sum(0)) ** 2).sum(0)
        / sums[0].sum(0)
    )
)
CLASS_CRITERIA = [
    *(criteria.gini, criteria.entropy, criteria.misclassification),
    *(criteria.twoing, criteria.hellinger, criteria.chi_square),
    lambda p: criteria.entropy(p),
]
NUMBER_RECIPES = [pt.regressor, pt.cart_regression]
CLASS_RECIPES = [pt.classifier, pt.classifier, pt.cart, pt.c45, pt.id3]


def labelled(labels):
    def target(signal, noise):
        edges = np.quantile(signal, np.linspace(0.3, 0.8, len(labels) - 1))
        return [labels[k] for k in np.digitize(signal + noise, edges)]

    return target


def declared(signal, noise):
    return pt.Categorical(labelled(["yes", "no"])(signal, noise), levels=["yes", "no"])


def amounts(signal, noise):
    return np.exp((signal + noise) / 2).round(2) + 0.1


def counts(signal, noise):
    return np.maximum(signal + noise, 0).round()


def two_outputs(signal, noise):
    return {"heat": signal + noise, "cold": 10 * noise - signal}


def lives(signal, noise):
    return {"time": amounts(-signal, noise).round(), "died": np.arange(len(signal)) % 4 > 0}


# For each kind of target: its recipes, its criteria, and its values from a signal and some noise.
KINDS = {
    "two classes": (CLASS_RECIPES, CLASS_CRITERIA, labelled(["bad", "good"])),
    "truths": (CLASS_RECIPES, CLASS_CRITERIA, labelled([False, True])),
    "declared classes": (CLASS_RECIPES, CLASS_CRITERIA, declared),
    "four classes": (CLASS_RECIPES, CLASS_CRITERIA, labelled([3, 1, 7, 5])),
    "number": (NUMBER_RECIPES, [criteria.squared_error], np.add),
    "counts": (NUMBER_RECIPES, [criteria.poisson, criteria.tweedie(1.5)], counts),
    "amounts": (NUMBER_RECIPES, [criteria.gamma], amounts),
    "quantile": (NUMBER_RECIPES, [criteria.absolute_error, criteria.quantile(0.8)], amounts),
    "several": (NUMBER_RECIPES, [criteria.squared_error, BETWEEN], two_outputs),
    "survival": (
        [partial(pt.survival, min_split=6, min_leaf=2)],
        [pt.survival().criterion, BETWEEN],
        lives,
    ),
    "custom": (NUMBER_RECIPES, [GEOMETRIC, attrs.evolve(BETWEEN, impurity=GEOMETRIC)], amounts),
}
MAY_BE_MONOTONE = set(KINDS) - {"four classes", "several", "survival", "custom"}
MAY_BE_DISTILLED = {"two classes", "declared classes", "four classes", "number", "counts"}


@attrs.frozen
class Rows:
    X: dict
    y: object
    weights: object

    def scaled(self, factor):
        weights = np.ones(len(self.X["real"])) if self.weights is None else self.weights
        return attrs.evolve(self, weights=weights * factor)


@attrs.frozen
class Case:
    """`counts_weight` says that the manual lets a common factor on the weights matter."""

    kind: str
    recipe: pt.Recipe
    rows: Rows
    other_rows: Rows
    counts_weight: bool
    is_distilled: bool

    def fit(self, rows):
        if not self.is_distilled:
            return pt.fit(rows.X, rows.y, self.recipe, weights=rows.weights)
        make, answers = (
            (pt.cart, pt.predict_proba)
            if self.recipe.task == "classification"
            else (pt.cart_regression, pt.predict)
        )
        teacher = partial(answers, pt.prune.shrink(pt.grow(rows.X, rows.y, make(max_depth=4)), 3))
        return pt.distill(rows.X, rows.y, self.recipe, teacher=teacher, weights=rows.weights)

    def training(self):
        return pt.prepare(self.rows.X, self.rows.y, self.recipe, weights=self.rows.weights)


def draw_case(draws: random.Random):
    kind = draws.choice(list(KINDS))
    recipes, criteria_, target = KINDS[kind]
    n_rows, gaps = draws.choice([30, 60, 150]), draws.choice([0, 0.1, 0.3])
    weighting, policy = draws.choice(["none", "whole", "fractions"]), draws.choice(POLICIES)
    gaps /= 3 if policy == "drop" else 1  # so that some rows are left
    rows, others = (draw_rows(draws, n_rows, gaps, target, weighting) for _ in range(2))
    options = {"missing": policy} | draw_limits(draws, kind)
    make, is_distilled = draws.choice(recipes), kind in MAY_BE_DISTILLED and draws.random() < 0.15
    if is_distilled:
        make = recipes[0]
    elif make in CLASS_RECIPES:
        options |= draw_parts(draws, make) | draw_class_options(draws, sorted(set(rows.y)))
    else:
        options |= draw_parts(draws, make)
    if criteria_ and (make not in CLASS_RECIPES or (draws.random() < 0.6 and not is_distilled)):
        options["criterion"] = draws.choice(criteria_)
    if options.get("criterion") is criteria.twoing or "size" in options.get("monotone", ()):
        options["split_categorical"] = split.subsets
    if draws.random() < 0.2 and (n_rows, policy) != (30, "drop"):  # or a branch may lack rows
        options["first_split"] = draws.choice(FIRST_SPLITS)
    if make in (pt.classifier, pt.regressor) and "prune" not in options:
        # Pairs of rows: a fold each in the smallest tables, and groups to be dealt in the others.
        options |= some_of(draws, 0.3, folds=[np.arange(n_rows) // 2])
    counts_weight = (
        make is pt.c45 or "min_leaf_weight" in options or options.get("prune") in COUNTING_PRUNERS
    )
    return Case(kind, make(**options), rows, others, counts_weight, is_distilled)


def draw_formula_case(draws: random.Random):
    """Its tables are larger, and the signal bends, so that there is more than one formula."""
    kind = draws.choice(["two classes", "truths", "declared classes", "number", "number"])
    (make, *_), _, straight = KINDS[kind]
    n_rows, gaps = draws.choice([30, 200, 400, 400, 600, 600]), draws.choice([0, 0.05, 0.15])
    weighting = draws.choice(["none", "whole", "fractions"])

    def target(signal, noise):
        return straight(np.where(signal > 0.5, 3 * signal, 2 - signal), noise)

    rows, others = (draw_rows(draws, n_rows, gaps, target, weighting) for _ in range(2))
    options = some_of(draws, 0.2, max_depth=[1, 2], max_leaves=[1, 3, 5], min_leaf=[50, 0.2])
    options |= some_of(draws, 0.5, prune=[None]) or some_of(draws, 0.3, folds=[3])
    if make is pt.classifier:
        classes = sorted(set(rows.y))
        options |= some_of(draws, 0.25, event=classes, class_weight=["balanced"])
    if n_rows > 30 and options.get("max_leaves") != 1:
        options |= some_of(draws, 0.3, first_split=[*FIRST_SPLITS, TOWNS_THAT_STOP])
    recipe = make(max_terms=draws.choice([1, 3, 5]), **options)
    return Case(kind, recipe, rows, others, counts_weight=False, is_distilled=False)


def draw_rows(draws, n_rows, gaps, target, weighting):
    arrays = np.random.default_rng(draws.getrandbits(32))
    real, noise = arrays.normal(size=(2, n_rows))
    whole, town, size, day = arrays.integers([[8], [5], [4], [60]], size=(4, n_rows))
    flag = real + arrays.normal(size=n_rows) > 0
    signal = real + whole / 3 + (town % 2) + size / 2 - 2
    weights = {"whole": arrays.integers(4, size=n_rows), "fractions": arrays.random(n_rows) / 50}

    def gappy(values):
        return [None if arrays.random() < gaps else value for value in values]

    X = {
        "real": gappy(real.round(1).tolist()),
        "whole": gappy(whole.tolist()),
        "town": gappy([f"town {k}" for k in town]),
        "size": pt.Categorical(gappy([SIZES[k] for k in size]), levels=SIZES, ordered=True),
        "flag": gappy(flag.tolist()),
        "day": [date(2020, 1, 1) + timedelta(int(k)) for k in day],
    }
    return Rows(X, target(signal, noise / 2), weights.get(weighting))


def some_of(draws, chance, **choices):
    return {name: draws.choice(of) for name, of in choices.items() if draws.random() < chance}


def draw_limits(draws, kind):
    limits = some_of(
        draws, 0.25, max_depth=[2, 4], max_leaves=[3, 8], min_leaf=[1, 3, 0.1], max_features=[3]
    )
    if kind in MAY_BE_MONOTONE:
        limits |= some_of(draws, 0.25, monotone=[{"real": 1}, {"whole": -1}, {"size": 1}])
    return limits


COUNTING_PRUNERS = [prune.error_based, prune.pessimistic]
PRUNERS = [
    None,
    None,
    prune.lift(partial(prune.best_first, n=12)),
    partial(prune.cross_validated, folds=3, rule="minimum", loss="deviance", shrink=True),
    partial(prune.cross_validated, folds=3, order="best_first", stop_early=True),
]


def draw_parts(draws, make):
    return some_of(
        draws,
        0.25,
        split_numeric=[split.observed, split.rounded, partial(split.binned, bins=6)],
        split_categorical=[split.multiway, split.one_vs_rest, split.subsets],
        select=[split.fair_gain, split.highest_gain_ratio],
        min_leaf_weight=[0.01],
    ) | some_of(draws, 0.6, prune=PRUNERS + COUNTING_PRUNERS * (make in CLASS_RECIPES))


def draw_class_options(draws, classes):
    first, last = classes[0], classes[-1]
    return some_of(
        draws,
        0.25,
        class_weight=["balanced", {first: 3.0}],
        costs=[{(first, last): 4.0}],
        event=classes,
    )
