import gzip

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embeddings, InputError

VECTORS = [[0.5, -1.0], [2.0, 0.25]]


def refusal(path):
    with pytest.raises(InputError) as caught:
        Embeddings.load(path)
    assert str(path) in str(caught.value)
    assert str(caught.value).isprintable()
    return str(caught.value)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".csv", "node,x_0,x_1\n07,0.5,-1\n8,2,0.25"),
        (".csv", "07,0.5,-1\n8,2,2.5e-1\n"),
        (".csv", ",0,1\n07,0.5,-1\n8,2,0.25\n"),
        (".csv", ",id,0,1\n0,07,0.5,-1\n1,8,2,0.25\n"),
        (".csv", "x,y,ID\n0.5,-1,07\n2,0.25,8\n"),
        (".csv", "\ufeffid;x;y\r\n07;0,5;-1\r\n;;\r\n8;2;0,25\r\n"),
        (".csv", "id\tx\ty\n07\t0.5\t-1\n8\t2\t0.25\n"),
        (".csv", "\nid , x , y\n07 , 0.5 , -1\n\n 8, 2, 0.25\n"),
        (".csv", "dim_10,id,dim_2\n-1,07,0.5\n0.25,8,2\n"),
        (".csv", "Spring export,,\nMade,by,shop\n,,\nsku,x,y\n07,0.5,-1\n8,2,0.25\n"),
        (".csv", "Made,by,shop\n,0,1\n07,0.5,-1\n8,2,0.25\n"),
        (".csv", "sep=;\nsku;x;y;\n07;0,5;-1;\n# remark\nsku;x;y;\n8;2;0,25;\n"),
        (".tsv", "07\t0,5\t-1,000\n8\t2\t0,25\n"),
        (".vec", "2 2\n07 0.5 -1 \n8 2 0.25 \n"),
        (".txt", "\ufeff2 2\r\n07 0.5 -1\r\n8 2 0.25"),
    ],
)
def test_text_from_other_programs(tmp_path, suffix, text):
    (tmp_path / f"v{suffix}").write_bytes(text.encode())
    loaded = Embeddings.load(tmp_path / f"v{suffix}")
    assert (loaded.ids, loaded.vectors.tolist()) == (["07", "8"], VECTORS)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"sku": [7, 8], "x": [0.5, 2], "y": [-1, 0.25]}),
        pd.DataFrame(VECTORS, index=[7, 8], columns=["x", "y"]),
        pd.DataFrame(VECTORS, index=pd.Index([7, 8], name="sku"), columns=["x", "y"]),
        pd.DataFrame(VECTORS, index=pd.RangeIndex(7, 9, name="id"), columns=["x", "y"]),
        pd.DataFrame({"id": [7, 8], "embedding": VECTORS}, index=[5, 3]),
        pd.DataFrame({"sku": [7, 8], "embedding": VECTORS}),
    ],
)
def test_parquet_from_pandas(tmp_path, frame):
    frame.to_parquet(tmp_path / "v.parquet")
    loaded = Embeddings.load(tmp_path / "v.parquet")
    assert (loaded.ids, loaded.vectors.tolist()) == ([7, 8], VECTORS)


@pytest.mark.parametrize(
    ("suffix", "text", "words"),
    [
        (".csv", "", "no column of numbers"),
        (".csv", "id,x\na,1\nb,2\na,3\n", "'a' occurs more than once"),
        (".csv", "id,x,y\na,1,2\nb,3\n", "line 3: 2 fields in a table of 3"),
        (".csv", "id,x,y\na,1,2\nb,3,\n", "line 3: the value is missing"),
        (".csv", "id,x,y\na,one,two\nb,3,4\n", "line 2: the value 'one'"),
        (".csv", "sku,x,y\na,n/a,n/a\nb,3,4\n", "line 2: the value 'n/a'"),
        (".csv", "a,1,oops\nb,3,4\n", "oops"),
        (".csv", "source,target\na,b\n", "line 2: the value 'b' is not"),
        (".csv", "0.1,0.2\n0.3,0.4\n", "Put the ids first"),
        (".csv", "id\na\n", "no column of numbers"),
        (".csv", "id,x\ncafé,1\n", "utf-8"),
        (".emb", "3 1\na 1\nb 2\n", "announces 3 vectors, but 2"),
        (".emb", "1 2\na 1\n", "line 2"),
        (".emb", "a 1 2\n", "line 1"),
        (".emb", "1 1\na inf\n", "infinite"),
        (".bin", "1 1\na 1234b 1234", "goes on after"),
        (".npy", "\x93NUMPY\1\0\2\0{\n", "damaged"),
        (".json", "{}", "one of .csv"),
    ],
)
def test_bad_text_is_refused_with_its_cause(tmp_path, suffix, text, words):
    (tmp_path / f"v{suffix}").write_text(text, encoding="latin-1")
    assert words in refusal(tmp_path / f"v{suffix}")


@pytest.mark.parametrize("suffix", [".parquet", ".npz", ".npy", ".emb", ".bin"])
def test_a_missing_or_cut_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"v{suffix}"
    assert "does not exist" in refusal(path)
    Embeddings(range(50), np.ones((50, 4))).save(path)
    whole = path.read_bytes()
    for length in range(0, len(whole) - 2, 37):
        path.write_bytes(whole[:length])
        refusal(path)


@pytest.mark.parametrize("suffix", [".parquet", ".npz"])
def test_a_changed_number_is_noticed(tmp_path, suffix):
    path = tmp_path / f"v{suffix}"
    Embeddings(["a", "b", "c"], [[1], [2], [3]]).save(path)
    path.write_bytes(path.read_bytes().replace(np.float32(2).tobytes(), np.float32(2.5).tobytes()))
    assert "damaged" in refusal(path)


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "v.npz", ids=np.array(["a", 1], object), vectors=VECTORS)
    assert "pickle" in refusal(tmp_path / "v.npz")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"x": [0.5], "y": [1.0]}, "'x' does not hold an id"),
        ({"id": [1], "x": ["a"]}, "not numbers"),
    ],
)
def test_a_table_of_something_else_is_refused(tmp_path, columns, words):
    pd.DataFrame(columns).to_parquet(tmp_path / "v.parquet")
    assert words in refusal(tmp_path / "v.parquet")


@pytest.mark.parametrize("name", ["model.pt", "last.ckpt"])
def test_models_go_to_the_checkpoint_reader(monkeypatch, name):
    reader = "pyg_deepwalk.io.checkpoint.read_vectors"
    monkeypatch.setattr(reader, lambda path: ([7, 8], VECTORS, {"from": path}))
    loaded = Embeddings.load(name)
    assert (loaded[8].tolist(), loaded.metadata) == (VECTORS[1], {"from": name})


def test_a_compressed_table_is_read(tmp_path):
    (tmp_path / "v.csv.gz").write_bytes(gzip.compress(b"id,x,y\n07,0.5,-1\n8,2,0.25\n"))
    assert Embeddings.load(tmp_path / "v.csv.gz").vectors.tolist() == VECTORS


def test_a_vector_that_counts_is_no_header_below_other_vectors(tmp_path):
    (tmp_path / "v.csv").write_text("a,4,5,6\nb,1,2,3\nc,7,8,9\n")
    assert Embeddings.load(tmp_path / "v.csv").ids == ["a", "b", "c"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_column_of_labels_is_no_dimension(tmp_path, suffix):
    x, path = np.random.default_rng(0).random((8, 3), np.float32), tmp_path / f"v{suffix}"

    def save(names):
        frame = pd.DataFrame(np.c_[x, np.arange(8) % 2], columns=names).rename_axis("id")
        (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path)
        return path

    for names in (["e0", "e1", "e2", "label"], ["x", "y", "z", "label"], ["0", "1", "2", "3"]):
        assert f"{names[-1]!r} differs" in refusal(save(names))
    assert "'price' differs" in refusal(save(["price", "dim_0", "dim_1", "dim_2"]))
    assert Embeddings.load(save([f"dim_{i}" for i in range(4)])).vectors.shape == (8, 4)


def test_a_first_id_may_be_the_usual_name_of_a_column(tmp_path):
    (tmp_path / "v.csv").write_text("name,0.5,-1\nword,2,0.25\n")
    assert Embeddings.load(tmp_path / "v.csv").ids == ["name", "word"]
