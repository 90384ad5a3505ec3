from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import EdgeSplit, evaluate_links, split_edges
from pyg_deepwalk.evaluation.links import split_files
from pyg_deepwalk.readers import ReadOptions, load_graph

FIXTURE = Path(__file__).parents[2] / "fixtures" / "split_v1"
AWKWARD = ["a b", "c,d", 'e"f', "# g", "=1+1", "@h", "007", "NA", "é;|", "source", ("t", 1)]


def make_split(ids, *, directed=False, weighted=False):
    """A graph of 40 nodes, of which the last has no edge, with repeats and self-loops."""
    rng = np.random.default_rng(0)
    edges, weight = rng.integers(39, size=(2, 200)), rng.uniform(0.1, 9, 200)
    if not directed:
        edges, weight = np.hstack([edges, edges[::-1]]), np.tile(weight, 2)
    ids = [*ids, *range(139 - len(ids), 99, -1)]
    return split_edges(Graph.from_edge_index(edges, weight if weighted else None, ids=ids))


def weights_by_id(graph):
    matrix, ids = graph.to_scipy().todok(), list(map(str, graph.ids))
    weighted = graph.weight is not None
    return {(ids[a], ids[b]): w if weighted else 1 for (a, b), w in matrix.items() if a != b}


@pytest.mark.parametrize("ids", [[], ["@a", "-b"], AWKWARD])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_vectors_trained_from_the_saved_file_line_up(tmp_path, ids, directed, weighted):
    split = make_split(ids, directed=directed, weighted=weighted)
    split.save(tmp_path)
    loaded, (read, _) = EdgeSplit.load(tmp_path), load_graph(tmp_path / "train.edges")
    assert loaded.train.same_edges(split.train)
    assert loaded.train.ids == split.train.ids
    assert weights_by_id(read) == pytest.approx(weights_by_id(split.train))

    x = np.random.default_rng(0).normal(size=(40, 4))
    x[39] = 0
    by_text = dict(zip(map(str, split.train.ids), x, strict=True))
    trained = Embeddings(read.ids, [by_text[i] for i in read.ids], {"graph": read.fingerprint})
    options = {"scores": ["dot", "hadamard"], "baselines": "adamic_adar"}
    expected = evaluate_links(x, split, **options).scores
    assert evaluate_links(trained, loaded, **options).scores == expected


def test_a_directed_training_file_may_be_read_as_undirected(tmp_path):
    split = make_split([], directed=True)
    split.save(tmp_path)
    read, _ = load_graph(tmp_path / "train.edges", ReadOptions(directed=False))
    trained = Embeddings(read.ids, np.ones((39, 2)), {"graph": read.fingerprint})
    assert evaluate_links(trained, split, scores="dot").scores["dot/auc"] == 0.5


def test_other_tools_can_read_the_held_out_pairs(tmp_path):
    split = make_split(AWKWARD)
    split.save(tmp_path)
    table = pd.read_csv(tmp_path / "test.pairs", dtype=str, keep_default_na=False)
    ids = np.array([str(node) for node in split.train.ids])
    for label, side in [("1", split.positives), ("0", split.negatives)]:
        found = table.loc[table.label == label, ["source", "target"]]
        assert found.to_numpy().tolist() == ids[side["test"]].T.tolist()


def test_the_first_format_still_opens():
    split, club = EdgeSplit.load(FIXTURE), nx.karate_club_graph()
    assert split.settings == {"validation": 0.05, "test": 0.1, "seed": 0}
    assert split.train.num_edges == 2 * (78 - 4 - 8)
    assert all(club.has_edge(*pair) for pair in split.positives["test"].T)
    assert not any(club.has_edge(*pair) for pair in split.negatives["test"].T)


def test_the_second_format_still_opens():
    split = EdgeSplit.load(FIXTURE.with_name("split_v2"))
    assert split.is_given
    assert split.positives["test"].tolist() == [[0], [2]]
    assert split.negatives["test"].tolist() == [[[0, 0]], [[3, 4]]]


def test_a_failed_save_leaves_the_earlier_split(tmp_path):
    make_split([]).save(tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for ids, message in [([frozenset("a")], "cannot be stored"), ([" a"], "cannot keep the id")]:
        with pytest.raises(InputError, match=message):
            make_split(ids).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_damaged_or_newer_split_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no split"):
        EdgeSplit.load(tmp_path)
    (tmp_path / "split.npz").write_bytes((FIXTURE / "split.npz").read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        EdgeSplit.load(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(split_files, "FORMAT_VERSION", 99)
        make_split([]).save(tmp_path)
    with pytest.raises(InputError, match="version 99"):
        EdgeSplit.load(tmp_path)
