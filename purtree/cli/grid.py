"""Rows of cells as named columns, or a message that says what stands in the way."""

import re
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, dropwhile, islice
from typing import TypeAlias

import numpy as np
from toolz import partition_all

from purtree.cli.columns import NO_HEADER, SINGLE_QUOTES, TITLE, FileColumn, Stored, loosely, remark
from purtree.data.errors import DataError
from purtree.support.arrays import Ints
from purtree.support.layout import counted

Record: TypeAlias = tuple[int, Sequence[str]]  # a row, with its line in the file
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|合计|总计):?", re.IGNORECASE)
_ROWS_AT_ONCE, _LAST_HEADER_ROW = 1 << 14, 100


def read_grid(records: Iterable[Record], given: Namespace, expected: list[str]) -> list[FileColumn]:
    """The columns, with spaces trimmed and without blank rows and columns."""
    filled = _without_blanks(records)
    if not (head := list(islice(filled, _LAST_HEADER_ROW))):
        raise DataError(f"{given.file} has only empty cells. Give a header and some rows.")
    if names := [name.strip() for name in split_names(given)]:
        if list(map(_trimmed, head[0][1])) == names:
            raise DataError("The first row repeats --names. Leave that out, or pass --skip-rows 1.")
        return _columns(chain(head, filled), names, "--names")

    n_above = header_among([cells for _, cells in head], expected)
    line, header = head[n_above]
    # A header whose cells are merged downwards fills several rows.
    rows = dropwhile(lambda record: record[1] == header, chain(head[n_above:], filled))
    columns = _columns(rows, [cell.strip() for cell in header], f"the header (line {line})")
    n_as_full = sum(_n_filled(cells) >= _n_filled(header) > 2 for _, cells in head[:n_above])
    if n_as_full > 2 or (n_above and _is_data(columns)):
        raise DataError(
            f"No header was found: line {line} holds a column's name, but looks like a row of "
            f"data. Check --target. {TITLE}. {NO_HEADER}."
        )
    if n_above:
        remark(f"Left out {counted(n_above, 'row')} above the header, which is line {line}.")
    elif _is_data(columns):
        doubt = f"the header, line {line}, looks like a row of data, or is repeated below"
        remark(f"Warning: {doubt}. {NO_HEADER}.")
    return columns


def split_names(given: Namespace) -> list[str]:
    return list(given.names[0].split(",") if len(given.names) == 1 else given.names)


def header_among(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int:
    """The first row that holds the most of these names. A lone cell is likelier to be a title."""
    head = rows[:_LAST_HEADER_ROW]
    ranks = [(n_held(row, names), _n_filled(row) > 1) for row in head]
    return ranks.index(max(ranks))


def n_held(row: Sequence[str], names: Sequence[str]) -> int:
    cells = {loosely(cell).strip("'") for cell in row}
    return len(cells.intersection(loosely(name).strip("'") for name in names))


def fits(row: Sequence[str], header: Sequence[str]) -> bool:
    """A row may lack only the cells after the last name, and have only empty ones more."""
    return len(row) == len(header) or _is_blank([*row[len(header) :], *header[len(row) :]])


def coded(records: Iterable[Record], names: Sequence[str]) -> list[FileColumn]:
    """Coded a piece at a time, so that only distinct cells stay in memory."""
    known: list[dict[str, int]] = [defaultdict(count().__next__) for _ in names]
    pieces = [np.zeros((len(names) + 1, 0), dtype=np.intp)]
    for piece in partition_all(_ROWS_AT_ONCE, records):
        lines, rows = zip(*piece, strict=True)
        by_column = zip(known, zip(*rows, strict=True), strict=True)
        codes = [list(map(own.__getitem__, cells)) for own, cells in by_column]
        pieces.append(np.array([*codes, lines]))
    table = np.hstack(pieces)

    def column(name: str, cells: Iterable[str], codes: Ints) -> FileColumn:
        distinct: dict[str, int] = defaultdict(count().__next__)
        recoded = [distinct[_trimmed(cell)] for cell in cells]
        return FileColumn(name, list(distinct), np.array(recoded, dtype=np.intp)[codes], table[-1])

    return list(map(column, names, known, table))


def _trimmed(cell: str) -> str:
    return cell if isinstance(cell, Stored) else cell.strip()


def _is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def _n_filled(cells: Iterable[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _without_blanks(records: Iterable[Record]) -> Iterator[Record]:
    """It reports those that lie between other rows."""
    n_inside, n_since, has_begun = 0, 0, False
    for record in records:
        if _is_blank(record[1]):
            n_since += has_begun
        else:
            n_inside, n_since, has_begun = n_inside + n_since, 0, True
            yield record
    if n_inside:
        remark(f"Left out {n_inside} blank row(s).")


def _of_width(records: Iterable[Record], names: list[str], source: str) -> Iterator[Record]:
    width = len(names)
    for line, cells in records:
        if not fits(cells, names):
            remedy = "Mend that line, and quote cells that hold the separator"
            remedy = SINGLE_QUOTES if any(cell[:1] == "'" for cell in cells) else remedy
            raise DataError(
                f"The rows are ragged: line {line} has {len(cells)} cells, but {source} has "
                f"{width}. {remedy}. {TITLE}; for another separator, --sep."
            )
        yield line, cells if len(cells) == width else [*cells, *[""] * width][:width]


def _columns(records: Iterable[Record], names: list[str], source: str) -> list[FileColumn]:
    """`source` says where the names come from."""
    columns = coded(_of_width(records, names, source), names)
    unnamed = [n for n, each in enumerate(columns, start=1) if not each.name and any(each.cells)]
    if unnamed == [1]:
        remark("Left out the first column, which has no name.")
    elif unnamed:
        raise DataError(
            f"Column {unnamed[-1]} has no name in {source}. Name it. {TITLE}. {NO_HEADER}."
        )
    for name, n_uses in Counter(filter(None, names)).items():
        if n_uses > 1:
            fault = f"{source.capitalize()} repeats the name {name!r}"
            raise DataError(f"{fault}. Rename one. {TITLE}. {NO_HEADER}.")
    _warn_of_footers(columns)
    return [column for column in columns if column.name]


def _warn_of_footers(columns: list[FileColumn]) -> None:
    """Among the last rows, one that is labelled as a total, or that fills only its first cell."""
    for row in range(len(columns[0].codes))[-3:]:
        cells = [column.cells[column.codes[row]] for column in columns]
        is_note = len(cells) > 2 and " " in cells[0] and _is_blank(cells[1:])
        if is_note or any(map(_TOTAL.fullmatch, cells)):
            line = columns[0].lines[row]
            remark(f"Warning: line {line} looks like a total or a note. If it is one, delete it.")


def _is_data(columns: list[FileColumn]) -> bool:
    """Most names are numbers, or cells of their own columns. Numbers that count up are names."""
    numbers = [float(c.name) for c in columns if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", c.name)]
    counts_up = len(numbers) > 1 and (np.diff(numbers) == 1).all()
    n_recurring = sum(c.name in c.cells and not c.name[-1].isdigit() for c in columns)
    return bool(2 * (n_recurring + (0 if counts_up else len(numbers))) > len(columns))
