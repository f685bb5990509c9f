"""Workbooks of Excel and LibreOffice. python-calamine reads them, and this mends what it omits."""

import fnmatch
import io
import re
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from itertools import compress, count, product
from typing import Any, TypeAlias
from xml.etree import ElementTree

from attrs import evolve
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from purtree.cli.columns import (
    UNCOMPUTED,
    DeclaredLevels,
    FileColumn,
    Sheet,
    Stored,
    read_as,
    remark,
)
from purtree.cli.grid import read_grid
from purtree.data.errors import DataError
from purtree.support.checks import require, suggestion

_Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A cell with a formula. A tag may have a prefix, as in <x:c>.
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c\b (?P<attributes>[^>]*)> \s*
    <(?:\w+:)?f\b (?:[^>]*/> | [^>]*>[^<]*<[^>]*>) \s*
    (?:<(?:\w+:)?v\b[^>]*> (?P<result>[^<]*) (?:</(?:\w+:)?v>)? \s*)? </(?:\w+:)?c>""",
    re.VERBOSE,
)
_RETYPED = {
    rb' t="e"(?=[^<>]*>)': b' t="str"',  # an error in .xlsx
    rb' office:string-value="" calcext:value-type="error"': b"",  # an error in .ods
    # A boolean in .ods, which LibreOffice may store as a number.
    rb'"float" office:value="[01]"([^<>]*><text:p>(TRUE|FALSE)<)': (
        rb'"boolean" office:boolean-value="\2"\1'
    ),
}


def read_workbook(data: bytes, xml: dict[str, bytes], given: Namespace, names: list[str]) -> Sheet:
    with read_as(given.file, "a workbook"):
        for part in fnmatch.filter(xml, "xl/worksheets/*.xml"):
            require(b"worksheet>" in xml[part], "a sheet is cut short")
        book = CalamineWorkbook.from_filelike(io.BytesIO(_mended(xml) or data))
        name = _chosen(book, given)
    with read_as(given.file, "a workbook", "Delete any cell far from the table, and save it again"):
        sheet = book.get_sheet_by_name(name)
        rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        merged = sheet.merged_cell_ranges or list(_merged_in_ods(xml.get("content.xml"), name))
    _fill(rows, [((r - top, c - left), (r2 - top, c2 - left)) for (r, c), (r2, c2) in merged])
    cells = ([cell if isinstance(cell, str) else Stored.of(cell) for cell in row] for row in rows)
    records = (each for each in enumerate(cells, start=top + 1) if each[0] > given.skip_rows)
    columns = read_grid(records, given, names)
    if not xml and any("" in column.cells for column in columns):
        remark("In an .xls file, an error such as #DIV/0! is read as a missing value.")
    return Sheet.of(list(map(_with_codes_as_levels, columns)))


def _with_codes_as_levels(column: FileColumn) -> FileColumn:
    """Numbers are often held as text by mistake, but a code such as 007 is text for a reason."""
    has_codes = any(map(re.compile(r"0\d+").fullmatch, column.cells))
    is_text = Stored not in map(type, column.cells)
    return evolve(column, declared=DeclaredLevels()) if has_codes and is_text else column


def _chosen(book: CalamineWorkbook, given: Namespace) -> str:
    """The sheet that was asked for, or else the first that is visible."""
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda each: each.visible != SheetVisibleEnum.Visible)
    names = [each.name for each in sheets]
    if (name := given.sheet or names[0]) not in names:
        raise DataError(f"{given.file} has no sheet {name!r}. {suggestion(name, names)}")
    if len(names) > 1 and not given.sheet:
        others = ", ".join(map(repr, names[1:]))
        remark(f"Read the sheet {name!r}. For another, pass --sheet: {others}.")
    return name


def _fill(rows: list[list[Any]], merged: list[_Range]) -> None:
    """Give merged cells their first one's value.

    It does not spread into an empty column, nor along an empty row, as a title would.
    """
    is_used = [cells.count("") < len(cells) for cells in zip(*rows, strict=True)] if merged else []
    for (top, left), (bottom, right) in sorted(merged):
        if 0 <= top < len(rows) and 0 <= left < len(is_used):
            is_alone = rows[top].count("") >= len(is_used) - 1
            places = [left] if is_alone else compress(count(left), is_used[left : right + 1])
            for row, place in product(rows[top : bottom + 1], places):
                row[place] = rows[top][left]


def _merged_in_ods(content: bytes | None, sheet: str) -> Iterator[_Range]:
    if not content or b"-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    top = 0
    for row in next(t for t in tables if t.get(f"{_ODS}name") == sheet).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if height * width > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")


def _number(element: ElementTree.Element, of: str) -> int:
    return int(element.get(f"{_ODS}number-{of}", 1))


def _mended(xml: dict[str, bytes]) -> bytes | None:
    """calamine gives an empty cell for #DIV/0!, and for a formula without a result.

    This is a copy of the workbook that holds those as text, or None if it has none.
    """
    is_stale = b'fullCalcOnLoad="1"' in xml.get("xl/workbook.xml", b"")
    mended = {name: _mended_part(part, is_stale) for name, part in xml.items()}
    if mended == xml:
        return None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, part in mended.items():
            archive.writestr(name, part)
    return packed.getvalue()


def _mended_part(xml: bytes, is_stale: bool) -> bytes:
    for pattern, replacement in _RETYPED.items():
        xml = re.sub(pattern, replacement, xml)
    # XlsxWriter stores 0 for every result, and asks the next program to compute them.
    results = (cell["result"] for cell in _FORMULA.finditer(xml))
    are_zeros = is_stale and all(result in (None, b"", b"0") for result in results)

    def marked(cell: re.Match[bytes]) -> bytes:
        is_empty_text = cell["result"] == b"" and b'"str"' in cell["attributes"]
        if is_empty_text or (cell["result"] and not are_zeros):
            return cell[0]
        untyped = re.sub(rb' t="\w+"', b"", cell["attributes"])
        return b'<c%s t="str"><v>%s</v></c>' % (untyped, UNCOMPUTED.encode())

    return _FORMULA.sub(marked, xml)
