"""Numbers, tables and results as plain text, and as CSV."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain
from typing import TypeVar, final

import numpy as np

from purtree.support.arrays import Floats

C = TypeVar("C", bound=Sequence[object] | Floats)
MOST_PRINTED, _WIDE = 500, 30


def exact(number: float) -> str:
    """The shortest text that reads back as this very number.

    >>> exact(0.3815), exact(75.0)
    ('0.3815', '75')
    """
    return repr(float(number)).removesuffix(".0")


def brief(number: float, digits: int = 4) -> str:
    """A statistic to a few significant digits, without losing any before the point.

    >>> brief(2.26785714), brief(123456.7), brief(0.000123456)
    ('2.268', '123457', '0.0001235')
    """
    return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"


def digits_for(size: float, spread: float, digits: int) -> int:
    """So many significant digits, and more for numbers that vary little for their size."""
    is_close = 1e-15 * abs(size) < spread < abs(size) / 10
    return min(digits + int(math.log10(abs(size) / spread)) - 1, 15) if is_close else digits


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    for digits in range(2, 17):
        if (text := f"{100 * share:.{digits}g}") != "1e+02" and float(text) != 100:
            return f"{text}%"
    return "100%"


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{brief(number)} {noun if number == 1 else plural or noun + 's'}"


def width(text: str) -> int:
    """The columns that a terminal gives this text: two for a Chinese character."""
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )


class Figure(str):
    """A number that is already written out."""


def table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """Aligned columns: text to the left, numbers to the right."""
    body = list(rows)
    numeric = [
        any(isinstance(row[i], Figure) or not isinstance(row[i], str) for row in body)
        for i in range(len(header))
    ]
    cells = [[c if isinstance(c, str) else brief(c) for c in row] for row in [header, *body]]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, room: int, to_right: bool) -> str:
        gap = " " * (room - width(cell))
        return gap + cell if to_right else cell + gap

    return "\n".join("  ".join(map(padded, row, widths, numeric)).rstrip() for row in cells)


def rate(share: float) -> str:
    """A percentage with the digits that tell rare events apart.

    >>> rate(0.123), rate(0.0204), rate(0.00031), rate(0.5)
    ('12.3%', '2.0%', '0.031%', '50.0%')
    """
    return f"{share:.1%}" if 0.00995 <= share < 0.9995 else percent(share)


def with_separators(text: str, least_digits: int = 4) -> str:
    """Text in which long whole parts of numbers have commas.

    >>> with_separators("1204 of 56789.12345")
    '1,204 of 56,789.12345'
    """
    return re.sub(rf"(?<![\d.])\d{{{least_digits},}}", lambda found: f"{int(found[0]):,}", text)


@final
class ResultTable(dict[str, C]):
    """A dict of columns that prints as a table. Pass it to `pandas.DataFrame` or to polars'.

    `notes` are printed below it, and the columns named in `percentages` are printed as such.
    `printed` holds the columns to print, if those are not just the table's own.
    """

    def __init__(
        self,
        columns: Mapping[str, C],
        notes: Sequence[str] = (),
        percentages: Sequence[str] = (),
        *,
        printed: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        super().__init__(columns)
        self.notes, self.percentages, self._printed = tuple(notes), tuple(percentages), printed

    def _lines(self) -> list[list[str]]:
        shown = ResultTable(self._printed, (), self.percentages) if self._printed else None
        return [list(shown or self), *(shown or self).printed_rows(MOST_PRINTED)]

    def __str__(self) -> str:
        lines = self._lines()
        # A column of long text goes last, where it cannot push the figures apart.
        order = sorted(
            range(len(lines[0])), key=lambda k: any(len(line[k]) > _WIDE for line in lines)
        )
        header, *rows = ([line[k] for k in order] for line in lines)
        return "\n".join([table(header, rows), *self._footer()])

    __repr__ = __str__

    def printed_rows(self, most: int | None = None) -> Iterator[list[str]]:
        """Each row's cells, as they are printed."""
        columns = (printed_cells(self[name][:most], name in self.percentages) for name in self)
        return map(list, zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header, *body = self._lines()
        rows = line("th", header) + "".join(line("td", row) for row in body)
        return f"<table>{rows}</table>{'<br>'.join(map(escape, self._footer()))}"

    def _footer(self) -> list[str]:
        n_left = len(next(iter((self._printed or self).values()), ())) - MOST_PRINTED
        return [*([f"... and {n_left} more."] if n_left > 0 else []), *self.notes]


def printed_cells(column: Sequence[object] | Floats, is_share: bool) -> list[str]:
    """Numbers that vary little for their size get the digits that tell them apart."""
    numbers = np.array([c for c in column if isinstance(c, float | list) and c == c] or [0.0])
    outputs = numbers.reshape(len(numbers), -1).T.tolist()
    digits = [digits_for(max(own), max(own) - min(own), 4) for own in outputs]

    def printed(cell: object) -> str:
        if isinstance(cell, Figure):
            return cell
        if isinstance(cell, list):
            return f"({', '.join(map(brief, cell, digits))})"
        if cell is None or cell != cell:
            return Figure("")
        if isinstance(cell, bool) or not isinstance(cell, int | float):
            return str(cell) if str(cell).isprintable() else repr(cell)
        return Figure(rate(cell) if is_share else brief(cell, digits[0]))

    return list(map(printed, column))


def csv_lines(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Each record without its line ending. A missing value is an empty cell."""
    for row in chain([header], rows):
        csv.writer(line := io.StringIO()).writerow(map(_safe, row))
        yield line.getvalue().removesuffix("\r\n")


def _safe(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str) or not re.match(r"\s*[=+\-@]", cell):
        return cell if cell == cell else None
    is_number = re.fullmatch(r"[+-](\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", cell)
    return cell if is_number or not cell.strip("+-/") else f"'{cell}"  # signs alone compute nothing
