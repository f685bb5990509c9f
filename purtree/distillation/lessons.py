"""A teacher is cross-fitted, and then answers the real rows and made ones."""

import numpy as np

from purtree.data.features import Matrix
from purtree.data.folds import Fold, folds_of
from purtree.distillation.made_rows import made_features, sources_of_cells
from purtree.distillation.pupil import Pupil
from purtree.distillation.teachers import Model, Teacher, whole_rows
from purtree.growth.preparation import Problem
from purtree.support.arrays import Floats, Ints
from purtree.support.progress import ProgressRange
from purtree.traits import Trait, has, options_of, steps_of

_FOLDS, _ROWS_FOR_ONE_FOLD, _ROWS_AT_ONCE = 5, 100_000, 1 << 16
_TEACHING_SHARE = 0.6  # of the progress


def taught(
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
        answers.append(model(rows.origin[sources[piece]], features.take(piece)))
    pupil = Pupil.of(
        problem,
        features,
        _in_range(np.vstack(answers), problem),
        loss,
        price,
        threads,
        progress.part(_TEACHING_SHARE, 0.98),
    )
    return pupil, model


def cross_fitted(
    problem: Problem, teacher: Teacher, progress: ProgressRange
) -> tuple[Model, float]:
    """The mean of a model for each fold, and their loss on the rows that each did not see."""
    rows, folds = problem.rows, _folds(problem, teacher)
    loss_of, weights = problem.target.answer_losses()["deviance"], rows.weights_or_ones()
    models, total = [], 0.0
    for number, fold in enumerate(folds):
        progress.advance(number / len(folds))
        models.append(teacher.model(problem, fold))
        answers = models[-1](whole_rows(rows, fold.test), rows.features.take(fold.test))
        total += float(
            loss_of(rows.target[fold.test], _in_range(answers, problem)) @ weights[fold.test]
        )
    loss = total / sum(weights[fold.test].sum() for fold in folds)

    def mean(sources: Ints, features: Matrix) -> Floats:
        answers: Floats = np.mean([model(sources, features) for model in models], axis=0)
        return answers

    return mean, loss / 2 if problem.target.power else loss  # those impurities are half a deviance


def _folds(problem: Problem, teacher: Teacher) -> list[Fold]:
    """The recipe's own, if they are groups or times. For a large table, one is enough."""
    rows, pruner = problem.rows, steps_of(problem.recipe.prune)[0]
    given = options_of(pruner)["folds"] if has(pruner, Trait.CROSS_VALIDATES) else _FOLDS
    if not teacher.learns or len(rows) < 2:
        return [Fold(np.arange(len(rows)), np.arange(len(rows)))]
    folds = folds_of(rows, _FOLDS if isinstance(given, int) else given, teacher.seed)
    return folds[-max(2 * _ROWS_FOR_ONE_FOLD // len(rows), 1) :]


def _in_range(answers: Floats, problem: Problem) -> Floats:
    """A deviance needs answers above 0."""
    return (
        np.maximum(answers, 1e-6 * problem.rows.target.mean()) if problem.target.power else answers
    )
