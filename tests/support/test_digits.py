import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from purtree.support.digits import to_15_digits


@given(st.lists(st.floats(allow_nan=False), min_size=41, max_size=60))
def test_any_floats_round_as_their_text(numbers):
    assert to_15_digits(np.array(numbers)).tolist() == [float(f"{n:.15g}") for n in numbers]


def test_many_ordinary_floats_round_as_their_text():
    rng = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-12, 18)
    numbers = np.concatenate(
        [rng.normal(size=200_000) * rng.choice(powers, 200_000), powers, np.nextafter(powers, 0)]
    )
    assert to_15_digits(numbers).tolist() == [float(f"{n:.15g}") for n in numbers.tolist()]
