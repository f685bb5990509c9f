"""One file for each kind of target. A new kind subclasses `Target`, and is listed here."""

from collections.abc import Collection
from typing import Any

from attrs import fields

from purtree.data.errors import DataError
from purtree.support.options import check_choice
from purtree.targets.classes import ClassTarget
from purtree.targets.numbers import NumberTarget
from purtree.targets.target import Target
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree

KINDS: tuple[type[Target[Any]], ...] = (ClassTarget, NumberTarget)


def kind_for(task: str) -> type[Target[Any]]:
    """The kind that a recipe's `task` names."""
    check_choice("task", task, tuple(kind.task for kind in KINDS))
    return next(kind for kind in KINDS if kind.task == task)


def target_of(tree: Tree[Stats]) -> Target[Any]:
    """A tree holds only data, so its kind is told by the type of its stats."""
    for kind in KINDS:
        if isinstance(tree.root.stats, kind.stats_type):
            return kind(tree.schema.target, tree.costs)
    raise DataError(f"The root's stats are {tree.root.stats!r:.60}. Give those of a grown tree.")


def kind_with_fields(names: Collection[str]) -> type[Target[Any]] | None:
    """The kind whose stats a saved node holds."""
    return next((k for k in KINDS if all(f.name in names for f in fields(k.stats_type))), None)
