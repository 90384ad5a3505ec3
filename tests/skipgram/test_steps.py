"""Every tuned step against the plain torch one."""

import os
import subprocess
import sys

import torch
from hypothesis import example, given
from hypothesis import strategies as st
from steps import assert_matches_torch, assert_rounds_as_torch, problem, shapes

from pyg_deepwalk.skipgram.cpu.plan import Planner
from pyg_deepwalk.skipgram.cpu.step import CpuStep
from pyg_deepwalk.skipgram.reference import round_rows
from pyg_deepwalk.skipgram.steps import make_step
from pyg_deepwalk.skipgram.tables import Objective, Shape, Tables


def cpu_step(tables, objective, shape):
    return CpuStep(Tables(*(table.numpy() for table in tables)), objective, shape)


# Rows of whole strips are read in place, and others are copied.
dims = st.integers(1, 140) | st.sampled_from([64, 128, 192])
objectives = st.builds(Objective, st.integers(1, 50), st.integers(1, 10), st.floats(0, 1))


@given(st.integers(2, 3000), dims, shapes(9, 45, 4), objectives, st.integers(1, 4))
@example(500, 128, Shape(16, 40, 16), Objective(10, 5), 2)
@example(5000, 512, Shape(3, 45, 16), Objective(22, 5), 2)
@example(2, 65, Shape(9, 17, 16), Objective(8, 5), 3)
@example(900, 128, Shape(24, 5, 20, 4, 8), Objective(4, 10), 2)
@example(90, 1, Shape(1, 2, 4), Objective(1, 1), 1)
def test_the_cpu_kernel_matches_autograd(nodes, dim, shape, objective, threads):
    tables, chunk = problem(nodes, dim, shape, objective.window_size)
    step = cpu_step(tables, objective, shape)
    assert_matches_torch(tables, objective, shape, chunk, lambda: step(chunk, threads))


@given(st.integers(2, 300), dims, shapes(9, 45, 4), objectives)
def test_the_cpu_kernel_rounds_bfloat16_rows_as_torch_does(nodes, dim, shape, objective):
    tables, chunk = problem(nodes, dim, shape, objective.window_size)
    assert_rounds_as_torch(tables, objective, shape, chunk, make_step)


def test_steps_too_small_for_bfloat16_add_up_to_their_sum():
    rows, steps = torch.ones(500, 2).bfloat16(), torch.tensor([1e-4, -1e-4])
    assert torch.equal(round_rows(rows + steps, torch.arange(500), 0.1, stochastic=False), rows)
    for lr in torch.linspace(0.1, 0.01, 1000).tolist():
        rows = round_rows(rows + steps, torch.arange(500), lr, stochastic=True)
    torch.testing.assert_close(rows.float().mean(dim=0), 1 + 1000 * steps, atol=0.003, rtol=0)


def test_the_cpu_kernel_matches_autograd_where_the_sigmoid_saturates():
    objective, shape = Objective(5, 5), Shape(4, 12, 16)
    tables, chunk = problem(200, 24, shape, scale=8)
    step = cpu_step(tables, objective, shape)
    assert_matches_torch(tables, objective, shape, chunk, lambda: step(chunk, 2))


@given(st.integers(2, 3000), dims, shapes(9, 45, 4), objectives, st.integers(1, 4))
def test_updating_a_walks_own_rows_early_changes_no_byte(nodes, dim, shape, objective, threads):
    (early, chunk), (late, _) = (problem(nodes, dim, shape, objective.window_size) for _ in "ab")
    cpu_step(early, objective, shape)(chunk, threads)
    step = cpu_step(late, objective, shape)
    step.planner = Planner(shape, nodes, own=False)
    step(chunk, 1)
    assert all(map(torch.equal, early, late))


def test_a_row_with_infinite_state_stays_as_it_is():
    shape = Shape(4, 12, 16)
    tables, chunk = problem(8, 70, shape)
    tables.input_state[::2] = torch.inf
    before = tables.inputs.clone()
    cpu_step(tables, Objective(5, 5), shape)(chunk, 2)
    assert (tables.inputs == before).all(dim=1).tolist() == [True, False] * 4


def test_the_cpu_kernel_is_right_on_a_processor_without_wide_vectors(tmp_path):
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    test = f"{__file__}::test_the_cpu_kernel_matches_autograd"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    result = subprocess.run(command, env=os.environ | target, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
