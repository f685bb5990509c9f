"""Laws of selection rules, checked through the trees that a recipe grows."""

from copy import deepcopy
from typing import Any

import numpy as np
from attrs import asdict, evolve
from hypothesis import strategies as st

from purtree import split
from purtree.growth.recipe import Recipe
from purtree.laws.checking import Example, expect, law_of, laws_among
from purtree.laws.samples import in_order, samples_for, suited
from purtree.laws.strategies import Sample, column_like
from purtree.tree.node import Branch
from purtree.tree.stats import Stats

_NO_LIMITS: dict[str, Any] = {"min_split": 2, "min_leaf": 1, "max_features": None, "monotone": None}
_NO_LIMITS |= dict.fromkeys(["min_leaf_weight", "min_gain", "min_impurity"], 0)
_COLUMNS: Any = {"x0": [0.0, 100.0], "x1": "kl", "x2": [1.0, 1.0], "x3": [0.0, 100.0], "x4": "kl"}
_TARGETS: Any = {"classification": ["a", "b"], "regression": [1.0, 40.0]}


@law_of(samples_for(), effort=0.5)
def select_only_narrows(recipe: Recipe[Stats], sample: Sample) -> None:
    """The rule brings back no candidate that was out of the running, and modifies no array."""

    def watched(offered: split.Candidates) -> split.Candidates:
        before, left = deepcopy(asdict(offered, recurse=False)), recipe.select(offered)
        for name, value in before.items():
            expect(np.array_equal(getattr(offered, name), value), f"It modified `{name}`.")
        expect(not (left.eligible & ~offered.eligible).any(), "Use candidates.keep(wanted).")
        return left

    sample.grow(evolve(recipe, select=watched))


def _ends(recipe: Recipe[Stats], table: Sample | None = None) -> st.SearchStrategy[Example]:
    """The lowest and the highest value of each column, and 20 targets in rising order."""
    is_own = table is not None
    table = table or suited(recipe, Sample(_COLUMNS, _TARGETS[recipe.task]))
    targets = in_order(table.y)
    y = column_like(table.y, [targets[n * len(targets) // 20] for n in range(20)])
    known = {name: in_order(values) or [None] for name, values in table.X.items()}
    ends = {name: (values[0], values[-1]) for name, values in known.items()}
    return st.just({"ends": ends, "y": y, "is_own": is_own})


@law_of(_ends)
def takes_the_best_feature(
    recipe: Recipe[Stats], ends: dict[str, tuple[Any, Any]], y: list[Any], is_own: bool
) -> None:
    """Of columns with two values, the root splits on the one that decides the target.

    Each column in turn is made to decide the target, while the others are weaker or useless. On
    your own table a rule may favour some columns, so it is enough that two of them are chosen.
    """
    row, stump = np.arange(400), evolve(recipe, max_depth=1, **_NO_LIMITS)
    targets, is_high = column_like(y, [y[each // 20] for each in row]), row >= 200

    def wins(name: str, stump: Recipe[Stats]) -> bool:
        agreeing = {each: 10 if is_own else 17 if each == "x0" else 12 for each in ends} | {
            name: 20
        }
        side = {each: is_high ^ (row % 20 >= agreeing[each]) for each in ends}
        X = {each: [ends[each][high] for high in side[each].tolist()] for each in ends}
        root = Sample(dict(X), targets).grow(stump).root
        return isinstance(root, Branch) and root.split.feature == name

    turns = [name for name, (low, high) in ends.items() if low != high]
    if is_own:  # its targets need not differ in the way that is sought
        plain = evolve(stump, select=split.highest_gain)
        turns = [name for name in turns if wins(name, plain)]
    losers = [name for name in turns if not wins(name, stump)]
    is_enough = not losers or (is_own and len(turns) - len(losers) >= 2)
    expect(is_enough, f"These columns decide the target, but are not chosen: {', '.join(losers)}.")


LAWS = laws_among(globals())
