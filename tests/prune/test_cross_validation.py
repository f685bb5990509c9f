from functools import partial

import numpy as np
import pytest

import purtree as pt
from purtree.prune.sizing import Sizing, Steps, plan_of
from tests import recorded
from tests.messages import refused


def table_for(columns, target, recipe, weights=None, **options):
    training = pt.prepare(columns, target, recipe, weights=weights)
    return pt.prune.cross_validation(training.regrow(), training, **options)


@pytest.mark.parametrize(
    ("name", "recipe", "risk"),
    [
        ("vote", pt.cart(costs={("democrat", "republican"): 3}), "error"),
        ("soybean", pt.id3(missing="learned", max_depth=3), "impurity"),
        ("cpu", pt.cart_regression(min_leaf=9), "error"),
    ],
)
def test_one_pass_equals_pruning_each_fold_at_each_alpha(name, recipe, risk):
    columns, target = recorded.table(name)
    y = np.array(columns[target])
    fold, weights = np.arange(len(y)) % 3, np.arange(len(y)) % 4 + 0.5
    table = table_for(columns, target, recipe, weights, folds=fold, risk=risk)
    typical = [*np.sqrt(np.multiply(table.alphas[:-1], table.alphas[1:])), np.inf]
    losses = np.zeros((len(typical), len(y)))
    for held_out in fold == np.arange(3)[:, None]:
        tree = pt.grow(columns, target, recipe, weights=weights * ~held_out)
        for step, alpha in enumerate(typical):
            scaled = alpha * weights[~held_out].sum() / weights.sum()
            predicted = pt.predict(pt.prune.cost_complexity(tree, scaled, risk), columns)
            loss = (
                (predicted != y) * np.where(y == "democrat", 3, 1)
                if tree.classes
                else (predicted - y) ** 2
            )
            losses[step, held_out] = loss[held_out]
    assert table.cv_risks == pytest.approx(losses @ weights)
    variance = losses**2 @ weights - (losses @ weights) ** 2 / weights.sum()
    assert table.standard_errors == pytest.approx(np.sqrt(variance))


def test_the_rules():
    columns, target = recorded.table("diabetes")
    tables = {
        rule: table_for(columns, target, pt.cart(), rule=rule)
        for rule in ("minimum", "one_se", 0.0, 0.2)
    }
    risks, best = np.array(tables["minimum"].cv_risks), tables["minimum"].chosen
    limits = {
        "minimum": risks.min(),
        "one_se": risks.min() + tables["one_se"].standard_errors[best],
        0.0: risks.min(),
        0.2: 1.2 * risks.min(),
    }
    for rule, table in tables.items():
        assert table.chosen == np.flatnonzero(risks <= limits[rule])[-1]
        tree = pt.fit(columns, target, pt.cart(prune=partial(pt.prune.cross_validated, rule=rule)))
        assert tree.n_leaves == table.n_leaves[table.chosen]
    assert best < tables[0.2].chosen
    assert str(tables["one_se"]).splitlines()[1 + tables["one_se"].chosen].endswith("chosen")


def test_folds_are_seeded_and_independent_of_threads():
    columns, target = recorded.table("credit-g")
    columns |= {f"copy {i}": columns["age"] for i in range(15)}
    tables = []
    for threads, seed in (1, 0), (3, 0), (1, 1):
        training = pt.prepare(columns, target, pt.cart(max_depth=4), threads=threads)
        tables.append(pt.prune.cross_validation(training.regrow(), training, seed=seed))
    assert tables[0] == tables[1] != tables[2]


def test_folds_are_stratified():
    # Unless each fold holds out one row of each class, the other class becomes the majority.
    table = table_for({"x": [0] * 20}, ["a", "b"] * 10, pt.cart())
    assert table.cv_risks == (10,)


@pytest.mark.parametrize("y", ["a", "ab", "aab", "aaaaaaaaaaabbbbbbbbbbbc"])
@pytest.mark.filterwarnings("ignore:Pruning left a bare root")
def test_tiny_tables_and_rare_classes(y):
    tree = pt.fit({"x": range(len(y))}, list(y), pt.cart())
    assert tree.root.stats.weight == len(y)
    assert pt.predict_one(tree, {"x": 0}) == "a"


def test_own_folds_are_given_for_every_row_of_the_table():
    table, y = {"x": [1, 2, None, 3, 4]}, list("aabbb")
    assert table_for(table, y, pt.cart(missing="drop"), folds=list("pqrpq")).n_leaves == (2, 1)
    with refused(pt.DataError, "4 labels for 5 rows"):
        table_for(table, y, pt.cart(missing="drop"), folds=list("pqpq"))
    with refused(pt.DataError, "same fold"):
        table_for(table, y, pt.cart(), folds=[1] * 5)
    with refused(ValueError, "folds=1"):
        table_for(table, y, pt.cart(), folds=1)


def test_training_gives_its_rows_back(penguins):
    training = pt.prepare(penguins, "species", pt.cart())
    X, y, weights = training.take(np.arange(len(training)) % 2 == 0)
    assert (X["sex"], y) == (list(penguins["sex"][::2]), list(penguins["species"][::2]))
    assert training.regrow(range(0, 344, 2)).root == pt.grow(X, y, pt.cart(), weights=weights).root
    with refused(ValueError, "each once"):
        training.regrow([1, 1])


def test_shrinkage_is_the_strength_that_does_best_on_the_folds():
    rng = np.random.default_rng(0)
    X, fold = rng.random((200, 3)), np.arange(200) % 4
    y = X.sum(axis=1) + rng.normal(0, 0.3, 200)
    table = table_for(X, y, pt.cart_regression(), folds=fold)
    alpha = 0.75 * np.sqrt(table.alphas[table.chosen] * table.alphas[table.chosen + 1])
    trees = [
        pt.prune.cost_complexity(pt.grow(X, y, pt.cart_regression(), weights=fold != k), alpha)
        for k in range(4)
    ]

    def loss(strength):
        errors = [
            (pt.predict(pt.prune.shrink(t, strength), X) - y)[fold == k]
            for k, t in enumerate(trees)
        ]
        return np.square(errors).sum()

    assert 0 < table.shrinkage == min([0, 1, 3, 10, 30, 100], key=loss)
    tree = pt.fit(X, y, pt.cart_regression())
    assert "shrunk" in str(tree)
    assert (
        pt.predict_one(tree, {"x0": 0, "x1": 0, "x2": 0}) == pt.predict(tree, np.zeros((1, 3)))[0]
    )


def test_clean_steps_are_not_shrunk():
    y = np.repeat([1.0, 5.0, 2.0], 30)
    assert (
        pt.predict(pt.fit({"x": y * 3}, y, pt.cart_regression()), {"x": y * 3}).tolist()
        == y.tolist()
    )


def test_regression_chooses_by_squared_error_and_passes_on_its_options():
    columns, target = recorded.table("cpu")
    training = pt.prepare(columns, target, pt.cart_regression(min_leaf=3))
    tree, sizes = training.regrow(), set()
    for seed in range(3):
        table = pt.prune.cross_validation(tree, training, folds=4, rule=0.1, seed=seed)
        assert table.chosen == np.flatnonzero(table.cv_risks <= 1.1 * np.min(table.cv_risks))[-1]
        pruned = pt.prune.cross_validated(tree, training, folds=4, rule=0.1, seed=seed)
        assert (pruned.n_leaves, pruned.shrinkage) == (table.n_leaves[table.chosen], 0)
        sizes.add(pruned.n_leaves)
    assert len(sizes) > 1


def test_huge_targets_raise_no_warning():
    y = np.repeat([0, 1e100], 10) + np.arange(20) * 1e98
    assert pt.fit({"x": range(20)}, y, pt.cart_regression()).n_leaves > 1


def test_the_tables_print():
    table = {"x": [1, 1, 2, 2], "y": list("aabb")}
    assert str(table_for(table, "y", pt.cart(), folds=2)).splitlines() == [
        "alpha  leaves  training risk  cross-validated risk  standard error",
        "    0       2              0                     0               0  chosen",
        "    2       1              2                     2               1",
    ]
    assert str(pt.prune.path(pt.grow(table, "y", pt.cart()))).splitlines() == [
        "step  alpha  leaves  risk",
        "   0      0       2     0",
        "   1      2       1     2",
    ]


def test_the_folds_report_progress(penguins):
    shares = []
    pt.fit(penguins, "species", pt.cart(), progress=shares.append)
    assert shares == sorted(shares)
    assert (len(shares) > 5, shares[-1]) == (True, 1)


def test_a_lifted_pruner_runs_in_fit(penguins):
    assert (
        pt.fit(
            penguins, "species", pt.cart(prune=pt.prune.lift(partial(pt.prune.to_leaves, n=4)))
        ).n_leaves
        == 4
    )


def test_shrinkage_is_in_rows_of_average_weight():
    rng = np.random.default_rng(0)
    X = rng.random((100, 3))
    y = X.sum(axis=1) + rng.normal(0, 0.3, 100)
    plain, heavy = (table_for(X, y, pt.cart_regression(), [w] * 100, folds=3) for w in (1, 8))
    assert heavy.shrinkage == 8 * plain.shrinkage > 0


@pytest.mark.parametrize(("losses", "strength"), [([999, 997.9, 998], 3), ([999, 998.1, 1001], 0)])
def test_shrinkage_must_save_a_five_hundredth_of_the_loss(losses, strength):
    tree = pt.grow({"x": [1]}, [1], pt.cart_regression())
    steps = Steps.of(tree, "weakest_link", "error", None)
    plan = plan_of(partial(pt.prune.cross_validated, rule="minimum", shrink=True))
    sizing = Sizing(plan, tree, steps, None, np.array([0, 1, 3, 10]), None)
    assert sizing.table(np.array([[1000, *losses, 0]]).T, 1).shrinkage == strength
