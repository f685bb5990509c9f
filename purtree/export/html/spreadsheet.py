"""The table of segments as CSV, with all its digits."""

import re
from collections.abc import Iterable

from purtree.export.html.sheet import Sheet
from purtree.support.layout import csv_lines

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|[ety]|ust|t?ember|ober)?+"
# What a spreadsheet would take for a truth value, a number, a date or a time.
_CONVERTED = re.compile(rf"(?i)\s*(true|false)\s*|(?=.*\d)({_MONTH}|[\W\det]|[ap]m)+")


def segments_csv(sheet: Sheet) -> list[str]:
    """Each end of a range gets a column."""
    has_text_labels = any(isinstance(label, str) for label in sheet.tree.classes)
    headings, cells = list[str](), list[Iterable[object]]()
    for column in sheet.columns:
        suffixes = [""] if len(column.values) == 1 else [", from", ", to"]
        headings += [column.heading + suffix for suffix in suffixes]
        cells += [values[: sheet.n_segments] for values in column.values]
        if has_text_labels and column.key == "prediction":
            cells[-1] = [f"'{k}" if _CONVERTED.fullmatch(str(k)) else k for k in cells[-1]]
    return list(csv_lines(headings, zip(*cells, strict=True)))
