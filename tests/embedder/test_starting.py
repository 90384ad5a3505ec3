import numpy as np
import pytest
from lightning.pytorch import Trainer
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from pyg_deepwalk import Embedder, Embeddings, InputError, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.evaluation import evaluate_links, split_edges
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk

HOW = {"embedding_dim": 16, "seed": 1}


@pytest.mark.parametrize("scale", [1, 1e6])
def test_training_goes_on_in_the_space_of_init(blocks, model, scale):
    old, y = model.embeddings(), blocks.labels.y
    classifier = LogisticRegression().fit(old.vectors, y[old.ids])
    start = Embedder.of(blocks.graph, init=Embeddings(old.ids, scale * old.vectors), **HOW)
    if scale == 1:
        assert_array_equal(start.rows()[old.ids], old.vectors)
    assert classifier.score(start.rows()[::10], y[::10]) > 0.9  # init lacks these nodes.
    before = start.rows().copy()
    assert classifier.score(start.fit().rows(), y) > 0.95
    assert np.linalg.norm(start.rows() - before) > 0.05 * np.linalg.norm(before)
    assert classifier.score(embed(blocks.graph, **HOW).vectors, y) < 0.8


@pytest.mark.parametrize("sign", [1, -1])
def test_the_vectors_stay_near_init_whichever_way_it_points(blocks, model, sign):
    old = model.embeddings()
    new = embed(blocks.graph, init=Embeddings(old.ids, sign * old.vectors), **HOW)
    before, after = normalize(sign * old.vectors), normalize(new.aligned(old.ids))
    assert (before * after).sum(axis=1).mean() > 0.9


def test_the_command_and_lightning_take_it(grown, model, tmp_path):
    graph, init, output = (str(tmp_path / name) for name in ("g.csv", "init.npz", "out.npz"))
    grown[1].to_csv(graph, index=False)
    model.embeddings().save(init)
    expected = embed(graph, init=init, **HOW).vectors
    main(["embed", graph, "--init", init, "--embedding_dim=16", "--seed=1", "--output", output])
    assert_array_equal(Embeddings.load(output).vectors, expected)
    module = LitDeepWalk(**HOW)
    trainer = Trainer(accelerator="cpu", barebones=True, limit_val_batches=0)
    trainer.fit(module, datamodule=GraphDataModule(graph, init=init))
    assert_array_equal(module.embeddings().vectors, expected)
    with pytest.raises(InputError, match="input"):
        embed(graph, init=init, output=init, **HOW)


def test_held_out_edges_do_not_leak_through_it(blocks, tmp_path):
    split, whole = split_edges(blocks.graph), embed(blocks.graph, **HOW)
    assert evaluate_links(embed(split.train, init=embed(split.train, **HOW), **HOW), split).scores
    whole.save(tmp_path / "whole.csv")
    for init in (whole, tmp_path / "whole.csv", embed(split.train, init=whole, **HOW)):
        embed(split.train, init=init, save_model=tmp_path / "model.pt", **HOW)
        with pytest.raises(InputError, match=r"starting vectors .* held-out edges"):
            evaluate_links(Embedder.load(tmp_path / "model.pt").embeddings(), split)
        with pytest.raises(InputError, match=r"vectors of init .* held-out edges"):
            GraphDataModule(blocks.graph, link_prediction=True, init=init).train_source()


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (np.ones((400, 16)), "must be Embeddings"),
        (Embeddings([0], [[1, 2]]), "Set embedding_dim to 2"),
        (Embeddings(["tea"], np.ones((1, 16))), "init: .* ids have no vector"),
    ],
)
def test_mistakes(blocks, init, message):
    with pytest.raises(InputError, match=message):
        Embedder.of(blocks.graph, init=init, **HOW)
