"""Rows of cells as named columns, or a message that says what stands in the way."""

import re
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, dropwhile, groupby, islice
from typing import TypeAlias

import numpy as np
from toolz import partition_all

from purtree.cli.columns import NO_HEADER, SINGLE_QUOTES, TITLE, FileColumn, Stored, loosely, remark
from purtree.data.errors import DataError
from purtree.support.arrays import Ints
from purtree.support.layout import counted

Record: TypeAlias = tuple[int, Sequence[object]]  # a row, with its line in the file
_ROWS_AT_ONCE, _LAST_HEADER_ROW = 1 << 14, 100


def read_grid(records: Iterable[Record], given: Namespace, expected: list[str]) -> list[FileColumn]:
    """The columns, with spaces trimmed and without blank rows and columns."""
    filled = _without_blanks(records)
    if not (head := list(islice(filled, _LAST_HEADER_ROW))):
        raise DataError(f"{given.file} has only empty cells. Give a header and some rows.")
    named = split_names(given)
    n_above = -1 if named else header_among([cells for _, cells in head], expected)
    line, header = (0, named) if named else head[n_above]
    names, below = [str(_trimmed(cell)) for cell in header], chain(head[n_above + 1 :], filled)
    if named and list(map(_trimmed, head[0][1])) == names:
        raise DataError("The first row repeats --names. Leave that out, or pass --skip-rows 1.")
    # A header whose cells are merged downwards fills several rows.
    rows = dropwhile(lambda record: record[1] == header, below)
    rows_of_width = _of_width(rows, names, "--names" if named else "the header")
    columns = _named(coded(rows_of_width, names), line)
    if not named and _is_data(columns):
        doubt = f"line {line} looks like a row of data, but is read as the header"
        if n_above:
            raise DataError(f"No header was found: {doubt}. Check --target. {TITLE}. {NO_HEADER}.")
        remark(f"Warning: {doubt}. {NO_HEADER}.")
    if n_above > 0:
        remark(f"Left out {counted(n_above, 'row')} above the header, which is line {line}.")
    return columns


def split_names(given: Namespace) -> list[str]:
    return list(given.names[0].split(",") if len(given.names) == 1 else given.names)


def header_among(rows: Sequence[Sequence[object]], names: Sequence[str]) -> int:
    """The first row that holds the most of these names. A lone cell is likelier to be a title."""
    head = rows[:_LAST_HEADER_ROW]
    ranks = [(n_held(row, names), len(set(row) - {""}) > 1) for row in head]
    return ranks.index(max(ranks))


def n_held(row: Sequence[object], names: Sequence[str]) -> int:
    cells = {loosely(_trimmed(cell)).strip("'") for cell in row}
    return len(cells.intersection(loosely(name).strip("'") for name in names))


def fits(row: Sequence[object], header: Sequence[object]) -> bool:
    """A row may lack only the cells after the last name, and have only empty ones more."""
    return len(row) == len(header) or _is_blank([*row[len(header) :], *header[len(row) :]])


def coded(records: Iterable[Record], names: Sequence[str]) -> list[FileColumn]:
    """Coded a piece at a time, so that only distinct cells stay in memory."""
    known: list[dict[object, int]] = [defaultdict(count().__next__) for _ in names]
    pieces = [np.zeros((len(names) + 1, 0), dtype=np.intp)]
    for piece in partition_all(_ROWS_AT_ONCE, records):
        lines, rows = zip(*piece, strict=True)
        by_column = zip(known, zip(*rows, strict=True), strict=True)
        codes = [list(map(own.__getitem__, cells)) for own, cells in by_column]
        pieces.append(np.array([*codes, lines]))
    table = np.hstack(pieces)

    def column(name: str, cells: Iterable[object], codes: Ints) -> FileColumn:
        distinct: dict[str, int] = defaultdict(count().__next__)
        recoded = [distinct[_trimmed(cell)] for cell in cells]
        return FileColumn(name, list(distinct), np.array(recoded, dtype=np.intp)[codes], table[-1])

    return list(map(column, names, known, table))


def _trimmed(cell: object) -> str:
    return cell.strip() if isinstance(cell, str) else Stored.of(cell)


def _is_blank(cells: Iterable[object]) -> bool:
    return not any(map(_trimmed, cells))


def _without_blanks(records: Iterable[Record]) -> Iterator[Record]:
    n_inside = n_since = 0
    for is_blank, run in groupby(records, lambda record: _is_blank(record[1])):
        if is_blank:
            n_since = n_since and n_since + sum(1 for _ in run)
        else:
            n_inside, n_since = n_inside + max(n_since - 1, 0), 1
            yield from run
    if n_inside:
        remark(f"Left out {n_inside} blank row(s).")


def _of_width(records: Iterable[Record], names: list[str], source: str) -> Iterator[Record]:
    width = len(names)
    for line, cells in records:
        if not fits(cells, names):
            remedy = "Mend that line, and quote cells that hold the separator"
            remedy = SINGLE_QUOTES if any(str(cell)[:1] == "'" for cell in cells) else remedy
            raise DataError(
                f"The rows are ragged: line {line} has {len(cells)} cells, but {source} has "
                f"{width}. {remedy}. {TITLE}; for another separator, --sep."
            )
        yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]


def _named(columns: list[FileColumn], header_line: int) -> list[FileColumn]:
    unnamed = [n for n, each in enumerate(columns, start=1) if not each.name and any(each.cells)]
    if unnamed == [1]:
        remark("Left out the first column, which has no name.")
    elif unnamed:
        raise DataError(
            f"Column {unnamed[-1]} has no name in line {header_line}. Name it. {TITLE}. "
            f"{NO_HEADER}."
        )
    for name, n_uses in Counter(column.name for column in columns if column.name).items():
        if n_uses > 1:
            raise DataError(
                f"The header, line {header_line}, repeats the name {name!r}. Rename one. "
                f"{TITLE}. {NO_HEADER}."
            )
    return [column for column in columns if column.name]


def _is_data(columns: list[FileColumn]) -> bool:
    """Most names are numbers, or cells of their own columns. Numbers that count up are names."""
    numbers = [float(c.name) for c in columns if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", c.name)]
    counts_up = len(numbers) > 1 and (np.diff(numbers) == 1).all()
    n_recurring = sum(c.name in c.cells and not c.name[-1].isdigit() for c in columns)
    return bool(2 * (n_recurring + (0 if counts_up else len(numbers))) > len(columns))
