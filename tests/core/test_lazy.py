import ast
from importlib import import_module
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "name", ["", ".readers", ".datasets", ".evaluation", ".plots", ".lightning"]
)
def test_a_package_exports_what_type_checkers_see(name):
    package = import_module(f"pyg_deepwalk{name}")
    tree = ast.parse(Path(package.__file__).read_text(encoding="utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    homes = {alias.name: line.module for line in block.body for alias in line.names}
    assert package.__all__ == sorted(homes)
    for export, home in homes.items():
        assert getattr(package, export) is getattr(import_module(home), export)
