"""Tables as CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain


def csv_lines(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Each record without its line ending. A missing value is an empty cell."""
    for row in chain([header], rows):
        csv.writer(line := io.StringIO()).writerow(map(_safe, row))
        yield line.getvalue().removesuffix("\r\n")


def _safe(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str) or not re.match(r"\s*[=+\-@]", cell):
        return cell if cell == cell else None
    return cell if re.fullmatch(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", cell) else f"'{cell}"
