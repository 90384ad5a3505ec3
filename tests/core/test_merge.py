from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk.core.merge import clean_and_count

NODES = st.integers(0, 4)


@given(st.lists(st.tuples(NODES, NODES, st.integers(0, 3))), *[st.booleans()] * 3)
def test_agrees_with_counting_by_hand(rows, directed, weighted, both_ways):
    rows = rows + [(b, a, w) for a, b, w in rows] * both_ways
    sums = Counter()
    for a, b, w in rows:
        if a != b and (w or not weighted):
            sums[a, b] += w if weighted else 1
    reverse = Counter({(b, a): w for (a, b), w in sums.items()})
    expected = sums if directed or sums == reverse else sums + reverse

    source, target, weight = np.array(rows, int).reshape(-1, 3).T
    graph, done = clean_and_count(
        source, target, weight if weighted else None, ids="abcde", directed=directed
    )
    assert list(zip(graph.row, graph.col, strict=True)) == sorted(expected)
    if weighted:
        assert graph.weight.tolist() == [expected[edge] for edge in sorted(expected)]
    kept = graph.num_edges if directed or done.both_ways else graph.num_edges // 2
    assert kept + done.repeats + done.self_loops + done.zeros == len(rows)
    assert done.self_loops == sum(a == b and (w > 0 or not weighted) for a, b, w in rows)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("both_ways", [0, 200, 2500, 3000])
def test_many_runs_in_a_file_give_the_same_graph(monkeypatch, directed, weighted, both_ways):
    rng = np.random.default_rng(0)
    ends, weight = (300 * rng.random((2, 3000)) ** 3).astype(int), rng.integers(4, size=3000) / 3
    ends, weight = np.c_[ends, ends[::-1, :both_ways]], np.r_[weight, weight[:both_ways]]
    arguments = *ends, weight if weighted else None, range(310), directed
    whole, counts = clean_and_count(*arguments)
    monkeypatch.setattr("pyg_deepwalk.core.merge.MIN_BLOCK", 512)
    monkeypatch.setattr("pyg_deepwalk.core.merge.KEYS_PER_READ", 1)
    monkeypatch.setattr("pyg_deepwalk.core.scratch.LARGE", 1000)
    graph, again = clean_and_count(*arguments)
    assert graph.same_edges(whole)
    assert again == counts
    assert graph.is_undirected == (abs(graph.to_scipy() - graph.to_scipy().T).sum() == 0)
