from functools import partial

import numpy as np
import pytest
from toolz import pipe

import purtree as pt
from purtree.growth.refit import sent_through
from purtree.prune.error_estimates import _Estimate, extra_errors
from tests import recorded
from tests.messages import refused

XOR = pt.grow(
    {"p": [0, 0, 1, 1], "q": [0, 1, 0, 1]}, list("abba"), pt.id3(select=pt.split.highest_gain)
)


def test_whole_subtrees_are_weighed():
    assert [pt.prune.cost_complexity(XOR, alpha).n_leaves for alpha in (1.3, 4 / 3, 1.5)] == [
        4,
        1,
        1,
    ]
    assert pt.prune.cost(XOR, 1.5) == 6
    assert pt.prune.path(XOR, "error").alphas == (0, 2 / 3)


def test_pruning_shares_what_it_leaves_alone(penguins):
    tree = pt.grow(penguins, "species", pt.cart())
    path = pt.prune.path(tree)
    assert path.tree(0) is tree
    assert any(
        new is old for new, old in zip(path.tree(1).root.children, tree.root.children, strict=True)
    )
    assert [path.tree(step).n_leaves for step in range(len(path))] == list(path.n_leaves)
    assert (
        pipe(tree, partial(pt.prune.cost_complexity, alpha=2.0), pt.prune.merge_leaves).n_leaves
        < tree.n_leaves
    )


@pytest.mark.parametrize(
    ("weight", "errors", "extra"),
    [
        (6, 0, 6 * (1 - 0.25 ** (1 / 6))),
        (16, 1, 1.4757),
        (16, 0.5, (1.3279 + 1.4757) / 2),
        (1.2, 1, 0.2),
        (2, 1, 0.7915),
    ],
)
def test_estimated_errors(weight, errors, extra):
    assert extra_errors(np.array([weight]), np.array([errors], dtype=float), 0.25) == pytest.approx(
        extra, abs=1e-4
    )


def test_lower_confidence_prunes_more():
    tree = pt.grow(*recorded.table("diabetes"), pt.c45())
    sizes = [pt.prune.pessimistic(tree, confidence=c).n_leaves for c in (0.001, 0.1, 0.5)]
    assert sizes[0] < sizes[1] < sizes[2]


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute", "drop"])
def test_raising_leaves_true_statistics(missing):
    columns, target = recorded.table("soybean")
    training = pt.prepare(columns, target, pt.c45(missing=missing))
    grown = training.regrow()
    raised = pt.prune.pessimistic(grown, training)
    assert raised != pt.prune.pessimistic(grown, training, raising=False)
    assert raised.root.stats.counts == pytest.approx(grown.root.stats.counts)
    for node in pt.nodes(raised):
        if isinstance(node, pt.Branch):
            assert np.sum([c.stats.counts for c in node.children], axis=0) == pytest.approx(
                node.stats.counts
            )
            if not node.missing.weight:
                assert node.gain == pytest.approx(
                    pt.criteria.gain(np.transpose([c.stats.counts for c in node.children]))
                )


def test_raising_refuses_other_rows(penguins):
    other = pt.prepare(penguins, "species", pt.c45(), weights=[2] * 344)
    with refused(pt.DataError, "not grown on these rows"):
        pt.prune.pessimistic(pt.grow(penguins, "species", pt.c45()), other)


def test_validation_rows_prune_regression_trees():
    table = {"x": [1, 2, 3, 4], "y": [0, 2, 10, 12]}
    validation = {"x": [1, 2, 3, 4], "y": [2, 0, 10, 12], "w": [1, 1, 0, 0]}
    grow = partial(pt.grow, table, "y", pt.cart_regression())
    for tree in grow(validation=(validation, "y")), pt.prune.reduced_error(grow(), validation, "y"):
        assert pt.predict(tree, table).tolist() == [1, 1, 10, 12]
    for tree in (
        grow(validation=(validation, "y", "w")),
        pt.prune.reduced_error(grow(), validation, "y", weights="w"),
    ):
        assert pt.predict(tree, table).tolist() == [1, 1, 11, 11]


def test_validation_counts_unseen_levels_and_classes():
    tree = pt.grow({"c": list("kkl")}, list("aab"), pt.id3())
    assert pt.prune.reduced_error(tree, {"c": ["l", "new", "k"]}, ["b", "b", "other"]) is tree
    assert pt.prune.reduced_error(tree, {"c": ["new"]}, ["b"], ties="keep") is tree
    assert pt.prune.reduced_error(tree, {"c": ["new"]}, ["b"]).n_leaves == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(pt.prune.cost, alpha=-1), "alpha=-1"),
        (partial(pt.prune.cost_complexity, alpha=float("nan")), "alpha=nan"),
        (partial(pt.prune.path, risk="errors"), "Did you mean 'error'"),
        (partial(pt.prune.to_leaves, n=0), "n=0"),
        (partial(pt.prune.pessimistic, confidence=0), "confidence=0"),
        (partial(pt.prune.pessimistic, confidence=0.9), "confidence=0.9"),
        (partial(pt.prune.reduced_error, X={}, y=[], ties="cut"), "ties='cut'"),
    ],
)
def test_bad_options(call, message):
    with refused(ValueError, message):
        call(XOR)


def test_a_raised_split_gains_a_leaf_for_a_new_level_and_keeps_its_routes():
    table = {"c": list("lllmmmmk"), "z": [1, 1, 1, 2, 2, 2, 2, 1]}
    training = pt.prepare(table, list("aaabbbbc"), pt.id3(missing="surrogate"))
    without_k = training.regrow(range(7)).root
    grower = training._grower
    (root,) = sent_through(grower.context, [without_k], grower.root().entries)
    assert root.split.groups == (("k",), ("l",), ("m",))
    assert [child.stats.counts for child in root.children] == [(0, 0, 1), (3, 0, 0), (0, 4, 0)]
    assert (root.missing.to, root.missing.surrogates[0].children) == (2, (1, 2))


def test_the_estimate_under_costs():
    tree = pt.grow({"x": [0] * 8}, list("aaaaaabb"), pt.cart(costs={("b", "a"): 2}))
    extra = extra_errors(np.array([8.0]), np.array([2.0]), 0.25)[0]
    # Two misses at 2 each, the extra ones too, over the typical mistake's 0.75 × 2 + 0.25 × 1.
    assert _Estimate.of(tree, 0.25).as_leaves([tree.root]) == pytest.approx(
        [(4 + 2 * extra) / 1.75]
    )


@pytest.mark.parametrize("costs", [None, {("a", "b"): 1000, ("b", "a"): 1000}])
def test_collapse_forgives_a_thousandth_of_a_mistake(costs):
    def leaves(weight):
        tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart(costs=costs), weights=[1, weight])
        return pt.prune.collapse(tree).n_leaves

    assert (leaves(0.0009), leaves(0.0011)) == (1, 2)


def test_collapse_keeps_a_small_saving_in_a_small_target():
    assert pt.prune.collapse(pt.grow({"x": [1, 2]}, [0, 1e-9], pt.cart_regression())).n_leaves == 2


def test_pessimistic_pruning_refuses_a_regression_tree():
    with refused(ValueError, "needs classes"):
        pt.prune.pessimistic(pt.grow({"x": [1, 2]}, [1, 2], pt.cart_regression()))


def test_error_based_pruning_passes_on_its_options():
    training = pt.prepare(*recorded.table("soybean"), pt.c45())
    tree = training.regrow()
    for options in {"confidence": 0.01}, {"raising": False}:
        expected = pt.prune.pessimistic(pt.prune.collapse(tree), training, **options)
        assert pt.prune.error_based(tree, training, **options) == expected
        assert pt.prune.error_based(tree, training) != expected


def test_links_that_tie_but_for_rounding_are_cut_together():
    tree = pt.grow({"x": range(4)}, [0.1, 0.2, 10.1, 10.2], pt.cart_regression())
    left, right = (child.stats.squared_deviation for child in tree.root.children)
    assert left != right
    assert pt.prune.path(tree).n_leaves == (4, 2, 1)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_to_leaves_does_not_depend_on_the_targets_scale(scale):
    tree = pt.grow({"x": range(4)}, np.array([0, 1, 10, 12]) * scale, pt.cart_regression())
    assert pt.prune.to_leaves(tree, 3).n_leaves == 3
