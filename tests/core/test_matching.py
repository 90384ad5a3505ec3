import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embedder, Embeddings, InputError, infer, read_labels
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.embedder.functions import Recommender
from pyg_deepwalk.evaluation.inputs import as_vectors
from pyg_deepwalk.readers import read_names
from pyg_deepwalk.walks.sequences import Sequences

IDS = ["a", "7", "caf\u00e9", "b c", 8]


def edges(*pairs):
    return pd.DataFrame(pairs, columns=["source", "target"], dtype=object)


@pytest.fixture(scope="module")
def model():
    ring = edges(*zip(IDS, IDS[1:] + IDS[:1], strict=True))
    return Embedder.of(ring, embedding_dim=4, walks_per_node=1, walk_length=12).fit()


@pytest.mark.parametrize(
    ("given", "node"),
    [
        (7, "7"),
        (7.0, "7"),
        ("7.0", "7"),
        (" 7 ", "7"),
        (np.int64(7), "7"),
        ("8", 8),
        ("8.0", 8),
        ("cafe\u0301", "caf\u00e9"),
        ("b\u00a0c", "b c"),
    ],
)
def test_every_entry_point_takes_the_same_spellings(model, given, node):
    vectors = model.embeddings()
    ids, row = vectors.ids, vectors.ids.index(node)
    graph = Graph.from_edges(np.array([0]), np.array([1]), ids=ids)
    respelled = Embeddings([given if i == node else i for i in ids][::-1], vectors.vectors[::-1])
    assert given not in vectors
    assert vectors.rows([given]).tolist() == [row]
    assert (as_vectors(respelled, graph, ~graph.isolated) == vectors.vectors).all()
    assert np.flatnonzero(read_labels({given: "x"}, ids).known).tolist() == [row]
    assert read_names({given: "Name"}, ids)[row] == "Name"
    assert Sequences.on(graph, [[given, "a"]], 4, 0).nodes.tolist() == [row, ids.index("a"), -1]
    assert Recommender(model)([given]) == Recommender(model)([node])
    new = infer(model, edges(("new", given)), method="mean")
    assert new.ids == ["new"]
    assert new["new"] == pytest.approx(vectors[node])


def test_the_nearest_spelling_wins_and_others_match_nothing():
    found = IdIndex(["7", "7.0", "(0, 1)"]).find_all([7, 7.0, " 7", "07", (np.int64(0), 1)])
    assert found.tolist() == [0, 1, -1, -1, 2]
    with pytest.raises(InputError, match="'07', which is not in the graph"):
        Sequences.on(Graph.from_edges(np.array([0]), np.array([1]), ids=IDS), [["a", "07"]], 4, 0)
