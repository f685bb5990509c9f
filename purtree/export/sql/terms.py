"""Columns, values and single tests in SQL."""

import math
import sys
from collections.abc import Sequence
from datetime import date, datetime
from typing import final

import numpy as np
from attrs import field, frozen
from toolz import partition_all

from purtree.data.errors import DataError
from purtree.data.scalars import family_of_column
from purtree.export.sql.dialects import Dialect
from purtree.tree.schema import Label, Schema

_GROUP, _LONGEST_LIST = 40, 1000  # databases limit how deep an expression nests, and Oracle a list


@final
@frozen(eq=False)
class Terms:
    table: tuple[str, ...]
    dialect: Dialect
    schema: Schema
    _columns: dict[str, str] = field(factory=dict)  # those that have been written

    def __attrs_post_init__(self) -> None:
        if not 1 <= len(self.table) <= 3 or not all(
            isinstance(part, str) and part for part in self.table
        ):
            raise ValueError(f"table={self.table!r} is no name. Give a name, or up to three parts.")

    def source(self) -> str:
        return ".".join(map(self.dialect.identifier, self.table))

    def column(self, name: str) -> str:
        """Qualified, or SQLite would take an absent column's name for a string."""
        if name not in self._columns:
            self._columns[name] = ".".join(map(self.dialect.identifier, [self.table[-1], name]))
        return self._columns[name]

    def value(self, name: str) -> str:
        """A feature, comparable with `compared`, and NULL if it is missing."""
        dialect, column = self.dialect, self.schema[name]
        templates: dict[str | None, str] = {
            "text": dialect.text_column,
            "times": dialect.time_column,
            "times with a time zone": dialect.zoned_column,
            "numbers": dialect.number_column,
        }
        return templates.get(family_of_column(column), "{0}").format(self.column(name))

    def is_missing(self, name: str, *, negated: bool = False) -> str:
        return f"{self.value(name)} IS {'NOT NULL' if negated else 'NULL'}"

    def at_most(self, name: str, threshold: float, *, negated: bool = False) -> str:
        if threshold == -math.inf:
            return (
                f"{self.value(name)} {'>=' if negated else '<'} {self.number(-sys.float_info.max)}"
            )
        bound = self.schema[name].decode(threshold)
        return f"{self._near(name, [bound])} {'>' if negated else '<='} {self.compared(bound)}"

    def among(self, name: str, levels: Sequence[Label]) -> str:
        value, listed = self._near(name, levels), list(map(self.compared, levels))
        if len(listed) == 1:
            return f"{value} = {listed[0]}"
        return any_of(
            [f"{value} IN ({', '.join(some)})" for some in partition_all(_LONGEST_LIST, listed)]
        )

    def compared(self, label: Label) -> str:
        if not isinstance(label, date) or not self.dialect.compared_time:
            return self.literal(label)
        return self.dialect.compared_time(
            label if isinstance(label, datetime) else datetime(label.year, label.month, label.day)
        )

    def literal(self, label: Label) -> str:
        dialect = self.dialect
        if isinstance(label, bool):
            return dialect.truths[label]
        if isinstance(label, int | float):
            return self.number(label)
        if isinstance(label, str):
            return dialect.quoted(label)
        if not isinstance(label, datetime):
            return dialect.day.format(label) or dialect.cast(str(label), "DATE")
        template, kind = (
            (dialect.zoned, "TIMESTAMPTZ") if label.tzinfo else (dialect.time, "TIMESTAMPNTZ")
        )
        return template.format(label.replace(tzinfo=None)) or dialect.cast(str(label), kind)

    def number(self, number: float) -> str:
        if isinstance(number, int):
            return str(number)
        if self.dialect.name == "sqlite":  # it misreads some of the shortest forms
            text = f"{number:.17g}".replace("inf", "9e999")
            return text + ".0" * text.lstrip("-").isdigit()
        if not math.isinf(number):  # an exponent makes it a double, not a decimal
            return self.dialect.double.format(repr(number) + "e0" * ("e" not in repr(number)))
        if not self.dialect.has_infinity:
            raise DataError(
                f"{self.dialect.name} has no infinity, but the tree names one. Use to_python."
            )
        return self.dialect.cast("Infinity" if number > 0 else "-Infinity", "DOUBLE")

    def _near(self, name: str, labels: Sequence[Label]) -> str:
        """A feature, to be compared with these.

        A 4-byte 0.1 widens to 0.10000000149, though a client reads it as 0.1. Only that very value
        is in doubt, and only it is put through text, which tells a 4-byte column from an 8-byte
        one.
        """
        value, column = self.value(name), self.column(name)
        numbers = (
            [x for x in labels if isinstance(x, float) and abs(x) < 1e38]
            if self.dialect.as_decimals
            else []
        )
        widened = [
            wide
            for x in numbers
            if (wide := float(np.float32(x))) != x == float(str(np.float32(x)))
        ]
        if not widened:
            return value
        listed = ", ".join(map(self.number, widened))
        decimals = self.dialect.as_decimals.format(column)
        return f"CASE WHEN {value} IN ({listed}) THEN {decimals} ELSE {value} END"


def joined(operator: str, terms: Sequence[str]) -> str:
    """`a op b op c ...`, bracketed in groups so that it nests only as deep as a logarithm."""
    if len(terms) > _GROUP:
        return joined(
            operator, [f"({operator.join(group)})" for group in partition_all(_GROUP, terms)]
        )
    return operator.join(terms)


def any_of(tests: Sequence[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({joined(' OR ', tests)})"


def case(
    whens: Sequence[tuple[str, str]], otherwise: str, *, of: str = "", indent: str = ""
) -> str:
    """On one line, or with an `indent` on a line for each branch."""
    gap, last = (f"\n{indent}  ", f"\n{indent}") if indent else (" ", " ")
    listed = "".join(f"{gap}WHEN {test} THEN {then}" for test, then in whens)
    return f"CASE{of and ' '}{of}{listed}{gap}ELSE {otherwise}{last}END" if whens else otherwise
