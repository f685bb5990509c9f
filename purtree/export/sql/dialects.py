"""How each database must be addressed, so that it reads values exactly.

sqlglot quotes names and text. The templates hold what a database would otherwise get wrong.
"""

import math
import warnings
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal

from attrs import evolve, frozen
from sqlglot import exp
from sqlglot.dialects.dialect import Dialects

from purtree.data.errors import DataError
from purtree.data.scalars import as_number
from purtree.support.checks import check_choice

_MIDNIGHT = "0000-00-00 00:00:00.000000"
_NOT_SQL = ("dax", "prql", "tableau")


@frozen
class Dialect:
    """In a template, `{0}` is a column or a value. An empty one is sqlglot's cast to that type."""

    name: str
    is_tested: bool = False
    # Columns, in a form that compares rightly and is NULL where the value is missing
    number_column: str = "{0}"
    text_column: str = "{0}"
    time_column: str = "{0}"
    zoned_column: str = "{0}"
    # A column of 4-byte floats as the decimals that a client reads, if it reads those
    as_decimals: str = ""
    # Values
    double: str = "{0}"
    text: Callable[[str], str] | None = None
    truths: tuple[str, str] = ("FALSE", "TRUE")
    day: str = ""
    time: str = ""
    zoned: str = ""
    compared_time: Callable[[datetime], str] | None = None
    extremes: tuple[str, str] = ("GREATEST", "LEAST")  # the functions of several values
    # Limits
    has_infinity: bool = True
    most_columns: float = math.inf

    def identifier(self, name: str) -> str:
        if self.name in _SUBSTITUTING and "${" in name:
            raise DataError(
                f"{self.name} would substitute a variable in the name {name!r}. Rename it."
            )
        if self.name == "clickhouse":  # it reads backslashes, which older sqlglots leave alone
            return '"' + _checked(name).replace("\\", "\\\\").replace('"', '""') + '"'
        return exp.Identifier(this=_checked(name), quoted=True).sql(self.name)

    def quoted(self, text: str) -> str:
        return self.text(_checked(text)) if self.text else _plainly(_checked(text), self.name)

    def cast(self, text: str, to: str) -> str:
        return exp.Cast(this=exp.Literal.string(text), to=exp.DataType.build(to)).sql(self.name)


def dialect_named(name: str) -> Dialect:
    if name in _NOT_SQL:
        raise ValueError(f"dialect={name!r} is not SQL. Choose a database's, or use to_python.")
    of_sqlglot = (dialect.value for dialect in Dialects if dialect.value)
    check_choice("dialect", name, tuple(dict.fromkeys([*_KNOWN, *of_sqlglot])))
    dialect = _KNOWN.get(name, Dialect(name))
    if not dialect.is_tested:
        warnings.warn(
            f"The dialect {name!r} is untested. Check the query against the tree's own predictions."
            + ("" if name in _KNOWN else " It takes only NULL as missing, so set any NaN to NULL."),
            stacklevel=3,
        )
    return dialect


def _checked(text: str) -> str:
    if "\0" in text:
        raise DataError(
            f"SQL cannot hold the NUL character in {text!r}. Rename it, and grow the tree again."
        )
    return text


def _plainly(text: str, dialect: str) -> str:
    return exp.Literal.string(text).sql(dialect)


def _naive(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(" ", "microseconds")


def _mysql_text(text: str) -> str:
    """What a backslash means depends on the server's mode."""
    is_plain = "\\" not in text and text.isprintable()
    literal = _plainly(text, "mysql") if is_plain else f" X'{text.encode().hex()}'"
    return f"_utf8mb4{literal}"


def _mysql_time(moment: datetime) -> str:
    """A TIMESTAMP follows the connection's zone, but its seconds since 1970 do not."""
    if not moment.tzinfo:
        return f"CAST('{_naive(moment)}' AS DATETIME(6))"
    if moment.year < 1970:
        raise DataError(f"MySQL has no zoned time as early as {moment}. Give times without a zone.")
    return str(Decimal(int(as_number(moment, ""))).scaleb(-6))


def _postgres_text(text: str) -> str:
    """What a backslash means in plain quotes depends on a setting."""
    prefix = "E" if "\\" in text else ""
    return prefix + _plainly(text.replace("\\", "\\\\"), "sqlite")


def _clickhouse_time(moment: datetime) -> str:
    """As text, which takes the type and the zone of the column that it is compared with."""
    if not 1900 <= moment.year < 2300:
        raise DataError(
            f"ClickHouse's times run from 1900 to 2299, not to {moment}. Use to_python."
        )
    return f"'{_naive(moment)}'"


def _spark_text(text: str) -> str:
    """Spark substitutes ${name} even within quotes."""
    return _plainly(text, "spark").replace("${", "\\u0024{")


def _oracle_text(text: str) -> str:
    if not text:
        raise DataError(
            "Oracle reads empty text as NULL. Rename that level, and grow the tree again."
        )
    return _plainly(text, "oracle")


# SQLite imports a CSV file as text, and keeps times as ISO text. Padded, that sorts rightly.
_BARE_TIME = "REPLACE(REPLACE(REPLACE({0}, 'T', ' '), '+00:00', ''), 'Z', '')"
_PADDED_TIME = (
    f"CASE WHEN {{0}} GLOB '[0-9]*' THEN {_BARE_TIME} || "
    f"SUBSTR('{_MIDNIGHT}', LENGTH({_BARE_TIME}) + 1) END"
)
_UNLESS_NAN = "CASE WHEN {0} = {0} THEN {0} END"
_NAN_AS_NULL = "NULLIF({0}, CAST('NaN' AS DOUBLE))"  # where NaN equals itself
_STANDARD = Dialect("", day="DATE '{0}'", time="TIMESTAMP '{0}'", zoned="TIMESTAMP '{0} +00:00'")
_SPARK = Dialect("spark", number_column=_NAN_AS_NULL, text=_spark_text)
_SUBSTITUTING = ("spark", "spark2", "databricks", "hive")
_MYSQL = Dialect(
    "mysql",
    is_tested=True,
    text_column="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",  # every collation ignores something
    zoned_column="UNIX_TIMESTAMP({0})",
    as_decimals="CAST({0} AS CHAR) + 0e0",
    text=_mysql_text,
    time="CAST('{0}' AS DATETIME(6))",
    zoned="CAST('{0}' AS DATETIME(6))",
    compared_time=_mysql_time,
    has_infinity=False,
)
_TSQL = Dialect(
    "tsql",
    text_column="CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
    text=lambda text: "N" + _plainly(text, "tsql"),
    time="CAST('{0}' AS DATETIME2)",
    zoned="CAST('{0} +00:00' AS DATETIMEOFFSET)",
    truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    has_infinity=False,
)
_KNOWN = {
    "sqlite": Dialect(
        "sqlite",
        is_tested=True,
        number_column="CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) END",
        time_column=_PADDED_TIME,
        zoned_column=_PADDED_TIME,
        day="'{0}'",
        time="'{0}'",
        zoned="'{0}+00:00'",
        compared_time=lambda moment: f"'{_naive(moment)}'",
        extremes=("MAX", "MIN"),
        most_columns=2000,
    ),
    "duckdb": Dialect(
        "duckdb", is_tested=True, number_column=_NAN_AS_NULL, as_decimals="{0}::VARCHAR::DOUBLE"
    ),
    "postgres": Dialect(
        "postgres",
        is_tested=True,
        number_column="NULLIF({0}, 'NaN'::float8)",
        as_decimals="{0}::text::float8",
        double="'{0}'::float8",
        text=_postgres_text,
        most_columns=1664,
    ),
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "clickhouse": Dialect(
        "clickhouse",
        is_tested=True,
        number_column=_UNLESS_NAN,
        time_column="toDateTime64({0}, 6)",
        zoned_column="toDateTime64({0}, 6, 'UTC')",
        day="toDate32('{0}')",
        time="toDateTime64('{0}', 6)",
        zoned="toDateTime64('{0}', 6, 'UTC')",
        compared_time=_clickhouse_time,
    ),
    **{name: evolve(_SPARK, name=name, is_tested=name == "spark") for name in _SUBSTITUTING},
    **{name: evolve(_TSQL, name=name) for name in ("tsql", "fabric")},
    **{
        name: evolve(_STANDARD, name=name, number_column=_UNLESS_NAN)
        for name in ("trino", "athena")
    },
    "presto": evolve(_STANDARD, name="presto", number_column="IF(is_nan({0}), NULL, {0})"),
    "redshift": Dialect("redshift", number_column="NULLIF({0}, 'NaN'::float8)"),
    "bigquery": Dialect("bigquery", number_column=_UNLESS_NAN, time="DATETIME '{0}'"),
    "snowflake": Dialect("snowflake", number_column=_NAN_AS_NULL),
    "oracle": evolve(
        _STANDARD,
        name="oracle",
        number_column="NANVL({0}, NULL)",
        text=_oracle_text,
        truths=("0", "1"),
        has_infinity=False,
        most_columns=1000,
    ),
}
