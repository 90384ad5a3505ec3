"""Which files the commands write and keep, and which model they export."""

import json
import os
import re
import shutil
import signal
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from lightning.pytorch import Trainer
from platforms import WINDOWS

from pyg_deepwalk import Embedder, Embeddings, InputError, embed, recommend_all, update
from pyg_deepwalk.cli import main
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk
from pyg_deepwalk.lightning.callbacks import LatestCheckpoint
from pyg_deepwalk.lightning.options import DataOptions, Scoring
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers import ReadOptions
from pyg_deepwalk.skipgram.cpu.step import CpuStep

SMALL = {"embedding_dim": 8, "walk_length": 10, "walks_per_node": 2}
FIT = ["fit", "--data.graph=edges.csv", *(f"--model.{k}={v}" for k, v in SMALL.items())]
RELEASED = Path(__file__).parents[1] / "fixtures" / "checkpoint_v1.ckpt"
RUN = "--checkpoint.dirpath=run"
SHOP = "--data.graph=copurchase"  # It has enough edges to learn a ranking from.


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, blocks):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    edges = (f"n{a},n{b}\n" for a, b in zip(blocks.graph.row, blocks.graph.col, strict=True))
    Path("edges.csv").write_text("source,target\n" + "".join(edges))
    labels = (f"n{i},kind {y}\n" for i, y in enumerate(blocks.labels.y))
    Path("labels.csv").write_text("id,sort\n" + "".join(labels))


def vectors(path):
    return Embeddings.load(path).vectors


def seeds(folder):
    paths = Path(folder).iterdir()
    return {path.name: Embeddings.load(path).metadata["settings"]["seed"] for path in paths}


def printed(capsys):
    return re.findall(r"^Checkpoint: (.*)", capsys.readouterr().err, re.MULTILINE)[-1]


def test_an_output_replaces_no_file_that_the_command_or_its_checkpoint_names():
    Path("sizes.csv").write_text("id,size\n" + "".join(f"n{i},{i % 7}\n" for i in range(400)))
    Path("options.txt").write_text("seed_everything: 0\n")
    files = {"graph": "edges.csv", "labels": "~/labels.csv", "features": "sizes.csv"}
    main([*FIT, RUN, *(f"--data.{name}={path}" for name, path in files.items())])
    link = os.link if WINDOWS else os.symlink  # There a symbolic link needs special rights.
    link("run/last.ckpt", "link.npz")
    shutil.copy("edges.csv", "copy.csv")
    given = ["--ckpt_path=~/run/last.ckpt", "--config=~/options.txt", "--data.graph=copy.csv"]
    outputs = ["~/edges.csv", "labels.csv", "sizes.csv", "link.npz", "options.txt", "copy.csv"]
    for command, output in [("fit", "edges.csv"), *(("predict", name) for name in outputs)]:
        before = Path(output).expanduser().read_bytes()
        with pytest.raises(SystemExit, match="also an input"):
            main([command, *given, f"--output={output}"])
        assert Path(output).expanduser().read_bytes() == before


def test_a_tilde_is_the_home_folder_in_every_path():
    main([*FIT, "--trainer.default_root_dir=~/logs", "--data.labels=labels.csv"])
    path = "~/logs/lightning_logs/version_0/checkpoints/last.ckpt"
    main(["predict", f"--ckpt_path={path}", "--output=~/z.npz"])
    main(["fit", f"--ckpt_path={path}", "--output=~/y.npz"])
    assert np.array_equal(vectors("z.npz"), vectors("y.npz"))
    assert not Path("~").exists()


@pytest.mark.parametrize(
    ("flag", "folder"), [(RUN, "run"), ("--trainer.logger=false", "checkpoints")]
)
def test_a_second_run_keeps_the_files_of_the_first(capsys, flag, folder):
    Path("config.yaml").write_text("The user's own.")
    for seed in range(3):
        main([*FIT, flag, f"--model.seed={seed}", "--checkpoint.every_seconds=1e-6"])
    assert seeds(folder) == {"last.ckpt": 0, "last-v1.ckpt": 1, "last-v2.ckpt": 2}
    assert Path(printed(capsys)).name == "last-v2.ckpt"
    assert Path("config.yaml").read_text() == "The user's own."


def test_a_resume_writes_the_file_that_it_came_from_and_no_other(monkeypatch):
    main([*FIT, RUN, "--model.seed=1", "--model.epochs=3", "--trainer.max_steps=1"])
    Path("run/last.ckpt").rename("copy.ckpt")  # It still names run/last.ckpt as its path.
    main([*FIT, RUN])
    first = Path("run/last.ckpt").read_bytes()
    main(["fit", RUN, "--ckpt_path=copy.ckpt", "--trainer.max_steps=2"])
    main(["fit", RUN, "--ckpt_path=~/run/../run/last-v1.ckpt"])
    whole = embed("edges.csv", epochs=3, seed=1, **SMALL)
    assert np.array_equal(vectors("run/last-v1.ckpt"), whole.vectors)
    train, steps = CpuStep.__call__, iter(range(9))

    def interrupted(*args):
        if next(steps):
            raise KeyboardInterrupt
        train(*args)

    monkeypatch.setattr(CpuStep, "__call__", interrupted)
    with pytest.raises(SystemExit, match="130"):
        main([*FIT, RUN, "--model.seed=2", "--model.epochs=3"])
    assert seeds("run") == {"last.ckpt": 0, "last-v1.ckpt": 1, "last-v2.ckpt": 2}
    assert Path("run/last.ckpt").read_bytes() == first


def test_trainers_that_share_a_callback_or_save_at_the_same_time_lose_nothing(monkeypatch):
    def fit(seed, callback):
        trainer = Trainer(accelerator="cpu", logger=False, callbacks=[callback])
        trainer.fit(LitDeepWalk(seed=seed, **SMALL), datamodule=GraphDataModule("edges.csv"))

    def overtaken(*args):
        monkeypatch.setattr(torch, "save", write)
        fit(1, LatestCheckpoint("run"))
        write(*args)

    write, shared = torch.save, LatestCheckpoint("run")
    monkeypatch.setattr(torch, "save", overtaken)
    fit(0, shared)
    fit(2, shared)
    assert seeds("run") == {"last.ckpt": 0, "last-v1.ckpt": 1, "last-v2.ckpt": 2}


@pytest.mark.parametrize("monitored", [True, False])
def test_the_printed_checkpoint_is_the_model_that_is_exported_and_tested(capsys, monitored):
    # The first model has the highest loss, so this monitor never chooses the last one.
    kinds = [{"every_n_train_steps": 2}] + [{"monitor": "train/loss", "mode": "max"}] * monitored
    callbacks = [{"class_path": "ModelCheckpoint", "init_args": kind} for kind in kinds]
    scoring = ["--data.labels=labels.csv", "--model.classifiers=[logistic]", "--model.repeats=1"]
    options = [f"--trainer.callbacks={json.dumps(callbacks)}", "--model.epochs=5", *scoring]
    main([*FIT, *options, "--then_test=true", "--output=z.npz"])
    path = printed(capsys)
    assert np.array_equal(vectors("z.npz"), vectors(path))
    last = vectors("lightning_logs/version_0/checkpoints/last.ckpt")
    assert np.array_equal(vectors("z.npz"), last) != monitored
    main(["test", f"--ckpt_path={path}"])
    reports = [json.loads(p.read_text()) for p in Path().glob("lightning_logs/*/test-*.json")]
    assert reports[0]["rows"][0]["mean"] == reports[1]["rows"][0]["mean"]


def test_a_finished_run_scores_and_recommends_as_the_model_of_embed(caplog):
    embed("copurchase", seed=0, save_model="embed.pt", **SMALL)
    main([*FIT, SHOP, RUN])
    module = LitDeepWalk(seed=0, **SMALL)
    trainer = Trainer(accelerator="cpu", logger=False, max_epochs=1)
    trainer.fit(module, datamodule=GraphDataModule("copurchase"))
    Embedder.load("run/last.ckpt").save("saved.pt")
    pairs, expected = [("sku-0000", f"sku-{i:04}") for i in range(1, 50)], Embedder.load("embed.pt")
    for path in ("run/last.ckpt", "saved.pt", trainer.checkpoint_callback.best_model_path):
        model = Embedder.load(path)
        assert np.array_equal(model.score(pairs), expected.score(pairs))
        assert model.recommend("sku-0000") == expected.recommend("sku-0000")
    assert "fit_ranking" not in caplog.text
    main([*FIT, SHOP, "--checkpoint.dirpath=plain", "--model.ranking=false"])
    assert not np.allclose(Embedder.load("plain/last.ckpt").score(pairs), expected.score(pairs))
    assert "fit_ranking()" in caplog.text


def test_an_unfinished_run_says_that_it_lacks_its_ranking_and_can_get_one(caplog):
    main([*FIT, SHOP, RUN, "--model.epochs=2", "--trainer.max_steps=1"])
    model, pairs = Embedder.load("run/last.ckpt"), [("sku-0000", "sku-0001")]
    weak = model.score(pairs)
    assert "fit_ranking()" in caplog.text
    assert model.fit_ranking().score(pairs) != weak


def test_a_checkpoint_of_format_2_resumes_to_the_vectors_of_its_release():
    """The release trained 1 of 3 steps on this log, and then all 3 for the vectors."""
    rows = (f"c{i % 7},p{i % 11},2024-01-{1 + i % 28:02}\n" for i in range(60))
    Path("log.csv").write_text("customer,product,date\n" + "".join(rows))
    path = RELEASED.with_name("checkpoint_v2.ckpt")
    main(["fit", f"--ckpt_path={path}", "--data.graph=log.csv", "--output=z.npz"])
    expected = vectors(RELEASED.with_name("checkpoint_v2_finished.npz"))
    np.testing.assert_allclose(vectors("z.npz"), expected, atol=1e-3)
    assert not np.allclose(vectors(path), expected, atol=1e-2)


def test_a_failure_of_the_second_training_leaves_the_trained_checkpoint(monkeypatch):
    expected = embed("copurchase", seed=0, **SMALL)
    monkeypatch.setattr(Embedder, "fit_ranking", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(SystemExit, match="130"):
        main([*FIT, SHOP, RUN])
    assert np.array_equal(vectors("run/last.ckpt"), expected.vectors)


@pytest.mark.parametrize("stopped", [True, False])
def test_a_run_that_a_callback_stops_says_that_it_is_unfinished(caplog, stopped):
    stop = {"monitor": "train/loss", "patience": 1 if stopped else 9, "min_delta": 99}
    callbacks = json.dumps([{"class_path": "EarlyStopping", "init_args": stop}])
    scoring = ["--data.labels=labels.csv", "--model.classifiers=[logistic]"]
    main([*FIT, *scoring, "--model.epochs=4", f"--trainer.callbacks={callbacks}", "--output=z.npz"])
    assert ("The run is unfinished: 2 of 4 steps" in caplog.text) == stopped
    record = Embeddings.load("z.npz").metadata.get("unfinished")
    assert record == ({"steps": 2, "planned_steps": 4} if stopped else None)
    (checkpoint,) = Path().rglob("last.ckpt")
    Embedder.load(checkpoint).save("model.pt", ranking=False)
    for path in (checkpoint, "model.pt"):
        assert Embeddings.load(path).metadata.get("unfinished") == record
    assert "unfinished" not in Embedder.load("model.pt").fit().metadata()


def test_a_released_checkpoint_resumes_with_the_arguments_that_began_its_run():
    Path("ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    module = LitDeepWalk(2, embedding_dim=4, walker="native")
    trainer = Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.fit(module, datamodule=GraphDataModule("ring.csv"), ckpt_path=RELEASED)
    main(["fit", f"--ckpt_path={RELEASED}", "--output=z.npz"])
    assert module.model.epochs_trained == 2
    assert np.array_equal(module.embeddings().vectors, vectors("z.npz"))


def test_lightnings_own_loader_opens_a_released_checkpoint():
    stored = torch.load(RELEASED, weights_only=True)["state_dict"]["model.embedding.weight"]
    assert torch.equal(LitDeepWalk.load_from_checkpoint(RELEASED)(), stored)


def test_an_option_that_is_newer_than_a_checkpoint_takes_its_default():
    """To a released checkpoint, a new option is one that it does not store."""
    checkpoint = torch.load(RELEASED, weights_only=True)
    header, defaults = checkpoint["pyg_deepwalk"], {}
    for kind in (Scoring, Settings, Sharpening, DataOptions, ReadOptions):
        defaults |= asdict(kind())
    parts = [header[name] for name in ("requested", "settings", "sharpening")]
    for part in (checkpoint["hyper_parameters"], header["run"]["data"], *parts):
        for name in [name for name in part if part[name] == defaults.get(name, ...)]:
            del part[name]
    assert not {"window_size", "smooth", "repeats"} & set(checkpoint["hyper_parameters"])
    torch.save(checkpoint, "older.ckpt")
    Path("ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    for command in ("predict", "fit"):
        for path, output in ((RELEASED, "a.npz"), ("older.ckpt", "b.npz")):
            main([command, f"--ckpt_path={path}", f"--output={output}"])
        assert np.array_equal(vectors("a.npz"), vectors("b.npz"))
        with pytest.raises(SystemExit, match="window_size=5, not 3"):
            main([command, "--ckpt_path=older.ckpt", "--model.window_size=3", "--output=c.npz"])
    with pytest.raises(SystemExit, match="nothing to score"):  # It got as far as the labels.
        main(["test", "--ckpt_path=older.ckpt"])


def test_held_out_edges_are_part_of_the_graph_for_recommend_and_update(blocks):
    main([*FIT, RUN, "--data.link_prediction=true"])
    Embedder.load("run/last.ckpt").save("model.pt")
    graph = blocks.graph
    edges = {(f"n{a}", f"n{b}") for a, b in zip(graph.row, graph.col, strict=True)}
    listed = {(a, b.id) for a, matches in recommend_all("model.pt", 50) for b in matches}
    assert listed.isdisjoint(edges)
    new = update("model.pt", pd.DataFrame([["n0", "x"]]))
    graph, ids = new.model.graph, new.model.graph.ids
    found = {(ids[a], ids[b]) for a, b in zip(graph.row, graph.col, strict=True)}
    assert found == edges | {("n0", "x"), ("x", "n0")}

    checkpoint = torch.load(RELEASED)  # Format 1 did not keep those edges.
    checkpoint["pyg_deepwalk"]["run"]["data"]["link_prediction"] = True
    torch.save(checkpoint, "old.ckpt")
    Embedder.load("old.ckpt").save("old.pt")
    for call in (lambda: recommend_all("old.ckpt"), lambda: update("old.pt", remove_nodes=["a"])):
        with pytest.raises(InputError, match="lacks the held-out edges"):
            call()


@pytest.mark.parametrize("command", [["recommend"], ["update", "new.csv"], ["infer", "new.csv"]])
def test_work_on_a_checkpoint_keeps_the_graph_that_it_names(command):
    main([*FIT, RUN])
    Path("new.csv").write_text("source,target\nn0,x\n")
    with pytest.raises(SystemExit, match="is also an input"):
        main([command[0], "run/last.ckpt", *command[1:], "--output=edges.csv"])
