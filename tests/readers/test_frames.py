import itertools

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk import InputError, read_labels
from pyg_deepwalk.readers import load_graph


@pytest.mark.parametrize("ids", [[1, 2, 3], ["a", "b", "c"], [2**63 + 1, 2**63 + 2, 2**63 + 3]])
@pytest.mark.parametrize("as_file", [False, True])
def test_ids_keep_their_type(tmp_path, edges, ids, as_file):
    frame = pd.DataFrame({"weight": [2, 3], "dst": ids[1:], "src": ids[:2]}, index=[7, 3])
    before = frame.copy()
    frame.to_parquet(tmp_path / "edges.parquet")
    found = edges(tmp_path / "edges.parquet" if as_file else frame, directed=True)
    assert found == {(ids[0], ids[1]): 2, (ids[1], ids[2]): 3}
    assert {type(node) for edge in found for node in edge} == {type(ids[0])}
    pd.testing.assert_frame_equal(frame, before)


def test_categories_and_a_named_index(edges):
    frame = pd.DataFrame({"from": ["a", "a"], "to": pd.Categorical(["b", "b"], ["unused", "b"])})
    assert load_graph(frame)[0].ids == ["a", "b"]
    counts = frame.groupby(["from", "to"], observed=True).size()
    assert edges(counts.to_frame("weight")) == {("a", "b"): 2}


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame({"from": [1, None], "to": [2, 3]}), "row 1: the source is missing"),
        (pd.DataFrame({"u": [1], "v": [2], "weight": [None]}), "row 0: weight is missing"),
        (pd.DataFrame([[1, 2, 3]]), "--weight 2"),
        (pd.DataFrame({"user": [1], "item": [1]}), "--bipartite"),
        (pd.DataFrame({"from": [], "to": []}), "no edges"),
        (pd.DataFrame(), "target column"),
    ],
)
def test_faults_are_named(frame, words):
    with pytest.raises(InputError, match=words):
        load_graph(frame)


IDS = st.integers() | st.text(min_size=1) | st.tuples(st.integers(), st.text())


@given(st.lists(IDS, min_size=2, max_size=6, unique_by=str))
def test_any_ids_survive(edges, ids):
    pairs = list(itertools.pairwise(ids))
    frame = pd.DataFrame(pairs, columns=["source", "target"], dtype=object)
    assert set(edges(frame, directed=True)) == set(pairs)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float[pyarrow]"])
def test_ids_that_float32_has_rounded_are_refused(tmp_path, edges, dtype):
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2**24 - 1, 2**24, 2**24 + 1]})
    rounded = frame.astype("float32").astype(dtype)
    rounded.to_parquet(path := tmp_path / "edges.parquet")
    for source in (rounded, path, rounded.to_numpy("float32")):
        with pytest.raises(InputError, match=r"row 1: the id 16777216\.0 is a rounded"):
            edges(source)
    with pytest.raises(InputError, match="rounded"):
        read_labels(rounded, [2**24], id_column="target")
    assert edges(rounded[:1]) == {(1, 2**24 - 1): None}
    assert len(edges(frame.astype(float))) == 3
    amounts = read_labels(rounded, [1, 2, 3], id_column="source", numeric=True)
    assert amounts.y[1] == 2**24
