"""Error messages are part of the product, so their whole wording is kept in messages.txt."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

APPROVED = (Path(__file__).parent / "messages.txt").read_text(encoding="utf-8").splitlines()
# Addresses, and what Python and numpy add in their own words, vary by version.
FOREIGN = r"<function .*? at 0x\w+>|(?<=\): ).*(?=\. (Write|Give))"
# For a test that scores gaps and levels that training never had, on purpose.
with_strange_rows = pytest.mark.filterwarnings("ignore:.*that the training rows never had")


@contextmanager
def refused(error, pattern):
    with pytest.raises(error, match=pattern) as caught:
        yield
    assert re.sub(FOREIGN, "...", str(caught.value)) in APPROVED
