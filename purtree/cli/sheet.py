"""A CSV file as named columns of text, or a message that says what stands in the way."""

import csv
import io
import sys
import unicodedata
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import final

import numpy as np
import pandas as pd
from attrs import frozen

from purtree.data.errors import DataError
from purtree.support.arrays import Ints
from purtree.support.options import check_count, suggestion

_TITLE = "If there are lines above the header, pass --skip-rows N"


@final
@frozen(eq=False)
class Text:
    """A column: each row's position among its distinct `cells`, and the row's line in the file."""

    name: str
    cells: list[str]
    codes: Ints
    lines: Ints

    def take(self, rows: Ints) -> "Text":
        if len(rows) == len(self.codes):
            return self
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Text(
            self.name, [self.cells[code] for code in used.tolist()], codes, self.lines[rows]
        )

    def fault(self, cell: str, problem: str) -> DataError:
        line = self.lines[np.argmax(self.codes == self.cells.index(cell))]
        return DataError(f"Column {self.name!r} holds {cell!r:.60} in line {line}, {problem}.")


def read_sheet(given: Namespace) -> dict[str, Text]:
    """The columns, with spaces trimmed and without blank rows and columns."""
    check_count("--skip-rows", given.skip_rows, 0)
    text = _decoded(given.file, given.encoding).split("\n", given.skip_rows)[-1]
    sep = {r"\t": "\t", "tab": "\t"}.get(given.sep, given.sep) or _separator(text)
    if len(sep) != 1 or sep in '"\n':
        raise ValueError(f"--sep {sep!r} cannot separate cells. Give one character.")
    lines, width = _record_lines(text, sep, given.skip_rows)
    if not text.strip():
        raise DataError(f"{given.file} is empty. Give a header and some rows.")
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=sep,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=sep != " ",
        )
    except pd.errors.ParserError:
        raise DataError(f"Line {lines[-1]} has an unclosed quote. Close it.") from None
    columns = [_trimmed(frame[number], lines) for number in frame]
    is_filled = np.any([np.array(list(map(bool, c.cells)))[c.codes] for c in columns], axis=0)
    if not is_filled.any():
        raise DataError(f"{given.file} has only empty cells. Give a header and some rows.")
    filled = is_filled.nonzero()[0]
    header = filled[0]
    if n_blank := filled[-1] + 1 - header - len(filled):
        remark(f"Left out {n_blank} blank row(s).")
    return _named([(c.cells[c.codes[header]], c.take(filled[1:])) for c in columns], lines[header])


def find(name: str, sheet: dict[str, Text], hint: str = "") -> str:
    """The column of this name, or the only one that differs from it in case and spacing."""
    if name in sheet:
        return name
    matches = [column for column in sheet if loosely(column) == loosely(name)]
    if len(matches) != 1:
        advice = suggestion(name, sheet)
        layout = "" if advice.endswith("?") else f" {_TITLE}; for another separator, --sep."
        raise DataError(f"The file has no column {name!r}{hint}. {advice}{layout}")
    return matches[0]


def loosely(text: str) -> str:
    """Without what differs only in case, spacing or the encoding of a letter."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def _decoded(path: str, encoding: str) -> str:
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    remedy = "Save it as UTF-8 CSV, or pass --encoding, such as gbk, cp1252 or utf-16."
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeError:
        raise DataError(f"{path} is not text in the encoding {encoding}. {remedy}") from None
    except LookupError:
        raise ValueError(
            f"--encoding {encoding} is unknown. Try utf-8, gbk, cp1252 or utf-16."
        ) from None
    if "\0" in text:
        raise DataError(
            f"{path} holds NUL bytes, so it is not text in the encoding {encoding}. {remedy}"
        )
    return text.removeprefix("\ufeff").rstrip("\x1a")


def _separator(text: str) -> str:
    """Only a mark that the header holds can be the separator; the rows decide among several."""
    sample = [line for line in text[:20_000].split("\n", 50)[:50] if line.strip()] or [""]
    marks = [mark for mark in ",;\t|" if mark in sample[0]] or [","]
    if len(marks) == 1:
        return marks[0]
    try:
        return csv.Sniffer().sniff("\n".join(sample), "".join(marks)).delimiter
    except csv.Error:
        raise DataError(f"The separator could be any of {marks}. Pass --sep. {_TITLE}.") from None


def _record_lines(text: str, sep: str, skipped: int) -> tuple[Ints, int]:
    """Each record's line, and the most cells in one. pandas would pad a short row in silence."""
    reader = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=sep != " ")
    lines, line, widest = [], skipped + 1, 1
    n_cells = n_named = 0  # of the header; a row may lack only the cells after the last name
    try:
        for record in reader:
            is_blank = not "".join(record).strip()
            if not is_blank and not n_cells:
                n_cells = len(record)
                n_named = max(n for n, cell in enumerate(record, start=1) if cell.strip())
            if not is_blank and (len(record) < n_named or "".join(record[n_cells:]).strip()):
                raise DataError(
                    f"The rows are ragged: line {line} has {len(record)} cells, but the header "
                    f"has {n_cells}. Mend that line, and quote cells that hold {sep!r}. "
                    f"{_TITLE}; for another separator, --sep."
                )
            lines.append(line)
            widest, line = max(widest, len(record)), skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"Line {line} cannot be read ({error}). Look for an unclosed quote."
        ) from None
    return np.array(lines), widest


def _trimmed(cells: "pd.Series", lines: Ints) -> Text:
    codes, distinct = pd.factorize(cells)
    recoded, trimmed = pd.factorize(np.array([cell.strip() for cell in distinct], dtype=object))
    return Text("", trimmed.tolist(), recoded[codes], lines)


def _named(columns: list[tuple[str, Text]], header_line: int) -> dict[str, Text]:
    unnamed = [
        number
        for number, (name, text) in enumerate(columns, start=1)
        if not name and any(text.cells)
    ]
    if unnamed == [1]:
        remark("Left out the first column, which has no name.")
    elif unnamed:
        raise DataError(
            f"Column {unnamed[-1]} has no name in line {header_line}. Name it. {_TITLE}."
        )
    for name, count in Counter(name for name, _ in columns if name).items():
        if count > 1:
            raise DataError(
                f"The header, line {header_line}, repeats the name {name!r}. Rename one. {_TITLE}."
            )
    return {name: Text(name, text.cells, text.codes, text.lines) for name, text in columns if name}
