"""`first_split=`: the root asks it in every tree of a fit, and no pruner takes it away."""

from functools import partial

import attrs
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import purtree as pt
from purtree import edit, prune
from purtree.laws.samples import same_tree
from purtree.sklearn import TreeClassifier

LOANS = pt.datasets.simulated_loans(4000)
AGE = pt.Threshold("age", 24)
RECIPES = [pt.classifier, pt.cart, pt.c45, pt.id3]
HOMES = sorted(set(LOANS["home"]))
SPLITS = [
    pt.Threshold("income", 30_000),
    pt.Presence("income"),
    pt.Groups("home", tuple((home,) for home in HOMES)),
    pt.Groups("home", ((HOMES[0],), ()), "last"),
]


def noise(n_rows=300):
    draws = np.random.default_rng(0)
    return {"age": draws.integers(18, 60, n_rows), "y": draws.random(n_rows) < 0.1}


@pytest.mark.parametrize("make", RECIPES)
def test_the_root_asks_it_within_the_limit_on_leaves(make):
    tree = pt.fit(LOANS, "status", make(max_leaves=8, first_split=AGE))
    assert tree.root.split == AGE
    assert 2 <= tree.n_leaves <= 8
    assert tree.root.children[0].stats.weight == sum(age <= 24 for age in LOANS["age"])


def test_the_size_is_judged_by_folds_that_ask_it_too():
    training = pt.prepare(LOANS, "status", pt.classifier(first_split=AGE))
    assert training.regrow(np.arange(1000)).root.split == AGE
    table = prune.cross_validation(training.regrow(), training)
    assert table.n_leaves[-1] == 2
    assert table.n_leaves[table.chosen] == pt.fit(LOANS, "status", training.recipe).n_leaves


@pytest.mark.parametrize("order", ["weakest_link", "best_first"])
def test_the_last_step_is_scored_as_the_first_split_alone(order):
    X, folds = noise(), np.arange(300) % 3
    training = pt.prepare(X, "y", pt.cart(first_split=AGE))
    options = {"folds": folds, "loss": "brier", "order": order}
    table, stump = prune.cross_validation(training.regrow(), training, **options), 0
    for fold in range(3):
        tree = pt.grow(X, "y", pt.cart(first_split=AGE, max_depth=1), weights=folds != fold)
        stump += 2 * 100 * pt.evaluate(tree, X, "y", weights=folds == fold).brier
    assert (table.n_leaves[-1], table.cv_risks[-1]) == (2, pytest.approx(stump))


def test_every_pruner_keeps_a_useless_one_even_after_saving_and_refitting():
    X = noise()
    training = pt.prepare(X, "y", pt.cart(first_split=AGE, max_depth=3))
    tree = edit.refit(pt.loads(pt.dumps(training.regrow())), X, "y")
    pruned = [
        prune.cost_complexity(tree, 1e9),
        prune.path(tree).tree(-1),
        prune.to_leaves(tree, 2),
        prune.best_first(tree, 2),
        prune.collapse(tree),
        prune.merge_leaves(tree),
        prune.pessimistic(tree),
        prune.error_based(tree, training),
        prune.reduced_error(tree, X, [False] * 300),
        prune.cross_validated(tree, training),
        pt.grow(X, "y", training.recipe, validation=(X, [False] * 300)),
        pt.fit(X, "y", pt.cart(first_split=AGE, prune=prune.lift(partial(edit.collapse, path=0)))),
    ]
    assert {(each.root.split, each.n_leaves) for each in pruned} == {(AGE, 2)}
    assert edit.collapse(tree, 0).n_leaves == 1
    with pytest.raises(ValueError, match=r"edit\.collapse"):
        prune.to_leaves(tree, 1)


def test_each_side_is_pruned_on_its_own_merits():
    """The strong split lies below a useless one, which would take it along at a low α."""
    X = {"age": [20, 20, 30, 30] * 5, "z": [0, 1] * 10}
    tree = pt.grow(X, [0, 4, 1, 3] * 5, pt.cart_regression(first_split=AGE))
    assert (prune.path(tree).alphas, prune.path(tree).n_leaves) == ((0, 10, 40), (4, 3, 2))


def test_it_is_asked_even_where_a_stopping_rule_applies():
    tree = pt.grow({"age": [20, 30]}, ["a", "a"], pt.cart(first_split=AGE, min_split=9, min_gain=1))
    assert tree.n_leaves == 2


@pytest.mark.parametrize("missing", ["learned", "fractional", "impute"])
@pytest.mark.parametrize("split", SPLITS, ids=repr)
def test_the_textbook_the_trace_and_impose_give_the_same_tree(split, missing):
    X = {name: values[:200] for name, values in LOANS.items()}
    recipe = pt.cart(first_split=split, missing=missing, max_depth=2)
    tree = pt.grow(X, "status", recipe)
    training = pt.prepare(X, "status", attrs.evolve(recipe, first_split=None))
    assert same_tree(tree, pt.textbook.grow(X, "status", recipe))
    assert same_tree(tree, edit.impose(training.regrow(), 0, split, training))
    trace = pt.trace(X, "status", recipe)
    assert trace.tree == tree
    assert "first_split is chosen" in str(trace[0])
    assert not any(row.chosen for row in trace[0])


@pytest.mark.parametrize("split", SPLITS, ids=repr)
def test_it_takes_surrogates(split):
    pt.validate(pt.fit(LOANS, "status", pt.classifier(first_split=split, missing="surrogate")))


def test_a_fold_may_lack_the_rows_of_one_branch():
    X = noise() | {"age": [20] + [30, 40, 50] * 99 + [30, 40]}
    assert pt.fit(X, "y", pt.cart(first_split=AGE)).root.split == AGE


def test_the_estimator_distill_stability_and_the_laws_take_it():
    frame, recipe = pd.DataFrame(LOANS), pt.classifier(first_split=AGE, max_leaves=4)
    model = TreeClassifier("auto", first_split=AGE).fit(frame.drop(columns="status"), frame.status)
    teacher = partial(pt.predict_proba, model.tree_)
    assert model.tree_.root.split == AGE
    assert pt.distill(LOANS, "status", recipe, teacher=teacher).root.split == AGE
    assert pt.tradeoff(LOANS, "status", recipe, teacher=teacher, folds=2)["leaves"][0] == 2
    table = pt.stability(LOANS, "status", recipe, samples=3)
    assert table["root"][table["feature"].index("age")] == 1
    assert pt.laws.check_recipe(recipe, examples=2).passed


def test_regrowing_the_root_on_other_features_overrules_it():
    training = pt.prepare(LOANS, "status", pt.classifier(first_split=AGE, max_depth=2))
    tree = training.regrow()
    assert edit.regrow(tree, 0, training) == tree
    assert edit.regrow(tree, 0, training, features=["income"]).root.split.feature == "income"
    assert edit.regrow(tree, 0, training, depth=0).n_leaves == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"first_split": "age"}, "is no split"),
        ({"first_split": AGE, "max_leaves": 1}, "needs a depth of 1 and 2 leaves"),
        ({"first_split": AGE, "max_depth": 0}, "needs a depth of 1"),
        ({"first_split": pt.Threshold("agee", 24)}, "Did you mean 'age'"),
        ({"first_split": pt.Threshold("age", 240)}, "no training row here to child 1"),
        ({"first_split": pt.Threshold("home", 1)}, "Split it with Groups"),
        ({"first_split": pt.Groups("home", [[HOMES[0]], [HOMES[1]]])}, f"leaves out {HOMES[2]!r}"),
        ({"first_split": pt.Groups("home", ("own", "rent"))}, "a tuple of levels"),
        ({"first_split": pt.Presence("age")}, "No training row here lacks a value for 'age'"),
    ],
)
def test_an_impossible_one_is_refused(options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        pt.fit(LOANS, "status", pt.classifier(**options))


def test_dask_refuses_it():
    with pytest.raises(ValueError, match="first_split= does not work on Dask"):
        pt.distributed.fit(dd.from_pandas(pd.DataFrame(LOANS)), "status", pt.cart(first_split=AGE))


def test_a_branch_below_min_leaf_draws_a_warning():
    n_young = sum(age <= 24 for age in LOANS["age"])
    recipe = pt.classifier(min_leaf=n_young + 1, max_depth=1)
    with pytest.warns(pt.DataWarning, match=f"only {n_young} rows"):
        pt.fit(LOANS, "status", attrs.evolve(recipe, first_split=AGE))
    training = pt.prepare(LOANS, "status", recipe)
    for change in edit.resplit, edit.impose:
        with pytest.warns(pt.DataWarning, match=f"leaves {n_young} rows in node 1"):
            edited = change(training.regrow(), 0, AGE, training)
    edit.resplit(edited, 2, pt.Threshold("age", 40), training)  # which breaks nothing more


def test_a_second_small_leaf_of_the_same_size_draws_its_own_warning():
    training = pt.prepare({"x": range(40)}, [0] * 20 + [1] * 20, pt.cart(min_leaf=5))
    tree = training.regrow()
    for path, threshold in ((0,), 1.5), ((1,), 37.5):
        with pytest.warns(pt.DataWarning, match="leaves 2 rows"):
            tree = edit.impose(tree, path, pt.Threshold("x", threshold), training)
