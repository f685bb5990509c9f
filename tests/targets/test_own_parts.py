"""A user's score or target works wherever a built-in one does, or is refused with the remedy."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from scipy.stats import CensoredData, logrank

import purtree as pt
from purtree.criteria import CustomTarget, SplitScore
from purtree.laws import strategies
from purtree.laws.samples import questions, same_tree
from tests.targets.tables import X, Y, between_groups

MEAN = CustomTarget(
    lambda y, centre: np.vstack([y, y * y]),
    lambda means: means[1] - means[0] ** 2,
    lambda means, weight: means[0],
    lambda y, answers: (y - answers)[0] ** 2,
)
NEGATIVE = evolve(MEAN, loss=lambda y, answers: MEAN.loss(y, answers) - 100)
TRAIN, TEST = (X[:400], Y[:400]), (X[400:], Y[400:])


def apart(counts, first, second):
    shares = counts / counts.sum(axis=0)
    return abs(shares[:, first] - shares[:, second]).sum(axis=0)


def unpacked(counts):
    left, right = np.moveaxis(counts / counts.sum(axis=0), 1, 0)
    return abs(left - right).sum(axis=0)


def by_chi_square(counts):
    return pt.criteria.chi_square.score(counts)


TWO_BRANCHES = [
    partial(apart, first=0, second=1),
    partial(apart, first=0, second=-1),
    lambda counts: np.ptp(counts[:, 0] / np.maximum(counts.sum(axis=1), 1e-9), axis=0),
    lambda counts: by_chi_square(counts[:, :2]),
    unpacked,
    lambda counts: 1e4 + apart(counts, 0, 1),
    lambda counts: np.where(counts.sum(axis=0).min(axis=0) >= 1, apart(counts, 0, 1), -np.inf),
    lambda c: np.where(c.sum(0).min(0) > 0.2 * c.sum((0, 1)), apart(c, 0, 1), -np.inf),
]
LEVELS = {"perfect": list("aabbcccc"), "worse": list("pppqqqqq")}, list("nnnnyyyy")


@pytest.mark.parametrize("score", TWO_BRANCHES)
def test_a_score_of_two_branches_is_never_given_more(score):
    recipe = pt.id3(criterion=SplitScore(score))
    own_groups = pt.cart(
        criterion=SplitScore(score), split_categorical=lambda table: pt.split.multiway(table)
    )
    for grow, each in (pt.grow, recipe), (pt.textbook.grow, recipe), (pt.fit, own_groups):
        with pytest.raises(ValueError, match=r"only two branches.*split\.subsets"):
            grow(*LEVELS, each)
    assert pt.grow({"x": [1, 2], "c": ["k", "l"]}, ["a", "b"], recipe).n_leaves == 2


def up_to_three(counts):
    assert counts.shape[1] <= 3
    return by_chi_square(counts)


def trend(counts):
    """Cochran and Armitage's, which reads every branch, and their order too."""
    rank = np.arange(counts.shape[1]).reshape(-1, *[1] * (counts.ndim - 2))
    return abs((rank * (counts[0] - counts.sum(0) * counts[0].sum(0) / counts.sum((0, 1)))).sum(0))


@pytest.mark.parametrize(
    "score",
    [
        by_chi_square,
        trend,
        up_to_three,
        lambda c: abs(np.diff(c[0] / c.sum(axis=0), axis=0)).sum(axis=0),
        lambda c: (c.max(axis=0) / c.sum(axis=0)).min(axis=0),
    ],
)
def test_a_score_of_all_the_branches_is_given_them(score):
    assert len(pt.grow(*LEVELS, pt.id3(criterion=SplitScore(score))).root.children) == 3


def test_a_regression_score_of_two_branches_is_refused_too():
    recipe = pt.cart_regression(split_categorical=pt.split.multiway)
    first_two = SplitScore(lambda sums: between_groups(sums[:, :2]))
    for y in np.arange(8.0), np.arange(16.0).reshape(8, 2):
        assert pt.grow(LEVELS[0], y, evolve(recipe, criterion=SplitScore(between_groups))).depth
        with pytest.raises(ValueError, match="only two branches"):
            pt.grow(LEVELS[0], y, evolve(recipe, criterion=first_two))


def test_a_score_sees_each_columns_statistics_in_turn():
    second = SplitScore(lambda sums: between_groups(sums[[0, 3, 4]]))
    both = pt.grow(X, np.c_[X[:, 3], Y], pt.cart_regression(criterion=second, max_depth=3))
    assert questions(both) == questions(pt.grow(X, Y, pt.cart_regression(max_depth=3)))


def test_a_log_rank_score_finds_the_cut_that_scipy_ranks_first():
    draws = np.random.default_rng(0)
    x = draws.integers(8, size=120)
    time, event = draws.exponential(9 - x).round() + 1, draws.random(120) < 0.8
    grid = np.unique(time)[:, None]

    def log_rank(sums):
        died, at_risk = np.split(sums[1:], 2)
        d, n, share = died.sum(1), at_risk.sum(1), at_risk[:, 0] / np.maximum(at_risk.sum(1), 1)
        variance = (d * share * (1 - share) * (n - d) / np.maximum(n - 1, 1)).sum(0)
        return (died[:, 0] - d * share).sum(0) ** 2 / np.maximum(variance, 1e-12)

    counts = CustomTarget(lambda y, _: np.vstack([(y[0] == grid) * y[1], y[0] >= grid]), np.ptp)
    score = SplitScore(log_rank, impurity=evolve(counts, impurity=lambda means: means[0] * 0))
    found = pt.gains({"x": x}, np.c_[time, event], pt.cart_regression(criterion=score))["x"]

    def statistic(cut):
        sides = (CensoredData.right_censored(time[s], ~event[s]) for s in (x < cut, x > cut))
        return logrank(*sides).statistic ** 2

    best = max(np.arange(7) + 0.5, key=statistic)
    assert (found.split.value, found.gain) == (best, pytest.approx(statistic(best)))


def excess_events(sums):
    expected = sums[2] * sums[1].sum(axis=0) / sums[2].sum(axis=0)
    return ((sums[1] - expected) ** 2 / np.maximum(expected, 1e-300)).sum(axis=0)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@given(sample=strategies.tables("regression"))
def test_a_scored_survival_tree_is_a_survival_tree_and_equals_the_textbook(missing, sample):
    y = [(value, (row + 1) % 3 > 0) for row, value in enumerate([1.5, *sample.y[1:]])]
    recipe = pt.survival(criterion=SplitScore(excess_events), min_split=2, min_leaf=1)
    problem = sample.X, y, evolve(recipe, missing=missing)
    tree = pt.grow(*problem, weights=sample.weights)
    assert same_tree(tree, pt.textbook.grow(*problem, weights=sample.weights))
    assert (tree.meaning.kind, pt.loads(pt.dumps(tree))) == ("survival", tree)


@pytest.mark.parametrize("make", [pt.regressor, pt.cart_regression])
def test_a_negative_loss_chooses_as_good_a_tree(make):
    usual, shifted = (pt.fit(*TRAIN, make(criterion=each)) for each in (MEAN, NEGATIVE))
    losses = [pt.evaluate(tree, *TEST, criterion=MEAN).deviance for tree in (usual, shifted)]
    assert losses[1] < 1.05 * losses[0] < 0.8 * np.var(TEST[1])


def test_a_negative_loss_is_added_up_as_it_is():
    def table(target, **options):
        training = pt.prepare(*TRAIN, pt.cart_regression(criterion=target, max_depth=3))
        return np.array(pt.prune.cross_validation(training.regrow(), training, **options).cv_risks)

    assert table(NEGATIVE) == pytest.approx(table(MEAN) - 100 * 400)
    assert table(MEAN, loss=lambda y, a: (y - a)[:, 0] ** 2 - 100) == pytest.approx(table(NEGATIVE))


def test_a_negative_impurity_changes_no_choice():
    lowered = lowered_by(100)
    usual, shifted = (pt.fit(*TRAIN, pt.cart_regression(criterion=c)) for c in (MEAN, lowered))
    assert questions(usual) == questions(shifted)
    recommended = pt.fit(*TRAIN, pt.regressor(criterion=lowered))
    assert pt.evaluate(recommended, *TEST, criterion=MEAN).deviance < 0.8 * np.var(TEST[1])


@pytest.mark.parametrize(("target", "shift"), [(MEAN, 0), (NEGATIVE, -100)])
def test_a_targets_loss_scores_prunes_and_ranks_features(target, shift):
    plain, recipe = (
        pt.cart_regression(max_depth=6),
        pt.cart_regression(criterion=target, max_depth=6),
    )
    usual, own = pt.grow(*TRAIN, plain), pt.loads(pt.dumps(pt.grow(*TRAIN, recipe)))
    scores = pt.evaluate(own, *TEST, criterion=target)
    assert scores.deviance == pytest.approx(pt.evaluate(usual, *TEST).deviance + shift)
    assert str(scores).startswith("deviance")
    assert pt.importance(own, *TEST, criterion=target) == pytest.approx(pt.importance(usual, *TEST))
    for ties in "prune", "keep":
        pruned = pt.prune.reduced_error(own, *TEST, criterion=target, ties=ties)
        assert questions(pruned) == questions(pt.prune.reduced_error(usual, *TEST, ties=ties))
    early = [pt.grow(*TRAIN, each, validation=TEST) for each in (plain, recipe)]
    assert questions(early[0]) == questions(early[1])


def test_the_wrong_criterion_is_refused():
    own, usual = (
        pt.grow(*TRAIN, pt.regressor(max_depth=1, **o)) for o in ({"criterion": MEAN}, {})
    )
    wrong = (own, evolve(MEAN, name="other")), (own, pt.criteria.poisson), (usual, MEAN)
    for tree, criterion in wrong:
        with pytest.raises(ValueError, match="the CustomTarget that grew this tree"):
            pt.evaluate(tree, *TEST, criterion=criterion)
    with pytest.raises(ValueError, match="Pass the CustomTarget as criterion="):
        pt.evaluate(own, *TEST)


def test_a_result_that_is_not_finite_names_the_value_that_caused_it():
    logs = evolve(MEAN, statistics=lambda y, centre: MEAN.statistics(np.log(y), centre))
    with pytest.raises(ValueError, match=r"statistics.* gave -inf for the target \[0.0\]"):
        pt.grow({"x": [1, 2, 3]}, [4, 0, 5], pt.cart_regression(criterion=logs))
    inverse = evolve(MEAN, answer=lambda means, weight: 1 / means[0])
    with pytest.raises(ValueError, match=r"answer gave inf for the means \[0.0, 0.0\]"):
        pt.grow({"x": [1, 2]}, [4, 0], pt.cart_regression(criterion=inverse))
    ratio = evolve(MEAN, loss=lambda y, answers: (answers / y)[0])
    tree = pt.grow({"x": [1, 2]}, [4, 5], pt.cart_regression(criterion=ratio))
    with pytest.raises(ValueError, match=r"loss gave inf for the target \[0.0\]"):
        pt.evaluate(tree, {"x": [1, 2]}, [4, 0], criterion=ratio)


def lowered_by(shift):
    return evolve(MEAN, impurity=lambda means: MEAN.impurity(means) - shift)


@pytest.mark.parametrize("shift", [-1000, 100])
def test_a_constant_in_the_impurity_changes_no_split_and_no_alpha(shift):
    """The fair gain charges by the impurity, and a log-likelihood has no natural zero."""
    table = {"flag": X[:, 3] > 0, "x0": X[:, 0], "x1": X[:, 1]}
    usual, shifted = (
        pt.prepare(table, Y, pt.regressor(criterion=lowered_by(each), max_depth=3))
        for each in (0, shift)
    )
    assert questions(shifted.regrow()) == questions(usual.regrow())
    assert same_tree(shifted.regrow(), pt.textbook.grow(table, Y, shifted.recipe))
    first, second = (pt.prune.cross_validation(each.regrow(), each) for each in (usual, shifted))
    assert second.alphas == pytest.approx(first.alphas)
    assert second.risks == pytest.approx(np.array(first.risks) - shift * len(Y))


def weighted_apart(counts):
    sides = counts.sum(axis=0)
    return (sides / sides.sum(axis=0)).prod(axis=0) * apart(counts, 0, 1) ** 2


@pytest.mark.parametrize(
    ("make", "score", "y"),
    [
        (pt.classifier, weighted_apart, np.median(Y) < Y),
        (pt.regressor, between_groups, Y),
        (pt.regressor, between_groups, np.c_[Y, X[:, 0]]),
    ],
)
def test_the_unit_of_a_score_does_not_change_the_fair_gains_choice(make, score, y):
    table = {"useless": np.arange(len(Y)) % 2, "x0": X[:, 0], "x1": X[:, 1]}

    def grown_in(unit):
        in_unit = SplitScore(lambda sums: unit * score(sums))
        return pt.grow(table, y, make(criterion=in_unit, max_depth=4))

    usual = grown_in(1)
    assert usual.root.split.feature != "useless"
    assert questions(grown_in(1e-9)) == questions(usual) == questions(grown_in(1e6))


def test_the_fair_gain_charges_chi_square_one_for_each_degree_of_freedom():
    seen = []

    def rule(candidates):
        seen.append(candidates.impurity * candidates.gain_unit / candidates.rows)
        return candidates

    pt.grow(X, np.quantile(Y, 0.9) < Y, pt.cart(criterion=pt.criteria.chi_square, select=rule))
    assert np.concatenate(seen) == pytest.approx(1)


def test_a_rule_of_the_wrong_shape_is_told_the_right_one():
    recipe = pt.cart_regression(select=lambda c: c.keep_highest(c.gain / np.ones(len(c.features))))
    with pytest.raises(ValueError, match=r"the shape \[feature, 1\]"):
        pt.grow(X, Y, recipe)


def test_the_unit_of_the_target_does_not_change_a_log_likelihoods_tree():
    def grown_in(unit):
        def variance(means):
            return means[1] - means[0] ** 2 + 0.1 * unit**2

        gaussian = CustomTarget(
            MEAN.statistics,
            lambda means: np.log(variance(means)) / 2,
            lambda means, weight: np.array([means[0], variance(means)]),
            lambda y, answers: (np.log(answers[1]) + (y[0] - answers[0]) ** 2 / answers[1]) / 2,
        )
        return pt.fit(X, Y * unit, pt.regressor(criterion=gaussian, min_leaf=10))

    trees = [grown_in(unit) for unit in (0.001, 0.2, 1, 1000)]
    assert trees[0].n_leaves > 2
    assert all(questions(tree) == questions(trees[0]) for tree in trees)


def test_validation_rows_are_scored_by_the_loss_of_a_target_that_answers_its_mean():
    indifferent = evolve(MEAN, answer=None, loss=lambda y, answers: y[0] * 0)
    assert pt.grow(*TRAIN, pt.cart_regression(criterion=indifferent), validation=TEST).depth == 0


@pytest.mark.parametrize("least_variance", [1e-12, 1e-3])
def test_chance_saves_half_a_unit_of_log_likelihood_for_each_parameter(least_variance):
    """Wilks's theorem, for a mean and a variance."""
    seen = []

    def rule(candidates):
        seen.append(abs(candidates.impurity) * candidates.gain_unit)
        return candidates

    gaussian = evolve(MEAN, impurity=lambda m: np.log(MEAN.impurity(m) + least_variance) / 2)
    recipe = pt.cart_regression(criterion=gaussian, select=rule, max_depth=1, min_leaf=5)
    pt.grow({"x": X[:, 1]}, 5 * X[:, 0], recipe)
    assert seen[0] == pytest.approx(1, abs=0.2)
