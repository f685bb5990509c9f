"""A part is known by what it does, and a call leaves its arguments and the process alone."""

import gc
import pickle
from functools import partial, wraps

import numpy as np
import pytest
from toolz import compose_left, curry

import purtree as pt
from purtree.criteria import entropy, gini
from purtree.laws.samples import questions
from purtree.traits import Trait, any_step, has


def drawn_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    return X, X[:, 0] + rng.normal(size=400) > 0


X, Y = drawn_table()


def own_entropy(p):
    return -np.where(p > 0, p * np.log2(p), 0).sum(axis=0)


@pytest.mark.parametrize(
    "criterion",
    [partial(entropy, base=2), curry(entropy, base=np.e), partial(entropy, base=10), own_entropy],
)
def test_every_entropy_pays_the_charge_for_a_threshold(criterion):
    plain = pt.grow(X, Y, pt.c45())
    assert questions(pt.grow(X, Y, pt.c45(criterion=criterion))) == questions(plain)
    assert pt.grow(X, Y, pt.c45(criterion=gini)).n_leaves > plain.n_leaves


@pytest.mark.parametrize("fit", [pt.fit, pt.distill])
@pytest.mark.parametrize(
    "criterion", [lambda p: entropy(p), pt.criteria.concave(entropy), own_entropy]
)
def test_every_entropy_gives_the_recommended_tree(fit, criterion):
    plain, wrapped = (fit(X, Y, pt.classifier(criterion=c)) for c in (entropy, criterion))
    assert questions(wrapped) == questions(plain)
    assert pt.predict_proba(wrapped, X) == pytest.approx(pt.predict_proba(plain, X))


def test_traits_are_read_through_options_and_composition():
    assert has(curry(partial(entropy, base=3)), Trait.CONCAVE)
    rule = compose_left(pt.split.positive_gain, partial(pt.split.highest_gain))
    assert any_step(rule, Trait.HIGHEST_GAIN)


def test_a_wrapper_that_copies_attributes_inherits_no_trait():
    assert not has(wraps(gini)(lambda p: gini(p) ** 3), Trait.CONCAVE)


@pytest.mark.parametrize("name", ["select", "split_numeric", "split_categorical", "criterion"])
@pytest.mark.parametrize("wrap", [partial, lambda part: lambda given: part(given)])
def test_a_wrapped_part_grows_the_same_tree(penguins, name, wrap):
    wrapped = pt.cart(**{name: wrap(getattr(pt.cart(), name))})
    trees = [pt.grow(penguins, "species", recipe) for recipe in (wrapped, pt.cart())]
    assert questions(trees[0]) == questions(trees[1])


@pytest.mark.parametrize("kind", [np.array, list])
def test_an_option_keeps_its_type_and_is_a_copy(kind):
    given = kind([0, 1, 0])
    recipe, twin = (pt.cart(prune=partial(pt.prune.cross_validated, folds=given)) for _ in "12")
    given[0] = 7
    assert type(recipe.prune.keywords["folds"]) is type(given)
    assert list(recipe.prune.keywords["folds"]) == [0, 1, 0]
    assert recipe == twin == pickle.loads(pickle.dumps(recipe))
    assert hash(recipe) == hash(twin)


@pytest.mark.parametrize("target_unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("score_unit", [1e-30, 1e30])
def test_scores_tie_on_their_own_scale(target_unit, score_unit):
    def select(candidates):
        return candidates.keep_highest(score_unit * candidates.gain / candidates.impurity)

    table = {"noise": X[:, 1], "signal": X[:, 0], "twin": X[:, 0] * 3}
    tree = pt.grow(table, X[:, 0] * target_unit, pt.cart_regression(select=select, max_depth=1))
    assert tree.root.split.feature == "signal"


@pytest.mark.parametrize("missing", ["learned", "impute"])
def test_prepared_rows_share_nothing_with_the_caller(missing):
    table, y, weights, held = X.copy(), X[:, 0].copy(), 1 + X[:, 1] ** 2, X[:50].copy()
    recipe = pt.cart_regression(max_depth=3, missing=missing)
    training = pt.prepare(table, y, recipe, weights=weights, validation=(held, y[:50]))
    before = training.regrow()
    for array in table, y, weights, held:
        array[:] = 1
    assert before.n_leaves > 1
    assert training.regrow() == before


def test_the_garbage_collector_is_left_alone(monkeypatch, penguins):
    calls = []
    for name in "disable", "enable", "freeze", "set_threshold":
        monkeypatch.setattr(gc, name, lambda *_, name=name: calls.append(name))
    pt.loads(pt.dumps(pt.fit(penguins, "species", pt.cart())))
    assert not calls
