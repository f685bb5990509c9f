"""`validate` and `transform`, on trees changed by hand."""

from functools import partial

import numpy as np
import pytest
from attrs import evolve

import purtree as pt

TREE = pt.grow({"x": [1, 2, 3, 4], "c": list("kkll")}, list("aabb"), pt.cart())
ROOT, (LEFT, RIGHT) = TREE.root, TREE.root.children
STAND_IN = pt.Surrogate(pt.Groups("c", (("k",), ("l",))), (0, 2), 1.0, 1.0)


def root_with(**fields):
    return evolve(TREE, root=evolve(ROOT, **fields))


def right_with(stats):
    return root_with(children=(LEFT, pt.Leaf(stats, 0.0)))


FAULTS = {
    "node 2, 'a count' is -1": right_with(pt.ClassStats((-1.0, 3.0))),
    "node 2, 'a count' is nan": right_with(pt.ClassStats((np.nan, 2.0))),
    "node 2, the counts do not fit": right_with(pt.ClassStats((2.0,))),
    "node 2, the weight is zero": right_with(pt.ClassStats((0.0, 0.0))),
    "node 2, the stats are not": right_with(pt.RegressionStats(2.0, 1.0, 0.0)),
    "node 0, the children's weights": right_with(pt.ClassStats((0.0, 1.0))),
    "node 0, the children do not fit": root_with(children=(LEFT, RIGHT, RIGHT)),
    "node 0, there is no column 'z'": root_with(split=pt.Threshold("z", 1.0)),
    "node 0, the threshold is nan": root_with(split=pt.Threshold("x", np.nan)),
    "node 0, 'c' has levels": root_with(split=pt.Threshold("c", 0.5)),
    "node 0, 'c' has no level 'm'": root_with(split=pt.Groups("c", (("k",), ("m",)))),
    "node 0, the groups overlap": root_with(split=pt.Groups("c", (("k",), ("k", "l")))),
    "node 0, there is no child 5": root_with(missing=pt.MissingRoute(5)),
    "node 0, there is no child 2": root_with(missing=pt.MissingRoute(0, 0.0, (STAND_IN,))),
    "node 0, 'gain' is inf": root_with(gain=np.inf),
    "the costs do not fit": evolve(TREE, costs=((0.0, 1.0),)),
    "'shrinkage' is -1": evolve(TREE, shrinkage=-1.0),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_inconsistent_tree_is_named_and_never_written(tmp_path, fault):
    pt.save(TREE, path := tmp_path / "tree.json")
    for refuse in pt.validate, pt.dumps, partial(pt.save, path=path):
        with pytest.raises(pt.DataError, match=fault):
            refuse(FAULTS[fault])
    assert pt.load(path) == TREE


def test_transform_goes_from_the_leaves_up_and_keeps_the_rest(penguins):
    tree = pt.grow(penguins, "species", pt.cart(max_depth=2, costs={("Adelie", "Gentoo"): 1}))

    def lowest_branches_cut(node):
        is_small = isinstance(node, pt.Branch) and node.stats.weight < 200
        return pt.Leaf(node.stats, node.impurity) if is_small else node

    changed = pt.transform(tree, lowest_branches_cut)
    assert changed == pt.edit.collapse(tree, (1,))
    assert changed.root.children[0] is tree.root.children[0]
    assert changed.costs == tree.costs is not None


def test_transform_has_no_limit_on_depth(chain):
    assert pt.transform(chain[1], lambda node: node).root is chain[1].root


def test_transform_refuses_what_is_no_node():
    with pytest.raises(TypeError, match="Return a Leaf or a Branch"):
        pt.transform(TREE, lambda node: None)
