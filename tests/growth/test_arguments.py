"""`grow`, `fit` and `prepare` each heed every argument."""

import pytest

import purtree as pt
from purtree.growth import division

TABLE = {"x": [1, 2, 3, 4], "y": list("aabc")}


def regrown(*arguments, **options):
    return pt.prepare(*arguments, **options).regrow()


@pytest.mark.parametrize("run", [pt.grow, pt.fit, regrown])
def test_every_argument_counts(run):
    def tree(**options):
        return run(TABLE, "y", pt.cart(prune=None), **options)

    assert tree().n_leaves == 3
    assert tree(validation=({"x": [1, 3, 4]}, list("abb"))).n_leaves == 2
    assert tree(weights=[1, 2, 3, 4]).root.stats.counts == (3, 3, 4)
    assert tree(categorical=["x"]).schema["x"].levels == (1, 2, 3, 4)
    with pytest.raises(ValueError, match="threads=0"):
        tree(threads=0)


def test_validation_rows_are_weighted_by_class_too():
    def leaves(w):
        recipe = pt.cart(class_weight={"b": 2, "c": w})
        validation = {"x": [3, 4, 4, 4]}, list("bbbc")
        # The row weights undo c's class weight, so that only validation feels it.
        return pt.grow(TABLE, "y", recipe, weights=[1, 1, 1, 1 / w], validation=validation).n_leaves

    assert (leaves(3), leaves(5)) == (2, 3)


@pytest.mark.parametrize("max_depth", [None, 3])
def test_progress_rises_through_several_batches(monkeypatch, penguins, max_depth):
    monkeypatch.setattr(division, "entry_budget", lambda n_rows: 1)
    shares = []
    tree = pt.grow(penguins, "species", pt.cart(max_depth=max_depth), progress=shares.append)
    assert len(shares) == tree.n_leaves  # one for each branch, and the end
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


@pytest.mark.parametrize(("max_depth", "expected"), [(None, [1 / 3, 2 / 3, 1]), (2, [0.5, 1, 1])])
def test_progress_counts_the_levels_that_halving_would_take(max_depth, expected):
    shares = []
    pt.grow({"x": range(8)}, list("aaaabbcc"), pt.cart(max_depth=max_depth), progress=shares.append)
    assert shares == pytest.approx(expected)
