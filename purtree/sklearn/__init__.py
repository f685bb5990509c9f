"""scikit-learn estimators around `fit` (the extra `sklearn`)."""

from purtree.support.checks import needs_extra

with needs_extra("sklearn"):
    from purtree.sklearn.estimators import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor"]
