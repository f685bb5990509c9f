"""The questions that a branch can ask, and what it does when a row cannot answer."""

from typing import Literal, TypeAlias, final, get_args

from attrs import frozen

from purtree.tree.schema import Label

Unseen: TypeAlias = Literal["missing", "stop", "last"]

Way: TypeAlias = int | Literal["blend", "stop"]
MissingPolicy: TypeAlias = Literal["fractional", "learned", "surrogate", "impute", "drop"]


@final
@frozen(weakref_slot=False)
class Threshold:
    """Child 0 takes `feature <= value`, and child 1 the rest."""

    feature: str
    value: float


@final
@frozen(weakref_slot=False)
class Groups:
    """Child i takes the levels in `groups[i]`.

    `unseen` says where any other level goes: by the "missing" route, nowhere ("stop": the node
    itself answers), or to the "last" child, whose group is then left empty.
    """

    feature: str
    groups: tuple[tuple[Label, ...], ...]
    unseen: Unseen = "missing"


def is_well_formed(split: Groups) -> bool:
    """Two or more groups that share no level, with only a "last" one empty."""
    levels = [level for group in split.groups for level in group]
    if len(split.groups) < 2 or len(set(levels)) < len(levels) or not all(split.groups[:-1]):
        return False
    return split.unseen in get_args(Unseen) and bool(split.groups[-1]) != (split.unseen == "last")


@final
@frozen(weakref_slot=False)
class Presence:
    """Child 0 takes the rows that have a value, and child 1 those where it is missing."""

    feature: str


Split: TypeAlias = Threshold | Groups | Presence


@final
@frozen(weakref_slot=False)
class Surrogate:
    """A stand-in split, whose outcome i leads to the branch's child `children[i]`.

    `agreement` is the share of weight that it sends the primary split's way, and `adjusted` the
    share of the majority rule's mistakes that it avoids.
    """

    split: Threshold | Groups
    children: tuple[int, ...]
    agreement: float
    adjusted: float


@final
@frozen(weakref_slot=False)
class MissingRoute:
    """Where a row goes when it lacks the split's feature.

    The first of the `surrogates` that applies decides. Failing that, the row goes `to` a child,
    to all of them in proportion ("blend"), or nowhere ("stop": the node itself answers).
    `weight` is the training weight that lacked the feature here.
    """

    to: Way
    weight: float = 0.0
    surrogates: tuple[Surrogate, ...] = ()


def n_outcomes(split: Split) -> int:
    return len(split.groups) if isinstance(split, Groups) else 2
