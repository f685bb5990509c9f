"""`grow` and `fit`."""

from attrs import evolve

from purtree.data.rows import Declared
from purtree.data.tables import Table, Values
from purtree.growth.recipe import Pruner, Recipe
from purtree.growth.recursion import Span, grow_level
from purtree.growth.training import Progress, Training, Validation, prepare
from purtree.tree.stats import S
from purtree.tree.whole import Tree

_GROWTH_SHARE = 0.2  # of a fit, as far as progress is concerned


def grow(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """The unpruned tree.

    `y` and `weights` are values, or the name of a column of `X`, which is then no feature.
    `categorical` names columns to read as categories, or maps them to their levels in order.
    With `validation=(X, y)`, a split is kept only if it improves the score on those rows.
    `threads` defaults to the usable cores. `progress` is called with the share done, up to 1.

    >>> import purtree as pt
    >>> grow(pt.datasets.weather(), "play", pt.id3()).root.split.feature
    'outlook'
    """
    return _finished(
        prepare(
            X,
            y,
            recipe,
            weights=weights,
            categorical=categorical,
            validation=validation,
            threads=threads,
        ),
        None,
        progress,
    )


def fit(
    X: Table,
    y: str | Values,
    recipe: Recipe[S],
    *,
    weights: str | Values | None = None,
    categorical: Declared = (),
    validation: Validation | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Tree[S]:
    """`grow`, then the recipe's pruning."""
    training = prepare(
        X,
        y,
        recipe,
        weights=weights,
        categorical=categorical,
        validation=validation,
        threads=threads,
    )
    return _finished(training, recipe.prune, progress)


def _finished(training: Training[S], prune: Pruner[S] | None, progress: Progress | None) -> Tree[S]:
    span, share = Span(progress) if progress else None, _GROWTH_SHARE if prune else 1
    growth = grow_level(training._root(), training.recipe, 0, span and span.part(0, share))
    if not prune:  # nothing else will grow from the root's row order, so let growth release it
        training = evolve(training, order=training._order[:0].copy())
    tree = training._completed(growth)
    if prune:
        tree = prune(tree, evolve(training, span=span and span.part(share, 1)))
        if not isinstance(tree, Tree):
            raise ValueError(f"prune gave {tree!r:.80}. Return a Tree from (tree, training).")
    if progress:
        progress(1.0)
    return tree
