"""The commands and their options."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn, get_args

import purtree
from purtree.cli import commands, options, output
from purtree.recipes import CLASS_RECIPES
from purtree.tree.splits import MissingPolicy

_EXAMPLES = {
    "demo": "purtree demo",
    "fit": (
        "purtree fit loans.csv --target status --algorithm auto --event bad "
        "--ignore id -o model.json"
    ),
    "predict": "purtree predict model.json applicants.csv --proba --keep id -o scores.csv",
    "evaluate": "purtree evaluate model.json later.csv",
    "segments": "purtree segments model.json later.csv -o segments.csv",
    "cutoffs": "purtree cutoffs model.json later.csv",
    "set-cutoff": "purtree set-cutoff model.json later.csv --sensitivity 0.8 -o policy.json",
    "drift": "purtree drift model.json this_month.csv",
    "show": "purtree show model.json --data later.csv -o tree.html",
    "gains": "purtree gains weather.csv --target play --algorithm id3",
    "verify": "purtree verify my_module:my_criterion",
}


_FILE = "a CSV, Parquet, Excel or ARFF file, or - for CSV on standard input"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"purtree: {message}. See: {self.prog} --help\n")


def parser() -> argparse.ArgumentParser:
    def examples(*lines: str) -> str:
        return "examples:\n" + "\n".join(f"  {line}" for line in lines)

    top = _Parser(
        prog="purtree",
        description="Decision trees that people can read: ID3, C4.5 and CART.",
        epilog=examples(*_EXAMPLES.values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"purtree {purtree.__version__}")
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], object]) -> argparse.ArgumentParser:
        added = subparsers.add_parser(
            name := run.__name__.replace("_", "-"),
            help=run.__doc__,
            description=run.__doc__,
            epilog=examples(_EXAMPLES[name]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        added.set_defaults(run=run)
        return added

    command(commands.demo)
    fit = command(commands.fit)
    _add_training(fit)
    _add_pruning(fit)
    fit.add_argument("--distill", action="store_true", help="let a boosted model teach the tree")
    fit.add_argument(
        "--price", type=float, help="with --distill, of a leaf (0.0007): more gives fewer"
    )
    fit.add_argument("-o", "--output", metavar="MODEL.json", help="save the tree here")
    _add_predicting(command(commands.predict))
    _add_checking(command(commands.evaluate), "file")
    for table in command(commands.segments), command(commands.cutoffs):
        _add_checking(table, "file", nargs="?")
        table.add_argument("--csv", action="store_true", help="print CSV")
        table.add_argument("-o", "--output", metavar="FILE", help="write CSV here")
    _add_deciding(command(commands.set_cutoff))
    _add_checking(command(commands.drift), "file")
    _add_showing(command(commands.show))
    _add_training(command(commands.gains))
    verify = command(commands.verify)
    verify.add_argument("criterion", nargs="?", metavar="MODULE:FUNCTION")
    verify.add_argument("--waive", action="append", default=[], metavar="LAW", help="skip a law")
    verify.add_argument("--examples", type=int, default=100, metavar="N", help="for each law (100)")
    verify.add_argument("--seed", type=int, default=0, metavar="N", help="of the examples (0)")
    return top


def _add_list(add: Callable[..., object], flag: str, metavar: str, words: str) -> None:
    add(flag, action="extend", nargs="+", default=[], metavar=metavar, help=words)


def _add_checking(command: argparse.ArgumentParser, file: str, **how: Any) -> None:
    """A saved tree, and rows to check it on."""
    command.add_argument("model", metavar="MODEL.json")
    command.add_argument(file, metavar="FILE", help=_FILE, **how)
    command.add_argument("--target", metavar="COLUMN", help="default: the tree's own")
    command.add_argument("--weights", metavar="COLUMN", help="how many rows each row stands for")
    _add_reading(command)


def _add_deciding(command: argparse.ArgumentParser) -> None:
    _add_checking(command, "file", nargs="?")
    add = command.add_mutually_exclusive_group(required=True).add_argument
    add("--probability", type=float, metavar="SHARE", help="the cut-off itself, such as 0.05")
    add("--sensitivity", type=float, metavar="SHARE", help="catch at least this share of events")
    add("--flagged", type=float, metavar="SHARE", help="flag at most this share of the rows")
    command.add_argument("-o", "--output", required=True, metavar="MODEL.json", help="save it here")


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    _add_list(add, "--names", "NAME", "of the columns, if the file has no header")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first visible one)")
    add("--sep", metavar="CHAR", help=r"between cells (default: , ; | or \t, as the header shows)")
    add("--decimal", metavar="CHAR", help="the decimal mark (default: .)")
    add("--thousands", metavar="CHAR", help="the thousands separator")
    add("--encoding", default="utf-8", help="such as gbk, cp1252 or utf-16 (default: utf-8)")
    add("--skip-rows", type=int, default=0, metavar="N", help="lines above the header")
    _add_list(add, "--na", "TEXT", "also means missing")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y (default: ISO 8601)")


def _add_training(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help=_FILE)
    add = command.add_argument_group("columns").add_argument
    add("--target", required=True, metavar="COLUMN", help="what to predict")
    add(
        "--task",
        choices=["classification", "regression"],
        help="default: regression for fractional or over 20 distinct numbers",
    )
    _add_list(add, "--ignore", "COLUMN", "leave out")
    _add_list(add, "--categorical", "COLUMN", "read as levels")
    add("--weights", metavar="COLUMN", help="how many rows each row stands for")
    _add_reading(command)
    add = command.add_argument_group("the recipe (defaults: the algorithm's own)").add_argument
    add(
        "--algorithm",
        choices=CLASS_RECIPES,
        default="cart",
        help="auto is the one to use, unless you need a classic (default: cart)",
    )
    add("--event", metavar="CLASS", help="the class whose rate to show (auto: the rarer of two)")
    _add_list(
        add,
        "--monotone",
        "COLUMN=+1",
        "or -1: the way that the answer must move as the column rises",
    )
    add(
        "--first-split",
        nargs="+",
        metavar=("COLUMN", "VALUE"),
        help="for the root: a threshold, or the levels of one side, or no value to split off gaps",
    )
    for name, choices in options.PARTS.items():
        add(f"--{name.replace('_', '-')}", choices=choices)
    add("--missing", choices=get_args(MissingPolicy))
    for name, (kind, words) in options.LIMITS.items():
        add(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=words)
    _add_list(add, "--class-weight", "CLASS=WEIGHT", "or: balanced")
    add(
        "--cost",
        action="append",
        nargs=3,
        default=[],
        metavar=("TRUE", "PREDICTED", "COST"),
        help="of a mistake (others cost 1)",
    )


def _add_pruning(command: argparse.ArgumentParser) -> None:
    pruning = command.add_argument_group("in place of the algorithm's pruning")
    add = pruning.add_mutually_exclusive_group().add_argument
    add("--no-prune", action="store_true", help="keep the full tree")
    add("--max-leaves", type=int, metavar="N", help="the best subtree of at most N leaves")
    add("--alpha", type=float, help="cost-complexity pruning at this price a leaf")
    add("--confidence", type=float, help="C4.5's pruning at this confidence (its default: 0.25)")


def _add_showing(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    _add_checking(command, "--data", dest="file")
    add(
        "--format",
        choices=list(dict.fromkeys(output.FORMATS.values())),
        default=commands.Unasked("text"),
        help="default: as the name of -o says, or else text",
    )
    add("--numbers", action="store_true", help="text, rules, svg, dot: number the nodes")
    add("--proba", action="store_true", help="sql: add each class's probability")
    add("--node", action="store_true", help="sql: add the number of the row's leaf")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add("--max-depth", type=int, metavar="N", help="svg: fold the tree below this depth")
    add("--table", default="data", help="sql: the table to score (default: data)")
    add("--dialect", default="sqlite", help="sql: such as duckdb or postgres (default: sqlite)")
    _add_list(add, "--keep", "COLUMN", "sql: also select")


def _add_predicting(predict: argparse.ArgumentParser) -> None:
    predict.add_argument("model", metavar="MODEL.json")
    predict.add_argument("--proba", action="store_true", help="add each class's probability")
    predict.add_argument("--node", action="store_true", help="add the number of the row's leaf")
    predict.add_argument("--reasons", type=int, metavar="N", help="add each row's top N reasons")
    _add_list(predict.add_argument, "--keep", "COLUMN", "copy to the output, such as an ID")
    predict.add_argument("-o", "--output", metavar="FILE.csv", help="default: standard output")
    predict.add_argument("file", metavar="FILE", help=_FILE)
    _add_reading(predict)
