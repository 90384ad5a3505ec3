from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import AddDeepWalk, Embeddings, InputError, embed, sweep
from pyg_deepwalk.cli import main

SMALL = {"embedding_dim": 8, "seed": 0}
WHITENED = {"whiten_power": 0.7, "degree_weight": 0.1, "norm": 2}
FAST = {"walks_per_node": 4, "lr": 0.5, "smooth": 5, "self_weight": 0.15, "whiten": True}


@pytest.fixture(autouse=True)
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [f"n{i},n{j % 60}\n" for i in range(60) for j in (i + 1, i + 2 + i * i % 7)]
    Path("edges.csv").write_text("source,target\n" + "".join(pairs))


def vectors(**options):
    return embed("edges.csv", **SMALL, **options).vectors


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"recipe": "plain"}, {}),
        ({"recipe": "fast"}, FAST),
        ({"recipe": "enhanced"}, {"smooth": 5, "self_weight": 0, **WHITENED}),
        ({"recipe": "enhanced", "smooth": 0}, WHITENED),
        (
            {"recipe": "enhanced", "smooth": [1, 2]},
            {"smooth": [1, 2], "self_weight": 0, **WHITENED},
        ),
        ({"recipe": "enhanced", "smooth": 0, "whiten": False, "degree_weight": 0}, {"norm": 2}),
    ],
)
def test_a_recipe_stands_for_its_options_and_given_ones_override_it(given, meant):
    expected = vectors(**meant)
    assert_array_equal(vectors(**given), expected)
    flags = [f"--{name}={value}" for name, value in (SMALL | given).items()]
    main(["embed", "edges.csv", "--output=z.npz", *flags])
    assert_array_equal(Embeddings.load("z.npz").vectors, expected)


def test_a_grid_overrides_a_recipe_and_may_hold_recipes():
    def scores(grid, **options):
        report = sweep("edges.csv", grid, task="links", scorer="cosine", **SMALL, **options)
        return [row.mean["auc"] for row in report.rows[:-1]]

    without, enhanced = scores({"smooth": [0, 5]}, recipe="enhanced")
    assert scores({"smooth": [0]}, **WHITENED) == [without] != [enhanced]
    assert scores({"recipe": ["plain", "enhanced"]})[1] == enhanced


def test_a_lightning_checkpoint_keeps_its_recipe():
    model = ["--model.embedding_dim=8", "--model.recipe=enhanced", "--model.smooth=0"]
    main(["fit", "--data.graph=edges.csv", "--checkpoint.dirpath=.", *model])
    for again in (["fit"], ["fit", *model], ["predict"]):
        main([*again, "--ckpt_path=last.ckpt", "--output=z.npz"])
        assert_array_equal(Embeddings.load("z.npz").vectors, vectors(**WHITENED))
    with pytest.raises(SystemExit, match="recipe=enhanced, not fast"):
        main(["fit", "--ckpt_path=last.ckpt", "--model.recipe=fast"])


def test_a_transform_shows_the_options_in_force():
    assert repr(AddDeepWalk(recipe="fast")) == repr(AddDeepWalk(**FAST)) != repr(AddDeepWalk())


def test_an_unknown_recipe_is_refused():
    with pytest.raises(InputError, match="recipe must be one of plain, fast, enhanced"):
        vectors(recipe="best")


def write_log(size):
    customer, product = np.random.default_rng(0).integers(100, size=(2, size))
    pd.DataFrame({"customer": customer, "product": product}).to_csv("log.csv", index=False)


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (300, {"recipe": "links"}, (5, 10)),
        (1000, {"recipe": "links"}, (2, 20)),
        (5000, {"recipe": "links"}, (1, 40)),
        (5000, {"recipe": "links", "window_size": 5}, (5, 40)),
        (5000, {}, (5, 10)),
        (2000, {"bipartite": True}, (2, 20)),
        (2000, {"bipartite": True, "recipe": "plain"}, (5, 10)),
        (2000, {"bipartite": True, "walks_per_node": 3}, (5, 3)),
    ],
)
def test_the_recipe_for_links_follows_the_density_and_is_a_logs_default(size, options, expected):
    write_log(size)
    settings = embed("log.csv", **SMALL, **{"bipartite": False} | options).metadata["settings"]
    assert (settings["window_size"], settings["walks_per_node"]) == expected


def test_lightning_gives_a_log_the_same_default_and_resumes_it():
    write_log(2000)
    expected = embed("log.csv", bipartite=True, **SMALL).vectors
    data = ["--data.graph=log.csv", "--data.bipartite=true", "--checkpoint.dirpath=."]
    for args in (["--model.embedding_dim=8", *data], ["--ckpt_path=last.ckpt"]):
        main(["fit", *args, "--output=z.npz"])
        assert_array_equal(Embeddings.load("z.npz").vectors, expected)


def test_a_grid_trains_the_recipe_for_links_apart():
    write_log(5000)
    how = {"task": "links", "scorer": "link", "bipartite": False, **SMALL}
    plain, links, _ = sweep("log.csv", {"recipe": ["plain", "links"]}, **how).rows
    assert plain.mean["auc"] != links.mean["auc"]
