"""Pickles that outlive their class's list of fields."""

from typing import Any, cast

from attrs import fields_dict


class Restorable:
    """For an attrs class: a field that an older pickle lacks takes its default."""

    __slots__ = ()

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in fields_dict(cast("Any", type(self)))}

    def __setstate__(self, state: dict[str, object]) -> None:
        cast("Any", type(self)).__init__(self, **state)
