from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk import DeepWalk, InputError
from pyg_deepwalk.core.matching import number_sequences
from pyg_deepwalk.walks.sequences import Sequences


def test_an_epoch_starts_equally_often_from_each_node_and_the_next_is_fresh(blocks, small_chunks):
    model = DeepWalk(blocks.graph, walks_per_node=3, seed=0)
    first, second = (np.concatenate(list(model.walks(epoch))) for epoch in (0, 1))
    assert (np.bincount(first[:, 0]) == 3).all()
    assert len({*map(bytes, first), *map(bytes, second)}) == 2 * len(first)


def test_a_directed_graph_counts_its_visits():
    frequency = DeepWalk(torch.tensor([[0, 1], [1, 2]]), num_nodes=4).corpus().frequency(1)
    np.testing.assert_allclose(frequency / frequency[0], [1, 2, 2, 0])


@given(st.lists(st.lists(st.integers(0, 9), max_size=30)), st.integers(2, 8))
def test_sequences_of_any_lengths_keep_each_step_once(sequences, length):
    sequences = [*sequences, [0, 1]]
    corpus = Sequences(number_sequences(sequences, range(10))[0], 10, length, seed=0)
    walks = corpus.walks(0, 0, len(corpus), 1).tolist()
    found = Counter(step for walk in walks for step in pairwise(walk) if step[1] >= 0)
    assert found == Counter(step for sequence in sequences for step in pairwise(sequence))


@pytest.mark.parametrize(
    ("sequences", "message"),
    [([[0, 7]], "holds 7"), ([[0], []], "two nodes"), ([], "two nodes"), (["01"], "list of ids")],
)
def test_bad_sequences_are_refused(sequences, message):
    with pytest.raises(InputError, match=message):
        DeepWalk(torch.tensor([[0], [1]])).fit(sequences=sequences)
