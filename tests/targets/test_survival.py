"""A survival tree measures all rows by the baseline hazard of its training rows."""

import attrs
import numpy as np
import pytest

import purtree as pt

x = np.random.default_rng(0).normal(size=400)
LIVES = np.c_[np.random.default_rng(1).exponential(np.exp(-x)).round(2), np.arange(400) % 5 > 0]
TREE = pt.loads(pt.dumps(pt.fit({"x": x}, LIVES, pt.survival(max_leaves=2))))
RISKY = pt.apply(TREE, {"x": x}) == 2


def test_the_baseline_is_the_events_over_the_time_at_risk():
    tree = pt.grow({"x": [0, 0, 0]}, [[2, 1], [4, 0], [6, 1]], pt.survival())
    # One event in 6 units of time up to 2, and one in the next 6. The first pair serves time 0.
    assert np.array(tree.origin.baseline) == pytest.approx(
        np.array([[1, 1 / 6], [2, 1 / 3], [6, 1 / 3 + 4 / 6]])
    )
    expected = [pt.segments(tree, {"x": [0]}, [[time, 0]])["expected"][0] for time in (0, 4, 60)]
    assert expected == pytest.approx([1 / 6, 2 / 3, 1])


def test_a_segment_does_not_depend_on_the_other_rows():
    alone = pt.segments(TREE, {"x": x[RISKY]}, LIVES[RISKY])
    assert alone["ratio"][1] == pytest.approx(pt.segments(TREE)["ratio"][1])
    assert alone["ratio"][1] > 1.5


def test_a_batch_without_events_is_scored():
    censored = LIVES * [1, 0]
    table = pt.segments(TREE, {"x": x}, censored)
    assert table["ratio"] == [0, 0]
    assert table["expected"] == pytest.approx(pt.segments(TREE)["expected"])
    predicted_events = np.dot(table["expected"], table["prediction"])
    assert pt.evaluate(TREE, {"x": x}, censored).deviance == pytest.approx(predicted_events / 200)


def test_an_older_tree_says_that_it_lacks_its_baseline_and_refit_restores_it():
    old = attrs.evolve(TREE, origin=None)
    for score in pt.segments, pt.evaluate:
        with pytest.warns(pt.DataWarning, match="without its baseline hazard"):
            score(old, {"x": x}, LIVES)
    with pytest.warns(pt.DataWarning, match="does not record how it was made"):
        assert pt.edit.refit(old, {"x": x}, LIVES).origin.baseline == TREE.origin.baseline


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_prior_is_in_rows_of_average_weight(factor):
    weights = 1.0 + np.arange(400) % 3
    plain, scaled = (
        pt.fit({"x": x}, LIVES, pt.survival(), weights=weights * f) for f in (1, factor)
    )
    assert pt.predict(scaled, {"x": x}) == pytest.approx(pt.predict(plain, {"x": x}))


def test_take_gives_a_target_as_it_was_before_any_transformation():
    assert pt.prepare({"x": x}, LIVES, pt.survival()).take([0, 7])[1] == LIVES[[0, 7]].tolist()
    logs = pt.criteria.CustomTarget(
        lambda y, _: np.vstack([y, y**2]),
        lambda m: m[1] - m[0] ** 2,
        prepare=lambda y, _: np.log(y),
    )
    training = pt.prepare({"x": [1, 2]}, [10, 20], pt.cart_regression(criterion=logs))
    assert training.take([1])[1] == [[20]]


@pytest.mark.parametrize("names", [("died", "days"), ("days", "died")])
def test_scikit_survivals_target_is_read_by_its_types(names):
    y = np.zeros(400, dtype=[(name, bool if name == "died" else float) for name in names])
    y["days"], y["died"] = LIVES.T
    tree = pt.fit({"x": x}, y, pt.survival(max_leaves=2))
    assert (tree.root, tree.meaning.columns) == (TREE.root, ("days", "died"))
    assert pt.evaluate(tree, {"x": x}, y).deviance == pt.evaluate(TREE, {"x": x}, LIVES).deviance


def test_rows_without_events_show_a_plain_zero():
    table = pt.segments(TREE, {"x": x}, LIVES * [1, 0])
    assert list(map(str, table["events"])) == ["0.0", "0.0"]
