import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(EXAMPLES / name))["main"]()


def test_deepwalk_is_a_baseline_and_helps_a_gcn(run):
    baseline, blind, helped = run("beside_gcn.py").values()
    assert baseline > 0.85
    assert helped > max(0.9, blind + 0.05)


def test_deepwalk_takes_the_place_of_node2vec(run):
    assert run("in_place_of_node2vec.py").scores["logistic/accuracy"] > 0.94
