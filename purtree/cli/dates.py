"""Dates and times as people write them."""

import re
from datetime import datetime

from purtree.cli.sheet import Text

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SHAPES = [
    r"\d{1,4}(?P<mark>[-/.])\d\d?(?P=mark)\d{1,4}",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d\d?\d?",
    rf"{_MONTH} \d\d?,? \d\d\d\d",
    r"\d{4}年\d\d?月\d\d?日",
]
_DATE = re.compile(f"({'|'.join(_SHAPES)})([ T,].*)?", re.IGNORECASE)
_DAYS = [
    *(order.replace("/", mark) for order in ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y") for mark in "/-."),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y"),
]
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S")]
_BELOW_A_MICROSECOND = re.compile(r"[.,]\d{6}0*[1-9]")
_ISO = None  # as a format


def looks_like_a_date(cell: str, given_format: str | None) -> bool:
    if given_format and not cell.isdigit() and _time(cell, given_format):
        return True
    return bool(_DATE.fullmatch(cell))


def times(
    text: Text, cells: list[str], given_format: str | None, otherwise: str
) -> dict[str, datetime]:
    """By the one reading that fits every cell."""
    formats = [given_format] if given_format else _FORMATS
    found = _all_times(cells, _ISO) if not given_format else None
    if found is None:
        found = _only_reading(text, cells, [*formats, _ISO], otherwise)
    for cell in cells:
        if _BELOW_A_MICROSECOND.search(cell):  # Python would drop those digits
            raise text.fault(cell, "which cannot be compared exactly. Round it to microseconds")
        if bool(found[cell].tzinfo) != bool(found[cells[0]].tzinfo):
            raise text.fault(cell, "but only some of its times have a zone. Give all one, or none")
    return found


def _only_reading(
    text: Text, cells: list[str], formats: list[str | None], otherwise: str
) -> dict[str, datetime]:
    readings = [(form, found) for form in formats if (found := _all_times(cells, form)) is not None]
    if not readings:
        best = max(formats, key=lambda form: sum(bool(_time(cell, form)) for cell in cells[:100]))
        misfit = next(cell for cell in cells if _time(cell, best) is None)
        remedy = "Pass --date-format, such as %d/%m/%y or %m/%d/%y, or --na if it means missing"
        raise text.fault(misfit, f"which is not a date in a known form. {remedy}{otherwise}")
    (first, found), *others = readings
    for other, rival in others:
        for cell in cells:
            if other is not _ISO and found[cell] != rival[cell]:
                remedy = f"Pass --date-format '{first}' or '{other}'"
                raise text.fault(cell, f"whose day and month are ambiguous. {remedy}")
    return found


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
