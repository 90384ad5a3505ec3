import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, embed
from pyg_deepwalk.cli import main

EDGES = "source,target\ntea,pot\npot,cup\ncup,tea\ncup,007\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text(EDGES)
    Path("table.csv").write_text("id,price,name\ntea,3,Tea\npot,20,Pot\ncup,5,Cup\n007,9,Bond\n")


def test_embed_equals_python_and_saves_its_model(capsys):
    flags = (
        "--walk_length 9 --smooth 1 --whiten true --features table.csv --feature_columns [price]"
    )
    main(f"embed edges.csv --output out/v.parquet --save_model m.pt {flags}".split())
    options = {"walk_length": 9, "smooth": 1, "whiten": True, "feature_columns": ["price"]}
    expected = embed("edges.csv", seed=0, features="table.csv", **options)
    for path in ("out/v.parquet", "m.pt"):
        found = Embeddings.load(path)
        assert (found.ids, found.metadata) == (expected.ids, expected.metadata)
        assert_array_equal(found.vectors, expected.vectors)
    assert "4 nodes, 4 undirected edges" in capsys.readouterr().err


def test_walks_follow_edges_and_serve_as_sequences():
    main(["walks", "edges.csv", "--output", "walks.csv", "--walk_length", "5"])
    walks = [line.split(",") for line in Path("walks.csv").read_text().splitlines()]
    edges = {frozenset(line.split(",")) for line in EDGES.split()[1:]}
    assert len(walks) == 40
    assert {frozenset(walk[i : i + 2]) for walk in walks for i in range(4)} == edges
    main(["embed", "walks.csv", "--sequences", "true", "--output", "v.csv", "--save_model", "m.pt"])
    assert set(Embeddings.load("v.csv")) == {"tea", "pot", "cup", "007"}
    assert Embedder.load("m.pt").model.graph.weight.sum() == 2 * 40 * 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("embed edges.csv", "output"),
        ("embed none.csv --output v.csv", "does not exist"),
        ("embed edges.csv --output ./edges.csv", "is also an input"),
        ("embed edges.csv --output table.csv --features table.csv", "is also an input"),
        ("walks edges.csv --output edges.csv", "is also an input"),
        ("embed edges.csv --output edges.csv/v.csv", "Cannot write"),
        ("embed edges.csv --output v.csv --save_model edges.csv/m.pt", "Cannot write"),
        ("embed edges.csv --output v.csv --save_model m.bin", "Name a .pt or .ckpt file"),
        ("embed edges.csv --output v.xlsx", "extension picks the format"),
        ("embed edges.csv --output v.npy", "v.npy"),
        ("embed edges.csv --output v.csv --epochs 0", "epochs must be"),
        ("embed edges.csv --output v.csv --smooth many", "smooth"),
        ("embed edges.csv --output v.csv --features table.csv --feature_columns cost", "no column"),
        ("embed edges.csv --output v.csv --features true", "no features of its own"),
        ("embed edges.csv --output v.csv --sequences true --directed true", "take only encoding"),
    ],
)
def test_a_mistake_gets_one_line_before_training(monkeypatch, line, message):
    monkeypatch.delattr(DeepWalk, "fit_corpus")
    with pytest.raises(SystemExit, match=f"^error: .*{message}") as error:
        main(line.split())
    assert "\n" not in error.value.code
    assert Path("edges.csv").read_text() == EDGES
    assert sorted(path.name for path in Path().iterdir()) == ["edges.csv", "table.csv"]


def test_commands_import_no_more_than_they_need():
    script = """
import contextlib, sys
from pyg_deepwalk.cli import main
for command in ("embed", "infer", "update", "recommend"):
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
assert not {"numpy", "torch"} & set(sys.modules)
from pyg_deepwalk import embed
assert "scipy.sparse" not in sys.modules
flags = "--smooth 1 --whiten true --features table.csv --feature_columns [price]"
main(f"embed edges.csv --output v.csv --save_model m.pt {flags}".split())
main("update m.pt edges.csv --output v.csv".split())
main("recommend m.pt tea".split())
heavy = {"lightning", "sklearn", "matplotlib", "torch_geometric"} & set(sys.modules)
assert not heavy, heavy
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_model_of_sequences_reads_new_files_as_sequences():
    Path("old.csv").write_text("# Exported today\np1,p2,p3\np3,p4\n\np4,p5,p1\n")
    Path("new.csv").write_text("p1,p2,p3\np4,p5,new1\np2,p1,new2\n")
    main(["embed", "old.csv", "--sequences", "true", "--output", "v.csv", "--save_model", "m.pt"])
    main(["update", "m.pt", "new.csv", "--output", "v.csv", "--save_model", "m.pt"])
    assert Embeddings.load("v.csv").ids == ["p1", "p2", "p3", "p4", "p5", "new1", "new2"]
    assert Embedder.load("m.pt").model.graph.to_scipy()[0, 1] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [("session,item\ns1,a\ns1,b\ns2,a\ns2,c\n", "table with a header"), ("a;b;c\nb;c\n", "';'")],
)
def test_a_file_that_holds_no_sequences_is_refused(text, message):
    Path("log.csv").write_text(text)
    with pytest.raises(SystemExit, match=message):
        main(["embed", "log.csv", "--sequences", "true", "--output", "v.csv"])
