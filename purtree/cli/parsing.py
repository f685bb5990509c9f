"""A column of text as numbers, times or levels. What only nearly fits is refused, never guessed."""

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from datetime import datetime

import numpy as np
from attrs import frozen

from purtree.cli.formats import Typed
from purtree.cli.sheet import Text
from purtree.data.scalars import family_of_column
from purtree.tree.schema import Column, Label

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
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SHAPES = [
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d\d?\d?",
    rf"{_MONTH} \d\d?,? \d\d\d\d",
    r"\d{4}年\d\d?月\d\d?日",
]
_DATE = re.compile(f"({'|'.join(_SHAPES)})([ T,].*)?", re.IGNORECASE)
_DAYS = [
    *(order.replace("/", mark) for order in ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y") for mark in "/-."),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y"),
]
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S")]
_BELOW_A_MICROSECOND = re.compile(r"[.,]\d{6}0*[1-9]")
_ISO = None  # as a format
# Missing in a column that is otherwise numbers or times; in any other they are ordinary levels.
_MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null", "?"}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}

Parsed = list[Label | None]  # one for each of a column's distinct cells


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


def looks_like_a_date(cell: str, given_format: str | None) -> bool:
    if given_format and not cell.isdigit() and _time(cell, given_format):
        return True
    return bool(_DATE.fullmatch(cell))


def times(
    text: Text, cells: list[str], given_format: str | None, otherwise: str
) -> dict[str, datetime]:
    """By the one reading that fits every cell."""
    formats = [given_format] if given_format else _FORMATS
    found = _all_times(cells, _ISO) if not given_format else None
    if found is None:
        found = _only_reading(text, cells, [*formats, _ISO], otherwise)
    for cell in cells:
        if _BELOW_A_MICROSECOND.search(cell):  # Python would drop those digits
            raise text.fault(cell, "which cannot be compared exactly. Round it to microseconds")
        if bool(found[cell].tzinfo) != bool(found[cells[0]].tzinfo):
            raise text.fault(cell, "but only some of its times have a zone. Give all one, or none")
    return found


def _only_reading(
    text: Text, cells: list[str], formats: list[str | None], otherwise: str
) -> dict[str, datetime]:
    readings = [(form, found) for form in formats if (found := _all_times(cells, form)) is not None]
    if not readings:
        best = max(formats, key=lambda form: sum(bool(_time(cell, form)) for cell in cells[:100]))
        misfit = next(cell for cell in cells if _time(cell, best) is None)
        remedy = "Pass --date-format, such as %d/%m/%y or %m/%d/%y, or --na if it means missing"
        raise text.fault(misfit, f"which is not a date in a known form. {remedy}{otherwise}")
    (first, found), *others = readings
    for other, rival in others:
        for cell in cells:
            if other is not _ISO and found[cell] != rival[cell]:
                remedy = f"Pass --date-format '{first}' or '{other}'"
                raise text.fault(cell, f"whose day and month are ambiguous. {remedy}")
    return found


def _time(cell: str, form: str | None) -> datetime | None:
    try:
        return datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)
    except (ValueError, re.error):
        return None


def _all_times(cells: list[str], form: str | None) -> dict[str, datetime] | None:
    found = {}
    for cell in cells:
        if (moment := _time(cell, form)) is None:
            return None
        found[cell] = moment
    return found


@frozen
class Reader:
    """Where a method takes `otherwise`, that says how to have the column read as levels."""

    notation: Notation
    missing: frozenset[str]
    date_format: str | None

    @staticmethod
    def of(given: Namespace) -> "Reader":
        notation = Notation.of(given.decimal, given.thousands)
        return Reader(notation, frozenset(["", *given.na]), given.date_format)

    def infer(self, text: Text, otherwise: str) -> Parsed:
        """By what most of the column looks like."""
        if self._mostly(text, lambda cell: looks_like_a_date(cell, self.date_format)):
            return self.times(text, otherwise)
        if self._mostly(text, looks_numeric):
            return self.numbers(text, otherwise)
        if have_units(known := self._known(text)):
            raise text.fault(known[0], f"a number with a unit. Remove the unit{otherwise}")
        return self.levels(text)

    def levels(self, text: Text, trained_on: Sequence[Label] = ()) -> Parsed:
        """As they are written. Among numbers, such as codes, the usual words mean missing."""
        known = list(map(str, trained_on)) or self._known(text)
        are_codes = known and all(map(is_plain, known))
        is_missing = self._is_gap if are_codes else self.missing.__contains__
        return [None if is_missing(cell) else cell for cell in text.cells]

    def as_trained(self, text: Text, column: Column) -> Parsed:
        """By a saved tree's column, so that no cell's meaning hangs on the others."""
        match family_of_column(column):
            case "text" | None:
                return self.levels(text, column.levels)
            case "booleans":
                return self.truths(text)
            case "numbers":
                return self.numbers(text, were_whole=column.kind == "integer")
        return self.times(text)

    def numbers(self, text: Text, otherwise: str = "", *, were_whole: bool = False) -> Parsed:
        parsed = self.notation.numbers(text, self._known(text), otherwise, were_whole=were_whole)
        sentinels = set(map(self.notation.number, self.missing))  # --na -999 covers -999.0
        return [None if number in sentinels else number for number in map(parsed.get, text.cells)]

    def times(self, text: Text, otherwise: str = "") -> Parsed:
        parsed = times(text, self._known(text), self.date_format, otherwise)
        return list(map(parsed.get, text.cells))

    def truths(self, text: Text) -> Parsed:
        for cell in self._known(text):
            if cell.lower() not in _TRUTHS:
                raise text.fault(cell, "where true or false is due. Correct it, or pass --na")
        return [None if self._is_gap(cell) else _TRUTHS[cell.lower()] for cell in text.cells]

    def _is_gap(self, cell: str) -> bool:
        return cell in self.missing or cell.lower() in _MISSING_WORDS

    def _known(self, text: Text) -> list[str]:
        return [cell for cell in text.cells if not self._is_gap(cell)]

    def _mostly(self, text: Text, fits: Callable[[str], bool]) -> bool:
        """Half of the rows, or most distinct cells, judged on the first thousand of those."""
        codes = [code for code, cell in enumerate(text.cells[:1000]) if not self._is_gap(cell)]
        if not codes:
            return False
        fitting = np.array([fits(text.cells[code]) for code in codes])
        rows = np.bincount(text.codes)[codes]
        return bool(fitting.mean() > 0.5 or 2 * rows[fitting].sum() >= rows.sum())
