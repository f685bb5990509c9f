"""What a tree knows of its table's columns."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from typing import Literal, TypeAlias, final

from attrs import frozen

Label: TypeAlias = str | bool | int | float | date
Kind: TypeAlias = Literal[
    "real", "integer", "date", "timestamp", "utc_timestamp", "nominal", "ordinal"
]

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND


@final
@frozen
class Column:
    """A feature or the target.

    Categories have `levels`. Dates and timestamps are measured in microseconds since 1970.
    `fill` is the value that stands in for a missing one, under `missing="impute"`.
    """

    name: str
    kind: Kind
    levels: tuple[Label, ...] = ()
    fill: Label | None = None

    @property
    def is_categorical(self) -> bool:
        return self.kind in ("nominal", "ordinal")

    @property
    def is_temporal(self) -> bool:
        return self.kind in ("date", "timestamp", "utc_timestamp")

    def decode(self, number: float) -> Label:
        """The value that a number stands for: a level, a date, a time, or itself.

        >>> Column("born", "date").decode(86_400_000_000)
        datetime.date(1970, 1, 2)
        """
        if self.is_categorical:
            return self.levels[int(number)]
        if not self.is_temporal:
            return number
        moment = EPOCH + int(number) * MICROSECOND
        if self.kind == "date" and number % DAY == 0:
            return moment.date()
        return moment.replace(tzinfo=UTC) if self.kind == "utc_timestamp" else moment

    @cached_property
    def _codes(self) -> dict[Label, int]:
        return {level: code for code, level in enumerate(self.levels)}


@final
@frozen
class Schema:
    """The features in their table's order, and the target. `schema[name]` is a feature."""

    features: tuple[Column, ...]
    target: Column

    def __getitem__(self, name: str) -> Column:
        return self.features[self._positions[name]]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.features)}


def positions_of(schema: Schema) -> Mapping[str, int]:
    """Each feature's position, by its name."""
    return schema._positions


def codes_of(column: Column) -> Mapping[Label, int]:
    """Each level's position."""
    return column._codes


def step_of(column: Column) -> int:
    """What every value, fill and threshold is a multiple of: a day, a microsecond, or 0."""
    return DAY if column.kind == "date" else int(column.is_temporal)


def count_levels(column: Column) -> int:
    """0 for a number, and at least 1 for a category, even one with nothing but missing values."""
    return max(len(column.levels), int(column.is_categorical))
