"""A column of text as numbers, times or levels. What only nearly fits is refused, never guessed."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import final

import numpy as np
from attrs import frozen

from purtree.cli import dates, numerals
from purtree.cli.sheet import Text
from purtree.data.scalars import family_of_column
from purtree.tree.schema import Column, Label

# Missing in a column that is otherwise numbers or times; in any other they are ordinary levels.
_MISSING_WORDS = {"na", "n/a", "#n/a", "nan", "null", "?"}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}

Values = list[Label | None]  # one for each of a column's distinct cells


@final
@frozen
class Reader:
    """Where a method takes `otherwise`, that says how to have the column read as levels."""

    notation: numerals.Notation
    missing: frozenset[str]
    date_format: str | None

    @staticmethod
    def of(given: Namespace) -> "Reader":
        notation = numerals.Notation.of(given.decimal, given.thousands)
        return Reader(notation, frozenset(["", *given.na]), given.date_format)

    def infer(self, text: Text, otherwise: str) -> Values:
        """By what most of the column looks like."""
        if self._mostly(text, lambda cell: dates.looks_like_a_date(cell, self.date_format)):
            return self.times(text, otherwise)
        if self._mostly(text, numerals.looks_numeric):
            return self.numbers(text, otherwise)
        if numerals.have_units(known := self._known(text)):
            raise text.fault(known[0], f"a number with a unit. Remove the unit{otherwise}")
        return self.levels(text)

    def levels(self, text: Text, trained_on: Sequence[Label] = ()) -> Values:
        """As they are written. Among numbers, such as codes, the usual words mean missing."""
        known = list(map(str, trained_on)) or self._known(text)
        are_codes = known and all(map(numerals.is_plain, known))
        is_missing = self._is_gap if are_codes else self.missing.__contains__
        return [None if is_missing(cell) else cell for cell in text.cells]

    def as_trained(self, text: Text, column: Column) -> Values:
        """By a saved tree's column, so that no cell's meaning hangs on the others."""
        match family_of_column(column):
            case "text" | None:
                return self.levels(text, column.levels)
            case "booleans":
                return self.truths(text)
            case "numbers":
                return self.numbers(text, were_whole=column.kind == "integer")
        return self.times(text)

    def numbers(self, text: Text, otherwise: str = "", *, were_whole: bool = False) -> Values:
        parsed = self.notation.numbers(text, self._known(text), otherwise, were_whole=were_whole)
        sentinels = set(map(self.notation.number, self.missing))  # --na -999 covers -999.0
        return [None if number in sentinels else number for number in map(parsed.get, text.cells)]

    def times(self, text: Text, otherwise: str = "") -> Values:
        parsed = dates.times(text, self._known(text), self.date_format, otherwise)
        return list(map(parsed.get, text.cells))

    def truths(self, text: Text) -> Values:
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
