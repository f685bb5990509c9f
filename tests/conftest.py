import os

import pytest
from hypothesis import HealthCheck, Phase, settings

import purtree as pt

COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
# Shrinking a tree can take minutes, so only the thorough profile does it.
for name, n in {"quick": 16, "full": 50}.items():
    settings.register_profile(
        name, max_examples=n, phases=[Phase.generate], derandomize=True, **COMMON
    )
settings.register_profile("thorough", max_examples=5000, derandomize=True, **COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def penguins():
    return pt.datasets.penguins()


@pytest.fixture(scope="session")
def chain():
    """A table of alternating labels, and its tree, which is 5,000 deep."""
    table = {"x": list(range(5001)), "y": ["ab"[i % 2] for i in range(5001)]}
    return table, pt.grow(table, "y", pt.cart())
