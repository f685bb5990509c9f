"""One table gives the same predictions in every format, and so does its SQL."""

import csv
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import purtree as pt

FILES = "t.csv", "excel.csv", "t.parquet", "t.xlsx", "t.arff"


def table(seed, n=150):
    draws = np.random.default_rng(seed)
    flag, day, size, rate = (draws.integers(k, size=n) for k in (2, 30, 3, 12))
    is_bad = flag + day / 15 + (size == 1) + rate / 6 + draws.normal(0, 0.7, n) > 2.7
    columns = {
        "flag": (flag == 1).tolist(),
        "day": [date(2021, 3, 1) + timedelta(k) for k in day.tolist()],
        "size": np.array(["large", "medium", "small"])[size].tolist(),
        "rate": (rate / 10).tolist(),
    }
    gappy = {name: [v if draws.random() > 0.1 else None for v in columns[name]] for name in columns}
    return gappy | {"y": np.where(is_bad, "bad", "good").tolist()}


def write_all(columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    as_excel = [[str(v).upper() if isinstance(v, bool) else v for v in row] for row in rows]
    for name, lines in ("t.csv", rows), ("excel.csv", as_excel):
        with open(name, "w", newline="") as file:
            csv.writer(file).writerows(lines)
    typed = {
        "size": pa.array(columns["size"]).dictionary_encode(),
        "rate": pa.array(columns["rate"], pa.float32()),
    }
    pq.write_table(pa.table(columns | typed), "t.parquet")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("t.xlsx")
    types = "{false,true}", "date yyyy-MM-dd", "{large,medium,small}", "real", "{bad,good}"
    header = [f"@attribute {name} {kind}" for name, kind in zip(columns, types, strict=True)]
    data = [",".join("?" if v is None else str(v).lower() for v in row) for row in rows[1:]]
    Path("t.arff").write_text("\n".join(["@relation r", *header, "@data", *data]))


@pytest.mark.filterwarnings("ignore::purtree.DataWarning")
@pytest.mark.parametrize("recipe", ["cart --no-prune", "c45", "auto", "cart --missing surrogate"])
def test_fitted_from_any_and_scored_from_any(run, recipe):
    write_all(table(0))
    for file in FILES:
        assert run(f"fit {file} --target y --algorithm {recipe} -o {file}.json")[0] == 0
    assert pt.load("t.parquet.json").n_leaves > 2
    write_all(table(1))
    expected = run("predict t.csv.json t.csv --proba")[1]
    labels = [line.partition(",")[0] for line in expected.split()[1:]]
    with duckdb.connect() as database:
        database.execute("CREATE VIEW data AS FROM 't.parquet'")
        for model in (f"{file}.json" for file in FILES):
            assert {run(f"predict {model} {file} --proba")[1] for file in FILES} == {expected}
            query = run(f"show {model} --format sql --dialect duckdb")[1]
            assert [label for (label,) in database.execute(query).fetchall()] == labels


@pytest.mark.parametrize(
    ("stored", "as_text"),
    [
        ([True, False], ["True", "False"]),
        ([b"north", b"south"], ["b'north'", "b'south'"]),
        ([timedelta(1), timedelta(2)], ["1 day, 0:00:00", "2 days, 0:00:00"]),
        ([" north", ""], ["north", None]),
        (["12.5", "NA"], [12.5, None]),
        (["2021-03-01", "2021-03-02"], [date(2021, 3, 1), date(2021, 3, 2)]),
        ([1.0, 2.5], ["1", "2.5"]),
        ([True, False], [1, 0]),
        (np.float32([0.1, 0.2]), ["0.10000000149011612", "0.20000000298023224"]),
        (pa.array([1, 2]).dictionary_encode(), [1.0, 2.0]),
        (np.float32([0.7, 0.8]), np.float32([0.7, 0.8]).tolist()),
    ],
)
def test_a_tree_that_read_parquet_as_text_still_scores_it(run, stored, as_text):
    """Release 8ee66ac wrote each value as text, and then read that as it would read CSV."""
    recipe = pt.cart(split_numeric=pt.split.observed)
    pt.save(pt.grow({"x": as_text, "y": ["True", "False"]}, "y", recipe), "m.json")
    pq.write_table(pa.table({"x": stored, "y": [True, False]}), "t.parquet")
    assert run("predict m.json t.parquet") == (0, "prediction\nTrue\nFalse\n", "")
    assert "Accuracy 100" in run("evaluate m.json t.parquet")[1]


def test_a_tree_that_read_a_workbooks_dates_as_levels_still_scores_it(run):
    levels = ["2021-03-01 00:00:00", "2021-03-02 00:00:00"]
    pt.save(pt.grow({"day": levels}, ["a", "b"], pt.cart()), "m.json")
    write_all(table(0, 2) | {"day": [date(2021, 3, 2), date(2021, 3, 1)]})
    assert run("predict m.json t.xlsx")[1] == "prediction\nb\na\n"
