"""Split scores, quantiles, other targets, constraints and drawn features."""

import json
import math
import pickle
from functools import partial

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.metrics import mean_absolute_error, mean_squared_error, mean_tweedie_deviance
from sklearn.tree import DecisionTreeRegressor

import purtree as pt
from purtree.criteria.scores import SplitScore
from purtree.laws import strategies
from purtree.laws.samples import same_tree
from purtree.prediction.table import node_table
from tests import recorded
from tests.messages import with_strange_rows


def drawn_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 4)).astype(np.float32).astype(float)
    return X, X[:, 0] + X[:, 1] ** 2 + rng.standard_t(3, 600), rng.uniform(0.5, 3, 600)


X, Y, WEIGHTS = drawn_table()


def between_groups(sums):
    return (sums[1] ** 2 / sums[0]).sum(axis=0) - sums[1].sum(axis=0) ** 2 / sums[0].sum(axis=0)


def large_enough(counts):
    gini = pt.criteria.gini(counts / counts.sum(axis=0))
    return np.where(counts.sum(axis=0).min(axis=0) > 1.55, -gini.max(axis=0), -np.inf)


CRITERIA = {
    "classification": [
        pt.criteria.gini,
        pt.criteria.twoing,
        pt.criteria.hellinger,
        pt.criteria.chi_square,
        SplitScore(large_enough),
    ],
    "regression": [
        pt.criteria.squared_error,
        pt.criteria.absolute_error,
        pt.criteria.quantile(0.8),
        pt.criteria.tweedie(1.5),
        SplitScore(between_groups),
    ],
}


@pytest.mark.parametrize(
    ("task", "criterion"), [(t, c) for t, some in CRITERIA.items() for c in some]
)
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_the_engine_equals_the_textbook(task, criterion, data):
    policies = ["learned", "fractional", "impute", "drop"]
    recipe = data.draw(strategies.recipes(task, policies=policies))
    sample = data.draw(strategies.tables(task))
    recipe = evolve(
        recipe, criterion=criterion, max_features=data.draw(st.sampled_from([None, 1, 0.7]))
    )
    recipe = evolve(
        recipe, select=data.draw(st.sampled_from([pt.split.highest_gain, pt.split.fair_gain]))
    )
    is_constrained = data.draw(st.booleans())
    if is_constrained or criterion == pt.criteria.twoing:
        recipe = evolve(recipe, split_categorical=pt.split.subsets)
    if is_constrained:
        ordered = [
            n for n, v in sample.X.items() if hasattr(v, "levels") or isinstance(v[0], float)
        ]
        recipe = evolve(
            recipe, monotone=tuple((n, data.draw(st.sampled_from([1, -1]))) for n in ordered)
        )
        sample = evolve(sample, y=[y > "a" if isinstance(y, str) else y for y in sample.y])
    assert same_tree(
        sample.grow(recipe), pt.textbook.grow(sample.X, sample.y, recipe, weights=sample.weights)
    )


@pytest.mark.parametrize(
    "recipe",
    [
        pt.cart_regression(),
        pt.cart_regression(criterion=pt.criteria.poisson),
        pt.survival(min_split=2, min_leaf=1),
    ],
)
@given(sample=strategies.tables("regression"), missing=st.sampled_from(["learned", "fractional"]))
def test_the_engine_equals_the_textbook_on_two_columns(recipe, sample, missing):
    y = [(value, (row + 1) % 3 > 0) for row, value in enumerate([1.5, *sample.y[1:]])]
    problem = sample.X, y, evolve(recipe, missing=missing)
    tree = pt.grow(*problem, weights=sample.weights)
    assert same_tree(tree, pt.textbook.grow(*problem, weights=sample.weights))
    assert pt.loads(pt.dumps(tree)) == tree


def test_the_scores_formulas():
    counts = np.array([[30, 10], [5, 25], [5, 25]])
    assert pt.criteria.chi_square(counts) == pytest.approx(chi2_contingency(counts).statistic)
    assert pt.criteria.twoing(counts) == pytest.approx(0.4 * 0.6 / 4 * (2 * (0.75 - 1 / 6)) ** 2)
    roots = np.sqrt([[0.75, 0.25], [1 / 6, 5 / 6]])
    assert pt.criteria.hellinger(counts[:2] * [[1], [50]]) == pytest.approx(math.dist(*roots))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_a_scores_unit_changes_nothing(unit):
    score = SplitScore(lambda sums: unit * between_groups(sums))
    trees = [
        pt.grow(X, Y, pt.cart_regression(criterion=c), weights=WEIGHTS)
        for c in (score, pt.criteria.squared_error)
    ]
    assert same_tree(*trees)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("name", "y"),
    [("absolute_error", Y), ("squared_error", np.column_stack([Y, X[:, 2] * 3, X[:, 3] > 0]))],
)
def test_training_loss_equals_scikit_learns(name, y, weights):
    tree = pt.grow(
        X, y, pt.cart_regression(criterion=getattr(pt.criteria, name), max_depth=3), weights=weights
    )
    peer = DecisionTreeRegressor(criterion=name, max_depth=3).fit(X, y, weights)
    loss = mean_absolute_error if name == "absolute_error" else mean_squared_error
    ours, theirs = (
        loss(y, guess, sample_weight=weights) for guess in (pt.predict(tree, X), peer.predict(X))
    )
    assert ours == pytest.approx(theirs, rel=1e-9)
    assert pt.prune.cost(tree, 0) == pytest.approx(ours * tree.root.stats.weight)


@pytest.mark.parametrize("q", [0.1, 0.5])
def test_the_bounds_on_quantiles_change_no_split(q):
    rng = np.random.default_rng(1)
    many = rng.normal(size=(4000, 3))
    y = (many[:, 0] + rng.normal(size=4000)).round(1)
    recipe = pt.cart_regression(criterion=pt.criteria.quantile(q), max_depth=3)
    unbounded = evolve(recipe, select=lambda candidates: pt.split.highest_gain(candidates))
    assert pt.grow(many, y, recipe) == pt.grow(many, y, unbounded)


def test_a_quantile_tree_covers_its_share_and_is_sized_by_its_loss():
    tree = pt.fit(X, Y, pt.regressor(criterion=pt.criteria.quantile(0.9)))
    assert np.mean(pt.predict(tree, X) >= Y) == pytest.approx(0.9, abs=0.03)
    assert "quantile 0.9 " in str(tree)


@pytest.mark.parametrize("power", [1.2, 2, 3])
def test_tweedie_deviances_equal_scikit_learns(power):
    y = np.exp(X[:, 0])
    expected = mean_tweedie_deviance(y, np.full(600, y.mean()), power=power) / 2
    assert pt.criteria.tweedie(power)(y) == pytest.approx(expected)


SURVIVAL = json.loads(recorded.read_text(recorded.HERE / "survival.json"))


@pytest.mark.parametrize("name", SURVIVAL)
def test_survival_trees_equal_rparts(name):
    case = SURVIVAL[name]
    tree = pt.grow(case["table"], ["time", "event"], pt.survival(max_depth=3, missing="surrogate"))
    assert pt.predict(tree, case["table"]) == pytest.approx(case["rates"], rel=1e-7)


def test_a_custom_tree_needs_none_of_its_code():
    def statistics(y, centre):
        return np.vstack([y, y**2])

    spread = pt.criteria.CustomTarget(
        statistics,
        lambda m: m[1] - m[0] ** 2,
        lambda m, weight: np.array([m[0] - 1, m[0] + 1]),
        lambda y, answers: (y[0] - answers.mean(axis=0)) ** 2,
        name="range",
    )
    tree = pt.loads(
        pt.dumps(pickle.loads(pickle.dumps(pt.fit(X, Y, pt.regressor(criterion=spread)))))
    )
    plain = pt.fit(X, Y, pt.regressor())
    assert pt.predict(tree, X) == pytest.approx(pt.predict(plain, X)[:, None] + [-1, 1])
    assert "range (" in str(pt.prune.to_leaves(tree, 2))
    with pytest.raises(ValueError, match="does not hold its CustomTarget's loss"):
        pt.prune.reduced_error(tree, X, Y)


@with_strange_rows
@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute"])
@pytest.mark.parametrize("splitter", [pt.split.subsets, pt.split.multiway, pt.split.one_vs_rest])
@pytest.mark.parametrize("is_classes", [False, True])
def test_a_deep_tree_is_monotone_for_every_row(missing, splitter, is_classes):
    rng = np.random.default_rng(1)
    gaps = np.where(rng.random((300, 3)) < 0.15, np.nan, X[:300, :3].round(1))
    table = dict(zip("abc", gaps.T, strict=True)) | {"k": rng.choice([*"pqrs", None], 300)}
    make = partial(pt.cart, event=False) if is_classes else pt.cart_regression
    recipe = make(
        monotone={"a": 1, "b": -1}, missing=missing, split_categorical=splitter, min_split=6
    )
    tree = pt.prune.shrink(pt.grow(table, Y[:300] < 1 if is_classes else Y[:300], recipe), 3)
    assert node_table(tree).is_pooled.any()
    query = table | {"k": rng.choice([*"pqrs", None, "new"], 300)}
    for name, direction in tree.monotone:
        rows = [query | {name: np.full(300, value)} for value in np.linspace(-3, 3, 25)]
        answers = [
            pt.predict_proba(tree, r)[:, 0] if is_classes else pt.predict(tree, r) for r in rows
        ]
        assert (direction * np.diff(answers, axis=0)).min() > -1e-12


@pytest.mark.parametrize("n_features", [2, 4])
def test_constrained_trees_predict_better_than_scikit_learns(n_features):
    many = np.random.default_rng(0).random((6000, n_features + 1))
    many, y = many[:, 1:], many.sum(axis=1)
    recipe = pt.regressor(monotone={f"x{i}": 1 for i in range(n_features)})
    peer = DecisionTreeRegressor(monotonic_cst=[1] * n_features, min_samples_leaf=10)
    ours = pt.evaluate(pt.fit(many[:2000], y[:2000], recipe), many[2000:], y[2000:]).r2
    assert ours > peer.fit(many[:2000], y[:2000]).score(many[2000:], y[2000:]) + 0.05


def test_ordered_levels_can_be_constrained():
    grade = pt.Categorical(list("abcd") * 10, levels="abcd", ordered=True)
    tree = pt.grow({"grade": grade}, [1, 5, 3, 9] * 10, pt.cart_regression(monotone={"grade": 1}))
    assert pt.predict(tree, {"grade": list("abcd")}).tolist() == [1, 4, 4, 9]


def test_a_nodes_draw_depends_only_on_the_seed_and_its_path():
    def grown(**options):
        return pt.grow(X, Y, pt.cart_regression(max_features=1, **options))

    deep = grown(seed=1)
    assert grown(seed=1, max_depth=1).root.split == deep.root.split
    assert (
        pt.edit.impose(
            deep,
            (0,),
            deep.root.children[0].split,
            pt.prepare(X, Y, pt.cart_regression(max_features=1, seed=1)),
        )
        == deep
    )
    assert len({grown(seed=seed, max_depth=1).root.split.feature for seed in range(30)}) == 4


def test_more_features_are_drawn_until_one_can_split():
    table = {f"same{i}": np.zeros(600) for i in range(9)} | {"x": X[:, 0]}
    assert pt.grow(table, Y, pt.cart_regression(max_features=1)) == pt.grow(
        table, Y, pt.cart_regression()
    )


@pytest.mark.parametrize(
    ("y", "recipe", "cause"),
    [
        ([1, 2, 3], pt.cart_regression(monotone={"c": 1}), "levels of 'c' have no order"),
        ([1, 2, 3], pt.cart_regression(monotone={"z": 1}), "no feature 'z'"),
        ([1, 2, 3], pt.cart(monotone={"x": 1}), "3 classes"),
        ([[1, 2]] * 3, pt.cart_regression(monotone={"x": 1}), "one number"),
        ([[1, 2]] * 3, pt.cart_regression(criterion=pt.criteria.absolute_error), "one column"),
        ([[-1, 1]] * 3, pt.survival(), "the time -1"),
        ([[1, 2]] * 3, pt.survival(), "the event 2"),
        ([1, 2, 3], pt.survival(), "two columns"),
        ([0, 2, 3], pt.regressor(criterion=pt.criteria.gamma), "more than 0"),
        ([1, 2, 3], pt.cart(criterion=SplitScore(lambda c: c.sum(axis=0))), "gave the shape"),
        ([1, 2, 3], pt.cart(criterion=SplitScore(lambda c: c[0, 0] * np.nan)), "gave nan"),
        ([1, 2, 3], pt.cart(event=7), "no class"),
    ],
)
def test_bad_input(y, recipe, cause):
    with pytest.raises(ValueError, match=cause):
        pt.grow({"x": [1, 2, 3], "c": list("kkl")}, y, recipe)
