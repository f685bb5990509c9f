"""Small inputs of the kinds that break tree libraries."""

import json
from pathlib import Path

import numpy as np
import pytest

import purtree as pt
from purtree.laws.samples import questions

CASES = json.loads((Path(__file__).parent / "awkward.json").read_text(encoding="utf-8"))["cases"]


# For the cases that the file gives no predictions for, by some words of each.
WORKED_OUT = {
    "at the stored threshold": ["a", "b"],
    "variance of the rows": [1, 8, 2, 4, 8],
    "gain is 4": [0, 0, 4, 4],
    "`x is missing`": ["a", "a", "b", "b"],
    "as with no weights": ["b", "a", "b", "b"],
    "same answer on every fit": ["a"],
    "DOT renders": ["P&L", "<none>"],
    "50 copies": ["a", "b"],
    "one feature": ["a", "b"],
    "print differently": ["n"] * 4,
    "both leaves say a": ["a"] * 8,
    "not merged silently": ["a"] * 10,
    "pruning off": ["n"] * 20,
    "exported code agrees": ["a", "b", "b"],
    "{l} against {k,m}": ["n"] * 30,
    "rows reversed": [0.4] * 2 + [0.625] * 4,
    "exports send missing left": ["a", "a", "a", "b", "b"],
    "can be passed back": [0.4] * 4,
    "0, 2 and 100": [0, 2, 10, 12],
}


def grown(case, grow=pt.grow, **changes):
    case = case | changes
    n = case.get("repeat", 1)
    recipe = getattr(pt, case["recipe"])(**case.get("options", {}))
    X = {name: values * n for name, values in case["X"].items()}
    return grow(X, case["y"] * n, recipe, weights=case.get("weights") and case["weights"] * n)


def case(words):
    (found,) = [c for c in CASES if words in c["right"]]
    return found


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["right"][:40])
def test_case(case):
    query = case.get("query", case["X"])
    if case.get("error") or case.get("may_refuse"):
        with pytest.raises(pt.DataError):
            pt.predict(grown(case), query)
        return
    tree = grown(case)
    predicted = pt.predict(tree, query).tolist()
    rows = [dict(zip(query, row, strict=True)) for row in zip(*query.values(), strict=True)]
    assert [pt.predict_one(tree, row) for row in rows] == predicted
    if "expect" in case:
        assert repr(predicted) == repr(case["expect"])
    else:
        (worked_out,) = [own for words, own in WORKED_OUT.items() if words in case["right"]]
        assert predicted == pytest.approx(worked_out)
    n_leaves = case.get("leaves") or grown(case, pt.textbook.grow).n_leaves
    assert tree.n_leaves == n_leaves == str(tree).count("→")


def test_a_value_at_the_threshold_goes_left():
    tree = grown(case("at the stored threshold"))
    threshold = tree.root.split.value
    assert pt.predict(tree, {"x": [threshold, np.nextafter(threshold, 1)]}).tolist() == ["a", "b"]


def test_impurity_is_the_variance_of_the_rows_that_reach_a_node():
    tree = grown(case("variance of the rows"))
    variances = [np.var(y) for y in ([1, 7, 2, 4, 9], [1, 2, 4], [1, 2], [1], [2], [4], [7, 9])]
    assert [node.impurity for node in pt.nodes(tree)] == pytest.approx(variances)


def test_ties():
    equal_weights, reversible = case("as with no weights"), case("rows reversed")
    assert questions(grown(equal_weights)) == questions(grown(equal_weights, weights=None))
    backwards = grown(reversible, X={"x": reversible["X"]["x"][::-1]}, y=reversible["y"][::-1])
    assert grown(reversible).root.split == backwards.root.split == pt.Threshold("x", 0.5)
    assert grown(case("same answer on every fit")).root.split.feature == "p"


def test_levels_are_ordered_by_rate():
    assert grown(case("{l} against {k,m}")).root.split.groups == (("k", "m"), ("l",))


def test_a_zero_weight_row_is_absent():
    zero = case("zero-weight row")
    assert grown(zero) == grown(zero, X={"x": [0, 10]}, y=["a", "b"], weights=None)


def test_leaves_of_one_class_merge_only_on_request():
    tree = grown(case("not merged silently"))
    assert pt.predict_proba(tree, {"x": [0, 1]})[:, 1].tolist() == [0, 0.4]
    assert pt.prune.merge_leaves(tree).n_leaves == 1


def test_alphas():
    assert pt.prune.path(grown(case("0, 2 and 100"))).alphas == (0, 2, 100)
    tree = grown(case("can be passed back"))
    assert pt.prune.path(tree).alphas == (0,)
    assert pt.prune.cost_complexity(tree, 0).n_leaves == 1


def test_printing():
    assert "x is missing → b" in str(grown(case("`x is missing`")))
    assert "x <= 5 or missing → a" in str(grown(case("exports send missing left")))
    assert "x <= 0.0025 → a" in str(grown(case("printed rule reproduces")))
    assert [line[-5:] for line in str(grown(case("print differently"))).splitlines()[1:]] == [
        "y ×1]",
        "y ×4]",
    ]
