"""The search for each feature's best split in each node of a batch. It is all private.

`purtree.textbook` does the same one node at a time, and is the specification. Here, one numpy call
serves many nodes and features. An *entry* is a row, or a fraction of one, at a node. A *pair* is a
feature and a node, numbered feature × nodes + node. A *run* is the stretch of an array that
belongs to one pair, or to one node, and `starts` says where each run begins. A *cut* is a position
in a sorted run: the entries before it go left. The *risk* of some rows is their weight times their
impurity, a split's *decrease* is the risk that it removes, and its *gain* is that over the weight.

1. `context.py` holds what stays the same during growth, and turns each entry's target into
   *statistics*: numbers, such as class weights, whose sums give the impurity (`fixed_point.py`).
2. `search.py` cuts the pairs into blocks that fit the cache, and shares them among threads.
3. Numbers are kept sorted by `sorting.py`. `runs.py` says which cuts the limits allow, and
   `number_search.py` finds the best of those by running sums (`scorers.py`, `quantiles.py`).
   Missing values are sorted last. `bounds.py` skips cuts, and categories, that cannot win.
4. For categories, `level_sums.py` adds up the statistics of each level. `category_search.py` asks
   the recipe's splitter to group the levels, and scores its answer.
5. `results.py` gathers the blocks' winners into one table over the features and the nodes.

Once a split is chosen, `surrogates.py` can use the same search to find its surrogates.
"""
