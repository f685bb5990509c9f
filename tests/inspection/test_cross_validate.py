from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

import purtree as pt
from purtree.data import folds as folding
from purtree.prune import folds as sizing
from purtree.sklearn import TreeClassifier

PENGUINS = pd.DataFrame(pt.datasets.penguins())


def visits(n_customers=60):
    """The features tell the customer, and only the customer tells the label."""
    draws = np.random.default_rng(0)
    customer = np.arange(n_customers).repeat(10)
    x, y = draws.random(n_customers)[customer], (draws.random(n_customers) < 0.4)[customer]
    return pd.DataFrame({"customer": customer, "x": x, "y": y})


@pytest.fixture
def inner_folds(monkeypatch):
    """The table's row numbers in each fold that sizes a tree."""
    made = []

    def watched(rows, *options):
        found = folding.folds_of(rows, *options)
        made.append([(rows.table_row[train], rows.table_row[test]) for train, test in found])
        return found

    monkeypatch.setattr(sizing, "folds_of", watched)
    return made


def are_whole(folds):
    return all(set(train // 10).isdisjoint(test // 10) for train, test in folds)


@pytest.mark.parametrize(
    ("recipe", "y", "score"),
    [
        (pt.classifier(), "species", "auc"),
        (pt.c45(), "species", "accuracy"),
        (pt.cart(missing="drop"), "island", "brier"),
        (pt.regressor(), "year", "r2"),
        (pt.regressor(criterion=pt.criteria.quantile(0.8), prune=None), "year", "coverage"),
        (pt.survival(), ["year", "heavy"], "concordance"),
    ],
)
def test_it_is_fit_and_evaluate_on_each_fold(recipe, y, score):
    X = PENGUINS.assign(fold=np.arange(344) % 3, w=1 + np.arange(344) % 2)
    X = X.assign(heavy=X.body_mass_g > 4000)
    table = pt.cross_validate(X.drop(columns="fold"), y, recipe, folds=X.fold, weights="w")
    for fold in range(3):
        train, test = (X[side].drop(columns="fold") for side in (X.fold != fold, X.fold == fold))
        tree = pt.fit(train, y, recipe, weights="w")
        expected = getattr(pt.evaluate(tree, test, y, weights="w"), score)
        assert (table["leaves"][fold], table[score][fold]) == (
            tree.n_leaves,
            pytest.approx(expected),
        )
    assert str(table).splitlines()[4].startswith("mean")


@pytest.mark.filterwarnings("ignore:Pruning left a bare root")
@pytest.mark.parametrize("recipe", [pt.classifier(), pt.cart()])
def test_groups_stay_whole_in_the_outer_and_the_inner_folds(recipe, inner_folds):
    X = visits()
    assert np.mean(pt.cross_validate(X.drop(columns="customer"), "y", recipe)["auc"]) > 0.9
    inner_folds.clear()
    table = pt.cross_validate(X, "y", recipe, groups="customer")
    assert np.mean(table["auc"]) < 0.7
    assert table["weight"] == [120] * 5
    assert len(inner_folds) == 5
    assert all(map(are_whole, inner_folds))
    assert np.ptp(table["rate"]) <= 1 / 12 + 1e-9  # the events are spread evenly


@pytest.mark.filterwarnings("ignore:Pruning left a bare root")
def test_a_recommended_recipe_deals_many_labels_into_five_folds(inner_folds):
    X = visits(386)
    by_name = pt.fit(X, "y", pt.classifier(folds="customer"))
    by_value = pt.fit(X[["x", "y"]], "y", recipe := pt.classifier(folds=X.customer))
    assert by_name == by_value
    assert [len(folds) for folds in inner_folds] == [5, 5]
    assert all(map(are_whole, inner_folds))
    assert hash(recipe) == hash(pt.classifier(folds=X.customer.tolist()))
    assert np.mean(pt.cross_validate(X[["x", "y"]], "y", recipe)["auc"]) < 0.6


@pytest.mark.filterwarnings("ignore:Pruning left a bare root")
def test_few_labels_and_the_classics_labels_are_still_a_fold_each(inner_folds):
    X = visits(21)
    pt.fit(X[:200], "y", pt.classifier(folds="customer"))
    pt.fit(X, "y", pt.cart(prune=partial(pt.prune.cross_validated, folds=X.customer)))
    assert [len(folds) for folds in inner_folds] == [20, 21]


def test_a_column_of_folds_serves_prepare_and_distill():
    X, recipe = PENGUINS.assign(nest=np.arange(344) // 2), pt.classifier(folds="nest")
    training = pt.prepare(X, "species", recipe)
    assert pt.prune.cross_validated(training.regrow(), training) == pt.fit(X, "species", recipe)

    def teacher(rows):
        assert "nest" not in rows
        return pt.predict_proba(training.regrow(), rows)

    assert pt.distill(X, "species", recipe, teacher=teacher).schema == training.regrow().schema


def test_a_splitter_is_given_the_groups():
    table = pt.cross_validate(visits(), "y", pt.id3(), folds=GroupKFold(3), groups="customer")
    assert table["weight"] == [200] * 3
    table = pt.cross_validate(visits(), "y", pt.id3(), folds=TimeSeriesSplit(2))
    assert table["weight"] == [200] * 2


def test_a_cutoff_in_the_recipe_is_chosen_anew_in_each_fold():
    loans = pt.datasets.simulated_loans(6000)
    plain = pt.classifier(max_leaves=6)
    prune = pt.compose_left(plain.prune, partial(pt.edit.set_cutoff, sensitivity=0.7))
    table = pt.cross_validate(loans, "status", pt.classifier(max_leaves=6, prune=prune))
    assert min(table["sensitivity"]) > 0.4
    assert "For bad: sensitivity" in str(table)
    assert "accuracy" not in str(pt.cross_validate(loans, "status", plain))


def test_a_custom_target_brings_its_loss():
    own = pt.criteria.CustomTarget(
        lambda y, centre: np.vstack([y, y**2]),
        lambda means: means[1] - means[0] ** 2,
        answer=lambda means, weight: means[0],
        loss=lambda y, answers: np.abs(y - answers)[0],
    )
    X = {"x": [0, 1] * 20, "y": [0, 10, 2, 12] * 10}
    table = pt.cross_validate(X, "y", pt.cart_regression(criterion=own, prune=None), folds=2)
    assert table["deviance"] == pytest.approx([1, 1], abs=0.2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda X: pt.fit(X, "y", pt.classifier(folds="client")), "no column 'client'"),
        (lambda X: pt.classifier(folds="customer", prune=None), "would be a feature"),
        (lambda X: pt.cross_validate(X, "y", pt.id3(), groups=[1] * 600), "all of one group"),
        (lambda X: pt.cross_validate(X, "y", pt.id3(), groups=[None] * 600), "0 labels"),
        (lambda X: pt.cross_validate(X[:1], "y", pt.id3()), "One row"),
        (
            lambda X: pt.prune.cross_validated(
                (t := pt.prepare(X, "y", pt.cart())).regrow(), t, folds="customer"
            ),
            "Only a recipe's folds=",
        ),
        (
            lambda X: TreeClassifier(prune=partial(pt.prune.cross_validated, folds="x")).fit(
                X[["x"]], X.y
            ),
            "by its values",
        ),
        (lambda X: pt.distributed.fit(dd.from_pandas(X), "y", pt.classifier(folds="x")), "Dask"),
        (lambda X: pt.distributed.fit(dd.from_pandas(X), "y", pt.classifier(folds=X.x)), "Dask"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call(visits())


@pytest.mark.filterwarnings("ignore:Pruning left a bare root")
def test_groups_stay_whole_however_they_are_named(inner_folds):
    X, recipe = visits(), pt.classifier(folds="customer")
    for options in (
        {"recipe": pt.classifier(), "folds": "customer"},
        {"recipe": recipe, "folds": GroupKFold(3)},
    ):
        assert np.mean(pt.cross_validate(X, "y", **options)["auc"]) < 0.7
    assert all(map(are_whole, inner_folds))
    with pytest.warns(pt.DataWarning, match="The teacher predicts 'y' worse"):
        table = pt.tradeoff(X, "y", recipe, teacher=KNeighborsClassifier(1))
    assert table["teacher_auc"][0] < 0.7


def test_groups_that_are_divided_or_unused_draw_a_warning():
    X = visits()
    with pytest.warns(pt.DataWarning, match="divide a group"):
        pt.cross_validate(X, "y", pt.id3(), folds=X.index % 3, groups="customer")
    with pytest.warns(pt.DataWarning, match="labels in folds= are not used"):
        pt.classifier(folds=X.customer, prune=pt.classifier().prune)


def test_the_table_holds_only_scores_and_qualifies_its_intervals():
    table = pt.cross_validate(visits().astype({"y": float}), "y", pt.id3(), groups="customer")
    assert "event" not in table
    assert "too narrow" in str(table)


def test_a_column_of_two_folds_leaves_each_half_to_the_inner_folds():
    X = PENGUINS.assign(half=np.arange(344) % 2)
    assert pt.cross_validate(X, "species", pt.classifier(), folds="half")["weight"] == [172, 172]
