import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embeddings, embed
from pyg_deepwalk.readers import frames, load_graph
from pyg_deepwalk.readers.text import delimited, stream

ENDS = np.random.default_rng(0).integers(200, size=(2000, 2)).tolist()


def edges_of(graph):
    return {(graph.ids[a], graph.ids[b]) for a, b in zip(graph.row, graph.col, strict=True)}


@pytest.mark.parametrize("place", [0, 1500])
@pytest.mark.parametrize("odd", ["7", "007", "-7", "+7", "0x7", "x", "9" * 18, "9" * 30])
def test_one_odd_id_among_numbers_keeps_its_spelling(tmp_path, monkeypatch, place, odd):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 500)
    monkeypatch.setattr(delimited, "SLAB_BYTES", 1000)
    rows = [(str(a), str(b)) for a, b in ENDS if a != b]
    rows.insert(place, (odd, "8"))
    pd.DataFrame(rows, columns=["source", "target"]).to_csv(tmp_path / "edges.csv", index=False)
    graph, _ = load_graph(tmp_path / "edges.csv")
    order = (lambda text: (len(text), text)) if odd.isdecimal() else None
    assert graph.ids == sorted({node for row in rows for node in row}, key=order)
    assert edges_of(graph) == {*rows, *(row[::-1] for row in rows)}


@pytest.mark.parametrize("odd", [7, -7, 2**62])
def test_integers_stream_from_parquet(tmp_path, monkeypatch, odd):
    monkeypatch.setattr(frames, "_SLAB_ROWS", 100)
    rows = [*((a, b) for a, b in ENDS if a != b), (odd, 8)]
    pd.DataFrame(rows, columns=["source", "target"]).to_parquet(
        tmp_path / "e.parquet", row_group_size=90
    )
    graph, _ = load_graph(tmp_path / "e.parquet")
    assert graph.ids == sorted({node for row in rows for node in row})
    assert edges_of(graph) == {*rows, *(row[::-1] for row in rows)}


@pytest.mark.parametrize(("suffix", "kind"), [("csv", str), ("parquet", int)])
def test_numbers_keep_their_type_up_to_the_export(tmp_path, suffix, kind):
    path, frame = tmp_path / f"edges.{suffix}", pd.DataFrame({"source": [10, 9], "target": [9, 30]})
    getattr(frame, f"to_{suffix}")(path, index=False)
    vectors = embed(path, embedding_dim=4, output=tmp_path / "z.parquet")
    for ids in (vectors.ids, Embeddings.load(tmp_path / "z.parquet").ids):
        assert (type(ids), ids) == (list, [kind(9), kind(10), kind(30)])
    assert vectors.most_similar(kind(9), k=1)[0][0] in (kind(10), kind(30))
