"""Every law can fail: each has a broken part here that it must catch."""

import itertools

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from purtree import laws
from purtree.criteria import RegressionCriterion, entropy, gini, squared_error
from purtree.engine import number_search
from purtree.growth import choosing, in_memory, reading
from purtree.laws import (
    of_criteria,
    of_growth,
    of_pruners,
    of_regression,
    of_scores,
    of_splitters,
    of_targets,
)
from purtree.laws.checks import trial_of
from purtree.prediction import split_table
from purtree.prediction import table as prediction_table
from purtree.targets.classes import ClassTarget

TICKS = itertools.count()


def squares_in_place(p):
    p **= 2
    return 1 - p.sum(axis=0)


def dented(p):
    return gini(p) - 2e-4 * np.exp(-(((p.max(axis=0) - 0.7) / 0.005) ** 2))


def nan_at_zero(p):
    return -(p * np.log2(p)).sum(axis=0)


def wrong_from_four_classes(p):
    return 1 - (np.sort(p, axis=0)[-3:] ** 2).sum(axis=0) / np.sort(p, axis=0)[-3:].sum(axis=0) ** 2


def lopsided(p):
    return gini(p) + np.sqrt(p[0]) - p[0]


CLASS_CRITERIA = {
    "finite_and_non_negative": nan_at_zero,
    "same_on_a_batch": lambda p: gini(p) * p.max() / p.max(axis=0),
    "input_unchanged": squares_in_place,
    "zero_exactly_when_pure": lambda p: gini(p) + 1e-6,
    "concave": dented,
    "gain_is_non_negative": lambda p: gini(p) ** 3,
    "symmetric": lopsided,
    "greatest_at_uniform": lopsided,
    "absent_class_changes_nothing": lambda p: entropy(p, max(len(p), 2)),
    "entropy_bounds": lambda p: 1.001 * entropy(p),
    "chain_rule": gini,
    "ratios_lie_in_the_unit_interval": lambda p: 2 * entropy(p),
    "gini_bound": entropy,
    "gini_of_two_classes": pt.criteria.misclassification,
}


def centres_in_place(y, centre):
    y -= centre
    return np.array([y, y**2])


def with_impurity(impurity):
    return evolve(squared_error, impurity=impurity)


REGRESSION_CRITERIA = {
    "finite_and_non_negative": evolve(
        pt.criteria.poisson, statistics=lambda y, c: np.array([y - c, c, y * np.log(y / c)])
    ),
    "statistics_are_by_row": evolve(
        squared_error, statistics=lambda y, c: np.array([y - y.mean(), (y - y.mean()) ** 2])
    ),
    "same_on_a_batch": with_impurity(lambda m: m[1] - np.mean(m[0]) ** 2),
    "input_unchanged": evolve(squared_error, statistics=centres_in_place),
    "zero_exactly_when_pure": with_impurity(lambda m: m[1] - m[0] ** 2 + 1),
    "independent_of_the_centre": RegressionCriterion(
        lambda y, c: np.array([abs(y - c)]), lambda m: m[0]
    ),
    "gain_is_non_negative": with_impurity(lambda m: (m[1] - m[0] ** 2) ** 3),
}


def by_the_batchs_majority(table):
    commonest = table.weights.sum(axis=0).argmax()
    return pt.split.Grouping(np.indices(table.weights.shape)[1] == commonest)


def patched(owner, name, tamper):
    """A fault in the engine: the results of `owner.name` pass through `tamper`."""

    def apply(monkeypatch):
        sound = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *args, **options: tamper(sound(*args, **options), *args, **options)
        )

    return apply


MISCOUNTED = patched(
    ClassTarget,
    "stats",
    lambda stats, *_: [pt.ClassStats(tuple(c + 1e-6 for c in s.counts)) for s in stats],
)


def with_halved_gains(decision, *_, **__):
    return evolve(decision, choices=evolve(decision.choices, gain=decision.choices.gain / 2))


def with_threads_in_the_impurity(summary, context, _):
    impurity = summary.totals.impurity + context.workers.count
    return evolve(summary, totals=evolve(summary.totals, impurity=impurity))


def on_rows(tamper):
    """A fault in how training rows are read."""
    return patched(reading, "training_rows", lambda rows, *_, **__: tamper(rows))


def in_float32(rows):
    return evolve(
        rows,
        target=rows.target.astype(np.float32).astype(float)
        if rows.target.dtype == float
        else rows.target,
    )


def gain_epsilon(candidates):
    return candidates.keep(candidates.gain > 1e-12)


def halves_in_place(candidates):
    candidates.gain[:] /= 2
    return pt.split.highest_gain(candidates)


def cut_in_order(key, pick=np.argmax):
    """Breiman's search, if the key is a class share and the best cut is picked."""

    def splitter(table):
        rank = key(table).argsort(axis=1, kind="stable").argsort(axis=1)
        is_before = rank[..., None] <= np.arange(rank.shape[1] - 1)
        gains = table.gains(lambda levels: (levels[..., None] * is_before).sum(axis=-2))
        return pt.split.Grouping(rank <= pick(gains, axis=1)[:, None])

    return splitter


def first_share(table):
    return table.stats[0] / table.weights


def takes_order_for_rank(table):
    is_high = first_share(table) > 0.5
    order = first_share(table).argsort(axis=1, kind="stable")
    return pt.split.Grouping(np.take_along_axis(np.sort(is_high), order, axis=1))


DROPS_A_LEVEL = patched(
    split_table,
    "_groups",
    lambda s, *_: evolve(s, groups=(s.groups[0][1:], *s.groups[1:])),
)
SPLITTERS = {
    "can_cut_across_the_range": (lambda column: pt.split.Cuts(column.values[:3]), None),
    "finds_the_odd_level": (lambda table: pt.split.Grouping(table.weights < 0), None),
    "level_order_does_not_matter": (takes_order_for_rank, None),
    "level_sizes_do_not_matter": (cut_in_order(lambda table: table.stats[0]), None),
    "returns_the_best_that_it_tried": (cut_in_order(first_share, pick=np.argmin), None),
    "parts_cover_the_known_rows": (pt.split.subsets, DROPS_A_LEVEL),
    "statistics_are_true": (pt.split.midpoint, MISCOUNTED),
    "repeatable": (lambda column: pt.split.Cuts(column.values + next(TICKS) % 7 / 100), None),
    "same_on_a_batch": (by_the_batchs_majority, None),
    "equals_brute_force": (
        pt.split.one_vs_rest,
        patched(pt.split.LevelTable, "best", lambda best, *_: best * 0),
    ),
    "exact_with_enough_bins": (
        lambda column, bins=9: pt.split.binned(column, bins=max(bins - 1, 2)),
        None,
    ),
}
RECIPES = {
    "select_only_narrows": (pt.cart(select=halves_in_place), None),
    "takes_the_best_feature": (pt.cart(select=lambda c: c.keep_highest(-c.gain)), None),
    "answers_are_monotone": (
        pt.cart_regression(monotone={"dose": 1}),
        patched(prediction_table, "monotone_answers", lambda _, forest, answers, __: answers),
    ),
    "children_sum_to_the_parent": (pt.cart(), MISCOUNTED),
    "limits_are_respected": (
        pt.cart(min_gain=0.1),
        patched(choosing, "decide", with_halved_gains),
    ),
    "equals_the_reference_grower": (
        pt.cart(),
        patched(number_search, "first_least_in_runs", lambda best, _, firsts, __: firsts),
    ),
    "row_order_does_not_matter": (
        pt.cart(),
        on_rows(lambda rows: evolve(rows, weights=1 + np.arange(len(rows)) / 1e4)),
    ),
    "only_a_features_order_matters": (
        pt.cart(split_numeric=lambda column: pt.split.Cuts(np.arange(50))),
        None,
    ),
    "names_do_not_matter": (
        pt.cart(),
        on_rows(
            lambda rows: (
                rows
                if isinstance(rows.schema.target.levels[0], str)
                else evolve(rows, target=rows.target[::-1])
            )
        ),
    ),
    "a_shift_of_the_target_does_not_matter": (pt.cart_regression(), on_rows(in_float32)),
    "the_scale_of_the_target_does_not_matter": (pt.cart_regression(select=gain_epsilon), None),
    "threads_do_not_matter": (
        pt.cart(),
        patched(in_memory, "summarise", with_threads_in_the_impurity),
    ),
    "weights_are_frequencies": (pt.cart(min_leaf=2), None),
    "the_scale_of_the_weights_does_not_matter": (pt.c45(), None),
    "fits_any_consistent_table": (pt.cart(max_depth=1), None),
    "probabilities_sum_to_one": (
        pt.cart(),
        patched(of_growth, "predict_proba", lambda p, *_: p.round(3)),
    ),
    "predict_one_equals_predict": (
        pt.cart(),
        patched(of_growth, "predict_one", lambda _, tree, row: tree.classes[0]),
    ),
}


def in_place(tree):
    object.__setattr__(tree, "root", pt.prune.to_leaves(tree, 1).root)
    return tree


def siblings_only(tree, alpha):
    """The usual mistake: only a branch whose children are leaves is weighed."""

    def visit(branch, children):
        subtree = evolve(tree, root=evolve(branch, children=children))
        leaf = pt.prune.to_leaves(subtree, 1)
        return (
            leaf.root
            if subtree.depth == 1 and pt.prune.cost(leaf, alpha) <= pt.prune.cost(subtree, alpha)
            else subtree.root
        )

    return evolve(tree, root=pt.fold(tree, lambda leaf: leaf, visit))


PRUNERS = {
    "input_unchanged": in_place,
    "gives_a_rooted_subtree": lambda tree: evolve(
        tree, root=getattr(tree.root, "children", [tree.root])[0]
    ),
    "idempotent": lambda tree: pt.prune.to_leaves(tree, max(tree.n_leaves - 1, 1)),
    "smallest_of_least_cost": siblings_only,
    "nested_as_alpha_grows": lambda tree, alpha: pt.prune.cost_complexity(tree, alpha % 3),
    "cost_is_rising_and_concave": lambda tree, alpha: pt.prune.cost_complexity(tree, 50 * alpha),
    "agrees_with_the_path": lambda tree, alpha: pt.prune.cost_complexity(tree, alpha * (1 - 1e-6)),
    "never_lowers_the_validation_score": lambda tree, X, y: pt.prune.to_leaves(tree, 1),
    "keeps_what_the_tree_holds": lambda tree: pt.transform(
        tree, lambda n: pt.Leaf(n.stats, n.impurity)
    ),
    "keeps_a_clear_split": lambda tree, training: pt.prune.to_leaves(tree, 1),
    "prunes_noise": lambda tree: tree,
    "holds_out_the_rows_that_it_takes": lambda tree, training: pt.prune.reduced_error(
        training.regrow(), *training.take([0, 1])[:2]
    ),
}


def doubles_in_place(counts):
    counts *= 2
    return counts.sum(axis=(0, 1))


SCORES = {
    name: pt.criteria.SplitScore(score)
    for name, score in {
        "never_nan": lambda c: (c[:, 0] / c.sum(axis=1)).max(axis=0),
        "same_on_a_batch": lambda c: c.max(axis=(0, 1)) / c.max(),
        "input_unchanged": doubles_in_place,
        "branch_order_does_not_matter": lambda c: c[:, 0].sum(axis=0),
        "symmetric": lambda c: c[0].max(axis=0),
        "least_when_branches_are_alike": lambda c: -pt.criteria.twoing.score(c),
        "every_branch_counts": lambda c: pt.criteria.chi_square.score(c[:, :2]),
        "rewards_a_clear_split": lambda c: c.sum(axis=0).min(axis=0),
        "a_sliver_scores_little": lambda c: np.ptp(c / c.sum(axis=0), axis=1).sum(axis=0),
    }.items()
}
MEAN = pt.criteria.CustomTarget(
    lambda y, c: np.vstack([y, y**2]),
    lambda m: m[1] - m[0] ** 2,
    lambda m, weight: m[0],
    lambda y, answers: (y[0] - answers[0]) ** 2,
)
TARGETS = {
    name: (trial_of(evolve(MEAN, **change), np.arange(9)), None)
    for name, change in {
        "finite": {"answer": lambda m, weight: m[0] / (weight - 1)},
        "statistics_are_by_row": {"statistics": lambda y, c: np.vstack([y - y.mean(), y**2])},
        "same_on_a_batch": {"impurity": lambda m: m[1] - np.mean(m[0]) ** 2},
        "input_unchanged": {"statistics": lambda y, c: centres_in_place(y[0], c[0])},
        "independent_of_the_centre": {"statistics": lambda y, c: np.vstack([y, (y - c) ** 2])},
        "gain_is_non_negative": {"impurity": lambda m: m[0] ** 2 - m[1]},
        "answer_has_the_least_loss": {"answer": lambda m, weight: m[0] + 1},
        "answers_are_by_node": {"answer": lambda m, weight: m[0] * 0 + m[0].mean()},
        "losses_are_by_row": {"loss": lambda y, answers: (y[0] - answers.mean()) ** 2},
        "a_pure_node_answers_its_target": {"answer": lambda m, weight: m[0] * weight, "loss": None},
        "tells_nodes_apart": {"statistics": lambda y, c: np.vstack([y - c, (y - c) ** 2])},
        "impurity_sees_what_the_answer_sees": {"impurity": lambda m: m[1]},
    }.items()
}

BROKEN = [
    (of_scores.LAWS, SCORES),
    (of_targets.LAWS, TARGETS),
    (of_criteria.LAWS, CLASS_CRITERIA),
    (of_regression.LAWS, REGRESSION_CRITERIA),
    (of_splitters.LAWS, SPLITTERS),
    (of_growth.LAWS, RECIPES),
    (of_pruners.LAWS, PRUNERS),
]


@pytest.mark.parametrize(
    ("law", "broken"),
    [pytest.param(law, parts[law.name], id=law.name) for listed, parts in BROKEN for law in listed],
)
def test_each_law_catches_its_broken_part(monkeypatch, law, broken):
    part, fault = broken if isinstance(broken, tuple) else (broken, None)
    if fault:
        fault(monkeypatch)
    # Shrinking is slow, and is tested below.
    failure = law._search(part, 100, 0, shrink=False)
    assert failure is not None
    assert f"breaks the law '{law.name}'" in str(law._violation(part, failure))


SUBTLE = [
    (dented, of_criteria.concave),
    (wrong_from_four_classes, of_criteria.concave),
    (nan_at_zero, of_criteria.finite_and_non_negative),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("criterion", "law"), SUBTLE)
def test_subtle_faults_are_caught(criterion, law, seed):
    assert law._search(criterion, 100, seed, shrink=False)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("criterion", "law"), SUBTLE)
def test_subtle_faults_are_reported_by_name(criterion, law, seed):
    with pytest.raises(
        laws.LawViolation, match=f"{criterion.__name__} breaks the law '{law}'"
    ) as caught:
        laws.check_criterion(criterion, seed=seed)
    assert caught.value.law == law.name


@pytest.mark.parametrize("n_classes", range(3, 13))
def test_no_count_of_classes_is_left_to_chance(n_classes):
    def doubled(p):
        return gini(p) * (1 + (len(p) >= n_classes))

    def nan_there(p):
        return gini(p) * (np.nan if len(p) == n_classes else 1)

    for law, broken in (
        (of_criteria.absent_class_changes_nothing, doubled),
        (of_criteria.finite_and_non_negative, nan_there),
    ):
        assert law._search(broken, 20, n_classes, shrink=False)


def sized_by(transform):
    def statistics(y, centre):
        return np.array([transform(y), transform(y) ** 2])

    return evolve(squared_error, statistics=statistics)


@pytest.mark.parametrize(
    ("law", "broken"),
    [
        (of_criteria.same_on_a_batch, lambda p: gini(p) * (1 + (p.size > 1000))),
        (of_regression.zero_exactly_when_pure, sized_by(np.abs)),
        (of_regression.zero_exactly_when_pure, sized_by(lambda y: y.clip(None, 60))),
    ],
)
def test_faults_at_large_sizes_and_opposite_signs_are_caught(law, broken):
    assert law._search(broken, 100, 0, shrink=False)
