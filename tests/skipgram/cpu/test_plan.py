from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from steps import problem

from pyg_deepwalk.skipgram.cpu.plan import Planner
from pyg_deepwalk.skipgram.tables import Shape

shapes = st.builds(Shape, st.integers(1, 9), st.integers(2, 20), st.integers(1, 20))


def expected_slots(walks, own):
    """Each place's slot, and the common nodes, by dictionaries."""
    places, slots, common, taken = defaultdict(list), {}, [], defaultdict(int)
    for place, node in np.ndenumerate(walks):
        places[node].append(place)
    for node in sorted(places.keys() - {-1}):
        alone = own and len({walk for walk, _ in places[node]}) == 1
        for walk, position in places[node]:
            slots[walk, position] = ~taken[walk] if alone else len(common)
            taken[walk] += alone
            common += [node] * (not alone)
    return slots, common


@given(st.integers(2, 400), shapes, st.booleans(), st.integers(1, 4))
def test_a_node_is_common_if_two_walks_hold_it(nodes, shape, own, threads):
    _, chunk = problem(nodes, 1, shape)
    plans, size = Planner(shape, own)(chunk, threads), shape.batch_size
    for plan, rows in zip(plans, (chunk.walks, np.hstack(chunk[:2])), strict=True):
        for batch in range(len(chunk.rates)):
            slots, common = expected_slots(rows[batch * size :][:size], own)
            assert {place: plan.slots[batch * size :][place] for place in slots} == slots
            assert plan.nodes[batch, : plan.counts[batch]].tolist() == common


def test_the_largest_node_and_the_longest_walk_fit_in_a_key():
    shape = Shape(2, 1024, 16)
    _, chunk = problem(3000, 1, shape)
    for nodes in chunk[:2]:
        nodes[nodes >= 0] += 2**31 - 3001
    _, plan = Planner(shape, True)(chunk, 1)
    slots, common = expected_slots(np.hstack(chunk[:2])[:2], True)
    assert {place: plan.slots[place] for place in slots} == slots
    assert plan.nodes[0, : plan.counts[0]].tolist() == common
