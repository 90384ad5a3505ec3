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
