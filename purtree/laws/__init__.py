"""Laws that a criterion, splitter, pruner or recipe should obey, checked on generated examples.

>>> from purtree import laws
>>> def tsallis(p):
...     return (1 - (p**3).sum(axis=0)) / 2
>>> len(laws.check_criterion(tsallis, examples=5).passed)
9
"""

from purtree.support.checks import needs_extra

with needs_extra("laws"):
    from purtree.laws import strategies
    from purtree.laws.checking import Law, LawViolation, Report, law
    from purtree.laws.checks import (
        check_criterion,
        check_pruner,
        check_recipe,
        check_splitter,
        check_target,
        criterion_laws,
        named,
        pruner_laws,
        recipe_laws,
        splitter_laws,
    )

__all__ = [
    "Law",
    "LawViolation",
    "Report",
    "check_criterion",
    "check_pruner",
    "check_recipe",
    "check_splitter",
    "check_target",
    "criterion_laws",
    "law",
    "named",
    "pruner_laws",
    "recipe_laws",
    "splitter_laws",
    "strategies",
]
