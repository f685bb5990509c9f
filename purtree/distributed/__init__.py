"""The same recipes on a Dask DataFrame (the extra `dask`), with binned thresholds.

The work runs on the current `distributed.Client`, or without one on Dask's local scheduler.
"""

from purtree.support.checks import needs_extra

with needs_extra("dask"):
    from purtree.distributed.fitting import fit, grow
    from purtree.distributed.passes import predict, predict_proba

__all__ = ["fit", "grow", "predict", "predict_proba"]
