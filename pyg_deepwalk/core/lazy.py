"""Exports that load on first use: importing PyG or Lightning takes longer than most runs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, homes: dict[str, str]
) -> tuple[list[str], Callable[[str], Any], Callable[[], list[str]]]:
    """Returns a package's ``__all__``, ``__getattr__`` and ``__dir__``.

    Args:
        package: Its name.
        homes: For each submodule, the names that it exports, separated by blanks.
    """
    modules = {name: module for module, names in homes.items() for name in names.split()}

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return sorted(modules), load, lambda: sorted({*modules, *vars(import_module(package))})
