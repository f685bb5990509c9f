"""One tree, taught by a stronger model."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import purtree as pt
from purtree.sklearn import TreeClassifier
from tests.export.running import assert_all_agree
from tests.inspection.loans import EARLY, LATER, X
from tests.inspection.test_edits import splits

X, Y = X[:400], EARLY[:400]


@pytest.fixture(scope="module")
def tree():
    return pt.distill(
        X, Y.bad, pt.classifier(max_leaves=6, min_leaf=0.05, monotone={"debt": 1}), threads=1
    )


@pytest.mark.parametrize("y", ["bad", "grade", "cost"])
def test_a_teacher_that_is_a_small_tree_comes_back(y):
    make, answers = (pt.regressor, pt.predict) if y == "cost" else (pt.classifier, pt.predict_proba)
    small = pt.prune.to_leaves(pt.grow(X, Y[y], make(max_depth=2, min_leaf=40)), 3)
    found = pt.distill(X, Y[y], make(), teacher=partial(answers, small), price=1e-6)
    assert splits(found) == splits(small)
    assert answers(found, LATER) == pytest.approx(answers(small, LATER))


def test_its_counts_are_real_and_its_limits_hold(tree):
    pt.validate(tree)
    assert pt.segments(tree)["events"] == Y.bad.groupby(pt.apply(tree, X)).sum().tolist()
    assert (1 < tree.n_leaves <= 6, min(pt.segments(tree)["weight"]) >= 20, tree.event) == (
        True,
        True,
        True,
    )
    assert (
        pt.predict_proba(tree, X.assign(debt=X.debt + 0.1))[:, 1] >= pt.predict_proba(tree, X)[:, 1]
    ).all()
    assert pt.evaluate(tree, LATER, "bad").auc > 0.7


def test_it_is_an_ordinary_tree_whose_answers_are_called_estimates(tree):
    assert pt.loads(pt.dumps(tree)) == pickle.loads(pickle.dumps(tree)) == tree
    assert_all_agree(tree, LATER[list(X)][:50].to_dict("list"))
    exports = (
        pt.export.to_text,
        pt.export.to_rules,
        pt.export.to_dot,
        pt.export.to_svg,
        pt.export.to_html,
        pt.export.to_python,
        pt.export.to_sql,
        pt.segments,
    )
    for said in *(export(tree) for export in exports), pt.explain(tree, X.iloc[0]):
        assert "estimate" in str(said)
    assert (
        pt.prune.to_leaves(tree, 1).root.answer
        == pt.edit.collapse(tree, 0).root.answer
        == tree.root.answer
    )
    training = pt.prepare(X, Y.bad, pt.classifier())
    for change in (
        partial(pt.edit.regrow, tree, 0),
        partial(pt.prune.error_based, tree),
        partial(pt.prune.cross_validated, tree),
    ):
        with pytest.raises(pt.DataError, match="teacher"):
            change(training)
    assert pt.edit.refit(tree, X, Y.bad).root.answer is None


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute", "drop"])
def test_it_takes_the_tables_that_fit_takes(missing):
    rng = np.random.default_rng(0)
    code = rng.integers(300, size=1200)
    table = {
        "town": [f"t{k}" for k in code],
        "day": np.datetime64("2020-01-01") + rng.integers(99, size=1200),
        "x": rng.choice([-np.inf, 0, 1e300, np.nan], 1200),
        "empty": [None] * 1200,
    }
    y, weights = code % 2 + rng.normal(0, 0.1, 1200), rng.integers(3, size=1200)
    found = pt.distill(
        table, y, pt.regressor(missing=missing, max_depth=2), weights=weights, threads=1
    )
    pt.validate(found)
    assert found.root.split.feature == "town"
    assert found.root.stats.weight == pytest.approx(
        weights[~np.isnan(table["x"]) | (missing != "drop")].sum()
    )


@pytest.mark.parametrize(
    "y",
    [
        ["a"],
        ["a", "b"],
        ["a"] * 9,
        ["a"] * 8 + ["b"],
        list("abcabcabd"),
        [1.5] * 5,
        [1.5, 2.5, 9.0],
    ],
)
def test_tiny_tables(y):
    recipe = pt.classifier() if isinstance(y[0], str) else pt.regressor()
    pt.validate(pt.distill({"x": range(len(y))}, y, recipe, threads=1))


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        dict,
        lambda table: np.array(list(table.values()), dtype=object).T,
    ],
)
def test_a_function_gets_real_values_in_a_table_like_x(form):
    table, seen = form(X.to_dict("list")), []
    reference = pt.grow(table, Y.cost, pt.cart_regression(max_depth=1))
    pt.distill(
        table,
        Y.cost,
        pt.regressor(),
        teacher=lambda rows: seen.append(rows) or pt.predict(reference, rows),
    )
    assert {type(rows) for rows in seen} == {type(table)}
    made = seen[-1][:, 2] if isinstance(table, np.ndarray) else np.array(seen[-1]["noise"])
    assert (len(made), set(made)) == (4400, set(X.noise))


@pytest.mark.parametrize(
    "teacher",
    [
        RandomForestClassifier(10, min_samples_leaf=20),
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough"),
            LogisticRegression(),
        ),
    ],
)
def test_an_estimator_is_cloned_and_seeded(teacher):
    first, second = (
        pt.distill(X, Y.bad, pt.classifier(), teacher=teacher, weights=Y.grade + 1)
        for _ in range(2)
    )
    assert (first == second, first.n_leaves > 1, hasattr(teacher, "classes_")) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (lambda rows: np.ones((len(rows), 3)) / 3, "shape"),
        (lambda rows: np.full((len(rows), 2), np.nan), "NaN"),
        (lambda rows: np.ones((len(rows), 2)), "add up"),
        (lambda rows: ["maybe"] * len(rows), "'maybe', which is no class"),
        (lambda rows: pd.DataFrame({"True": 0.5, "maybe": [0.5] * len(rows)}), "no class"),
        (LinearRegression(), "classifier with predict_proba"),
    ],
)
def test_a_teachers_mistakes_are_named(teacher, cause):
    with pytest.raises(ValueError, match=cause):
        pt.distill(X, Y.bad, pt.classifier(), teacher=teacher)


@pytest.mark.parametrize(
    "recipe",
    [
        pt.c45(),
        pt.classifier(class_weight="balanced"),
        pt.classifier(min_gain=0.1),
        pt.regressor(criterion=pt.criteria.absolute_error),
        pt.survival(),
    ],
)
def test_what_it_cannot_honour_is_refused_before_any_work(recipe):
    with pytest.raises(ValueError, match="cannot honour"):
        pt.distill(X, Y.bad, recipe, teacher=lambda rows: pytest.fail("The teacher was asked."))


def test_price_costs_and_progress():
    options, shares = {"teacher": LogisticRegression()}, []
    cheap, dear = (
        pt.distill(X, Y.bad, pt.classifier(), price=price, **options) for price in (1e-5, 0.02)
    )
    assert cheap.n_leaves > dear.n_leaves
    wary = pt.distill(
        X, Y.bad, pt.classifier(costs={(True, False): 9}), progress=shares.append, **options
    )
    assert pt.predict(wary, X).mean() > pt.predict(cheap, X).mean()
    assert (shares == sorted(shares), shares[-1]) == (True, 1)
    rates = pt.distill(X, Y.cost, pt.regressor(criterion=pt.criteria.poisson), threads=1)
    assert pt.predict(rates, X).min() > 0


def test_the_tradeoff_is_measured_on_rows_that_neither_saw():
    noise = np.random.default_rng(0).normal(size=400)
    with pytest.warns(pt.DataWarning, match="worse than its overall mean"):
        table = pt.tradeoff(
            X, noise, pt.regressor(max_leaves=20), teacher=KNeighborsRegressor(1), folds=3
        )
    assert table["leaves"] == [1, 2, 3, 4, 6, 8, 12, 16, 20]
    assert max(*table["r2"], *table["teacher_r2"]) < 0.02  # though it knows its own rows by heart
    table = pt.tradeoff(X, Y.bad, pt.classifier(), teacher=LogisticRegression(), folds=3)
    assert (
        table["auc"][0]
        < 0.55
        < 0.7
        < table["auc"][-1]
        == pytest.approx(table["teacher_auc"][0], abs=0.05)
    )
    assert table["probability_agreement"][0] < 0.01 < 0.5 < table["agreement"][0]
    assert table["probability_agreement"][-1] > 0.8
    ax = pt.plot.tradeoff(table, ax=Figure().add_subplot())
    assert (len(ax.lines), ax.get_ylabel()) == (6, "on held-out rows")


def test_a_fitted_teachers_scores_are_not_called_held_out():
    teacher = partial(pt.predict_proba, pt.grow(X, Y.bad, pt.classifier()))
    table = pt.tradeoff(X, Y.bad, pt.classifier(max_leaves=2), teacher=teacher, folds=2)
    assert "may have seen" in pt.plot.tradeoff(table, ax=Figure().add_subplot()).get_ylabel()


def test_the_estimator():
    model = TreeClassifier("distilled", max_leaf_nodes=3, threads=1).fit(X, Y.bad)
    assert (model.get_n_leaves(), model.tree_.meaning.kind) == (3, "estimate")
