"""Passes over a table: a function of each partition, whose results are added up or kept lazy."""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from attrs import frozen
from dask.dataframe import DataFrame, Series
from dask.delayed import delayed

from purtree.data.rows import Rows, scoring_rows
from purtree.growth.preparation import reweighted
from purtree.prediction import batch
from purtree.prediction.table import node_table
from purtree.prune.sizing import Plan
from purtree.support.arrays import Keys, splitmix64
from purtree.targets.target import Target
from purtree.tree.schema import Schema
from purtree.tree.stats import ClassStats, Stats
from purtree.tree.whole import LoadedTree, Tree

R = TypeVar("R")

_FAN_IN = 2  # few results wait in memory for their merge


def over_partitions(
    frame: DataFrame, work: Callable[[Any, int], R | None], merge: Callable[[R, R], R]
) -> R | None:
    """`work` gets a partition and its number. A result of None is passed over."""
    # Each is sent once, not with each task.
    shared, merging = (delayed(_Opaque(f), traverse=False) for f in (work, merge))
    # As a step of the frame, the work is fused with the reading, so no partition waits in memory.
    worked = frame.map_partitions(_apply, shared, meta=_boxed(None), enforce_metadata=False)
    results = worked.to_delayed()
    while len(results) > 1:
        groups = (results[first : first + _FAN_IN] for first in range(0, len(results), _FAN_IN))
        results = [delayed(_merged)(merging, *group) for group in groups]
    total: R | None = results[0].compute().item() if results else None
    return total


@frozen(eq=False)
class Reading:
    """How to read a table's rows under a settled schema.

    Under a `plan`, a seeded draw puts each row in a fold. The first fold is read if `held_out` is
    set, and otherwise all the other folds are.
    """

    y: str
    weights: str | None
    schema: Schema
    target: Target[Any]
    plan: Plan | None
    held_out: bool = False

    def reduce(
        self,
        frame: DataFrame,
        work: Callable[[Rows], R],
        merge: Callable[[R, R], R],
        needed: tuple[str, ...],
    ) -> R | None:
        """Only the features that are `needed` are read, unless there are folds.

        A row's fold depends on all its cells.
        """
        columns = list(dict.fromkeys([*needed, self.y, *filter(None, [self.weights])]))
        if len(columns) < len(frame.columns) and not self.plan:
            frame = frame[[name for name in frame.columns if str(name) in columns]]

        def on_rows(partition: Any, number: int) -> R | None:
            rows = self._rows(partition, number, needed)
            return None if rows is None else work(rows)

        return over_partitions(frame, on_rows, merge)

    def _rows(self, partition: Any, number: int, needed: tuple[str, ...]) -> Rows | None:
        if self.plan:
            lots = _lots(partition, number, self.plan.seed)
            in_first = lots % np.uint64(cast("int", self.plan.folds)) == 0
            partition = partition[in_first == self.held_out]
        if not has_weight(partition, self.weights):
            return None
        read = self.target.read_new
        rows = scoring_rows(partition, self.y, self.weights, self.schema, needed, read)
        factors = self.target.class_weights
        if factors and not np.append(factors, 1).take(rows.classes, mode="clip").any():
            return None
        return reweighted(rows, self.target)


def has_weight(partition: Any, weights: str | None) -> bool:
    is_weightless = weights in partition and partition[weights].eq(0).fillna(False).all()
    return len(partition) > 0 and not is_weightless


def _lots(partition: Any, number: int, seed: int) -> Keys:
    """A random number for each row, from its cells, since the rows' order may differ in each pass.

    Equal rows are told apart by their partition and by a count. It cannot matter which is which.
    """
    cells = pd.util.hash_pandas_object(partition, index=False).reset_index(drop=True)
    repeat = cells.groupby(cells).cumcount() + cells.duplicated(keep=False) * (number << 32)
    of_cells = splitmix64(cells.to_numpy() + np.uint64(seed % 2**64))
    return splitmix64(of_cells + repeat.to_numpy(np.uint64))


@frozen(eq=False)
class _Opaque:
    """Dask would take a bare function for a task to run."""

    function: Callable[..., object]


def _apply(partition: Any, work: _Opaque, partition_info: Any = None) -> pd.Series:
    return _boxed(work.function(partition, partition_info["number"]))


def _merged(merge: _Opaque, *boxes: pd.Series) -> pd.Series:
    present = [box.item() for box in boxes if box.item() is not None]
    return _boxed(reduce(merge.function, present) if present else None)


def _boxed(result: object) -> pd.Series:
    return pd.Series([result], dtype=object)


def predict(tree: Tree[Stats], X: DataFrame) -> Series:
    """A lazy Series named `prediction`, with the index of `X`."""
    table, dtype = node_table(tree), None
    if table.predictions.ndim > 1:
        raise ValueError(
            "This tree has several outputs, which no Series holds. Map purtree.predict over the "
            "partitions."
        )
    if (
        table.target.labels(table.predictions).dtype == object
    ):  # which Parquet would have no type for
        is_text = isinstance(tree.classes[0], str)
        dtype = pd.StringDtype() if is_text else pd.ArrowDtype(pa.array(tree.classes).type)

    def predicted(partition: pd.DataFrame) -> pd.Series:
        values = batch.predict(tree, partition, threads=1)
        return pd.Series(values, partition.index, dtype or values.dtype, "prediction")

    # The empty sample of the frame shows an absent column now, not when the result is computed.
    lazy: Series = X.map_partitions(predicted, meta=predicted(X._meta))
    return lazy


def predict_proba(tree: Tree[ClassStats] | LoadedTree, X: DataFrame) -> DataFrame:
    """A lazy DataFrame with a column for each of `tree.classes`, and the index of `X`."""

    def chances(partition: pd.DataFrame) -> pd.DataFrame:
        shares = batch.predict_proba(tree, partition, threads=1)
        return pd.DataFrame(shares, partition.index, list(tree.classes))

    lazy: DataFrame = X.map_partitions(chances, meta=chances(X._meta))
    return lazy
