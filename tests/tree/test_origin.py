"""A tree keeps how it was made, and later steps use that or refuse."""

import attrs
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import purtree as pt
from purtree import criteria, edit

x, z, noise = np.random.default_rng(0).normal(size=(3, 400))
X = {"x": x, "z": z}
RARE, HALVES = np.where(x + noise > 1.5, "bad", "good"), x + noise > np.median(x + noise)
GAPPY = {"x": np.where(np.arange(400) % 3, x, np.nan), "z": x + z}


def reopened(tree):
    return pt.loads(pt.dumps(tree))


def impurities(tree):
    return [node.impurity for node in pt.nodes(tree)]


def test_refit_applies_the_trees_class_weights_to_other_rows():
    tree = reopened(pt.grow(X, RARE, pt.cart(class_weight={"bad": 7}, max_depth=1)))
    refitted = edit.refit(tree, {"x": [-9, -9, 9]}, ["bad", "good", "bad"], weights=[1, 2, 3])
    assert [node.stats.counts for node in pt.nodes(refitted)] == [(28, 2), (7, 2), (21, 0)]
    assert refitted.origin.class_weights == (7, 1)


def test_a_class_that_balanced_training_never_had_is_not_dropped():
    recipe = pt.cart(class_weight="balanced")
    tree = pt.grow({"x": [1, 2]}, ["a", "b"], recipe, categorical={"y": ["a", "b", "c"]})
    assert edit.refit(tree, {"x": [1, 2]}, ["a", "c"]).root.stats.counts == (1, 0, 1)


OUTPUTS = [
    *(getattr(pt.export, f"to_{form}") for form in ["text", "rules", "dot", "svg", "html", "onnx"]),
    *(pt.export.to_python, pt.export.to_sql, pt.segments),
    lambda tree: pt.segments(tree, X, RARE),
    lambda tree: pt.evaluate(tree, X, RARE),
    lambda tree: pt.contributions(tree, X),
    lambda tree: pt.explain(tree, {"x": 0, "z": 0}),
    lambda tree: pt.plot.calibration(tree, X, RARE, ax=Figure().add_subplot()).get_xlabel(),
]


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(
    ("class_weight", "is_said"), [("balanced", True), (None, False), ({"bad": 2, "good": 2}, False)]
)
def test_output_says_when_class_weights_moved_the_rates(output, class_weight, is_said):
    tree = reopened(pt.fit(X, RARE, pt.classifier(class_weight=class_weight, max_leaves=3)))
    assert ("class weights" in str(output(tree)).lower()) is is_said


@pytest.mark.parametrize(
    "criterion", [criteria.misclassification, criteria.entropy, lambda p: criteria.gini(p)]
)
def test_refit_keeps_a_criterion_that_the_root_cannot_tell(criterion):
    tree = reopened(pt.grow(X, HALVES, pt.cart(criterion=criterion, max_depth=2)))
    assert impurities(edit.refit(tree, X, HALVES)) == pytest.approx(impurities(tree))


def test_refit_of_a_distilled_tree_keeps_its_entropy():
    tree = pt.distill(X, HALVES, pt.classifier(max_leaves=2), teacher=lambda rows: rows["x"] > 0)
    assert edit.refit(tree, X, HALVES).root.impurity == 1


def test_refit_asks_for_a_criterion_that_is_not_built_in():
    fourth = criteria.RegressionCriterion(
        lambda y, centre: np.array([y**2, y**4]), lambda m: m[1] - m[0] ** 2
    )
    own = [
        (z, pt.cart_regression(criterion=fourth, max_depth=1)),
        # It equals Gini at every node of this tree.
        (x > np.median(x), pt.cart(criterion=lambda p: np.sqrt(p.prod(axis=0)))),
    ]
    for y, recipe in own:
        tree = reopened(pt.grow(X, y, recipe))
        with pytest.raises(pt.DataError, match="Pass it as criterion="):
            edit.refit(tree, X, y)
        again = edit.refit(tree, X, y, criterion=recipe.criterion)
        assert impurities(again) == pytest.approx(impurities(tree))


def test_refit_by_another_criterion_changes_what_the_tree_answers():
    tree = pt.grow({"x": [0, 0, 0]}, [1, 2, 9], pt.cart_regression())
    median = edit.refit(tree, {"x": [0, 0, 0]}, [1, 2, 9], criterion=criteria.absolute_error)
    assert (pt.predict_one(median, {"x": 0}), median.origin.criterion) == (2, "absolute_error")


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate"])
def test_a_node_whose_rows_all_lack_the_value_gains_nothing(missing):
    recipe = pt.cart_regression(criterion=criteria.poisson, missing=missing)
    tree = pt.grow({"a": [1, 2, 3, 4], "b": [1, 2, 3, 4]}, [1, 1, 5, 5], recipe)
    rows = {"a": [None, None], "b": [1, 4]}, [1, 5]
    if missing == "surrogate":
        assert reopened(edit.refit(tree, *rows)).root.gain == 0
    else:
        with pytest.warns(pt.DataWarning, match="removed"):
            assert reopened(edit.refit(tree, *rows)).n_leaves == 1


def test_a_split_imposed_under_a_score_gains_on_the_rows_that_its_surrogates_send():
    training = pt.prepare(
        GAPPY, HALVES, pt.cart(criterion=criteria.twoing, missing="surrogate", max_depth=1)
    )
    root = edit.impose(training.regrow(), 0, pt.Threshold("x", 0), training).root
    counts = np.transpose([child.stats.counts for child in root.children])
    assert root.missing.surrogates
    assert root.gain == pytest.approx(criteria.gain(counts, criteria.gini))


def test_refit_of_an_older_tree_says_what_it_assumes():
    recipe = pt.cart(criterion=criteria.misclassification, missing="fractional", max_depth=1)
    tree = attrs.evolve(pt.grow(GAPPY, HALVES, recipe), origin=None)
    said = "missing='fractional', the criterion misclassification and no class weights"
    with pytest.warns(pt.DataWarning, match=said):
        assert impurities(edit.refit(tree, GAPPY, HALVES)) == pytest.approx(impurities(tree))


USERS_OF_TRAINING = [
    lambda tree, training: edit.regrow(tree, 1, training),
    lambda tree, training: edit.resplit(tree, 0, pt.Threshold("z", 0), training),
    lambda tree, training: edit.impose(tree, 0, pt.Threshold("z", 0), training),
    lambda tree, training: edit.candidates(tree, 0, training),
    pt.prune.cross_validated,
    pt.prune.pessimistic,
]


@pytest.mark.parametrize("use", USERS_OF_TRAINING)
@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        (x > 0.5, {}, "other values"),
        (HALVES[::-1], {}, "other values"),  # with the same counts at the root
        (HALVES, {"criterion": criteria.misclassification}, "criterion is gini, .* misclass"),
        (HALVES, {"criterion": criteria.twoing}, "twoing"),
        (HALVES, {"costs": {(True, False): 3}}, "costs differ"),
        (HALVES, {"missing": "surrogate"}, "missing='learned'"),
        (HALVES, {"missing": "impute"}, "missing='learned'"),
        (HALVES, {"class_weight": {True: 2}}, "class_weight=None"),
        (pd.Series(HALVES, name="late"), {}, "column 'y' .* column 'late'"),
    ],
)
def test_the_training_of_another_tree_is_refused(use, y, options, cause):
    tree = reopened(pt.grow(GAPPY, HALVES, pt.cart(max_depth=2)))
    with pytest.raises(pt.DataError, match=cause):
        use(tree, pt.prepare(GAPPY, y, pt.cart(**options)))


def test_a_balanced_tree_is_balanced_again_by_refit_and_can_then_be_edited():
    balanced, later = pt.cart(class_weight="balanced", max_depth=1), np.where(z > 1, "bad", "good")
    tree = reopened(edit.refit(reopened(pt.grow(X, RARE, balanced)), X, later))
    assert tree.root.stats.counts == pytest.approx((200, 200))
    assert edit.regrow(tree, 0, pt.prepare(X, later, balanced)).root.split.feature == "z"


@pytest.mark.parametrize("y", [RARE, pt.Categorical(RARE.tolist(), levels=["good", "bad"])])
def test_refit_warns_if_the_class_weights_are_given_again_as_weights(y):
    tree = pt.grow(X, y, pt.cart(class_weight={"bad": 7}, max_depth=1))
    with pytest.warns(pt.DataWarning, match="count twice"):
        edit.refit(tree, X, y, weights=np.where(RARE == "bad", 3.5, 0.5))


def test_refit_on_counted_rows_equals_refit_on_their_copies():
    rows = {"x": [0] * 30 + [1] * 10}, [1.0] * 30 + [5.0] * 10
    tree = pt.prune.shrink(pt.grow(*rows, pt.cart_regression()), 20)
    counted = edit.refit(tree, {"x": [0, 1]}, [1.0, 5.0], weights=[30, 10])
    assert pt.predict(counted, rows[0]) == pytest.approx(pt.predict(tree, rows[0]))


def test_the_same_rows_in_another_order_are_the_same_training():
    y = (z - z.mean()) * 1e6
    for depth in 0, 2:
        tree = pt.grow(X, y, pt.cart_regression(max_depth=depth))
        training = pt.prepare({"x": x[::-1], "z": z[::-1]}, y[::-1], pt.regressor())
        assert edit.regrow(tree, 0, training, depth=1).n_leaves == 2


def test_a_leaf_that_was_set_by_hand_does_not_bar_an_edit():
    training = pt.prepare(X, z, pt.cart_regression(max_depth=1))
    tree = reopened(training.regrow())
    low, high = tree.root.children
    low = attrs.evolve(low, stats=attrs.evolve(low.stats, mean=0.0))
    tree = attrs.evolve(tree, root=attrs.evolve(tree.root, children=(low, high)))
    assert edit.regrow(tree, 2, training, depth=1).root.children[0] == low


def test_a_tree_from_dask_has_the_same_origin():
    size = pd.Categorical(np.where(z > 0, "S", "M"), ["S", "M", "L"])
    frame = pd.DataFrame({**GAPPY, "size": size, "y": RARE, "w": np.arange(400) % 4})
    frame.loc[100:, "x"] = 0.0  # so that only one partition has gaps
    recipe = pt.cart(class_weight={"bad": 3}, max_depth=1)
    remote = pt.distributed.grow(dd.from_pandas(frame, npartitions=4), "y", recipe, weights="w")
    assert remote.origin == pt.grow(frame, "y", recipe, weights="w").origin
    assert remote.origin.absent == (("z", None), ("size", None), ("size", "L"))
