"""What a tree's answers mean and how it was made, so that no later step has to guess."""

from typing import Literal, TypeAlias, final

from attrs import frozen

from purtree.support.by_value import Restorable
from purtree.tree.schema import Label
from purtree.tree.splits import MissingPolicy

MeaningKind: TypeAlias = Literal["plain", "quantile", "estimate", "survival", "custom"]
# Pairs of a feature and a value, in which None stands for a missing value.
FeatureValues: TypeAlias = tuple[tuple[str, Label | None], ...]
# Pairs of a time and the cumulative hazard up to it, by rising time.
Baseline: TypeAlias = tuple[tuple[float, float], ...]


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


@final
@frozen(getstate_setstate=False)
class Origin(Restorable):
    """What `refit`, the edits and the scores need to know of a tree's training."""

    criterion: str  # the name of a built-in one, or "" for a user's own
    missing: MissingPolicy
    class_weights: tuple[float, ...] = ()  # in the order of the classes, if there were any
    is_balanced: bool = False  # whether class_weight="balanced" gave those
    absent: FeatureValues = ()  # the declared levels, and the gaps, that no training row had
    baseline: Baseline = ()  # of a survival tree
    keeps_first_split: bool = False  # the recipe had a `first_split`, which no pruner removes
