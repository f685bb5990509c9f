"""Splitters, which find each feature's best split, and the rules that choose among features."""

from purtree.split.categories import CategorySplitter, Grouping, multiway, one_vs_rest, subsets
from purtree.split.level_table import LevelTable
from purtree.split.numbers import (
    Cuts,
    NumberSplitter,
    ValueTable,
    binned,
    midpoint,
    observed,
    rounded,
)
from purtree.split.release8 import (
    least_side,
    many_level_exception,
    mdl_charge,
    slack,
    two_branches,
)
from purtree.split.selection import (
    Candidates,
    Selection,
    above_average_gain,
    fair_gain,
    highest_gain,
    highest_gain_ratio,
    positive_gain,
)

__all__ = [
    "Candidates",
    "CategorySplitter",
    "Cuts",
    "Grouping",
    "LevelTable",
    "NumberSplitter",
    "Selection",
    "ValueTable",
    "above_average_gain",
    "binned",
    "fair_gain",
    "highest_gain",
    "highest_gain_ratio",
    "least_side",
    "many_level_exception",
    "mdl_charge",
    "midpoint",
    "multiway",
    "observed",
    "one_vs_rest",
    "positive_gain",
    "rounded",
    "slack",
    "subsets",
    "two_branches",
]
