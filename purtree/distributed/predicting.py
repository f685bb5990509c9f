"""Lazy predictions for a Dask DataFrame."""

import pandas as pd
import pyarrow as pa
from dask.dataframe import DataFrame, Series

from purtree.prediction import batch
from purtree.prediction.table import node_table
from purtree.tree.stats import ClassStats, Stats
from purtree.tree.whole import LoadedTree, Tree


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
        dtype = (
            pd.StringDtype()
            if isinstance(tree.classes[0], str)
            else pd.ArrowDtype(pa.array(tree.classes).type)
        )

    def predicted(partition: pd.DataFrame) -> pd.Series:
        values = batch.predict(tree, partition, threads=1)
        return pd.Series(values, partition.index, dtype or values.dtype, "prediction")

    # The empty sample of the frame shows an absent column now, not when the result is computed.
    lazy: Series = X.map_partitions(predicted, meta=predicted(X._meta))
    return lazy


def predict_proba(tree: Tree[ClassStats] | LoadedTree, X: DataFrame) -> DataFrame:
    """A lazy DataFrame with a column for each of `tree.classes`, and the index of `X`."""

    def chances(partition: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            batch.predict_proba(tree, partition, threads=1), partition.index, list(tree.classes)
        )

    lazy: DataFrame = X.map_partitions(chances, meta=chances(X._meta))
    return lazy
