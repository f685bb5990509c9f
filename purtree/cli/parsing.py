"""A column as numbers, times or levels. Text that only nearly fits is refused, never guessed."""

import re
from argparse import Namespace
from collections.abc import Callable

import numpy as np
from attrs import frozen

from purtree.cli.columns import MIDNIGHT, SINGLE_QUOTES, FileColumn, Stored
from purtree.cli.dates import looks_like_a_date, times
from purtree.data.scalars import family, family_of_column
from purtree.support.layout import exact
from purtree.tree.schema import Column, Label

_PLAIN = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_DRESSED = re.compile(
    r"""
    ['="(+\-−–\s]*+ ([A-Z]{0,2}[$€£¥₹] | [A-Z]{3}\s)? [\s\-−]*  # signs, brackets, a currency
    [.,]? \d [\d.,'’\s]* ([eE][+-]?\d+)?                         # digits with any separators
    ([%$€£¥₹元] | [A-Z]{3})? [)"\-]?
    """,
    re.VERBOSE,
)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s*([^\d\s.,][^\d]{0,7})")
_LONG_WHOLE = re.compile(r"([+-]?\d{16,400})(\.0*)?")
_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
# Missing in a column that is otherwise numbers or times; in any other they are ordinary levels.
_MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null", "?"}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False}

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
        if isinstance(cell, Stored):  # no mark applies to it
            return cell.value if type(cell.value) in (int, float) else None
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
        self, column: FileColumn, cells: list[str], otherwise: str, were_whole: bool
    ) -> dict[str, float]:
        parsed = {}
        for cell in cells:
            if (number := self.number(cell)) is None:
                raise column.fault(cell, f"which is not a plain number. {_advice(cell)}{otherwise}")
            parsed[cell] = number
        doubt = not (self.decimal or self.thousands) and _may_mark_thousands(parsed, were_whole)
        if doubt:
            raise column.fault(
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
    dotted = [cell for cell in parsed if "." in cell and not isinstance(cell, Stored)]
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
    if cell.startswith("'") and cell.endswith("'"):
        return SINGLE_QUOTES
    if _DRESSED.fullmatch(cell):
        return "Remove the signs around the numbers"
    return "Correct it, or if it means missing, pass it to --na"


@frozen
class Reader:
    """Where a method takes `otherwise`, that says how to have the column read as levels."""

    notation: Notation
    na: frozenset[str]
    date_format: str | None

    @staticmethod
    def of(given: Namespace) -> "Reader":
        notation = Notation.of(given.decimal, given.thousands)
        na = frozenset([*given.na, *(word.removesuffix(MIDNIGHT) for word in given.na)])
        return Reader(notation, na, given.date_format)

    def infer(self, column: FileColumn, otherwise: str) -> Parsed:
        """By the type that the file states, or else by what most of the column looks like."""
        if stated := self._stated(column):
            return self._values(column, stated)
        for cell in column.cells:
            if type(cell) is Stored and not isinstance(cell.value, Label):
                kind = f"of the unsupported type {type(cell.value).__name__}"
                raise column.fault(cell, f"{kind}. Convert it, or pass --ignore{otherwise}")
        if self._mostly(column, lambda cell: looks_like_a_date(cell, self.date_format)):
            return self.times(column, otherwise)
        if self._mostly(column, looks_numeric):
            return self.numbers(column, otherwise)
        if have_units(known := self._known(column)):
            raise column.fault(known[0], f"a number with a unit. Remove the unit{otherwise}")
        return self.levels(column)

    def levels(self, column: FileColumn) -> Parsed:
        """With the type that the file states, or else as they are written."""
        if stated := self._stated(column):
            return self._values(column, stated)
        return self._written(column.cells, self._known(column))

    def as_trained(self, column: FileColumn, trained: Column) -> Parsed:
        """By a saved tree's column, so that no cell's meaning hangs on the others."""
        if (wanted := family_of_column(trained)) is None or wanted == "text":
            levels = list(map(str, trained.levels))
            return self._written(_respelled(column.cells, levels), levels or self._known(column))
        stated = self._stated(column)
        if (wanted, stated) == ("numbers", "booleans"):  # the library takes them for 0 and 1
            return self._values(column, "booleans")
        if wanted == "numbers":
            return self.numbers(column, were_whole=trained.kind == "integer")
        if wanted == "booleans":
            return self.truths(column.as_text())
        return self._values(column, wanted) if stated == wanted else self.times(column)

    def numbers(self, column: FileColumn, otherwise: str = "", were_whole: bool = False) -> Parsed:
        column = column.as_text() if column.holds_text else column
        parsed = self.notation.numbers(column, self._known(column), otherwise, were_whole)
        sentinels = set(map(self.notation.number, self.na))  # --na -999 covers -999.0
        return [None if found in sentinels else found for found in map(parsed.get, column.cells)]

    def times(self, column: FileColumn, otherwise: str = "") -> Parsed:
        column = column.as_text()
        parsed = times(column, self._known(column), self.date_format, otherwise)
        return list(map(parsed.get, column.cells))

    def truths(self, column: FileColumn) -> Parsed:
        for cell in self._known(column):
            if cell.lower() not in _TRUTHS:
                raise column.fault(cell, "where true or false is due. Correct it, or pass --na")
        return [None if self._is_gap(cell) else _TRUTHS[cell.lower()] for cell in column.cells]

    def _stated(self, column: FileColumn) -> str | None:
        """The family of the column's values, if the file states one for them all."""
        if Stored not in map(type, column.cells):
            return None
        values = (getattr(cell, "value", None) for cell in self._known(column))
        families = {family(value) if isinstance(value, Label) else None for value in values}
        return families.pop() if len(families) == 1 else None

    def _values(self, column: FileColumn, stated: str) -> Parsed:
        if stated == "numbers":
            return self.numbers(column)
        return [c.value if type(c) is Stored and c not in self.na else None for c in column.cells]

    def _written(self, cells: list[str], levels: list[str]) -> Parsed:
        """Among levels that are numbers, such as codes, the usual words mean missing."""
        is_missing = self._is_gap if levels and all(map(is_plain, levels)) else self._is_na
        return [None if is_missing(cell) else str(cell) for cell in cells]

    def _is_na(self, cell: str) -> bool:
        return cell in self.na or not (cell or isinstance(cell, Stored))

    def _is_gap(self, cell: str) -> bool:
        return self._is_na(cell) or (type(cell) is str and cell.lower() in _MISSING_WORDS)

    def _known(self, column: FileColumn) -> list[str]:
        return [cell for cell in column.cells if not self._is_gap(cell)]

    def _mostly(self, column: FileColumn, fits: Callable[[str], bool]) -> bool:
        """Half of the rows, or most distinct cells, judged on the first thousand of those."""
        codes = [code for code, cell in enumerate(column.cells[:1000]) if not self._is_gap(cell)]
        if not codes:
            return False
        fitting = np.array([fits(column.cells[code]) for code in codes])
        rows = np.bincount(column.codes)[codes]
        return bool(fitting.mean() > 0.5 or 2 * rows[fitting].sum() >= rows.sum())


def _respelled(cells: list[str], levels: list[str]) -> list[str]:
    """Each cell as the tree spells that level. It may have been fitted from another format."""

    def key(text: str) -> str:
        """The same for TRUE and true, for 1.0 and 1, and for a date and its midnight."""
        text = text.lower() if text.lower() in ("true", "false") else text
        return re.sub(rf"(?<=\d)(\.0|{MIDNIGHT})$", "", text.strip())

    known, by_key = set(levels), {key(level): level for level in levels}

    def level(cell: str) -> str:
        # A tree from an earlier release has b'north' for bytes, and 0.10000000149 for a float32.
        spellings = [key(cell), repr(cell.encode())]
        if isinstance(cell, Stored) and type(cell.value) is float and abs(cell.value) < 1e38:
            spellings.append(exact(float(np.float32(cell.value))))
        return next((by_key[each] for each in spellings if each in by_key), cell.strip())

    return [cell if cell in known else level(cell) for cell in cells]
