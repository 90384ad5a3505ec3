"""When the second training happens, and what a model does without it."""

import copy
import logging
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import Embedder, Embeddings, InputError, cli, recommend
from pyg_deepwalk.core import memory

GRAPH = nx.planted_partition_graph(6, 100, 0.2, 0.002, seed=0)
PAIRS = [(0, 1), (0, 599), (7, 9)]


@pytest.fixture
def fitted(caplog):
    caplog.set_level(logging.INFO, "pyg_deepwalk")
    return Embedder.of(GRAPH, embedding_dim=8, walks_per_node=1, seed=0).fit()


def second_trainings(caplog):
    return caplog.text.count("Training once more")


def test_eight_threads_cause_one_second_training(fitted, caplog):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: fitted.score(PAIRS).tolist(), range(8)))
    assert second_trainings(caplog) == 1
    assert results == [fitted.score(PAIRS).tolist()] * 8
    assert results[0] != fitted.score(PAIRS, score="link").tolist()
    for twin in (pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted), copy.copy(fitted)):
        assert twin.score(PAIRS).tolist() == results[0]
    assert second_trainings(caplog) == 1


def test_a_model_saved_without_its_ranking_says_so_and_can_fit_it(fitted, caplog, tmp_path):
    fitted.save(tmp_path / "model.pt", ranking=False)
    assert caplog.text.count("Saved the model") == 1
    loaded = Embedder.load(tmp_path / "model.pt")
    assert_array_equal(loaded.score(PAIRS), fitted.score(PAIRS, score="link"))
    loaded.recommend(0)
    assert caplog.text.count("fit_ranking()") == 1
    recommend(fitted.model, 0)
    assert (caplog.text.count("fit_ranking()"), second_trainings(caplog)) == (2, 0)
    assert_array_equal(loaded.fit_ranking().score(PAIRS), fitted.score(PAIRS))
    assert loaded.recommend(0) == fitted.recommend(0)


def test_too_little_memory_for_the_ranking_loses_no_model(fitted, caplog, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(memory, "available_bytes", lambda: 0)
        fitted.save(tmp_path / "model.pt")
        with pytest.raises(InputError, match="GB of memory"):
            fitted.fit_ranking()
    assert "fit_ranking()" in caplog.text
    assert_array_equal(Embeddings.load(tmp_path / "model.pt").vectors, fitted.vectors())


def test_the_model_is_on_disk_when_the_second_training_starts(fitted, caplog, tmp_path):
    def interrupt(record):
        if "Training once more" in record.getMessage():
            raise KeyboardInterrupt

    caplog.handler.addFilter(interrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted.save(tmp_path / "model.pt")
    caplog.handler.removeFilter(interrupt)
    assert_array_equal(Embedder.load(tmp_path / "model.pt").vectors(), fitted.vectors())


@pytest.mark.parametrize("ranking", [True, False])
def test_the_command_saves_with_or_without_the_ranking(ranking, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.to_pandas_edgelist(GRAPH).to_csv("edges.csv", index=False)
    flags = "--embedding_dim=8", "--walks_per_node=1", f"--ranking={ranking}"
    cli.main(["embed", "edges.csv", "--output=z.csv", "--save_model=model.pt", *flags])
    assert (Embedder.load("model.pt").blend is not None) == ranking


def test_saving_a_late_ranking_loses_no_update_that_came_meanwhile(tmp_path):
    path = tmp_path / "model.pt"
    Embedder.of("copurchase", embedding_dim=8, walks_per_node=1).fit().save(path, ranking=False)
    model = Embedder.load(path).fit_ranking()
    Embedder.load(path).update(remove_nodes=["sku-0001"], save_model=path, ranking=False)
    with pytest.raises(InputError, match="Another job saved"):
        model.save(path)
    Embedder.load(path).fit_ranking().save(path)
    assert "sku-0001" not in Embedder.load(path).model.graph.ids


def test_a_model_that_trains_on_is_saved_over_its_own_file(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.pt", ranking=False)
    loaded = Embedder.load(path)
    loaded.save(path)
    loaded.fit().save(path)
    again = Embedder.load(path)
    assert (again.model.epochs_trained, again.blend is not None) == (2, True)


def test_more_training_loses_no_update_that_came_meanwhile(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.pt", ranking=False)
    model = Embedder.load(path).fit()
    Embedder.load(path).update(remove_nodes=[7], save_model=path, ranking=False)
    with pytest.raises(InputError, match="Another job saved"):
        model.save(path)
    assert 7 not in Embedder.load(path).model.graph.ids
