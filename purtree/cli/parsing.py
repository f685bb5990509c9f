"""A column of text as numbers, times or levels. What only nearly fits is refused, never guessed."""

import re
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import final

import numpy as np
from attrs import frozen

from purtree.cli.sheet import Text
from purtree.tree.schema import Label

# Missing in a column that is otherwise numbers or times; in any other they are ordinary levels.
_MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null", "?"}

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_DRESSED_NUMBER = re.compile(
    r"['=\"(+\-−–\s]*([$€£¥₹]|[A-Z]{3} "
    r")?[\s\-−]*[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?([%$€£¥₹元]|[A-Z]{3})?[)\"\-]?"
)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]*\s*([^\d\s.,][^\d]{0,7})")
_THREE_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    (
        rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|\d\d?[- ]{_MONTH}[- "
        rf"]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}|\d{{4}}年\d\d?月\d\d?日)([ T,].*)?"
    ),
    re.IGNORECASE,
)
_DATE_FORMATS = [
    day + time
    for day in (
        "%Y/%m/%d",
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m.%d.%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%d %b %Y",
        "%d-%b-%Y",
        "%b %d, %Y",
    )
    for time in ("", " %H:%M", " %H:%M:%S")
]

Values = list[Label | None]  # one for each of a column's distinct cells


@final
@frozen
class Reader:
    decimal: str | None
    thousands: str | None
    missing: frozenset[str]
    date_format: str | None

    @staticmethod
    def of(given: Namespace) -> "Reader":
        decimal = given.decimal or ("," if given.thousands == "." else None)
        marks = [decimal or ".", *[given.thousands] * bool(given.thousands)]
        if any(len(mark) != 1 or mark.isalnum() for mark in marks) or len(set(marks)) < len(marks):
            raise ValueError("--decimal and --thousands each take one mark, and they must differ.")
        return Reader(decimal, given.thousands, frozenset(["", *given.na]), given.date_format)

    def infer(self, text: Text, otherwise: str) -> Values:
        """By what most of the column looks like. `otherwise` says how to have it read as levels."""
        if self._mostly(text, _DATE.fullmatch) or (
            self.date_format and self._mostly(text, self._is_formatted)
        ):
            with_dots = self.thousands == "." and self._mostly(
                text, lambda cell: self._number(cell) is not None
            )
            if not with_dots:
                return self.times(text, otherwise)
        if self._mostly(
            text, lambda cell: _NUMBER.fullmatch(cell) or _DRESSED_NUMBER.fullmatch(cell)
        ):
            return self.numbers(text, otherwise)
        known = self._known(text)
        if (
            len(known) > 5
            and len({found and found[1] for found in map(_WITH_UNIT.fullmatch, known)}) == 1
            and _WITH_UNIT.fullmatch(known[0])
        ):
            raise text.fault(known[0], f"a number with a unit. Remove the unit{otherwise}")
        return self.levels(text)

    def levels(self, text: Text) -> Values:
        """As they are written. Among numbers, such as codes, the usual words mean missing."""
        known = self._known(text)
        are_codes = known and all(map(_NUMBER.fullmatch, known))
        return [
            None if cell in self.missing or (are_codes and self._is_gap(cell)) else cell
            for cell in text.cells
        ]

    def numbers(self, text: Text, otherwise: str = "") -> Values:
        known = self._known(text)
        parsed = {cell: self._number(cell) for cell in known}
        for cell, number in parsed.items():
            if number is None:
                raise text.fault(cell, f"which is not a plain number. {_advice(cell)}{otherwise}")
        dotted = [cell for cell in known if "." in cell]
        if (
            not (self.decimal or self.thousands)
            and dotted
            and all(map(_THREE_DECIMALS.fullmatch, dotted))
        ):
            plain = [abs(parsed[cell] or 0) for cell in known if "." not in cell]
            if plain and 10 <= max(plain) < 1000:
                raise text.fault(
                    dotted[0], "where the dot may mark thousands. Pass --thousands . or --decimal ."
                )
        sentinels = set(map(self._number, self.missing))  # so that --na -999 covers -999.0
        return [None if number in sentinels else number for number in map(parsed.get, text.cells)]

    def times(self, text: Text, otherwise: str = "") -> Values:
        known = self._known(text)
        formats = [None, self.date_format] if self.date_format else [None, *_DATE_FORMATS]
        readings = {
            form: reading for form in formats if (reading := _all_times(known, form)) is not None
        }
        if not readings:
            best = max(
                formats[::-1],
                key=lambda form: sum(_time(cell, form) is not None for cell in known[:100]),
            )
            cell = next(cell for cell in known if _time(cell, best) is None)
            raise text.fault(
                cell,
                (
                    "which is not a date in a known form. Pass --date-format, "
                    f"such as %d/%m/%y or %m/%d/%y, or --na if it means missing{otherwise}"
                ),
            )
        (first, times), *others = readings.items()
        for cell in known:
            if bool(times[cell].tzinfo) != bool(times[known[0]].tzinfo):
                raise text.fault(
                    cell, "but only some of its times have a zone. Give all one, or none"
                )
        for other, other_times in others:
            for cell in (cell for cell in known if times[cell] != other_times[cell] and first):
                raise text.fault(
                    cell,
                    f"whose day and month are ambiguous. Pass --date-format '{first}' or '{other}'",
                )
        return list(map(times.get, text.cells))

    def truths(self, text: Text) -> Values:
        meaning = {"true": True, "false": False, "1": True, "0": False}
        for cell in self._known(text):
            if cell.lower() not in meaning:
                raise text.fault(
                    cell, "but the tree expects true or false. Correct it, or pass --na"
                )
        return [None if self._is_gap(cell) else meaning[cell.lower()] for cell in text.cells]

    def _is_gap(self, cell: str) -> bool:
        return cell in self.missing or cell.lower() in _MISSING_WORDS

    def _known(self, text: Text) -> list[str]:
        return [cell for cell in text.cells if not self._is_gap(cell)]

    def _mostly(self, text: Text, fits: Callable[[str], object]) -> bool:
        """Half of the rows, or of the distinct cells, judged on the first thousand of those."""
        known = [
            (code, cell) for code, cell in enumerate(text.cells[:1000]) if not self._is_gap(cell)
        ]
        fitting = np.array([bool(fits(cell)) for _, cell in known], dtype=bool)
        rows = np.bincount(text.codes)[[code for code, _ in known]] if known else np.zeros(0)
        return bool(known) and bool(fitting.mean() > 0.5 or 2 * rows[fitting].sum() >= rows.sum())

    def _is_formatted(self, cell: str) -> bool:
        return not _NUMBER.fullmatch(cell) and _time(cell, self.date_format) is not None

    def _number(self, cell: str) -> float | None:
        cell, decimal = cell.replace("−", "-"), self.decimal or "."
        if self.thousands:
            cell = re.sub(r"\s", " ", cell)
            whole = cell.partition(decimal)[0]
            if self.thousands in cell and not re.fullmatch(
                rf"[+-]?[1-9]\d{{0,2}}({re.escape(self.thousands)}\d{{2,3}})*{re.escape(self.thousands)}\d{{3}}",
                whole,
            ):
                return None
            cell = cell.replace(self.thousands, "")
        if decimal != ".":
            cell = "" if "." in cell else cell.replace(decimal, ".")
        if not _NUMBER.fullmatch(cell):
            return None
        # A long integer stays one, so that it is refused rather than rounded.
        return int(cell) if 15 < len(cell) < 400 and cell.lstrip("+-").isdigit() else float(cell)


def _advice(cell: str) -> str:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        return (
            "Pass --thousands , if the comma separates "
            "thousands, or --decimal , if it is a decimal comma"
        )
    if re.fullmatch(r"[+-]?\d*,\d+([eE][+-]?\d+)?", cell):
        return "For decimal commas, pass --decimal ,"
    if found := re.fullmatch(r"[+-]?\d{1,3}([.,'’\s])\d{2,3}[\d.,'’\s]*", cell):
        mark = " " if found[1].isspace() else found[1]
        return (
            "For thousands separators, pass --thousands "
            f'"{mark}", with --decimal if that is not a dot'
        )
    if _DRESSED_NUMBER.fullmatch(cell):
        return "Remove the signs around the numbers"
    return "Correct it, or if it means missing, pass it to --na"


def _time(cell: str, form: str | None) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)
    return None


def _all_times(cells: list[str], form: str | None) -> dict[str, datetime] | None:
    times = {}
    for cell in cells:
        if (moment := _time(cell, form)) is None:
            return None
        times[cell] = moment
    return times
