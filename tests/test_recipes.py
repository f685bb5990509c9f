import pickle
import re
import subprocess
import sys
from functools import partial

import attrs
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


EVERY_RECIPE = pt.classifier, pt.regressor, pt.survival, pt.id3, pt.c45, pt.cart, pt.cart_regression


@pytest.mark.parametrize("make", EVERY_RECIPE)
def test_help_lists_each_option_that_a_recipe_takes_with_its_default(make):
    listed = dict(re.findall(r"^    (\w+)=(.*)", make.__doc__, re.MULTILINE))
    for_classes = {"event", "class_weight", "costs"} if make().task == "regression" else set()
    refused = set() if make in (pt.classifier, pt.regressor) else {"max_terms"}
    assert set(listed) == set(attrs.fields_dict(pt.Recipe)) - {"task"} - for_classes - refused
    assert (listed["min_leaf"], listed["missing"]) == (str(make().min_leaf), repr(make().missing))
    assert "0x" not in make.__doc__ + repr(make())


def test_a_recipes_repr_shows_its_pruners_options():
    assert "prune=partial(cross_validated, folds=10, rule=0.02," in repr(pt.cart())
    assert "folds=3, rule='minimum'" in repr(pt.classifier(folds=3))
    assert "lift(partial(to_leaves, n=4" in repr(
        pt.cart(prune=pt.prune.lift(partial(pt.prune.to_leaves, n=4)))
    )
    assert len(repr(pt.classifier(folds=[0, 1] * 50_000))) < 1000


@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": {"b": 1.0, "a": 2.0}},
        {"costs": {("a", "b"): 2}},
        {"monotone": {"x": 1}},
        {"prune": partial(pt.prune.cross_validated, folds=[0, 1, 0])},
    ],
)
def test_a_recipe_evolves_with_the_options_that_make_it(options):
    evolved, made = attrs.evolve(pt.cart(), **options), pt.cart(**options)
    assert (evolved, hash(evolved), repr(evolved)) == (made, hash(made), repr(made))


def test_regression_criteria_of_equal_parts_are_equal():
    def made(k):
        statistics = partial(np.append, axis=k)
        return pt.criteria.RegressionCriterion(statistics, np.sum)

    assert len({made(1), made(1), made(2)}) == 2


def test_a_training_can_be_sent_to_another_process():
    training = pt.prepare(pt.datasets.weather(), "play", pt.cart(criterion=pt.criteria.twoing))
    assert pickle.loads(pickle.dumps(training)).regrow() == training.regrow()


def test_a_function_that_picks_the_event_is_stored_by_value():
    assert pt.cart(event=partial(np.argmin, axis=0)) == pt.cart(event=partial(np.argmin, axis=0))
