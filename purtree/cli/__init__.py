"""The `purtree` command."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from purtree.cli.arguments import parser

_FLAGS = {
    r"\b(classifier|regressor)\(\)( or regressor\(\))?": "--algorithm auto",
    r"prune=None with max_leaves=": "--max-leaves N",
    r"use weights= or class_weight=": "use --weights or --class-weight",
    r"Use cart_regression to predict a number": "Pass --task regression",
    r"[Uu]se cart_regression": "pass --task regression",
    r"treat the target as a number": "pass --task regression",
    r"Give the rows that the cut-offs": "Give a file of the rows that the cut-offs",
    r"use cart, c45 or id3": "pass --task classification",
    r"Use cart, or ": "Pass --task classification, or ",
    r"split_categorical=split\.": "--split-categorical ",
    r"criteria\.tweedie\(1\.5\)": "--criterion tweedie",
    r"criteria\.(?=squared_error|poisson)": "--criterion ",
    r"Give (--criterion .*) or another RegressionCriterion": r"Give \1",
    r"(in categorical=)": "in --categorical",
    r"\bcosts=": "--cost",
    r"with of= or event=": "by fitting the tree with --event",
    r"\bmissing='(\w+)'": r"--missing \1",
    r"([Uu]se) to_python": r"\1 --format python",
    r"as with prune\.to_leaves": "as with --max-leaves",
    r"Use prune\.best_first or cost_complexity,": "Use --alpha,",
    r"this recipe's prune=": "--alpha or --confidence",
    r"(of a new one\. Leave it out|leave the column out)": r"\1 with --ignore",
}
_NAMED_ALIKE = (
    "size_limit|monotone|criterion|event|price|proba|class_weight|split_categorical|dialect|"
    "first_split|missing|probability|sensitivity|flagged"
)
_OPTION = re.compile(rf"(?<![\w/-])(m(?:ax|in)_[a-z_]+|{_NAMED_ALIKE})=(?=([^ .,;]|\.\d)?)")
# The user's own names and values, which a message quotes or lists after a flag.
_OWN_WORDS = re.compile(r"""((?<![\w=])(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|--categorical .*))""")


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


def in_flags(message: str) -> str:
    """The library's message, with the command line's flags in place of its options."""
    parts = _OWN_WORDS.split(message)
    return "".join(part if n % 2 else _with_flags(part) for n, part in enumerate(parts))


def _with_flags(text: str) -> str:
    for pattern, flag in _FLAGS.items():
        text = re.sub(pattern, flag, text)
    return _OPTION.sub(lambda at: f"--{at[1].replace('_', '-')}{' ' if at[2] else ''}", text)
