import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal

from pyg_deepwalk import (
    AddDeepWalk,
    DeepWalk,
    Embedder,
    InputError,
    embed,
    infer,
    recommend,
    update,
)

NEW = pd.DataFrame({"source": [0, 1], "target": 400})


def test_the_functions_take_a_module_and_equal_the_methods(blocks):
    module = DeepWalk(blocks.graph, 8, seed=0).fit()
    model = Embedder.of(blocks.graph, embedding_dim=8, seed=0).fit()
    assert recommend(module, 3, k=4) == model.recommend(3, k=4)
    assert_array_equal(infer(module, NEW).vectors, model.infer(NEW).vectors)
    assert_array_equal(update(module, NEW).vectors(), model.update(NEW).vectors())
    with pytest.raises(InputError, match=r"Embedder\.of\(source\)\.fit\(\)"):
        recommend(model.embeddings(), 3)


def test_every_way_in_takes_the_same_options(blocks):
    options = {"embedding_dim": 8, "epochs": 2, "smooth": 2, "whiten": True, "features": True}
    data = blocks.graph.to_data()
    data.x = torch.eye(400)[:, :5]
    expected = embed(data, seed=0, **options).vectors
    assert_array_equal(Embedder.of(data, seed=0, **options).fit().vectors(), expected)
    assert_array_equal(AddDeepWalk(seed=0, **options)(data).deepwalk, expected)


def test_an_embedder_trains_on_sequences_as_embed_does():
    how = {"sequences": True, "embedding_dim": 8, "seed": 0}
    baskets = [["a", "b", "c"], ["b", "a"]]
    assert_array_equal(Embedder.of(baskets, **how).fit().vectors(), embed(baskets, **how).vectors)


def test_no_step_replaces_the_file_that_the_model_was_made_from(tmp_path):
    text, graph = "source,target\na,b\nb,c\n", tmp_path / "graph.csv"
    graph.write_text(text)
    model, today = Embedder.of(graph, seed=0).fit(), pd.DataFrame({"source": "d", "target": ["a"]})
    for step in (model.infer, model.update):
        with pytest.raises(InputError, match="is also an input"):
            step(today, output=graph)
    with pytest.raises(InputError, match="is also an input"):
        model.save_walks(graph)
    assert graph.read_text() == text


def test_a_graph_is_refused_as_sequences(blocks):
    with pytest.raises(InputError, match="A Graph holds no sequences"):
        Embedder.of(blocks.graph, sequences=True)


def test_a_saved_model_protects_the_file_that_it_was_trained_on(tmp_path):
    source = tmp_path / "edges.csv"
    source.write_text("source,target\n0,1\n1,2\n")
    embed(source, embedding_dim=4, save_model=tmp_path / "a.pt")
    update(tmp_path / "a.pt", NEW, save_model=tmp_path / "b.pt")
    for step in (infer, update):
        with pytest.raises(InputError, match="is also an input"):
            step(tmp_path / "b.pt", NEW, output=source)


def test_an_untrained_model_says_so(blocks, caplog):
    model = Embedder.of(blocks.graph, embedding_dim=4, seed=0)
    model.embeddings()
    assert "Call fit first" in caplog.text
    caplog.clear()
    model.fit().embeddings()
    assert not caplog.text


def test_a_data_that_a_transform_has_touched_loads_from_its_file(tmp_path):
    from torch_geometric.datasets import KarateClub
    from torch_geometric.transforms import ToUndirected

    torch.save(data := ToUndirected()(KarateClub()[0]), tmp_path / "data.pt")
    assert_array_equal(embed(tmp_path / "data.pt", seed=0).vectors, embed(data, seed=0).vectors)
