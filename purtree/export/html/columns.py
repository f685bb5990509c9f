"""The columns of the page's tables: each with a heading, a meaning, and its cells."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import frozen

from purtree.export.html.words import Json, Words
from purtree.support.layout import Figure, brief, csv_lines, printed_cells, with_separators

# What a spreadsheet would take for a number, a date, a time or a truth value.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOT_KEPT_AS_TEXT = re.compile(
    rf"(?i)\s*(true|false)\s*|(?=.*\d)(\W|\d|[et]|[ap]m|({_MONTH})[a-z]*+)+"
)


@frozen
class Column:
    """`values` holds one list of figures, or two for a range, and `texts` the printed cells."""

    key: str
    heading: str
    meaning: str
    values: list[Sequence[Any]]
    texts: list[str]
    on_card: str  # how the picture words the figure, if it shows it

    def number(self, row: int) -> float:
        """What the row is sorted by: NaN for a cell that is empty, or is text."""
        value = self.values[0][row]
        return float(value) if isinstance(value, int | float) else math.nan


def columns_of(specs: Json, found: Json, words: Words) -> Iterator[Column]:
    """The columns whose figures were `found`. A dict of figures gives a column for each name."""
    for key, spec in specs.items():
        sources = [found.get(name) for name in spec.get("ends", [key])]
        if None in sources:
            continue
        named = sources[0] if isinstance(sources[0], dict) else {words.names["target"]: None}
        for name, own in named.items():
            values: list[Any] = sources if own is None else [own]
            ends = zip(*(_texts(each, spec.get("style")) for each in values), strict=True)
            texts = [both[0] and " to ".join(dict.fromkeys(both)) for both in ends]
            heading, meaning = (
                words.fill(spec[part], name=name) for part in ("heading", "meaning")
            )
            yield Column(key, heading, meaning, values, texts, spec.get("on_card", ""))


def _texts(values: Sequence[Any], style: str | None) -> list[str]:
    if style == "times":
        return ["" if v is None or not math.isfinite(v) else f"{brief(v, 3)}×" for v in values]
    cells = printed_cells(values, style == "share")
    return [with_separators(cell) if isinstance(cell, Figure) else cell for cell in cells]


def as_csv(columns: Iterable[Column], n_rows: int) -> list[str]:
    """The first rows' figures with all their digits, and a column for each end of a range."""
    listed = [
        (column.heading + end, map(_kept_as_text, values[:n_rows]))
        for column in columns
        for end, values in zip(
            [""] if len(column.values) == 1 else [", from", ", to"], column.values, strict=True
        )
    ]
    headings, cells = zip(*listed, strict=True)
    return list(csv_lines(headings, zip(*cells, strict=True)))


def _kept_as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NOT_KEPT_AS_TEXT.fullmatch(cell) else cell
