"""Where a command's result goes, and the check of an output file's name."""

from collections.abc import Sequence
from pathlib import Path

from purtree.cli.formats import PACKED, PARQUET, WORKBOOKS
from purtree.support.files import write_atomically
from purtree.support.layout import csv_lines
from purtree.wording.notes import HOW_TO_FLAG

FORMATS = {
    ".txt": "text",
    ".rules": "rules",
    ".svg": "svg",
    ".html": "html",
    ".htm": "html",
    ".dot": "dot",
    ".gv": "dot",
    ".sql": "sql",
    ".py": "python",
    ".onnx": "onnx",
}
_NOT_WRITTEN = ".tsv .arff .feather .pkl .pickle .joblib .png .jpg .jpeg .pdf .docx .pptx"
_SUFFIXES = FORMATS | {".csv": "csv", ".json": "json"}
_SUFFIXES |= dict.fromkeys([*PARQUET, *WORKBOOKS, *PACKED, *_NOT_WRITTEN.split()], "")


def check_output(output: str | None, form: str, *sources: str | None) -> None:
    if not output:
        return
    path = Path(output)
    if path.resolve() in (Path(source).resolve() for source in sources if source):
        raise ValueError(f"-o {output} would overwrite the input. Choose another name.")
    if not path.parent.is_dir():
        raise ValueError(f"-o {output}: there is no folder {path.parent}. Make it first.")
    named = _SUFFIXES.get(path.suffix.lower(), form)
    if named != form and (named != "text" or form == "onnx"):
        suffix = next(suffix for suffix in _SUFFIXES if _SUFFIXES[suffix] == form)
        raise ValueError(
            f"-o {output} is named as a {path.suffix} file, but would hold {form}. "
            f"End its name in {suffix}."
        )


def as_csv(columns: Sequence[tuple[str, Sequence[object]]]) -> str:
    names, values = zip(*columns, strict=True)
    return "".join(f"{line}\n" for line in csv_lines(names, zip(*values, strict=True)))


def write(content: str | bytes, output: str | None) -> None:
    if output:
        write_atomically(output, content)
    else:
        print(content, end="")


def print_result(result: object) -> None:
    print(str(result).replace(HOW_TO_FLAG, " To flag rows, see purtree cutoffs and set-cutoff."))
