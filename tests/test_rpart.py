"""`cart(missing="surrogate")` equals rpart, apart from ties."""

import numpy as np
import pytest
from attrs import evolve

import purtree as pt
from tests import recorded

CASES = recorded.cases("rpart")


def grow_like(columns, target, case):
    control, classes = case["control"], getattr(columns[target], "levels", None)
    weights = np.array(recorded.has_target(columns, target)) * case.get("weights", 1)
    features = zip(*(values for name, values in columns.items() if name != target), strict=True)
    if "weights" not in case:  # rpart drops a row that has nothing but a target
        weights *= [set(row) != {None} for row in features]
    options = {"min_split": control["minsplit"], "min_leaf": control["minbucket"], "max_depth": 30}
    if "loss" in case:
        loss = np.ndenumerate(np.array(case["loss"], dtype=float))
        options["costs"] = {(classes[i], classes[j]): cost for (i, j), cost in loss}
    if "prior" in case:
        shares = [
            np.average(np.equal(columns[target], label), weights=weights) for label in classes
        ]
        options["class_weight"] = dict(zip(classes, np.divide(case["prior"], shares), strict=True))
    if case.get("split") == "information":
        options["criterion"] = pt.criteria.entropy
    recipe = (pt.cart if classes else pt.cart_regression)(missing="surrogate", **options)
    return pt.grow(columns, target, recipe, weights=weights)


def improvement(tree, node, case):
    """Our gain in rpart's units."""
    if not tree.classes:
        return node.gain / node.impurity
    counts = np.array(node.stats.counts)
    if "loss" in case:
        total_cost = np.sum(case["loss"], axis=1)
        counts = counts * total_cost / (total_cost @ tree.root.stats.shares)
    return node.gain * counts.sum() * (np.log(2) if case.get("split") == "information" else 1)


def sides(tree, split, theirs):
    """The side, L or R, that rpart gives each outcome of our split; None if the splits differ."""
    if split.feature != theirs["feature"]:
        return None
    if "threshold" in theirs:
        if split.value != pytest.approx(theirs["threshold"], rel=1e-11):
            return None
        return "LR" if theirs["left"] == "<" else "RL"
    route = dict(zip(tree.schema[split.feature].levels, theirs["route"], strict=True))
    found = ["".join({route[level] for level in group}) for group in split.groups]
    listed = sum(map(len, split.groups)) == len(route) - theirs["route"].count("-")
    return "".join(found) if listed and set(found) <= {"L", "R"} else None


def matched(tree, case):
    """Our tree cut where rpart's ends, the ids of the leaves that correspond, and of the doubts."""
    frame = {node["id"]: node for node in case["frame"]}
    leaves, doubts = [], []

    def visit(node, number):
        theirs = frame[number]
        as_leaf = pt.Leaf(node.stats, node.impurity)
        error = pt.prune.cost(evolve(tree, root=as_leaf), 0, "error")
        assert error == pytest.approx(theirs["dev"], rel=1e-9, abs=1e-9)
        if "primary" not in theirs:
            leaves.append(number)
            return as_leaf
        ours, to_beat = improvement(tree, node, case), theirs["primary"]["improve"]
        assert ours >= to_beat * (1 - 1e-9)
        child_sides = sides(tree, node.split, theirs["primary"])
        if child_sides is None:
            doubts.append(number)
            return as_leaf
        assert ours == pytest.approx(to_beat, rel=1e-9)
        if "prior" not in case:
            assert_same_surrogates(tree, node, child_sides, theirs.get("surrogates", []))
        elif (
            node.missing.weight
        ):  # our surrogates weigh rows by class_weight; rpart's ignore priors
            doubts.append(number)
            return as_leaf
        # rpart leaves a row at the inner node when nothing routes it and the sides tie.
        if frame[2 * number]["wt"] + frame[2 * number + 1]["wt"] < theirs["wt"] * (1 - 1e-9):
            doubts.append(number)
            return as_leaf
        numbers = [2 * number + (side == "R") for side in child_sides]
        return evolve(node, children=tuple(map(visit, node.children, numbers)))

    return evolve(tree, root=visit(tree.root, 1)), leaves, doubts


def assert_same_surrogates(tree, node, child_sides, theirs):
    ours = node.missing.surrogates
    assert [s.agreement for s in ours] == pytest.approx([s["agree"] for s in theirs], abs=1e-9)
    assert [s.adjusted for s in ours] == pytest.approx([s["adj"] for s in theirs], abs=1e-9)
    for surrogate, their in zip(ours, theirs, strict=True):
        our_sides = "".join(child_sides[child] for child in surrogate.children)
        assert sides(tree, surrogate.split, their) == our_sides


@pytest.mark.parametrize(("columns", "target", "case"), CASES)
def test_splits_surrogates_and_predictions(columns, target, case):
    grown = grow_like(columns, target, case)
    tree, leaves, doubts = matched(grown, case)
    settled = np.isin(case["predicted_node"], leaves)
    predicted = pt.predict(tree, columns)
    if tree.classes:
        assert (predicted == np.array(tree.classes)[case["predicted"]])[settled].all()
        assert pt.predict_proba(tree, columns)[settled] == pytest.approx(
            np.array(case["proba"])[settled], abs=1e-9
        )
    else:
        assert predicted[settled] == pytest.approx(np.array(case["predicted"])[settled], rel=1e-9)
    if case["title"] == "default":
        assert settled.mean() > 0.7, "ties must not excuse most of a tree"
    if not doubts:
        # rpart only approximates weakest-link pruning, so where ours differs it must cost less.
        alpha = case["control"]["cp"] * case["frame"][0]["dev"]
        pruned = pt.prune.cost_complexity(grown, alpha, "error")
        our_cost, their_cost = (pt.prune.cost(t, alpha, "error") for t in (pruned, tree))
        assert pruned == tree or our_cost < their_cost
        if "prior" not in case:
            total = sum(dict(case["importance"]).values())
            credited = {name: share for name, share in pt.importance(tree).items() if share}
            assert credited == pytest.approx(
                {k: v / total for k, v in dict(case["importance"]).items()}
            )
