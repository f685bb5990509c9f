"""A tree as text, pictures and code."""

from purtree.export.dot import to_dot
from purtree.export.html import to_html
from purtree.export.onnx import to_onnx
from purtree.export.python import to_python
from purtree.export.sql import to_sql
from purtree.export.svg import to_svg
from purtree.export.text import to_rules, to_text

__all__ = ["to_dot", "to_html", "to_onnx", "to_python", "to_rules", "to_sql", "to_svg", "to_text"]
