"""Files of the current formats, as they were first written, open whole."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyg_deepwalk import Embedder, Embeddings
from pyg_deepwalk.evaluation import EdgeSplit

FIXTURES = Path(__file__).parent / "fixtures"


def test_a_model_of_format_3():
    model, vectors = (kind.load(FIXTURES / "model_v3.pt") for kind in (Embedder, Embeddings))
    graph, schema = model.model.graph, model.schema
    for nodes in (graph, vectors):
        assert nodes.ids == ["user:ann", "user:bo", "item:cup", "item:pot", "item:tea", "user:cy"]
        assert nodes.node_type.tolist() == [0, 0, 1, 1, 1, 0]
        assert nodes.type_names == ("user", "item")
    weights = [[0.25, 0, 0.25], [0, 0.5, 0.5], [0, 1, 0]]  # Ten days halve a weight.
    assert graph.to_scipy().toarray()[[0, 1, 5], 2:5].tolist() == weights
    assert (schema.time_column, schema.half_life, schema.auto_half_life) == ("day", 10, False)
    assert (model.features.columns, model.history.updates) == (["price"], 1)
    model.sharpen(model.sharpened().whitening)  # Made again from the stored parts.
    assert_allclose(model.vectors(), vectors.vectors, atol=1e-4)
    again = pd.DataFrame({"user": ["cy"], "item": ["pot"], "day": ["2026-01-21"]})
    assert model.update(again).model.graph.same_edges(graph)
    assert {match.id for match in model.recommend("cy")} == {"item:tea", "item:cup"}


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
def test_vectors_of_version_2(suffix):
    loaded = Embeddings.load(FIXTURES / f"vectors_v2{suffix}")
    assert (loaded.ids, loaded.metadata) == (["ann", 2**70, (0, 1)], {"seed": 7})
    assert loaded.vectors.tolist() == [[1, 2], [3, 4], [5, -0.5]]
    assert (loaded.node_type.tolist(), loaded.type_names) == ([1, 0, 1], ("Email", "SKU"))


def test_a_split_of_version_3():
    split = EdgeSplit.load(FIXTURES / "split_v3")
    graph = split.train
    products = {node for node, kind in zip(graph.ids, graph.node_type, strict=True) if kind}
    assert (graph.type_names, products) == (("Email", "SKU"), {"cup", "pot", "tea"})
    assert (graph.num_edges, split.positives["test"].shape) == (10, (2, 1))
