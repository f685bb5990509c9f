"""Whatever the package imports, it declares."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_imported_library_is_a_dependency_or_in_an_extra_for_users():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for_users = (extras[name] for name in extras.keys() - {"test", "outside", "dev", "bench"})
    required = [*project["dependencies"], *(each for extra in for_users for each in extra)]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in required}
    modules = {name for path in (ROOT / "purtree").rglob("*.py") for name in imported(path)}
    foreign, providers = modules - {"purtree", *sys.stdlib_module_names}, packages_distributions()
    assert {name for name in foreign if declared.isdisjoint(providers[name])} == set()
