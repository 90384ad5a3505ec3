from dataclasses import fields
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from pyg_deepwalk import AddDeepWalk, Embeddings, InputError, embed, sweep
from pyg_deepwalk.cli import main
from pyg_deepwalk.embedder.options import EMBEDDING
from pyg_deepwalk.embedder.recipes import RECIPES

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


def test_what_a_recipe_sets_is_unset_by_default():
    defaults = {item.name: item.default for kind in EMBEDDING for item in fields(kind)}
    assert {defaults[name] for recipe in RECIPES.values() for name in recipe} == {None}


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
