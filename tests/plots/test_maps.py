import subprocess
import sys

import numpy as np
import pytest
from matplotlib.colors import to_hex

from pyg_deepwalk import Embeddings, InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.plots import node_map


def drawn(figure, panel=0):
    (dots,) = figure.axes[panel].collections
    return np.array(dots.get_offsets()), np.array([to_hex(c) for c in dots.get_facecolors()])


def key(figure):
    legend = figure.axes[-1].get_legend()
    pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return {text.get_text(): to_hex(mark.get_color()) for text, mark in pairs}


def purity(points, colours):
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(len(points))
    return (colours[distances.argmin(axis=1)] == colours).mean()


def line(y):
    """A map in which the nodes lie in row order, with each one's colour."""
    figure = node_map(np.c_[np.arange(len(y.y)), np.ones(len(y.y))], y, method="pca")
    points, colours = drawn(figure)
    return figure, colours[points[:, 0].argsort()]


def test_classes_part_after_training_and_not_before(clouds, texts):
    x, labels = clouds
    figure = node_map(x, labels, before=np.random.default_rng(2).normal(size=x.shape))
    assert [axes.get_title() for axes in figure.axes] == ["Before training", "After training"]
    assert purity(*drawn(figure, 0)) < 0.4
    assert purity(*drawn(figure, 1)) == 1
    assert "t-SNE of 180 nodes, seed 0." in texts(figure)


def test_the_legend_names_each_colour_as_written(clouds, awkward, tmp_path):
    figure = node_map(*clouds, tmp_path / "a.png", method="pca", title="$_^$", label="$^_$")
    colours = drawn(figure)[1]
    counts = {name: (colours == colour).sum() for name, colour in key(figure).items()}
    assert counts == {f"{name} ({n})": n for name, n in zip(awkward, (30, 40, 50, 60), strict=True)}


def test_vectors_line_up_by_id(blocks):
    x, order = np.eye(4)[blocks.labels.y], np.random.default_rng(0).permutation(400)
    vectors = Embeddings(order, x[order] + np.random.default_rng(0).normal(0, 0.01, x.shape))
    figure = node_map(vectors, blocks.labels, graph=blocks.graph, before=vectors, method="pca")
    assert purity(*drawn(figure, 0)) == purity(*drawn(figure, 1)) == 1
    with pytest.raises(InputError, match="another order"):
        node_map(vectors, blocks.labels)
    assert node_map(vectors, method="pca").axes[0].get_legend() is None


def test_small_classes_and_unlabelled_nodes_are_grey_and_lie_beneath():
    y = np.repeat(range(-1, 30), range(2, 33))
    figure, colours = line(Labels(y))
    legend = key(figure)
    assert len(set(legend.values())) == 18
    assert set(colours[y == -1]) == {legend["no label (2)"]}
    assert set(colours[(y >= 0) & (y < 14)]) == {legend["14 other classes (133)"]}
    assert set(colours[y == 29]) == {legend["29 (32)"]}
    assert set(drawn(figure)[1][:135]) == set(colours[y < 14])


def test_a_node_with_several_labels_takes_its_rarest():
    y = np.array([[1, 0], [1, 1], [1, 0], [0, 0], [1, 0]], bool)
    figure, colours = line(Labels(y, ["common", "rare"]))
    common, rare, none = (key(figure)[name] for name in ("common (3)", "rare (1)", "no label (1)"))
    assert colours.tolist() == [common, rare, common, none, common]


def test_numbers_are_shaded_despite_an_outlier():
    figure, colours = line(Labels(np.r_[np.nan, np.arange(100), 1e9]))
    assert colours[[0, 1, -1]].tolist() == [key(figure)["no value (1)"], "#440154", "#fde725"]
    assert len(set(colours)) > 50


@pytest.mark.parametrize(
    ("x", "how", "message"),
    [
        (np.zeros((9, 2)), {}, "not all zeros"),
        (np.ones((9, 2)), {}, "do not differ"),
        (np.arange(9)[:, None], {}, "2 dimensions"),
        (np.eye(9), {"before": np.eye(8)}, "each of the 9 ids"),
        (np.eye(9), {"path": "map.jpg"}, ".png, .pdf or .svg"),
    ],
)
def test_what_cannot_be_mapped_is_refused(x, how, message):
    with pytest.raises(InputError, match=message):
        node_map(x, **how)


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_a_file_is_the_same_on_every_run(clouds, tmp_path, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        node_map(*clouds, path, method="pca")
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_plots_load_neither_torch_nor_pyplot():
    code = (
        "import sys, numpy; from pyg_deepwalk.plots import *; node_map(numpy.eye(5));"
        "assert not {'torch', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_only_a_node_with_no_edge_may_lack_a_vector(texts):
    graph = Graph.from_edge_index(np.array([[0, 1, 2], [1, 2, 3]]), num_nodes=6)
    figure = node_map(Embeddings(list("01235"), np.eye(5)), graph=graph, method="pca")
    assert "PCA of 5 nodes, seed 0. Left out: 1 whose vector is zero or missing." in texts(figure)
    with pytest.raises(InputError, match="have no vector"):
        node_map(Embeddings(list("01245"), np.eye(5)), graph=graph)
