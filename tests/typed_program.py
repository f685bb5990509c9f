"""An ordinary program, which must pass `mypy --strict` with no cast and no `Any`."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import assert_type

import attrs
import numpy as np

import purtree as pt
from purtree import criteria, prune, split

Classes = pt.Tree[pt.ClassStats]
penguins = pt.datasets.penguins()

bits: float = criteria.entropy([0.5, 0.5]) + criteria.information(0.25)
impurity: float = criteria.gini((0.2, 0.8)) + criteria.misclassification([0.2, 0.8])
batch: criteria.Impurities = criteria.entropy(np.eye(2))

rule = pt.compose_left(split.positive_gain, split.above_average_gain, split.highest_gain_ratio)
cuts = pt.compose_left(split.observed, partial(split.least_side, min_cases=3))
recipe = pt.c45(select=rule, split_numeric=cuts, criterion=criteria.entropy)
weighted = attrs.evolve(recipe, class_weight={"Adelie": 2.0}, max_depth=4)
pruned_twice = pt.c45(prune=pt.compose_left(prune.error_based, prune.merge_leaves))
by_alpha = pt.cart(prune=prune.lift(partial(prune.cost_complexity, alpha=2.0)))
by_folds = pt.cart(prune=partial(prune.cross_validated, folds=3))

grown = pt.grow(penguins, "species", weighted)
small = pt.pipe(grown, partial(prune.cost_complexity, alpha=2.0), prune.merge_leaves)
assert_type(small, Classes)
assert_type(pt.pipe(grown, prune.merge_leaves, prune.collapse), Classes)
assert_type(pt.pipe(grown, lambda t: prune.to_leaves(t, 4), lambda t: t.n_leaves), int)
assert_type(pt.pipe(grown, prune.merge_leaves, pt.export.to_text, len), int)
tidy: Callable[[Classes], str] = pt.compose_left(prune.merge_leaves, pt.export.to_text)

with TemporaryDirectory() as folder:
    pt.save(small, f"{folder}/tree.json")
    loaded = pt.load(f"{folder}/tree.json", pt.ClassStats)
assert_type(pt.loads(pt.dumps(loaded), pt.ClassStats), Classes)
accuracy: float = pt.evaluate(loaded, penguins, "species").accuracy
first: float = pt.predict_proba(loaded, penguins)[0, 0]
ranked: list[str] = sorted(shares := pt.importance(loaded), key=shares.__getitem__)
island: list[bool] = [label == "Adelie" for label in pt.predict(loaded, penguins)]


def unless_small(node: pt.Node[pt.ClassStats]) -> pt.Node[pt.ClassStats]:
    return pt.as_leaf(node) if node.stats.weight < 20 else node


assert_type(pt.transform(loaded, unless_small), Classes)
n_leaves: int = pt.fold(loaded, lambda leaf: 1, lambda branch, below: sum(below))
features = {node.split.feature for node in pt.nodes(loaded) if isinstance(node, pt.Branch)}
gain: float = pt.gains(penguins, "species", recipe)["island"].gain
alpha: float = prune.path(grown).alphas[1]

melons = pt.textbook.id3(pt.datasets.watermelon(), "好瓜")
step = pt.textbook.weakest_links(melons)[1]
assert_type(step.tree, Classes)
weakest: float = min(step.g.values()) + step.alpha
assert_type(pt.textbook.retract(melons, 1.4), Classes)

line = pt.fit({"x": range(50)}, np.arange(50.0), pt.regressor())
error: float = pt.evaluate(line, {"x": [1]}, [1.0]).rmse + pt.predict(line, {"x": [1]}).mean()
pt.laws.named("concave").check(criteria.gini, examples=3)
