"""ID3, C4.5 and CART decision trees as immutable, typed values.

The public interface is what `__all__` lists, here and in the subpackages named in it.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from purtree import criteria, datasets, edit, export, prune, split, textbook
from purtree.data.categorical import Categorical
from purtree.data.errors import DataError, DataWarning
from purtree.distillation import distill, tradeoff
from purtree.fitting import fit, grow
from purtree.growth.recipe import Recipe
from purtree.growth.training import Training, prepare
from purtree.inspection.cross_validation import cross_validate
from purtree.inspection.cutoffs import cutoffs
from purtree.inspection.explanation import Explanation, Step, explain
from purtree.inspection.importance import apply, importance
from purtree.inspection.monitoring import Drift, drift
from purtree.inspection.reasons import contributions, reasons
from purtree.inspection.scores import ClassScores, RegressionScores, evaluate
from purtree.inspection.segmenting import segments
from purtree.inspection.stability import stability
from purtree.inspection.tracing import Trace, gains, trace
from purtree.inspection.worked_example import Candidate, Gain, Gains
from purtree.prediction.batch import predict, predict_proba, predict_survival
from purtree.prediction.single import predict_one
from purtree.recipes import c45, cart, cart_regression, classifier, id3, regressor, survival
from purtree.saving.loading import load, loads
from purtree.saving.validity import validate
from purtree.saving.writing import dumps, save
from purtree.support.composition import compose_left, pipe
from purtree.support.layout import ResultTable
from purtree.tree.formula import Formula, Term
from purtree.tree.meaning import Meaning
from purtree.tree.node import Branch, Leaf, Node, as_leaf
from purtree.tree.schema import Column, Label, Schema
from purtree.tree.splits import Groups, MissingRoute, Presence, Split, Surrogate, Threshold
from purtree.tree.stats import ClassStats, RegressionStats, Stats, TableStats
from purtree.tree.whole import Tree, fold, nodes, transform

__version__ = "0.1.0"

__all__ = [
    "Branch",
    "Candidate",
    "Categorical",
    "ClassScores",
    "ClassStats",
    "Column",
    "DataError",
    "DataWarning",
    "Drift",
    "Explanation",
    "Formula",
    "Gain",
    "Gains",
    "Groups",
    "Label",
    "Leaf",
    "Meaning",
    "MissingRoute",
    "Node",
    "Presence",
    "Recipe",
    "RegressionScores",
    "RegressionStats",
    "ResultTable",
    "Schema",
    "Split",
    "Stats",
    "Step",
    "Surrogate",
    "TableStats",
    "Term",
    "Threshold",
    "Trace",
    "Training",
    "Tree",
    "apply",
    "as_leaf",
    "c45",
    "cart",
    "cart_regression",
    "classifier",
    "compose_left",
    "contributions",
    "criteria",
    "cross_validate",
    "cutoffs",
    "datasets",
    "distill",
    "drift",
    "dumps",
    "edit",
    "evaluate",
    "explain",
    "export",
    "fit",
    "fold",
    "gains",
    "grow",
    "id3",
    "importance",
    "load",
    "loads",
    "nodes",
    "pipe",
    "predict",
    "predict_one",
    "predict_proba",
    "predict_survival",
    "prepare",
    "prune",
    "reasons",
    "regressor",
    "save",
    "segments",
    "split",
    "stability",
    "survival",
    "textbook",
    "trace",
    "tradeoff",
    "transform",
    "validate",
]

# These need extras, so they load on first use, and `from purtree import *` leaves them alone.
if TYPE_CHECKING:
    from purtree import distributed as distributed
    from purtree import laws as laws
    from purtree import plot as plot
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("distributed", "laws", "plot"):
            return import_module(f"purtree.{name}")
        raise AttributeError(f"module 'purtree' has no attribute {name!r}")
