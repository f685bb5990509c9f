"""The worked examples of Zhou, Li and Quinlan."""

import json

import numpy as np
import pytest
from toolz import compose_left

import purtree as pt
from purtree import criteria, split
from tests import recorded

EXPECTED = json.loads((recorded.HERE / "textbook/expected.json").read_text(encoding="utf-8"))
FIGURES = EXPECTED["watermelon-figures"]


def exact(figure):
    return pytest.approx(figure["exact"], abs=1e-11)


def counts(name, feature):
    columns, target = recorded.table(name)
    pairs = list(zip(columns[target], columns[feature], strict=True))
    return np.array(
        [[pairs.count((k, a)) for a in columns[feature].levels] for k in columns[target].levels]
    )


def in_order(figure):
    columns, target = recorded.table(figure["table"])
    order = figure.get("feature_order", FIGURES["4.5"]["feature_order"])
    return {name: columns[name] for name in [*order, target]}, target


def assert_drawn(tree, drawing, node=None, row=None):
    """Levels for which we make no branch must predict as the drawing's empty leaves do."""
    node, row = node or tree.root, row or dict.fromkeys(c.name for c in tree.schema.features)
    if isinstance(drawing, str):
        assert isinstance(node, pt.Leaf)
        assert pt.predict_one(tree, row) == drawing
        return
    name = drawing["feature"]
    assert node.split.feature == name
    assert tree.classes[np.argmax(node.stats.counts)] == drawing["majority"]
    if "threshold" in drawing:
        assert node.split.value == drawing["threshold"]
        values = {"<=": node.split.value, ">": node.split.value + 1e-9}
        children = dict(zip(values, node.children, strict=True))
    else:
        values = {level: level for level in drawing["branches"]}
        children = {
            level: child for (level,), child in zip(node.split.groups, node.children, strict=True)
        }
    for way, below in drawing["branches"].items():
        if way in children:
            assert_drawn(tree, below, children[way], row | {name: values[way]})
        else:
            assert pt.predict_one(tree, row | {name: way}) == below


@pytest.mark.parametrize("name", ["watermelon-2.0", "loan", "weather-nominal"])
def test_entropy_gain_and_ratio(name):
    expected, found = EXPECTED[name], pt.gains(*recorded.table(name), pt.id3())
    assert found.impurity == exact(expected["entropy"])
    for row in found:
        table = counts(name, row.feature)
        assert [row.gain, criteria.gain(table)] == [exact(expected["gain"][row.feature])] * 2
        assert [row.split_information, criteria.split_information(table)] == [
            exact(expected["iv"][row.feature])
        ] * 2
        assert [row.gain_ratio, criteria.gain_ratio(table)] == [
            exact(expected["gain_ratio"][row.feature])
        ] * 2


def test_row_numbers_have_the_highest_gain_but_not_the_highest_ratio():
    expected = EXPECTED["watermelon-2.0"]
    table = pt.datasets.watermelon() | {"编号": range(17)}
    row = pt.gains(table, "好瓜", pt.id3(), categorical=["编号"])["编号"]
    assert (row.gain, row.split_information, row.gain_ratio) == tuple(
        exact(expected[figure]["编号"]) for figure in ("gain", "iv", "gain_ratio")
    )
    assert row.chosen
    textbook_c45 = pt.id3(select=split.highest_gain_ratio)
    assert pt.grow(table, "好瓜", textbook_c45, categorical=["编号"]).root.split.feature == "纹理"


def test_watermelon_entropies_and_gini_indices():
    expected = EXPECTED["watermelon-2.0"]
    by_colour = counts("watermelon-2.0", "色泽")
    entropies = criteria.entropy(by_colour / by_colour.sum(axis=0))
    assert list(entropies) == [exact(figure) for figure in expected["entropy_by_色泽"].values()]
    found = pt.gains(pt.datasets.watermelon(), "好瓜", pt.id3(criterion=criteria.gini))
    assert found.impurity == exact(expected["gini"])
    for name, figure in expected["gini_index_multiway"].items():
        assert found.impurity - found[name].gain == exact(figure)
        assert criteria.conditional(counts("watermelon-2.0", name), criteria.gini) == exact(figure)


@pytest.mark.parametrize(
    ("name", "key", "given"),
    [
        ("watermelon-2.0", "gain_given_纹理_清晰", ("纹理", "清晰")),
        ("loan", "gain_given_有自己的房子_否", ("有自己的房子", "否")),
        ("watermelon-2.0-train", "gain", None),
        ("watermelon-2.0-alpha", "gain", None),
    ],
)
def test_further_gains(name, key, given):
    columns, target = recorded.table(name)
    weights = given and [value == given[1] for value in columns[given[0]]]
    found = pt.gains(columns, target, pt.id3(), weights=weights)
    assert {f: found[f].gain for f in EXPECTED[name][key]} == {
        f: exact(g) for f, g in EXPECTED[name][key].items()
    }


def test_fractional_rows_divide_by_the_known_weight():
    expected = EXPECTED["watermelon-2.0-alpha"]
    assert criteria.gain(counts("watermelon-2.0-alpha", "色泽")) == exact(
        expected["色泽_known"]["gain"]
    )
    root = pt.grow(pt.datasets.watermelon("2.0-alpha"), "好瓜", pt.id3()).root
    known = counts("watermelon-2.0-alpha", "纹理").sum(axis=0)
    shares = [(child.stats.weight - n) / 2 for child, n in zip(root.children, known, strict=True)]
    assert shares == [
        exact(share) for share in expected["weights_of_rows_8_and_10_under_纹理"].values()
    ]


def test_loan_relative_gains_and_gini_indices():
    expected = EXPECTED["loan"]
    for name, figure in expected["gain_over_class_entropy"].items():
        assert criteria.relative_gain(counts("loan", name)) == exact(figure)
    for test, figure in expected["gini_index_one_vs_rest"].items():
        name, level = test.split("=")
        table = pt.datasets.loan()
        found = pt.gains(
            {name: [value == level for value in table[name]]}, table["类别"], pt.cart()
        )
        assert found.impurity - found[0].gain == exact(figure)
    best = pt.gains(pt.datasets.loan(), "类别", pt.cart(split_categorical=split.one_vs_rest))
    assert best["信贷情况"].split == pt.Groups("信贷情况", (("一般",), ()), "last")


@pytest.mark.parametrize(
    ("name", "feature"),
    [("watermelon-3.0", "密度"), ("watermelon-3.0", "含糖率")]
    + [
        (n, f)
        for n in ("weather-numeric", "weather-numeric-weka")
        for f in ("temperature", "humidity")
    ],
)
def test_thresholds(name, feature):
    expected, (columns, target) = EXPECTED[name][feature], recorded.table(name)
    row = pt.gains(columns, target, pt.id3())[feature]
    assert (row.gain, row.split.value) == (exact(expected["gain"]), expected["threshold"]["exact"])
    every_cut = pt.grow({feature: columns[feature]}, columns[feature], pt.cart_regression())
    thresholds = sorted(n.split.value for n in pt.nodes(every_cut) if isinstance(n, pt.Branch))
    assert thresholds == [c["exact"] if isinstance(c, dict) else c for c in expected["candidates"]]


@pytest.mark.parametrize("number", ["4.4", "4.5", "4.8", "4.9"])
def test_watermelon_figures(number):
    assert_drawn(pt.grow(*in_order(FIGURES[number]), pt.id3()), FIGURES[number]["tree"])


@pytest.mark.parametrize(
    "name", ["loan", "weather-nominal", "weather-numeric", "weather-numeric-weka"]
)
def test_trees(name):
    assert_drawn(pt.grow(*recorded.table(name), pt.id3()), EXPECTED[name]["tree"])


def test_cart_and_the_textbook_c45_give_the_loan_tree():
    rule = compose_left(split.above_average_gain, split.highest_gain_ratio)
    for recipe in pt.cart(), pt.c45(split_numeric=split.observed, select=rule):
        assert_drawn(pt.grow(pt.datasets.loan(), "类别", recipe), EXPECTED["loan"]["tree"])


def test_pre_and_post_pruning():
    table, target = in_order(FIGURES["4.5"])
    validation = pt.datasets.watermelon("2.0-validation")

    def correct(tree):
        return (pt.predict(tree, validation) == np.array(validation[target])).sum()

    grown = pt.grow(table, target, pt.id3())
    early = pt.grow(table, target, pt.id3(), validation=(validation, target))
    late = pt.prune.reduced_error(grown, validation, target, ties="keep")
    smallest = pt.prune.reduced_error(grown, validation, target)
    assert [correct(tree) for tree in (grown, early, late, smallest)] == [3, 5, 5, 5]
    assert_drawn(early, FIGURES["4.6"]["tree"])
    assert_drawn(late, FIGURES["4.7"]["tree"])
    assert_drawn(smallest, FIGURES["4.7"]["if_ties_are_pruned"]["tree"])


@pytest.mark.parametrize(
    ("splitter", "key"), [(split.midpoint, "midpoint"), (split.observed, "last_x_left")]
)
def test_regression_table(splitter, key):
    def check(node, expected):
        stats = node.stats
        assert (stats.weight, stats.mean, stats.squared_deviation) == pytest.approx(
            (expected["n"], expected["mean"], expected["sse"]), abs=1e-11
        )
        assert isinstance(node, pt.Branch) == (key in expected)
        if key in expected:
            assert node.split.value == expected[key]
            check(node.children[0], expected["left"])
            check(node.children[1], expected["right"])

    columns, target = recorded.table("regression-5.2")
    check(
        pt.grow(columns, target, pt.cart_regression(split_numeric=splitter)).root,
        EXPECTED["regression-5.2"]["tree"],
    )


def test_regression_cuts():
    columns, _ = recorded.table("regression-5.2")
    for cut, sse in enumerate(EXPECTED["regression-5.2"]["tree"]["sse_by_cut"], start=1):
        tree = pt.grow(
            {"left": [x <= cut for x in columns["x"]]}, columns["y"], pt.cart_regression()
        )
        assert pt.prune.cost(tree, 0) == pytest.approx(sse, abs=1e-11)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        (f"watermelon-{v}", pt.datasets.watermelon(v))
        for v in ("2.0", "2.0-train", "2.0-validation", "2.0-alpha", "3.0")
    ]
    + [("loan", pt.datasets.loan()), ("weather-nominal", pt.datasets.weather())]
    + [("weather-numeric", pt.datasets.weather(numeric=True))],
)
def test_the_bundled_tables_are_the_textbooks(name, table):
    def described(columns):
        return [
            (name, list(values), getattr(values, "levels", None))
            for name, values in columns.items()
        ]

    assert described(table) == described(recorded.table(name)[0])
