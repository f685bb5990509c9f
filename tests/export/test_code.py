"""The exported Python and SQL are run, and must equal `predict`."""

import sqlite3
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import sqlglot
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import purtree as pt
from purtree.laws import strategies
from purtree.laws.samples import strange_rows
from tests.export.running import DUCKDB, assert_all_agree, by_duckdb, by_python, by_sqlite, rows_of
from tests.messages import with_strange_rows
from tests.test_awkward import CASES, grown

POLICIES = ["learned", "fractional", "surrogate", "impute", "drop"]


def with_thresholds(tree, table):
    """The table, then its rows again with values at, and just above, each threshold."""
    branches = [node for node in pt.nodes(tree) if isinstance(node, pt.Branch)]
    splits = [s for b in branches for s in (b.split, *(s.split for s in b.missing.surrogates))]
    extended = {}
    for name, values in table.items():
        cuts = [s.value for s in splits if s.feature == name and isinstance(s, pt.Threshold)]
        edges = [*cuts, *np.nextafter(cuts, np.inf).tolist()] or values
        extended[name] = [*values, *(edges[row % len(edges)] for row in range(len(values)))]
    return extended


@with_strange_rows
@pytest.mark.parametrize("missing", POLICIES)
@given(data=st.data(), task=st.sampled_from(["classification", "regression"]))
def test_exports_equal_predict(missing, data, task):
    sample = data.draw(strategies.tables(task))
    tree = sample.grow(data.draw(strategies.recipes(task, policies=[missing])))
    if data.draw(st.booleans()):
        n = len(tree.classes)
        costs = tuple(tuple(float(i != j) * (1 + i) for j in range(n)) for i in range(n))
        tree = evolve(tree, costs=costs) if n > 1 else tree if n else pt.prune.shrink(tree, 3)
    assert_all_agree(tree, with_thresholds(tree, strange_rows(sample)))


@pytest.mark.parametrize(
    "case",
    [c for c in CASES if not c.get("error") and not c.get("may_refuse")],
    ids=lambda c: c["right"][:40],
)
def test_awkward_cases(case):
    assert_all_agree(grown(case), case.get("query", case["X"]))


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_thresholds_are_read_exactly(missing):
    x = np.sort(np.random.default_rng(0).normal(size=400) * 10.0 ** np.arange(-20, 20).repeat(10))
    tree = pt.grow(
        {"x": x}, np.arange(400) % 2, pt.cart(split_numeric=pt.split.observed, missing=missing)
    )
    assert_all_agree(tree, with_thresholds(tree, {"x": x.tolist()}))


START = datetime(2024, 2, 28, 23, 59, 59, 999_998)


@pytest.mark.parametrize("categorical", [(), ["v"]])
@pytest.mark.parametrize(
    "values",
    [
        [date(2020, 1, day) for day in (1, 2, 5, 9)],
        [START + timedelta(microseconds=n) for n in (0, 1, 2, 10**9)],
        [START.replace(tzinfo=UTC) + timedelta(microseconds=n) for n in (0, 1, 2, 10**9)],
        [True, False, True, False],
        [-np.inf, -np.finfo(float).max, 0.5, np.inf],
        [-3, 0, 2**53, 2**53 + 2],
    ],
    ids=["dates", "times", "utc", "booleans", "infinities", "integers"],
)
def test_every_kind_of_column(values, categorical):
    table = {"v": [*values, None]}
    assert_all_agree(pt.grow(table, list("ababc"), pt.cart(), categorical=categorical), table)


def test_other_spellings_of_missing():
    tree = pt.grow({"x": [1, 2, None]}, list("abc"), pt.cart())
    assert by_python(tree, {"x": [np.nan, pd.NA, pd.NaT, np.float32(1)]}) == list("ccca")
    assert by_duckdb(tree, {"x": [np.nan, 1.0]}) == ["c", "a"]


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(
    "values", [[5, 20.5, 60, 100], [date(2020, 1, day) for day in (1, 2, 5, 9)]]
)
def test_sqlite_reads_a_table_that_was_imported_as_text(values, missing):
    tree = pt.grow({"x": [*values, None, None]}, list("aabbcc"), pt.cart(missing=missing))
    expected = pt.predict(tree, {"x": [*values, None, None]}).tolist()
    assert by_sqlite(tree, {"x": [*map(str, values), "", "NA"]}, declared="TEXT") == expected


@pytest.mark.parametrize(
    ("levels", "value"), [(["TRUE", "FALSE"], True), ([1, 2], "2"), ([1, 2], date(2020, 1, 1))]
)
def test_exported_python_refuses_a_level_of_another_type(levels, value):
    tree = pt.grow({"x": levels}, ["a", "b"], pt.cart(), categorical=["x"])
    with pytest.raises(TypeError, match="'x' holds"):
        by_python(tree, {"x": [value]})


@pytest.mark.slow
@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_the_chain(chain, missing):
    tree = chain[1]
    if missing == "fractional":
        blend = pt.MissingRoute("blend")
        root = pt.fold(
            tree, lambda leaf: leaf, lambda b, below: evolve(b, children=below, missing=blend)
        )
        tree = evolve(tree, root=root)
    assert_all_agree(tree, {"x": [0, 1, 2500, 4999, 5000, None]})


def test_many_classes_blend():
    table = {"x": [*range(230), None]}
    assert_all_agree(pt.grow(table, [*range(230), 7], pt.id3()), table)


@pytest.mark.parametrize("recipe", [pt.cart(), pt.c45()])
def test_kept_columns_and_qualified_tables(recipe):
    tree = pt.grow({"x": [1, 1, 2, 2]}, list("aabb"), recipe)
    DUCKDB.execute(
        "CREATE SCHEMA IF NOT EXISTS s; CREATE OR REPLACE TABLE s.t AS SELECT 7 AS id, 2 AS x"
    )
    result = DUCKDB.execute(pt.export.to_sql(tree, ("s", "t"), "duckdb", keep=["id"]))
    assert ([column[0] for column in result.description], result.fetchall()) == (
        ["prediction", "id"],
        [("b", 7)],
    )


def test_an_absent_column_is_an_error_in_sqlite():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        by_sqlite(pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart()), {"z": [1]})


def test_what_sql_cannot_say_is_refused():
    tree = pt.grow({"x": [1, 2, 2], "X": [1, 1, 2]}, list("abc"), pt.cart())
    with pytest.raises(pt.DataError, match="different cases"):
        pt.export.to_sql(tree)
    with pytest.raises(ValueError, match="Did you mean 'sqlite'"):
        pt.export.to_sql(tree, dialect="sqlite3")
    with pytest.raises(pt.DataError, match="NUL"):
        pt.export.to_sql(pt.grow({"x": [1, 2]}, ["a\0", "b"], pt.cart()))
    with pytest.raises(ValueError, match="2001 classes, but sqlite allows 2000"):
        pt.export.to_sql(pt.grow({"x": range(2001)}, range(2001), pt.id3(max_depth=1)))


@pytest.mark.parametrize(
    "recipe",
    [pt.cart(), pt.c45(), pt.cart(missing="surrogate"), pt.c45(costs={("Adelie", "Gentoo"): 9})],
)
def test_probabilities_and_nodes(penguins, recipe):
    tree, module = pt.fit(penguins, "species", recipe), {}
    exec(pt.export.to_python(tree), module)
    assert list(map(module["node"], rows_of(penguins))) == pt.apply(tree, penguins).tolist()
    DUCKDB.register(
        "birds", pd.DataFrame({name: list(values) for name, values in penguins.items()})
    )
    result = DUCKDB.execute(
        pt.export.to_sql(tree, "birds", "duckdb", proba=True, node=True, keep="year")
    ).df()
    assert list(result) == [
        "prediction",
        *(f"p({label})" for label in tree.classes),
        "node",
        "year",
    ]
    assert result["prediction"].tolist() == pt.predict(tree, penguins).tolist()
    assert result["node"].tolist() == pt.apply(tree, penguins).tolist()
    assert result.iloc[:, 1:4].to_numpy() == pytest.approx(pt.predict_proba(tree, penguins))


@pytest.mark.parametrize("missing", ["learned", "fractional"])
def test_several_outputs(missing):
    table, module = {"x": [1.0, 2.0, 3.0, None]}, {}
    tree = pt.grow(
        table, {"a": [1, 2, 4, 8], "b": [0, 5, 5, 1]}, pt.cart_regression(missing=missing)
    )
    exec(pt.export.to_python(tree), module)
    DUCKDB.register("several", pd.DataFrame(table))
    result = DUCKDB.execute(pt.export.to_sql(tree, "several", "duckdb")).df()
    assert list(result) == ["prediction(a)", "prediction(b)"]
    for found in (
        result,
        list(map(module["predict"], rows_of(table))),
        [pt.predict_one(tree, row) for row in rows_of(table)],
    ):
        assert np.array(found) == pytest.approx(pt.predict(tree, table))


@pytest.mark.parametrize(
    ("dialect", "expected"),
    [
        ("tsql", ["N'好'", "CAST(1 AS BIT)", "DATETIME2"]),
        ("oracle", ["TIMESTAMP '2024-02-28 23:59:59.999998'", "= 1"]),
        ("trino", ["TIMESTAMP '2024-02-28 23:59:59.999998'"]),
        ("bigquery", ["DATETIME"]),
        ("redshift", ["TIMESTAMP"]),
    ],
)
def test_an_untested_dialect_warns_and_follows_its_manual(dialect, expected):
    table = {
        "t": [START, START, START + timedelta(microseconds=1), START],
        "b": [True, False, False, False],
        "s": list("好好好x"),
    }
    tree = pt.grow(table, list("abcd"), pt.id3())
    with pytest.warns(UserWarning, match="untested"):
        query = pt.export.to_sql(tree, dialect=dialect, node=True)
    assert sqlglot.parse_one(query, dialect).named_selects == ["prediction", "node"]
    assert [
        part
        for part in expected
        if part not in query.replace("CAST(0", "CAST(1").replace("= 0", "= 1")
    ] == []


@pytest.mark.parametrize(
    ("dialect", "guard"), [("oracle", "NANVL("), ("redshift", "'NaN'"), ("presto", "is_nan(")]
)
def test_nan_is_missing_or_the_warning_says_that_it_is_not(dialect, guard):
    tree = pt.grow({"x": [1, 2]}, ["a", "b"], pt.cart())
    with pytest.warns(UserWarning, match="own predictions.$"):
        query = pt.export.to_sql(tree, dialect=dialect)
    assert guard in query
    assert sqlglot.parse_one(query, dialect).named_selects == ["prediction"]
    with pytest.warns(UserWarning, match="set any NaN to NULL"):
        pt.export.to_sql(tree, dialect="teradata")


@pytest.mark.parametrize(
    ("y", "names"),
    [
        (["bad", "very good"], ["prediction", "p_bad", "p_very_good"]),
        (["<=50K", ">=50k"], ["prediction", "p___50K_0", "p___50k_1"]),
        ({"a.b": [1, 2], "c": [3, 4]}, ["prediction_a_b", "prediction_c"]),
    ],
)
def test_bigquery_gets_names_that_it_allows(y, names):
    has_classes = isinstance(y, list)
    tree = pt.grow({"x": [1, 2]}, y, pt.cart() if has_classes else pt.cart_regression())
    with pytest.warns(UserWarning, match="untested"):
        query = pt.export.to_sql(tree, dialect="bigquery", proba=has_classes)
    assert sqlglot.parse_one(query, "bigquery").named_selects == names


@pytest.mark.parametrize(
    ("dialect", "table", "cause"),
    [
        ("dax", {"x": [1, 2]}, "not SQL"),
        ("clickhouse", {"x": [date(1800, 1, 1), date(1801, 1, 1)]}, "1900 to 2299"),
        ("spark", {"${x}": [1, 2]}, "substitute"),
        ("mysql", {"x": pt.Categorical([1.0, np.inf], levels=[np.inf, 1.0])}, "no infinity"),
    ],
)
def test_what_a_dialect_cannot_say_is_refused(dialect, table, cause):
    with pytest.raises(ValueError, match=cause):
        pt.export.to_sql(pt.grow(table, ["a", "b"], pt.id3()), dialect=dialect)


@pytest.mark.parametrize("grown_on", ["decimals", "widened"])
def test_duckdb_compares_four_byte_floats_as_the_tree_saw_them(grown_on):
    singles = np.float32([*np.arange(40) / 10, *np.random.default_rng(0).lognormal(0, 9, 200)])
    x = singles.astype(str).astype(float) if grown_on == "decimals" else singles
    tree = pt.grow({"x": x}, x.argsort().argsort() % 2, pt.cart(split_numeric=pt.split.observed))
    assert by_duckdb(tree, {"x": singles}) == pt.predict(tree, {"x": x}).tolist()
