"""Edits that keep the tree."""

import re

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from tests.inspection.loans import EARLY, LATER, TREE, X

TRAINING = pt.prepare(X, EARLY.bad, pt.classifier())


def splits(tree):
    return [node.split for node in pt.nodes(tree) if isinstance(node, pt.Branch)]


def assert_counts(tree, rows):
    pt.validate(tree)
    for name in "weight", "events":
        assert pt.segments(tree)[name] == pytest.approx(pt.segments(tree, rows, "bad")[name])


def test_resplit_keeps_the_questions_below():
    edited = pt.edit.resplit(TREE, 0, pt.Threshold("debt", 0.6), TRAINING)
    assert splits(edited) == [pt.Threshold("debt", 0.6), *splits(TREE)[1:]]
    assert (edited.event, edited.shrinkage) == (TREE.event, TREE.shrinkage)
    assert_counts(edited, EARLY)


def test_refit_counts_other_rows():
    tree = pt.prune.to_leaves(TREE, 4)
    later = LATER.assign(
        debt=LATER.debt.mask(LATER.noise < 0.1), home=LATER.home.mask(LATER.noise > 0.9, "boat")
    )
    refitted = pt.edit.refit(tree, later, "bad")
    assert splits(refitted) == splits(tree)
    assert pt.apply(refitted, later).tolist() == pt.apply(tree, later).tolist()
    assert_counts(refitted, later)


@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
def test_the_same_split_and_the_same_rows_change_nothing(data, task):
    sample = data.draw(strategies.tables(task))
    recipe = data.draw(
        strategies.recipes(task, policies=["learned", "fractional", "surrogate", "impute"])
    )
    recipe = evolve(recipe, class_weight=None)
    training = pt.prepare(sample.X, sample.y, recipe, weights=sample.weights)
    tree = training.regrow()
    edits = [
        pt.edit.refit(tree, sample.X, sample.y, weights=sample.weights, criterion=recipe.criterion)
    ]
    if isinstance(
        node := pt.edit.node_at(
            tree, number := data.draw(st.integers(0, len(list(pt.nodes(tree))) - 1))
        ),
        pt.Branch,
    ):
        edits.append(pt.edit.resplit(tree, number, node.split, training))
    for edited in edits:
        pt.validate(edited)
        assert splits(edited) == splits(tree)
        assert [n.stats.weight for n in pt.nodes(edited)] == pytest.approx(
            [n.stats.weight for n in pt.nodes(tree)]
        )


@pytest.mark.parametrize(
    ("y", "recipe"),
    [
        ("grade", pt.cart(criterion=pt.criteria.entropy, costs={(0, 1): 4})),
        ("cost", pt.cart_regression(criterion=pt.criteria.poisson)),
        ("cost", pt.cart_regression(criterion=pt.criteria.quantile(0.8))),
        (["cost", "grade"], pt.cart_regression()),
        (["cost", "bad"], pt.survival()),
    ],
)
def test_refit_finds_the_criterion(y, recipe):
    tree = pt.grow(X, EARLY[y], evolve(recipe, max_depth=2))
    refitted = pt.edit.refit(tree, X, EARLY[y])
    assert [n.impurity for n in pt.nodes(refitted)] == pytest.approx(
        [n.impurity for n in pt.nodes(tree)]
    )
    assert pt.predict(refitted, X) == pytest.approx(pt.predict(tree, X))


def test_a_branch_without_rows_is_removed_with_a_warning():
    table = {"x": [1, 2, 3, 4, 5, 6], "y": list("aaabbc")}
    training = pt.prepare(table, "y", pt.cart())
    with pytest.warns(pt.DataWarning, match="1 split .on 'x'"):
        assert splits(pt.edit.resplit(training.regrow(), 0, pt.Threshold("x", 5.7), training)) == [
            pt.Threshold("x", 5.7)
        ]
    tree = pt.grow({"k": list("abc")}, list("pqr"), pt.id3())
    with pytest.warns(pt.DataWarning, match="removed"):
        refitted = pt.edit.refit(tree, {"k": ["a", "c", None]}, list("prr"))
    assert refitted.root.split.groups == (("a",), ("c",))
    pt.validate(refitted)


def test_regrow_on_some_features_and_the_candidates():
    regrown = pt.edit.regrow(TREE, 1, TRAINING, features=["noise"], depth=2)
    below = pt.edit.node_at(regrown, 1)
    assert ({split.feature for split in splits(below)}, len(splits(below)) <= 3) == (
        {"noise"},
        True,
    )
    assert_counts(regrown, EARLY)
    low = EARLY[EARLY.debt <= TREE.root.split.value]
    expected = sorted(pt.gains(low[list(X)], low.bad, pt.classifier()), key=lambda row: -row.gain)
    assert [row.split for row in pt.edit.candidates(TREE, 1, TRAINING)] == [
        row.split for row in expected
    ]


def test_one_numbering_everywhere():
    numbers = pt.segments(TREE)["node"]
    assert [pt.edit.node_at(TREE, n) for n in range(3)] == list(pt.nodes(TREE))[:3]
    assert [
        int(n) for n in re.findall(r"(?m)^#(\d+) IF", pt.export.to_rules(TREE, numbers=True))
    ] == numbers
    for export in pt.export.to_text, pt.export.to_dot, pt.export.to_svg:
        assert [int(n) for n in re.findall(r"#(\d+) ", export(TREE, numbers=True))] == list(
            range(2 * len(numbers) - 1)
        )
    with pytest.raises(ValueError, match="no node 99"):
        pt.edit.collapse(TREE, 99)


def test_an_imposed_split_names_the_levels_that_it_left_out():
    tree = pt.edit.impose(
        TREE,
        (),
        pt.Groups("home", (("own",), ("rent",))),
        pt.prepare(X, EARLY.bad, pt.classifier(max_depth=1)),
    )
    assert (tree.root.split.groups, tree.root.missing.weight) == (
        (("own", "parents"), ("rent",)),
        0,
    )
