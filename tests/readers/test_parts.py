import gzip
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pyg_deepwalk import InputError, read_labels
from pyg_deepwalk.readers import load_graph

FRAME = pd.DataFrame({"source": ["é x", "b"], "target": ["b", "c"], "weight": [1.5, 2]})
WEIGHTED = {("b", "é x"): 1.5, ("b", "c"): 2}
BOTH = pytest.mark.parametrize("suffix", ["csv", "parquet"])


def save(frame, path, **how):
    path.parent.mkdir(parents=True, exist_ok=True)
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False, **how)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "snappy.parquet"])
def test_only_the_finished_parts_are_read(tmp_path, edges, suffix):
    for i, part in enumerate([FRAME[:0], FRAME[:1], FRAME[1:], FRAME[:0]]):
        save(part, tmp_path / f"part-0000{i}-c000.{suffix}")
    save(FRAME.assign(target="stray"), tmp_path / f"_temporary/0/part-00009.{suffix}")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part-00000.crc").write_bytes(gzip.compress(b"crc"))
    assert edges(tmp_path) == WEIGHTED


@BOTH
@pytest.mark.parametrize("ids", [[1, 2, 2**40], ["007", "7", "x"], ["1", "2", "3"]])
def test_a_partition_key_is_a_column(tmp_path, edges, suffix, ids):
    a, b, c = ids
    for source, target in ((a, b), (b, c)):
        part = pd.DataFrame({"target": [target], "weight": [2]})
        save(part, tmp_path / f"day=2024-01-02/source={source}/part-0.{suffix}")
    a, b, c = map(str, ids) if suffix == "csv" else ids
    assert edges(tmp_path, directed=True) == {(a, b): 2, (b, c): 2}


@BOTH
def test_a_column_that_only_later_parts_have_is_not_lost(tmp_path, suffix):
    save(FRAME[["source", "target"]], tmp_path / f"part-0.{suffix}")
    save(FRAME, tmp_path / f"part-1.{suffix}")
    with pytest.raises(InputError, match=r"part-\d.*weight"):
        load_graph(tmp_path)


def test_text_parts_must_share_their_header(tmp_path, edges):
    for i in range(2):
        save(FRAME[["source", "target"]], tmp_path / f"part-{i}.csv", header=["ab", "cd"])
    with pytest.raises(InputError, match="--header"):
        edges(tmp_path)
    assert edges(tmp_path, header=True) == dict.fromkeys(WEIGHTED)
    save(FRAME[["target", "source"]], tmp_path / "part-1.csv", header=["cd", "ab"])
    with pytest.raises(InputError, match=r"part-1\.csv starts with 'cd,ab'"):
        edges(tmp_path, header=True)


def test_without_a_header_a_partition_key_is_asked_about(tmp_path, edges):
    save(pd.DataFrame([[1, 2], [2, 3]]), tmp_path / "k=7/part-0.csv", header=False)
    with pytest.raises(InputError, match=r"\[0,1\].*\[k,0\]"):
        edges(tmp_path)
    assert list(edges(tmp_path, columns=[0, 1])) == [("1", "2"), ("2", "3")]
    assert list(edges(tmp_path, columns=["k", 0], weight=None)) == [("1", "7"), ("2", "7")]


@pytest.mark.parametrize(("suffix", "place"), [("csv", "line 3"), ("parquet", "row 1")])
def test_a_fault_is_placed_in_its_part(tmp_path, suffix, place):
    for i, weight in enumerate([2, -2, 2]):
        save(FRAME.assign(weight=[1, weight]), tmp_path / f"part-{i}.{suffix}")
    with pytest.raises(InputError, match=f"part-1.{suffix}, {place}: .*negative"):
        load_graph(tmp_path)


@BOTH
def test_labels_may_be_the_partition_key(tmp_path, suffix):
    for label, ids in (("red", [0, 2]), ("blue", [1])):
        save(pd.DataFrame({"id": ids, "size": 5}), tmp_path / f"label={label}/part-0.{suffix}")
    assert read_labels(tmp_path, range(3)).y.tolist() == [1, 0, 1]


def test_a_named_range_index_in_a_long_file_holds_the_ids(tmp_path):
    pd.DataFrame({"label": ["x", "y"] * 400}).rename_axis("id").to_parquet(tmp_path / "l.parquet")
    assert read_labels(tmp_path / "l.parquet", [799, 0]).y.tolist() == [1, 0]


def test_whole_decimals_are_integers(tmp_path):
    ids = pa.array([Decimal(1), Decimal(10**30)], pa.decimal128(38, 0))
    pq.write_table(pa.table({"source": ids[:1], "target": ids[1:]}), tmp_path / "e.parquet")
    assert [(type(i), i) for i in load_graph(tmp_path / "e.parquet")[0].ids] == [
        (int, 1),
        (int, 10**30),
    ]
