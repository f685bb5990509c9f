from contextlib import nullcontext
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import estimator_checks_generator

import purtree as pt
from purtree.sklearn import TreeClassifier, TreeRegressor

# Some of these tables are noise, or tiny.
pytestmark = pytest.mark.filterwarnings("ignore:Pruning left a bare root")

X, Y = datasets.load_breast_cancer(return_X_y=True)
X = X.astype(np.float32).astype(float)


def checks(estimator, *left_out):
    # The check of array libraries other than numpy runs only under a SciPy setting.
    left_out = {"check_array_api_input", *left_out}
    return [
        pytest.param(model, check, id=f"{model}-{check.func.__name__}")
        for model, check in estimator_checks_generator(estimator)
        if check.func.__name__ not in left_out
    ]


# Folds, and release 8's rules, count rows: a row of weight 2 is one, and its copies are two.
BY_ROWS = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]


@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        *checks(TreeClassifier(), *BY_ROWS),
        *checks(TreeClassifier("c45"), *BY_ROWS),
        *checks(TreeClassifier("id3")),
        *checks(TreeRegressor(), *BY_ROWS),
        *checks(TreeRegressor(ccp_alpha=0.001)),
    ],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 2, "ccp_alpha": 0.0, "criterion": "log_loss"},
        {"min_samples_leaf": 0.05, "min_samples_split": 80, "ccp_alpha": 0.0},
        {"ccp_alpha": 0.02, "class_weight": "balanced"},
        {"ccp_alpha": 0.01, "class_weight": {0: 3}, "min_weight_fraction_leaf": 0.05},
    ],
)
def test_options_mean_what_they_mean_in_scikit_learn(options):
    ours, theirs = (
        make(**options, random_state=0).fit(X, Y)
        for make in (TreeClassifier, DecisionTreeClassifier)
    )
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    # scikit-learn breaks ties at random, so the trees are compared by their cost.
    leaves = theirs.tree_.children_left < 0
    costs = theirs.tree_.weighted_n_node_samples * theirs.tree_.impurity
    assert pt.prune.cost(ours.tree_, 0) == pytest.approx(costs[leaves].sum())


def test_the_regressor_equals_scikit_learns():
    features, y = datasets.load_diabetes(return_X_y=True)
    features = np.delete(features, 5, axis=1)  # it ties with column 4 at one node
    ours, theirs = (
        make(ccp_alpha=60).fit(features, y) for make in (TreeRegressor, DecisionTreeRegressor)
    )
    assert ours.predict(features) == pytest.approx(theirs.predict(features))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_frames_with_text_and_gaps(penguins):
    features = pd.DataFrame(penguins)
    y = features.pop("species")
    model = TreeClassifier().fit(features, y)
    assert model.tree_.root == pt.fit(penguins, "species", pt.cart()).root
    assert list(model.feature_names_in_) == list(features)
    assert (
        permutation_importance(
            model, features, y, n_repeats=1, random_state=0
        ).importances_mean.max()
        > 0.2
    )
    with pytest.warns(UserWarning, match="feature names"):
        assert (model.predict(features.to_numpy()) == model.predict(features)).all()
    assert (
        BaggingClassifier(TreeClassifier("c45"), n_estimators=3, random_state=0)
        .fit(features, y)
        .score(features, y)
        > 0.95
    )


@pytest.mark.slow
def test_pipelines_and_parallel_search():
    pipeline = make_pipeline(StandardScaler(), TreeClassifier(max_depth=3))
    search = GridSearchCV(
        pipeline, {"treeclassifier__algorithm": ["cart", "c45", "id3"]}, cv=2, n_jobs=2
    )
    assert search.fit(X, Y).cv_results_["mean_test_score"].min() > 0.85


def test_boosting_weights_are_not_read_as_one_row():
    boosted = AdaBoostClassifier(
        TreeClassifier("c45", max_depth=1), n_estimators=20, random_state=0
    ).fit(X, Y)
    assert boosted.estimators_[0].tree_.root.split == pt.grow(X, Y, pt.c45()).root.split
    assert boosted.score(X, Y) > 0.96


def test_random_state_seeds_the_folds():
    sizes = [
        TreeClassifier(random_state=seed).fit(X[:, :2], Y).get_n_leaves()
        for seed in (0, 0, 1, 2, 3)
    ]
    assert sizes[0] == sizes[1]
    assert len(set(sizes)) > 1


def test_probabilities_follow_classes_whatever_order_is_declared():
    model = TreeClassifier(ccp_alpha=0, categorical={"y": ["c", "b", "a"]})
    assert model.fit([[0], [1]], ["a", "b"]).predict_proba([[0]]).tolist() == [[1, 0]]


def test_cells_of_a_list_are_read_as_purtree_reads_them():
    model = TreeClassifier(ccp_alpha=0)
    rows = [[1, date(2020, 1, 1)], [pd.NA, date(2020, 1, 1)], [1, date(2021, 1, 1)]]
    assert model.fit(rows, list("abc")).predict(rows).tolist() == list("abc")
    with pytest.raises(pt.DataError, match="cannot be compared exactly"):
        model.fit([[2**53], [2**53 + 1]], ["a", "b"])


@pytest.mark.parametrize(
    "options",
    [
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 60},
        {"max_leaf_nodes": 7, "criterion": "absolute_error"},
        {"max_leaf_nodes": 12, "min_impurity_decrease": 40, "ccp_alpha": 70.0},
    ],
)
def test_sizes_mean_what_they_mean_in_scikit_learn(options):
    features, y = datasets.load_diabetes(return_X_y=True)
    y = y + np.random.default_rng(0).random(len(y))  # against ties
    ours, theirs = (
        make(**options).fit(features, y) for make in (TreeRegressor, DecisionTreeRegressor)
    )
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    assert np.abs(ours.predict(features) - y).mean() == pytest.approx(
        np.abs(theirs.predict(features) - y).mean()
    )


def test_the_pruning_path_the_decision_path_and_several_outputs():
    features, y = X[:, 2:8], X[:, :2]
    ours = TreeRegressor(max_depth=3, ccp_alpha=0, criterion="friedman_mse")
    theirs = DecisionTreeRegressor(max_depth=3)
    paths = [model.cost_complexity_pruning_path(features, y) for model in (ours, theirs)]
    assert paths[0].ccp_alphas == pytest.approx(paths[1].ccp_alphas)
    assert paths[0].impurities == pytest.approx(paths[1].impurities)
    assert ours.fit(features, y).predict(features) == pytest.approx(
        theirs.fit(features, y).predict(features)
    )
    assert (ours.decision_path(features) != theirs.decision_path(features)).nnz == 0
    assert (ours.n_outputs_, ours.max_features_) == (2, 6)


def test_constraints_and_drawn_features():
    model = TreeClassifier(
        monotonic_cst=np.eye(30)[0], max_features="sqrt", ccp_alpha=0, random_state=1
    ).fit(X, Y)
    assert (model.predict_proba(X + 3 * np.eye(30)[0])[:, 1] >= model.predict_proba(X)[:, 1]).all()
    assert (model.n_classes_, model.max_features_, model.tree_.monotone) == (2, 5, (("x0", 1),))
    assert (
        clone(model).fit(X, Y).tree_
        == model.tree_
        != clone(model).set_params(random_state=2).fit(X, Y).tree_
    )


def test_sparse_input_up_to_a_limit(penguins):
    islands = pd.DataFrame({"island": list(penguins["island"])})
    piped = make_pipeline(OneHotEncoder(), TreeClassifier()).fit(islands, penguins["species"])
    assert (
        piped.predict(islands).tolist()
        == TreeClassifier().fit(islands, penguins["species"]).predict(islands).tolist()
    )
    with pytest.raises(ValueError, match="made dense, up to"):
        TreeClassifier().fit(scipy.sparse.eye(10**5, format="csr"), np.arange(10**5) % 2)


def test_it_predicts_from_an_array_once_its_names_are_blanked_as_by_shap(penguins):
    features = pd.DataFrame(penguins)
    model = TreeClassifier().fit(features.drop(columns="species"), features.pop("species"))
    expected, model.feature_names_in_ = model.predict_proba(features), None
    assert model.predict_proba(features.to_numpy()).tolist() == expected.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "auto"},
        {"algorithm": "auto", "class_weight": "balanced"},
        {"event": 0},
        {"event": 1},
        {"categorical": {"y": [1, 0]}},
    ],
)
def test_a_constraint_is_about_the_second_class_whichever_is_the_event(options):
    is_doubtful = options.get("event") == 0
    with (
        pytest.warns(pt.DataWarning, match="not that of event=0") if is_doubtful else nullcontext()
    ):
        model = TreeClassifier(monotonic_cst=[-1], **options).fit(X[:, :1], Y)
    chances = model.predict_proba(np.sort(X[:, :1], axis=0))[:, 1]
    assert (np.diff(chances) <= 0).all()
    assert chances[0] > chances[-1]


@pytest.mark.parametrize("algorithm", ["auto", "cart", "distilled"])
def test_its_tree_knows_its_class_weights(algorithm):
    weights = 1 + np.arange(len(Y)) % 3
    model = TreeClassifier(algorithm, class_weight="balanced", max_depth=2)
    tree = model.fit(X[:, :3], Y, weights).tree_
    assert "Class weights (0 ×1.34, 1 ×0.797)" in str(tree)
    assert tree.event == (None if algorithm == "cart" else 0)
    again = pt.edit.refit(tree, X[:, :3], Y, weights=weights)
    assert again.root.stats.counts == pytest.approx(tree.root.stats.counts)
    assert again.shrinkage == pytest.approx(tree.shrinkage)


def test_its_tree_takes_a_frame_that_was_made_from_an_array():
    frame = pd.DataFrame(X[:, :3])
    model = TreeRegressor(max_depth=2).fit(frame, X[:, 3])
    assert pt.predict(model.tree_, frame).tolist() == model.predict(frame).tolist()
    with pytest.raises(pt.DataError, match="2 columns"):
        pt.predict(model.tree_, frame[[0, 1]])
    with pytest.raises(pt.DataError, match="absent"):
        pt.predict(model.tree_, frame[[1, 0, 2]])


@pytest.mark.parametrize(
    ("model", "y", "remedy"),
    [
        (TreeRegressor(criterion="gamma"), Y, 'use criterion="tweedie"'),
        (TreeRegressor(), np.array(["a", "b"])[Y], "use TreeClassifier"),
        (TreeRegressor(monotonic_cst={"monotone": 1}), Y, "^monotonic_cst= .* feature 'monotone'"),
    ],
)
def test_an_error_names_the_estimators_own_parameters(model, y, remedy):
    with pytest.raises(pt.DataError, match=remedy):
        model.fit(X, y)


def test_a_warning_is_in_the_terms_of_whoever_was_called():
    noise = np.arange(len(Y)) % 25 == 0
    with pytest.warns(pt.DataWarning, match='Try algorithm="auto"') as caught:
        TreeClassifier().fit(X[:, :1], noise)
    assert caught[0].filename == __file__
    with pytest.warns(pt.DataWarning, match=r"Try classifier\(\)"):
        pt.fit(X[:, :1], noise, pt.cart())


def test_a_stored_index_is_no_feature():
    frame, labels = pd.DataFrame({"id": [1, 2, 4, 8], "x": [1, 2, 2, 2]}), list("aabb")
    stored = pa.Table.from_pandas(frame.set_index("id"))
    model = TreeClassifier(ccp_alpha=0).fit(stored, labels)
    assert (list(model.feature_names_in_), list(model.predict(stored))) == (["x"], list("abbb"))
    with_index = TreeClassifier(ccp_alpha=0).fit(frame[["x", "id"]], labels)
    assert list(with_index.predict(stored)) == labels
