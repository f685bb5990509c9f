"""Segments, scores, reasons and stability, against independent counts."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ks_2samp
from sklearn import metrics

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import strange_rows
from tests.export.running import rows_of
from tests.messages import with_strange_rows


def loans(seed, n=2000):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "debt": rng.random(n).round(2),
            "home": rng.choice(["own", "rent", "parents"], n),
            "noise": rng.random(n),
        }
    )
    risk = 0.03 + 0.3 * (table.debt > 0.7) + 0.15 * (table.home == "rent")
    return table.assign(
        bad=rng.random(n) < risk, cost=rng.poisson(20 * risk), grade=rng.binomial(2, risk)
    )


EARLY, LATER = loans(0), loans(1)
X = EARLY[["debt", "home", "noise"]]
TREE = pt.fit(X, EARLY.bad, pt.classifier())
WEIGHTS = np.arange(2000) % 3 + 1


@pytest.mark.parametrize("given_rows", [(), (EARLY, "bad"), (LATER, "bad")])
def test_segments_count_each_leafs_rows(given_rows):
    rows, table = (given_rows or [EARLY])[0], pt.segments(TREE, *given_rows)
    groups = rows.bad.groupby(pt.apply(TREE, rows))
    assert (table["node"], table["weight"]) == (list(groups.groups), groups.size().tolist())
    assert table["rate"] == pytest.approx(groups.mean().tolist())
    assert table["lift"] == pytest.approx((groups.mean() / rows.bad.mean()).tolist())
    intervals = [binomtest(int(g.sum()), len(g)).proportion_ci(method="wilson") for _, g in groups]
    assert pytest.approx(np.array(intervals)) == np.array([table["low"], table["high"]]).T
    assert pd.DataFrame(table).shape == pl.DataFrame(table).shape == (TREE.n_leaves, len(table))


def test_segments_of_numbers_and_of_several():
    for y, column in ("cost", "mean"), (["debt", "cost"], "mean(cost)"):
        tree = pt.grow(X, EARLY[y], pt.cart_regression(max_depth=2))
        repeated = LATER.loc[LATER.index.repeat(WEIGHTS)]
        groups = repeated.cost.groupby(pt.apply(tree, repeated))
        table = pt.segments(tree, LATER, LATER[y], weights=WEIGHTS)
        assert table[column] == pytest.approx(groups.mean().tolist())
        assert column != "mean" or table["sd"] == pytest.approx(groups.std(ddof=0).tolist())


def test_no_row_is_lost_from_the_segments():
    tree = pt.grow({"k": list("aab")}, [0, 0, 1], pt.id3(event=1))
    table = pt.segments(tree, {"k": ["a", "new", "new"]}, [1, 0, 1])
    assert (table["node"], table["weight"]) == ([0, 1, 2], [2, 1, 0])
    assert (table["rule"][0], np.isnan(table["rate"][2])) == ("k not in {a, b}", True)


def test_a_rule_names_what_later_rows_lack_and_every_known_level():
    tree = pt.grow({"x": [0] * 3 + [9] * 6, "k": list("aabaabbcc")}, list("ppqrrrrrr"), pt.cart())
    assert pt.segments(tree)["rule"][0] == "x <= 4.5 AND k in {a, c}"
    tree = pt.grow({"x": [1, 1, 2]}, list("aab"), pt.cart())
    assert pt.segments(tree, {"x": [None]}, ["a"])["rule"] == ["(x <= 1.5 or missing)", "x > 1.5"]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("event", [True, False])
def test_scores_of_an_event_equal_scikit_learns(weights, event):
    tree = pt.grow(X, EARLY.bad, pt.cart(event=event, max_depth=5))
    scores, y = pt.evaluate(tree, LATER, "bad", weights=weights), LATER.bad == event
    p, flagged = pt.predict_proba(tree, LATER)[:, int(event)], pt.predict(tree, LATER) == event
    expected = [
        f(y, p, sample_weight=weights)
        for f in (metrics.roc_auc_score, metrics.brier_score_loss, metrics.log_loss)
    ]
    expected += [
        metrics.recall_score(y, flagged, pos_label=side, sample_weight=weights)
        for side in (True, False)
    ]
    assert [
        scores.auc,
        scores.brier,
        scores.log_loss,
        scores.sensitivity,
        scores.specificity,
    ] == pytest.approx(expected)
    if weights is None:
        assert scores.ks == pytest.approx(ks_2samp(p[y], p[~y], method="asymp").statistic)
        assert f"the commonest class: {1 - LATER.bad.mean():.1%}" in str(scores)
    assert ("2000 rows" in str(scores)) == (weights is None)


def test_scores_of_three_classes_and_of_numbers():
    tree = pt.fit(X, EARLY.grade, pt.classifier())
    scores, p = pt.evaluate(tree, LATER, "grade"), pt.predict_proba(tree, LATER)
    assert scores.auc == pytest.approx(metrics.roc_auc_score(LATER.grade, p, multi_class="ovr"))
    assert scores.brier == pytest.approx(((p - np.eye(3)[LATER.grade]) ** 2).sum(axis=1).mean())
    assert scores == pt.evaluate(tree, LATER, "grade")
    for criterion, loss in (
        (pt.criteria.poisson, metrics.mean_poisson_deviance),
        (pt.criteria.absolute_error, metrics.mean_absolute_error),
    ):
        tree = pt.fit(X, EARLY.cost, pt.regressor(criterion=criterion, max_depth=3))
        scores, said = pt.evaluate(tree, LATER, "cost"), pt.predict(tree, LATER)
        expected = [
            f(LATER.cost, said)
            for f in (loss, metrics.mean_absolute_error, metrics.root_mean_squared_error)
        ]
        assert [scores.deviance, scores.mae, scores.rmse] == pytest.approx(expected)
    tree = pt.grow(X, EARLY[["debt", "cost"]], pt.cart_regression(max_depth=3))
    assert pt.evaluate(tree, LATER, ["debt", "cost"]).r2 == pytest.approx(
        metrics.r2_score(LATER[["debt", "cost"]], pt.predict(tree, LATER))
    )


def test_harrells_c_counts_every_pair():
    y = {"time": 30 - EARLY.cost.to_numpy(), "event": EARLY.grade.to_numpy() == 0}
    tree = pt.grow(X, y, pt.survival(max_depth=4))
    (time, event), risk = y.values(), pt.predict(tree, X)
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    pairs = first * np.outer(WEIGHTS, WEIGHTS)
    expected = (pairs * (np.sign(risk[:, None] - risk) + 1) / 2).sum() / pairs.sum()
    assert pt.evaluate(tree, X, y, weights=WEIGHTS).concordance == pytest.approx(expected)
    assert sum(pt.segments(tree)["events"]) == event.sum()


def by_brute_force(tree, row, output):
    """A feature that is left out is made missing, in a tree that then blends."""

    def value(known):
        def blending(node):
            if isinstance(node, pt.Leaf) or node.split.feature in known:
                return node
            return evolve(
                node,
                split=pt.Groups("absent", tuple((k,) for k in range(len(node.children)))),
                missing=pt.MissingRoute("blend"),
            )

        schema = evolve(
            tree.schema,
            features=(*tree.schema.features, pt.Column("absent", "nominal", tuple(range(20)))),
        )
        blind = evolve(pt.transform(tree, blending), schema=schema)
        table = {k: [v] for k, v in row.items()} | {"absent": [None]}
        return (
            pt.predict_proba(blind, table)[0, output]
            if tree.classes
            else pt.predict(blind, table)[0]
        )

    n = len(row)
    return [
        sum(
            (value({*some, name}) - value(some)) / (n * math.comb(n - 1, k))
            for k in range(n)
            for some in combinations(row.keys() - {name}, k)
        )
        for name in row
    ]


@with_strange_rows
@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
def test_contributions_equal_brute_force(data, task):
    sample = data.draw(strategies.tables(task))
    tree = pt.prune.shrink(sample.grow(data.draw(strategies.recipes(task))), 2)
    table = strange_rows(sample)
    values = np.array(list(pt.contributions(tree, table, of=(*tree.classes, None)[0]).values())).T
    size = 1 if tree.classes else max(map(abs, sample.y))
    for number in data.draw(st.lists(st.integers(0, len(values) - 1), min_size=2, max_size=2)):
        assert values[number] == pytest.approx(
            by_brute_force(tree, rows_of(table)[number], 0), abs=1e-9 * size
        )


def test_reasons_are_ranked_toward_the_event(chain):
    row = {"debt": 0.9, "home": "own", "noise": 0.5}
    values = pt.contributions(TREE, pd.DataFrame([row]))
    said = pt.explain(TREE, row, ranked=True)
    assert said.reasons[:2] == (("debt", values["debt"][0]), ("home", values["home"][0]))
    assert values["debt"][0] > 0 > values["home"][0]
    assert "debt is 0.9: +" in str(said)
    assert pt.contributions(chain[1], {"x": [4001]})["x"] == pytest.approx([1 - 2500 / 5001])
    with pytest.raises(ValueError, match="of=None"):
        pt.contributions(pt.grow(X, EARLY.grade, pt.cart(max_depth=1)), X)


def test_shuffling_exposes_a_feature_that_only_fits_the_training_rows():
    tree, matrix = pt.grow(X, EARLY.bad, pt.cart()), LATER.copy()
    held_out = pt.importance(tree, matrix, "bad")
    assert pt.importance(tree)["noise"] > 0.3
    assert abs(held_out["noise"]) < held_out["debt"] / 4
    assert held_out == pt.importance(tree, LATER, "bad")
    assert matrix.equals(LATER)


def test_stability_tells_signal_from_noise():
    table = pt.stability(X, EARLY.bad, pt.classifier(max_leaves=3), samples=30)
    assert (table["root"], table["used"][1] > 0.8 > 0.2 > table["used"][2]) == ([1, 0, 0], True)
    assert 0.65 < table["low"][0] <= table["threshold"][0] <= table["high"][0] < 0.75
    assert table == pt.stability(X, EARLY.bad, pt.classifier(max_leaves=3), samples=30, threads=1)


def test_plots_draw_the_scores():
    from matplotlib.figure import Figure

    roc, gains, calibration = (
        draw(TREE, LATER, "bad", ax=Figure().add_subplot())
        for draw in (pt.plot.roc, pt.plot.gains, pt.plot.calibration)
    )
    assert np.trapezoid(*roc.lines[-1].get_data()[::-1]) == pytest.approx(
        pt.evaluate(TREE, LATER, "bad").auc
    )
    by_leaf = pd.DataFrame(pt.segments(TREE, LATER, "bad")).sort_values("probability")
    assert gains.lines[-1].get_xdata()[1] == pytest.approx(by_leaf.share.iloc[-1])
    assert np.array(calibration.collections[-1].get_offsets()) == pytest.approx(
        by_leaf[["probability", "rate"]].to_numpy()
    )


def test_segments_of_a_users_own_target():
    double = pt.criteria.CustomTarget(
        lambda y, _: np.vstack([y, y * y]), lambda m: m[1] - m[0] ** 2, lambda m, _: 2 * m[0]
    )
    tree = pt.grow(X, EARLY.cost, pt.cart_regression(criterion=double, max_depth=2))
    assert pt.segments(tree, LATER, "cost")["mean(cost)"] == pytest.approx(
        LATER.cost.groupby(pt.apply(tree, LATER)).mean().tolist()
    )
    assert "no scores" in pt.export.to_html(tree, LATER, "cost")
