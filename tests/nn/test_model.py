import copy
import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from platforms import WINDOWS
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from torch_geometric.utils import from_networkx

from pyg_deepwalk import DeepWalk, InputError

SMALL = {"embedding_dim": 16, "walk_length": 20, "seed": 0}
PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def accuracy(model, blocks):
    z = model().detach().float().numpy()
    return cross_val_score(KNeighborsClassifier(metric="cosine"), z, blocks.labels.y).mean()


def vectors(model):
    return model().detach().float().numpy().tobytes()


def test_fit_finds_the_communities_and_an_untrained_model_does_not(blocks, walker):
    model = DeepWalk(blocks.graph.to_data().edge_index, walker=walker, **SMALL)
    assert accuracy(model, blocks) < 0.4
    assert model.fit() is model
    assert accuracy(model, blocks) > 0.95


@pytest.mark.parametrize("sparse", [False, True])
def test_a_loop_written_for_node2vec_trains_it(blocks, sparse):
    model = DeepWalk(blocks.graph, sparse=sparse, **SMALL)
    optimizer = (torch.optim.SparseAdam if sparse else torch.optim.Adam)(model.parameters(), 0.02)
    for _ in range(3):
        for pos_rw, neg_rw in model.loader(batch_size=16, shuffle=True):
            optimizer.zero_grad()
            model.loss(pos_rw, neg_rw).backward()
            optimizer.step()
    assert (pos_rw.shape, neg_rw.shape) == ((160, 20), (160, 16))
    assert model.embedding.weight.grad.is_sparse == sparse
    assert accuracy(model, blocks) > 0.95


def test_contexts_get_their_common_part_once_and_only_from_fit(blocks):
    def common_part(model):
        return model.context.weight.mean(dim=0).norm().item()

    model, loaded = (DeepWalk(blocks.graph, **SMALL) for _ in range(2))
    assert common_part(model) < 0.05
    loaded.load_state_dict(model.state_dict())
    for each in (model, model, loaded):
        each.new_run(1)
        assert common_part(each) == pytest.approx(2.5, abs=0.05)


def test_contexts_that_were_trained_or_given_get_no_common_part(blocks):
    by_optimizer, given, scored = (DeepWalk(blocks.graph, **SMALL) for _ in range(3))
    by_optimizer.loss(*by_optimizer.sample([0])).backward()
    given.tables.contexts.fill_(1e-6)
    given.mark_changed()
    scored.loss(*scored.sample([0]))
    for model, stays in (by_optimizer, True), (given, True), (scored, False):
        loaded = DeepWalk(blocks.graph, **SMALL)
        loaded.load_state_dict(model.state_dict())
        loaded.new_run(1)
        assert torch.equal(loaded.context.weight, model.context.weight) == stays


def test_the_revision_rises_with_each_way_of_changing_the_tables(blocks):
    model = copy.deepcopy(DeepWalk(blocks.graph, **SMALL))
    run = model.new_run(1)
    for change in (
        lambda: run.train(run.chunk(0)),
        lambda: model.loss(*model.sample([0])).backward(),
        lambda: model.load_state_dict(model.state_dict()),
        lambda: model().sum().backward(),
        model.double,
        model.reset_parameters,
        model.mark_changed,
    ):
        before = model.revision
        model.cpu()(), model.state_dict()
        assert model.revision == before
        change()
        assert model.revision > before


@pytest.mark.parametrize("workers", [0, 2])
def test_the_loader_is_seeded_and_never_repeats_itself(blocks, walker, workers):
    def two_epochs():
        model = DeepWalk(blocks.graph, walker=walker, **SMALL).fit()
        loaders = (model.loader(200, shuffle=False, num_workers=workers) for _ in range(2))
        return [torch.cat(batch, dim=1) for loader in loaders for batch in loader]

    batches = two_epochs()
    assert all(map(torch.equal, batches, two_epochs()))
    assert len({batch[:, 20:].numpy().tobytes() for batch in batches}) == 4


def test_spawned_workers_draw_the_walks_of_forked_ones(blocks, walker):
    def batches(method):
        model = DeepWalk(blocks.graph, 1024, walker=walker, walk_length=5, seed=0)
        loader = model.loader(200, num_workers=1, multiprocessing_context=method)
        assert len(pickle.dumps(loader.collate_fn)) < model().nbytes / 4
        return [torch.cat(batch, dim=1) for batch in loader]

    other = "spawn" if WINDOWS else "fork"
    assert torch.equal(torch.cat(batches("spawn")), torch.cat(batches(other)))


def test_bfloat16_tables_take_half_the_memory_and_find_the_communities(blocks):
    half, whole = (DeepWalk(blocks.graph, dtype=t, **SMALL) for t in ("bfloat16", "float32"))
    assert torch.equal(half(), whole().bfloat16())
    assert half.context.weight.nbytes == whole.context.weight.nbytes / 2
    assert accuracy(half, blocks) < 0.4
    assert accuracy(half.fit(), blocks) > 0.95
    assert half.loss(*half.sample([0])).dtype == torch.float32


@pytest.mark.parametrize(
    "options", [{}, {"embedding_dim": 37, "batch_size": 100}, {"dtype": "bfloat16"}]
)
def test_one_seed_gives_the_same_bytes_at_any_thread_count(blocks, walker, set_threads, options):
    results = set()
    for threads in (1, 2, 3):
        set_threads(threads)
        results.add(vectors(DeepWalk(blocks.graph, walker=walker, **SMALL | options).fit(2)))
        assert torch.get_num_threads() == threads
    assert len(results) == 1


def test_with_no_seed_torchs_generator_governs_and_a_reset_starts_a_new_run(blocks):
    torch.manual_seed(3)
    model = DeepWalk(blocks.graph, 8).fit()
    first = vectors(model)
    model.reset_parameters()
    assert vectors(model.fit()) != first
    torch.manual_seed(3)
    assert vectors(DeepWalk(blocks.graph, 8).fit()) == first


def test_with_a_seed_a_reset_repeats_the_run_and_no_global_generator_moves(blocks, walker):
    state = torch.get_rng_state()
    model = DeepWalk(blocks.graph, walker=walker, **SMALL).fit()
    first = vectors(model)
    model.reset_parameters()
    assert vectors(model.fit()) == first
    assert torch.equal(state, torch.get_rng_state())


def test_copies_and_state_dicts_go_on_as_the_original_does(blocks):
    model = DeepWalk(blocks.graph, 8, walks_per_node=1).fit(3)
    loaded = DeepWalk(blocks.graph, 8, walks_per_node=1)
    loaded.load_state_dict(model.state_dict())
    models = [model, loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    assert len({vectors(each.fit()) for each in models}) == 1
    assert model.epochs_trained == 4


@pytest.mark.parametrize("walks", [{"walks_per_node": 1, "lr": 0.1}, {}], ids=str)
def test_other_precisions_take_the_torch_step_to_the_same_result(blocks, walks):
    options = SMALL | walks
    double = DeepWalk(blocks.graph, **options).double().fit()
    single = DeepWalk(blocks.graph, **options).fit()
    torch.testing.assert_close(double().float(), single(), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        {"walk_length": 21},
        {"window_size": 4},
        {"walks_per_node": 9},
        {"num_negative_samples": 4},
        {"p": 2},
        {"q": 2},
        {"lr": 0.01},
        {"batch_size": 3},
        {"seed": 1},
        {"edge_weight": torch.tensor([1.0, 1, 5, 5])},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_option_changes_the_result(change):
    options = SMALL | {"walker": "native"}
    assert vectors(DeepWalk(PATH, **options).fit()) != vectors(
        DeepWalk(PATH, **options | change).fit()
    )


@pytest.mark.parametrize("boost", [1, 10])
@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(2000), nx.complete_graph(40), nx.path_graph(2), nx.DiGraph([(0, 1)])],
    ids=["star", "clique", "edge", "arrow"],
)
def test_extreme_graphs_give_finite_rows_and_zeros_for_isolated_nodes(graph, boost, walker):
    options = {"num_nodes": len(graph) + 3, "walker": walker, "seed": 0}
    edge_index = from_networkx(graph).edge_index + 1
    lr = boost * DeepWalk(edge_index, **options).settings.lr
    z = DeepWalk(edge_index, lr=lr, **options).fit(2)()
    assert z.shape == (len(graph) + 3, 128)
    assert z.abs().max() < 100
    assert z.any(dim=1).tolist() == [False, *[True] * len(graph), False, False]


def test_the_order_of_the_edges_does_not_count_and_the_input_is_not_changed(blocks):
    edge_index = blocks.graph.to_data().edge_index
    shuffled = edge_index[:, np.random.default_rng(0).permutation(edge_index.size(1))].int()
    kept = shuffled.clone()
    assert vectors(DeepWalk(shuffled, **SMALL).fit()) == vectors(
        DeepWalk(edge_index, **SMALL).fit()
    )
    assert torch.equal(shuffled, kept)


def test_forward_takes_a_batch():
    model = DeepWalk(PATH, 4)
    assert torch.equal(model(torch.tensor([2, 0])), model()[[2, 0]])
    assert repr(model) == "DeepWalk(3, 4)"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("edge_index", PATH.T),
        ("edge_index", PATH.float()),
        ("edge_index", -PATH),
        ("edge_index", PATH[:, :0]),
        ("edge_weight", torch.ones(3)),
        ("edge_weight", torch.tensor([1, 1, -1, 1])),
        ("edge_weight", torch.tensor([1, 1, torch.nan, 1])),
        ("num_nodes", 2),
        ("num_nodes", 2**31),
        ("embedding_dim", 0),
        ("embedding_dim", 10**12),
        ("walk_length", 1),
        ("walk_length", 10**6),
        ("window_size", 2.5),
        ("walks_per_node", True),
        ("num_negative_samples", 0),
        ("p", 0),
        ("p", 1e-320),
        ("q", float("inf")),
        ("lr", float("nan")),
        ("batch_size", -1),
        ("walker", "fast"),
        ("dtype", "float16"),
        ("sparse", "yes"),
        ("seed", -1),
    ],
)
def test_bad_arguments_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=rf"\b{name}\b"):
        DeepWalk(**{"edge_index": PATH, name: value})


def test_bad_calls_are_refused():
    model = DeepWalk(PATH)
    with pytest.raises(InputError, match="epochs"):
        model.fit(0)
    with pytest.raises(InputError, match="batch"):
        model.sample([3])
    with pytest.raises(InputError, match="neg_rw"):
        model.loss(PATH, PATH[:1])
    with pytest.raises(InputError, match="starts"):
        model.corpus(np.array([10**8]))
    model.embedding.weight.data = torch.zeros(3, 32)
    with pytest.raises(InputError, match=r"embedding\.weight must have the shape"):
        model.fit()


def test_a_graph_too_large_for_memory_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.core.memory.available_bytes", lambda: 10**9)
    with pytest.raises(InputError, match=r"would need [\d,.]+ GB"):
        DeepWalk(torch.tensor([[0], [2 * 10**9]]))


@pytest.mark.parametrize("dim", [8, 512])
def test_steps_shrink_with_the_fourth_root_of_the_dimension(blocks, dim):
    """Rows with the same scores but more columns, all zero, move alike once lr makes up for it."""
    usual, other = (
        DeepWalk(blocks.graph, d, walks_per_node=2, lr=0.2 * (d / 128) ** 0.25, seed=0)
        for d in (128, dim)
    )
    start = torch.randn(2, 400, 8, generator=torch.Generator().manual_seed(0)) / 10
    for model in (usual, other):
        for table, values in zip(model.tables[:2], start, strict=True):
            table.zero_()[:, :8] = values
        model.mark_changed()
        model.fit()
    assert (usual()[:, :8] - start[0]).norm() > start[0].norm()
    assert (other()[:, :8] - usual()[:, :8]).norm() < 1e-4 * usual().norm()
