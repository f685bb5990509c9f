"""Reading a training table for a recipe, which may name a column of groups."""

from collections.abc import Sequence

from attrs import evolve

from purtree.data.folds import GroupLabels, label_codes
from purtree.data.rows import Declared, Rows, is_several, training_rows
from purtree.data.tables import Table, Values, read_table
from purtree.growth.recipe import Recipe, check_recipe_type
from purtree.support.arrays import Ints
from purtree.targets import kind_for
from purtree.traits import Trait, has, options_of, steps_of
from purtree.tree.stats import Stats


def read_rows(
    X: Table,
    y: str | Values,
    recipe: Recipe[Stats],
    weights: str | Values | None,
    categorical: Declared,
    groups: str | Values | None,
    aside: Sequence[str],
) -> Rows:
    """A column of `groups`, of the recipe's folds or that is set `aside` is no feature.

    The groups are by default the labels of the recipe's folds.
    """
    check_recipe_type(recipe)
    several = recipe.task != "classification" and is_several(X, y)
    kind = kind_for(recipe.task, recipe.criterion, is_several=several)
    own = fold_labels_of(recipe)
    names = [name for name in (groups, own, *aside) if isinstance(name, str)]
    rows = training_rows(
        X, y, weights, categorical, kind.read, as_table=kind.reads_table, aside=names
    )

    def codes(labels: str | Values, option: str) -> Ints:
        return label_codes(read_table(X).beside(labels, option), rows.n_given)

    own_codes = None if own is None else codes(own, "folds")
    by_name = {own: own_codes} if isinstance(own, str) and own_codes is not None else {}
    group_codes = own_codes if groups is None else codes(groups, "groups")
    return evolve(rows, groups=group_codes, fold_labels=by_name)


def fold_labels_of(recipe: Recipe[Stats]) -> str | Values | None:
    """The column that a recipe's folds= names, or a recommended recipe's labels there."""
    has_folds = has(steps_of(recipe.prune)[0], Trait.CROSS_VALIDATES)
    folds = options_of(recipe.prune)["folds"] if has_folds else None
    if isinstance(folds, GroupLabels):
        return folds.labels
    return folds if isinstance(folds, str) else None
