"""The `verify` command."""

import pkgutil
import sys
from argparse import Namespace
from pathlib import Path


def verify(given: Namespace) -> int:
    """Check the laws on every built-in part, or on a criterion of your own."""
    from purtree import laws
    from purtree.laws.built_in import PARTS, Part
    from purtree.laws.checking import check_all

    parts: list[Part] = (
        [(given.criterion, _imported(given.criterion), laws.criterion_laws)]
        if given.criterion
        else PARTS
    )
    status = 0
    for name, part, laws_of in parts:
        applying = laws_of(part)
        waived = [law for law in given.waive if given.criterion or law in map(str, applying)]
        try:
            report = check_all(applying, part, waived, given.examples, given.seed)
        except laws.LawViolation as violation:
            print(violation, flush=True)
            status = 1
        else:
            print(
                report if given.criterion else f"{name}: {len(report.passed)} laws passed",
                flush=True,
            )
    return status


def _imported(name: str) -> object:
    module, _, function = name.rpartition(":")
    sys.path.insert(0, str(Path(module).parent.absolute()))
    try:
        found = pkgutil.resolve_name(f"{Path(module).name.removesuffix('.py')}:{function}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ValueError(
            f"Cannot load {name} ({type(error).__name__}: {error}). Give MODULE:FUNCTION."
        ) from None
    if not callable(found):
        raise ValueError(f"{name} is not a function. Give MODULE:FUNCTION.")
    return found
