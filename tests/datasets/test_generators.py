import csv
import subprocess
import sys

import numpy as np
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.datasets.copurchase import copurchase


def share_across(loaded):
    return (loaded.labels.y[loaded.graph.row] != loaded.labels.y[loaded.graph.col]).mean()


def test_the_shop_is_skewed_and_noisy():
    shop = load_dataset("copurchase")
    assert shop.graph.ids[42] == "sku-0042"
    assert len(set(shop.names)) == 3000
    assert len(np.unique(shop.labels.y)) == len(shop.labels.class_names) == 10
    assert shop.graph.degree.min() >= 1
    assert shop.graph.degree.max() > 10 * np.median(shop.graph.degree)
    assert 0.15 < share_across(shop) < 0.4  # Chance is 0.9.


def test_the_shops_files_hold_the_same_shop(tmp_path):
    command = [sys.executable, "-m", "pyg_deepwalk.datasets.copurchase", tmp_path / "shop"]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT) == b""
    shop = copurchase()
    ids, graph = shop.graph.ids, shop.graph
    header, *pairs = csv.reader((tmp_path / "shop/purchases.csv").read_text().splitlines())
    assert header == ["source", "target"]
    assert sorted(pairs + [pair[::-1] for pair in pairs]) == [
        [ids[a], ids[b]] for a, b in zip(graph.row, graph.col, strict=True)
    ]
    assert list(csv.DictReader((tmp_path / "shop/products.csv").read_text().splitlines())) == [
        {"id": ids[i], "category": shop.labels.class_names[y], "name": shop.names[i]}
        for i, y in enumerate(shop.labels.y)
    ]


@pytest.mark.parametrize("mixing", [0, 0.3, 1])
def test_planted_blocks_mix_as_asked(mixing):
    planted = planted_partition(5003, 20_000, 4, mixing, seed=1)
    assert share_across(planted) == pytest.approx(mixing, abs=0.015)
    assert sorted(np.bincount(planted.labels.y)) == [1250, 1251, 1251, 1251]
    assert 0.99 * 40_000 < planted.graph.num_edges <= 40_000
    assert planted.graph.is_undirected


@pytest.mark.parametrize("make", [copurchase, lambda seed: planted_partition(50, 99, 1, 0.5, seed)])
def test_the_seed_fixes_the_graph(make):
    assert make(1).graph.same_edges(make(1).graph)
    assert not make(1).graph.same_edges(make(2).graph)


@pytest.mark.parametrize("bad", [{"num_blocks": 21}, {"mixing": 1.5}, {"seed": -1}])
def test_bad_arguments_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        planted_partition(20, 30, **bad)
