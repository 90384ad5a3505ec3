import numpy as np
import pytest

from pyg_deepwalk import Graph
from pyg_deepwalk.links.half_life import choose_half_life
from pyg_deepwalk.readers.logs import DAY, EdgeRows


def chosen(drift, strays=()):
    """Each customer buys from one of ten shelves, on which the fashion may move on."""
    rng, size = np.random.default_rng(0), 12_000
    user, day = rng.integers(600, size=size), rng.uniform(0, 100, size)
    item = 600 + user % 10 * 100 + (drift * day + rng.normal(20, 7, size)).clip(0, 99).astype(int)
    day[: len(strays)] = strays
    rows = EdgeRows(user, item, np.ones(size, np.float32), (19_000 + day) * DAY)
    graph = Graph.from_edges(user, item, num_nodes=1600)
    return choose_half_life(rows, graph.with_types(np.arange(1600) >= 600, ["a", "b"]), False)


def test_rows_fade_only_where_tastes_change():
    assert chosen(0.6) < 10
    assert chosen(0) is None


@pytest.mark.parametrize("day", [-19_000, 28_000])
def test_a_few_stray_dates_do_not_decide_it(day):
    assert chosen(0.6, [day] * 300) < 10
