"""The short linear formula that a node may hold in place of a constant answer."""

from typing import final

from attrs import field, frozen

from purtree.tree.schema import Label


@final
@frozen(weakref_slot=False)
class Term:
    """`slope` times a value, which a row's `feature` gives.

    With a `level`, the value is 1 for a row that has that level, and 0 for any other row. Without
    one, the value is the row's number, held between `low` and `high`, or `fill` if it is missing.

    The last two fields change no answer, and are not compared. `mean` is the value's mean over the
    node's training rows, and `gain` is the term's part in the fall of their impurity.
    """

    feature: str
    slope: float
    level: Label | None = None
    low: float | None = None
    high: float | None = None
    fill: float | None = None
    mean: float = field(default=0.0, kw_only=True, eq=False, repr=False)
    gain: float = field(default=0.0, kw_only=True, eq=False, repr=False)


@final
@frozen(weakref_slot=False)
class Formula:
    """The `intercept` plus the `terms`, held between `low` and `high` where those are given.

    In a regression tree, that sum is the prediction. In a tree of two classes, it is the log odds
    of the class `event`, whose probability is therefore 1 / (1 + exp(−sum)).
    """

    intercept: float
    terms: tuple[Term, ...] = ()
    low: float | None = field(default=None, kw_only=True)
    high: float | None = field(default=None, kw_only=True)
    event: Label | None = field(default=None, kw_only=True)
