"""The columns of the page's tables: each with a heading, a meaning, and its cells."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import frozen

from purtree.export.html.words import Json, Words
from purtree.support.layout import Figure, brief, printed_cells, with_separators


@frozen
class PageColumn:
    """`values` holds one list of figures, or two for a range, and `texts` the printed cells."""

    key: str
    spec: Json  # its entry in words.toml
    heading: str
    meaning: str
    values: list[Sequence[Any]]
    texts: list[str]

    def number(self, line: int) -> float:
        """What a line is sorted by: NaN for a cell that is empty, or is text."""
        value = self.values[0][line]
        return float(value) if isinstance(value, int | float) else math.nan


def columns_of(specs: Json, figures: Json, words: Words) -> Iterator[PageColumn]:
    """The columns whose figures are there. A dict of figures gives a column for each name."""
    for key, spec in specs.items():
        ends = [figures.get(name) for name in spec.get("ends", [key])]
        if None in ends:
            continue
        by_name: Json = {words.names["target"]: ends}
        if isinstance(ends[0], dict):
            by_name = {name: [values] for name, values in ends[0].items()}
        for name, values in by_name.items():
            texts = list(map(_cell, *(_texts(end, spec.get("style")) for end in values)))
            heading = words.fill(spec["heading"], name=name)
            yield PageColumn(key, spec, heading, words.fill(spec["meaning"]), values, texts)


def _texts(values: Sequence[Any], style: str | None) -> list[str]:
    if style == "times":
        return ["" if v is None or not math.isfinite(v) else f"{brief(v, 3)}×" for v in values]
    cells = printed_cells(values, style == "share")
    return [with_separators(cell) if isinstance(cell, Figure) else cell for cell in cells]


def _cell(low: str, high: str | None = None) -> str:
    """One figure, or a range."""
    if not low or high in (None, low):
        return low
    return f"{low} to {high}" if high else f"{low} or more"
