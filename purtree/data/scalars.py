"""Single values: what counts as missing, and the exact number that a value stands for."""

import math
import re
import sys
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal, NoReturn, TypeAlias

import numpy as np

from purtree.data.errors import DataError
from purtree.tree.schema import EPOCH, MICROSECOND, Column, Label

# Values of one family can share a column. The names are the ones that messages use.
Family: TypeAlias = Literal["text", "booleans", "numbers", "times", "times with a time zone"]


_BAND = re.compile(r"([(\[])(-?\d+)(\.0|), (-?\d+)\3([)\]])")


def as_label(value: object, name: str) -> Label | None:
    """A cell as a plain Python value, or None if it is missing."""
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, float | np.floating | Decimal):
        return _as_float(value, name)
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else _from_numpy_time(value, name)
    if isinstance(value, datetime):
        return _plain_datetime(value, name)
    if isinstance(value, date):
        return value
    if type(value).__name__ == "Interval":  # a level that pandas.cut made
        return str(value)
    return refuse_unsupported(name, value)


def family(label: Label) -> Family:
    if isinstance(label, str):
        return "text"
    if isinstance(label, bool):
        return "booleans"
    if isinstance(label, date):
        return "times with a time zone" if getattr(label, "tzinfo", None) else "times"
    return "numbers"


def family_of_column(column: Column) -> Family | None:
    if column.is_categorical:
        return family(column.levels[0]) if column.levels else None
    if column.is_temporal:
        return "times with a time zone" if column.kind == "utc_timestamp" else "times"
    return "numbers"


def check_one_family(labels: Iterable[Label | None], name: str) -> None:
    examples = {family(label): label for label in labels if label is not None}
    if len(examples) > 1:
        mix = " and ".join(f"{kind} ({label!r})" for kind, label in examples.items())
        raise DataError(
            f"Column {name!r} mixes {mix}. Convert it to one type, with None for missing values."
        )


def check_fits(column: Column, example: Label) -> None:
    """Refuse a value of another family than the column had in training."""
    expected, found = family_of_column(column), family(example)
    # 0 and 1 equal False and True, so they cannot be misread.
    same_truth = {expected, found} == {"numbers", "booleans"} and example in (0, 1)
    if expected not in (None, found) and not same_truth:
        raise DataError(
            f"Column {column.name!r} held {expected} in training, but now holds {found} "
            f"({example!r}). Convert it to the type that the tree was grown on."
        )


def as_number(label: Label, name: str) -> float:
    """A number or a time as a float, refused unless that is exact."""
    if isinstance(label, float):
        return label
    whole = _microseconds(label) if isinstance(label, date) else int(label)
    if abs(whole) > sys.float_info.max or float(whole) != whole:
        refuse_inexact(name, label)
    return float(whole)


def level_key(label: Label) -> Label:
    """What levels are matched by, so that a date equals its own midnight."""
    return _microseconds(label) if isinstance(label, date) else label


def spellings(label: Label) -> list[Label]:
    """A level, and the other form of a band from pandas.cut: a NaN turns its edges to floats.

    >>> spellings("(0, 18]"), spellings("(0.0, 18.0]")
    (['(0, 18]', '(0.0, 18.0]'], ['(0.0, 18.0]', '(0, 18]'])
    """
    band = _BAND.fullmatch(label) if isinstance(label, str) else None
    if band is None:
        return [label]
    opening, low, point, high, closing = band.groups()
    return [label, f"{opening}{low}{'' if point else '.0'}, {high}{'' if point else '.0'}{closing}"]


def refuse_unsupported(name: str, value: object) -> NoReturn:
    raise DataError(
        f"Column {name!r} holds {value!r:.60}, of the unsupported type {type(value).__name__}. "
        "Convert it to numbers, text, booleans, dates or timestamps, or leave it out."
    )


def refuse_inexact(name: str, value: object) -> NoReturn:
    if isinstance(value, np.datetime64) and not 1 <= 1970 + value.astype("M8[Y]").astype(int) < 1e4:
        raise DataError(
            f"Column {name!r} holds {value}, which is outside the years 1 to 9999. Make that "
            "value missing, or leave the column out."
        )
    is_time = isinstance(value, date | np.datetime64)
    remedy = "Subtract an offset, round it, or name the column in categorical="
    if is_time:
        remedy = "Round it to microseconds, or to seconds outside the years 1685 to 2254"
    raise DataError(
        f"Column {name!r} holds {value!s:.60}, which cannot be compared exactly. {remedy}."
    )


def _as_float(value: float | np.floating | Decimal, name: str) -> float | None:
    number = float(value)
    if math.isnan(number):
        return None
    if number != value and not (isinstance(value, Decimal) and Decimal(repr(number)) == value):
        refuse_inexact(name, value)
    return number


def _from_numpy_time(value: np.datetime64, name: str) -> date:
    whole_days = np.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D")
    converted = value.astype("datetime64[D]" if whole_days else "datetime64[us]")
    moment = converted.item()
    if converted != value or not isinstance(moment, date):
        refuse_inexact(name, value)
    return moment


def _plain_datetime(value: datetime, name: str) -> datetime:
    if getattr(value, "nanosecond", 0):
        refuse_inexact(name, value)
    moment = value.astimezone(UTC) if value.tzinfo else value
    return datetime.combine(moment.date(), moment.timetz())


def _microseconds(moment: date) -> int:
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return (moment.replace(tzinfo=None) - EPOCH) // MICROSECOND
