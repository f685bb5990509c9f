"""The tuned search for each node's best splits. It is all private; `textbook` is its specification.

An *entry* is a row, or a share of one, at a node. A *pair* is a feature and a node of a batch,
numbered feature × nodes + node. A *run* is one pair's entries, or its levels, side by side in an
array. Missing values always come last: in a sorted run, and among a column's codes or bins.
"""
