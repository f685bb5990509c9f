"""A tree as an ONNX model."""

from purtree.prediction.table import node_table
from purtree.support.checks import needs_extra
from purtree.tree.stats import Stats
from purtree.tree.whole import Tree
from purtree.wording.notes import code_notes


def to_onnx(tree: Tree[Stats]) -> bytes:
    """A model for onnxruntime, and so for Java, C# or a browser. Needs the extra `onnx`.

    It takes one input `[row]` for each column that the tree tests, under its name: strings for
    text, with "" for missing, and else doubles, with NaN. A time is given in microseconds since
    1970. A lone leaf takes the first column, to count the rows. The outputs are `prediction`, and
    for classes `probabilities`.
    """
    table = node_table(tree)
    if any(b.missing.to == "blend" or b.missing.surrogates for b in table.branches):
        raise ValueError(
            "ONNX sends a missing value down one fixed branch, so it cannot hold fractional rows "
            "or surrogates. Fit the tree with missing='learned' or missing='impute', or use "
            "to_python."
        )
    with needs_extra("onnx"):
        from purtree.export.onnx.graph import model_of
    serialised: bytes = model_of(table, " ".join(code_notes(tree))).SerializeToString()
    return serialised
