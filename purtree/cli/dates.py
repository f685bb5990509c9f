"""Text as dates and times, by the one format that fits a whole column."""

import re
from collections.abc import Sequence
from datetime import datetime

from purtree.cli.columns import FileColumn
from purtree.data.errors import DataError

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SHAPES = [
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d\d?\d?",
    rf"{_MONTH} \d\d?,? \d\d\d\d",
    r"\d{4}年\d\d?月\d\d?日",
]
_DATE = re.compile(f"({'|'.join(_SHAPES)})([ T,].*)?", re.IGNORECASE)
_CLEAR_DAYS = ["%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%Y年%m月%d日"]
_CLEAR_DAYS += ["%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y"]
_DAYS = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%m/%d/%Y", "%m-%d-%Y", "%m.%d.%Y", *_CLEAR_DAYS]
_CLOCKS = "", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"
_BELOW_A_MICROSECOND = re.compile(r"[.,]\d{6}0*[1-9]")
_ISO = None  # as a format


def looks_like_a_date(cell: str, given_format: str | None) -> bool:
    if given_format and not cell.isdigit() and _time(cell, given_format):
        return True
    return bool(_DATE.fullmatch(cell))


def times(
    column: FileColumn, cells: list[str], given_format: str | None, otherwise: str
) -> dict[str, datetime]:
    found = _only_reading(column, cells, given_format, otherwise)
    for cell in cells:
        if _BELOW_A_MICROSECOND.search(cell):  # Python would drop those digits
            raise column.fault(cell, "which cannot be compared exactly. Round it to microseconds")
        if bool(found[cell].tzinfo) != bool(found[cells[0]].tzinfo):
            raise column.fault(cell, "but only some of its times have a zone. Give each one a zone")
    return found


def _only_reading(
    column: FileColumn, cells: list[str], given_format: str | None, otherwise: str
) -> dict[str, datetime]:
    forms = [_ISO, *_with_clocks(_DAYS)]
    if given_format:  # it settles the order of day and month in every column
        day = re.sub(r" %[HI].*", "", given_format)
        forms = [given_format, _ISO, *_with_clocks([day, day.replace("%y", "%Y"), *_CLEAR_DAYS])]
    readings = ((form, read) for form in forms if (read := _all_times(cells, form)) is not None)
    if (first := next(readings, None)) is None:
        raise _unknown_form(column, cells, forms, otherwise)
    form, found = first
    for other, rival in readings if form is not _ISO and not given_format else ():
        if doubtful := [cell for cell in cells if found[cell] != rival[cell]]:
            remedy = f"Pass --date-format '{form}' or '{other}'"
            raise column.fault(doubtful[0], f"whose day and month are ambiguous. {remedy}")
    return found


def _with_clocks(days: Sequence[str]) -> list[str]:
    return [day + clock for day in days for clock in _CLOCKS]


def _unknown_form(
    column: FileColumn, cells: list[str], tried: list[str | None], otherwise: str
) -> DataError:
    """It suggests only formats that fit every cell."""
    # A year of two digits leaves the century in doubt, so it is never read unasked.
    forms = _with_clocks([*_DAYS, *(day.replace("%Y", "%y") for day in _DAYS)])
    working = [form for form in forms if _all_times(cells, form)]
    best = max([*tried, *forms], key=lambda form: sum(bool(_time(c, form)) for c in cells[:100]))
    misfit = next((cell for cell in cells if _time(cell, best) is None), cells[0])
    remedy = "Write the column's dates as in 2024-12-31, or pass --na if this one means missing"
    if working:
        remedy = f"Pass --date-format {' or '.join(map(repr, working))}"
    return column.fault(misfit, f"which is not a date in a known form. {remedy}{otherwise}")


def _time(cell: str, form: str | None) -> datetime | None:
    try:
        return datetime.strptime(cell, form) if form else datetime.fromisoformat(cell)
    except (ValueError, re.error):
        return None


def _all_times(cells: list[str], form: str | None) -> dict[str, datetime] | None:
    found = {}
    for cell in cells:
        if (moment := _time(cell, form)) is None:
            return None
        found[cell] = moment
    return found
