"""Real databases, each as a function from a table, the types of its columns and a query to rows."""

import os
import tempfile
from datetime import UTC, date, datetime
from functools import cache

from tests.export.running import rows_of

# By the type of a column's values: for PostgreSQL, MariaDB, ClickHouse and Spark.
TYPES = {
    str: ("text", "text CHARACTER SET utf8mb4", "String", "string"),
    bool: ("boolean", "boolean", "Bool", "boolean"),
    int: ("bigint", "bigint", "Int64", "bigint"),
    float: ("float8", "double", "Float64", "double"),
    date: ("date", "date", "Date32", "date"),
    datetime: ("timestamp", "datetime(6)", "DateTime64(6, 'UTC')", "timestamp_ntz"),
    UTC: ("timestamptz", "timestamp(6) NULL", "DateTime64(6, 'Asia/Tokyo')", "timestamp"),
}


def typed(table, engine, declared):
    """Each column's type, and the rows, which are numbered in a last column."""
    columns, types = {}, {}
    for name, values in table.items():
        kinds = {getattr(v, "tzinfo", None) or type(v) for v in values if v is not None}
        kind = float if kinds - {int} == {float} or not kinds else kinds.pop()
        columns[name] = [v if v is None or kind is not float else float(v) for v in values]
        types[name] = declared.get(name, TYPES[kind][engine])
    rows = [(*row.values(), n) for n, row in enumerate(rows_of(columns))]
    return types | {"place": TYPES[int][engine]}, rows


def listed(types, quote):
    return ", ".join(
        f"{quote}{name.replace(quote, 2 * quote)}{quote} {kind}" for name, kind in types.items()
    )


def postgres(table, query, declared):
    import psycopg

    types, rows = typed(table, 0, declared)
    with psycopg.connect(host=os.environ["PURTREE_POSTGRES"], user="postgres") as database:
        database.execute("SET TIME ZONE 'Asia/Tokyo'")
        database.execute(f"CREATE TEMPORARY TABLE data ({listed(types, chr(34))})")
        database.cursor().executemany(
            f"INSERT INTO data VALUES ({', '.join(['%s'] * len(types))})", rows
        )
        return database.execute(query).fetchall()


def mysql(table, query, declared):
    import pymysql

    types, rows = typed(table, 1, declared)
    socket = os.environ["PURTREE_MARIADB"]
    with (
        pymysql.connect(unix_socket=socket, user="root", database="purtree") as database,
        database.cursor() as cursor,
    ):
        cursor.execute("SET time_zone = '+00:00'")
        cursor.execute(f"CREATE TEMPORARY TABLE data ({listed(types, '`')})")
        cursor.executemany(f"INSERT INTO data VALUES ({', '.join(['%s'] * len(types))})", rows)
        cursor.execute("SET time_zone = '+09:00', sql_mode = 'NO_BACKSLASH_ESCAPES'")
        cursor.execute(query)
        return cursor.fetchall()


@cache
def _clickhouse():
    from chdb.session import Session

    return Session()


def clickhouse(table, query, declared):
    import pyarrow as pa
    import pyarrow.parquet as pq

    (types, rows), session = typed(table, 2, declared), _clickhouse()
    nullable = {name: f"Nullable({kind})" for name, kind in types.items()}
    columns = listed(nullable, "`").replace("\\", "\\\\")
    session.query(f"CREATE OR REPLACE TABLE data ({columns}) ENGINE = Memory")
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(
            pa.table(dict(zip(types, map(list, zip(*rows, strict=True)), strict=True))),
            f"{folder}/rows.parquet",
        )
        session.query(f"INSERT INTO data SELECT * FROM file('{folder}/rows.parquet')")
    result = pa.ipc.open_file(session.query(query, "Arrow").bytes()).read_all()
    return list(zip(*(column.to_pylist() for column in result.columns), strict=True))


@cache
def _spark():
    from pyspark.sql import SparkSession

    local = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
    return (
        local.config("spark.ui.enabled", "false")
        .config("spark.sql.session.timeZone", "Asia/Tokyo")
        .getOrCreate()
    )


def spark(table, query, declared):
    types, rows = typed(table, 3, declared)
    _spark().createDataFrame(rows, listed(types, "`")).createOrReplaceTempView("data")
    return list(map(tuple, _spark().sql(query).collect()))
