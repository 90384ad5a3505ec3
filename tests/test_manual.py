"""The manual's examples run, and the docstrings describe the whole public interface."""

import doctest
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from pyg_deepwalk import Embeddings
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets.copurchase import write_copurchase
from pyg_deepwalk.datasets.sources import URLS
from pyg_deepwalk.similarity import top_k

ROOT = Path(__file__).parents[1]
GUIDE = ROOT / "docs" / "guide.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ["", ".evaluation", ".plots", ".readers", ".datasets", ".lightning"]


def blocks_of(page):
    """Returns the language and the text of each fenced block."""
    return re.findall(r"^ *```(\S*)\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.M)


def python_of(page):
    return [code for language, code in blocks_of(page) if language == "python"]


@pytest.fixture(scope="module")
def shop_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    write_copurchase(folder)
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != GUIDE and python_of(page)], ids=lambda p: p.name
)
def test_a_page_runs_as_written(page, shop_files, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(shop_files, tmp_path / "work"))
    blocks, names = python_of(page), {"__name__": "__main__"}
    if any(f'"{name}"' in code for code in blocks for name in URLS):
        request.getfixturevalue("real_data")
    if "Planetoid(" in "".join(blocks):
        shutil.copytree(request.getfixturevalue("real_data") / "cora", "datasets/Cora/raw")
    if "SplitColumns()" in "".join(blocks):  # A process group would outlive the test.
        Path("example.py").write_text("\n".join(blocks), "utf-8")
        subprocess.run([sys.executable, "example.py"], check=True, timeout=300)
        assert len(Embeddings.load("vectors.parquet")) > 2900
        return
    for number, code in enumerate(blocks, 1):
        exec(compile(code, f"{page.name}, Python block {number}", "exec"), names)
    if page.name == "paper.md":  # Random 80/20 splits would give 0.85.
        assert 0.68 < names["nodes"].scores["DeepWalk/accuracy"] < 0.76
        assert len(names["nodes"].rows[0].runs["accuracy"]) == 10
        assert r"\textbf" in Path("links.tex").read_text()


def test_the_guide_runs_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks_of(GUIDE):
        if language == "python":
            exec(code, names)
        elif language in ("bash", "sh"):
            for program, *args in map(shlex.split, code.splitlines()):
                if program == "pyg-deepwalk":
                    main(args)
                else:
                    subprocess.run([{"python": sys.executable}[program], *args], check=True)
    printed, in_stock = capsys.readouterr().out, set(names["in_stock"])
    recall = dict(re.findall(r"^(DeepWalk|Popularity)\D+([\d.]+)", printed, re.M))
    assert float(recall["DeepWalk"]) > 2 * float(recall["Popularity"])
    assert len(re.findall(r"sku-\d{4}  \w+ .* no\. \d+", printed)) == 15
    assert [node[:8] for node, _ in names["similar"]] == ["product:"] * 5
    served = names["available"] + names["for_stranger"]
    assert [match.popular for match in served] == [False] * 5 + [True] * 5
    listed = set(re.findall(r"sku-\d+", Path("recommendations.csv").read_text("utf-8")))
    assert {match.id for match in served} | listed <= in_stock
    assert len(listed) > 100
    assert len(Embeddings.load("new.parquet")) >= 10
    assert len(names["arrivals"]) > 30
    assert names["on_old"] > 0.85
    assert names["on_new"] > 0.45


@pytest.mark.parametrize(
    "module",
    [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sorted((ROOT / "pyg_deepwalk").rglob("*.py"))
        if ">>> " in path.read_text("utf-8")
    ],
)
def test_the_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted > failed == 0


def public_callables():
    """Yields each public function, class and method, but no hook of torch, PyG or Lightning."""
    packages = [import_module(f"pyg_deepwalk{name}") for name in PACKAGES]
    exports = [getattr(package, name) for package in packages for name in package.__all__]
    for export in filter(callable, [top_k, *exports]):
        yield export
        if inspect.isclass(export):
            ours = [base for base in export.__mro__ if base.__module__.startswith("pyg_deepwalk")]
            hooks = {name for base in export.__mro__ if base not in ours for name in vars(base)}
            for name in {name for base in ours for name in vars(base)} - (hooks - {"forward"}):
                member = getattr(export, name)
                if name[0] != "_" and (inspect.isfunction(member) or inspect.ismethod(member)):
                    yield member


def gaps_in(target):
    """Yields what a docstring leaves out. A summary that says "Returns" describes the result."""
    if not (text := inspect.cleandoc(target.__doc__ or "")):
        yield "a docstring"
    if inspect.isclass(target) and issubclass(target, Exception):
        return
    signature = inspect.signature(target)
    for name in signature.parameters:
        if name != "self" and not re.search(rf"^    \**{name}: +\S", text, re.M):
            yield name
    returns = not inspect.isclass(target) and signature.return_annotation not in (None, "None")
    if returns and not re.search(r"\A.*\b([Rr]eturns|[Yy]ields) |^(Returns|Yields):", text, re.M):
        yield "its result"


def test_every_argument_and_result_is_described():
    gaps = {target.__qualname__: list(gaps_in(target)) for target in public_callables()}
    assert {"Embedder.of", "Embedder.save", "DeepWalk.forward", "top_k"} <= set(gaps)
    missing = [f"{name} lacks {', '.join(parts)}" for name, parts in sorted(gaps.items()) if parts]
    assert not missing, "\n".join(missing)


def test_a_gap_in_a_docstring_is_found():
    def scale(vector, factor) -> list:
        """Scales a vector.

        Args:
            vector: The numbers.
        """

    assert list(gaps_in(scale)) == ["factor", "its result"]
