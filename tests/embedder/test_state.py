import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from platforms import posix

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, embed, recommend, update

FIXTURE = Path(__file__).parents[1] / "fixtures" / "model_v1.pt"
GRAPH = nx.Graph([("a", 7), (7, (1, "x")), ((1, "x"), "a"), ("a", "7")])


@pytest.fixture
def saved(tmp_path):
    embed(GRAPH, embedding_dim=4, seed=0, save_model=tmp_path / "model.pt")
    return tmp_path / "model.pt"


def test_embed_is_deepwalk_under_the_users_ids(blocks):
    vectors = embed(blocks.graph, embedding_dim=8, seed=1, epochs=2)
    assert torch.equal(vectors.to_tensor(), DeepWalk(blocks.graph, 8, seed=1).fit(2)())
    assert vectors.metadata["graph"] == blocks.graph.fingerprint


def test_a_saved_model_trains_on_as_if_unbroken(saved):
    unbroken = Embedder.of(GRAPH, embedding_dim=4, seed=0).fit()
    assert Embeddings.load(saved).ids == list(GRAPH)
    assert_array_equal(Embeddings.load(saved).vectors, unbroken.vectors())
    assert_array_equal(Embedder.load(saved).fit().vectors(), unbroken.fit().vectors())


def test_format_1_opens_whole():
    model = Embedder.load(FIXTURE)
    graph, vectors = model.model.graph, Embeddings.load(FIXTURE)
    assert graph.ids == vectors.ids == ["user:ann", "user:bo", "item:pot", "item:tea", "item:cup"]
    assert graph.to_scipy().toarray()[:2, 2:].tolist() == [[0, 2, 4], [3, 1, 0]]
    assert (model.schema.prefixes, model.schema.weight_column) == (["user:", "item:"], "n")
    assert (model.model.seed, model.model.epochs_trained, model.model.embedding_dim) == (5, 2, 4)
    assert (model.history.updates, model.history.removed) == (1, True)
    assert model.features.columns == ["price"]
    for name, stored in vectors.metadata.items():  # Later options add entries, and change none.
        now = model.metadata()[name]
        assert stored == ({key: now[key] for key in stored} if name == "settings" else now)
    assert vectors.metadata["method"] == "DeepWalk + features + smoothing (1 hop) + whitening"
    model.sharpen(model.sharpened().whitening)  # Made again from the stored parts.
    assert_allclose(model.vectors(), vectors.vectors, atol=1e-4)
    late = pd.DataFrame({"user": ["cy"], "item": ["pot"], "n": [1]})
    assert len(recommend(update(model, late), "cy", kind="item")) == 2


def _flip(path):
    data = bytearray(path.read_bytes())
    data[data.index(Embeddings.load(path).vectors.tobytes())] ^= 1
    path.write_bytes(data)


def _edited(change):
    def edit(path):
        checkpoint = torch.load(path)
        change(checkpoint)
        torch.save(checkpoint, path)

    return edit


@pytest.mark.parametrize("load", [Embedder.load, Embeddings.load])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "There is no file"),
        (_flip, "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "is damaged"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_bytes(pickle.dumps({})), "is not a model"),
        (lambda path: torch.save({"weight": torch.ones(2)}, path), "is not a model"),
        (lambda path: torch.save(torch.nn.Linear(1, 1), path), "is not a model"),
        (_edited(lambda c: c["pyg_deepwalk"].update(version=99)), "newer format 99"),
        (_edited(lambda c: c["pyg_deepwalk"].pop("graph")), "lacks a part"),
        (_edited(lambda c: c["state_dict"].clear()), "lacks a part"),
    ],
)
def test_bad_model_files(saved, load, spoil, message):
    spoil(saved)
    with pytest.raises(InputError, match=message) as error:
        load(saved)
    assert "\n" not in str(error.value)


def test_sequences_can_be_sharpened_and_updated(tmp_path):
    sequences, path = [["a", "b", "c"], ["b", "a"], ["z", "z"]], tmp_path / "model.pt"
    vectors = embed(sequences, sequences=True, smooth=1, save_model=path)
    assert vectors.vectors.any(axis=1).tolist() == [True, True, True, False]
    new = update(path, pd.DataFrame([["a", "b"], ["z", "c"]]))
    assert new.model.graph.to_scipy()[0, 1] == 3
    assert new.embeddings()["z"].any()


def test_more_training_refits_the_whitening(blocks, tmp_path):
    options = {"embedding_dim": 8, "walks_per_node": 1, "whiten": True, "seed": 0}
    embed(blocks.graph, save_model=tmp_path / "model.pt", **options)
    unbroken = Embedder.of(blocks.graph, **options).fit().fit(5)
    assert_array_equal(Embedder.load(tmp_path / "model.pt").fit(5).vectors(), unbroken.vectors())


def test_reading_or_moving_the_module_keeps_an_updated_models_space(model, grown):
    whitened = Embedder(model.model, sharpening=replace(model.sharpening, whiten=True))
    new = whitened.update(grown[1], retrain=False)
    before = new.vectors().copy()
    new.model.cpu()().sum()
    assert_array_equal(new.vectors(), before)


def test_other_sharpening_gives_other_vectors(blocks, tmp_path):
    options = {"embedding_dim": 8, "whiten": True, "seed": 0, "features": torch.eye(400)[:, :9]}
    embed(blocks.graph, save_model=tmp_path / "model.pt", **options)
    model = Embedder.load(tmp_path / "model.pt")
    model.sharpening = replace(model.sharpening, smooth=3)
    expected = embed(blocks.graph, smooth=3, **options)
    assert_array_equal(model.vectors(), expected.vectors)
    assert model.metadata() == expected.metadata
    with pytest.raises(InputError, match="feature_dim cannot change"):
        model.sharpening = replace(model.sharpening, feature_dim=2)


@posix
def test_a_forked_pool_works_after_the_parent_has_used_two_threads(blocks, tmp_path):
    embed(blocks.graph, seed=0, save_model=tmp_path / "model.pt")
    script = """
import multiprocessing, torch
from pyg_deepwalk import Embedder, recommend
torch.set_num_threads(2)
model = Embedder.load("model.pt")
def work(node):
    model.fit()
    return recommend("model.pt", node)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(work, [0]).get(120) == [recommend("model.pt", 0)]
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_format_2_opens_whole():
    path = FIXTURE.with_name("model_v2.pt")
    model, vectors = Embedder.load(path), Embeddings.load(path)
    graph = model.model.graph
    assert vectors.ids == ["user:ann", "user:bo", "item:cup", "item:pot", "item:tea", "user:cy"]
    weights = [[0.25, 0, 0.25], [0, 0.5, 0.5], [0, 1, 0]]  # Ten days halve a weight.
    assert graph.to_scipy().toarray()[[0, 1, 5], 2:5].tolist() == weights
    assert (model.schema.time_column, model.schema.half_life) == ("day", 10)
    model.sharpen(model.sharpened().whitening)
    assert_allclose(model.vectors(), vectors.vectors, atol=1e-4)
    again = pd.DataFrame({"user": ["cy"], "item": ["pot"], "day": ["2026-01-21"]})
    assert update(model, again).model.graph.same_edges(graph)
    assert [match.id for match in model.recommend("user:cy", 2)] == ["item:tea", "item:cup"]


def test_a_model_replaces_an_earlier_model_but_not_its_graph(tmp_path):
    graph, first, second = (tmp_path / f"{name}.pt" for name in ("graph", "first", "second"))
    torch.save({"edge_index": torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])}, graph)
    before, model = graph.read_bytes(), Embedder.of(graph, embedding_dim=4).fit()
    model.save(first)
    with pytest.raises(InputError, match="also an input"):
        model.save(graph)
    with pytest.raises(InputError, match="also an input"):
        update(first, [(2, 3)], save_model=graph)
    assert graph.read_bytes() == before
    update(first, [(2, 3)], save_model=second)
    update(second, [(3, 4)], save_model=first)
    assert list(Embeddings.load(first).ids) == [0, 1, 2, 3, 4]


def test_a_model_without_its_sequences_does_not_train_on_random_walks(tmp_path):
    model = Embedder.of([[*"abc"], [*"bcd"]], sequences=True, embedding_dim=4).fit(1)
    model.fit(1).save(tmp_path / "model.pt")
    for without in (Embedder.load(tmp_path / "model.pt"), model.update([[*"ade"]])):
        with pytest.raises(InputError, match="does not keep its sequences"):
            without.fit()
