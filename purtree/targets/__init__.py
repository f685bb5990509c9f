"""One file for each kind of target. A new kind subclasses `Target`, and is listed here."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from attrs import fields

from purtree.data.errors import DataError
from purtree.support.checks import check_choice
from purtree.targets.classes import ClassTarget
from purtree.targets.numbers import NumberTarget
from purtree.targets.quantiles import QuantileTarget
from purtree.targets.tables import SurvivalTarget, TableTarget
from purtree.targets.target import Target
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

KINDS: tuple[type[Target[Any]], ...] = (
    ClassTarget,
    QuantileTarget,
    SurvivalTarget,
    TableTarget,
    NumberTarget,
)


def kind_for(task: str, criterion: object, *, is_several: bool = False) -> type[Target[Any]]:
    """The first kind that serves a recipe, and a target of one column or of several."""
    check_choice("task", task, tuple(dict.fromkeys(kind.task for kind in KINDS)))
    return next(kind for kind in KINDS if kind.task == task and kind.serves(criterion, is_several))


def target_of(tree: Tree[Stats]) -> Target[Any]:
    """A tree holds only data, so its kind is told by its stats and its meaning."""
    for kind in KINDS:
        if kind.describes(tree):
            # A file from before trees knew that they were weighted may still show it.
            weighted = tree.weighted or _is_fractional(tree.root.stats)
            facts = tree.costs, tree.event, tree.meaning, weighted, tree.power, tree.origin
            return kind(tree.schema.target, *facts, tree.cutoff)
    raise DataError(f"The root's stats are {tree.root.stats!r:.60}. Give those of a grown tree.")


def kind_with_fields(names: Collection[str]) -> type[Target[Any]] | None:
    """The kind whose stats a saved node holds."""
    fitting = [k for k in KINDS if all(f.name in names for f in fields(k.stats_type))]
    return max(fitting, key=lambda kind: len(fields(kind.stats_type)), default=None)


def _is_fractional(stats: Stats) -> bool:
    with suppress(TypeError):  # `validate` will say what is wrong with such stats
        return bool(stats.weight % 1)
    return False
