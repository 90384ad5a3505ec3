"""Loading a dataset by name. Parsing is quick, so there is no processed copy to go stale."""

from __future__ import annotations

import json
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.datasets.download import fetch
from pyg_deepwalk.datasets.labelled import LabelledGraph
from pyg_deepwalk.datasets.sources import URLS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NAMES = (*URLS, "copurchase")
TRAFFIC_BINS = 5


def load_dataset(name: str, root: StrPath = "datasets") -> LabelledGraph:
    """Loads a dataset as an undirected graph with no repeated edges or self-loops.

    Args:
        name: ``facebook``, ``chameleon``, ``crocodile``, ``squirrel``, ``github`` or
            ``blogcatalog``, which are downloaded when missing, or the generated ``copurchase``.
        root: The folder of datasets. Raw files are kept in ``root/name/raw``.

    Returns:
        The ``graph`` and its ``labels``, with ``names`` and ``traffic`` if the dataset has them.

    Example:
        >>> load_dataset("copurchase").graph.is_undirected
        True
    """
    if check_choice("The dataset's name", name, NAMES) == "copurchase":
        # Imported here so that ``python -m`` finds that module not yet loaded.
        from pyg_deepwalk.datasets.copurchase import copurchase

        return copurchase()
    if name == "blogcatalog":
        return _read_blogcatalog(fetch(name, "matrices", root))
    return _read_musae(name, fetch(name, "edges", root), fetch(name, "target", root))


def load_features(name: str, root: StrPath = "datasets") -> csr_array:
    """Loads a dataset's bag-of-words features, and downloads them when missing.

    Args:
        name: A dataset that has features.
        root: The folder of datasets. Raw files are kept in ``root/name/raw``.

    Returns:
        A sparse float32 matrix of zeros and ones, ``[num_nodes, num_words]``.
    """
    from scipy.sparse import csr_array

    if "features" not in URLS.get(check_choice("The dataset's name", name, NAMES), ()):
        others = ", ".join(other for other in URLS if "features" in URLS[other])
        raise InputError(
            f"No checked feature file is known for {name}. "
            f"Load it without features, or choose one of {others}."
        )
    by_node = json.loads(fetch(name, "features", root).read_bytes())
    bags = [sorted(by_node[str(node)]) for node in range(len(by_node))]
    words = np.array([word for bag in bags for word in bag], np.int32)
    rowptr = np.cumsum([0, *map(len, bags)], dtype=np.int32)
    return csr_array((np.ones(len(words), np.float32), words, rowptr))


def _read_musae(name: str, edges: Path, target: Path) -> LabelledGraph:
    from pyarrow.csv import read_csv

    nodes = read_csv(target)  # The checksum vouches that row i is node i.
    sources, targets = (column.to_numpy() for column in read_csv(edges).columns)
    graph = clean_graph(sources, targets, ids=range(len(nodes)))
    if name == "facebook":
        classes, y = np.unique(nodes["page_type"].to_pylist(), return_inverse=True)
        return LabelledGraph(graph, Labels(y, classes.tolist()), nodes["page_name"].to_pylist())
    if name == "github":
        labels = Labels(np.array(nodes["ml_target"]), ["web", "machine learning"])
        return LabelledGraph(graph, labels, nodes["name"].to_pylist())
    visits = nodes["target"].to_numpy()
    return LabelledGraph(graph, _traffic_bins(visits), traffic=Labels(visits.astype(np.float64)))


def _traffic_bins(visits: np.ndarray) -> Labels:
    """Returns the quintiles of ``pandas.qcut``, in which pages of equal traffic share a bin."""
    bounds = np.quantile(visits, np.linspace(0, 1, TRAFFIC_BINS + 1), method="lower")
    y = np.searchsorted(bounds[1:-1], visits)
    bounds[0] -= 1
    return Labels(y, [f"{low + 1} to {high} visits" for low, high in pairwise(bounds)])


def _read_blogcatalog(path: Path) -> LabelledGraph:
    from scipy.io import loadmat

    matrices = loadmat(path, spmatrix=False)
    groups = matrices["group"].toarray(order="C") > 0
    graph = clean_graph(*matrices["network"].nonzero(), ids=range(len(groups)))
    return LabelledGraph(graph, Labels(groups, [f"group {i + 1}" for i in range(groups.shape[1])]))
