"""Pre-pruning: a split is kept only if it improves the score on validation rows."""

from typing import TypeAlias

from purtree.criteria.names import Criterion
from purtree.criteria.scores import custom_target_of
from purtree.data.tables import Table, Values
from purtree.growth.preparation import reweighted
from purtree.prediction.losses import Losses, node_losses, scored_by
from purtree.prediction.new_rows import rows_for
from purtree.prediction.table import cut, node_table
from purtree.support.arrays import TIE
from purtree.tree.stats import S, Stats
from purtree.tree.whole import Tree

Validation: TypeAlias = tuple[Table, str | Values] | tuple[Table, str | Values, str | Values]


def check_validation(validation: object) -> None:
    if validation is not None and not (isinstance(validation, tuple) and len(validation) in (2, 3)):
        raise ValueError("validation= must be a tuple (X, y) or (X, y, weights).")


def validation_losses(
    tree: Tree[Stats], validation: Validation, criterion: Criterion | None = None
) -> Losses:
    """`criterion` is the tree's own, which only a tree of a `CustomTarget` needs."""
    table = scored_by(tree, custom_target_of(criterion))
    weights = validation[2] if len(validation) == 3 else None
    rows = rows_for(table, validation[0], validation[1], weights)
    return node_losses(table, reweighted(rows, table.target))


def pre_pruned(tree: Tree[S], losses: Losses) -> Tree[S]:
    """Validation never sways which split is best, so cutting afterwards gives the same tree."""
    as_leaf = losses.as_leaf[0]
    if_split = losses.ending[0] + node_table(tree).child_sums(as_leaf)
    return cut(tree, if_split >= as_leaf - TIE * abs(as_leaf))
