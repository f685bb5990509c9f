"""`c45` equals Weka's J48."""

from functools import partial

import numpy as np
import pytest

import purtree as pt
from tests import recorded

PRUNERS = {
    "unpruned": pt.prune.lift(pt.prune.collapse),
    "no_raising": partial(pt.prune.error_based, raising=False),
    "default": pt.c45().prune,
}


def has_close_values(values):
    """J48 cannot cut between values 1e-5 apart, so it counts fewer cuts in its MDL charge."""
    numbers = np.unique([value for value in values if isinstance(value, float)])
    return (np.diff(numbers) <= 1.01e-5).any()


def compare(node, theirs, tree, columns, target):
    """Assert that two subtrees are the same. False if J48's tolerance excuses a difference."""
    assert node.stats.counts == pytest.approx(theirs["dist"], abs=1e-9)
    name = node.split.feature if isinstance(node, pt.Branch) else None
    if name != theirs.get("feature"):
        assert any(has_close_values(columns[f]) for f in (name, theirs.get("feature")) if f)
        return False
    if name is None:
        return True
    if "threshold" in theirs:
        # J48 may take its threshold from a row without a target; we take the next one down.
        rows = zip(columns[name], columns[target], strict=True)
        trained_on = [x for x, y in rows if x is not None and y is not None]
        assert node.split.value == max(x for x in trained_on if x <= theirs["threshold"])
    else:
        branches = zip(tree.schema[name].levels, theirs["children"], strict=True)
        assert node.split.groups == tuple(
            (level,) for level, child in branches if any(child["dist"])
        )
    occupied = [child for child in theirs["children"] if any(child["dist"])]
    pairs = zip(node.children, occupied, strict=True)
    results = [compare(ours, their, tree, columns, target) for ours, their in pairs]
    return all(results)


@pytest.mark.parametrize(("columns", "target", "case"), recorded.cases("j48", PRUNERS.get))
def test_c45_gives_j48s_tree_and_probabilities(columns, target, case):
    weights = recorded.has_target(columns, target)
    tree = pt.fit(columns, target, pt.c45(prune=PRUNERS[case["title"]]), weights=weights)
    if not compare(tree.root, case["tree"], tree, columns, target):
        return
    trained = np.array(weights) > 0
    ours, theirs = pt.predict_proba(tree, columns), np.array(case["proba"])
    assert ours[trained] == pytest.approx(theirs[trained], abs=1e-9)
    if "predicted" in case:
        labels = np.array(tree.classes)[case["predicted"]]
        assert (pt.predict(tree, columns) == labels)[trained].all()
