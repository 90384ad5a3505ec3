import sys
from importlib import import_module
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    return lambda name: import_module(name).main()


@pytest.mark.xfail(
    sys.version_info >= (3, 15),
    raises=TypeError,
    reason="PyG 2.8 cannot build a message-passing layer on Python 3.15.",
)
def test_deepwalk_helps_a_gcn_on_seen_and_on_unseen_nodes(run):
    results = run("gnn_features")
    for setting in ("transductive", "unseen nodes"):
        without = results[f"{setting}, without DeepWalk"]
        assert results[f"{setting}, with DeepWalk"] > max(0.9, without + 0.05)


def test_deepwalk_takes_the_place_of_node2vec(run):
    assert run("in_place_of_node2vec").scores["logistic/accuracy"] > 0.94
