import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import Embeddings, embed, infer, recommend, update
from pyg_deepwalk.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\n007,7\n7,true\ntrue,=1+1\n=1+1,cup\n")
    Path("day.csv").write_text("source,target\njug,cup\njug,7\n")
    Path("names.csv").write_text("id,name\ncup,@SUM(1)\ntrue,a\x1b[2Jb\n")
    embed("edges.csv", embedding_dim=8, seed=0, save_model="m.pt")


def test_the_model_changes_only_when_it_is_named():
    before, expected = Path("m.pt").read_bytes(), update("m.pt", "day.csv", freeze=True)
    main(["infer", "m.pt", "day.csv", "--output", "new.csv", "--method", "tfidf"])
    main(["update", "m.pt", "day.csv", "--output", "all.csv", "--freeze"])
    assert Path("m.pt").read_bytes() == before
    new = infer("m.pt", "day.csv", method="tfidf")
    assert_array_equal(Embeddings.load("new.csv").vectors, new.vectors)
    assert_array_equal(Embeddings.load("all.csv").vectors, expected.vectors())
    Path("gone.txt").write_text("007\n")
    main(["update", "m.pt", "--remove_nodes=gone.txt", "--output=all.csv", "--save_model=m.pt"])
    assert Embeddings.load("m.pt").ids == ["7", "=1+1", "cup", "true"]


def test_a_checkpoint_serves_as_a_model():
    main(["fit", "--data.graph=edges.csv", "--checkpoint.dirpath=run", "--trainer.logger=false"])
    main(["update", "run/last.ckpt", "day.csv", "--output", "all.csv", "--freeze", "true"])
    old = Embeddings.load("run/last.ckpt")
    assert_array_equal(Embeddings.load("all.csv").vectors[:-1], old.vectors)


@pytest.mark.parametrize("nodes", [["007"], ["true"], ["007", "cup"]])
def test_recommend_prints_ids_as_typed(capsys, nodes):
    main(["recommend", "m.pt", *nodes, "--names", "names.csv"])
    printed = capsys.readouterr().out
    assert [line.split()[2] for line in printed.splitlines()] == [
        match.id for match in recommend("m.pt", nodes)
    ]
    assert "\x1b" not in printed


@pytest.mark.parametrize("line", ["recommend m.pt Oslo", "score m.pt edges.csv"])
def test_redirected_output_is_utf8_in_any_locale(line):
    Path("edges.csv").write_text("source,target\nOslo,Bern\nBern,Łódź\n", "utf-8")
    embed("edges.csv", embedding_dim=8, seed=0, save_model="m.pt")
    command = [sys.executable, "-m", "pyg_deepwalk", *line.split()]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łódź".encode() in printed


def test_recommendations_stay_text_in_a_spreadsheet():
    main(["recommend", "m.pt", "--names", "names.csv", "--output", "all.csv"])
    header, *rows = csv.reader(Path("all.csv").read_text().splitlines())
    assert header == ["for", "rank", "id", "name", "score"]
    assert len(rows) == 5 * 4 - 2 * 4
    assert {"'=1+1", "'@SUM(1)"} <= {cell for row in rows for cell in row}
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("infer m.pt day.csv --output day.csv", "is also an input"),
        ("infer day.csv m.pt --output v.csv", "is not a model"),
        ("infer m.pt day.csv --output m.pt", "extension"),
        ("update m.pt day.csv --output day.csv", "is also an input"),
        ("update m.pt day.csv --output v.csv --save_model day.csv/m.pt", "Cannot write"),
        ("update m.pt --output v.csv", "nothing to change"),
        ("update m.pt --output v.csv --remove_nodes day.csv", "line 1: .* is not one id"),
        ("recommend m.pt", "Name a node"),
        ("recommend m.pt jug", "no node 'jug'"),
        ("recommend m.pt --output all.xlsx", "Name a .csv file"),
        ("recommend m.pt --names names.csv --output names.csv", "is also an input"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match=f"^error: .*{message}") as error:
        main(line.split())
    assert "\n" not in error.value.code
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
