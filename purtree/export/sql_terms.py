"""Columns, values and single tests in SQL, each written so that the database reads it exactly."""

import math
import sys
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import final

from attrs import frozen
from sqlglot import exp
from sqlglot.dialects.dialect import Dialects

from purtree.data.errors import DataError
from purtree.support.options import check_choice
from purtree.tree.schema import Label, Schema

Term = exp.Expression

_NAN_EQUALS_ITSELF = ("duckdb", "postgres")
_MIDNIGHT = "0000-00-00 00:00:00.000000"
_GROUP = 40  # operands in a row: databases limit how deep an expression may nest


@final
@frozen
class Terms:
    table: tuple[str, ...]
    dialect: str
    schema: Schema

    def __attrs_post_init__(self) -> None:
        check_choice("dialect", self.dialect, tuple(d.value for d in Dialects if d.value))
        if not 1 <= len(self.table) <= 3 or not all(
            isinstance(part, str) and part for part in self.table
        ):
            raise ValueError(f"table={self.table!r} is no name. Give a name, or up to three parts.")

    def source(self) -> exp.Table:
        return exp.Table(
            **dict(zip(["this", "db", "catalog"], map(identifier, self.table[::-1]), strict=False))
        )

    def column(self, name: str) -> Term:
        """Qualified, or SQLite would take an absent column's name for a string."""
        return exp.Column(this=identifier(name), table=identifier(self.table[-1]))

    def value(self, name: str) -> Term:
        """A feature, comparable with `compared`, and NULL if it is missing."""
        column, cell = self.schema[name], self.column(name)
        example = column.levels[0] if column.levels else None
        if self.dialect == "sqlite" and (column.is_temporal or isinstance(example, date)):
            return _padded_time(cell)
        if self.dialect == "sqlite" and not column.is_categorical:
            return _as_number(cell)
        if self.dialect in _NAN_EQUALS_ITSELF and column.kind in ("real", "integer"):
            return exp.Nullif(this=cell, expression=_cast("NaN", "DOUBLE"))
        return cell

    def is_missing(self, name: str) -> Term:
        return exp.Is(this=self.value(name), expression=exp.Null())

    def at_most(self, name: str, threshold: float, *, negated: bool = False) -> Term:
        if threshold == -math.inf:
            lowest = self.number(-sys.float_info.max)
            return (exp.GTE if negated else exp.LT)(this=self.value(name), expression=lowest)
        bound = self.compared(self.schema[name].decode(threshold))
        return (exp.GT if negated else exp.LTE)(this=self.value(name), expression=bound)

    def among(self, name: str, levels: Sequence[Label]) -> Term:
        if len(levels) == 1:
            return exp.EQ(this=self.value(name), expression=self.compared(levels[0]))
        return exp.In(this=self.value(name), expressions=list(map(self.compared, levels)))

    def compared(self, label: Label) -> Term:
        if self.dialect == "sqlite" and isinstance(label, date):
            text = str(label.replace(tzinfo=None) if isinstance(label, datetime) else label)
            return exp.Literal.string(text + _MIDNIGHT[len(text) :])
        return self.literal(label)

    def literal(self, label: Label) -> Term:
        if isinstance(label, bool):
            return exp.Boolean(this=label)
        if isinstance(label, int | float):
            return self.number(label)
        if isinstance(label, str) or self.dialect == "sqlite":
            return exp.Literal.string(_checked(str(label)))
        if isinstance(label, datetime):
            return _cast(str(label), "TIMESTAMPTZ" if label.tzinfo else "TIMESTAMPNTZ")
        return _cast(str(label), "DATE")

    def number(self, number: float) -> Term:
        if isinstance(number, int):
            text = str(number)
        elif math.isinf(number):
            if self.dialect != "sqlite":
                return _cast("Infinity" if number > 0 else "-Infinity", "DOUBLE")
            text = "9e999" if number > 0 else "-9e999"
        elif self.dialect == "sqlite":  # it misreads some of the shortest forms
            text = f"{number:.17g}"
            text += ".0" * text.lstrip("-").isdigit()
        else:  # an exponent makes it a double, not a decimal
            text = repr(number) + "e0" * ("e" not in repr(number))
        return exp.Literal(this=text, is_string=False)


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=_checked(name), quoted=True)


def joined(operator: Callable[..., Term], terms: Sequence[Term]) -> Term:
    """`a op b op c ...`, bracketed in groups so that it nests only as deep as a logarithm."""
    if len(terms) > _GROUP:
        groups = (terms[first : first + _GROUP] for first in range(0, len(terms), _GROUP))
        return joined(operator, [exp.Paren(this=joined(operator, group)) for group in groups])
    result = terms[0]
    for term in terms[1:]:
        result = operator(this=result, expression=term)
    return result


def case(whens: Sequence[tuple[Term, Term]], otherwise: Term) -> Term:
    return (
        exp.Case(ifs=[exp.If(this=test, true=then) for test, then in whens], default=otherwise)
        if whens
        else otherwise
    )


def _cast(text: str, to: str) -> Term:
    return exp.Cast(this=exp.Literal.string(text), to=exp.DataType.build(to))


def _as_number(cell: Term) -> Term:
    """SQLite imports a CSV file as text, which it would compare as text. Blanks become NULL."""
    number = exp.Cast(this=cell, to=exp.DataType.build("DOUBLE"))
    return exp.Case(
        ifs=[exp.If(this=exp.EQ(this=cell.copy(), expression=number), true=number.copy())]
    )


def _padded_time(cell: Term) -> Term:
    """SQLite keeps times as ISO text. Padded to one form, that sorts to the microsecond."""
    is_time = exp.Glob(this=cell.copy(), expression=exp.Literal.string("[0-9]*"))
    for old, new in ("T", " "), ("+00:00", ""), ("Z", ""):
        cell = exp.Anonymous(
            this="REPLACE", expressions=[cell, exp.Literal.string(old), exp.Literal.string(new)]
        )
    rest = exp.Add(this=exp.Length(this=cell.copy()), expression=exp.Literal.number(1))
    padding = exp.Anonymous(this="SUBSTR", expressions=[exp.Literal.string(_MIDNIGHT), rest])
    return exp.Case(ifs=[exp.If(this=is_time, true=exp.DPipe(this=cell, expression=padding))])


def _checked(text: str) -> str:
    if "\0" in text:
        raise DataError(
            f"SQL cannot hold the NUL character in {text!r}. Rename it, and grow the tree again."
        )
    return text
