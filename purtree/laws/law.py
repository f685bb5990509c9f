"""A law, the search for a counterexample to it, and the outcome."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Generic, TypeAlias, TypeVar, final

import numpy as np
from attrs import field, frozen
from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from purtree.support import layout
from purtree.support.options import check_choice, check_count

P_contra = TypeVar("P_contra", contravariant=True)
P = TypeVar("P")

Example: TypeAlias = dict[str, object]
EXAMPLES = 100


class LawViolation(AssertionError):
    """A part broke the law named `law`. `example` maps names to the values of a shrunk case."""

    def __init__(self, message: str, law: str = "", example: Example | None = None) -> None:
        super().__init__(message)
        self.law, self.example = law, example or {}


class _Unmet(Exception):
    pass


def expect(holds: object, otherwise: str = "") -> None:
    if not holds:
        raise _Unmet(otherwise)


@final
@frozen
class Law(Generic[P_contra]):
    """A named property. `scope` says where it holds, if not everywhere, and why."""

    name: str
    statement: str
    scope: str
    _verify: Callable[..., None] = field(repr=False)
    _examples: Callable[[P_contra], st.SearchStrategy[Example]] = field(repr=False)
    _applies: Callable[[P_contra], object] = field(repr=False)
    _effort: float = field(repr=False)  # a costly law tries this share of the examples

    def __str__(self) -> str:
        return self.name

    def check(self, part: P_contra, *, examples: int = EXAMPLES, seed: int = 0) -> None:
        """Raise `LawViolation` if one of so many seeded examples breaks the law."""
        found = self._counterexample(part, examples, seed, shrink=True)
        if found is not None:
            raise self._violation(part, found)

    def _counterexample(
        self, part: P_contra, examples: int, seed: int, *, shrink: bool
    ) -> Example | None:
        check_count("examples", examples, 1)
        limits = settings(
            max_examples=max(round(examples * self._effort), 3),
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        try:
            return find(
                self._examples(part),
                lambda example: self._failure(part, example) is not None,
                settings=limits,
                random=Random(seed),
            )
        except NoSuchExample:
            return None

    def _failure(self, part: P_contra, example: Example) -> str | None:
        copies = {k: v.copy() if isinstance(v, np.ndarray) else v for k, v in example.items()}
        try:
            with np.errstate(all="ignore"):
                self._verify(part, **copies)
        except _Unmet as unmet:
            return str(unmet)
        except Exception as error:
            return f"It raised {type(error).__name__}: {error}"
        return None

    def _violation(
        self, part: P_contra, example: Example, others: Sequence[str] = ()
    ) -> LawViolation:
        lines = [
            f"{name_of(part)} breaks the law '{self.name}': {self.statement}",
            *filter(None, [self._failure(part, example)]),
            "Counterexample:",
            *(f"    {line}" for line in _as_python(example)),
            *([f"It also breaks: {', '.join(others)}."] if others else []),
        ]
        return LawViolation("\n".join(lines), self.name, example)


@final
@frozen
class Report:
    """The laws that a part `passed`, and the names of those `waived`."""

    subject: str
    passed: tuple[tuple[str, str], ...]  # names and statements
    waived: tuple[str, ...]

    def __str__(self) -> str:
        rows = [("  ok", *law) for law in self.passed] + [
            ("  waived", name, "") for name in self.waived
        ]
        body = layout.table(["", "", ""], rows)
        return f"{self.subject}: {layout.counted(len(self.passed), 'law')} passed{body}"


def law(
    examples: Callable[[P], st.SearchStrategy[Example]],
    *,
    applies: Callable[[P], object] = lambda part: True,
    effort: float = 1.0,
) -> Callable[[Callable[..., None]], Law[P]]:
    """Make a law of a function: its name, then its docstring's statement and scope."""

    def made(verify: Callable[..., None]) -> Law[P]:
        statement, _, scope = (inspect.getdoc(verify) or "").partition("\n\n")
        return Law(
            verify.__name__, statement, " ".join(scope.split()), verify, examples, applies, effort
        )

    return made


def given(
    **strategies: st.SearchStrategy[object],
) -> Callable[[object], st.SearchStrategy[Example]]:
    """Examples that do not depend on the part."""
    return lambda part: st.fixed_dictionaries(strategies)


def applicable(laws: Iterable[Law[P]], part: P) -> tuple[Law[P], ...]:
    return tuple(law for law in laws if law._applies(part))


def check_all(
    laws: Sequence[Law[P]], part: P, waive: Iterable[str], examples: int, seed: int
) -> Report:
    waived = (waive,) if isinstance(waive, str) else tuple(waive)
    for name in waived:
        check_choice("waive", name, tuple(law.name for law in laws))
    remaining = [law for law in laws if law.name not in waived]
    for number, first in enumerate(remaining, start=1):
        found = first._counterexample(part, examples, seed, shrink=True)
        if found is not None:
            later = remaining[number:]
            others = [
                law.name for law in later if law._counterexample(part, examples, seed, shrink=False)
            ]
            raise first._violation(part, found, others)
    return Report(name_of(part), tuple((law.name, law.statement) for law in remaining), waived)


def unwrapped(part: object) -> object:
    """The function inside a `partial` or a `curry`."""
    return getattr(part, "func", part)


def name_of(part: object) -> str:
    return getattr(unwrapped(part), "__name__", f"The {type(part).__name__}")


def _as_python(example: Example) -> list[str]:
    def source(value: object) -> str:
        return f"np.array({value.tolist()!r})" if isinstance(value, np.ndarray) else repr(value)

    lines = [f"{name} = {source(value)}" for name, value in example.items()]
    imports = {
        "np.": "import numpy as np",
        "Categorical(": "from purtree import Categorical",
        "Sample(": "from purtree.laws.strategies import Sample",
    }
    return [line for mark, line in imports.items() if any(mark in text for text in lines)] + lines
