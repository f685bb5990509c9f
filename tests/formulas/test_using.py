"""What reads a tree of formulas follows them, and what cannot refuses. See also tests/agreement."""

import json
import pickle
import re
from functools import partial
from xml.etree import ElementTree

import attrs
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import purtree as pt
from purtree import criteria, edit, prune
from purtree.cli import main
from purtree.sklearn import TreeClassifier, TreeRegressor
from tests.export.running import assert_all_agree

x, z, noise = np.random.default_rng(0).normal(size=(3, 600)).round(2)
X = {"x": x, "z": z, "town": np.where(noise > 0, "Oslo", "Rome").tolist()}
y = np.where(z > 0.5, 1 + 2 * x, 5 - x + 3 * (noise <= 0))
is_high = y + noise > 5
NUMBERS, ODDS = pt.regressor(max_terms=2), pt.classifier(max_terms=2, event=True)
TREE, OF_ODDS = pt.fit(X, y, NUMBERS), pt.fit(X, is_high, ODDS)


def test_the_text_gives_the_formulas_and_how_to_read_them():
    text = str(TREE)
    assert "z <= 0.5 → 5 + 3 × [town = Rome] - 1 × x  [429 rows" in text
    assert "z > 0.5 → 1 + 2 × x  [171 rows" in text
    assert "A number beyond a leaf's training range counts as the end of that range." in text
    assert "A row's probability of True is 1 / (1 + exp(-log odds))." in str(OF_ODDS)


def test_explain_gives_each_terms_part_and_says_what_was_held():
    top = x[z <= 0.5].max()
    lines = str(pt.explain(TREE, {"x": 50, "z": 0, "town": "Rome"})).splitlines()
    assert lines[2:6] == [
        "  The formula starts from 5.",
        "  town is Rome, so [town = Rome] counts as 1. It adds 3 × 1 = 3.",
        f"  x is 50, which is beyond the training range and counts as {top}. "
        f"It adds -1 × {top} = -{top}.",
        f"  The sum is {8 - top:g}.",
    ]


def test_a_term_is_a_reason_by_how_far_the_row_is_from_its_leafs_mean():
    parts = pt.contributions(TREE, {"x": [1], "z": [2], "town": ["Rome"]}, along_path=True)
    assert parts["x"] == pytest.approx([2 * (1 - x[z > 0.5].mean())])
    assert (parts["town"], parts["z"] < 0) == (0, True)


def test_the_reasons_for_a_probability_leave_no_remainder():
    row = {"x": 1, "z": 0, "town": "Rome"}
    text = str(pt.explain(OF_ODDS, row, along_path=True))
    assert "From an average row's " in text
    assert "the same for every row" not in text


def test_importance_credits_terms_as_well_as_splits():
    one_leaf = pt.fit(X, 3 * x + z, NUMBERS)
    assert pt.importance(one_leaf) == pytest.approx({"x": 0.9, "z": 0.1, "town": 0}, abs=0.02)
    assert min(pt.importance(TREE).values()) > 0.05
    assert min(pt.importance(TREE, X, y).values()) > 1


def test_segments_give_the_mean_prediction_only_of_given_rows():
    assert "prediction" not in pt.segments(TREE)
    table = pt.segments(TREE, {"x": [0, 1], "z": [2, 2], "town": ["Rome"] * 2})
    assert table["prediction"] == pytest.approx([np.nan, 2], nan_ok=True)
    assert table["formula"][1] == "1 + 2 × x"


def test_scores_and_cutoffs_rank_the_rows_within_a_leaf():
    chances = pt.predict_proba(OF_ODDS, X)[:, 1]
    assert pt.evaluate(OF_ODDS, X, is_high).auc == pytest.approx(roc_auc_score(is_high, chances))
    table = pt.cutoffs(OF_ODDS, X, is_high)
    assert len(table["cutoff"]) > 100 > len(str(table).splitlines())
    policy = edit.set_cutoff(OF_ODDS, X, flagged=0.1)
    assert pt.predict(policy, X).mean() == pytest.approx(0.1, abs=0.005)
    assert pt.cross_validate(X, is_high, ODDS)["auc"] == pytest.approx([0.98] * 5, abs=0.02)


@pytest.mark.parametrize("class_weight", [None, {True: 1, False: 9}])
@pytest.mark.parametrize("aim", [{"sensitivity": 0.9}, {"flagged": 0.2}], ids=str)
def test_a_cutoff_in_the_recipe_is_chosen_on_the_real_training_rows(aim, class_weight):
    plain, weights = attrs.evolve(ODDS, class_weight=class_weight), 1 + (x > 0)
    steps = pt.compose_left(ODDS.prune, partial(edit.set_cutoff, **aim))
    tree = pt.fit(X, is_high, attrs.evolve(plain, prune=steps), weights=weights)
    without = pt.fit(X, is_high, plain, weights=weights)
    assert tree == edit.set_cutoff(without, X, is_high, weights=weights, **aim)


def test_a_cutoff_in_the_recipe_is_cross_validated_and_keeps_rows_of_its_own():
    def recipe(**options):
        steps = pt.compose_left(ODDS.prune, partial(edit.set_cutoff, **options))
        return attrs.evolve(ODDS, prune=steps)

    scores = pt.cross_validate(X, is_high, recipe(sensitivity=0.7))
    assert np.mean(scores["sensitivity"]) == pytest.approx(0.7, abs=0.03)
    few = {name: values[:50] for name, values in X.items()}
    tree = pt.fit(X, is_high, recipe(X=few, flagged=0.2))
    assert tree == edit.set_cutoff(OF_ODDS, few, flagged=0.2)


def test_pruning_to_one_formula_draws_no_warning():
    steps = pt.compose_left(NUMBERS.prune, partial(prune.to_leaves, n=1))
    assert pt.fit(X, y, attrs.evolve(NUMBERS, prune=steps)) == edit.collapse(TREE, 0)


def test_drift_shows_a_shift_that_no_split_sees():
    found = pt.drift(TREE, X | {"x": np.where(z > 0.5, 100, x)})
    assert found.psi == pytest.approx(0)
    assert found.columns["beyond_range"] == pytest.approx([np.mean(z > 0.5), 0, 0])
    mean = np.where(z > 0.5, 1 + 2 * x[z > 0.5].max(), y).mean()
    now, before = map(float, re.findall(r"\d+\.\d+", found.note))
    assert (now, before) == pytest.approx((mean, y.mean()), rel=1e-4)
    assert found.note in str(found)


def test_drift_compares_no_mean_that_class_weights_have_moved():
    assert "in training" in pt.drift(OF_ODDS, X).note
    balanced = pt.fit(X, is_high, attrs.evolve(ODDS, class_weight="balanced"))
    assert "in training" not in pt.drift(balanced, X).note


def test_a_column_that_every_row_lacks_has_a_share_of_exactly_one():
    assert pt.drift(TREE, X | {"x": x * np.nan}).columns["missing"] == [1, 0, 0]


def test_pruning_weighs_what_the_formulas_leave_unexplained():
    assert prune.cost(TREE, 0) == pytest.approx(0, abs=1e-6)
    root = edit.collapse(TREE, 0)
    assert prune.cost(root, 0) == pytest.approx(np.square(y - pt.predict(root, X)).sum())
    assert prune.to_leaves(TREE, 1) == root


def test_names_and_levels_in_a_formula_stay_text():
    name, level = 'a"b</text>\\', "it's <b>\"\n"
    table = {name: x.tolist(), "k": [level if value > 0 else "" for value in z]}
    table["k"] = [each or ("p", "q")[n % 2] for n, each in enumerate(table["k"])]
    tree = pt.fit(table, x + (z > 0), NUMBERS)
    assert {(t.feature, t.level) for t in tree.root.formula.terms} == {(name, None), ("k", level)}
    assert_all_agree(tree, table)
    ElementTree.fromstring(pt.export.to_svg(tree))
    assert not any(text in pt.export.to_html(tree) for text in (name, level, "</text>", "s <b>"))


@pytest.mark.parametrize(
    ("model", "target", "tree"), [(TreeRegressor, y, TREE), (TreeClassifier, is_high, None)]
)
def test_the_estimators(model, target, tree):
    frame, estimator = pd.DataFrame(X), model(algorithm="auto", max_terms=2)
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(frame, target)))
    assert fitted.tree_.root.formula.terms
    assert fitted.predict(frame).tolist() == pt.predict(tree or fitted.tree_, X).tolist()
    with pytest.raises(ValueError, match='max_terms= needs algorithm="auto"'):
        model(max_terms=2).fit(frame, target)


def test_the_command_line(tmp_path, capsys):
    pd.DataFrame(X).assign(y=y).to_csv(file := tmp_path / "rows.csv", index=False)
    fit = ["fit", str(file), "--target", "y", "--max-terms", "2"]
    assert main([*fit, "-o", str(tmp_path / "tree.json")]) == 0
    assert pt.predict(pt.load(tmp_path / "tree.json"), X).tolist() == pt.predict(TREE, X).tolist()
    assert main([*fit, "--missing", "surrogate"]) == 2
    assert "--max-terms does not work with this --missing." in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": criteria.gini},
        {"monotone": {"x": 1}},
        {"costs": {(True, False): 3}},
        {"missing": "fractional"},
        {"select": pt.split.highest_gain},
        {"split_categorical": pt.split.multiway},
        {"max_features": 1},
        {"min_gain": 0.1},
        {"prune": prune.pessimistic},
        {"prune": prune.cross_validated},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_would_be_ignored_is_refused(options):
    with pytest.raises(ValueError, match=r"max_terms= .*(Leave|needs)"):
        pt.classifier(max_terms=2, **options)
    with pytest.raises(ValueError, match="max_terms= "):
        pt.fit(X, is_high, attrs.evolve(ODDS, **options))


RECIPE_REFUSED = {
    "poisson": lambda: pt.regressor(max_terms=2, criterion=criteria.poisson),
    "cart": lambda: pt.cart(max_terms=2),
    "survival": lambda: pt.survival(max_terms=2),
    "three classes": lambda: pt.fit(X, np.arange(600) % 3, pt.classifier(max_terms=2)),
    "two outputs": lambda: pt.fit(X, ["x", "z"], NUMBERS),
    "validation": lambda: pt.fit(X, y, NUMBERS, validation=(X, y)),
    "distill": lambda: pt.distill(X, y, NUMBERS),
    "tradeoff": lambda: pt.tradeoff(X, y, NUMBERS),
    "dask": lambda: pt.distributed.fit(dd.from_pandas(pd.DataFrame(X), 1), "x", NUMBERS),
    "dask grow": lambda: pt.distributed.grow(dd.from_pandas(pd.DataFrame(X), 1), "x", NUMBERS),
    "prepare": lambda: pt.prepare(X, y, NUMBERS),
    "gains": lambda: pt.gains(X, y, NUMBERS),
    "trace": lambda: pt.trace(X, y, NUMBERS),
    "stability": lambda: pt.stability(X, y, NUMBERS),
    "textbook": lambda: pt.textbook.grow(X, y, NUMBERS),
    "laws": lambda: pt.laws.check_recipe(NUMBERS),
    "retract": lambda: pt.textbook.retract(TREE, 1),
    "weakest links": lambda: pt.textbook.weakest_links(TREE),
}


@pytest.mark.parametrize("name", RECIPE_REFUSED)
def test_what_cannot_grow_formulas_says_so(name):
    with pytest.raises(ValueError, match="max_terms="):
        RECIPE_REFUSED[name]()


TRAINING = pt.prepare(X, is_high, pt.classifier())
TREE_REFUSED = {
    "shrink": lambda tree: prune.shrink(tree, 5),
    "merge_leaves": prune.merge_leaves,
    "collapse": prune.collapse,
    "pessimistic": prune.pessimistic,
    "error_based": lambda tree: prune.error_based(tree, TRAINING),
    "reduced_error": lambda tree: prune.reduced_error(tree, X, is_high),
    "cross_validated": lambda tree: prune.cross_validated(tree, TRAINING),
    "errors": lambda tree: prune.to_leaves(tree, 1, risk="error"),
    "refit": lambda tree: edit.refit(tree, X, is_high),
    "regrow": lambda tree: edit.regrow(tree, 1, TRAINING),
    "impose": lambda tree: edit.impose(tree, 1, pt.Threshold("x", 0), TRAINING),
    "resplit": lambda tree: edit.resplit(tree, 0, pt.Threshold("x", 0), TRAINING),
    "candidates": lambda tree: edit.candidates(tree, 0, TRAINING),
    "cutoffs": pt.cutoffs,
    "shapley": lambda tree: pt.contributions(tree, X),
    "by hand": lambda tree: pt.predict(attrs.evolve(tree, shrinkage=5.0), X),
}


@pytest.mark.parametrize("name", TREE_REFUSED)
def test_what_needs_constant_answers_says_so(name):
    with pytest.raises(ValueError, match="formulas"):
        TREE_REFUSED[name](OF_ODDS)


def test_only_a_file_with_formulas_needs_version_5():
    """A release refuses a version that is later than its own."""
    assert json.loads(pt.dumps(TREE))["version"] == 5
    assert json.loads(pt.dumps(pt.fit(X, y, pt.regressor())))["version"] < 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature": "w"}, "no column 'w'"),
        ({"feature": "town"}, "no number"),
        ({"level": "Bern"}, "no level 'Bern'"),
        ({"fill": 99.0}, "fill"),
        ({"low": None}, "term of x"),
        ({"slope": "2"}, "term of x"),
    ],
)
def test_a_damaged_term_is_refused(change, message):
    document = json.loads(pt.dumps(TREE))
    document["nodes"][2]["formula"]["terms"][0].update(change)
    with pytest.raises(pt.DataError, match=message):
        pt.loads(json.dumps(document))
