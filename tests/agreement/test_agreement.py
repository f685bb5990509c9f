"""Whatever a tree was fitted with, and however it was then changed, all that read it agree.

Each example is drawn from its seed. PURTREE_EXAMPLES sets how many are run.
"""

import os
import pickle
import random
from collections import Counter
from functools import partial

import attrs
import numpy as np
import pytest
from hypothesis import settings

import purtree as pt
from purtree import edit, prune
from tests.agreement.cases import BETWEEN, draw_case, draw_formula_case
from tests.agreement.consumers import CONSUMERS, FORMULA_CONSUMERS, answers_of, branches, close
from tests.export.test_databases import assert_agrees, on_each

# Small tables and strange rows rightly draw these. Any other warning, such as numpy's, is an error.
pytestmark = pytest.mark.filterwarnings("ignore::purtree.DataWarning")


N_EXAMPLES = int(os.environ.get("PURTREE_EXAMPLES", 2 * settings().max_examples))


@pytest.mark.parametrize("seed", range(N_EXAMPLES))
def test_all_consumers_agree(seed):
    draws = random.Random(seed)
    case = draw_case(draws)
    tree, probe = case.fit(case.rows), strange(case.other_rows.X, draws)
    assert_unit_of_weight_is_idle(tree, case, probe, draws)

    if case.recipe.first_split:
        assert tree.root.split.feature == case.recipe.first_split.feature

    training = case.training()
    changes = ANY_TREE + ([] if case.is_distilled else NEEDING_ROWS)
    for change in draws.choices(changes, k=draws.randrange(5)):
        tree = change(tree, case, training, draws)
        pt.validate(tree)
    assert_counts_its_rows(tree, case, case.rows)
    if not case.is_distilled:
        assert_same_split_changes_nothing(tree, training, probe, draws)
        assert_refit_changes_nothing(tree, case, probe)
    if draws.random() < 0.3 and can_refit(tree, case.other_rows):
        tree = refitted(tree, case, case.other_rows)
        pt.validate(tree)
        assert_same_tree(refitted(tree, case, case.other_rows), tree, probe)

    if len(tree.classes) > 1 and draws.random() < 0.5:
        tree = saved(with_cutoff(tree, probe, draws), case, training, draws)

    for consumer in CONSUMERS:
        consumer(tree, probe)
    assert_scores_follow_predict(tree, case.rows, **own_criterion(case))


@pytest.mark.parametrize("seed", range(N_EXAMPLES // 3))
def test_all_consumers_agree_on_formulas(seed):
    tree, probe = checked_formula_tree(seed)
    for consumer in FORMULA_CONSUMERS:
        consumer(tree, probe)


@on_each
@pytest.mark.parametrize("seed", range(30))
def test_real_databases_agree_on_formulas(dialect, seed):
    assert_agrees(dialect, *checked_formula_tree(seed))


def checked_formula_tree(seed):
    """A tree, and rows to try it on. The tests of the databases and the browser draw these too."""
    draws = random.Random(seed)
    case = draw_formula_case(draws)
    tree, probe = case.fit(case.rows), strange(case.other_rows.X, draws)
    probe["real"][:2], probe["whole"][2:4] = [-1e6, 1e6], [-40, 2**40]  # beyond every range
    assert_unit_of_weight_is_idle(tree, case, probe, draws)
    for change in draws.choices([saved, saved, saved, collapsed, cut_back], k=draws.randrange(3)):
        tree = change(tree, case, None, draws)
    pt.validate(tree)
    assert all(len(node.formula.terms) <= case.recipe.max_terms for node in pt.nodes(tree))
    assert_counts_its_rows(tree, case, case.rows)
    if tree.classes and draws.random() < 0.3:  # the other class's rate, from the same formulas
        tree = attrs.evolve(tree, event=next(c for c in tree.classes if c != tree.event))
    if tree.classes and draws.random() < 0.5:
        tree = saved(with_cutoff(tree, probe, draws), case, None, draws)
    assert_scores_follow_predict(tree, case.rows)
    return tree, probe


def strange(X, draws):
    """Some rows, with further missing values, and a level that no tree has seen."""
    probe = {name: list(values)[:24] for name, values in X.items()}
    for name, value in [("town", "new"), *((name, None) for name in ("real", "town", "size"))]:
        for row in draws.sample(range(24), 3):
            probe[name][row] = value
    return probe


# Changes


def own_criterion(case):
    return {"criterion": case.recipe.criterion} if case.kind == "custom" else {}


def any_node(tree, draws):
    return draws.randrange(len(list(pt.nodes(tree))))


def saved(tree, case, training, draws):
    opened = draws.choice([pt.loads(pt.dumps(tree)), pickle.loads(pickle.dumps(tree))])
    assert (opened, pt.dumps(opened)) == (tree, pt.dumps(tree))
    return opened


def collapsed(tree, case, training, draws):
    return edit.collapse(tree, max(any_node(tree, draws), any_node(tree, draws)))


def pruned(tree, case, training, draws):
    weight = tree.root.stats.weight
    pruners = [
        partial(prune.to_leaves, n=6),
        partial(prune.best_first, n=6),
        partial(prune.cost_complexity, alpha=0.01 * weight * abs(tree.root.impurity)),
        partial(prune.shrink, strength=0.05 * weight),
        prune.merge_leaves,
        partial(
            prune.reduced_error, X=case.other_rows.X, y=case.other_rows.y, **own_criterion(case)
        ),
    ]
    return draws.choice(pruners)(tree)


def cut_back(tree, case, training, draws):
    alpha = 0.01 * tree.root.stats.weight * tree.root.impurity
    by_size = [partial(pruner, n=3) for pruner in (prune.to_leaves, prune.best_first)]
    return draws.choice([*by_size, partial(prune.cost_complexity, alpha=alpha)])(tree)


def pruned_on_rows(tree, case, training, draws):
    pruners = [prune.cross_validated, *[prune.pessimistic] * 2 * bool(tree.classes)]
    return draws.choice(pruners)(tree, training)


def regrown(tree, case, training, draws):
    features = draws.choice([None, ["town", "whole"]])
    return edit.regrow(tree, any_node(tree, draws), training, features=features, depth=2)


def asked_anew(tree, case, training, draws):
    node = any_node(tree, draws)
    if not (candidates := edit.candidates(tree, node, training)):
        return tree
    split, children = (
        draws.choice(candidates).split,
        getattr(edit.node_at(tree, node), "children", ()),
    )
    fits = len(children) in (0, len(getattr(split, "groups", "ab")))
    return (edit.resplit if fits and draws.random() < 0.7 else edit.impose)(
        tree, node, split, training
    )


def with_cutoff(tree, probe, draws):
    """At just the probability of some row, which may be a blended one."""
    if tree.event is None:
        tree = attrs.evolve(tree, event=tree.classes[-1])
    return edit.set_cutoff(
        tree, probability=min(draws.choice(pt.cutoffs(tree, probe)["cutoff"]), 1)
    )


ANY_TREE = [saved, collapsed, pruned]
NEEDING_ROWS = [pruned_on_rows, regrown, asked_anew, asked_anew]


def can_refit(tree, rows):
    return not tree.classes or set(rows.y) <= set(tree.classes)


def refitted(tree, case, rows):
    is_own_score = getattr(case.recipe.criterion, "score", None) is BETWEEN.score
    own = {"criterion": case.recipe.criterion} if is_own_score else own_criterion(case)
    return edit.refit(tree, rows.X, rows.y, weights=rows.weights, **own)


# Checks


def figures(tree):
    return np.hstack(
        [
            [*np.hstack(attrs.astuple(node.stats)), node.impurity, getattr(node, "gain", 0)]
            for node in pt.nodes(tree)
        ]
    )


def assert_unit_of_weight_is_idle(tree, case, probe, draws):
    if not case.counts_weight:
        rescaled = case.fit(case.rows.scaled(draws.choice([1 / 400, 1000])))
        assert [b.split for b in branches(rescaled)] == [b.split for b in branches(tree)]
        assert answers_of(rescaled, probe) == close(answers_of(tree, probe))


def assert_same_tree(found, expected, probe):
    assert pt.apply(found, probe).tolist() == pt.apply(expected, probe).tolist()
    assert answers_of(found, probe) == close(answers_of(expected, probe))
    assert figures(found) == close(figures(expected))


def assert_same_split_changes_nothing(tree, training, probe, draws):
    numbers = [n for n, node in enumerate(pt.nodes(tree)) if isinstance(node, pt.Branch)]
    for number in draws.sample(numbers, min(len(numbers), 2)):
        split = edit.node_at(tree, number).split
        assert_same_tree(edit.resplit(tree, number, split, training), tree, probe)


def assert_refit_changes_nothing(tree, case, probe):
    assert_same_tree(refitted(tree, case, case.rows), tree, probe)
    in_new_unit = attrs.evolve(tree, shrinkage=tree.shrinkage / 400)  # which is a weight
    rescaled = refitted(in_new_unit, case, case.rows.scaled(1 / 400))
    assert answers_of(rescaled, probe) == close(answers_of(tree, probe))


def counted_weights(case, rows):
    """What the manual says that each row counts for in training."""
    weights = rows.scaled(1.0).weights
    if case.recipe.missing == "drop":
        weights *= [None not in row for row in zip(*rows.X.values(), strict=True)]
    if not case.recipe.class_weight:
        return weights
    by_class = Counter()
    for label, weight in zip(rows.y, weights, strict=True):
        by_class[label] += weight
    present = +by_class
    factors = {label: present.total() / len(present) / own for label, own in present.items()}
    if case.recipe.class_weight != "balanced":
        factors = dict(case.recipe.class_weight)
    return weights * [factors.get(label, 1) for label in rows.y]


def assert_counts_its_rows(tree, case, rows):
    """A leaf's figures are those of the training rows that `predict` sends there."""
    stored = pt.segments(tree)
    counted = pt.segments(tree, rows.X, rows.y, weights=counted_weights(case, rows))
    assert stored["node"] == counted["node"]
    for name in stored.keys() - {"node", "rule", "prediction", "formula"}:
        assert np.array(counted[name]) == pytest.approx(stored[name], abs=1e-6, nan_ok=True), name


def assert_scores_follow_predict(tree, rows, **own):
    scores, predicted = pt.evaluate(tree, rows.X, rows.y, **own), pt.predict(tree, rows.X)
    if own:
        assert scores.deviance == pytest.approx(np.mean(np.log(rows.y / predicted) ** 2))
    elif tree.classes:
        assert scores.accuracy == pytest.approx(np.mean(predicted == np.array(list(rows.y))))
    elif tree.meaning.kind == "survival":
        # A row's loss does not depend on which rows are scored with it.
        is_even = np.arange(len(predicted)) % 2 == 0
        halves = [pt.evaluate(tree, rows.X, rows.y, weights=half) for half in (is_even, ~is_even)]
        assert np.mean([half.deviance for half in halves]) == pytest.approx(scores.deviance)
    else:
        y = np.column_stack(list(rows.y.values())) if isinstance(rows.y, dict) else rows.y
        assert scores.rmse == pytest.approx(np.sqrt(np.square(y - predicted).mean(axis=0)).mean())
