"""The checks that a user calls: which laws a part has, and on what they are tried."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, cast, get_args

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from purtree.criteria import CustomTarget, RegressionCriterion, SplitScore
from purtree.criteria.names import Criterion
from purtree.criteria.quantiles import QuantileCriterion
from purtree.criteria.scores import custom_target_of
from purtree.data.errors import DataError
from purtree.data.tables import Table, Values
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.laws import (
    of_criteria,
    of_growth,
    of_pruners,
    of_regression,
    of_scores,
    of_splitters,
    of_targets,
)
from purtree.laws.checking import EXAMPLES, Law, Report, applicable, check_all, scoped
from purtree.laws.of_regression import TargetTrial
from purtree.laws.of_splitters import Splitter
from purtree.laws.pruner_trials import AnyPruner
from purtree.laws.samples import Examples, own_table
from purtree.laws.strategies import Sample, Task
from purtree.prediction.new_rows import require_X_and_y
from purtree.prune.risks import Risk
from purtree.support.arrays import Floats
from purtree.support.checks import check_choice, check_count, raises
from purtree.traits import unwrapped
from purtree.tree.stats import Stats

_HINTS = (
    "For two classes only, pass classes=2. Wrap a score of a whole split in SplitScore.",
    "For two classes only, pass classes=2. A score for numbers must name its impurity=.",
)


def _of_criterion(criterion: Criterion) -> tuple[Law[Criterion], ...]:
    if custom_target_of(unwrapped(criterion)):
        raise TypeError("A CustomTarget needs example targets. Use check_target(target, y).")
    _check_function("criterion", criterion, "criteria.gini")
    if isinstance(unwrapped(criterion), SplitScore):
        return of_scores.LAWS
    is_numeric = isinstance(criterion, RegressionCriterion | QuantileCriterion)
    return of_regression.LAWS if is_numeric else of_criteria.LAWS


def criterion_laws(criterion: Criterion) -> tuple[Law[Criterion], ...]:
    """The laws that apply to an impurity of classes or of numbers, or to a split score."""
    return applicable(_of_criterion(criterion), criterion)


def check_criterion(
    criterion: Criterion,
    *,
    classes: int | None = None,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check `criterion_laws`, but for those named in `waive`. Raises `LawViolation`.

    `classes` is for a criterion that works only with that number of classes.
    """
    if classes is not None:
        check_count("classes", classes, 2)
        if isinstance(criterion, RegressionCriterion | QuantileCriterion | CustomTarget):
            raise ValueError("classes= is for a criterion of classes. Leave it out.")
        criterion = scoped(criterion, classes=classes)
    laws = _of_criterion(criterion)
    hint = "" if classes or laws is of_regression.LAWS else _HINTS[laws is of_scores.LAWS]
    return check_all(laws, criterion, waive, examples, seed, hint)


def trial_of(target: CustomTarget, y: ArrayLike) -> TargetTrial:
    columns = _columns_of(y)
    prepared = target.prepare(columns, np.ones(columns.shape[1])) if target.prepare else columns
    return TargetTrial(target, prepared)


def _columns_of(y: ArrayLike) -> Floats:
    rows = np.asarray(y, dtype=np.float64)
    if rows.ndim not in (1, 2) or len(np.unique(rows, axis=0)) < 2 or not np.isfinite(rows).all():
        raise ValueError(
            "y must hold two or more different finite targets, [row] or [row, column]."
        )
    return np.atleast_2d(rows.T).copy()


def check_target(
    target: CustomTarget | SplitScore,
    y: ArrayLike,
    *,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check a `CustomTarget` on draws from the example targets `y`. Raises `LawViolation`.

    For a `SplitScore`, it checks the laws of scores on those targets.
    """
    if isinstance(target, SplitScore):
        custom = custom_target_of(target)
        score = scoped(target, y=trial_of(custom, y).y if custom else _columns_of(y))
        return check_all(of_scores.LAWS, score, waive, examples, seed)
    if not isinstance(target, CustomTarget):
        raise TypeError(f"target={target!r:.60} is no CustomTarget. Use check_criterion.")
    return check_all(of_targets.LAWS, trial_of(target, y), waive, examples, seed)


def splitter_laws(splitter: Splitter) -> tuple[Law[Splitter], ...]:
    """The laws that apply to a splitter for numbers or for categories."""
    _check_function("splitter", splitter, "split.midpoint")
    return applicable(of_splitters.LAWS, splitter)


def check_splitter(
    splitter: Splitter, *, waive: Iterable[str] = (), examples: int = EXAMPLES, seed: int = 0
) -> Report:
    """Check `splitter_laws`, but for those named in `waive`. Raises `LawViolation`."""
    _check_function("splitter", splitter, "split.midpoint")
    return check_all(of_splitters.LAWS, splitter, waive, examples, seed)


def recipe_laws(recipe: Recipe[Stats]) -> tuple[Law[Recipe[Stats]], ...]:
    """The laws of growth and prediction whose scope includes this recipe."""
    _check_has_laws(recipe)
    return applicable(of_growth.LAWS, recipe)


def _check_has_laws(recipe: Recipe[Stats]) -> None:
    """The laws are of the engine's parts, and their tables are too small to split on formulas."""
    refuse_max_terms(recipe, "Checking the laws", "judge the recipe by cross_validate")


def _on_own_table(table: Sample, law: Law[Recipe[Stats]]) -> Law[Recipe[Stats]]:
    def verify(recipe: Recipe[Stats], **case: object) -> None:
        with suppress(DataError):  # the table is sound, but a sample may have no event, say
            law._verify(recipe, **case)

    examples = partial(cast("Examples", law._examples), table=table)
    return evolve(law, verify=verify, examples=examples)


def check_recipe(
    recipe: Recipe[Stats],
    *,
    X: Table | None = None,
    y: str | Values | None = None,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check `recipe_laws`, but for those named in `waive`. Raises `LawViolation`.

    The laws are tried on generated tables, or on samples of up to 30 rows of your own `X` and `y`.
    Give those for a part that needs particular columns. To check a selection rule, put it in a
    recipe, as in `cart(select=rule)`. A `first_split` is left out, since no part chooses it.
    """
    _check_has_laws(recipe)
    recipe = evolve(recipe, first_split=None)
    if X is None and y is None:
        hint = "If a part needs your own columns or kind of target, pass X= and y=."
        return check_all(of_growth.LAWS, recipe, waive, examples, seed, hint)
    table = own_table(*require_X_and_y(X, y), recipe)
    if isinstance(error := raises(table.grow, recipe), DataError):  # no law would get to run
        raise error
    laws = [_on_own_table(table, law) for law in of_growth.LAWS]
    return check_all(laws, recipe, waive, examples, seed)


def pruner_laws(pruner: AnyPruner) -> tuple[Law[AnyPruner], ...]:
    """The laws for a pruner of `(tree)`, `(tree, training)`, `(tree, alpha)` or `(tree, X, y)`."""
    _check_function("pruner", pruner, "prune.merge_leaves")
    return applicable(of_pruners.LAWS, pruner)


def check_pruner(
    pruner: AnyPruner,
    *,
    task: Task | None = None,
    risk: Risk | None = None,
    waive: Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> Report:
    """Check `pruner_laws`, but for those named in `waive`. Raises `LawViolation`.

    `task` limits the check to one kind of tree. `risk` is what a pruner of `alpha` minimises: by
    default its own option of that name, or else "impurity".
    """
    _check_function("pruner", pruner, "prune.merge_leaves")
    check_choice("task", task or "regression", ("classification", "regression"))
    check_choice("risk", risk or "error", get_args(Risk))
    pruner = scoped(pruner, task=task, risk=risk)
    hint = "" if task else "For one kind of tree, pass task='classification' or 'regression'."
    return check_all(of_pruners.LAWS, pruner, waive, examples, seed, hint)


_KINDS = of_criteria, of_regression, of_scores, of_splitters, of_growth, of_pruners, of_targets


def named(name: str) -> Law[object]:
    """One built-in law, to check alone, even on a part that lies outside its usual scope.

    >>> import purtree as pt
    >>> named("entropy_bounds").check(lambda p: pt.criteria.entropy(p), examples=5)
    """
    check_choice("name", name, tuple(law.name for kind in _KINDS for law in kind.LAWS))

    def for_part(part: object) -> Law[object]:
        for law in _laws_of_its_kind(part):
            if law.name == name:
                return law
        raise TypeError(f"The law {name!r} is not for this kind of part. See the manual's laws.")

    first: Law[object] = next(law for kind in _KINDS for law in kind.LAWS if law.name == name)
    return evolve(first, namesake=for_part)


def _laws_of_its_kind(part: Any) -> tuple[Law[Any], ...]:
    if isinstance(part, Recipe):
        return of_growth.LAWS
    is_function = callable(part) and hasattr(unwrapped(part), "__name__")
    if not is_function or not raises(lambda: float(part(np.array([0.5, 0.5])))):
        return _of_criterion(part)
    return of_splitters.LAWS if of_splitters.is_splitter(part) else of_pruners.LAWS


def _check_function(name: str, part: object, example: str) -> None:
    if not callable(part):
        raise TypeError(f"{name}={part!r:.60} is not a function. Give one, such as {example}.")
