import copy
import pickle

import attrs
import pytest

import purtree as pt


def test_a_tree_5000_deep_is_an_ordinary_value(chain):
    table, tree = chain
    assert (tree.depth, tree.n_leaves) == (5000, 5001)
    assert pt.predict(tree, table).tolist() == table["y"]
    assert pt.predict_one(tree, {"x": 4999}) == "b"
    for twin in copy.deepcopy(tree), pickle.loads(pickle.dumps(tree)):
        assert twin.root is not tree.root
        assert twin == tree
        assert hash(twin) == hash(tree)
    assert repr(tree).count("Branch(") == 5000
    assert pt.fold(tree, lambda leaf: 0, lambda branch, below: 1 + max(below)) == 5000
    assert pt.prune.to_leaves(tree, 20).n_leaves <= 20
    assert pt.prune.path(tree).n_leaves[0] == 5001
    assert tree != attrs.evolve(tree, root=tree.root.children[1])


def test_repr_makes_the_tree_again(penguins):
    tree = pt.grow(penguins, "species", pt.cart(missing="surrogate", max_depth=3))
    assert eval(repr(tree), vars(pt)) == tree


def test_nodes_are_frozen_and_match():
    tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        tree.root.impurity = 0
    match tree.root:
        case pt.Branch(split=pt.Threshold("x", 1.5), children=(pt.Leaf(stats), pt.Leaf())):
            assert stats == pt.ClassStats((1, 0))
        case other:
            pytest.fail(repr(other))


def test_nodes_come_in_preorder_and_fold_keeps_the_childrens_order():
    tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    assert [node.stats.weight for node in pt.nodes(tree)] == [14, 5, 3, 2, 4, 5, 3, 2]
    assert pt.fold(tree, lambda leaf: leaf.stats.weight, lambda _, below: below) == (
        (3, 2),
        4,
        (3, 2),
    )


def test_prediction_leaves_no_trace_on_a_tree(penguins):
    tree = pt.grow(penguins, "species", pt.cart())
    before = pickle.dumps(tree)
    pt.predict_proba(tree, penguins)[:] = 0
    assert pickle.dumps(tree) == before
    assert pt.predict_proba(tree, penguins).sum() == pytest.approx(344)
