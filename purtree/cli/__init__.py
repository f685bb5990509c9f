"""The `purtree` command."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from purtree.cli.arguments import parser
from purtree.cli.hints import in_flags


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 for a broken law, or 2 for a mistake."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    given = parser().parse_args(arguments)
    if sys.stdout is None and not vars(given).get("output"):
        return _refuse(
            "Standard output is closed, so the result would be lost. Open it, or pass -o."
        )
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            warnings.showwarning = _show_warning
            status: int = given.run(given) or 0
        print(end="", flush=True)
    except BrokenPipeError:
        # Or Python would complain as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, ImportError) as error:
        return _refuse(str(error))
    return status


def _refuse(message: str) -> int:
    print("purtree:", *in_flags(message).splitlines(), file=sys.stderr)
    return 2


def _show_warning(message: object, *details: object, **more: object) -> None:
    print("Warning:", in_flags(str(message)), file=sys.stderr)
