"""Both steps of a GPU against the torch step in float64 on the CPU."""

from functools import partial

import numpy as np
import pytest
import torch
from steps import assert_matches_torch, assert_rounds_as_torch, in_ranks, problem, record_as_a_call

from pyg_deepwalk.backends.gpu import replay
from pyg_deepwalk.skipgram.steps import make_step
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Tables


def on(device, *arguments, **options):
    tables, chunk = problem(*arguments, **options)
    return Tables(*(table.to(device) for table in tables)), chunk


@pytest.mark.parametrize(
    ("nodes", "dim", "shape", "window", "scale"),
    [
        pytest.param(500, 128, Shape(2, 40, 20), 5, 1, id="defaults"),
        pytest.param(90, 1, Shape(1, 2, 4), 1, 1, id="smallest"),
        pytest.param(9, 37, Shape(3, 11, 24, 12), 20, 1, id="odd-with-repeats"),
        pytest.param(60, 131, Shape(3, 5, 16, 4, 3), 4, 1, id="packed-many-strips"),
        pytest.param(20, 4099, Shape(1, 3, 4), 2, 1, id="wide"),
        pytest.param(300, 5, Shape(1, 130, 16), 3, 1, id="band-of-tiles"),
        pytest.param(300, 5, Shape(1, 96, 36), 33, 1, id="window-past-a-tile"),
        pytest.param(200, 24, Shape(2, 12, 16), 5, 8, id="saturated"),
    ],
)
def test_a_step_matches_autograd(device, step, nodes, dim, shape, window, scale):
    tables, chunk = on(device, nodes, dim, shape, window, scale)
    objective = Objective(window, 5, 0.6)
    train = make_step(tables, objective, shape)
    assert type(train).__name__ == step
    if step == "TritonStep":
        train.slots.fill_(torch.nan)  # No slot may be read before it is written.
    assert_matches_torch(tables, objective, shape, chunk, lambda: train(chunk))


def test_a_step_rounds_bfloat16_rows_as_torch_does(device, step):
    objective, shape = Objective(5, 5, 0.6), Shape(2, 40, 20)
    tables, chunk = on(device, 60, 70, shape)
    assert_rounds_as_torch(tables, objective, shape, chunk, make_step)


def test_replayed_launches_take_each_chunks_own_walks_and_rates(device, step, monkeypatch):
    """A card records a group of mini-batches when it meets their shapes for the second time."""
    if step == "TritonStep":
        monkeypatch.setattr("pyg_deepwalk.skipgram.triton.step._GROUP", 2)
    objective, shape = Objective(2, 5), Shape(2, 5, 4)
    tables, (walks, negatives, windows, rates) = on(device, 30, 8, shape, 2)
    train = make_step(tables, objective, shape)
    if (step, device.type) == ("TritonStep", "cpu"):
        monkeypatch.setattr(replay, "_record", record_as_a_call)
        train.replays = replay.Replays()
    for turn in range(4):
        moved = (np.roll(part, turn, 0) for part in (walks, negatives, windows))
        chunk = Chunk(*moved, rates / (turn + 1))
        assert_matches_torch(tables, objective, shape, chunk, partial(train, chunk))


def test_a_hub_that_fills_most_of_a_mini_batch_is_summed_whole(device, step):
    objective, shape = Objective(3, 5), Shape(6, 2, 500, 500)
    tables, chunk = on(device, 7, 3, shape)
    chunk.negatives[:, :400] = 4  # Its run crosses several pieces of both sizes.
    chunk = Chunk(*(part[:6] for part in chunk[:3]), chunk.rates[:1])
    train = make_step(tables, objective, shape)
    assert_matches_torch(tables, objective, shape, chunk, lambda: train(chunk))


@pytest.mark.parametrize(
    ("nodes", "dim", "ranks", "shape", "window"),
    [(9, 37, 3, Shape(2, 11, 8, 4, 2), 20), (200, 9, 2, Shape(1, 70, 16), 5)],
)
def test_ranks_take_the_whole_step_and_send_only_weighted_scores_and_norms(
    device, step, nodes, dim, ranks, shape, window
):
    tables, chunk = on(device, nodes, dim, shape, window)
    objective, sent = Objective(window, 5), []

    def train(part, shard, rank):
        def all_reduce(tensor):
            assert tensor.is_contiguous()
            sent.extend([tensor.numel()] * (rank == 0))
            shard.all_reduce(tensor)

        make_step(part, objective, shape, shard._replace(all_reduce=all_reduce))(chunk)

    assert_matches_torch(tables, objective, shape, chunk, lambda: in_ranks(tables, ranks, train))
    size, length, shared, *_ = shape
    pairs = sum(0 < abs(i - j) <= window for i, j in np.ndindex(length, length))
    assert sent[:3] == [1, size * (pairs + length * shared), size * (2 * length + shared)]
    assert len(sent) == 1 + 2 * len(chunk.rates)


def test_if_one_rank_cannot_take_the_triton_step_none_does(device, triton, monkeypatch, caplog):
    monkeypatch.setattr("pyg_deepwalk.skipgram.steps._MAX_TRITON_COLUMNS", 4)  # Of 5 and 4.
    objective, shape, taken = Objective(2, 5), Shape(2, 5, 4), []
    tables, chunk = on(device, 30, 9, shape, 2)

    def train(part, shard, rank):
        taken.append(step := make_step(part, objective, shape, shard))
        step(chunk)

    assert_matches_torch(tables, objective, shape, chunk, lambda: in_ranks(tables, 2, train))
    assert [type(step).__name__ for step in taken] == ["TorchStep"] * 2
    assert caplog.text.count("Another rank") == 1


def test_a_row_with_infinite_state_stays_as_it_is(device, step):
    shape = Shape(2, 12, 16)
    tables, chunk = on(device, 8, 20, shape)
    tables.input_state[::2] = tables.context_state[::2] = torch.inf
    before = torch.stack(tables[:2])
    make_step(tables, Objective(5, 5), shape)(chunk)
    assert (torch.stack(tables[:2]) == before).all(dim=2).tolist() == [[True, False] * 4] * 2


def test_a_busy_card_gives_the_right_rows_and_the_same_bytes_each_time(device, step):
    """Races show only where many programs run at once, so a GPU gets a full mini-batch."""
    nodes, dim, size = (50_000, 128, 2048) if device.type == "cuda" else (50, 8, 2)
    objective, shape, results = Objective(5, 5), Shape(size, 40, 16), []
    for turn in range(3):
        tables, chunk = on(device, nodes, dim, shape)
        chunk.walks[1::3, ::4] = 7
        train = make_step(tables, objective, shape)
        if turn:
            train(chunk)
        else:
            assert_matches_torch(tables, objective, shape, chunk, partial(train, chunk))
        results.append(b"".join(table.cpu().numpy().tobytes() for table in tables))
    assert len(set(results)) == 1


def test_rows_past_two_to_the_31_values_are_reached(device, step, tmp_path):
    nodes, dim, objective, shape = 20, 32, Objective(2, 5), Shape(1, 6, 4)
    offset = 2**31 // dim
    if device.type == "cuda" and torch.cuda.mem_get_info()[0] < 10e9:
        pytest.skip("needs a GPU with 10 GB free")
    small, chunk = on(device, nodes, dim, shape, 2)
    size = offset + 2 * nodes, dim  # Both tables lie in one block: on the CPU, a sparse file.
    if device.type == "cuda":
        rows = torch.empty(size, device=device)
    else:
        rows = torch.from_numpy(np.memmap(tmp_path / "rows", np.float32, "w+", shape=size))
        (tmp_path / "rows").unlink()
    states = torch.empty(2, offset + nodes, device=device)
    large = Tables(rows[:-nodes], rows[nodes:], *states)
    for whole, part in zip(large, small, strict=True):
        whole[offset:] = part
    moved = [np.where(each < 0, each, each + offset) for each in chunk[:2]]
    far = chunk._replace(walks=moved[0], negatives=moved[1])
    ends = Tables(*(table[offset:] for table in large))
    train = make_step(large, objective, shape)
    assert_matches_torch(ends, objective, shape, chunk, lambda: train(far))
