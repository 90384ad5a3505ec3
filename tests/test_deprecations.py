"""The warning filters of pyproject.toml, which make a deprecation fail the test that causes it."""

import subprocess
import sys
import warnings

import pytest

CATEGORIES = [DeprecationWarning, PendingDeprecationWarning, FutureWarning]


@pytest.mark.parametrize("base", CATEGORIES)
def test_a_deprecation_is_an_error_also_as_a_librarys_own_class(base):
    category = type("LibraryWarning", (base,), {})
    with pytest.raises(category):
        warnings.warn("This will change.", category, stacklevel=1)


def test_a_deprecation_by_pyg_is_an_error():
    from torch_geometric.deprecation import deprecated

    with pytest.raises(UserWarning, match="deprecated"):
        deprecated()(lambda: None)()


@pytest.mark.parametrize("name", [category.__name__ for category in CATEGORIES])
def test_a_deprecation_ends_a_child_process(name):
    script = f"import warnings; warnings.warn('This will change.', {name})"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Traceback")
    assert result.stderr.splitlines()[-1] == f"{name}: This will change."
