import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, embed, infer, update
from pyg_deepwalk.evaluation import evaluate_links, split_edges

SHARP = {"smooth": 2, "whiten": True}
EDGES = st.dictionaries(
    st.frozensets(st.sampled_from("abcdefg"), min_size=2, max_size=2).map(sorted).map(tuple),
    st.integers(1, 4),
    min_size=1,
)


def weights_of(model):
    graph = model.model.graph
    weight = np.ones(graph.num_edges) if graph.weight is None else graph.weight
    edges = zip(graph.row, graph.col, weight, strict=True)
    return {(graph.ids[a], graph.ids[b]): w for a, b, w in edges}


def accuracy(old, new, y, nodes):
    classifier = LogisticRegression().fit(old.vectors, y[old.ids])
    return classifier.score(new.aligned(nodes), y[nodes])


@given(EDGES, EDGES, EDGES, st.sets(st.sampled_from("afgz")), st.booleans(), st.booleans())
def test_the_graph_equals_networkx(first, added, cut, dropped, directed, replace):
    def as_graph(weights):
        graph = nx.DiGraph() if directed else nx.Graph()
        graph.add_weighted_edges_from((*edge, w) for edge, w in weights.items())
        return graph

    added = {edge[::-1] if directed and w > 2 else edge: w for edge, w in added.items()}
    sums = {edge: w + (0 if replace else first.get(edge, 0)) for edge, w in added.items()}
    expected = as_graph(first | sums)
    expected.remove_edges_from(cut)
    expected.remove_nodes_from(dropped)
    assume(expected.edges)
    model = Embedder.of(as_graph(first), embedding_dim=4, seed=0).fit()
    how = {"remove_edges": as_graph(cut), "remove_nodes": dropped, "new_batch": True}
    new = update(model, as_graph(added), **how, repeats="replace" if replace else "add")
    listed = expected.to_directed().edges(data="weight")
    assert weights_of(new) == {(a, b): w for a, b, w in listed}
    vectors = new.embeddings()
    assert {n: bool(vectors[n].any()) for n in vectors} == {n: d > 0 for n, d in expected.degree}
    stayed = [node for node in model.model.graph.ids if node not in dropped]
    assert vectors.ids[: len(stayed)] == stayed


@pytest.mark.parametrize("options", [{}, SHARP, {"dtype": "bfloat16"}])
def test_an_old_classifier_keeps_working(blocks, grown, walker, options):
    model = Embedder.of(grown[0], embedding_dim=8, seed=0, walker=walker, **options).fit()
    old, y, new = model.embeddings(), blocks.labels.y, list(range(0, 400, 10))
    assert accuracy(old, infer(model, grown[1]), y, new) > 0.9
    assert accuracy(old, update(model, grown[1]).embeddings(), y, range(400)) > 0.95
    anew = embed(pd.concat(grown), embedding_dim=8, seed=1, **options)
    assert accuracy(old, anew, y, range(400)) < 0.8
    assert_array_equal(model.embeddings().vectors, old.vectors)


def test_a_rewired_node_moves_to_its_new_community(blocks, grown, model):
    y, old = blocks.labels.y.copy(), model.embeddings()
    friends = [node for node in old if y[node] != y[1] and y[node] == (y[1] + 1) % 4][:8]
    gone = grown[0][(grown[0] == 1).any(axis=1) & ~grown[0].isin(friends).any(axis=1)]
    new = update(model, pd.DataFrame({"source": 1, "target": friends}), remove_edges=gone)
    classifier = LogisticRegression().fit(old.vectors, y[old.ids])
    assert classifier.predict([old[1], new.embeddings()[1]]).tolist() == [y[1], y[friends[0]]]


def test_training_goes_where_the_graph_changed(small, edges):
    model = small("a b, b c, c a, x y, y z")
    old, new = model.embeddings(), update(model, edges("a n, b n"), retrain=False).embeddings()
    assert_array_equal(new.aligned(list("xyz")), old.aligned(list("xyz")))
    assert not np.array_equal(new["a"], old["a"])
    assert not np.allclose(new["n"], infer(model, edges("a n, b n"))["n"])


@pytest.mark.parametrize("options", [{}, SHARP, {"dtype": "bfloat16"}])
def test_freeze_keeps_old_vectors_through_saving(grown, tmp_path, options):
    old = embed(grown[0], embedding_dim=8, save_model=tmp_path / "a.pt", **options)
    new = update(tmp_path / "a.pt", grown[1], freeze=True, save_model=tmp_path / "b.pt")
    again = Embedder.load(tmp_path / "b.pt")
    for vectors in (new.embeddings(), again.embeddings(), Embeddings.load(tmp_path / "b.pt")):
        assert_array_equal(vectors.aligned(old.ids), old.vectors)
        assert vectors.vectors.any(axis=1).all()
    assert all(table.isfinite().all() for table in again.model.tables)
    thawed = update(again, pd.DataFrame({"source": [1, 2], "target": 999})).embeddings()
    assert not np.array_equal(thawed[1], old[1])


@pytest.mark.parametrize("options", [{}, {"weight": "count"}, {"directed": True}, SHARP])
def test_the_same_job_twice_changes_nothing(small, tmp_path, options):
    day, gone = tmp_path / "monday.csv", tmp_path / "gone.csv"
    day.write_text("source,target\na,b\na,x\nx,d\n")
    gone.write_bytes("\ufeffid\r\nd\r\n".encode())
    once = update(small("a b, b c, c d", **options), day, remove_nodes=gone)
    once.save(tmp_path / "once.pt")
    twice = update(tmp_path / "once.pt", day, remove_nodes=gone)
    assert twice.embeddings().ids == ["a", "b", "c", "x"]
    assert weights_of(twice) == weights_of(once)
    assert twice.metadata() == once.metadata()
    assert_array_equal(twice.vectors(), once.vectors())
    tuesday = update(twice, day, new_batch=True)
    assert weights_of(tuesday)["a", "b"] == (3 if "weight" in options else 1)


def test_a_bipartite_graph_keeps_its_kinds(tmp_path):
    (tmp_path / "first.csv").write_text("user,item,n\n1,1,2\n1,2,1\n2,2,1\n3,3,1\n")
    (tmp_path / "day.csv").write_text("n,item,user\n5,4,1\n")
    model = Embedder.of(tmp_path / "first.csv", bipartite=True, weight="n", embedding_dim=4).fit()
    new = update(model, tmp_path / "day.csv", remove_nodes=["user:3"])
    assert weights_of(new)["user:1", "item:4"] == 5
    assert "user:3" not in new.embeddings()
    assert not new.embeddings()["item:3"].any()
    with pytest.raises(InputError, match=r"may be .* Add its prefix"):
        update(model, remove_nodes=["2"])


def test_removed_edges_were_still_seen(blocks):
    split = split_edges(blocks.graph)
    held = np.concatenate([split.positives["validation"], split.positives["test"]], axis=1)
    model = Embedder(DeepWalk(blocks.graph, 8, seed=0).fit())
    cut = update(model, remove_edges=pd.DataFrame(held.T))
    assert cut.model.graph.fingerprint == split.train.fingerprint
    later = update(cut, pd.DataFrame(split.positives["train"][:, :1].T))
    for leaky in (cut, later):
        with pytest.raises(InputError, match="held-out edges"):
            evaluate_links(leaky.embeddings(), split)


def test_results_repeat_at_any_thread_count(grown, set_threads):
    results = []
    for threads in (1, 2):
        set_threads(threads)
        model = Embedder.of(grown[0], embedding_dim=8, seed=3, **SHARP).fit()
        results.append(update(model, grown[1]).vectors())
    assert_array_equal(*results)


def test_the_settings_stay_and_torch_is_left_alone(grown):
    model = Embedder.of(grown[0], embedding_dim=8).fit(3)
    state = torch.get_rng_state()
    new = update(model, grown[1])
    assert torch.equal(torch.get_rng_state(), state)
    assert new.model.settings == model.model.settings
    assert new.model.epochs_trained == 4


@pytest.mark.parametrize("step", ["torch.save", "pyg_deepwalk.embeddings.vectors.write_vectors"])
def test_a_failure_leaves_the_old_model_whole(model, grown, tmp_path, monkeypatch, step):
    def fail(_, file, *rest):
        getattr(file, "write", len)(b"half")
        raise KeyboardInterrupt

    path = tmp_path / "model.pt"
    model.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(step, fail)
    with pytest.raises(KeyboardInterrupt):
        update(path, grown[1], output=tmp_path / "all.npz", save_model=path)
    assert path.read_bytes() == before


def test_what_cannot_be_removed_is_reported(small, edges, caplog):
    new = update(small("a b, b c"), remove_edges=edges("c b, a c, a z"), remove_nodes=["q"])
    assert set(weights_of(new)) == {("a", "b"), ("b", "a")}
    assert "not removed: 2 edges" in caplog.text
    assert "not removed: 1 id ('q')" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to change"),
        ({"remove_nodes": ["b"]}, "would leave no edge"),
        ({"remove_nodes": 3}, "must be a list"),
        ({"remove_nodes": ["a"], "repeats": "max"}, "repeats must be"),
        ({"remove_nodes": ["a"], "freeze": "yes"}, "freeze must be"),
    ],
)
def test_mistakes(small, options, message):
    with pytest.raises(InputError, match=message):
        update(small("a b, b c"), **options)


@pytest.mark.parametrize("loaded", [False, True])
def test_of_two_updates_of_one_file_the_second_is_refused(
    small, edges, tmp_path, monkeypatch, loaded
):
    path, output = tmp_path / "model.pt", tmp_path / "all.npz"
    small("a b, b c").save(path)
    model = Embedder.load(path) if loaded else path

    def other_job(*args):
        monkeypatch.undo()
        update(path, edges("a x"), output=output, save_model=path)

    monkeypatch.setattr("pyg_deepwalk.embedder.updates.run.grow_features", other_job)
    with pytest.raises(InputError, match="Another job saved"):
        update(model, edges("a y"), output=output, save_model=path)
    assert Embeddings.load(path).ids == Embeddings.load(output).ids == [*"abcx"]
    again = update(path, edges("a y"), save_model=path)
    update(again, edges("a z"), save_model=path)
    assert Embeddings.load(path).ids == [*"abcxyz"]


def test_saving_an_update_later_loses_no_other_update(small, edges, tmp_path):
    path = tmp_path / "model.pt"
    small("a b, b c").save(path)
    first, second = update(path, edges("a x")), update(path, edges("a y"))
    first.save(path)
    first.save(path)
    with pytest.raises(InputError, match="Another job saved"):
        second.save(path)


@pytest.mark.parametrize("change", [update, infer])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("007 008, 008 100", "7 8"),
        ("007 008, 008 100", "7 100, 100 101, 101 102, 102 103"),
        ("7 8, 8 9", "007 008"),
        ("007 008, 008 100", "7.0 8.0"),
        ("sku-007 sku-008", "SKU7 SKU8"),
        ("Tea Pot, Pot Cup", "tea pot, pot Cup"),
    ],
)
def test_ids_in_another_spelling_are_refused(small, edges, change, first, later):
    with pytest.raises(InputError, match="differently from the model"):
        change(small(first), edges(later))


@pytest.mark.parametrize(
    ("first", "later"),
    [("007 7, 7 8", "08 7"), ("Apple pear", "apple pear"), ("1.5 2", "15 2, 1.05 2, -2 2")],
)
def test_similar_ids_can_still_be_new_nodes(small, edges, first, later):
    assert later.split()[0] in update(small(first), edges(later)).embeddings()
