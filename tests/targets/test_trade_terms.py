"""Survival curves, a tariff's relativities, and the coverage of a quantile."""

import gzip
import json
import re
from pathlib import Path

import attrs
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import chi2
from sklearn.metrics import mean_pinball_loss

import purtree as pt

RECORDED = json.loads(
    gzip.decompress((Path(__file__).parents[1] / "reference/curves.json.gz").read_bytes())
)
Y = ["time", "event"]


def axes():
    return Figure().add_subplot()


def stump(name):
    split = pt.Threshold("x", RECORDED[name]["threshold"])
    recipe = pt.survival(first_split=split, max_depth=1, min_leaf=1)
    return pt.grow(RECORDED[name]["table"], Y, recipe), RECORDED[name]["table"]


def numbers(recorded):
    return pytest.approx(np.array(recorded, dtype=float), nan_ok=True, abs=1e-12)


@pytest.mark.parametrize("name", RECORDED)
def test_the_curves_and_their_intervals_are_those_of_survfit(name):
    tree, table = stump(name)
    ax = pt.plot.survival(tree, table, Y, ax=axes())
    for line, band, curve in zip(ax.lines, ax.collections, RECORDED[name]["curves"], strict=True):
        assert line.get_xdata() == numbers([0, *curve["time"]])
        assert line.get_ydata() == numbers([1, *curve["survival"]])
        corners = {tuple(point) for point in band.get_paths()[0].vertices.round(9)}
        for end in "low", "high":
            points = np.array([curve["time"], curve[end]], dtype=float).T.round(9)
            assert {tuple(point) for point in points if not np.isnan(point[1])} <= corners


@pytest.mark.parametrize("name", RECORDED)
def test_the_medians_and_their_intervals_are_those_of_survfit(name):
    found = pt.segments(*stump(name), Y)
    medians = np.transpose([found["median"], found["median_low"], found["median_high"]])
    assert medians == numbers([curve["medians"] for curve in RECORDED[name]["curves"]])


def test_a_weight_counts_as_copies_in_a_curve():
    tree, table = stump("veteran")
    weights = np.arange(len(table["x"])) % 3
    copies = {name: np.repeat(values, weights) for name, values in table.items()}
    weighted, copied = pt.segments(tree, table, Y, weights=weights), pt.segments(tree, copies, Y)
    for name in "median", "median_low", "median_high":
        assert weighted[name] == copied[name]


def test_the_predicted_curve_is_the_baselines_to_the_power_of_the_rate():
    tree, table = stump("gbsg")
    times, hazards = np.transpose(tree.origin.baseline)
    found = pt.predict_survival(tree, table, [0, *times[::20], 1e9])
    expected = np.exp(-np.outer(pt.predict(tree, table), [0, *hazards[::20], hazards[-1]]))
    assert found == pytest.approx(expected)
    # A lone root's curve is close to that of Kaplan and Meier.
    root = pt.edit.collapse(tree, 0)
    at, share = pt.plot.survival(root, table, Y, ax=axes()).lines[0].get_data()
    assert pt.predict_survival(root, {"x": [0]}, at[:400])[0] == pytest.approx(
        share[:400], abs=0.01
    )


def test_each_leaf_states_the_time_at_which_its_predicted_curve_halves():
    tree, _ = stump("veteran")
    medians = [
        float(line.split("median time ")[1].split()[0]) for line in str(tree).splitlines()[1:3]
    ]
    assert pt.predict_survival(tree, {"x": [0, 99]}, medians).diagonal() == pytest.approx(
        0.5, abs=1e-3
    )
    for export in pt.export.to_svg, pt.export.to_dot, pt.export.to_rules:
        assert f"median time {medians[0]:g}" in export(tree)
    assert re.search(rf'"predicted median time"[^>]*>{medians[0]:g}<', pt.export.to_html(tree))
    rare = pt.grow({"x": [0] * 9, "time": range(1, 10), "event": [1] + [0] * 8}, Y, pt.survival())
    assert "median time over 9" in str(rare)


def test_what_has_no_curve_is_refused():
    tree, table = stump("halves")
    with pytest.raises(pt.DataError, match=r"edit\.refit"):
        pt.predict_survival(attrs.evolve(tree, origin=None), table, [1])
    for times in [-1], [np.nan], ["1"], [[1]]:
        with pytest.raises(ValueError, match="List numbers"):
            pt.predict_survival(tree, table, times)
    other = pt.grow(table, "time", pt.cart_regression())
    with pytest.raises(TypeError, match="Only a tree of survival"):
        pt.predict_survival(other, table, [1])
    with pytest.raises(ValueError, match="needs a tree of survival"):
        pt.plot.survival(other, table, "time")


def policies(seed):
    draws = np.random.default_rng(seed)
    age, years = draws.integers(18, 80, 4000), draws.uniform(0.1, 3, 4000)
    claims = draws.poisson(years * np.where(age < 25, 0.3, 0.1))
    return {"age": age, "years": years, "rate": claims / years}, claims


def test_a_tariff_has_exposure_relativities_and_actual_against_expected():
    recipe = pt.regressor(criterion=pt.criteria.poisson, max_leaves=2)
    tree, (later, claims) = pt.fit(policies(0)[0], "rate", recipe, weights="years"), policies(1)
    table, leaf = pt.segments(tree, later, "rate", weights="years"), pt.apply(tree, later) - 1
    exposure, events = np.bincount(leaf, later["years"]), np.bincount(leaf, claims)
    expected = np.bincount(leaf, later["years"] * pt.predict(tree, later))
    at_overall = exposure * events.sum() / exposure.sum()
    assert (table["events"], table["exposure"]) == (events.tolist(), pytest.approx(exposure))
    assert table["relativity"] == pytest.approx(events / at_overall)
    assert table["ratio"] == pytest.approx(events / expected)
    assert table["low"] == pytest.approx(chi2.ppf(0.025, 2 * events) / 2 / at_overall, rel=1e-4)
    assert table["high"] == pytest.approx(
        chi2.ppf(0.975, 2 * events + 2) / 2 / at_overall, rel=1e-4
    )
    assert {"weight", "mean", "sd"} <= table.keys()
    assert "%" not in str(table).splitlines()[1].split("%", 1)[1]

    ax = pt.plot.gains(tree, later, "rate", weights="years", ax=axes())
    corner = [exposure[0] / exposure.sum(), events[0] / events.sum()]
    assert ax.lines[-1].get_xydata() == pytest.approx(np.array([[0, 0], corner, [1, 1]]))


def test_a_segment_without_events_or_rows_has_a_sensible_interval():
    tree = pt.grow({"x": [0, 1, 2]}, [1, 2, 4], pt.cart_regression(criterion=pt.criteria.poisson))
    table = pt.segments(tree, {"x": [0, 1]}, [0, 2])
    assert (table["low"][0], table["high"][0]) == (0, pytest.approx(3.689, rel=0.01))
    assert np.isnan(
        pt.segments(tree, {"x": [0, 1, 1]}, [0] * 3, weights=[0.1, 0.2, 0.7])["relativity"]
    ).all()
    assert np.isnan([table[name][2] for name in ("relativity", "low", "high", "ratio")]).all()


def skewed(seed):
    draws = np.random.default_rng(seed)
    x = draws.integers(3, size=6000)
    return {"x": x, "y": draws.exponential(1 + x)}


def test_a_quantile_is_judged_by_its_coverage_and_pinball_loss():
    tree = pt.fit(skewed(0), "y", pt.regressor(criterion=pt.criteria.quantile(0.9)))
    later = skewed(1)
    said, scores = pt.predict(tree, later), pt.evaluate(tree, later, "y")
    assert scores.coverage == pytest.approx(np.mean(later["y"] <= said))
    assert scores.pinball_loss == pytest.approx(mean_pinball_loss(later["y"], said, alpha=0.9))
    assert str(scores).startswith("coverage ")
    assert "R²" not in str(scores)
    table, sides = pt.segments(tree, later, "y"), [later["x"] == x for x in range(3)]
    assert table["coverage"] == pytest.approx([np.mean((later["y"] <= said)[s]) for s in sides])
    assert np.dot(table["pinball_loss"], table["share"]) == pytest.approx(scores.pinball_loss)
    predicted, observed = (
        pt.plot.calibration(tree, later, "y", ax=axes()).collections[0].get_offsets().T
    )
    assert observed.tolist() == pytest.approx(predicted.tolist(), rel=0.1)


def test_a_regressions_segments_give_the_range_of_the_given_rows():
    tree, later = pt.fit(skewed(0), "y", pt.regressor()), skewed(1)
    table = pt.segments(tree, later, "y", weights=later["x"] > 0)
    ranges = [
        np.quantile(later["y"][later["x"] == x], [0.1, 0.9], method="averaged_inverted_cdf")
        for x in (1, 2)
    ]
    assert np.transpose([table["p10"], table["p90"]]) == numbers([[None, None], *ranges])
    assert "So the prediction for y is" in str(pt.explain(tree, {"x": 1}))
