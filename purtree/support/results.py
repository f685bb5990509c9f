"""A result with a row for each of some things."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TypeVar, final

import numpy as np

from purtree.support import layout
from purtree.support.arrays import Floats

C = TypeVar("C", bound=Sequence[object] | Floats)
_MOST_PRINTED, _WIDE = 500, 30


@final
class ResultTable(dict[str, C]):
    """A dict of columns that prints as a table. Pass it to `pandas.DataFrame` or to polars'.

    `notes` are printed below it, and the columns named in `percentages` are printed as such.
    """

    def __init__(
        self, columns: Mapping[str, C], notes: Sequence[str] = (), percentages: Sequence[str] = ()
    ) -> None:
        super().__init__(columns)
        self.notes, self.percentages = tuple(notes), tuple(percentages)

    def __str__(self) -> str:
        lines = [list(self), *self.printed_rows(_MOST_PRINTED)]
        # A column of long text goes last, where it cannot push the figures apart.
        order = sorted(range(len(self)), key=lambda k: any(len(line[k]) > _WIDE for line in lines))
        header, *rows = ([line[k] for k in order] for line in lines)
        return "\n".join([layout.table(header, rows), *self._footer()])

    __repr__ = __str__

    def printed_rows(self, most: int | None = None) -> Iterator[list[str]]:
        """Each row's cells, as they are printed."""
        columns = (_printed(self[name][:most], name in self.percentages) for name in self)
        return map(list, zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        rows = "".join(line("td", row) for row in self.printed_rows(_MOST_PRINTED))
        return f"<table>{line('th', self)}{rows}</table>{'<br>'.join(map(escape, self._footer()))}"

    def _footer(self) -> list[str]:
        n_left = len(next(iter(self.values()), ())) - _MOST_PRINTED
        return [*[f"... and {n_left} more."] * (n_left > 0), *self.notes]


def _printed(column: Sequence[object] | Floats, is_share: bool) -> list[str]:
    """Numbers that vary little for their size get the digits that tell them apart."""
    numbers = np.array([c for c in column if isinstance(c, float | list) and c == c] or [0.0])
    outputs = numbers.reshape(len(numbers), -1).T.tolist()
    digits = [layout.digits_for(max(own), max(own) - min(own), 4) for own in outputs]

    def printed(cell: object) -> str:
        if isinstance(cell, list):
            return f"({', '.join(map(layout.brief, cell, digits))})"
        if cell is None or cell != cell:
            return layout.Figure("")
        if isinstance(cell, bool) or not isinstance(cell, int | float):
            return str(cell) if str(cell).isprintable() else repr(cell)
        return layout.Figure(layout.rate(cell) if is_share else layout.brief(cell, digits[0]))

    return list(map(printed, column))
