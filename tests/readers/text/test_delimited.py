import csv
import itertools

import networkx as nx
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk import InputError
from pyg_deepwalk.readers.text import delimited, stream


@pytest.mark.parametrize("delimiter", [",", " "])
def test_ids_keep_their_codes_across_slabs(write, edges, monkeypatch, delimiter):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 256)
    monkeypatch.setattr(delimited, "SLAB_BYTES", 1000)
    pairs = list(nx.gnm_random_graph(60, 900, seed=0).edges)
    text = "".join(f"{a}{delimiter}{b}{delimiter}{a + b}\n\n" for a, b in pairs)
    expected = {(str(a), str(b)): a + b for a, b in pairs}
    assert edges(write(text), weight=2, directed=True) == expected


IDS = st.text(st.characters(codec="utf-8") | st.sampled_from(list(',;"\t\n #%01')), min_size=1)


@given(
    st.lists(IDS.filter(lambda x: x == x.strip()), min_size=2, max_size=6, unique=True),
    st.sampled_from(",;\t"),
)
def test_any_ids_survive(tmp_path_factory, edges, ids, delimiter):
    pairs = list(itertools.pairwise(ids))
    path = tmp_path_factory.mktemp("ids") / "edges.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerows([("source", "target"), *pairs])
    assert set(edges(path, directed=True)) == set(pairs)


def test_more_ids_than_arrow_holds_are_refused(write, edges, monkeypatch):
    def overflow(*_):
        raise pa.ArrowCapacityError("array cannot contain more than 2147483646 bytes")

    monkeypatch.setattr(pa, "chunked_array", overflow)
    with pytest.raises(InputError, match="more than 2 GiB"):
        edges(write("source,target\na,b\n"))
