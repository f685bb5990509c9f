"""A kind of target needs one file and a recipe. This file is that, for the geometric mean."""

import numpy as np
import pytest
from attrs import evolve, frozen

import purtree as pt
from purtree import targets
from purtree.targets.numbers import NumberTarget


@frozen
class LogStats:
    weight: float
    mean: float
    squared_deviation: float
    geometric: float = 1.0


@frozen(eq=False)
class LogTarget(NumberTarget):
    task, stats_type = "logarithms", LogStats

    @staticmethod
    def read(cells, weights):
        column, y = NumberTarget.read(cells, weights)
        return column, np.log(y)

    def read_new(self, cells):
        return self.read(cells, None)

    def answers(self, figures):
        return np.exp(figures[:, 1:2])

    def losses(self, truth, predictions):
        return np.square(truth - np.log(predictions))


def test_a_new_kind_grows_prunes_predicts_saves_and_exports(monkeypatch):
    monkeypatch.setattr(targets, "KINDS", (LogTarget, *targets.KINDS))
    recipe = evolve(pt.cart_regression(prune=pt.prune.cross_validated), task="logarithms")
    X, y = {"x": np.repeat([0, 1], 20)}, [1, 4] * 10 + [100, 400] * 10
    tree = pt.fit(X, y, recipe)
    assert tree.root == pt.textbook.grow(X, y, recipe).root
    assert pt.predict(tree, {"x": [0, 1]}) == pytest.approx([2, 200])
    assert pt.loads(pt.dumps(tree)) == tree
    exec(pt.export.to_python(tree), module := {})
    assert module["predict"]({"x": 1}) == pytest.approx(200)
    for export in pt.export.to_text, pt.export.to_rules, pt.export.to_dot, pt.export.to_svg:
        assert "200" in export(tree)
    assert "200" in str(pt.explain(tree, {"x": 1}))
