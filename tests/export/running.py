"""Running what the exports produce."""

import sqlite3
from datetime import date

import duckdb
import pyarrow as pa
import pytest

import purtree as pt


def rows_of(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def by_python(tree, table):
    module = {}
    exec(pt.export.to_python(tree), module)
    return [module["predict"](row) for row in rows_of(table)]


def by_sqlite(tree, table, name="data", declared=""):
    def quoted(text):
        return '"' + text.replace('"', '""') + '"'

    def stored(value):
        return value.isoformat() if isinstance(value, date) else value

    database = sqlite3.connect(":memory:")
    try:
        columns = ", ".join(f"{quoted(column)} {declared}" for column in table)
        database.execute(f"CREATE TABLE {quoted(name)} ({columns})")
        rows = [list(map(stored, row.values())) for row in rows_of(table)]
        database.executemany(
            f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(table))})", rows
        )
        return [row[0] for row in database.execute(pt.export.to_sql(tree, name))]
    finally:
        database.close()


DUCKDB = duckdb.connect()


def by_duckdb(tree, table, name="data"):
    DUCKDB.register("loaded", pa.table({column: list(values) for column, values in table.items()}))
    quoted = '"' + name.replace('"', '""') + '"'
    DUCKDB.execute(f"CREATE OR REPLACE TABLE {quoted} AS SELECT * FROM loaded")
    return [row[0] for row in DUCKDB.execute(pt.export.to_sql(tree, name, "duckdb")).fetchall()]


RUNNERS = [by_python, by_sqlite, by_duckdb]


def assert_all_agree(tree, table, runners=RUNNERS):
    expected = pt.predict(tree, table).tolist()
    for run in runners:
        assert run(tree, table) == (
            expected if tree.classes else pytest.approx(expected, rel=1e-12)
        ), run.__name__
