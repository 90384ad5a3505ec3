import csv
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.datasets import load_dataset, load_features


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "classes"),
    [
        ("facebook", 22_470, 170_823, 4),
        ("chameleon", 2_277, 31_371, 5),
        ("crocodile", 11_631, 170_773, 5),
        ("squirrel", 5_201, 198_353, 5),
        ("github", 37_700, 289_003, 2),
        ("blogcatalog", 10_312, 333_983, 39),
    ],
)
def test_counts(real_data, tmp_path, name, nodes, edges, classes):
    loaded = load_dataset(name, tmp_path)
    assert list(loaded.graph.ids) == list(range(nodes))
    assert loaded.graph.num_edges == 2 * edges
    assert loaded.graph.is_undirected
    assert len(loaded.labels.class_names) == classes
    assert loaded.labels.known.sum() == nodes


def test_facebook_equals_its_files(real_data, tmp_path):
    loaded = load_dataset("facebook", tmp_path)
    pairs = {(int(a), int(b)) for a, b in rows(real_data / "facebook/facebook_edges.csv") if a != b}
    edges = set(zip(loaded.graph.row.tolist(), loaded.graph.col.tolist(), strict=True))
    assert edges == pairs | {(b, a) for a, b in pairs}
    for node, _, name, kind in rows(real_data / "facebook/facebook_target.csv"):
        assert loaded.names[int(node)] == name
        assert loaded.labels.class_names[loaded.labels.y[int(node)]] == kind


def test_github_equals_its_file(real_data, tmp_path):
    loaded = load_dataset("github", tmp_path)
    for node, name, target in rows(real_data / "github/git_target.csv"):
        assert (loaded.names[int(node)], loaded.labels.y[int(node)]) == (name, int(target))


def test_blogcatalog_has_several_labels_a_node(real_data, tmp_path):
    labels = load_dataset("blogcatalog", tmp_path).labels
    assert labels.kind == "multi"
    matrices = loadmat(real_data / "blogcatalog/blogcatalog.mat", spmatrix=False)
    assert (labels.y == matrices["group"].toarray()).all()


@pytest.mark.parametrize("name", ["chameleon", "crocodile", "squirrel"])
def test_traffic_falls_in_the_fifth_that_its_class_names(real_data, tmp_path, name):
    loaded = load_dataset(name, tmp_path)
    assert loaded.traffic.kind == "numeric"
    for node, visits in rows(real_data / name / f"{name}_target.csv"):
        low, _, high, _ = loaded.labels.class_names[loaded.labels.y[int(node)]].split()
        assert int(low) <= int(visits) == loaded.traffic.y[int(node)] <= int(high)
    assert (loaded.labels.y == pd.qcut(loaded.traffic.y, 5, labels=False)).all()


@pytest.mark.parametrize("name", ["facebook", "chameleon", "squirrel"])
def test_features_equal_their_file(real_data, tmp_path, name):
    x = load_features(name, tmp_path)
    bags = json.loads((real_data / name / f"{name}.json").read_text())
    assert (x.shape[0], x.dtype, x.max()) == (len(bags), np.float32, 1)
    words = x.tolil().rows
    assert all(words[int(node)] == sorted(bag) for node, bag in bags.items())


@pytest.mark.parametrize("name", ["crocodile", "github", "blogcatalog", "copurchase"])
def test_features_that_do_not_exist_are_refused(name, tmp_path):
    with pytest.raises(InputError, match=f"known for {name}.*facebook, chameleon, squirrel"):
        load_features(name, tmp_path)


@pytest.mark.parametrize("load", [load_dataset, load_features])
def test_an_unknown_name_lists_the_known_ones(load):
    with pytest.raises(InputError, match=r"facebook, .*not 'facebok'"):
        load("facebok")


def test_loading_needs_no_torch():
    code = (
        "import sys; from pyg_deepwalk.datasets import load_dataset; load_dataset('copurchase');"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
