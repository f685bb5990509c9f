"""Faults that a check must not let through, right parts that it must, and laws of one's own."""

import datetime
import operator
from functools import partial

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from purtree.criteria.custom import several
from purtree.criteria.survival import relative_rate
from purtree.laws import of_pruners
from purtree.laws.checking import scoped
from purtree.laws.of_criteria import concave
from tests.laws.test_violations import MEAN, cut_in_order, first_share


def each_branch(change):
    return lambda tree: pt.transform(
        tree, lambda node: change(node) if isinstance(node, pt.Branch) else node
    )


@pytest.mark.parametrize(
    "pruner",
    [
        lambda tree: tree.no_such_thing if tree.classes else tree,
        lambda tree: tree if tree.classes else tree.no_such_thing,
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
    assert (failure.crash, len(failure.case["p"])) == (None, n)


def test_concavity_is_tried_on_many_classes():
    failure = concave._search(lambda p: np.log((p**1.3).sum(axis=0)) / -0.3, 10, 0, shrink=False)
    assert not failure.crash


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


def breaks(name, part):
    law = pt.laws.named(name)._namesake(part)
    failure = law._search(part, 20, 0, shrink=False)
    return failure is not None and not failure.crash


@pytest.mark.parametrize(
    "lost", [{"costs": None}, {"event": None}, {"monotone": ()}, {"origin": None}]
)
def test_a_pruner_that_loses_a_field_of_the_tree_is_caught(lost):
    assert breaks("keeps_what_the_tree_holds", lambda tree: evolve(tree, **lost))


@pytest.mark.parametrize(
    "select",
    [
        lambda c: c,
        lambda c: c.keep(c.gain < 0),
        lambda c: c.keep(c.gain > 0).keep_highest(-c.gain),
        pt.split.above_average_gain,
        lambda c: pt.split.highest_gain(c.keep(np.arange(len(c.gain))[:, None] < len(c.gain) - 1)),
    ],
)
def test_a_rule_that_misses_the_best_feature_is_caught(select):
    assert breaks("takes_the_best_feature", pt.cart(select=select))


@pytest.mark.parametrize(
    "thresholds",
    [
        lambda v: [],
        lambda v: v[: len(v) // 2],
        lambda v: v[:256],
        lambda v: np.arange(len(v)),
        lambda v: np.ptp(v) * np.arange(1, 16) / 16,
    ],
)
def test_thresholds_that_miss_part_of_the_range_are_caught(thresholds):
    assert breaks("can_cut_across_the_range", lambda c: pt.split.Cuts(thresholds(c.values)))


@pytest.mark.parametrize(
    "splitter",
    [
        lambda column: pt.split.Cuts([18, 65]),
        lambda column: pt.split.Cuts([np.median(column.values)]),
        cut_in_order(first_share),
        lambda table: pt.split.Grouping(first_share(table) > 0.5),
    ],
)
def test_sound_splitters_pass(splitter):
    assert pt.laws.check_splitter(splitter, examples=5).passed


def by_c_alpha(tree, alpha, prefers_leaf=operator.le):
    """With no allowance for rounding, and no thought for costs."""

    def own(node):
        return pt.as_leaf(node), node.stats.weight * node.impurity + alpha

    def best(node, below):
        children, costs = zip(*below, strict=True)
        kept = evolve(node, children=children), sum(costs)
        return own(node) if prefers_leaf(own(node)[1], kept[1]) else kept

    return evolve(tree, root=pt.fold(tree, own, best)[0])


def test_c_alpha_as_the_manual_gives_it_passes_but_must_prune_in_a_tie():
    assert "smallest_of_least_cost" in pt.laws.check_pruner(by_c_alpha, examples=15).passed
    strict = partial(by_c_alpha, prefers_leaf=operator.lt)
    assert of_pruners.smallest_of_least_cost._search(strict, 50, 0, shrink=False)


def twoing(counts):
    sides = counts.sum(axis=0)
    apart = abs(counts[:, 0] / sides[0] - counts[:, 1] / sides[1]).sum(axis=0)
    return sides[0] * sides[1] * apart**2


def test_a_score_that_is_plainly_for_two_branches_passes_at_any_weight():
    score = pt.criteria.SplitScore(twoing)
    assert "every_branch_counts" not in pt.laws.check_criterion(score, examples=10).passed
    assert pt.laws.check_criterion(score, waive="every_branch_counts", examples=3).passed
    assert not breaks("the_scale_of_the_weights_does_not_matter", pt.cart(criterion=score))


def test_a_score_on_a_target_is_checked_on_example_targets():
    def score(function):
        return pt.criteria.SplitScore(function, impurity=MEAN)

    between = score(lambda sums: (sums[1] ** 2 / sums[0]).sum(axis=0))
    assert "every_branch_counts" in pt.laws.check_target(between, range(9), examples=10).passed
    with pytest.raises(pt.laws.LawViolation, match="rewards_a_clear_split"):
        pt.laws.check_target(score(lambda sums: sums[0].min(axis=0)), range(9), examples=10)
    with pytest.raises(TypeError, match="check_target"):
        pt.laws.check_criterion(between)


def own_table():
    table = {name: values for name, values in pt.datasets.penguins().items() if "bill" not in name}
    table["year"] = pt.Categorical(table["year"], levels=[2009, 2008, 2007], ordered=True)
    table["day"] = [datetime.date(2020, 1, 1 + row % 28) for row in range(344)]
    return table | {"time": [1.0 + row % 9 for row in range(344)], "died": [True, False] * 172}


def by_price(candidates):
    price = dict.fromkeys(own_table(), 1.0) | {"island": 5.0, "sex": np.inf}
    prices = np.array([[price[name]] for name in candidates.features])
    return candidates.keep(prices < np.inf).keep_highest(candidates.gain / prices)


@pytest.mark.parametrize(
    ("recipe", "y"),
    [
        (pt.cart(select=by_price, costs={("Adelie", "Gentoo"): 2}), "species"),
        (pt.classifier(min_leaf=2, monotone={"year": 1, "day": -1}, event=True), "died"),
        (pt.cart_regression(), "time"),
        (pt.survival(select=by_price, min_split=2, min_leaf=1, missing="drop"), ["time", "died"]),
    ],
)
def test_a_recipe_is_checked_on_samples_of_a_users_table(recipe, y):
    check = partial(pt.laws.check_recipe, X=own_table(), y=y, examples=4)
    assert "takes_the_best_feature" in check(recipe, waive="threads_do_not_matter").passed
    others = [law.name for law in pt.laws.recipe_laws(recipe) if "best" not in law.name]
    with pytest.raises(pt.laws.LawViolation, match="are not chosen"):
        check(evolve(recipe, select=lambda c: c.keep_highest(-c.gain)), waive=others)


def test_a_rule_that_needs_its_own_columns_is_told_to_bring_them():
    with pytest.raises(pt.laws.LawViolation, match=r"KeyError(.|\n)*pass X= and y="):
        pt.laws.check_recipe(pt.cart(select=by_price), examples=3)


@pytest.mark.parametrize(
    ("laws_of", "part"),
    [
        (pt.laws.criterion_laws, lambda p: pt.criteria.gini(p)),
        (pt.laws.criterion_laws, pt.criteria.poisson),
        (pt.laws.criterion_laws, pt.criteria.hellinger),
        (pt.laws.splitter_laws, pt.split.subsets),
        (pt.laws.splitter_laws, partial(pt.split.binned, bins=3)),
        (pt.laws.pruner_laws, pt.prune.merge_leaves),
        (pt.laws.pruner_laws, pt.prune.cost_complexity),
        (pt.laws.recipe_laws, pt.cart()),
    ],
)
def test_a_name_finds_the_law_for_that_kind_of_part(laws_of, part):
    assert all(pt.laws.named(law.name)._namesake(part) is law for law in laws_of(part))


def test_a_named_law_is_checked_beyond_its_scope_but_not_on_another_kind():
    with pytest.raises(pt.laws.LawViolation, match="entropy_bounds"):
        pt.laws.named("entropy_bounds").check(lambda p: 2 * pt.criteria.entropy(p), examples=5)
    with pytest.raises(TypeError, match="not for this kind"):
        pt.laws.named("idempotent").check(pt.criteria.gini)
    with pytest.raises(ValueError, match="Did you mean 'concave'"):
        pt.laws.named("concav")


def test_a_loss_of_the_wrong_shape_and_a_nan_for_an_absent_class_are_caught_at_once():
    with pytest.raises(pt.laws.LawViolation, match=r"the shape \(1, 2\)"):
        pt.laws.check_target(evolve(MEAN, loss=lambda y, a: (y - a) ** 2), range(9), examples=1)
    score = pt.criteria.SplitScore(lambda c: np.ptp(c[:, 0] / c.sum(axis=1), axis=0))
    with pytest.raises(pt.laws.LawViolation, match="breaks the law 'never_nan'"):
        pt.laws.check_criterion(score, classes=2, examples=1)


def test_a_recipe_that_refuses_the_table_passes_no_law():
    def refuses(candidates):
        raise pt.DataError("Not this table.")

    with pytest.raises(pt.DataError, match="Not this table"):
        pt.laws.check_recipe(pt.cart(select=refuses), X=own_table(), y="species")


def test_example_targets_may_be_sorted():
    assert pt.laws.check_target(MEAN, [0] * 300 + [1] * 300, examples=3).passed


def test_an_error_in_a_targets_answer_is_reported_as_a_violation():
    broken = evolve(MEAN, answer=lambda means, weight: means[9], loss=None)
    with pytest.raises(pt.laws.LawViolation, match="raised an error under the law 'finite'"):
        pt.laws.check_target(broken, range(9), examples=3)
