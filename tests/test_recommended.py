"""`classifier` and `regressor`, their parts, events, and the warnings."""

import json
import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from sklearn.metrics import brier_score_loss, log_loss
from sklearn.model_selection import LeaveOneGroupOut, TimeSeriesSplit

import purtree as pt
from purtree.cli import main
from purtree.laws.samples import questions
from purtree.prediction import monotone
from purtree.sklearn import TreeClassifier


def drawn_loans():
    rng = np.random.default_rng(0)
    late = rng.random(4000) < 0.15
    loans = {"late": late, "age": rng.integers(18, 80, 4000)}
    return loans, np.where(rng.random(4000) < np.where(late, 0.2, 0.01), "bad", "good")


LOANS, STATUS = drawn_loans()
LATE = LOANS["late"]


def test_a_rare_event_gets_its_split_where_cart_warns():
    tree = pt.fit(LOANS, STATUS, pt.classifier())
    assert (tree.root.split.feature, tree.event) == ("late", "bad")
    with pytest.warns(pt.DataWarning, match=r"bare root.*classifier\(\)") as caught:
        assert pt.fit(LOANS, STATUS, pt.cart()).n_leaves == 1
    assert caught[0].filename == __file__


def test_fair_gain_charges_as_its_formula_says():
    rng = np.random.default_rng(1)
    seen = []
    table = {"x": np.arange(40) // 2, "c": list("klmno") * 8}
    y = rng.integers(2, size=40)
    pt.grow(table, y, pt.cart(select=lambda c: seen.append(c) or c, max_depth=1))
    (offered,) = seen
    assert (offered.n_cuts[:, 0].tolist(), offered.node_levels[:, 0].tolist()) == ([19, 0], [0, 5])
    assert (offered.depth, offered.rows[0], offered.sums[1, 0]) == (0, 40, y.sum())
    charge = (
        2 * np.array([[1 + 1.5 * np.log(1 + np.log(19))], [1 + 6 / np.pi]]) * offered.impurity / 40
    )
    for winner in np.eye(2)[..., None]:
        left = pt.split.fair_gain(evolve(offered, gain=charge + 1e-6 * winner))
        assert (left.eligible == winner).all()


def test_a_name_for_each_row_is_passed_over_with_a_warning():
    rng = np.random.default_rng(1)
    sex = rng.choice(["f", "m"], 1000)
    X = {"name": [f"person {k}" for k in range(1000)], "sex": sex}
    with pytest.warns(pt.DataWarning, match="'name' names nearly every row"):
        tree = pt.fit(X, rng.random(1000) < np.where(sex == "f", 0.65, 0.35), pt.classifier())
    assert tree.root.split.feature == "sex"


@pytest.mark.parametrize("order", ["weakest_link", "best_first"])
@pytest.mark.parametrize(("loss", "peer"), [("brier", brier_score_loss), ("log", log_loss)])
def test_size_and_shrinkage_are_the_best_pair_on_the_folds(order, loss, peer):
    rng = np.random.default_rng(1)
    X, fold = rng.random((300, 3)), np.arange(300) % 3
    y, recipe = rng.random(300) < X[:, 0], pt.cart(min_leaf=15)
    training = pt.prepare(X, y, recipe)
    options = {"folds": fold, "loss": loss, "shrink": True, "rule": "minimum", "risk": "impurity"}
    table = pt.prune.cross_validation(training.regrow(), training, order=order, **options)
    trees = [training.regrow(fold != k) for k in range(3)]
    typical = [*np.sqrt(np.multiply(table.alphas[:-1], table.alphas[1:])) * 2 / 3, np.inf]

    def held_out(step, strength):
        chances = np.zeros(300)
        for k, tree in enumerate(trees):
            if order == "best_first":
                tree = pt.prune.best_first(tree, table.n_leaves[step])
            else:
                tree = pt.prune.cost_complexity(tree, typical[step])
            chances[fold == k] = pt.predict_proba(pt.prune.shrink(tree, strength), X)[fold == k, 1]
        return peer(y, chances) * (600 if loss == "brier" else 300)

    strengths = [3, 10, 30, 100, 300]
    losses = np.array([[held_out(step, s) for s in strengths] for step in range(len(typical))])
    assert table.cv_risks == pytest.approx(losses.min(axis=1))
    assert table.cv_risks[table.chosen] == pytest.approx(losses.min())
    assert table.shrinkage == strengths[losses[table.chosen].argmin()]


def test_nothing_is_impossible(penguins):
    assert pt.predict_proba(pt.fit(penguins, "species", pt.classifier()), penguins).min() > 0
    X, counts = {"x": range(100)}, [0] * 50 + [3] * 50
    assert pt.predict(pt.fit(X, counts, pt.regressor(criterion=pt.criteria.poisson)), X).min() > 0


@pytest.mark.parametrize("criterion", [pt.criteria.poisson, pt.criteria.tweedie(1.5)])
def test_the_unit_of_the_weights_changes_nothing(criterion):
    rng = np.random.default_rng(1)
    X, years = {"age": rng.integers(18, 80, 400)}, rng.uniform(5, 50, 400)
    rates = rng.poisson(years * np.where(X["age"] < 30, 0.4, 0.1)) / years
    first, *others = (
        pt.fit(X, rates, pt.regressor(criterion=criterion), weights=years * unit)
        for unit in (1, 365, 1e-4)
    )
    assert first.n_leaves > 1
    for other in others:
        assert pt.predict(other, X) == pytest.approx(pt.predict(first, X))


def test_folds_may_be_a_splitter_or_pairs():
    splitter, weights = TimeSeriesSplit(3), np.arange(4000) % 5
    pairs = splitter.split(STATUS)
    assert pt.fit(LOANS, STATUS, pt.classifier(folds=splitter)) == pt.fit(
        LOANS, STATUS, pt.classifier(folds=pairs)
    )
    groups = LOANS["age"] % 4
    pairs = list(LeaveOneGroupOut().split(STATUS, groups=groups))
    training = pt.prepare(LOANS, STATUS, pt.cart(max_depth=3), weights=weights)
    by_pairs, by_labels = (
        pt.prune.cross_validation(training.regrow(), training, folds=f, risk="impurity")
        for f in (pairs, groups)
    )
    assert by_pairs == by_labels


@pytest.mark.parametrize(
    ("folds", "cause"),
    [
        ([([0, 1], [1, 2])], "its own training rows"),
        ([([0, 1], [4000])], "outside 0 to 3999"),
        ([([0.5], [1])], "pairs .* of row numbers"),
        (LeaveOneGroupOut(), "If it needs groups"),
    ],
)
def test_bad_folds(folds, cause):
    with pytest.raises(pt.DataError, match=cause):
        pt.fit(LOANS, STATUS, pt.classifier(folds=folds))


@pytest.mark.parametrize("make", [pt.id3, pt.c45, pt.cart, pt.classifier])
def test_limits_on_leaves(make, penguins):
    assert 1 < pt.fit(penguins, "species", make(max_leaves=3)).n_leaves <= 3
    assert pt.grow(penguins, "species", make(min_leaf=0.1)) == pt.grow(
        penguins, "species", make(min_leaf=35)
    )


def test_every_form_leads_with_the_events_rate():
    tree = pt.grow(
        {"late": [1] * 100 + [0] * 900},
        ["bad"] * 20 + ["good"] * 80 + ["bad"] * 9 + ["good"] * 891,
        pt.classifier(),
    )
    assert str(tree).splitlines() == [
        "y: bad 2.9%  [1000 rows: bad ×29, good ×971]",
        "├─ late <= 0 → bad 1.0%  [900 rows: bad ×9, good ×891]",
        "└─ late > 0 → bad 20.0%  [100 rows: bad ×20, good ×80]",
    ]
    for export in pt.export.to_rules, pt.export.to_dot, pt.export.to_svg:
        assert "bad 20.0%" in export(tree)
    said = str(pt.explain(pt.prune.shrink(tree, 1000), {"late": 1}))
    assert "bad 20.0%, shrunk to 11." in said
    assert "against 2.9% overall" in said


def test_a_weight_is_not_called_rows_even_after_saving():
    tree = pt.loads(pt.dumps(pt.grow(LOANS, STATUS, pt.cart(class_weight="balanced", max_depth=1))))
    forms = pt.export.to_text, pt.export.to_rules, pt.export.to_dot, pt.export.to_svg
    for text in *(form(tree) for form in forms), str(pt.explain(tree, {"late": True})):
        assert "weight " in text
        assert " rows" not in text


@pytest.mark.parametrize(
    ("recipe", "version"),
    [
        (pt.cart(class_weight="balanced"), 1),
        (pt.cart(event="bad", prune=None), 2),
        (pt.classifier(), 2),
    ],
)
def test_the_oldest_format_that_holds_a_tree_is_written(recipe, version):
    tree = pt.fit(LOANS, STATUS, evolve(recipe, max_depth=2))
    assert json.loads(pt.dumps(tree))["version"] == 3
    assert json.loads(pt.dumps(evolve(tree, origin=None)))["version"] == version
    assert pt.loads(pt.dumps(tree)) == tree == pickle.loads(pickle.dumps(tree))


def test_numbers_held_as_text_get_a_warning_unless_declared():
    table, y = {"price": [f"{k % 30},000" for k in range(1, 100)]}, np.arange(99) % 2
    with pytest.warns(pt.DataWarning, match="'price' holds numbers as text"):
        pt.grow(table, y, pt.cart())
    pt.grow(table, y, pt.cart(), categorical=["price"])


def test_a_shuffled_index_gets_a_warning():
    X, y = pd.DataFrame(LOANS), pd.Series(STATUS)
    with pytest.warns(pt.DataWarning, match="different orders"):
        pt.grow(X, y.sort_values(), pt.cart(max_depth=1))
    pt.grow(X.iloc[1000:], y.iloc[1000:].reset_index(drop=True), pt.cart(max_depth=1))


def test_only_a_class_that_was_copied_gets_a_warning():
    rng = np.random.default_rng(1)
    copies = np.repeat(np.arange(4000), np.where(STATUS == "bad", 5, 1))
    X = pd.DataFrame(LOANS).assign(amount=rng.random(4000))
    with pytest.warns(pt.DataWarning, match="'bad' .* oversampled.*class_weight"):
        pt.fit(X.iloc[copies], STATUS[copies], pt.classifier(max_depth=2))
    pt.fit(X.iloc[np.repeat(np.arange(4000), 2)], STATUS.repeat(2), pt.classifier(max_depth=2))


def test_the_recipes_run_on_dask_and_in_the_estimators():
    frame = pd.DataFrame(LOANS).assign(status=STATUS, loss=(STATUS == "bad") * 10.0)
    lazy = dd.from_pandas(frame, npartitions=3)
    recipe = pt.classifier(max_depth=3, max_leaves=3, min_leaf=0.02, monotone={"age": -1})
    classes = pt.distributed.fit(lazy.drop(columns="loss"), "status", recipe)
    numbers = pt.distributed.fit(lazy.drop(columns="status"), "loss", pt.regressor(max_depth=3))
    estimator = TreeClassifier("auto").fit(frame[["late", "age"]], STATUS)
    assert (classes.event, classes.n_leaves <= 3, classes.shrinkage > 0) == ("bad", True, True)
    assert {tree.root.split.feature for tree in (classes, numbers, estimator.tree_)} == {"late"}
    assert estimator.tree_.root == pt.fit(LOANS, STATUS, pt.classifier()).root


def test_the_command_line_names_flags_in_its_warning(tmp_path, capsys):
    pd.DataFrame(LOANS).assign(status=STATUS).to_csv(path := tmp_path / "loans.csv", index=False)
    command = ["fit", str(path), "--target", "status"]
    assert main(command) == 0
    assert "Try --algorithm auto." in capsys.readouterr().err
    assert main([*command, "--algorithm", "auto", "--event", "good", "--min-leaf", "0.05"]) == 0
    assert "status: good 9" in capsys.readouterr().out


def test_many_noise_levels_do_not_beat_a_weak_feature_of_a_rare_event():
    rng = np.random.default_rng(0)
    X = {"noise": [f"v{k}" for k in rng.integers(500, size=4000)], "late": rng.random(4000) < 0.3}
    y = rng.random(4000) < np.where(X["late"], 0.05, 0.02)
    assert pt.grow(X, y, pt.classifier(max_depth=1)).root.split.feature == "late"


def test_low_rates_are_told_apart():
    loans, later = pt.datasets.simulated_loans(), pt.datasets.simulated_loans(seed=1)
    assert pt.evaluate(pt.fit(loans, "status", pt.classifier()), later, "status").auc > 0.76


@pytest.mark.parametrize(
    ("y", "recipe"),
    [
        ("status", pt.classifier()),
        ("status", pt.classifier(folds=3, seed=4)),
        ("age", pt.regressor()),
        (["age", "late_payments"], pt.survival()),
    ],
)
def test_cross_validation_follows_a_recommended_recipe(y, recipe):
    loans = pt.datasets.simulated_loans(3000)
    loans["late_payments"] = np.minimum(loans["late_payments"], 1)
    loans["age"] = np.add(loans["age"], 20 * np.array(loans["utilisation"]))
    training, fitted = pt.prepare(loans, y, recipe), pt.fit(loans, y, recipe)
    grown = training.regrow()
    assert pt.prune.cross_validated(grown, training) == fitted
    table = pt.prune.cross_validation(tree=grown, training=training)
    assert (table.n_leaves[table.chosen], fitted.n_leaves > 1) == (fitted.n_leaves, True)
    stricter = pt.prune.cross_validation(grown, training, rule=1.0)
    assert (stricter.cv_risks, stricter.n_leaves[stricter.chosen]) == (table.cv_risks, 1)


@pytest.mark.parametrize(("y", "make"), [("status", pt.classifier), ("income", pt.regressor)])
def test_cross_validation_follows_a_recommended_recipe_that_does_not_prune(y, make):
    loans = pt.datasets.simulated_loans(3000)
    loans["income"] = np.multiply(loans["utilisation"], loans["age"])
    training = pt.prepare(loans, y, make(prune=None))
    assert pt.prune.cross_validated(training.regrow(), training) == pt.fit(loans, y, make())


def test_a_loss_of_ones_own_brings_back_the_plain_defaults(penguins):
    training = pt.prepare(penguins, "species", pt.classifier())
    plain = {"folds": 10, "rule": 0.02, "risk": "error", "price": 0, "order": "weakest_link"}
    table = partial(pt.prune.cross_validation, training.regrow(), training, loss="log")
    assert table() == table(**plain, shrink=False)


@pytest.mark.parametrize(
    "recipe",
    [
        pt.cart_regression(),
        pt.cart(prune=None),
        pt.cart(prune=partial(pt.prune.cross_validated, folds=3, loss="log")),
    ],
)
def test_cross_validation_keeps_its_defaults_for_other_recipes(penguins, recipe):
    training = pt.prepare(penguins, "year", recipe)
    defaults = {"folds": 10, "rule": 0.02, "risk": "error", "shrink": False, "loss": None}
    table = partial(pt.prune.cross_validation, training.regrow(), training)
    assert table() == table(**defaults)


@pytest.mark.parametrize(
    "criterion",
    [pt.criteria.chi_square, pt.criteria.SplitScore(lambda c: np.ptp(c[0], axis=0))],
)
def test_the_fair_gain_of_a_score_ignores_the_unit_of_the_weights(criterion):
    loans, recipe = (
        pt.datasets.simulated_loans(500),
        pt.classifier(criterion=criterion, max_depth=4),
    )
    plain, *scaled = (
        grow(loans, "status", recipe, weights=np.full(500, unit))
        for grow, unit in [(pt.grow, 1), (pt.grow, 1e-6), (pt.grow, 1e6), (pt.textbook.grow, 1e-6)]
    )
    assert [questions(tree) for tree in scaled] == [questions(plain)] * 3


@pytest.mark.parametrize(
    ("labels", "make"),
    [
        ([0, 1], pt.classifier),
        ([False, True], pt.classifier),
        (["0", "1"], pt.classifier),
        ([0, 1], pt.cart),
    ],
)
def test_a_constraint_on_the_chance_of_0_needs_its_event_named(labels, make):
    x = np.arange(100)
    y = pt.Categorical([labels[int(n > 20)] for n in x], levels=labels[::-1])
    with pytest.warns(pt.DataWarning, match=f"Give event={labels[1]!r}"):
        assert pt.grow({"x": x}, y, make(monotone={"x": 1})).n_leaves == 1
    assert pt.grow({"x": x}, y, make(monotone={"x": 1}, event=labels[1])).n_leaves == 2
    assert pt.grow({"x": x}, y, make(monotone={"x": -1}, event=labels[0])).n_leaves == 2


def test_a_bare_root_names_a_column_of_hundreds_of_levels():
    draws = np.random.default_rng(0)
    table = {
        "x": draws.normal(size=1500),
        "branch": [f"b{k}" for k in draws.integers(400, size=1500)],
    }
    y = table["x"] + 3 * draws.normal(size=1500)
    with pytest.warns(pt.DataWarning, match=r"bare root.*'branch', whose 388 levels"):
        pt.fit(table, y, pt.cart_regression())
    assert pt.fit({"x": table["x"]}, y, pt.cart_regression()).n_leaves > 1


def test_gamma_on_zeros_points_to_tweedie():
    with pytest.raises(pt.DataError, match=r"criteria\.tweedie\(1\.5\)"):
        pt.fit({"x": [1, 2]}, [0, 3], pt.regressor(criterion=pt.criteria.gamma))


def test_a_large_monotone_tree_is_pooled_as_a_small_one_is(monkeypatch):
    draws = np.random.default_rng(0)
    X = draws.random((800, 3))
    y = X.sum(axis=1) + draws.normal(0, 0.5, len(X))
    tree = pt.grow(X, y, pt.cart_regression(monotone={"x0": 1, "x1": 1}))
    by_adjacent_leaves = pt.predict(tree, X)
    assert (pt.predict(tree, X + np.array([0.1, 0.03, 0])) >= by_adjacent_leaves).all()
    monkeypatch.setattr(monotone, "_MANY_PAIRS", 10**6)
    by_all_pairs = pt.predict(evolve(tree), X)
    assert 0 < np.abs(by_all_pairs - by_adjacent_leaves).max() < 0.01 * y.std()
