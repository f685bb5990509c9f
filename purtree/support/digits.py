"""Decimal rounding for whole arrays."""

import numpy as np

from purtree.support.arrays import Floats

_POWERS = np.array([float(10**exponent) for exponent in range(23)])  # all exact
_FEW = 40


def to_15_digits(numbers: Floats) -> Floats:
    """`float(f"{number:.15g}")` for each number.

    A whole number of 15 digits over an exact power of ten is rounded just as its text would be.
    Text is needed only where the scaled number is too near a half, or there is no such power.

    >>> to_15_digits(np.full(50, 0.1 + 0.2)).max().item()
    0.3
    """
    rounded, doubtful = numbers.copy(), np.arange(len(numbers))
    if len(numbers) > _FEW:
        with np.errstate(all="ignore"):
            exponent = 14 - np.floor(np.log10(np.abs(numbers)))
            power = _POWERS.take(exponent.astype(np.intp), mode="clip")
            scaled = numbers * power
            whole = np.rint(scaled)
            is_sure = (np.abs(scaled - whole) < 0.4375) & (np.abs(np.abs(scaled) - 5.5e14) < 4.5e14)
        rounded, doubtful = whole / power, (~is_sure).nonzero()[0]
    rounded[doubtful] = [float(f"{number:.15g}") for number in numbers.take(doubtful).tolist()]
    return rounded
