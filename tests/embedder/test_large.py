"""Tables of 16 bits, and what large arrays do: here, anything over a kilobyte counts as large."""

import errno
import pickle

import psutil
import pyarrow.parquet as pq
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from platforms import linux

from pyg_deepwalk import Embedder, Embeddings, InputError, embed, update
from pyg_deepwalk.cli import main
from pyg_deepwalk.core import scratch
from pyg_deepwalk.links import fitting

DTYPES = ["float32", "bfloat16"]
QUICK = {"embedding_dim": 16, "walks_per_node": 2, "seed": 0}
PAIRS = [("sku-0001", "sku-0002"), ("sku-0007", "sku-2000")]


def shrink(monkeypatch):
    monkeypatch.setattr(scratch, "LARGE", 1000)
    monkeypatch.setattr(scratch, "_BLOCK_VALUES", 16_000)


def file_behind(tensor):
    """The file from which a tensor's memory is mapped, or None."""
    for region in psutil.Process().memory_maps(grouped=False):
        start, stop = (int(end, 16) for end in region.addr.split("-"))
        if start <= tensor.data_ptr() < stop:
            return region.path if region.path.startswith("/") else None


@pytest.mark.parametrize("dtype", DTYPES)
def test_large_vectors_stay_as_they_were_and_export_in_blocks(monkeypatch, tmp_path, dtype):
    shrink(monkeypatch)
    model = Embedder.of("copurchase", dtype=dtype, **QUICK).fit()
    vectors, expected = model.embeddings(), model.model().detach().float().numpy().copy()
    model.fit().model.tables.inputs[:5] = 0
    vectors.vectors[7] = expected[7] = 3
    vectors.save(tmp_path / "z.parquet")
    assert pq.read_metadata(tmp_path / "z.parquet").num_row_groups == 3
    for found in (
        vectors,
        Embeddings.load(tmp_path / "z.parquet"),
        pickle.loads(pickle.dumps(vectors)),
    ):
        assert_array_equal(found.vectors, expected, strict=True)
        assert found.ids == list(model.model.graph.ids)


@linux
def test_a_full_temporary_folder_is_named(monkeypatch):
    shrink(monkeypatch)
    model = Embedder.of("copurchase", **QUICK).fit()
    monkeypatch.setattr(scratch, "TemporaryFile", lambda: open("/dev/full", "wb", 0))  # noqa: SIM115, PTH123
    with pytest.raises(OSError, match="Set TMPDIR") as caught:
        model.embeddings()
    assert caught.value.errno == errno.ENOSPC


@linux
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_large_model_is_saved_and_served_from_files(monkeypatch, tmp_path, dtype):
    path, train, places = tmp_path / "model.pt", fitting.LinkTables.of, []
    small = Embedder.of("copurchase", dtype=dtype, **QUICK).fit()
    lists, scores = small.recommend("sku-0001"), small.score(PAIRS)
    shrink(monkeypatch)
    model = Embedder.of("copurchase", dtype=dtype, **QUICK).fit()
    view = model.model.tables.inputs
    with monkeypatch.context() as patch:

        def spy(second):
            places.extend(map(file_behind, model.model.parameters()))
            return train(second)

        patch.setattr(fitting.LinkTables, "of", spy)
        model.save(path)
    assert [place is not None for place in places] == [False, True]  # The first is in use.
    assert view.data_ptr() == model.model.tables.inputs.data_ptr()
    assert file_behind(model.model.tables.contexts) is None

    loaded, saved = Embedder.load(path), path.read_bytes()
    assert [*map(file_behind, loaded.model.parameters())] == [str(path)] * 2
    assert loaded.recommend("sku-0001") == lists
    assert_array_equal(loaded.score(PAIRS), scores)
    for one in (small, model, loaded):
        assert_array_equal(one.fit().vectors(), small.vectors())
    assert path.read_bytes() == saved

    path.with_stem("damaged").write_bytes(saved[:-50_000] + b"?" * 8 + saved[-49_992:])
    with pytest.raises(InputError, match="damaged"):
        Embedder.load(path.with_stem("damaged"))


def test_an_update_replaces_the_file_of_a_large_model_that_is_open(monkeypatch, tmp_path, edges):
    shrink(monkeypatch)
    path = tmp_path / "model.pt"
    before = embed("copurchase", save_model=path, **QUICK)
    serving = Embedder.load(path)
    update(path, edges("new sku-0001"), save_model=path)
    assert Embeddings.load(path).ids == [*before.ids, "new"]
    assert_array_equal(serving.vectors(), before.vectors)


def test_bfloat16_tables_answer_as_their_float32_values_do(edges):
    narrow = Embedder.of("copurchase", dtype="bfloat16", **QUICK).fit().fit_ranking()
    wide = Embedder.of("copurchase", **QUICK)
    wide.model.load_state_dict(narrow.model.state_dict())
    wide.ranking, new = narrow.ranking, edges("new sku-0001, new sku-0002")
    assert_array_equal(narrow.score(PAIRS), wide.score(PAIRS))
    assert_array_equal(narrow.edge_vectors(PAIRS), wide.edge_vectors(PAIRS))
    for score in ("mix", "link", "context", "cosine"):
        assert narrow.recommend("sku-0001", score=score) == wide.recommend("sku-0001", score=score)
    for method in ("mean", "tfidf"):
        assert_array_equal(narrow.infer(new, method=method), wide.infer(new, method=method))


def test_bfloat16_starts_from_given_vectors():
    start = embed("copurchase", **QUICK)
    model = Embedder.of("copurchase", init=start, dtype="bfloat16", **QUICK)
    assert_allclose(model.embeddings().vectors, start.vectors, rtol=2**-8)


def test_the_commands_take_bfloat16(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--dtype=bfloat16", *(f"--{name}={value}" for name, value in QUICK.items())]
    main(["embed", "copurchase", "--output=z.parquet", "--save_model=model.pt", *flags])
    main(["links", "copurchase", *flags])
    table = Embedder.load("model.pt").model.tables.inputs
    assert table.dtype == torch.bfloat16
    for name in ("z.parquet", "model.pt"):
        assert_array_equal(Embeddings.load(name).vectors, table.float().numpy(), strict=True)
