"""Numbers as people write them."""

import re
from typing import final

from attrs import frozen

from purtree.cli.formats import Typed
from purtree.cli.sheet import Text

_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_DRESSED = re.compile(
    r"""
    ['="(+\-−–\s]* ([A-Z]{0,2}[$€£¥₹] | [A-Z]{3}\s)? [\s\-−]*  # signs, brackets, a currency
    [.,]? \d [\d.,'’\s]* ([eE][+-]?\d+)?                        # digits with any separators
    ([%$€£¥₹元] | [A-Z]{3})? [)"\-]?
    """,
    re.VERBOSE,
)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s*([^\d\s.,][^\d]{0,7})")
_LONG_WHOLE = re.compile(r"([+-]?\d{16,400})(\.0*)?")
_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


@final
@frozen
class Notation:
    """The marks that the user gave, if any."""

    decimal: str | None
    thousands: str | None

    @staticmethod
    def of(decimal: str | None, thousands: str | None) -> "Notation":
        decimal = decimal or ("," if thousands == "." else None)
        marks = [decimal or ".", *filter(None, [thousands])]
        if any(len(mark) != 1 or mark.isalnum() for mark in marks) or len(set(marks)) < len(marks):
            raise ValueError("--decimal and --thousands each take one mark, and they must differ.")
        return Notation(decimal, thousands)

    def number(self, cell: str) -> float | None:
        if isinstance(cell, Typed):
            return Notation(None, None).number(str(cell))
        cell, decimal = cell.replace("−", "-"), self.decimal or "."
        if self.thousands:
            cell, mark = re.sub(r"\s", " ", cell), re.escape(self.thousands)
            grouped = rf"[+-]?[1-9]\d?\d?({mark}\d\d\d?)*{mark}\d\d\d"
            if self.thousands in cell and not re.fullmatch(grouped, cell.partition(decimal)[0]):
                return None
            cell = cell.replace(self.thousands, "")
        if decimal != ".":
            cell = "" if "." in cell else cell.replace(decimal, ".")
        if not is_plain(cell):
            return None
        # A long integer stays one, so that it is refused rather than rounded.
        return int(whole[1]) if (whole := _LONG_WHOLE.fullmatch(cell)) else float(cell)

    def numbers(
        self, text: Text, cells: list[str], otherwise: str, *, were_whole: bool
    ) -> dict[str, float]:
        parsed = {}
        for cell in cells:
            if (number := self.number(cell)) is None:
                raise text.fault(cell, f"which is not a plain number. {_advice(cell)}{otherwise}")
            parsed[cell] = number
        doubt = not (self.decimal or self.thousands) and _may_mark_thousands(parsed, were_whole)
        if doubt:
            raise text.fault(
                doubt, "where the dot may mark thousands. Pass --thousands . or --decimal ."
            )
        return parsed


def is_plain(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell))


def looks_numeric(cell: str) -> bool:
    return is_plain(cell) or bool(_DRESSED.fullmatch(cell))


def have_units(cells: list[str]) -> bool:
    """Whether they are like "12 kg", and too many to be the names of a few sizes."""
    units = {found[1] if found else None for found in map(_WITH_UNIT.fullmatch, cells)}
    return len(cells) > 5 * len(units) and len(units) <= 3 and None not in units


def _may_mark_thousands(parsed: dict[str, float], were_whole: bool) -> str | None:
    """A cell such as 1.250, if all with a dot are like it and the others are like 987.

    If the column's values `were_whole` in training, no others are needed.
    """
    dotted = [cell for cell in parsed if "." in cell and not isinstance(cell, Typed)]
    if not dotted or not all(map(_THREE_DECIMALS.fullmatch, dotted)):
        return None
    largest = max((abs(number) for cell, number in parsed.items() if "." not in cell), default=0)
    return dotted[0] if were_whole or 10 <= largest < 1000 else None


def _advice(cell: str) -> str:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        return "Pass --thousands , if the comma marks thousands, or else --decimal ,"
    if re.fullmatch(r"[+-]?\d*,\d+([eE][+-]?\d+)?", cell):
        return "For decimal commas, pass --decimal ,"
    if found := re.fullmatch(r"[+-]?\d{1,3}([.,'’\s])\d{2,3}[\d.,'’\s]*", cell):
        mark = " " if found[1].isspace() else found[1]
        return f'For thousands separators, pass --thousands "{mark}", and if need be --decimal'
    if _DRESSED.fullmatch(cell):
        return "Remove the signs around the numbers"
    return "Correct it, or if it means missing, pass it to --na"
