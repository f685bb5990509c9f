"""A teacher is cross-fitted, and then answers the real rows and made ones."""

import numpy as np

from purtree.data.errors import warn
from purtree.data.features import Matrix
from purtree.data.folds import Fold, folds_of
from purtree.data.rows import Targets
from purtree.data.warnings import LEAST_ROWS
from purtree.distillation.pupil import Pupil
from purtree.distillation.synthetic_rows import made_features, sources_of_cells
from purtree.distillation.teachers import Model, Teacher, whole_rows
from purtree.growth.preparation import Problem
from purtree.prune.sizing import plan_of
from purtree.support.arrays import Floats, Ints, shares_of
from purtree.support.progress import ProgressRange
from purtree.tree.schema import Column

_FOLDS, _ROWS_FOR_ONE_FOLD, _ROWS_AT_ONCE = 5, 100_000, 1 << 16
_TEACHING_SHARE = 0.6  # of the progress


def train_pupil(
    problem: Problem, teacher: Teacher, price: float, threads: int | None, progress: ProgressRange
) -> tuple[Pupil, Model]:
    """The pupil, and the teacher as it taught."""
    rows = problem.rows
    model, loss = cross_fitted(problem, teacher, progress.part(0, _TEACHING_SHARE / 2))
    sources = sources_of_cells(rows, np.random.default_rng(teacher.seed))
    features, sources = made_features(rows, sources), sources.reshape(-1, sources.shape[2])
    pieces, answers = np.array_split(np.arange(len(sources)), len(sources) // _ROWS_AT_ONCE + 1), []
    for number, piece in enumerate(pieces):
        progress.advance(_TEACHING_SHARE * (1 + number / len(pieces)) / 2)
        answers.append(model(rows.table_row[sources[piece]], features.take(piece)))
    targets, rest = _in_range(np.vstack(answers), problem), progress.part(_TEACHING_SHARE, 0.98)
    pupil = Pupil.of(problem, features, targets, loss, price, threads, rest)
    return pupil, model


def cross_fitted(
    problem: Problem, teacher: Teacher, progress: ProgressRange
) -> tuple[Model, float]:
    """The mean of a model for each fold, and their loss on the rows that each did not see."""
    rows, folds = problem.rows, _folds(problem, teacher)
    models, answers = [], []
    for number, fold in enumerate(folds):
        progress.advance(number / len(folds))
        models.append(teacher.model(problem, fold))
        answers.append(models[-1](whole_rows(rows, fold.test), rows.features.take(fold.test)))
    tested, held_out = np.concatenate([fold.test for fold in folds]), np.vstack(answers)
    y, shares = rows.target[tested], shares_of(rows.weights_or_ones()[tested])
    deviance = problem.target.answer_losses()["deviance"]
    loss = float(deviance(y, _in_range(held_out, problem)) @ shares)
    if teacher.given is not None and len(tested) >= LEAST_ROWS:
        _warn_if_no_use(problem.target.column, y, held_out, shares)

    def mean(sources: Ints, features: Matrix) -> Floats:
        answers: Floats = np.mean([model(sources, features) for model in models], axis=0)
        return answers

    return mean, loss / 2 if problem.target.power else loss  # those impurities are half a deviance


def _warn_if_no_use(target: Column, y: Targets, answers: Floats, shares: Floats) -> None:
    """If its squared errors exceed those of one answer for all, by more than chance would give."""
    truth = np.eye(len(target.levels))[y.astype(np.intp)] if target.levels else y[:, None]
    base = shares @ truth
    if target.levels and (answers.max(axis=1) == 1).all():  # labels are set against a label
        base = np.eye(len(base))[base.argmax()]
    own, plain = (np.square(truth - each).sum(axis=1) for each in (answers, base))
    excess = shares @ (own - plain)
    if excess > max(2 * np.linalg.norm(shares * (own - plain - excess)), 0.02 * (shares @ plain)):
        order = f", in the order {list(target.levels)!r:.80}" if target.levels else ""
        warn(
            f"The teacher predicts {target.name!r} worse than its overall "
            f"{'rates do' if target.levels else 'mean does'}, and the tree will copy it. Check "
            f"that the teacher answers this target{order}. If it does, choose another teacher."
        )


def _folds(problem: Problem, teacher: Teacher) -> list[Fold]:
    """The recipe's own, if they are groups or times. For a large table, one is enough."""
    rows, plan = problem.rows, plan_of(problem.recipe.prune)
    given = plan.folds if plan else _FOLDS
    if not teacher.learns or len(rows) < 2:
        return [Fold(np.arange(len(rows)), np.arange(len(rows)))]
    folds = folds_of(rows, _FOLDS if isinstance(given, int) else given, teacher.seed)
    return folds[-max(2 * _ROWS_FOR_ONE_FOLD // len(rows), 1) :]


def _in_range(answers: Floats, problem: Problem) -> Floats:
    """A deviance needs answers above 0."""
    least = 1e-6 * problem.rows.target.mean()
    return np.maximum(answers, least) if problem.target.power else answers
