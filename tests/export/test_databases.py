"""The exported SQL, on real databases, equals `predict`, `predict_proba` and `apply`."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import strange_rows
from tests.export import databases
from tests.export.test_code import POLICIES, START, with_thresholds
from tests.messages import with_strange_rows

SERVERS = [
    pytest.param(name, marks=pytest.mark.database) for name in ("postgres", "mysql", "clickhouse")
]
SPARK = pytest.param("spark", marks=[pytest.mark.spark, pytest.mark.filterwarnings("ignore")])
on_each = pytest.mark.parametrize("dialect", [*SERVERS, SPARK])


def assert_agrees(dialect, tree, table, **declared):
    def run(**options):
        query = pt.export.to_sql(tree, dialect=dialect, keep=["place"], **options)
        return sorted(getattr(databases, dialect)(table, query, declared), key=lambda row: row[-1])

    expected = pt.predict(tree, table).tolist()
    rows = run(proba=bool(tree.classes), node=True)
    for found in [row[0] for row in rows], [row[0] for row in run()]:
        assert found == (expected if tree.classes else pytest.approx(expected, rel=1e-12))
        assert tree.classes or {type(number) for number in found} == {float}
    assert [row[-2] for row in rows] == pt.apply(tree, table).tolist()
    if tree.classes:
        assert np.array([row[1:-2] for row in rows]) == pytest.approx(
            pt.predict_proba(tree, table), abs=1e-12
        )


@with_strange_rows
@on_each
@pytest.mark.parametrize("missing", POLICIES)
@settings(max_examples=20)
@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
def test_any_tree(dialect, missing, data, task):
    sample = data.draw(strategies.tables(task))
    tree = sample.grow(data.draw(strategies.recipes(task, policies=[missing])))
    if (n := len(tree.classes)) > 1 and data.draw(st.booleans()):
        tree = evolve(
            tree, costs=tuple(tuple(float(i != j) * (1 + i) for j in range(n)) for i in range(n))
        )
    table = with_thresholds(tree, strange_rows(sample))
    if n > 1 and data.draw(st.booleans()):
        cutoff = data.draw(st.sampled_from(pt.predict_proba(tree, table)[:, 0].clip(0, 1).tolist()))
        tree = evolve(tree, event=tree.classes[0], cutoff=cutoff)
    if dialect == "mysql":  # which has no infinity
        table = {
            name: [1e308 * np.sign(v).item() if v in (np.inf, -np.inf) else v for v in values]
            for name, values in table.items()
        }
    assert_agrees(dialect, tree, table)


COLUMNS = {
    "birth dates": [
        date(year, 3, 1) + timedelta(days) for year in (1931, 1969, 1999) for days in (0, 1)
    ],
    "odd seconds": [datetime(1950, 1, 1) + timedelta(seconds=n) for n in range(6)],
    "microseconds": [START + timedelta(microseconds=n) for n in (0, 1, 2, 1000, 2000, 10**9)],
    "zoned": [
        START.replace(tzinfo=UTC) + timedelta(microseconds=n)
        for n in (0, 1, 2, 10**6, 10**9, 10**10)
    ],
    "spaces and accents": ["a", "a ", "A", "e", "é", "好"],
    "quotes": ["${x}", "${system:user.name}", "it's", "back\\slash", "\\' OR 1=1 --", "100%\n"],
    "booleans": [True, False] * 3,
    "integers": [-3, 0, 1, 2**40, 2**40 + 1, 2**53],
}


@on_each
@pytest.mark.parametrize("recipe", [pt.cart(), pt.id3()], ids=["cart", "id3"])
@pytest.mark.parametrize("categorical", [(), ["v"]])
@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_column(dialect, recipe, categorical, kind):
    table = {"v": [*COLUMNS[kind], None]}
    assert_agrees(dialect, pt.grow(table, list("ababacc"), recipe, categorical=categorical), table)


@on_each
def test_labels_stay_text(dialect):
    table = {"x": list(range(6))}
    labels = (
        [label.replace("${", "$") for label in COLUMNS["quotes"]]
        if dialect == "spark"
        else COLUMNS["quotes"]
    )
    assert_agrees(dialect, pt.grow(table, labels, pt.cart()), table)
    query = pt.export.to_sql(pt.grow(table, COLUMNS["quotes"], pt.cart()), dialect=dialect)
    assert sorted(row[0] for row in getattr(databases, dialect)(table, query, {})) == sorted(
        COLUMNS["quotes"]
    )


@pytest.mark.parametrize("dialect", [SERVERS[0], SERVERS[2], SPARK])
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_nan_is_missing(dialect, missing):
    tree = pt.grow({"x": [1.0, 1.0, 2.0, 3.0, None]}, list("aabca"), pt.cart(missing=missing))
    assert_agrees(dialect, tree, {"x": [np.nan, None, 2.0, np.inf, -np.inf]})


@pytest.mark.parametrize("dialect", SERVERS[:2])
@pytest.mark.parametrize("stored", ["decimals in float4", "widened in float4", "widened in float8"])
def test_four_byte_floats(dialect, stored):
    decimals = [k / 10 for k in range(40)]
    widened = np.float32(decimals).tolist()
    grown_on = widened if stored == "widened in float4" else decimals
    tree = pt.grow(
        {"x": grown_on}, [k % 2 for k in range(40)], pt.cart(split_numeric=pt.split.observed)
    )
    assert_agrees(
        dialect, tree, {"x": decimals if "decimals" in stored else widened}, x=stored[-6:]
    )


@on_each
def test_a_deep_and_a_wide_tree(dialect):
    numbers = list(range(300)) * 2
    for values, recipe in (numbers, pt.cart()), ([f"v{k}" for k in numbers], pt.id3()):
        tree = pt.grow({"x": values}, [k % 2 for k in numbers], recipe)
        assert tree.n_leaves == 300
        assert_agrees(dialect, tree, {"x": values[:300]})


@on_each
@pytest.mark.parametrize("name", ['a"b', "a`b", "a\\", 'a\\"b', "好 {0} 5%", "node", "prediction"])
def test_names_stay_text(dialect, name):
    table = {name: [1, 2, 3]}
    assert_agrees(dialect, pt.grow(table, list("abc"), pt.cart()), table)
