"""A law, the search for a counterexample to it, and the report."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from random import Random
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, final
from warnings import catch_warnings

import numpy as np
from attrs import field, frozen
from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from purtree.data.errors import DataWarning
from purtree.support import layout
from purtree.support.checks import check_choice, check_count
from purtree.traits import unwrapped

Example: TypeAlias = dict[str, object]

_IMPORTS = {
    "datetime.": "import datetime",
    "np.": "import numpy as np",
    "pt.": "import purtree as pt",
    "Categorical(": "from purtree import Categorical",
    "Sample(": "from purtree.laws.strategies import Sample",
}
P_contra = TypeVar("P_contra", contravariant=True)
P = TypeVar("P")

EXAMPLES = 100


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


def expect(holds: object, otherwise: str = "") -> None:
    if not holds:
        raise AssertionError(otherwise)


class _Failure(NamedTuple):
    case: Example
    error: Exception

    @property
    def crash(self) -> Exception | None:
        """The error, unless it only says that the law does not hold."""
        return None if isinstance(self.error, AssertionError) else self.error


@final
@frozen
class Law(Generic[P_contra]):
    """A named property, as listed by `criterion_laws` and the like.

    `scope` says where it holds, if not everywhere, and why.
    """

    name: str
    statement: str
    scope: str
    _verify: Callable[..., object] = field(repr=False)
    _examples: Callable[[P_contra], st.SearchStrategy[Example]] = field(repr=False)
    _cases: Callable[..., Iterable[Example]] = field(repr=False)
    _setting: Callable[..., Sequence[str]] = field(repr=False)
    _applies: Callable[[P_contra], object] = field(repr=False)
    _effort: float = field(repr=False)
    # Several kinds of part may have a law of this name. This finds the one for a part.
    _namesake: "Callable[[P_contra], Law[P_contra]] | None" = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.name

    def check(self, part: P_contra, *, examples: int = EXAMPLES, seed: int = 0) -> None:
        """Raise `LawViolation` if one of so many seeded examples breaks the law."""
        check_count("examples", examples, 1)
        law = self._namesake(part) if self._namesake else self
        if failure := law._search(part, examples, seed, shrink=True):
            raise law._violation(part, failure) from failure.crash

    def _search(self, part: P_contra, examples: int, seed: int, *, shrink: bool) -> _Failure | None:
        limits = settings(
            max_examples=max(round(examples * self._effort), 3),
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        failures: dict[str, _Failure] = {}  # kept, since a part that is random may not fail again

        def fails(example: Example) -> bool:
            key = repr(example)
            if key not in failures and (failure := self._failure(part, example)):
                failures[key] = failure
            return key in failures

        try:
            found = find(self._examples(part), fails, settings=limits, random=Random(seed))
        except NoSuchExample:
            return None
        return failures[repr(found)]

    def _failure(self, part: P_contra, example: Example) -> _Failure | None:
        case = example
        try:
            # The laws try strange rows on purpose.
            with np.errstate(all="ignore"), catch_warnings(action="ignore", category=DataWarning):
                for case in self._cases(part, **example):
                    held = self._verify(part, **{name: copy(value) for name, value in case.items()})
                    expect(held is None or held)
        except Exception as error:
            return _Failure(case, error)
        return None

    def _violation(
        self, part: P_contra, failure: _Failure, others: Sequence[str] = (), remedy: str = ""
    ) -> LawViolation:
        case, error = failure
        if failure.crash:
            verb, detail = "raised an error under", f"{type(error).__name__}: {error}"
        else:
            verb, detail = "breaks", str(error)
        lines = [
            f"{name_of(part)} {verb} the law '{self.name}': {self.statement}",
            self.scope and f"Its scope: {self.scope}",
            detail,
            remedy,
            "Counterexample:" if case else "",
            *(f"    {line}" for line in as_python(case, self._setting(part, **case))),
            f"It also breaks: {', '.join(others)}." if others else "",
        ]
        return LawViolation("\n".join(filter(None, lines)), self.name, case)


def law_of(
    examples: Callable[[P], st.SearchStrategy[Example]],
    *,
    cases: Callable[..., Iterable[Example]] = lambda part, **example: [example],
    setting: Callable[..., Sequence[str]] = lambda part, **case: [],
    applies: Callable[[P], object] = lambda part: True,
    effort: float = 1.0,
) -> Callable[[Callable[..., object]], Law[P]]:
    """Make a law of a function: its name, then its docstring's statement and scope.

    Hypothesis draws unevenly, so `cases` can make several of each example, for what must not be
    left to chance. `setting` writes the Python that leads from a case to the part's arguments.
    A costly law tries only the share `effort` of the examples.
    """

    def made(verify: Callable[..., object]) -> Law[P]:
        statement, _, scope = (inspect.getdoc(verify) or "").partition("\n\n")
        words = verify.__name__, statement, " ".join(scope.split())
        return Law(*words, verify, examples, cases, setting, applies, effort)

    return made


def law(**strategies: st.SearchStrategy[object]) -> Callable[[Callable[..., object]], Law[object]]:
    """Make a law of a function, which takes the part and then a value of each Hypothesis strategy.

    The law is broken if the function fails an `assert`, or returns False. Its docstring states it.

    >>> import purtree as pt
    >>> @law(p=pt.laws.strategies.distributions())
    ... def below_one(criterion, p):
    ...     "The impurity is below 1."
    ...     return criterion(p) < 1
    >>> below_one.check(pt.criteria.gini)
    """
    if not strategies or not all(isinstance(s, st.SearchStrategy) for s in strategies.values()):
        raise TypeError("Give a strategy for each argument, as in @law(p=distributions()).")
    return law_of(given(**strategies))


class Scoped(partial[Any]):
    """A part, with what the caller said of where to try it. Traits are read through it."""

    scope: dict[str, Any]


def scoped(part: Callable[..., Any], **scope: object) -> Any:
    if all(value is None for value in scope.values()):
        return part
    wrapped = Scoped(part)
    wrapped.scope = scope
    return wrapped


def scope_of(part: object, name: str) -> Any:
    return part.scope.get(name) if isinstance(part, Scoped) else None


def given(
    **strategies: st.SearchStrategy[object],
) -> Callable[[object], st.SearchStrategy[Example]]:
    """Examples that do not depend on the part."""
    return lambda part: st.fixed_dictionaries(strategies)


once: Callable[[Any], st.SearchStrategy[Example]] = given()
"""For a law whose `cases` are the same every time."""


def applicable(laws: Iterable[Law[P]], part: P) -> tuple[Law[P], ...]:
    return tuple(law for law in laws if law._applies(part))


def laws_among(names: Mapping[str, object]) -> tuple[Law[Any], ...]:
    """A module's laws, in the order in which they are written, so that none can be left out."""
    return tuple(each for each in names.values() if isinstance(each, Law))


def check_all(
    laws: Sequence[Law[P]], part: P, waive: Iterable[str], examples: int, seed: int, hint: str = ""
) -> Report:
    """Check those that apply. The `hint` says how to limit the check to what the part is for."""
    check_count("examples", examples, 1)
    waived = (waive,) if isinstance(waive, str) else tuple(waive)
    for name in waived:
        check_choice("waive", name, tuple(law.name for law in laws))
    remaining = [law for law in applicable(laws, part) if law.name not in waived]
    for number, first in enumerate(remaining, start=1):
        if failure := first._search(part, examples, seed, shrink=True):
            later = [] if failure.crash else remaining[number:]  # it would crash under those too
            others = [law.name for law in later if law._search(part, examples, seed, shrink=False)]
            waiver = f"To skip what does not apply, pass waive={[*waived, first.name, *others]}."
            raise first._violation(
                part, failure, others, f"{hint}\n{waiver}".strip()
            ) from failure.crash
    names, statements = (law.name for law in remaining), (law.statement for law in remaining)
    return Report(name_of(part), tuple(names), waived, tuple(statements))


def name_of(part: object) -> str:
    part = unwrapped(part)
    part = getattr(part, "score", getattr(part, "target", part))
    return getattr(part, "__name__", f"The {type(part).__name__}")
