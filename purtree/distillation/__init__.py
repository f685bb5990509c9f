"""`distill` and `tradeoff`: one tree, taught by a stronger model."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Never, Protocol, TypeAlias, cast

import numpy as np
from attrs import evolve

from purtree.criteria.classes import entropy, gini
from purtree.criteria.names import ratio_to
from purtree.criteria.regression import power_of, squared_error
from purtree.criteria.scores import SplitScore
from purtree.data.errors import DataError
from purtree.data.folds import Folds, folds_of
from purtree.data.rows import Declared, Rows
from purtree.data.tables import Table, Values
from purtree.data.warnings import warn_of_columns, warn_of_copies
from purtree.growth.given_split import checked_sizes
from purtree.growth.preparation import Problem, read_problem
from purtree.growth.recipe import Recipe, refuse_max_terms
from purtree.growth.size_limit import check_classes
from purtree.inspection.scores import class_scores, number_scores
from purtree.prediction.batch import answers_for
from purtree.prediction.table import node_table
from purtree.prune.budget import to_leaves
from purtree.prune.sizing import plan_of
from purtree.support.arrays import Floats, shares_of
from purtree.support.checks import check_amount, check_count, needs_extra
from purtree.support.layout import ResultTable
from purtree.support.progress import Progress, ProgressRange
from purtree.support.threads import Workers
from purtree.traits import Trait, any_step, steps_of
from purtree.tree.splits import n_outcomes
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

if TYPE_CHECKING:
    from purtree.distillation.teachers import Teacher

_PRICE, _CELLS_FOR_THREADS = 0.0007, 200_000
_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


class Estimator(Protocol):
    """One of scikit-learn's."""

    def get_params(self) -> object: ...


Teaching: TypeAlias = Estimator | Callable[[Never], object] | None


def distill(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    teacher: Teaching = None,
    weights: str | Values | None = None,
    categorical: Declared = (),
    price: float = _PRICE,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """One tree, taught by a stronger model. Needs the extra `sklearn`.

    The teacher answers the real rows and many plausible new ones, and a tree is grown on those
    answers. Each leaf must lower the expected loss by the share `price`. The tree's counts are
    those of the real rows, and its answers are the teacher's estimates.

    `teacher` is by default gradient boosting, with a little of a linear model. It may be an
    unfitted scikit-learn estimator, or a function from a table like `X` to its numbers, its labels,
    or its probabilities. A fitted model's `predict_proba` is matched to the classes by its
    `classes_`; any other function gives them in the order of the target's classes.

    >>> import purtree as pt
    >>> table = {"x": range(100)}
    >>> def black_box(rows):
    ...     return [10.0 if x < 30 else 50.0 for x in rows["x"]]
    >>> tree = distill(table, black_box(table), pt.regressor(), teacher=black_box)
    >>> tree.root.split.value, tree.n_leaves
    (29.0, 2)
    """
    problem, tutor = _prepared(X, y, recipe, teacher, weights, categorical, price, seed)
    from purtree.distillation.cross_fitting import train_pupil

    whole = ProgressRange(progress or (lambda share: None))
    with _limited(threads, problem.rows):
        tree = train_pupil(problem, tutor, price, threads, whole)[0].best(price, recipe.max_leaves)
    whole.advance(1)
    return cast("Tree[S]", tree)


def tradeoff(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    *,
    teacher: Teaching = None,
    weights: str | Values | None = None,
    categorical: Declared = (),
    folds: Folds = 5,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> ResultTable[list[float]]:
    """What a distilled tree of at most so many `leaves` scores, beside its teacher.

    It distils once for each of the `folds`, and scores on the rows that neither the teacher nor the
    tree saw. A teacher that is a function may have seen them, and a note then says so. Classes get
    `accuracy`, `auc` and `brier`, and numbers `r2`; the teacher's are `teacher_auc` and so on.
    `agreement` is the share of labels that equal the teacher's, or the R² against its numbers. For
    classes, `probability_agreement` is the R² against its probabilities.
    """
    problem, tutor = _prepared(X, y, recipe, teacher, weights, categorical, _PRICE, seed)
    from purtree.distillation.cross_fitting import train_pupil
    from purtree.distillation.teachers import whole_rows

    rows, whole = problem.rows, ProgressRange(progress or (lambda share: None))
    every, most = folds_of(rows, folds, seed), recipe.max_leaves or _SIZES[-1]
    if not every:
        raise DataError("One row cannot be both taught and held out. Give more rows.")
    fewest = n_outcomes(recipe.first_split) if recipe.first_split else 1
    sizes = sorted({max(min(size, most), fewest) for size in (*_SIZES, most)})
    answers, largest = [], 1
    for number, fold in enumerate(every):
        with _limited(threads, problem.rows):
            own_rows, searched = rows.take(fold.train), problem.searched.take(fold.train)
            part = evolve(problem, rows=own_rows, searched=searched)
            piece = whole.piece(number, len(every))
            pupil, model = train_pupil(part, tutor, _PRICE, threads, piece)
        tested, largest = rows.features.take(fold.test), max(largest, pupil.tree.n_leaves)
        trees = (pupil.finished(to_leaves(pupil.tree, size)) for size in sizes)
        by_teacher = model(whole_rows(rows, fold.test), tested)
        answers.append([by_teacher, *(answers_for(node_table(tree), tested) for tree in trees)])
    held_out = rows.take(np.concatenate([fold.test for fold in every]))
    theirs, *ours = np.concatenate(answers, axis=1)[: bisect_left(sizes, largest) + 2]
    scored = [
        {"leaves": size} | _scores(problem, held_out, own, theirs)
        for size, own in zip(sizes, ours, strict=False)
    ]
    whole.advance(1)
    notes = [] if tutor.learns else ["A function is not refitted, so it may have seen these rows."]
    shares = ["accuracy", "teacher_accuracy", "agreement"] if problem.target.column.levels else []
    return ResultTable({name: [row[name] for row in scored] for name in scored[0]}, notes, shares)


def _scores(problem: Problem, rows: Rows, own: Floats, teachers: Floats) -> dict[str, float]:
    target, has_classes = problem.target, bool(problem.target.column.levels)
    score = class_scores if has_classes else number_scores
    names = ["accuracy", "auc", "brier"] if has_classes else ["r2"]
    ours, theirs = (score(target, rows, answers) for answers in (own, teachers))
    imitation = score(target, evolve(rows, target=target.decide(teachers)), own)
    of_tree = {name: getattr(ours, name) for name in names}
    of_teacher = {f"teacher_{name}": getattr(theirs, name) for name in names}
    agreement = {"agreement": getattr(imitation, names[0])}
    if has_classes:
        shares = shares_of(rows.weights_or_ones())
        off, spread = ((shares @ np.square(teachers - p)).sum() for p in (own, shares @ teachers))
        agreement["probability_agreement"] = float(1 - off / spread if spread else off == 0)
    return of_tree | agreement | of_teacher


def _prepared(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    teacher: Teaching,
    weights: str | Values | None,
    categorical: Declared,
    price: float,
    seed: int,
) -> tuple[Problem, Teacher]:
    refuse_max_terms(recipe, "Distilling", "fit the formulas without distilling")
    check_amount("price", price, most=1)
    check_count("seed", seed, 0)
    _check_honoured(recipe)
    with needs_extra("sklearn"):
        from purtree.distillation.teachers import Teacher
    problem, tutor = read_problem(X, y, recipe, weights, categorical), Teacher(teacher, X, seed)
    if problem.target.reads_table:
        raise ValueError(
            "distill takes a target of one column. Distil a tree for each, or use fit."
        )
    split, least, rows = problem.recipe.first_split, problem.recipe.min_leaf, problem.rows
    if split and checked_sizes(split, rows, problem.searched, np.arange(len(rows))).min() < least:
        raise DataError("distill needs min_leaf= rows in each branch of first_split=. Lower that.")
    tutor.check(problem)
    check_classes(problem.rows, recipe)
    warn_of_columns(problem.rows)
    warn_of_copies(problem.rows)
    return problem, tutor


def _check_honoured(recipe: Recipe[Stats]) -> None:
    criterion = recipe.criterion
    if recipe.task == "classification" and not isinstance(criterion, SplitScore):
        is_plain = any(ratio_to(known, criterion, 2) for known in (gini, entropy))
    else:
        is_plain = criterion == squared_error or power_of(criterion) > 0
    is_pruned_by_folds = all(map(plan_of, steps_of(recipe.prune)))
    remedies = {
        "criterion": (
            not is_plain,
            "Use classifier() or regressor(), by entropy, Gini, squared error or a Tweedie "
            "deviance",
        ),
        "split_categorical": (
            any_step(recipe.split_categorical, Trait.MULTIWAY),
            "Use two-way splits",
        ),
        "prune": (recipe.prune and not is_pruned_by_folds, "Set the size by price= or max_leaves="),
        "class_weight": (recipe.class_weight, "Use event= or costs="),
        "min_split": (recipe.min_split > 2, "Use min_leaf="),
        "min_leaf_weight": (recipe.min_leaf_weight, "Use min_leaf="),
        "min_gain": (recipe.min_gain, "Use price="),
        "min_impurity": (recipe.min_impurity, "Use price="),
    }
    for name, (is_refused, remedy) in remedies.items():
        if is_refused:
            raise ValueError(f"distill cannot honour this recipe's {name}=. {remedy}.")


def _limited(threads: int | None, rows: Rows) -> AbstractContextManager[object]:
    """scikit-learn takes its threads from OpenMP. On a small table they only get in the way."""
    from threadpoolctl import threadpool_limits

    is_small = len(rows) * len(rows.schema.features) < _CELLS_FOR_THREADS
    n_threads = 1 if is_small else Workers.of(threads).count
    limits: AbstractContextManager[object] = threadpool_limits(n_threads)
    return limits
