import json
import os
import subprocess
import time
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pyg_deepwalk import Embeddings, InputError
from pyg_deepwalk.io.vectors import arrays, check_format, common, tables

FIXTURES = Path(__file__).parents[2] / "fixtures"
SUFFIXES = [".csv", ".parquet", ".npz", ".npy", ".emb", ".bin"]

texts = (
    st.text() | st.text("'\"=-@,;# \t\r\n\0\ufeff1.e") | st.sampled_from(["NA", "nan", "id", "07"])
)
integers = st.integers(-9, 9) | st.integers(-(2**70), 2**70)
anything = st.recursive(texts | integers | st.floats(allow_nan=False), lambda s: st.tuples(s, s))
id_lists = st.one_of(
    st.lists(kind, unique=True, max_size=8) for kind in (texts, integers, anything)
)


def sample(ids, dim=3):
    """Vectors of random bits, so that every size of float32 occurs."""
    bits = np.random.default_rng(0).integers(2**32, size=(len(ids), dim), dtype=np.uint32)
    return Embeddings(ids, np.nan_to_num(bits.view(np.float32)), {"seed": 1, "walks": {"p": 0.5}})


def reloaded(saved, path):
    saved.save(path)
    loaded = Embeddings.load(path)
    assert loaded.vectors.shape == saved.vectors.shape
    assert loaded.vectors.tobytes() == saved.vectors.tobytes()
    return loaded


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
@given(ids=id_lists)
@example(ids=[1, "1", None, (0, 1)])
@example(ids=["a\0", "\ud800"])
@example(ids=[2**63, 0])
def test_any_ids_keep_their_type(tmp_path_factory, suffix, ids):
    loaded = reloaded(sample(ids), tmp_path_factory.mktemp("v") / f"v{suffix}")
    assert repr(loaded.ids) == repr(ids)
    assert loaded.metadata == {"seed": 1, "walks": {"p": 0.5}}


@pytest.mark.parametrize("suffix", [".csv", ".emb", ".bin"])
@given(ids=id_lists)
@example(ids=[1, "1"])
@example(ids=["# 1", "#x", "NA", "id", "dim_0", "% a", "it's"])
@example(ids=["a", " a", "a ", "", "a\r\nb"])
@example(ids=["\ufeffa", '"', "=1", "'=1", "#"])
def test_any_ids_stay_whole_as_text_or_are_refused(tmp_path_factory, suffix, ids):
    path, expected = tmp_path_factory.mktemp("v") / f"v{suffix}", [str(node) for node in ids]
    blanks = any(not text or any(map(str.isspace, text)) for text in expected)
    if len(set(expected)) < len(ids) or (blanks and suffix != ".csv"):
        for attempt in (lambda: check_format(path, ids), lambda: sample(ids).save(path)):
            with pytest.raises(InputError, match=r"same as text|word2vec"):
                attempt()
        assert not path.exists()
    else:
        assert reloaded(sample(ids), path).ids == expected


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("count", "dim"), [(0, 2), (1, 1), (9000, 5)])
def test_numbers_are_exact_and_bytes_repeat(tmp_path, monkeypatch, suffix, count, dim):
    saved = sample(range(count), dim)
    assert (reloaded(saved, tmp_path / f"a{suffix}").aligned(saved.ids) == saved.vectors).all()
    monkeypatch.setattr(time, "time", lambda: 1e9)
    saved.save(tmp_path / f"b{suffix.upper()}")
    assert (tmp_path / f"a{suffix}").read_bytes() == (tmp_path / f"b{suffix.upper()}").read_bytes()


GENSIM = os.environ.get("GENSIM_PYTHON")
THROUGH_GENSIM = """
import json, sys
from gensim.models import KeyedVectors

ours, theirs = sys.argv[1:]
keyed = KeyedVectors.load_word2vec_format(ours, binary=ours.endswith(".bin"))
keyed.save_word2vec_format(theirs, binary=theirs.endswith(".bin"))
print(json.dumps([keyed.index_to_key, keyed.vectors.tolist()]))
"""


@pytest.mark.skipif(not GENSIM, reason="Needs gensim. Run make gensim test.")
@pytest.mark.parametrize("suffix", [".emb", ".bin"])
def test_gensim_opens_ours_and_we_open_gensims(tmp_path, suffix):
    saved = sample(["a", "é中", '"q', "=1", "-3"])
    saved.save(tmp_path / f"ours{suffix}")
    command = [GENSIM, "-I", "-c", THROUGH_GENSIM, f"ours{suffix}", f"theirs{suffix}"]
    ids, vectors = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert ids == saved.ids
    assert vectors == saved.vectors.tolist()
    assert (Embeddings.load(tmp_path / f"theirs{suffix}").aligned(saved.ids) == saved.vectors).all()


def test_other_programs_see_plain_tables(tmp_path):
    saved = Embeddings(["sku-1", "-3", "=cmd()"], [[0.1, -2], [1, 0], [0, 1]])
    for suffix in (".csv", ".parquet", ".npz"):
        saved.save(tmp_path / f"v{suffix}")
    text = (tmp_path / "v.csv").read_text()
    assert text == "id,dim_0,dim_1\nsku-1,0.1,-2\n-3,1,0\n'=cmd(),0,1\n"
    assert pd.read_parquet(tmp_path / "v.parquet").set_index("id").equals(saved.to_dataframe())
    with np.load(tmp_path / "v.npz") as file:
        assert (file["ids"].tolist(), file["vectors"].tolist()) == (
            saved.ids,
            saved.vectors.tolist(),
        )


def test_sorting_a_parquet_file_keeps_each_row_with_its_id(tmp_path):
    saved = sample([3, (1, 2), "b"])
    saved.save(tmp_path / "a.parquet")
    pq.write_table(pq.read_table(tmp_path / "a.parquet").take([2, 0, 1]), tmp_path / "b.parquet")
    assert (Embeddings.load(tmp_path / "b.parquet").aligned(saved.ids) == saved.vectors).all()


@pytest.mark.parametrize("suffix", [".parquet", ".npz", ".csv"])
def test_other_objects_are_kept_as_text(tmp_path, suffix):
    assert reloaded(sample([date(2020, 1, 2)]), tmp_path / f"v{suffix}").ids == ["2020-01-02"]


def test_one_long_id_does_not_pad_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "MAX_PADDED_CHARACTERS", 10_000)
    ids = ["x" * 1000, *map(str, range(99))]
    assert reloaded(sample(ids), tmp_path / "v.npz").ids == ids
    assert (tmp_path / "v.npz").stat().st_size < 10_000


@pytest.mark.parametrize(
    ("name", "ids", "words"),
    [
        ("v.xlsx", None, "one of .csv"),
        ("v.pt", None, "one of"),
        ("v.npy", [1, 0], "as .npz"),
        ("v.csv", ["\ud800"], "UTF-8"),
    ],
)
def test_check_format(name, ids, words):
    with pytest.raises(InputError, match=f"{name}: .*{words}"):
        check_format(name, ids)


def test_metadata_must_fit_json(tmp_path):
    with pytest.raises(InputError, match="metadata"):
        Embeddings([0], [[1]], {"graph": tmp_path}).save(tmp_path / "v.npz")


def test_a_full_disk_keeps_the_earlier_file(tmp_path, monkeypatch):
    def fail(vectors):
        raise OSError(28, "No space left on device")

    (tmp_path / "v.csv").write_text("old")
    monkeypatch.setattr(tables, "to_table", fail)
    with pytest.raises(InputError, match="No space"):
        sample([0]).save(tmp_path / "v.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
def test_version_1_opens_and_a_later_one_is_refused(tmp_path, monkeypatch, suffix):
    loaded = Embeddings.load(FIXTURES / f"vectors_v1{suffix}")
    assert (loaded.ids, loaded.metadata) == (["a", 2**70, (0, 1)], {"seed": 7})
    assert loaded.vectors.tolist() == [[1, 2], [3, 4], [5, -0.5]]
    with monkeypatch.context() as patch:
        patch.setattr(common, "VERSION", 99)
        loaded.save(tmp_path / f"v{suffix}")
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        Embeddings.load(tmp_path / f"v{suffix}")


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
@pytest.mark.parametrize("ids", [["GO:1", "HP:2", "GO:3"], [5, 2, 9], [(0, 1), "b", date.min]])
def test_types_are_kept_and_none_are_made_up(tmp_path, suffix, ids):
    typed = Embeddings(ids, np.eye(3), node_type=[1, 1, 0], type_names=["Email", "SKU"])
    loaded = reloaded(typed, tmp_path / f"v{suffix}")
    assert (loaded.node_type.tolist(), loaded.type_names) == ([1, 1, 0], ("Email", "SKU"))
    assert reloaded(Embeddings(ids, np.eye(3)), tmp_path / f"v{suffix}").node_type is None


@pytest.mark.parametrize("rows", [[2, 0, 1], [2, 0]])
def test_sorting_a_parquet_file_gives_no_node_another_type(tmp_path, rows):
    def shuffled(*ids):
        Embeddings(ids, np.eye(3), None, [0, 0, 1], ["user", "item"]).save(tmp_path / "a.parquet")
        pq.write_table(pq.read_table(tmp_path / "a.parquet").take(rows), tmp_path / "b.parquet")
        return Embeddings.load(tmp_path / "b.parquet")

    loaded = shuffled("user:1", "user:2", "item:1")
    assert [loaded.type_names[t] for t in loaded.node_type] == ["item", "user", "user"][: len(rows)]
    assert shuffled("ann", "bo", "cup").node_type is None


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
def test_version_1_gets_its_types_from_the_prefixes(suffix):
    loaded = Embeddings.load(FIXTURES / f"vectors_v1_bipartite{suffix}")
    assert loaded.type_names == ("user", "item")
    assert loaded.node_type.tolist() == [0, 0, 0, 1, 1, 1, 1, 0]
    found = [node for node, _ in loaded.most_similar("item:cup")]
    assert found == ["item:tea", "item:1", "item:pot"]
