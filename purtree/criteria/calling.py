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
            "as in (p * (1 - p)).sum(axis=0). Wrap a score of a whole split in SplitScore."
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
    statistics = called(function, y, centre)
    part = f"The criterion's statistics, {function_name(function)},"
    check_result(part, statistics, "[statistic, row]", 2, y, "the target")
    return statistics


def check_result(part: str, result: Floats, axes: str, ndim: int, given: Floats, noun: str) -> None:
    """A part must give finite numbers, with a last axis like that of what it was `given`."""
    if result.ndim != ndim or result.shape[-1] != given.shape[-1]:
        raise ValueError(
            f"{part} gave the shape {result.shape} for an input of shape {given.shape}. "
            f"Return {axes}."
        )
    if not np.isfinite(result).all():
        where = np.unravel_index(np.isfinite(result).argmin(), result.shape)
        raise ValueError(
            f"{part} gave {result[where]} for {noun} {given[..., where[-1]].tolist()}. Return a "
            "finite number for every input, or leave such rows out."
        )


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
