"""The package as a whole: its layers, what it imports, and its wheel."""

import ast
import os
import pydoc
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import networkx as nx
import pytest

import pyg_deepwalk
from pyg_deepwalk import Embeddings
from pyg_deepwalk.cli import COMMANDS

ROOT = Path(__file__).parents[1]
# From the bottom up. A module imports from its own layer and from those before it.
LAYERS = [
    "core",
    "io",
    "readers datasets",
    "backends",
    "walks skipgram",
    "nn",
    "similarity embeddings",
    "links",
    "evaluation plots",
    "embedder",
    "experiments",
    "transforms vectorizer lightning",
    "cli",
    "__main__",
]


@pytest.fixture(scope="module")
def imports():
    """Which of our files imports which, also inside functions and for type checking."""
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "pyg_deepwalk").rglob("*.py")
    }
    graph = nx.DiGraph()
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in files:
                for full in (f"{node.module}.{alias.name}" for alias in node.names):
                    graph.add_edge(module, full if full in files else node.module)
    return graph


def test_each_layer_imports_only_from_those_before_it(imports):
    level = {name: number for number, layer in enumerate(LAYERS) for name in layer.split()}
    for edge in imports.edges:
        if "pyg_deepwalk" not in edge:
            user, used = (level[module.split(".")[1]] for module in edge)
            assert used <= user, edge


def test_no_files_import_each_other_in_a_cycle(imports):
    inner = nx.restricted_view(imports, [], list(imports.out_edges("pyg_deepwalk")))
    assert list(nx.simple_cycles(inner)) == []


def test_help_lists_the_public_names():
    assert {"Embedder", "Graph", "Labels", "Recommender", "__version__"} <= set(dir(pyg_deepwalk))
    text = pydoc.render_doc(pyg_deepwalk, renderer=pydoc.plaintext)
    assert all(f"{name}(" in text for name in pyg_deepwalk.__all__)


def test_a_users_callback_is_finalised_at_exit(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "mine.py").write_text(
        "from lightning.pytorch import Callback\n"
        "class Note(Callback):\n"
        "    def on_train_end(self, trainer, _):\n"
        "        self.cycle = self\n"
        "    def __del__(self, print=print):\n"
        "        print('finalised' * hasattr(self, 'cycle'), flush=True)\n"
    )
    flags = "--data.graph=edges.csv", "--trainer.callbacks+=mine.Note"
    assert "finalised" in run_and_list_imports("fit", *flags, cwd=tmp_path)[0]


def run_and_list_imports(*args, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "pyg_deepwalk", *args]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd)
    return result.stdout, {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


@pytest.mark.parametrize("args", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_loads_no_heavy_library(args):
    output, loaded = run_and_list_imports(*args, "--help")
    assert "usage: pyg-deepwalk" in output
    assert loaded.isdisjoint({"torch", "numpy", "numba", "pandas", "pyarrow", "sklearn"})


@pytest.mark.parametrize("suffix", ["parquet", "txt"])
def test_embed_loads_no_library_that_it_does_not_use(tmp_path, suffix):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    _, loaded = run_and_list_imports("embed", "edges.csv", f"--output=z.{suffix}", cwd=tmp_path)
    assert "torch" in loaded
    assert loaded.isdisjoint({"pandas", "sklearn", "matplotlib", "lightning", "torch_geometric"})


def test_the_wheel_holds_the_package_alone_and_runs_where_nothing_can_be_cached(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("pyg_deepwalk", "tests", "datasets"):
        shutil.copytree(
            ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "raw")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"pyg_deepwalk"}
        wheel.extractall(site)
    # Permissions do not stop root, but a file where a folder should be stops anyone.
    for folder in [path for path in site.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), f"{tmp_path}/edges.csv")
    script = (
        "from pyg_deepwalk import cli; print(cli.__file__);"
        "cli.main(['embed', 'edges.csv', '--output=a.csv']);"
        "cli.main(['fit', '--data.graph=edges.csv', '--output=b.csv'])"
    )
    # Every kernel is compiled anew here, and most of that time would go into optimising it.
    environment = os.environ | nowhere | {"PYTHONPATH": str(site), "NUMBA_OPT": "0"}
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(site))
    assert not list(tmp_path.rglob("*.nbi"))
    assert Embeddings.load(tmp_path / "a.csv").ids == ["a", "b", "c"]
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
