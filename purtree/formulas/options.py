"""Which of a recipe's options can go with `max_terms`."""

from attrs import asdict

from purtree import criteria, split
from purtree.growth.recipe import Recipe
from purtree.prune.folds import RECOMMENDED
from purtree.prune.sizing import plan_of
from purtree.traits import Trait, has, steps_of
from purtree.tree.stats import Stats

# The options that only the engine follows, as `classifier` and `regressor` set them.
_FIXED = {
    "select": split.fair_gain,
    "split_numeric": split.rounded,
    "split_categorical": split.subsets,
    "missing": "learned",
    "min_leaf_weight": 0,
    "min_gain": 0,
    "min_impurity": 0,
    "max_features": None,
    "monotone": None,
    "costs": None,
}
_REFUSALS = {
    "select": "needs classifier() or regressor(), with the default select=.",
    "criterion": "needs squared error, or for classes entropy. Leave it or criterion= out.",
    "monotone": "does not work with monotone=. Leave one of the two out.",
    "costs": "does not work with costs=. Leave those out, and set a cut-off on the fitted tree.",
    "prune": "does not work with this pruner. Leave that out, and limit the tree with max_leaves=.",
}


def check_options(recipe: Recipe[Stats]) -> None:
    criterion = criteria.entropy if recipe.task == "classification" else criteria.squared_error
    fixed = _FIXED | {"criterion": criterion}
    changed = [
        name for name, usual in fixed.items() if (getattr(recipe, name) or 0) != (usual or 0)
    ]
    for name in changed + ([] if _can_follow(recipe.prune) else ["prune"]):
        usual = f"does not work with this {name}=. Leave one of the two out."
        raise ValueError(f"max_terms= {_REFUSALS.get(name, usual)}")


def _can_follow(pruner: object) -> bool:
    """No pruner, one that needs only the tree, or the recommended one at any folds and price."""
    if plan := plan_of(pruner):
        options = asdict(plan, recurse=False)
        return all(
            options[name] == RECOMMENDED[name] for name in RECOMMENDED.keys() - {"folds", "price"}
        )
    first = steps_of(pruner)[0]
    return not pruner or (has(first, Trait.NEEDS_NO_ROWS) and not has(first, Trait.NEEDS_CLASSES))
