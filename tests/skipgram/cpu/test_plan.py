from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from steps import problem, shapes

from pyg_deepwalk.skipgram.cpu.plan import Planner
from pyg_deepwalk.skipgram.tables import Shape


def tiles_of(chunk, shape):
    """Each tile's negatives, and then its tokens."""
    walks = np.split(chunk.walks, range(shape.packed, len(chunk.walks), shape.packed))
    return [[*negatives, *w[w >= 0]] for negatives, w in zip(chunk.negatives, walks, strict=True)]


def expected_slots(tiles, start, own):
    """The slot of each place from ``start`` on, and the common nodes, by dictionaries."""
    places, slots, common, taken = defaultdict(list), {}, [], defaultdict(int)
    for tile, nodes in enumerate(tiles):
        for position in range(start, len(nodes)):
            places[nodes[position]].append((tile, position))
    for node in sorted(places):
        alone = own and len({tile for tile, _ in places[node]}) == 1
        for tile, position in places[node]:
            slots[tile, position] = ~taken[tile] if alone else len(common)
            taken[tile] += alone
            common += [node] * (not alone)
    return slots, common


def assert_planned(chunk, shape, nodes, own, threads):
    (packed, *plans), size = Planner(shape, nodes, own)(chunk, threads), shape.tiles
    tiles = tiles_of(chunk, shape)
    for tile, row, ends in zip(tiles, *packed, strict=False):
        assert row[: shape.shared + ends[-1]].tolist() == tile
    for plan, start in zip(plans, (shape.shared, 0), strict=True):
        for batch in range(len(chunk.rates)):
            slots, common = expected_slots(tiles[batch * size :][:size], start, own)
            assert {place: plan.slots[batch * size :][place] for place in slots} == slots
            assert plan.nodes[batch, : plan.counts[batch]].tolist() == common


@given(st.integers(2, 400), shapes(5, 12, 2), st.booleans(), st.integers(1, 4))
def test_a_node_is_common_if_two_tiles_hold_it(nodes, shape, own, threads):
    assert_planned(problem(nodes, 1, shape)[1], shape, nodes, own, threads)


@pytest.mark.parametrize("nodes", [2**20 - 1, 2**20, 2**31 - 1])
def test_the_largest_node_and_the_longest_walk_fit_in_a_key(nodes):
    """The first size is the largest whose keys have 32 bits."""
    shape = Shape(2, 1024, 512)
    _, chunk = problem(3000, 1, shape)
    for part in chunk[:2]:
        part[part >= 0] += nodes - 3000
    chunk.walks[1, -1] = nodes - 1
    assert_planned(chunk, shape, nodes, True, 1)
