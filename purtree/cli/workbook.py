"""Workbooks of Excel and LibreOffice. python-calamine reads them, and this mends what it omits."""

import fnmatch
import io
import re
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, TypeAlias
from xml.etree import ElementTree

from attrs import evolve
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from purtree.cli.columns import UNCOMPUTED, DeclaredLevels, FileColumn, Sheet, read_as, remark
from purtree.cli.grid import read_grid
from purtree.data.errors import DataError
from purtree.support.checks import require, suggestion

_Range: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # the first and last (row, column)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A cell with a formula: its attributes, and its value if it has an element for one.
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c\b ([^>]*)> \s* <(?:\w+:)?f\b (?:[^>]*/> | [^>]*>[^<]*<[^>]*>) \s*
    (?:<(?:\w+:)?v\b[^>]*> ([^<]*) (?:</(?:\w+:)?v>)? \s*)? </(?:\w+:)?c>""",
    re.VERBOSE,
)


def read_workbook(data: bytes, xml: dict[str, bytes], given: Namespace, names: list[str]) -> Sheet:
    with read_as(given.file, "a workbook"):
        for part in fnmatch.filter(xml, "xl/worksheets/*.xml"):
            require(xml[part].rstrip().endswith(b"worksheet>"), "a sheet is cut short")
        book = CalamineWorkbook.from_filelike(io.BytesIO(_with_errors_as_text(xml) or data))
        name = _chosen(book, given)
    with read_as(given.file, "a workbook", "Delete any cell far from the table, and save it again"):
        sheet = book.get_sheet_by_name(name)
        rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        merged = sheet.merged_cell_ranges or _merged_in_ods(xml.get("content.xml"), name)
        for (first, start), (last, stop) in sorted(merged):
            if first >= top and start >= left:
                _fill(rows[first - top : last - top + 1], slice(start - left, stop - left + 1))
    records = enumerate(rows, start=top + 1)
    columns = read_grid((each for each in records if each[0] > given.skip_rows), given, names)
    if not xml and any("" in column.cells for column in columns):
        remark("In an .xls file, an error such as #DIV/0! is read as a missing value.")
    return Sheet.of(list(map(_with_codes_as_levels, columns)))


def _with_codes_as_levels(column: FileColumn) -> FileColumn:
    """Numbers are often held as text by mistake, but a code such as 007 is text for a reason."""
    has_codes = any(map(re.compile(r"0\d+").fullmatch, column.cells))
    return evolve(column, declared=DeclaredLevels()) if has_codes else column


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


def _fill(rows: list[list[Any]], columns: slice) -> None:
    """Give merged cells their first one's value, unless they are a title or a note across a row."""
    cells = rows[0][columns] if rows else []
    if len(cells) == 1 or (cells and rows[0].count("") < len(rows[0]) - 1):
        for row in rows:
            row[columns] = cells[:1] * len(cells)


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


def _with_errors_as_text(parts: dict[str, bytes]) -> bytes | None:
    """calamine gives an empty cell for #DIV/0! and for a formula without a result."""
    is_stale = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
    mended = {name: _mended(xml, is_stale) for name, xml in parts.items() if name.endswith(".xml")}
    if mended.items() <= parts.items():
        return None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in (parts | mended).items():
            archive.writestr(name, content)
    return packed.getvalue()


def _mended(xml: bytes, is_stale: bool) -> bytes:
    xml = re.sub(rb' t="e"(?=[^<>]*>)', b' t="str"', xml)
    xml = xml.replace(b' office:string-value="" calcext:value-type="error"', b"")
    # XlsxWriter stores 0 for every result, and asks the next program to compute them.
    are_zeros = is_stale and all(cell[2] in (None, b"", b"0") for cell in _FORMULA.finditer(xml))

    def marked(cell: re.Match[bytes]) -> bytes:
        is_empty_text = cell[2] == b"" and b'"str"' in cell[1]
        if is_empty_text or (cell[2] and not are_zeros):
            return cell[0]
        untyped = re.sub(rb' t="\w+"', b"", cell[1])
        return b'<c%s t="str"><v>%s</v></c>' % (untyped, UNCOMPUTED.encode())

    return _FORMULA.sub(marked, xml)
