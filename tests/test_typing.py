"""Typing as a user meets it: `mypy --strict` on their code, against the built wheel."""

import ast
import importlib
import inspect
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.test_docs import PAGES, PUBLIC, ROOT, blocks

PREAMBLE = """\
import purtree as pt
classes = pt.fit({"x": [1]}, ["a"], pt.cart(costs={("a", "b"): 5}, class_weight={"a": 2}))
numbers = pt.fit({"x": [1]}, [1.0], pt.cart_regression())
mean: float = pt.predict_one(numbers, {"x": 1}) + pt.prune.collapse(numbers).root.stats.mean
pt.predict_proba(pt.trace({"x": [1]}, ["a"], pt.cart()).tree, [[1.0]])
pt.predict_proba(pt.load("tree.json"), [(1, "a")])
average: float = pt.load("tree.json", stats=pt.RegressionStats).root.stats.mean
def two(p: pt.criteria.Shares, q: int) -> pt.criteria.Impurities: return p
"""
WRONG = [
    "pt.cart(criterion=pt.criteria.squared_error)",
    "pt.prune.cross_validated(classes, pt.prepare({'x': [1]}, [1.0], pt.cart_regression()))",
    "pt.predict(classes, 'file.csv')",
    "classes.root.impurity = 0",
    "classes.root.stats.mean",
    "pt.predict_proba(numbers, {'x': [1]})",
    "pt.cart(missing='surogate')",
    "pt.cart(maxdepth=3)",
    "pt.cart(criterion=two)",
    "pt.cart(split_numeric=pt.split.subsets)",
    "pt.cart_regression(criterion=pt.criteria.gini)",
    "pt.cart_regression(class_weight='balanced')",
    "pt.cart(prune=pt.prune.collapse)",
    "pt.prune.pessimistic(numbers)",
    "pt.pipe(classes, pt.dumps, pt.prune.merge_leaves)",
    "pt.compose_left(pt.split.observed, pt.split.highest_gain)",
    "pt.evaluate(pt.load('tree.json', pt.RegressionStats), {'x': [1]}, [1]).accuracy",
]


@pytest.mark.slow
def test_right_uses_pass_and_wrong_ones_fail(tmp_path):
    source, site, user = (tmp_path / name for name in ("source", "site", "user"))
    shutil.copytree(ROOT / "purtree", source / "purtree")
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('.')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert (site / "purtree/datasets/penguins.csv").exists()

    user.mkdir()
    for page in PAGES:
        code = "\n".join(text for language, text in blocks(page) if language == "python")
        if re.search(r"^def .*\):", code, re.MULTILINE):  # only the bodies of these can be checked
            code = f"# mypy: allow-untyped-defs, allow-untyped-calls\n{code}"
        (user / f"page_{page.stem.replace('-', '_')}.py").write_text(code, encoding="utf-8")
    shutil.copy(ROOT / "tests/typed_program.py", user)
    (user / "wrong.py").write_text(PREAMBLE + "\n".join(WRONG))
    command = [sys.executable, "-m", "mypy", "--strict", "--ignore-missing-imports", "."]
    command += ["--untyped-calls-exclude=dask"]
    report = subprocess.run(
        command,
        cwd=user,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    ).stdout
    first = PREAMBLE.count("\n") + 1
    faulted = set(re.findall(r"^(\w+)\.py:(\d+): error", report, re.MULTILINE))
    assert faulted == {("wrong", str(first + n)) for n in range(len(WRONG))}, report


@pytest.mark.parametrize("module", PUBLIC)
def test_no_public_signature_names_any(module):
    namespace = importlib.import_module(module)
    values = [getattr(namespace, name) for name in namespace.__all__]
    for home in {
        sys.modules[v.__module__] for v in values if inspect.isclass(v) or inspect.isfunction(v)
    }:
        public = [
            n
            for n in ast.parse(inspect.getsource(home)).body
            if getattr(n, "name", None) in namespace.__all__
        ]
        for node in (
            inner
            for outer in public
            for inner in (outer.body if isinstance(outer, ast.ClassDef) else [outer])
        ):
            text = ast.unparse(node).split(":\n")[0]
            is_private = re.search(r"^_|def _(?!_)", text)
            assert is_private or isinstance(node, ast.Expr) or not re.search(r"\bAny\b", text), text


@pytest.mark.slow
def test_pyright_agrees(tmp_path):
    # It also sees through `partial`, whose result mypy lets take any arguments.
    wrong = [*WRONG, "pt.cart(prune=functools.partial(pt.prune.to_leaves, n=3))"]
    (tmp_path / "wrong.py").write_text(f"{PREAMBLE}import functools\n" + "\n".join(wrong))
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(ROOT)]}))
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = [d for d in json.loads(report)["generalDiagnostics"] if d["severity"] == "error"]
    first = PREAMBLE.count("\n") + 1
    assert {d["range"]["start"]["line"] - first for d in errors} == set(range(len(wrong))), errors


@pytest.mark.parametrize("module", PUBLIC)
def test_no_function_has_a_signature_too_long_to_read(module):
    namespace = importlib.import_module(module)
    for value in filter(inspect.isfunction, (getattr(namespace, n) for n in namespace.__all__)):
        assert len(str(inspect.signature(value))) <= 400, value


def test_the_typed_program_runs():
    assert runpy.run_path(str(ROOT / "tests/typed_program.py"))["accuracy"] > 0.9
