import numpy as np
import pandas as pd
import pytest

import purtree as pt

LOANS = pd.DataFrame(pt.datasets.simulated_loans(5000))
LATER = pd.DataFrame(pt.datasets.simulated_loans(2000, seed=1)).drop(columns="status")


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_index_compares_the_leaves_shares_of_the_real_rows(class_weight):
    tree = pt.fit(LOANS, "status", pt.classifier(max_leaves=6, class_weight=class_weight))
    shifted = LATER.assign(utilisation=LATER.utilisation * 1.3)
    expected, actual = (
        pd.Series(pt.apply(tree, X)).value_counts(normalize=True).sort_index()
        for X in (LOANS, shifted)
    )
    found = pt.drift(tree, shifted)
    assert found.psi == pytest.approx(((actual - expected) * np.log(actual / expected)).sum())
    assert found.leaves["node"] == expected.index.tolist()
    assert found.leaves["expected"] == pytest.approx(expected.tolist())
    assert found.leaves["actual"] == pytest.approx(actual.tolist())
    assert pt.drift(tree, LATER).psi < 0.02 < found.psi


@pytest.mark.parametrize("missing", ["learned", "fractional", "surrogate", "impute"])
def test_the_training_rows_have_not_drifted(missing):
    tree = pt.grow(LOANS, "age", pt.regressor(missing=missing, max_depth=3), weights="utilisation")
    assert pt.drift(tree, LOANS, weights="utilisation").psi == pytest.approx(0, abs=1e-12)
    assert "these rows have none" in str(pt.drift(tree, LOANS))


def test_gaps_new_levels_empty_leaves_and_stopped_rows_are_all_counted():
    tree = pt.grow({"c": list("kkll"), "x": [0, 1, 0, 0]}, list("abcc"), pt.id3())
    found = pt.drift(tree, {"c": ["k", "k", "new", "k"] * 10, "x": [0, None, 0, 0] * 10})
    assert dict(found.columns) == {
        "feature": ["c", "x"],
        "missing": pytest.approx([0, 0.25]),
        "new_level": pytest.approx([0.25, 0]),
    }
    assert found.leaves["expected"] == [0, 0.25, 0.25, 0.5]
    assert found.leaves["actual"] == [0.25, 0.625, 0.125, 0]
    assert found.leaves["psi"][-1] == pytest.approx((1e-4 - 0.5) * np.log(1e-4 / 0.5))
    assert "No training row lacked 'x'" in str(found)


def test_a_lone_leaf_cannot_drift():
    found = pt.drift(pt.grow({"x": [1]}, ["a"], pt.cart()), {"x": [5, 6]})
    assert (found.psi, found.columns["feature"]) == (0, [])
    assert "index is 0." in str(found)


@pytest.mark.parametrize(("y", "make"), [("status", pt.classifier), ("age", pt.regressor)])
def test_segments_need_no_labels(y, make):
    tree = pt.grow(LOANS, y, make(max_depth=2))
    table, labelled = pt.segments(tree, LOANS.drop(columns=y)), pt.segments(tree, LOANS, y)
    own = ["probability"] if tree.classes else []
    assert list(table) == ["node", "rule", "weight", "share", "prediction", *own]
    assert all(table[name] == labelled[name] for name in table)
    assert "There are no scores" in pt.export.to_html(tree, LOANS.drop(columns=y))
