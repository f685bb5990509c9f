import numpy as np
import pytest
from sklearn import datasets
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import purtree as pt


def load(name):
    """Rounded as scikit-learn rounds them, so that both see the same numbers."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return X.astype(np.float32).astype(np.float64), y


def leaf_cost(model):
    tree = model.tree_
    return (tree.weighted_n_node_samples * tree.impurity)[tree.children_left < 0].sum()


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(("depth", "min_leaf"), [(1, 1), (3, 1), (4, 7)])
def test_class_loss_equals_scikit_learns(name, criterion, depth, min_leaf):
    X, y = load(name)
    tree = pt.grow(
        X, y, pt.cart(criterion=getattr(pt.criteria, criterion), max_depth=depth, min_leaf=min_leaf)
    )
    # scikit-learn breaks ties at random, so one of its seeds must give our loss.
    peers = (
        DecisionTreeClassifier(
            criterion=criterion, max_depth=depth, min_samples_leaf=min_leaf, random_state=seed
        )
        for seed in range(30)
    )
    assert any(leaf_cost(peer.fit(X, y)) == pytest.approx(pt.prune.cost(tree, 0)) for peer in peers)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson"])
def test_regression_equals_scikit_learns(criterion):
    X, y = load("diabetes")
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    recipe = pt.cart_regression(criterion=getattr(pt.criteria, criterion), max_depth=5, min_leaf=3)
    tree = pt.grow(X, y, recipe, weights=weights)
    peer = DecisionTreeRegressor(criterion=criterion, max_depth=5, min_samples_leaf=3).fit(
        X, y, weights
    )
    assert pt.predict(tree, X) == pytest.approx(peer.predict(X))
    assert pt.prune.cost(tree, 0) == pytest.approx(leaf_cost(peer))


def test_poisson_allows_zero_counts():
    y = np.array([0, 0, 1, 3.0])
    tree = pt.grow({"x": [0, 1, 2, 3]}, y, pt.cart_regression(criterion=pt.criteria.poisson))
    assert tree.root.impurity == pytest.approx(mean_poisson_deviance(y, np.ones(4)) / 2)
    assert pt.predict(tree, {"x": [0, 1, 2, 3]}).tolist() == y.tolist()


@pytest.mark.parametrize(
    ("name", "recipe", "peer"),
    [
        (
            "diabetes",
            pt.cart_regression(min_leaf=4),
            DecisionTreeRegressor(min_samples_leaf=4, random_state=0),
        ),
        ("digits", pt.cart(max_depth=4), DecisionTreeClassifier(max_depth=4, random_state=0)),
    ],
)
def test_the_path_equals_scikit_learns(name, recipe, peer):
    X, y = load(name)
    ours, theirs = pt.prune.path(pt.grow(X, y, recipe)), peer.cost_complexity_pruning_path(X, y)
    last_of_equals = np.append(np.diff(theirs.ccp_alphas) > 1e-12, True)
    assert ours.alphas == pytest.approx(theirs.ccp_alphas[last_of_equals] * len(y))
    assert ours.risks == pytest.approx(theirs.impurities[last_of_equals] * len(y))
