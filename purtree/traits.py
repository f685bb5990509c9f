"""What a part of a recipe declares about itself, so that nothing need recognise it by identity.

Traits are read through `partial`, `curry` and `compose_left`. A part that declares nothing gets
the general treatment: it may be slower, but it grows the same tree.
"""

import inspect
import reprlib
from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import Any, TypeVar

from toolz import curry
from toolz.functoolz import Compose

F = TypeVar("F", bound=Callable[..., object])


class Trait(Flag):
    # Criteria
    CONCAVE = auto()
    TRUSTED = auto()  # its results are finite, well shaped and never negative, so go unchecked
    GINI = auto()
    ENTROPY = auto()
    VARIANCE = auto()
    TWEEDIE = auto()  # its statistics are those of a deviance, of the option `power`
    TWO_WAY = auto()  # a split score for two branches only
    ORDERS_LEVELS = auto()  # the best two groups of levels are a cut in their order by the mean
    # Splitters
    FOR_NUMBERS = auto()
    FOR_LEVELS = auto()
    TAKES_PADDING = auto()  # it ignores empty levels, so nodes of different sizes can share a call
    MULTIWAY = auto()  # it gives each level a branch
    BEST_LEVEL = auto()  # it gives the best of the splits `== a`
    BEST_SUBSET = auto()  # it gives the best two groups of levels
    # Selection rules
    FAVOURS_GAIN = auto()  # it reads only gains, and never drops the highest for a lower one
    HIGHEST_GAIN = auto()  # it drops all but the highest
    FAIR_GAIN = auto()  # it keeps the highest gain less `strictness` charges for chance
    # Split scores, splitters and pruners
    NEEDS_CLASSES = auto()
    # Pruners
    NEEDS_NO_ROWS = auto()  # it works with None for `training`
    RAISES_SUBTREES = auto()  # unless its option `raising` is off
    CROSS_VALIDATES = auto()
    COUNTS_ROWS = auto()  # a later step that needs rows as `X` where the leaves hold formulas


def declares(traits: Trait) -> Callable[[F], F]:
    """A decorator that marks a function."""

    def mark(function: F) -> F:
        # The mark names its bearer, so a wrapper that copies attributes does not inherit it.
        function.__dict__["_traits"] = function, traits
        return function

    return mark


def steps_of(part: object) -> list[Any]:
    """The functions that a part is composed of, each with its options."""
    if isinstance(part, Compose):
        return [step for inner in (part.first, *part.funcs) for step in steps_of(inner)]
    return [part]


def unwrapped(part: object) -> object:
    """The function inside a `partial` or a `curry`."""
    return unwrapped(part.func) if isinstance(part, partial | curry) else part


def has(part: object, trait: Trait) -> bool:
    """Whether a single function, with any options, declares this trait."""
    function = unwrapped(part)
    bearer, traits = getattr(function, "__dict__", {}).get("_traits", (None, None))
    return bearer is function and traits is not None and trait in traits


def any_step(part: object, trait: Trait) -> bool:
    return any(has(step, trait) for step in steps_of(part))


def signature_of(part: object) -> inspect.Signature:
    """How a part is called, with the options that were set as the defaults."""
    step = steps_of(part)[0]
    if isinstance(step, curry):
        step = partial(step.func, *step.args, **step.keywords)
    return inspect.signature(step)


def options_of(part: object) -> dict[str, Any]:
    """The value of each option of a part's first step, whether set or left at its default."""
    parameters = signature_of(part).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def described(part: object, *, in_full: bool = False) -> str:
    """A part by its name and the options that were set. `in_full` adds those left as they were."""
    if isinstance(part, Compose):
        return f"compose_left({', '.join(described(s, in_full=in_full) for s in steps_of(part))})"
    if has(part, Trait.NEEDS_NO_ROWS) and "prune" in options_of(part):
        return f"lift({described(options_of(part)['prune'], in_full=in_full)})"
    if not inspect.isfunction(function := unwrapped(part)):
        return repr(part) if len(repr(part)) < 500 else reprlib.repr(part)
    keywords = options_of(part) if in_full else getattr(part, "keywords", {})
    given = [*map(described, getattr(part, "args", ()))]
    given += [f"{k}={described(value)}" for k, value in keywords.items() if k != "training"]
    return f"partial({', '.join([function.__name__, *given])})" if given else function.__name__


def check_part(name: str, part: object, n_arguments: int, example: str) -> None:
    """Refuse what cannot be called as this part of a recipe."""
    if not callable(part):
        raise ValueError(f"{name}={part!r} is not a function. Give one, such as {example}.")
    try:
        signature = signature_of(part)
    except ValueError as error:
        if isinstance(part, partial | curry):
            raise ValueError(f"{name}={part!r} sets an option that the function lacks.") from error
        return
    try:
        signature.bind(*range(n_arguments))
    except TypeError as error:
        raise ValueError(
            f"{name}={part!r} cannot be called with {n_arguments} positional argument(s): {error}. "
            f"Give a function such as {example}."
        ) from None
