"""A file as named columns of text, or a message that says what stands in the way."""

import re
import unicodedata
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import TypeAlias

import numpy as np
from attrs import evolve, frozen
from toolz import partition_all

from purtree.cli.formats import TITLE, DeclaredLevels, Typed, read_records, remark
from purtree.data.errors import DataError
from purtree.support.arrays import Ints
from purtree.support.checks import suggestion

_Record: TypeAlias = tuple[int, Sequence[str]]  # with its line
_ROWS_AT_ONCE = 1 << 14
_NO_HEADER = "If the file has no header, pass --names"


@frozen(eq=False)
class Text:
    """A column: each row's position among its distinct `cells`, and the row's line in the file."""

    name: str
    cells: list[str]
    codes: Ints
    lines: Ints
    declared: DeclaredLevels | None = None

    def take(self, rows: Ints) -> "Text":
        if len(rows) == len(self.codes):
            return self
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        cells = [self.cells[code] for code in used.tolist()]
        return evolve(self, cells=cells, codes=codes, lines=self.lines[rows])

    def fault(self, cell: str, problem: str) -> DataError:
        line = self.lines[np.argmax(self.codes == self.cells.index(cell))]
        return DataError(f"Column {self.name!r} holds {cell!r:.60} in line {line}, {problem}.")


def read_sheet(given: Namespace) -> dict[str, Text]:
    """The columns, with spaces trimmed and without blank rows and columns."""
    records = read_records(given)
    filled = _without_blanks(records.numbered)
    named = given.names[0].split(",") if len(given.names) == 1 else list(given.names)
    line, header = (0, named) if named else next(filled, (0, []))
    if not header:
        raise DataError(f"{given.file} has only empty cells. Give a header and some rows.")
    names = [cell.strip() for cell in header]
    columns = _columns(_of_width(filled, names, "--names" if named else "the header"), len(names))
    pairs = zip(names, columns, strict=True)
    texts = [evolve(text, name=name, declared=records.declared.get(name)) for name, text in pairs]
    sheet = _named(texts, line)
    if named and all(text.cells[:1] == [name] for name, text in sheet.items()):
        raise DataError("The first row repeats --names. Leave that out, or pass --skip-rows 1.")
    if not named and _is_data(sheet):
        doubt = f"line {line} looks like a row of data, but is read as the header"
        remark(f"Warning: {doubt}. {_NO_HEADER}.")
    return sheet


def find(name: str, sheet: dict[str, Text], hint: str = "") -> str:
    """The column of this name, or the only one that differs from it in case and spacing."""
    if name in sheet:
        return name
    matches = [column for column in sheet if loosely(column) == loosely(name)]
    if len(matches) != 1:
        advice = suggestion(name, sheet)
        causes = f" {TITLE}; for another separator, --sep. {_NO_HEADER}."
        layout = "" if advice.endswith("?") else causes
        raise DataError(f"The file has no column {name!r}{hint}. {advice}{layout}")
    return matches[0]


def loosely(text: str) -> str:
    """Without what differs only in case, spacing or the encoding of a letter."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _without_blanks(records: Iterable[_Record]) -> Iterator[_Record]:
    n_inside = n_since = 0
    for is_blank, run in groupby(records, lambda record: not "".join(record[1]).strip()):
        if is_blank:
            n_since = n_since and n_since + len(list(run))
        else:
            n_inside, n_since = n_inside + max(n_since - 1, 0), 1
            yield from run
    if n_inside:
        remark(f"Left out {n_inside} blank row(s).")


def _of_width(records: Iterable[_Record], names: list[str], source: str) -> Iterator[_Record]:
    """A row may lack only the cells after the last name, and have only empty ones more."""
    width, n_named = len(names), max(n for n, name in enumerate(names, start=1) if name)
    for line, cells in records:
        if len(cells) < n_named or "".join(cells[width:]).strip():
            raise DataError(
                f"The rows are ragged: line {line} has {len(cells)} cells, but {source} has "
                f"{width}. Mend that line, and quote cells that hold the separator. {TITLE}; for "
                f"another separator, --sep."
            )
        yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]


def _columns(records: Iterable[_Record], width: int) -> list[Text]:
    """Coded a piece at a time, so that only distinct cells stay in memory."""
    known: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width)]
    pieces = [np.zeros((width + 1, 0), dtype=np.intp)]
    for piece in partition_all(_ROWS_AT_ONCE, records):
        lines, rows = zip(*piece, strict=True)
        by_column = zip(known, zip(*rows, strict=True), strict=True)
        codes = [list(map(own.__getitem__, cells)) for own, cells in by_column]
        pieces.append(np.array([*codes, lines]))
    table = np.hstack(pieces)

    def trimmed(cells: Iterable[str], codes: Ints) -> Text:
        distinct: dict[str, int] = defaultdict(count().__next__)
        recoded = [distinct[cell if isinstance(cell, Typed) else cell.strip()] for cell in cells]
        return Text("", list(distinct), np.array(recoded, dtype=np.intp)[codes], table[-1])

    return list(map(trimmed, known, table))


def _named(columns: list[Text], header_line: int) -> dict[str, Text]:
    unnamed = [n for n, text in enumerate(columns, start=1) if not text.name and any(text.cells)]
    if unnamed == [1]:
        remark("Left out the first column, which has no name.")
    elif unnamed:
        raise DataError(
            f"Column {unnamed[-1]} has no name in line {header_line}. Name it. {TITLE}. "
            f"{_NO_HEADER}."
        )
    for name, n_uses in Counter(text.name for text in columns if text.name).items():
        if n_uses > 1:
            raise DataError(
                f"The header, line {header_line}, repeats the name {name!r}. Rename one. "
                f"{TITLE}. {_NO_HEADER}."
            )
    return {text.name: text for text in columns if text.name}


def _is_data(sheet: dict[str, Text]) -> bool:
    """Most names are numbers, or cells of their own columns. Numbers that count up are names."""
    numbers = [float(name) for name in sheet if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", name)]
    counts_up = len(numbers) > 1 and (np.diff(numbers) == 1).all()
    n_recurring = sum(name in text.cells and not name[-1].isdigit() for name, text in sheet.items())
    n_alike = n_recurring + (0 if counts_up else len(numbers))
    return bool(2 * n_alike > len(sheet))
