import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from scipy import sparse

from pyg_deepwalk import InputError, read_graph

FRAME = pd.DataFrame({"source": ["é x", "b"], "target": ["b", "c"], "weight": [1.5, 2]})
WEIGHTED = {("b", "é x"): 1.5, ("b", "c"): 2}
MATRIX = np.array([[0, 2, 0, 0], [2, 0, 3, 0], [0, 3, 0, 4], [0, 0, 4, 0]])
PATH = {(0, 1): 2, (1, 2): 3, (2, 3): 4}
PAIRS = [(0, 1), (1, 2), (2, 3), (3, 4)]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("format", ["gml", "gexf", "pajek"])
def test_what_networkx_writes(tmp_path, edges, format, kind):
    graph = nx.from_pandas_edgelist(FRAME, edge_attr="weight", create_using=kind)
    path = tmp_path / f"graph.{format.replace('pajek', 'net')}.gz"
    getattr(nx, f"write_{format}")(graph, path)
    assert edges(path) == (WEIGHTED if kind is nx.Graph else {("é x", "b"): 1.5, ("b", "c"): 2})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("% x\n*Vertices 3\n*Arcs\n*Edges\n2 1\n2 3\n", ["12", "23"]),
        ("*Vertices 3\n*Arcs\n2 1\n*Edges\n2 3\n", ["21", "23", "32"]),
        ('*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Edgeslist\n1 2 3\n', ["12", "13"]),
    ],
)
def test_pajek_sections(write, edges, text, expected):
    assert edges(write(text, "graph.net")) == dict.fromkeys(map(tuple, expected))


def test_pajek_weights_modes_and_partitions(write, edges):
    network = '*Network n\n*Vertices 3 1\n1 "u"\n2 "a"\n3 "b"\n*Edges\n1 2 0,5\n1 3 c Blue\n'
    path = write(f"{network}*Partition p\n*Vertices 3\n1\n2\n2\n", "project.paj")
    assert edges(path) == {("a", "u"): 0.5, ("b", "u"): 1}
    assert read_graph(path).node_type.tolist() == [0, 1, 1]


def test_gml_from_igraph(write, edges):
    nodes = 'node [ id 0 name "1e5" ] node [ id 1 name "0" ]'
    path = write(f"graph [ {nodes} edge [ source 0 target 1 weight 25e-02 ] ]", "g.gml")
    assert edges(path) == {("0", "1e5"): 0.25}


def test_gml_with_repeated_labels_and_edges(write, edges):
    nodes, edge = 'node [ id 1 label "x" ] node [ id 2 label "x" ]', "edge [ source 1 target 2 ]"
    assert edges(write(f"graph\n[ {nodes} {edge} {edge} ]", "g.gml"), weight="count") == {(1, 2): 2}


@pytest.mark.parametrize(("mark", "given"), [("::", None), ("~", "~"), ("§", "§"), ("\t", "tab")])
def test_delimiters(write, edges, mark, given):
    assert edges(write(FRAME.to_csv(index=False).replace(",", mark)), delimiter=given) == WEIGHTED


def test_matrices(tmp_path, edges):
    sparse.save_npz(tmp_path / "graph.npz", sparse.csr_array(MATRIX))
    np.save(tmp_path / "graph.npy", MATRIX)
    files = [tmp_path / "graph.npz", tmp_path / "graph.npy"]
    for source in (*files, MATRIX, MATRIX.tolist(), torch.tensor(MATRIX)):
        assert edges(source) == PATH
    assert edges(pd.DataFrame(MATRIX), format="matrix") == PATH
    for names in ("abcd", "0123"):
        frame = pd.DataFrame(MATRIX, list(names), list(names))[list(names[::-1])]
        frame.to_csv(path := tmp_path / "matrix.csv")
        for source in (frame, path):
            assert edges(source) == {(names[a], names[b]): w for (a, b), w in PATH.items()}


def test_edges_in_memory(edges):
    array = np.array(PAIRS)
    for source in (PAIRS, set(PAIRS), iter(PAIRS), array.tolist(), nx.Graph(PAIRS).edges):
        assert edges(source) == dict.fromkeys(PAIRS)
    for source in (array, array.T, array.T.tolist(), torch.tensor(array.T)):
        assert edges(source) == dict.fromkeys(PAIRS)
    assert edges(torch.tensor([[1, 2], [0, 0]])) == {(1, 0): None, (2, 0): None}
    triples = [(a, b, a + 0.5) for a, b in PAIRS]
    for source in (triples, np.array(triples)):
        assert edges(source) == {(a, b): w for a, b, w in triples}
        assert {type(node) for edge in edges(source) for node in edge} == {int}
    graph = nx.from_pandas_edgelist(FRAME, edge_attr="weight")
    for source in (pa.table(FRAME), pl.from_pandas(FRAME), graph):
        assert edges(source) == WEIGHTED
    with pytest.raises(InputError, match="the graph itself"):
        edges(graph.edges(data=True))


def test_an_ambiguous_shape_is_settled_by_the_format(edges):
    array = np.array([[0, 1, 2], [1, 2, 3]])
    with pytest.raises(InputError, match=r'ambiguous.*"pyg".*"edgelist".*"matrix"'):
        edges(array)
    assert edges(array, format="pyg") == dict.fromkeys(PATH)
    assert edges(array, format="edgelist") == {(0, 1): 2, (1, 2): 3}
    assert len(edges(array, format="matrix")) == 5
    for source in ([["a", "b"], ["a", "b", "c"]], [["a", "b", "c", "d"]]):
        with pytest.raises(InputError, match="sequences=True"):
            edges(source)


def test_a_column_of_lists(edges):
    frame = pd.DataFrame({"from": [1, 2], "to": [[2, 3], [3]]})
    with pytest.raises(InputError, match="id_separator"):
        edges(frame)
    assert list(edges(frame, id_separator=",")) == [(1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize(
    "array", [np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0], [0, 1, 0]]), np.full((4, 5), 0.5)]
)
def test_an_oblong_matrix_is_not_taken_for_edges(edges, array):
    with pytest.raises(InputError, match='Give format="matrix"'):
        edges(array)
    assert len(edges(array, format="matrix")) == np.count_nonzero(array)
