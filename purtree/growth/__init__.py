"""Growing a tree by a recursion over its depths, with all the nodes of one depth at once.

1. `preparation.py` applies a `Recipe` to the training rows, which gives a `Problem`.
2. `grower.py` sorts the numeric columns, once, and starts the recursion at the root. Several trees
   can grow together, as they do in cross-validation: each is then one of several roots.
3. `recursion.py` is the algorithm. The nodes of one depth are a *frontier*, and those that no
   stopping rule makes leaves are a *batch*. `frontier.py` says what the algorithm asks of both,
   and `in_memory.py` answers for a table in memory.
4. `choosing.py` gets each feature's best split in each node from `purtree.engine`, and lets the
   recipe's selection rule choose among the features.
5. `division.py` sends the rows to the children, which are the next frontier. A row at a node is an
   *entry*. Under missing="fractional", one row can be a fraction of an entry in several nodes.
6. `grown.py` turns the arrays that the recursion returns into a tree's nodes. A node's *figures*
   are its class counts or its mean, and its *answer* is what it predicts. A `Branch` is a node
   that splits, while an array named `branch` numbers the children of such a node.

`training.py` and `refit.py` serve pruning and edits, which come back to the rows after growth.
"""
