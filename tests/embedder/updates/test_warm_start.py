"""A full training replaces the warm start once enough has changed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from pyg_deepwalk import DeepWalk, Embedder, InputError


@pytest.fixture(scope="module")
def parts(grown):
    """The planted graph's edges, as a first half and ten days."""
    edges = pd.concat(grown).sample(frac=1, random_state=0)
    half = len(edges) // 2
    return edges[:half], [edges[half + day :: 10] for day in range(10)]


def products(model):
    return (model.tables.inputs @ model.tables.contexts.T).numpy()


@pytest.mark.parametrize(
    "options", [{}, {"smooth": 2, "whiten": True}, {"smooth": [1, 2], "recipe": "enhanced"}]
)
def test_a_large_change_is_a_new_training_in_the_old_space(blocks, parts, options):
    old = Embedder.of(parts[0], embedding_dim=8, seed=0, **options).fit(2)
    old.ranking = "stale"
    new, y = old.update(pd.concat(parts[1])), blocks.labels.y
    fresh = DeepWalk(new.model.graph, 8, seed=0).fit(2)
    assert_allclose(products(new.model), products(fresh), atol=1e-4)
    assert new.ranking is None
    before, after = old.embeddings(), new.embeddings()
    classifier = LogisticRegression().fit(before.vectors, y[before.ids])
    assert classifier.score(after.vectors, y[after.ids]) > 0.95
    other = Embedder(DeepWalk(new.model.graph, 8, seed=1).fit(), sharpening=old.sharpening)
    assert classifier.score(other.vectors(), y[after.ids]) < 0.8
    # The space is stored: a small update hardly moves the vectors.
    later = new.update(pd.DataFrame({"source": [1], "target": [999]})).vectors()[:-1]
    assert np.linalg.norm(later - after.vectors) < 0.2 * np.linalg.norm(later)


def test_a_full_training_in_bfloat16_stays_in_the_old_space(blocks, parts):
    old = Embedder.of(parts[0], embedding_dim=8, seed=0, dtype="bfloat16").fit(2)
    before, after, y = old.embeddings(), old.update(pd.concat(parts[1])), blocks.labels.y
    assert after.model.tables.inputs.dtype == old.model.tables.inputs.dtype
    classifier = LogisticRegression().fit(before.vectors, y[before.ids])
    assert classifier.score(after.vectors(), y[after.model.graph.ids]) > 0.95


def test_small_changes_add_up_through_saving(parts, tmp_path):
    path, drifts = tmp_path / "model.pt", []
    Embedder.of(parts[0], embedding_dim=8, seed=0).fit().save(path)
    for day in parts[1][:4]:
        once = Embedder.load(path).update(day, epochs=3, save_model=path)
        assert_array_equal(Embedder.load(path).update(day).vectors(), once.vectors())
        assert once.full_epochs == 1
        drifts.append(once.history.drift)
    assert_allclose(drifts, [1 / 11, 0, 1 / 13, 2 / 14], atol=0.005)


def test_freeze_puts_off_the_new_training(parts, caplog):
    old, rest = Embedder.of(parts[0], embedding_dim=8, seed=0).fit(), pd.concat(parts[1])
    frozen = old.update(rest, freeze=True)
    assert_array_equal(frozen.vectors()[: old.model.num_nodes], old.vectors())
    assert "Update once without freeze" in caplog.text
    assert old.update(rest, retrain=False).history.drift == pytest.approx(0.5, abs=0.01)
    assert frozen.update(retrain=True).history.drift == 0
    with pytest.raises(InputError, match="Drop one"):
        old.update(rest, freeze=True, retrain=True)


def test_random_walks_never_replace_sequences():
    model = Embedder.of([["a", "b", "c"], ["c", "a", "d"]], sequences=True, embedding_dim=4).fit(1)
    with pytest.raises(InputError, match="embed the sequences again"):
        model.update(retrain=True)


def test_a_new_training_repeats_at_any_thread_count(model, set_threads):
    results = []
    for threads in (1, 2):
        set_threads(threads)
        results.append(model.update(retrain=True).vectors())
    assert np.array_equal(*results)
