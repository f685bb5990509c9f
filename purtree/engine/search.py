"""The search of a batch of nodes whose rows are in memory."""

from functools import partial

from purtree.engine import blocks
from purtree.engine.category_search import search_categories
from purtree.engine.context import Entries, GrowthContext
from purtree.engine.fixed_point import RowStatistics
from purtree.engine.number_search import search_numbers
from purtree.engine.results import BestSoFar, BestSplits, NodeBatch, SearchResult
from purtree.prediction.questions import Questions
from purtree.support.arrays import Ints


def search(
    context: GrowthContext,
    entries: Entries,
    order: Ints,
    batch: NodeBatch,
    statistics: RowStatistics,
    *,
    winners_only: bool,
) -> SearchResult[Questions]:
    """The best split of every pair; with `winners_only`, only each node's best is sure to be."""
    best_so_far = BestSoFar(batch) if winners_only else None
    sizing, schema = (context, entries, statistics.n_statistics), context.rows.schema

    def categories(block: blocks.Block, ordered: bool) -> list[BestSplits[Questions]]:
        cells = blocks.tabulated_block(context, entries, statistics, block)
        return search_categories(
            batch, statistics, cells, schema, context.splitter, best_so_far, ordered=ordered
        )

    def numbers(block: blocks.Block) -> list[BestSplits[Questions]]:
        runs, cuts = (
            blocks.sorted_block(context, entries, order, block),
            context.index.cuts[block.columns[0]],
        )
        between = partial(context.splits_between, entries)
        return search_numbers(batch, statistics, runs, cuts, between, best_so_far)

    # Categories go first, since their blocks take longest.
    searches = [
        partial(categories, block, kind == "ordinal")
        for kind in ("nominal", "ordinal")
        for block in blocks.categorical_blocks(*sizing, kind)
    ]
    searches += [partial(numbers, block) for block in blocks.numeric_blocks(*sizing)]
    parts = [part for found in context.workers_for(entries).call(searches) for part in found]
    return SearchResult.of(parts, len(schema.features), len(batch))
