from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pyg_deepwalk import Embedder, embed_seeds
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import evaluate_links, split_edges
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.links import scores as link_scores
from pyg_deepwalk.links.structure import Structure


def adjacency_vectors(graph):
    """Vectors whose dot product is high for exactly the edges that they have seen."""
    values, vectors = np.linalg.eigh(graph.to_scipy().toarray())
    return vectors[:, -64:] * np.sqrt(values[-64:])


def test_good_vectors_find_edges_and_random_ones_do_not(blocks):
    graph, labels, _ = blocks
    x = np.eye(3)[labels.y] + np.random.default_rng(0).normal(0, 0.05, (450, 3))
    scores = evaluate_links(x, split_edges(graph, test=0.3)).scores
    for name in ("dot", "cosine", "hadamard", "l1", "l2"):
        assert scores[f"{name}/auc"] > 0.78
    for name in ("average", "random_dot", "random_cosine", "random_hadamard"):
        assert scores[f"{name}/auc"] == pytest.approx(0.5, abs=0.05)


def test_a_random_graph_is_at_chance_unless_the_edges_leak():
    graph = planted_partition(500, 6000, num_blocks=1).graph
    split = split_edges(graph)
    for row in evaluate_links(adjacency_vectors(split.train), split).rows:
        assert row.mean["auc"] == pytest.approx(0.5, abs=0.06), row.name
    assert evaluate_links(adjacency_vectors(graph), split, scores="dot").scores["dot/auc"] > 0.8


@pytest.mark.parametrize("name", link_scores.HEURISTICS)
def test_heuristics_agree_with_networkx(from_networkx, name):
    club = nx.karate_club_graph()
    pairs = list(nx.non_edges(club))
    expected = {
        "common_neighbors": [len(set(nx.common_neighbors(club, *pair))) for pair in pairs],
        "adamic_adar": [score for *_, score in nx.adamic_adar_index(club, pairs)],
        "preferential_attachment": [score for *_, score in nx.preferential_attachment(club, pairs)],
    }
    found = link_scores.heuristic_scores(name, Structure(from_networkx(club)), np.array(pairs).T)
    assert found == pytest.approx(expected[name])


def test_validation_never_looks_at_the_test_pairs(blocks):
    graph, _, x = blocks
    split = split_edges(graph)
    blind = replace(
        split,
        positives=split.positives | {"test": None},
        negatives=split.negatives | {"test": None},
    )
    scores = [evaluate_links(x, s, part="validation").scores for s in (split, blind)]
    assert scores[0] == scores[1] != evaluate_links(x, split).scores


def test_the_report_says_when_there_are_too_few_non_edges_for_hits(blocks):
    graph, _, x = blocks
    for test, warned in ((0.005, True), (0.1, False)):
        report = evaluate_links(x, split_edges(graph, test=test), scores="dot", baselines=[])
        assert ("any score gets 1 in Hits@100" in str(report)) == warned


def test_the_report_says_when_a_baseline_wins(blocks):
    graph, labels, _ = blocks
    split, options = split_edges(graph), {"scores": "dot", "baselines": "adamic_adar"}
    assert "adamic_adar beats the vectors in auc" in str(
        evaluate_links(np.ones((450, 2)), split, **options)
    )
    assert "in auc" not in str(evaluate_links(np.eye(3)[labels.y], split, **options))


def test_vectors_that_may_have_seen_held_out_edges_are_refused(blocks):
    graph, _, x = blocks
    split = split_edges(graph)

    def score(trained_on):
        vectors = Embeddings(graph.ids, x, {"graph": trained_on.fingerprint})
        return evaluate_links(vectors, split, scores="dot", baselines=())

    with pytest.raises(InputError, match="the whole graph"):
        score(graph)
    with pytest.raises(InputError, match="another split"):
        score(split_edges(graph, seed=1).train)
    assert "do not name their graph" not in str(score(split.train))
    assert "do not name their graph" in str(evaluate_links(x, split, scores="dot"))


def test_bad_input_is_refused_by_name(blocks):
    graph, _, x = blocks
    split = split_edges(graph, validation=0)
    with pytest.raises(InputError, match="no validation edges"):
        evaluate_links(x, split, part="validation")
    with pytest.raises(InputError, match=r"each of the 450 ids.*449"):
        evaluate_links(x[1:], split)
    with pytest.raises(InputError, match="1 of 450 ids have no vector"):
        evaluate_links(Embeddings(range(1, 450), x[1:]), split)
    with pytest.raises(InputError, match="must be an EdgeSplit"):
        evaluate_links(x, graph)


def test_several_trainings_give_one_run_each(blocks):
    graph, _, x = blocks
    split, xs, how = split_edges(graph), [x, x[::-1]], {"scores": "dot", "baselines": "random"}
    report = evaluate_links(lambda _: Trainings(xs), split, **how)
    alone = [evaluate_links(one, split, **how).scores["dot/auc"] for one in xs]
    assert report.rows[0].runs["auc"] == alone
    assert "over 2 trainings" in str(report)
    leaking = Embeddings(graph.ids, x, {"graph": graph.fingerprint})
    with pytest.raises(InputError, match="the whole graph"):
        evaluate_links(Trainings([x, leaking]), split)


@pytest.mark.parametrize("forest", [True, False])
def test_the_report_tells_of_the_forest_and_of_isolated_nodes(forest):
    whole = nx.gnm_random_graph(300, 450, seed=0)
    split = split_edges(whole, forest=forest)
    held = [*split.positives["test"].T.tolist(), *split.positives["validation"].T.tolist()]
    whole.remove_edges_from(held)
    assert split.train.num_edges == 2 * whole.number_of_edges()
    touching = sum(0 in (whole.degree[a], whole.degree[b]) for a, b in held[:45])
    assert (touching == 0) == forest
    report = str(evaluate_links(np.ones((300, 2)), split, scores="dot", baselines=()))
    assert f"keeps {'a' if forest else 'no'} spanning forest" in report
    assert f"- {touching} of the 45 test edges" in report


SMALL = {"embedding_dim": 16, "walks_per_node": 4}


def test_a_model_is_scored_by_its_own_score_and_vectors_by_the_rows_that_apply(blocks):
    split = split_edges(blocks[0])
    model = Embedder.of(split.train, seed=0, **SMALL).fit()
    pairs = np.hstack([split.positives["test"], split.negatives["test"]]).T
    own = roc_auc_score(np.arange(len(pairs)) < len(pairs) / 2, model.score(pairs, score="link"))
    scores = evaluate_links(model, split).scores
    assert scores["link/auc"] == own
    assert scores["blend/auc"] > max(scores[f"{name}/auc"] for name in link_scores.HEURISTICS)
    seeds = evaluate_links(embed_seeds(split.train, 2, **SMALL), split, scores="link", baselines=())
    assert seeds.rows[0].runs["auc"][0] == own != seeds.rows[0].runs["auc"][1]
    rows = [row.name for row in evaluate_links(model.embeddings(), split, baselines=()).rows]
    assert rows == ["blend", *link_scores.VECTOR_SCORES]
    with pytest.raises(InputError, match="input and context tables"):
        evaluate_links(model.embeddings(), split, scores="link")


def test_a_models_tables_are_matched_by_id(blocks):
    split = split_edges(blocks[0])
    z, how = Embedder.of(split.train, seed=0, **SMALL).fit().with_tables(), {"baselines": ()}
    tables = type(z.tables)(*(table[::-1] for table in z.tables))
    turned = type(z)(
        replace(split.train, ids=z.ids[::-1]), z.vectors[::-1], z.metadata, tables, z.retrain
    )
    assert evaluate_links(turned, split, **how).scores == evaluate_links(z, split, **how).scores


@pytest.mark.parametrize("part", ["validation", "test"])
def test_on_a_random_graph_the_blend_knows_only_the_degrees(part):
    degrees = 5 * np.random.default_rng(0).lognormal(0.7, 0.8, 1500)
    split = split_edges(nx.expected_degree_graph(degrees, seed=0, selfloops=False), validation=0.1)
    model = Embedder.of(split.train, seed=0, **SMALL).fit()
    scores = evaluate_links(model, split, scores="blend", part=part).scores
    assert (degrees_alone := scores["preferential_attachment/auc"]) > 0.7
    assert scores["blend/auc"] == pytest.approx(degrees_alone, abs=0.015)


def test_no_validation_pair_is_scored_by_a_blend_that_saw_it(blocks):
    split = split_edges(blocks[0], validation=0.02)
    pairs = np.hstack([split.positives["validation"], split.negatives["validation"]])
    noise = np.random.default_rng(0).normal(size=(450, 450, 15))

    examples = [(side, noise[side[0], side[1]]) for side in np.split(pairs, 2, axis=1)]

    def auc(folds):
        scores = link_scores.blend_scores(lambda p: noise[p[0], p[1]], examples, folds, pairs)
        return roc_auc_score(np.arange(len(scores)) < len(scores) / 2, scores)

    assert auc(5) < 0.65
    assert auc(1) > 0.85


def test_without_validation_edges_there_is_no_blend(blocks):
    graph, _, x = blocks
    split = split_edges(graph, validation=0)
    report = evaluate_links(x, split)
    assert not [row for row in report.rows if "blend" in row.name]
    assert "A blend needs at least 30 validation edges" in str(report)
    with pytest.raises(InputError, match="or leave blend out"):
        evaluate_links(x, split, scores=["dot", "blend"])
