import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import SVC
from torch_geometric.datasets import KarateClub

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation import compare, evaluate
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.experiments.options import SweepOptions
from pyg_deepwalk.experiments.sweeps.tasks import node_task
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.options import Scoring
from pyg_deepwalk.lightning.scoring import score
from pyg_deepwalk.readers import read_features, read_labels
from pyg_deepwalk.readers.source import load_source

ORDER = np.random.default_rng(0).permutation(450)
PARTS = {"train": np.sort(ORDER[:40]), "valid": ORDER[40:200], "test": ORDER[200:400]}
LOGISTIC = {"classifiers": "logistic"}


def mask(rows):
    return torch.tensor(np.isin(np.arange(450), rows))


@pytest.fixture
def case(blocks):
    """A ``Data`` with masks, and vectors weak enough that the split and C matter."""
    graph, labels, x = blocks
    masks = dict(zip(("train_mask", "val_mask", "test_mask"), PARTS.values(), strict=True))
    data = graph.to_data().update({name: mask(rows) for name, rows in masks.items()})
    data.y = torch.tensor(labels.y)
    return data, labels.y, (x + 3 * np.random.default_rng(1).normal(size=x.shape)).astype("f")


@pytest.mark.parametrize(("name", "model"), [("logistic", LogisticRegression), ("svm", SVC)])
def test_scores_equal_scikit_learns_at_a_c_that_validation_prefers(case, name, model):
    data, y, x = case
    report = evaluate(x, data, classifiers=name)
    (choice,) = report.settings["chosen"][name]
    c = float(choice.removeprefix("unit rows C="))

    def accuracy(c, part):
        x_train, y_train = normalize(x[PARTS["train"]]), y[PARTS["train"]]
        # Weighting every node by C is the same as C, whose name depends on scikit-learn's version.
        fitted = model().fit(x_train, y_train, sample_weight=np.full(len(y_train), c))
        return fitted.score(normalize(x[PARTS[part]]), y[PARTS[part]])

    assert report.rows[0].runs["accuracy"] == [accuracy(c, "test")]
    assert accuracy(c, "valid") >= max(accuracy(10.0, "valid"), accuracy(1.0, "valid"))
    assert "40 training, 160 validation and 200 test nodes" in str(report)


def test_the_penalty_weakens_where_the_signal_is_faint():
    rng = np.random.default_rng(0)
    y = (rng.random(400) < 0.25).astype(int)
    x = np.column_stack([np.ones(400), 0.1 * y + rng.normal(0, 0.02, 400)])
    report = evaluate(x, y, repeats=1, **LOGISTIC)
    assert report.settings["chosen"]["logistic"] in (["unit rows C=100"], ["unit rows C=1000"])
    assert report.scores["logistic/accuracy"] > 0.95


def test_with_many_labels_validation_chooses_the_scaling():
    rng = np.random.default_rng(0)
    y, noise = np.arange(1500) % 2, rng.normal(size=(1500, 2))
    by_length = (1 + y[:, None]) * (10 + noise)
    by_angle = (noise + 4 * y[:, None] * [1, 0] + [0, 9]) * np.exp(4 * rng.normal(size=(1500, 1)))
    for x, scaling in [(by_length, "standardised"), (by_angle, "unit rows")]:
        report = evaluate(x, y, repeats=1, **LOGISTIC)
        assert report.settings["chosen"]["logistic"][0].startswith(scaling)
        assert report.scores["logistic/accuracy"] > 0.9


def test_every_way_to_give_a_split_scores_alike(case, tmp_path):
    data, y, x = case
    frame = pd.DataFrame({"id": range(450), "split": "", "topic": y})
    for part, rows in PARTS.items():
        frame.loc[rows, "split"] = part
    frame[::-1].to_csv(path := tmp_path / "labels.csv", index=False)
    expected = evaluate(x, data, **LOGISTIC).scores
    for report in (
        evaluate(x, data.y, graph=data, **LOGISTIC),
        evaluate(x, graph=load_source(data), **LOGISTIC),
        evaluate(x, graph=load_source(data, labels=dict(enumerate(y))), **LOGISTIC),
        evaluate(x, dict(enumerate(y)), graph=data, **LOGISTIC),
        evaluate(x, y, split={k: torch.tensor(v) for k, v in PARTS.items()}, **LOGISTIC),
        evaluate(x, Labels(y, split=[PARTS]), **LOGISTIC),
        evaluate(x, path, **LOGISTIC),
    ):
        assert (report.scores, report.settings["split"]) == (expected, "given")
    scores = compare(data, vectors={"logistic": x}, baselines="Majority").scores
    assert expected.items() <= scores.items()
    assert read_features(path, range(450)).tolist() == y[:, None].tolist()


def test_a_split_column_can_be_named_or_ignored_and_is_checked():
    frame = pd.DataFrame({"id": [*"abc"], "use": ["Train", "test", None], "topic": [*"xyx"]})
    (split,) = read_labels(frame, [*"cba"], split_column="use").split
    assert {part: rows.tolist() for part, rows in split.items()} == {"train": [2], "test": [1]}
    frame = frame.rename(columns={"use": "split"}).fillna("tset")
    assert read_labels(frame, [*"abc"], split_column="").split is None
    with pytest.raises(InputError, match=r"tset.* is not part"):
        read_labels(frame, [*"abc"])


@pytest.mark.parametrize("options", [{"split": "random"}, {"folds": 2}, {"shares": [0.5]}])
def test_random_splits_remain_on_request(case, options):
    data, y, x = case
    report = evaluate(x, data, repeats=1, **options, **LOGISTIC)
    assert report.scores == evaluate(x, y, repeats=1, **options, **LOGISTIC).scores
    assert report.settings["split"] == "random"
    assert "not on the given split" in str(report)


@pytest.mark.parametrize("parts", [("train", "valid", "test"), ("train", "test")])
def test_changing_the_test_labels_changes_no_choice(case, parts):
    _, y, x = case
    changed = np.where(mask(PARTS["test"]), (y + 1) % 3, y)
    options = {"split": {part: PARTS[part] for part in parts}, "classifiers": ["logistic", "svm"]}
    real, other = (evaluate(x, labels, **options) for labels in (y, changed))
    assert real.settings["chosen"] == other.settings["chosen"]
    guesses = [report.tables["logistic/confusion"].sum().tolist() for report in (real, other)]
    assert guesses[0] == guesses[1]
    assert real.scores["logistic/accuracy"] > other.scores["logistic/accuracy"] + 0.2


@pytest.mark.parametrize("parts", ["train", "valid", "test", "train valid", "valid test"])
def test_missing_parts_come_from_the_other_nodes(blocks, parts):
    split = {part: PARTS[part] for part in parts.split()}
    ((train, test, _, validation),) = Protocol(split=split).splits(blocks[1])[None]
    found = {"train": train, "test": test, "valid": [] if validation is None else validation}
    assert sorted(np.concatenate(list(found.values()))) == list(range(450))
    assert all(set(found[part]) == set(rows) for part, rows in split.items())


def test_a_sweep_keeps_to_the_splits_that_hide_its_test_nodes(case):
    data, y, x = case
    data.train_mask = torch.stack([data.train_mask, data.val_mask], dim=1)
    data.val_mask = data.train_mask.flip(1)
    swapped = PARTS | {"train": PARTS["valid"], "valid": PARTS["train"]}
    each = [evaluate(x, y, split=split, **LOGISTIC).rows[0].mean for split in (PARTS, swapped)]

    def runs(part):
        task = node_task(load_source(data), SweepOptions(), search=False)
        return task.score(x, part).rows[0].runs["accuracy"]

    assert runs("test") == [mean["accuracy"] for mean in each]
    data.val_mask[:, 1], data.test_mask = data.test_mask, mask(PARTS["test"]).repeat(2, 1).T
    data.test_mask[:, 1] = mask(PARTS["train"])
    assert len(evaluate(x, data, **LOGISTIC).rows[0].runs["accuracy"]) == 2
    assert runs("test") == [each[0]["accuracy"]]
    before = runs("validation")
    data.y[PARTS["test"]] = 0
    assert runs("validation") == before


def test_lightning_scores_the_masks_once_whatever_its_repeats(case):
    data, _, x = case
    for part in ("validation", "test"):
        (report,) = score(x, GraphDataModule(data), part, Scoring(["logistic"], 5))
        assert report.rows == evaluate(x, data, part=part, **LOGISTIC).rows


def test_the_spread_of_trainings_is_over_their_means(case):
    data, y, x = case
    sets, how = [x, x[:, 1:], x[:, 2:]], {"split": "random", "repeats": 2}
    means = [evaluate(z, y, **how, **LOGISTIC).scores["logistic/accuracy"] for z in sets]
    trainings = Trainings(sets, [1, 2, 3])
    compared = compare(data, vectors={"mine": lambda _: trainings}, baselines="none", **how)
    for report in (evaluate(trainings, y, **how, **LOGISTIC), compared):
        assert report.rows[0].runs["accuracy"] == pytest.approx(means)
        assert "over 3 trainings" in str(report)
    assert compared.rows[0].runs["embed_seconds"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": {"train": [0, 1], "test": [1, 2]}}, "row 1 in train and test"),
        ({"split": {"train": [0, 450]}}, "has row 450"),
        ({"split": {"train": [True, False]}}, "mask of the 450 nodes"),
        ({"split": {"train": [0, 1], "tset": [2]}}, "the part 'tset'"),
        ({"split": {"train": np.zeros((450, 2)), "test": np.ones((450, 3))}}, "columns"),
        ({"split": {"train": [0, 1], "test": []}}, "each side needs two"),
        ({"split": PARTS, "folds": 2}, "draw random splits"),
        ({"split": "given"}, "No split is given"),
        ({"split": "public"}, "split must be"),
        ({"split": [0, 1]}, "split must be"),
    ],
)
def test_a_bad_split_is_refused(blocks, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(blocks[2], blocks[1], **options)


def test_a_dataset_gives_its_labels_and_masks_beside_another_graph():
    club, x = KarateClub(), np.random.default_rng(0).normal(size=(34, 4))
    other = club[0].update({"y": club[0].y.flip(0), "train_mask": ~club[0].train_mask})
    expected = evaluate(x, club, **LOGISTIC).scores
    assert evaluate(x, club, graph=other, **LOGISTIC).scores == expected
    assert evaluate(x, graph=other, **LOGISTIC).scores != expected


def test_parts_may_list_their_nodes_by_type_as_ogbn_mag_does():
    from torch_geometric.data import HeteroData

    rows, data = torch.arange(60), HeteroData()
    data["author"].num_nodes, data["paper"].num_nodes, data["paper"].y = 7, 60, rows[:, None] % 3
    data["author", "writes", "paper"].edge_index = torch.stack([rows % 7, rows])
    flat = {"train": rows[:30], "valid": rows[30:40], "test": rows[40:]}
    nested = {part: {"paper": nodes} for part, nodes in flat.items()}
    x, how = np.random.default_rng(0).normal(size=(67, 4)), {"classifiers": "knn"}
    expected = evaluate(x[7:], data["paper"].y, split=flat, **how).scores
    assert evaluate(x[7:], data["paper"].y, split=nested, **how).scores == expected
    assert evaluate(x, graph=data, split=nested, **how).scores == expected
    with pytest.raises(InputError, match="node type 'field'"):
        evaluate(x, graph=data, split={"train": {"field": rows}}, **how)
