"""Every kernel that reads edges gives the same result when they lie past 2^31, in sparse files."""

from dataclasses import replace
from tempfile import TemporaryFile
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from pyg_deepwalk.backends.cpu import alias
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.embeddings.neighbours import fill_outwards
from pyg_deepwalk.links.list_walks import Allowed, Queries, ShortWalks
from pyg_deepwalk.links.pair_walks import count_walks
from pyg_deepwalk.links.structure import Structure
from pyg_deepwalk.walks.device import device_walker
from pyg_deepwalk.walks.native import NativeWalker

OFFSET, NODES = 2**31 + 3, 20
STARTS = np.arange(NODES)


def far(array):
    with TemporaryFile() as file:
        whole = np.asarray(np.memmap(file, array.dtype, "w+", shape=OFFSET + len(array)))
    whole[OFFSET:] = array
    return whole


def graphs(weighted):
    """A small graph, and the same one after ``OFFSET`` edges that belong to no node."""
    rng = np.random.default_rng(0)
    weight = rng.uniform(0.2, 5, 60) if weighted else None
    near = clean_graph(*rng.integers(NODES, size=(2, 60)), weight, ids=range(NODES))
    weight = far(near.weight) if weighted else None
    return near, replace(near, rowptr=near.rowptr + OFFSET, col=far(near.col), weight=weight)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("q", [1, 4])
def test_walks_and_alias_tables(weighted, q):
    near, graph = graphs(weighted)
    walker = NativeWalker(near, 1 / q, q)
    expected, changes = walker(STARTS, 30, 0, 1), {"rowptr": graph.rowptr, "col": graph.col}
    if weighted:  # alias_tables itself would write all 25 GB.
        table = far(alias.alias_tables(near.rowptr, near.col, np.ones(near.num_edges)))
        alias._fill(table, graph.rowptr, graph.weight, np.empty(NODES), np.empty(NODES, np.int64))
        changes |= {"weight": graph.weight, "table": table}
    walker.edges = walker.edges._replace(**changes)
    assert_array_equal(walker(STARTS, 30, 0, 1), expected)


def test_walks_on_a_device(device, step):
    if device.type == "cuda" and torch.cuda.mem_get_info()[0] < 10e9:
        pytest.skip("needs a GPU with 10 GB free")
    host = NativeWalker(graphs(weighted=False)[0], q=4 if step == "TritonStep" else 1)
    walker = device_walker(host, device)
    first, col = walker.edges.first, walker.edges.col
    if device.type == "cuda":
        whole = col.new_empty(OFFSET + len(col))
        whole[OFFSET:] = col
    else:
        whole = torch.from_numpy(far(col.numpy()))
    walker.edges = walker.edges._replace(first=first + OFFSET, col=whole)
    found = walker(torch.tensor(STARTS, device=device), 4, 0, 1)
    assert_array_equal(found.cpu(), host(STARTS, 4, 0, 1))


def test_the_means_and_the_short_walks_of_new_nodes_and_links():
    near, graph = graphs(weighted=True)
    tables = [np.eye(NODES, dtype=np.float32) for _ in range(2)]
    for one, table in zip((near, graph), tables, strict=True):
        fill_outwards(one, STARTS < 3, table)
    assert_array_equal(*tables)
    assert graph.fingerprint == near.fingerprint

    structure, pairs = Structure(near), np.stack([STARTS, STARTS[::-1]])
    moved = SimpleNamespace(simple=graph, degree=graph.degree, strength=graph.strength)
    assert_array_equal(count_walks(moved, pairs), count_walks(structure, pairs))

    walks, asked = (
        ShortWalks(near),
        (Queries.each(STARTS), Allowed.of(STARTS >= 0, structure.share)),
    )
    expected = walks(*asked, near, 5)
    walks._edges = graph.rowptr, *map(far, walks._edges[1:])
    for found, wanted in zip(walks(*asked, graph, 5), expected, strict=True):
        assert_array_equal(found, wanted)
