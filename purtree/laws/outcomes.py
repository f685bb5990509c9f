"""What a check gives: a report, or a violation with a counterexample to paste."""

from collections.abc import Sequence
from typing import TypeAlias, final

import numpy as np
from attrs import field, frozen

from purtree.support import layout

Example: TypeAlias = dict[str, object]

_IMPORTS = {
    "np.": "import numpy as np",
    "pt.": "import purtree as pt",
    "Categorical(": "from purtree import Categorical",
    "Sample(": "from purtree.laws.strategies import Sample",
}


class LawViolation(AssertionError):
    """A part broke the law named `law`. `example` maps names to the values of a shrunk case.

    If the part raised an error instead, that is the `__cause__`.
    """

    def __init__(self, message: str, law: str = "", example: Example | None = None) -> None:
        super().__init__(message)
        self.law, self.example = law, example or {}


@final
@frozen
class Report:
    """The names of the laws that a part `passed`, and of those `waived`."""

    subject: str
    passed: tuple[str, ...]
    waived: tuple[str, ...]
    _statements: tuple[str, ...] = field(repr=False)

    def __str__(self) -> str:
        passed = [("  ok", *law) for law in zip(self.passed, self._statements, strict=True)]
        body = layout.table(["", "", ""], passed + [("  waived", law, "") for law in self.waived])
        return f"{self.subject}: {layout.counted(len(self.passed), 'law')} passed{body}"


def as_python(example: Example, setting: Sequence[str]) -> list[str]:
    """Lines that make the example again, and then its `setting`, with the imports for both."""

    def source(value: object) -> str:
        return f"np.array({value.tolist()!r})" if isinstance(value, np.ndarray) else repr(value)

    lines = [*(f"{name} = {source(value)}" for name, value in example.items()), *setting]
    return [line for mark, line in _IMPORTS.items() if any(mark in text for text in lines)] + lines
