import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from toolz import compose_left, curry

import purtree as pt


@pytest.mark.parametrize(
    "make",
    [
        pt.id3,
        pt.c45,
        pt.cart,
        pt.cart_regression,
        lambda: pt.cart(costs={("a", "b"): 5}, class_weight={"a": 2}),
        lambda: pt.cart(criterion=partial(pt.criteria.entropy, base=3)),
        lambda: pt.cart(prune=partial(pt.prune.cross_validated, folds=np.arange(6) % 2)),
        lambda: pt.cart(
            prune=pt.prune.lift(compose_left(partial(pt.prune.to_leaves, n=3), pt.prune.collapse))
        ),
    ],
)
def test_recipes_compare_hash_and_pickle_by_value(make):
    assert make() == make() == pickle.loads(pickle.dumps(make()))
    assert hash(make()) == hash(make())
    assert make() != pt.cart(max_depth=9)


def test_partial_and_curry_configure_alike():
    by_partial, by_curry = (
        pt.cart(split_numeric=f(pt.split.binned, bins=4)) for f in (partial, curry)
    )
    assert by_partial == by_curry != pt.cart(split_numeric=curry(pt.split.binned, bins=5))


def test_the_recipe_decides_the_task():
    assert pt.grow({"x": [0, 0]}, [1, 2], pt.cart()).classes == (1, 2)
    assert pt.predict_one(pt.grow({"x": [0, 0]}, [1, 2], pt.cart_regression()), {}) == 1.5


def test_importing_loads_no_extra():
    script = "import purtree, sys; purtree.datasets.penguins(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"hypothesis", "pandas", "sklearn", "matplotlib", "dask", "sqlglot"} & set(loaded)
