"""Exports that load on first use: importing PyG or Lightning takes longer than most runs."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

# A pattern, because importing ast would add a few milliseconds to every start.
_EXPORT = re.compile(r"from (\S+) import \(?\s*(\w+) as \2\b")


def lazy_exports(
    package: str, file: str
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """Returns a package's ``__all__``, ``__getattr__`` and ``__dir__``.

    The exports are the imports of the form ``from module import name as name`` in its ``file``.
    They stand under ``TYPE_CHECKING``, so that editors and this function read the same list.
    """
    with open(file, encoding="utf-8") as source:  # noqa: PTH123  pathlib is slow to import.
        modules = {name: module for module, name in _EXPORT.findall(source.read())}

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return sorted(modules), load, lambda: sorted({*modules, *vars(import_module(package))})
