"""Sending rows down a tree.

1. `table.py` lists a tree's nodes in flat arrays, once. That `NodeTable` is a `FlatForest`
   (`forest.py`) of one tree. It holds each node's answer, after shrinkage and `monotone.py`.
   Its `answers_at` gives a row's answer at a node, which may come from `formulas.py`.
2. `split_table.py` holds all the splits as arrays, and tells which child takes each row.
3. `routing.py` moves many rows down by one depth at a time, and deals with missing values.
4. `batch.py` turns the nodes at which rows end into predictions, and `losses.py` adds up how the
   rows fare at each node, once `new_rows.py` has read them. `single.py` walks with one row.
"""
