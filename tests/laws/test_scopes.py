"""Faults that a check must not let through, right parts that it must, and laws of one's own."""

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from purtree.criteria.custom import several
from purtree.criteria.survival import relative_rate
from purtree.laws import of_pruners
from purtree.laws.checking import scoped
from purtree.laws.of_criteria import concave


def each_branch(change):
    return lambda tree: pt.transform(
        tree, lambda node: change(node) if isinstance(node, pt.Branch) else node
    )


@pytest.mark.parametrize(
    "pruner",
    [
        lambda tree: tree.no_such_thing if tree.classes else tree,
        lambda tree: tree if tree.classes else tree.no_such_thing,
        lambda tree: evolve(tree, costs=None),
        lambda tree: evolve(tree, event=None),
        each_branch(lambda node: evolve(node, gain=0.0)),
        each_branch(lambda node: evolve(node, missing=evolve(node.missing, surrogates=()))),
        lambda tree, alpha=1.0: pt.prune.cost_complexity(tree, 10 * alpha),
        lambda tree, *, alpha=1.0: pt.prune.cost_complexity(tree, 10 * alpha),
    ],
)
def test_a_faulty_pruner_is_caught(pruner):
    listed = pt.laws.pruner_laws(pruner)
    by_cost = of_pruners.smallest_of_least_cost
    at_fault = by_cost if by_cost in listed else of_pruners.gives_a_rooted_subtree
    assert at_fault in listed
    assert at_fault._search(pruner, 50, 0, shrink=False)


def test_a_check_can_be_scoped_to_a_task_and_a_risk():
    def by_error(tree, alpha):
        assert tree.root.stats.mean >= 0
        return pt.prune.cost_complexity(tree, alpha, risk="error")

    assert pt.laws.check_pruner(by_error, task="regression", risk="error", examples=5).passed
    assert pt.laws.check_pruner(
        lambda t, alpha: pt.prune.cost_complexity(t, alpha, "error"), risk="error", examples=10
    ).passed


@pytest.mark.parametrize("n", [2, 3, 20])
def test_a_criterion_for_a_fixed_number_of_classes(n):
    def fixed(p):
        return np.einsum("i...,ij,j...->...", p, 1 - np.eye(n), p)

    assert "concave" in pt.laws.check_criterion(fixed, classes=n, examples=10).passed
    cubed = scoped(lambda p: fixed(p) ** 3, classes=n)
    failure = concave._search(cubed, 10, 0, shrink=False)
    assert (failure.is_a_crash, len(failure.case["p"])) == (False, n)


def test_concavity_is_tried_on_many_classes():
    failure = concave._search(lambda p: np.log((p**1.3).sum(axis=0)) / -0.3, 10, 0, shrink=False)
    assert not failure.is_a_crash


def test_a_law_of_ones_own_shrinks_its_counterexample():
    @pt.laws.law(p=pt.laws.strategies.distributions())
    def below_one(criterion, p):
        """The impurity is below 1."""
        assert criterion(p) < 1

    below_one.check(pt.criteria.gini)
    with pytest.raises(pt.laws.LawViolation, match="entropy breaks the law 'below_one'") as caught:
        below_one.check(pt.criteria.entropy)
    assert np.count_nonzero(caught.value.example["p"]) == 2


def test_the_built_in_targets_obey_their_laws():
    y = np.random.default_rng(0).integers(1, 9, (30, 2))
    for criterion in pt.criteria.squared_error, pt.criteria.poisson:
        assert pt.laws.check_target(several(criterion, 2), y, examples=20).passed
    times, waived = np.column_stack([y[:, 0], y[:, 1] % 2]), ["answer_has_the_least_loss"]
    assert pt.laws.check_target(relative_rate, times, waive=waived, examples=20).passed
