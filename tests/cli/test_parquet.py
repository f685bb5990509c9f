"""Parquet files and folders, as pandas, Dask, polars and Spark write them."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import purtree as pt

FIT = "fit t.parquet --target y --no-prune -o m.json"
Y = list("aabb")


def fitted(run, x, *options, y=Y, **how):
    if isinstance(x, pd.Categorical):
        pd.DataFrame({"x": x, "y": y}).to_parquet("t.parquet")
    else:
        pq.write_table(pa.table({"x": x, "y": y}), "t.parquet", **how)
    status, _, err = run([*FIT.split(), *options])
    return pt.load("m.json") if status == 0 else err


@pytest.mark.parametrize(
    ("x", "kind", "levels"),
    [
        ([True, None, False, False], "nominal", (False, True)),
        ([b"north", b"north", "süd".encode(), None], "nominal", ("north", "süd")),
        (pa.array([b"NO", b"NO", b"SO", None], pa.binary(2)), "nominal", ("NO", "SO")),
        (["01", "NA", "", " a"], "nominal", ("", " a", "01", "NA")),
        ([Decimal("0.10"), None, Decimal("0.333333333333333333"), Decimal(1)], "real", ()),
        ([datetime(2021, 1, n, tzinfo=UTC) for n in (1, 2, 3, 4)], "utc_timestamp", ()),
        (pd.Categorical([10, 2, 10, 1]), "nominal", (1, 2, 10)),
        (pd.Categorical([10, 2, 10, 1], ordered=True), "ordinal", (1, 2, 10)),
        (pd.Categorical(list("qpqp"), ["q", "p"]), "nominal", ("q", "p")),
        (pa.DictionaryArray.from_arrays([1, 0, None, 0], ["q", "p"]), "nominal", ("q", "p")),
        (pa.array(list("qpqp")).dictionary_encode(), "nominal", ("p", "q")),
    ],
)
def test_columns_keep_their_types(run, x, kind, levels):
    tree = fitted(run, x)
    assert repr(tree.schema["x"]) == repr(pt.Column("x", kind, levels))
    assert run("predict m.json t.parquet --node")[0] == 0


@pytest.mark.parametrize("y", [["0", "0", "1", "1"], [False, False, True, True], [3, 3, 7, 7]])
def test_classes_keep_their_type(run, y):
    assert repr(fitted(run, range(4), y=y).classes) == repr((y[0], y[-1]))
    assert "Accuracy 100" in run("evaluate m.json t.parquet")[1]


def test_four_byte_floats_are_the_decimals_that_they_show(run):
    assert fitted(run, np.float32([0.1, 0.1, 0.2, 0.2])).root.split.value == 0.15


@pytest.mark.parametrize("x", [[1.0, 1.0, -999.0, -999.0], ["p", "p", "-999", "-999"]])
def test_na_applies_to_typed_columns(run, x):
    assert fitted(run, x, "--na", "-999").root.stats.weight == 4
    assert pt.predict(pt.load("m.json"), {"x": [x[0], None]}).tolist() == ["a", "b"]
    assert run("predict m.json t.parquet --na -999")[1].split()[1:] == Y


def test_sparks_times_after_2262(run):
    times = [datetime(2021, 1, 1)] * 2 + [datetime(9999, 12, 31)] * 2
    tree = fitted(run, times, use_deprecated_int96_timestamps=True, store_schema=False)
    assert pt.predict(tree, {"x": [datetime(5000, 1, 1), times[-1]]}).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ([timedelta(n) for n in range(4)], "unsupported type timedelta"),
        ([time(n) for n in range(4)], "unsupported type time"),
        ([[n] for n in range(4)], "unsupported type list"),
        ([b"\xff"] * 4, "unsupported type bytes"),
        (pa.array([0, 1, 2, 2**31 - 1], pa.date32()), "outside the years 1 to 9999"),
    ],
)
def test_a_column_that_is_refused_can_be_ignored(run, x, words):
    err = fitted(run, x)
    assert (err.count("\n"), "'x'" in err, words in err, "--ignore" in err) == (1, True, True, True)
    pq.write_table(pa.table({"x": x, "z": range(4), "y": Y}), "t.parquet")
    assert run(FIT + " --ignore x")[0] == 0
    assert run("predict m.json t.parquet")[1].split()[1:] == Y


def test_a_record_of_nulls_keeps_its_place(run):
    fitted(run, [1, 2, 3, None])
    pq.write_table(pa.table({"x": [None, 1, None, 3]}), "new.parquet")
    assert run("predict m.json new.parquet")[1].split()[1:] == list("babb")


@pytest.mark.parametrize(
    "index", [pd.Index([5, 7, 8, 20], name="id"), pd.RangeIndex(5, 13, 2, name="id")]
)
def test_an_index_is_no_feature_but_can_be_kept(run, index):
    pd.DataFrame({"x": [1, 2, 1, 2], "y": Y}, index).to_parquet("t.parquet")
    assert "Left out 'id', which pandas or Dask stored as the index" in run(FIT)[2]
    assert [column.name for column in pt.load("m.json").schema.features] == ["x"]
    assert run("predict m.json t.parquet --keep id")[1].split()[1:] == [f"a,{n}" for n in index]


def test_a_folder_from_dask_keeps_its_rows_in_order(run):
    frame = pd.DataFrame({"x": np.arange(24) % 5, "y": list("ab") * 12})
    dd.from_pandas(frame, 12).to_parquet("t.parquet", write_metadata_file=True)
    run(FIT)
    assert pt.load("m.json") == pt.fit(frame, "y", pt.cart(prune=None))
    lines = run("predict m.json t.parquet --keep __null_dask_index__")[1].split()[1:]
    assert [int(line[2:]) for line in lines] == list(range(24))


def test_a_folder_from_spark(run):
    parts = {
        "day=2021-03-01/area=a%2Fb": {"x": pa.nulls(2), "y": ["a", "a"]},
        "day=2021-03-09/area=__HIVE_DEFAULT_PARTITION__": {"x": [1], "z": [2.5], "y": ["b"]},
    }
    for folder, columns in parts.items():
        Path("table", folder).mkdir(parents=True)
        pq.write_table(pa.table(columns), f"table/{folder}/part-0.snappy.parquet")
    for extra in "_SUCCESS", "._SUCCESS.crc":
        Path("table", extra).touch()
    run(FIT.replace("t.parquet", "table"))
    assert pt.load("m.json").schema["day"].kind == "date"
    assert run("predict m.json table --keep day area x z")[1].split()[1:] == [
        *[f"a,{date(2021, 3, 1)},a/b,,"] * 2,
        "b,2021-03-09,,1,2.5",
    ]
    Path("table/_delta_log").mkdir()
    assert "Delta table" in run("predict m.json table")[2]


def test_the_part_with_the_most_levels_sets_their_order(run):
    Path("t.parquet").mkdir()
    for n, levels in enumerate([["low", "high"], ["low", "mid", "high"]]):
        x = pd.Categorical(levels, levels, ordered=True)
        pd.DataFrame({"x": x, "y": "a"}).to_parquet(f"t.parquet/{n}.parquet")
    run(FIT)
    assert pt.load("m.json").schema["x"] == pt.Column("x", "ordinal", ("low", "mid", "high"))
    Path("t.parquet/README.txt").write_text("notes")
    assert "README.txt cannot be read as Parquet" in run(FIT)[2]


def test_periods_and_amounts_as_text_draw_warnings(run):
    months, amounts = pd.period_range("2021-01", periods=9, freq="M"), [f"{n}.5" for n in range(9)]
    pd.DataFrame({"x": months, "y": amounts}).to_parquet("t.parquet.gzip", compression="gzip")
    err = run("gains t.parquet.gzip --target y")[2]
    assert ("'x' holds periods" in err, "pass --task regression" in err) == (True, True)


def test_damage_gets_one_line(run):
    pq.write_table(pa.table([[1], [2], ["a"]], ["x", "x", "y"]), "t.parquet")
    assert run(FIT)[::2] == (2, "purtree: The file repeats the column name 'x'. Rename one.\n")
    table = pa.table({"x": ["north", "south"], "y": ["a", "b"]})
    pq.write_table(table, "t.parquet", compression=None, write_page_checksum=True)
    whole = Path("t.parquet").read_bytes()
    for damaged in whole[:-20], whole.replace(b"north", b"forth"):
        Path("t.parquet").write_bytes(damaged)
        status, _, err = run(FIT)
        assert (status, err.count("\n"), "cannot be read as Parquet" in err) == (2, 1, True)
