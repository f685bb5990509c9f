from datetime import date, datetime

import numpy as np
import pytest

import purtree as pt
from tests.messages import refused, with_strange_rows

TABLE = {
    "x": [-20, 2, 3, 4, 5, 6, 7, None],
    "z": [9, 8, 7, 6, 3, 2, 1, 0],
    "y": [0, 0, 0, 0, 1, 1, 1, 1],
}
BOTH_TASKS = pytest.mark.parametrize("make", [pt.cart, pt.cart_regression])


def grown(make, missing):
    first_feature = lambda candidates: candidates  # noqa: E731
    return pt.grow(TABLE, "y", make(missing=missing, max_depth=1, select=first_feature))


def chance(tree, x, z):
    query = {"x": [x], "z": [z]}
    return pt.predict_proba(tree, query)[0, 1] if tree.classes else pt.predict(tree, query)[0]


@BOTH_TASKS
@pytest.mark.parametrize(
    ("missing", "weights", "when_z_is_low", "when_z_is_high"),
    [
        ("learned", [4, 4], 1, 1),
        ("fractional", [4 + 4 / 7, 3 + 3 / 7], 0.5, 0.5),
        ("surrogate", [4, 4], 1, 0),
        ("impute", [5, 3], 0.2, 0.2),
        ("drop", [4, 3], 0, 0),
    ],
)
def test_each_policy(make, missing, weights, when_z_is_low, when_z_is_high):
    tree = grown(make, missing)
    assert tree.root.split == pt.Threshold("x", 4.5)
    assert [child.stats.weight for child in tree.root.children] == pytest.approx(weights)
    assert chance(tree, None, 0) == pytest.approx(when_z_is_low)
    assert chance(tree, None, 9) == pytest.approx(when_z_is_high)
    assert tree.root.missing.weight == (missing != "drop")


def test_the_fills_are_the_weighted_mean_and_mode():
    table = {"x": [1, 5, None, np.inf], "c": ["k", "l", None, "k"], "gone": [None] * 4}
    tree = pt.grow(table, list("abab"), pt.id3(missing="impute"), weights=[1, 3, 1, 1])
    assert [column.fill for column in tree.schema.features] == [4, "l", None]


@with_strange_rows
@pytest.mark.parametrize("make", [pt.cart, pt.id3, pt.c45])
def test_under_impute_a_missing_value_is_its_fill(penguins, make):
    tree = pt.fit(penguins, "island", make(missing="impute"))
    for column in tree.schema.features:
        gone, filled = (penguins | {column.name: [value] * 344} for value in (None, column.fill))
        assert (pt.predict_proba(tree, gone) == pt.predict_proba(tree, filled)).all()


def test_drop_ignores_an_empty_column_and_refuses_to_drop_everything():
    assert (
        pt.grow({"x": [1, 2], "gone": [None, None]}, ["a", "b"], pt.cart(missing="drop")).n_leaves
        == 2
    )
    with refused(pt.DataError, r"leaves no rows.*'x'"):
        pt.grow({"x": [None, None, 1], "z": [1, 2, None]}, list("aab"), pt.cart(missing="drop"))


@pytest.mark.parametrize(
    ("splitter", "expected"),
    [(pt.split.multiway, [0.25, 0.75]), (pt.split.one_vs_rest, [0, 1]), (pt.split.subsets, [1, 0])],
)
def test_an_unseen_level(splitter, expected):
    table = {"c": ["k", None, "l", "l", "l", "m", "m", "m"]}
    tree = pt.grow(table, list("aabbbbbb"), pt.cart(split_categorical=splitter))
    assert pt.predict_proba(tree, {"c": ["new", None]}).tolist() == [expected, [1, 0]]


def test_surrogates_serve_multiway_splits():
    table = {"c": list("kkklllmmm"), "echo": list("pppqqqrpq")}
    tree = pt.grow(table, list("aaabbbccc"), pt.id3(missing="surrogate"))
    assert tree.root.missing.surrogates[0].agreement == pytest.approx(7 / 9)
    assert pt.predict(tree, {"c": [None] * 4, "echo": ["p", "q", "r", None]}).tolist() == list(
        "abca"
    )


def test_a_fill_for_dates_is_a_whole_day():
    tree = pt.grow(
        {"d": [date(2020, 1, 1), date(2020, 1, 4), None, date(2020, 1, 3)]},
        list("aaba"),
        pt.cart(missing="impute", max_depth=4),
    )
    assert tree.schema["d"].fill == date(2020, 1, 3)
    assert all(node.stats.weight for node in pt.nodes(tree))


def test_a_fill_for_times_is_a_time():
    table = {"t": [datetime(1970, 1, 1, microsecond=n) for n in (1, 2, 2)]}
    assert pt.grow(table, list("abb"), pt.cart(missing="impute")).schema["t"].fill == table["t"][1]


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_the_heavier_child_is_the_first_unless_it_is_truly_lighter(scale):
    def heavier(*weights):
        return pt.grow(
            {"x": [1, 2, 2]}, list("abb"), pt.cart(), weights=np.multiply(weights, scale)
        ).root.missing.to

    assert (heavier(0.3, 0.1, 0.2), heavier(0.3, 0.1, 0.2001)) == (0, 1)


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute"])
def test_an_imposed_presence_split_parts_the_missing_rows(missing):
    training = pt.prepare({"x": [1, 2, None]}, list("aab"), pt.cart(missing=missing))
    root = pt.edit.impose(training.regrow(), (), pt.Presence("x"), training).root
    assert (root.missing.to, [c.stats.counts for c in root.children]) == (1, [(2, 0), (0, 1)])


def test_a_fill_that_a_multiway_split_never_saw_stops_there():
    table = {"x": [0, 0, 0, 1, 1], "c": list("kkklm")}
    first_feature = pt.id3(missing="impute", select=lambda candidates: candidates)
    tree = pt.grow(table, list("aaabc"), first_feature)
    assert tree.root.children[1].missing.to == "stop"
    assert pt.predict_proba(tree, {"x": [1], "c": [None]}).tolist() == [[0, 0.5, 0.5]]


def test_a_threshold_on_times_is_a_whole_microsecond():
    table = {"t": [datetime(1970, 1, 1, microsecond=n) for n in (1, 4)]}
    assert pt.grow(table, list("ab"), pt.cart()).root.split.value == 2
