"""Text, rules, DOT and SVG."""

import re
import shutil
import subprocess
from datetime import date
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given

import purtree as pt
from purtree.export.svg.canvas import FONT_SIZE, text_width
from purtree.laws import strategies
from tests.export.running import assert_all_agree, by_duckdb, by_sqlite

SVG = "{http://www.w3.org/2000/svg}"
TEXTS = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "two\nlines",
    "<&amp;>",
    "a -- b",
    "x'); DROP TABLE t;",
    "温度, 高",
    "\\N {0} %s ?",
    "$a$ ]]>",
]


def words(svg, tag="text"):
    return [node.text or "" for node in ElementTree.fromstring(svg).iter(SVG + tag)]


def tree_of(text, make=pt.cart):
    table = {text: [text, text + "2", None]}
    return table, pt.grow(table, [text + "!", "other", "other"], make())


@pytest.mark.parametrize("make", [pt.cart, pt.id3])
@pytest.mark.parametrize("text", TEXTS)
def test_users_text_stays_text(text, make):
    table, tree = tree_of(text, make)
    assert_all_agree(tree, table)
    assert (
        by_sqlite(tree, table, name=text)
        == by_duckdb(tree, table, name=text)
        == pt.predict(tree, table).tolist()
    )
    assert pt.loads(pt.dumps(tree)) == tree
    assert any(
        title.startswith(f"{text} = {text}") and f"\n{text}!\n" in title
        for title in words(pt.export.to_svg(tree), "title")
    )
    for printed, n_lines in (str(tree), 3), (pt.export.to_rules(tree), 2 + (make is pt.id3)):
        assert len(printed.splitlines()) == n_lines
        assert text.replace("\n", "\\n") in printed


def dot_labels(dot):
    """Each label's lines, as Graphviz draws them; without Graphviz, by its rules for strings."""
    if shutil.which("dot"):
        return words(
            subprocess.run(
                ["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True
            ).stdout
        )
    labels = re.findall(r'label="((?:[^"\\]|\\.)*)"', dot)
    unescaped = (
        re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], label) for label in labels
    )
    return [line for label in unescaped for line in label.replace("&amp;", "&").split("\n")]


@pytest.mark.parametrize("text", [*TEXTS, "long" * 5000], ids=lambda text: text[:20])
def test_dot_shows_names_unchanged(text):
    dot = pt.export.to_dot(tree_of(text)[1])
    if len(text) > 1000:
        assert max(map(len, re.findall(r'"[^"]*"', dot))) < 16_000
    else:
        assert set(f"{text}\n= {text}\n{text}!".split("\n")) <= {
            line.replace("\xa0", " ") for line in dot_labels(dot)
        }


def test_control_characters_do_not_break_the_svg():
    assert "a\\x00\\x1b" in words(pt.export.to_svg(pt.grow({"x": [1]}, ["a\0\x1b"], pt.cart())))


@pytest.mark.slow
def test_the_chain(chain):
    tree = chain[1]
    assert len(str(tree).splitlines()) == 10_001
    assert "(depth 5000) └─ x > 4999.5 → a" in str(tree)
    assert "IF 4998.5 < x <= 4999.5 THEN y = b" in pt.export.to_rules(tree)
    assert pt.export.to_dot(tree).count("->") == 10_000
    assert "Folded: 4,995 of 5,001 leaves, down to depth 5,000." in words(pt.export.to_svg(tree))
    assert "x > 4999.5" in words(pt.export.to_svg(tree, max_depth=5000))
    assert pt.loads(pt.dumps(tree)) == tree


def assert_no_overlap(svg):
    root = ElementTree.fromstring(svg)
    boxes = [
        (
            float(t.get("x")),
            float(t.get("y")) - FONT_SIZE + 2,
            float(t.get("x")) + text_width(t.text),
            float(t.get("y")) + 2,
        )
        for t in root.iter(SVG + "text")
        if t.text != "?"
    ]
    for left, top, right, bottom in boxes:
        assert 0 < left < right < float(root.get("width"))
        assert 0 < top < bottom < float(root.get("height"))
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@given(strategies.trees())
def test_no_labels_overlap(tree):
    assert_no_overlap(tree._repr_svg_())


def test_no_labels_overlap_with_long_names_and_many_branches_and_classes():
    number = np.arange(600)
    table = {"地区" * 30: [f"北京市第{n % 12}区" * 3 for n in number], "long_" * 40: number}
    svg = pt.export.to_svg(
        pt.grow(table, [f"class {n % 12 + n // 300 * 12} " * 9 for n in number], pt.id3())
    )
    assert_no_overlap(svg)
    assert any("≤ 2" in line for line in words(svg))


def test_the_picture_speaks_in_each_columns_terms():
    def conditions(values):
        return set(words(pt.export.to_svg(pt.grow({"v": values}, ["a", "b"], pt.cart()))))

    assert {"v ≤ 5.5", "v > 5.5"} <= conditions([3, 8])
    assert "v ≤ 2020-01-02" in conditions([date(2020, 1, 1), date(2020, 1, 4)])
    assert "v ≤ 0.3815" in conditions([0.36, 0.403])
    assert "v ≤ 0.333333…" in conditions([0, 2 / 3])


def test_highlighting_dims_the_other_paths():
    tree = pt.grow(pt.datasets.weather(), "play", pt.id3())
    svg = pt.export.to_svg(tree, highlight={"outlook": "rain", "humidity": None, "windy": "true"})
    lit = [
        g.find(SVG + "text").text
        for g in ElementTree.fromstring(svg).iter(SVG + "g")
        if g.find(SVG + "path") is not None and not g.get("opacity")
    ]
    assert lit == ["All", "outlook = rain", "windy = true"]


def test_rules_merge_levels_and_mention_missing_values():
    table = {"c": ["k", "l", "l", "m", "m", "m", "n", None]}
    rules = pt.export.to_rules(
        pt.grow(table, list("abbccccb"), pt.cart(split_categorical=pt.split.one_vs_rest))
    )
    assert [line.split("  [")[0] for line in rules.splitlines()] == [
        "IF (c = l or missing) THEN y = b",
        "IF c = k THEN y = a",
        "IF c not in {k, l} THEN y = c",
    ]
    assert pt.export.to_rules(pt.grow({"x": [1]}, [2], pt.cart_regression())).startswith(
        "ALWAYS y = 2 "
    )


def test_a_level_called_missing_is_quoted():
    tree = pt.grow({"x": ["missing", None, "a", "missing"]}, list("abba"), pt.cart())
    assert "x = a or missing → b" in str(tree)
    assert "x = 'missing' → a" in str(tree)


def words_of(svg):
    return re.findall(r"<text[^>]*>([^<]*)", svg)


def test_a_picture_sums_up_inner_nodes_and_marks_a_shortened_threshold():
    x = np.arange(24_000) / 7
    tree = pt.grow(
        {"x": x}, (x > 1000) & (np.arange(24_000) % 10 == 0), pt.cart(event=True, max_depth=1)
    )
    words = words_of(pt.export.to_svg(tree))
    assert {"24,000 rows · True 7.1%", "x ≤ 1001.35…"} <= set(words)
    assert "?" not in words


def test_every_class_that_a_leaf_predicts_has_a_colour():
    y = [*range(40), *np.repeat(range(26, 40), 30)]
    svg = pt.export.to_svg(pt.prune.to_leaves(pt.grow({"x": y}, y, pt.id3()), 14), max_depth=9)
    assert {str(label) for label in range(27, 40)} <= set(words_of(svg)[:24])


def test_long_lists_of_levels_are_shortened():
    levels = [f"County number {k}" for k in range(40)]
    for n_apart, expected in (
        (2, "in all but {County number 0, County number 1}"),
        (20, "and 17 more}"),
    ):
        tree = pt.grow({"county": levels * 5}, [k < n_apart for k in range(40)] * 5, pt.cart())
        assert expected in pt.export.to_dot(tree)
        assert expected in str(pt.explain(tree, {"county": levels[-1]}))
        assert expected not in str(tree)


def test_a_picture_puts_the_prediction_in_bold_for_classes_as_for_numbers():
    table, y = {"x": [0] * 10 + [1] * 10}, [0] * 10 + [1] * 8 + [0] * 2
    for recipe, bold in (pt.cart(event=1), "1 60.0%"), (pt.cart_regression(), "0.6"):
        svg = pt.export.to_svg(pt.prune.shrink(pt.grow(table, y, recipe), 20))
        assert re.findall(r'font-weight="bold"[^>]*>([^<]*)', svg)[-1] == bold


def test_the_footer_lists_only_constraints_on_tested_columns():
    recipe = pt.cart_regression(monotone={"x": 1, "unused": -1})
    text = str(pt.grow({"x": [0, 1], "unused": [5, 5]}, [0, 1], recipe))
    assert text.endswith("The answer does not fall as x rises.")
