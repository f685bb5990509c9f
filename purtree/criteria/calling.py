"""Calling a user's criterion, with a clear error if it misbehaves."""

from collections.abc import Callable

import numpy as np

from purtree.support.arrays import Floats
from purtree.traits import Trait, has, unwrapped


def checked_impurity(impurity: Callable[[Floats], Floats], means: Floats) -> Floats:
    if has(impurity, Trait.TRUSTED):
        return impurity(means)
    result = called(impurity, means)
    if result.shape != means.shape[1:]:
        raise ValueError(
            f"The criterion {function_name(impurity)} gave the shape {result.shape} for an "
            f"input of shape {means.shape}. Reduce over axis 0 only, "
            "as in (p * (1 - p)).sum(axis=0)."
        )
    if not np.isfinite(result).all():
        where = np.isfinite(result).argmin()
        bad_input = means.reshape(len(means), -1)[:, where].tolist()
        raise ValueError(
            f"The criterion {function_name(impurity)} gave {result.flat[where]} for {bad_input}. "
            "Return a finite number for every input, zero shares included."
        )
    return result


def called(function: Callable[..., Floats], *arrays: Floats) -> Floats:
    # np.where(p > 0, p * np.log(p), 0) is sound, yet warns. The result is checked instead.
    with np.errstate(all="ignore"):
        try:
            return np.asarray(function(*arrays), dtype=np.float64)
        except (TypeError, ValueError, IndexError) as error:
            raise ValueError(
                f"The criterion {function_name(function)} failed on an array of shape "
                f"{arrays[0].shape}: {error}. Write it with numpy operations, so that it takes a "
                "whole batch."
            ) from error


def function_name(function: object) -> str:
    return getattr(unwrapped(function), "__name__", repr(function))


def checked_statistics(
    function: Callable[[Floats, Floats], Floats], y: Floats, centre: Floats
) -> Floats:
    if has(function, Trait.VARIANCE):
        return function(y, centre)
    statistics, n_rows = called(function, y, centre), y.shape[-1]
    if statistics.shape[1:] != (n_rows,) or not np.isfinite(statistics).all():
        raise ValueError(
            f"The criterion's statistics, {function_name(function)}, gave the "
            f"shape {statistics.shape} or a value that is not finite, for {n_rows} targets. "
            "Return finite numbers, [statistic, row]."
        )
    return statistics


def checked_score(score: Callable[[Floats], Floats], sums: Floats) -> Floats:
    result = called(score, sums)
    if result.shape != sums.shape[2:]:
        raise ValueError(
            f"The split score {function_name(score)} gave the shape {result.shape} for sums of "
            f"shape {sums.shape}. Reduce over the first two axes only: statistic and branch."
        )
    if np.isnan(result).any():
        table = sums.reshape(*sums.shape[:2], -1)[..., np.isnan(result).argmax()].tolist()
        raise ValueError(
            f"The split score {function_name(score)} gave nan for {table}. Return a number for "
            "every table, with absent classes too, or -inf to forbid the split."
        )
    return result
