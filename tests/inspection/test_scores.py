"""Scores and their plots, against scikit-learn and independent counts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics

import purtree as pt
from tests.inspection.loans import EARLY, LATER, TREE, WEIGHTS, X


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
