import numpy as np
import pytest
import scipy.io
from scipy import sparse

from pyg_deepwalk import InputError
from pyg_deepwalk.readers import load_graph

UPPER = np.array([[0, 2, 0], [0, 0, 3], [0, 0, 0]])


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_scipy(edges, kind):
    for dense in (UPPER, UPPER + UPPER.T):
        matrix = kind(dense)
        assert edges(matrix) == {(0, 1): 2, (1, 2): 3}
        assert (matrix.toarray() == dense).all()
    assert edges(kind(UPPER.T > 0), directed=True) == {(1, 0): None, (2, 1): None}


def test_a_stored_zero_is_no_edge(edges):
    matrix = sparse.coo_array(([0, 4], ([0, 1], [1, 2])), shape=(3, 3))
    assert edges(matrix, weight=None) == {(1, 2): None}
    assert matrix.nnz == 2


def test_rows_and_columns_of_an_oblong_matrix_are_two_kinds(edges):
    matrix = sparse.csr_array(UPPER[:2])
    assert edges(matrix) == {("source:0", "target:1"): 2, ("source:1", "target:2"): 3}
    with pytest.raises(InputError, match="2 by 3"):
        edges(matrix, bipartite=False)


def test_matrix_market(tmp_path, edges):
    path = tmp_path / "graph.mtx"
    scipy.io.mmwrite(path, sparse.coo_array(UPPER.T))
    assert edges(path) == {("1", "2"): 2, ("2", "3"): 3}
    scipy.io.mmwrite(path, sparse.coo_array(UPPER.T), comment=" kind: directed weighted graph")
    assert edges(path) == {("2", "1"): 2, ("3", "2"): 3}
    scipy.io.mmwrite(path, sparse.coo_array(-UPPER))
    with pytest.raises(InputError, match=r"entry \(1, 2\).*negative"):
        edges(path)


@pytest.mark.parametrize("field", ["real", "integer"])
def test_matrix_market_numbers_are_read_whole_or_refused(write, edges, field):
    text = f"%%MatrixMarket matrix coordinate {field} general\n% Made by D, 2020\n3 3 2\n1 2 0.5\n"
    assert edges(write(text + "2 3 2.5D+02\n", "g.mtx")) == {("1", "2"): 0.5, ("2", "3"): 250}
    with pytest.raises(InputError, match="line 5: ','"):
        edges(write(text + "2 3 0,5\n", "g.mtx"))


def test_matlab(tmp_path, edges):
    path, matrix = tmp_path / "graph.mat", sparse.csc_array(UPPER.astype(float))
    for variables in ({"network": matrix, "group": np.eye(3)}, {"Problem": {"A": matrix, "id": 1}}):
        scipy.io.savemat(path, variables)
        assert edges(path) == {(0, 1): 2, (1, 2): 3}
    scipy.io.savemat(path, {"calls": matrix, "mails": 2 * matrix})
    with pytest.raises(InputError, match="'calls', 'mails'"):
        edges(path)
    assert edges(path, columns=["mails"]) == {(0, 1): 4, (1, 2): 6}


@pytest.mark.parametrize("suffix", ["mtx", "mat", "graphml", "parquet"])
@pytest.mark.parametrize("content", ["", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1"])
def test_a_damaged_file_gets_one_line(write, suffix, content):
    with pytest.raises(InputError, match=r"^.*cannot be read as.*$"):
        load_graph(write(content, f"graph.{suffix}"))
