"""Numbers and tables as plain text."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence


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
