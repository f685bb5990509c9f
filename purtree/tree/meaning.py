"""What a tree's answers are, where they are not plain class shares or means."""

from typing import Literal, TypeAlias, final

from attrs import frozen

MeaningKind: TypeAlias = Literal["plain", "quantile", "estimate", "survival", "custom"]


@final
@frozen
class Meaning:
    """`name` is what the nodes' own answers are called, and `columns` those of the target.

    An "estimate" is a teacher's answer, and a "custom" one comes from a `CustomTarget`.
    """

    kind: MeaningKind = "plain"
    name: str = ""
    quantile: float | None = None
    columns: tuple[str, ...] = ()


PLAIN = Meaning()
