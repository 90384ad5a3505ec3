import pytest

from pyg_deepwalk.readers import ReadOptions, load_graph


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, exactly as given."""

    def write(content, name="edges.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def edges():
    """Reads a source as {(source, target): weight}, with an undirected edge once."""

    def edges(source, like=None, known_ids=(), **options):
        graph, schema = load_graph(source, ReadOptions(**options), like=like, known_ids=known_ids)
        assert schema.directed or graph.is_undirected
        weights = [None] * graph.num_edges if graph.weight is None else graph.weight.tolist()
        pairs = [(graph.ids[a], graph.ids[b]) for a, b in zip(graph.row, graph.col, strict=True)]
        found = dict(zip(pairs, weights, strict=True))
        assert len(found) == graph.num_edges
        return {p: w for p, w in found.items() if schema.directed or str(p[0]) < str(p[1])}

    return edges
