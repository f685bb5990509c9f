"""The features that max_features draws at each node."""

import numpy as np

import purtree as pt
from tests.targets.tables import X, Y


def test_a_nodes_draw_depends_only_on_the_seed_and_its_path():
    def grown(**options):
        return pt.grow(X, Y, pt.cart_regression(max_features=1, **options))

    deep = grown(seed=1)
    assert grown(seed=1, max_depth=1).root.split == deep.root.split
    assert (
        pt.edit.impose(
            deep,
            (0,),
            deep.root.children[0].split,
            pt.prepare(X, Y, pt.cart_regression(max_features=1, seed=1)),
        )
        == deep
    )
    assert len({grown(seed=seed, max_depth=1).root.split.feature for seed in range(30)}) == 4


def test_more_features_are_drawn_until_one_can_split():
    table = {f"same{i}": np.zeros(600) for i in range(9)} | {"x": X[:, 0]}
    assert pt.grow(table, Y, pt.cart_regression(max_features=1)) == pt.grow(
        table, Y, pt.cart_regression()
    )
