"""The checks as users meet them: reports, counterexamples, and mistakes in calling them."""

import numpy as np
import pytest
from hypothesis import find, settings

import purtree as pt
from purtree import laws
from purtree.criteria import gini
from purtree.laws import of_criteria, of_pruners
from tests.laws.test_violations import PRUNERS, dented, lopsided


def violation_of(check, part, **options):
    with pytest.raises(laws.LawViolation) as caught:
        check(part, **options)
    return caught.value


def pasted(violation):
    code = str(violation).partition("Counterexample:\n")[2].partition("\nIt also")[0]
    names = {}
    exec("\n".join(line.strip() for line in code.splitlines()), names)
    return names


@pytest.mark.parametrize("broken", [dented, lambda p: gini(p) ** 3])
def test_the_pasted_pair_breaks_concavity(broken):
    violation = violation_of(of_criteria.concave.check, broken)
    p, q = (pasted(violation)[name] for name in "pq")
    assert broken((p + q) / 2) < (broken(p) + broken(q)) / 2
    assert violation.example["p"].tolist() == p.tolist()
    assert len(p) == 2


def test_the_pasted_shares_beat_the_uniform_ones():
    p = pasted(violation_of(of_criteria.greatest_at_uniform.check, lopsided))["p"]
    assert lopsided(p) > lopsided(np.full(len(p), 1 / len(p)))


@pytest.mark.slow
def test_a_pasted_tree_is_small_and_shows_the_fault():
    broken = PRUNERS["idempotent"]
    violation = violation_of(of_pruners.idempotent.check, broken, examples=30)
    sample, tree = (pasted(violation)[name] for name in ("sample", "tree"))
    assert sample == violation.example["sample"]
    assert len(sample) <= 8
    assert broken(broken(tree)) != broken(tree)
    assert tree.n_leaves <= 4
    assert "Waive this" in str(violation)


@pytest.mark.parametrize(
    ("broken", "arguments"),
    [
        (lambda tree, training: tree.root.children, ["training"]),
        (lambda tree, alpha: tree.root.children, ["alpha"]),
        (lambda tree, X, y: tree.root.children, ["X", "y"]),
    ],
)
def test_an_error_in_the_part_is_told_apart_from_a_broken_law(broken, arguments):
    violation = violation_of(laws.check_pruner, broken, examples=5)
    assert "raised an error under the law" in str(violation)
    assert "also breaks" not in str(violation)
    assert isinstance(violation.__cause__, AttributeError)
    with pytest.raises(AttributeError, match="children"):
        broken(*map(pasted(violation).get, ["tree", *arguments]))


def test_a_pruner_meets_each_task_in_its_scope():
    def for_numbers(tree):
        return pt.prune.to_leaves(tree, 1 + (tree.root.stats.mean > 1))

    def wrong_for_numbers(tree):
        return tree if tree.classes else None

    assert len(laws.check_pruner(for_numbers, task="regression", examples=10).passed) == 6
    with pytest.raises(laws.LawViolation, match="pass task="):
        laws.check_pruner(for_numbers, examples=3)
    assert of_pruners.gives_a_rooted_subtree._search(wrong_for_numbers, 20, 0, shrink=False)


@pytest.mark.parametrize(
    ("broken", "error"),
    [
        (lambda column: pt.split.Cuts(column.values[[2, 7]]), IndexError),
        (lambda table: pt.split.Grouping(table.weights[:, 7]), IndexError),
        (lambda table: table.weights, ValueError),
    ],
)
def test_a_splitters_own_error_is_the_one_shown(broken, error):
    assert isinstance(violation_of(laws.check_splitter, broken, examples=10).__cause__, error)


def test_a_splitter_that_returns_the_wrong_thing_is_told_what_to_return():
    with pytest.raises(laws.LawViolation, match="Return split"):
        laws.check_splitter(lambda table: table.weights, examples=10)


@pytest.mark.parametrize(
    "criterion",
    [
        lambda p: (1 - (p**3).sum(axis=0)) / 2,
        lambda p: (1 - (p**1.0001).sum(axis=0)) / 0.0001,
        lambda p: np.sqrt(p * (1 - p)).sum(axis=0),
    ],
)
def test_sound_criteria_pass(criterion):
    report = laws.check_criterion(criterion, examples=2 * settings().max_examples)
    assert "concave" in report.passed
    assert "9 laws passed\n  ok  finite_and_non_negative" in str(report)


def test_laws_can_be_waived_by_name():
    waive = ["symmetric", "greatest_at_uniform"]
    with pytest.raises(
        laws.LawViolation,
        match=r"waive=\['symmetric', 'greatest_at_uniform'\](.|\n)*also breaks: greatest",
    ):
        laws.check_criterion(lopsided, examples=20)
    assert laws.check_criterion(lopsided, waive=waive, examples=20).waived == tuple(waive)
    with pytest.raises(ValueError, match="Did you mean 'symmetric'"):
        laws.check_criterion(lopsided, waive=["symetric"])


def test_a_recipe_may_name_its_classes():
    assert len(laws.check_recipe(pt.cart(class_weight={True: 2}), examples=3).passed) > 5


@pytest.mark.parametrize(
    "check", [laws.check_criterion, laws.check_splitter, laws.check_pruner, laws.check_recipe]
)
def test_a_name_is_no_part(check):
    with pytest.raises(TypeError, match=r"'gini' is no(t a function| Recipe)"):
        check("gini")


@pytest.mark.parametrize(
    "strategy",
    [
        laws.strategies.recipes("clasification"),
        laws.strategies.trees("regresion"),
        laws.strategies.tables(kinds=["numeric"]),
    ],
    ids=range(3),
)
def test_a_misspelt_strategy_is_refused(strategy):
    with pytest.raises(ValueError, match="Did you mean"):
        find(strategy, bool)


def test_a_batch_of_the_wrong_shape_breaks_its_law_without_an_error():
    def of_rows(p):
        return 1 - (p**2).sum(axis=-1)

    assert violation_of(of_criteria.same_on_a_batch.check, of_rows).__cause__ is None
