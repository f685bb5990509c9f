"""Growing a tree whose nodes hold formulas, for `max_terms=`. It does not use the engine.

Such a tree has few nodes, so it is grown by a plain recursion, as in M5 (Quinlan, 1992) and in
logistic model trees (Landwehr, Hall and Frank, 2005).

1. `sample.py` holds the rows at a node, and `candidates.py` lists the terms that they allow.
2. `regression.py` is ridge regression, linear or logistic. `selection.py` adds terms to it one at
   a time, and writes the result as a `Formula`.
3. `splitting.py` finds the split after which the node's terms would fit best.
4. `growing.py` is the recursion, and `sizing.py` stops it by cross-validation.

A *loss* here is a squared error, or for two classes a deviance: −2 × the log-likelihood.
"""

from purtree.formulas.sizing import with_formulas

__all__ = ["with_formulas"]
