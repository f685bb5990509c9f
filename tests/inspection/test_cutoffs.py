import json
import pickle
import re

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve, precision_score, roc_curve

import purtree as pt
from purtree.edit import set_cutoff
from purtree.sklearn import TreeClassifier

LOANS, LATER = pt.datasets.simulated_loans(6000), pt.datasets.simulated_loans(3000, seed=1)
TREE = pt.fit(LOANS, "status", pt.classifier(max_leaves=8))
IS_BAD = np.array(LATER["status"]) == "bad"
APPLICANT = {"income": 21_000, "age": 30, "utilisation": 0.9, "late_payments": 0, "home": "rent"}


@pytest.mark.parametrize("weights", [None, np.arange(3000) % 4 / 3])
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_the_table_is_scikit_learns_curves(missing, weights):
    tree = pt.fit(LOANS, "status", pt.classifier(missing=missing))
    table, chances = (
        pt.cutoffs(tree, LATER, "status", weights=weights),
        pt.predict_proba(tree, LATER)[:, 0],
    )
    false, true, cuts = roc_curve(IS_BAD, chances, sample_weight=weights, drop_intermediate=False)
    precision = precision_recall_curve(IS_BAD, chances, sample_weight=weights)[0][-2::-1]
    assert table["cutoff"] == cuts[1:].tolist()
    assert table["sensitivity"] == pytest.approx(true[1:])
    assert table["specificity"] == pytest.approx(1 - false[1:])
    assert table["precision"] == pytest.approx(precision[: len(cuts) - 1])
    assert table["lift"] == pytest.approx(
        np.array(table["precision"]) / np.average(IS_BAD, weights=weights)
    )
    assert table["flagged"] == pytest.approx(
        [np.average(chances >= c, weights=weights) for c in cuts[1:]]
    )


def test_each_row_is_what_evaluate_finds_at_that_cutoff_as_it_is_printed():
    table = pt.cutoffs(TREE, LATER, "status")
    for row, line in enumerate(str(table).splitlines()[1 : len(table["cutoff"])]):
        policy = set_cutoff(TREE, probability=float(line.split()[0]))
        scores, said = pt.evaluate(policy, LATER, "status"), pt.predict(policy, LATER)
        assert scores.npv == pytest.approx(precision_score(LATER["status"], said, pos_label="good"))
        for name, ends in scores.intervals.items():
            assert getattr(scores, name) == pytest.approx(table[name][row])
            assert ends == pytest.approx((table[f"{name}_low"][row], table[f"{name}_high"][row]))
        wilson = binomtest(int((said == "bad")[IS_BAD].sum()), IS_BAD.sum()).proportion_ci(
            method="wilson"
        )
        assert scores.intervals["sensitivity"] == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_without_rows_it_counts_the_real_training_rows(class_weight):
    tree = pt.fit(
        LOANS, "status", pt.classifier(max_leaves=8, event="bad", class_weight=class_weight)
    )
    stored, counted = pt.cutoffs(tree), pt.cutoffs(tree, LOANS, "status")
    for name, values in counted.items():
        assert stored[name] == pytest.approx(values, nan_ok=True)


def test_chances_that_differ_only_by_rounding_share_a_row():
    tree = pt.grow({"x": [0, 1]}, ["a", "b"], pt.cart(event="a"))
    chances = iter([0.3, 0.1 + 0.2, 0.5])
    tree = pt.transform(tree, lambda node: attrs.evolve(node, answer=(p := next(chances), 1 - p)))
    assert (pt.cutoffs(tree)["cutoff"], pt.cutoffs(tree)["flagged"]) == ([0.3], [1])
    assert pt.predict(set_cutoff(tree, probability=0.1 + 0.2), {"x": [0, 1]}).tolist() == ["a", "a"]


@pytest.mark.parametrize("aim", [0, 0.3, 0.8, 1])
def test_a_sensitivity_takes_the_highest_cutoff_that_reaches_it(aim):
    table, policy = (
        pt.cutoffs(TREE, LATER, "status"),
        set_cutoff(TREE, LATER, "status", sensitivity=aim),
    )
    assert pt.evaluate(policy, LATER, "status").sensitivity >= aim
    assert all(
        share < aim for share in table["sensitivity"][: table["cutoff"].index(policy.cutoff)]
    )
    assert attrs.evolve(policy, cutoff=None) == TREE != policy


@pytest.mark.parametrize("budget", [0.1, 0.5, 1])
def test_a_budget_needs_no_labels_and_is_used_as_far_as_it_goes(budget):
    unlabelled = {name: values for name, values in LATER.items() if name != "status"}
    table, policy = pt.cutoffs(TREE, unlabelled), set_cutoff(TREE, unlabelled, flagged=budget)
    assert list(table) == ["cutoff", "flagged", "weight"]
    assert np.mean(pt.predict(policy, LATER) == "bad") == pytest.approx(
        max(s for s in table["flagged"] if s <= budget)
    )


def test_below_the_cutoff_the_best_of_the_other_classes_is_predicted():
    y = list("aaaaabbbcc")
    plain = pt.grow({"x": [0] * 10}, y, pt.cart(event="a"))
    costly = pt.grow({"x": [0] * 10}, y, pt.cart(event="a", costs={("c", "b"): 5}))
    said = [
        pt.predict_one(set_cutoff(t, probability=p), {})
        for t in (plain, costly)
        for p in (0.5, 0.6)
    ]
    assert said == ["a", "b", "a", "c"]


def test_a_tree_without_an_event_takes_the_second_of_two_classes():
    assert set_cutoff(pt.grow({"x": [0, 0, 1]}, [0, 0, 1], pt.cart()), probability=0.1).event == 1
    with pytest.warns(pt.DataWarning, match="'good', is taken for it, although 'bad' is rarer"):
        pt.cutoffs(pt.grow(LOANS, "status", pt.cart(max_depth=1)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: set_cutoff(TREE), "just one of"),
        (lambda: set_cutoff(TREE, probability=0.1, flagged=0.1), "just one of"),
        (lambda: set_cutoff(TREE, sensitivity=90), "from 0 to 1"),
        (lambda: set_cutoff(TREE, LATER, sensitivity=0.9), "needs labelled rows"),
        (lambda: set_cutoff(TREE, LATER, ["good"] * 3000, sensitivity=0.9), "the class 'bad'"),
        (lambda: set_cutoff(TREE, flagged=1e-6), "Even the highest cut-off flags"),
        (lambda: pt.cutoffs(pt.grow({"x": [1, 2, 3]}, list("abc"), pt.cart())), "event="),
        (lambda: pt.cutoffs(pt.grow({"x": [1, 2]}, [1, 2], pt.cart_regression())), "event="),
        (lambda: pt.validate(attrs.evolve(TREE, cutoff=2.0)), "cutoff is no probability"),
        (lambda: pt.validate(attrs.evolve(TREE, cutoff=0.1, event=None)), "cutoff is no"),
    ],
)
def test_what_cannot_be_done_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize("origin", [TREE.origin, None])
def test_it_is_saved_in_a_version_that_older_releases_refuse(origin):
    policy = set_cutoff(attrs.evolve(TREE, origin=origin), probability=0.05)
    assert json.loads(pt.dumps(policy))["version"] == 4
    for opened in pt.loads(pt.dumps(policy)), pickle.loads(pickle.dumps(policy)):
        assert (opened, opened.origin) == (policy, origin)


def test_edits_and_pruners_keep_it_and_merging_leaves_keeps_the_decisions():
    policy = set_cutoff(TREE, probability=0.02)
    merged = pt.prune.merge_leaves(policy)
    assert 1 < merged.n_leaves < policy.n_leaves
    assert pt.predict(merged, LATER).tolist() == pt.predict(policy, LATER).tolist()
    assert pt.edit.refit(policy, LATER, "status").cutoff == 0.02
    assert pt.prune.pessimistic(policy).root == pt.prune.pessimistic(TREE).root


def test_the_estimator_follows_it():
    X = pd.DataFrame(LOANS).drop(columns="status")
    model = TreeClassifier("auto").fit(X, LOANS["status"])
    model.tree_ = set_cutoff(model.tree_, probability=0.05)
    assert ((model.predict(X) == "bad") == (model.predict_proba(X)[:, 0] >= 0.05)).all()


def test_a_tree_that_never_predicts_its_event_prints_rates_and_points_to_the_cutoff():
    scores, table = pt.evaluate(TREE, LATER, "status"), pt.segments(TREE, LATER, "status")
    assert str(scores).startswith(f"The rate of bad is {IS_BAD.mean():.1%} on 3000 rows")
    assert "Accuracy" not in str(scores)
    assert (scores.sensitivity, set(table["prediction"])) == (0, {"good"})
    for result in scores, table, pt.explain(TREE, APPLICANT):
        assert not re.search(r"good(?! ×)", str(result))
        assert "edit.set_cutoff" in str(result)
    assert "set_cutoff" not in pt.export.to_html(TREE, LATER, "status")


def test_with_a_cutoff_every_form_gives_the_decision():
    policy = set_cutoff(TREE, probability=0.05)
    forms = pt.export.to_text, pt.export.to_rules, pt.export.to_dot, pt.export.to_svg
    for text in (form(policy) for form in forms):
        assert "so bad" in text
        assert "probability is 5% or more" in text
    assert "The answer is bad, as the cut-off is 5%." in str(pt.explain(policy, APPLICANT))
    assert "For bad: precision" in str(pt.evaluate(policy, LATER, "status"))
    page = pt.export.to_html(policy, LATER, "status")
    assert all(said in page for said in ("probability is 5% or more", "; flagged", "NPV for bad"))
    assert "prediction" in str(pt.segments(policy))


@pytest.mark.parametrize("missing", ["fractional", "drop"])
def test_leaves_that_miscount_incomplete_rows_draw_a_warning(missing):
    X, y = {"x": [1] * 4 + [2] * 4 + [None] * 8}, [0] * 4 + [1] * 4 + [0, 1] * 4
    tree = pt.grow(X, y, pt.c45(event=1, missing=missing))
    with pytest.warns(pt.DataWarning, match="Give the rows"):
        set_cutoff(tree, sensitivity=0.75)
    assert pt.evaluate(set_cutoff(tree, X, y, sensitivity=0.75), X, y).sensitivity >= 0.75


def test_a_cutoff_that_is_chosen_before_max_leaves_draws_a_warning():
    prune = pt.prune.lift(lambda tree: set_cutoff(tree, probability=0.5))
    with pytest.warns(pt.DataWarning, match="after prune= has chosen the cut-off"):
        pt.fit(LOANS, "status", pt.cart(event="bad", max_leaves=3, prune=prune))
