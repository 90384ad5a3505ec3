import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))["main"]()


def test_deepwalk_helps_a_gcn_on_seen_and_on_unseen_nodes(run):
    results = run("gnn_features.py")
    for setting in ("transductive", "unseen nodes"):
        without = results[f"{setting}, without DeepWalk"]
        assert results[f"{setting}, with DeepWalk"] > max(0.9, without + 0.05)


def test_deepwalk_takes_the_place_of_node2vec(run):
    assert run("in_place_of_node2vec.py").scores["logistic/accuracy"] > 0.94
