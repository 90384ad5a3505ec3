"""Node features, scaled and reduced to be concatenated with the trained vectors."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.embeddings.leaks import (
    as_embeddings,
    copies_of,
    is_named,
    read_record,
    refuse_blended,
    seen_by,
)
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine
from pyg_deepwalk.readers.nodes.attributes import ListedFeatures, read_listed_features
from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)
_POWER_ITERATIONS, _SPARE_COLUMNS = 4, 16


@dataclass(frozen=True, eq=False)
class Features:
    """A graph's features as they are blended in.

    Attributes:
        values: float32 ``[num_nodes, k]``, with a mean of 0 and a mean squared length of 1.
        projection: What made them from the user's columns.
        columns: The names of those columns, if they had any.
        inherited: For features that are themselves vectors, what they have seen.
    """

    values: np.ndarray
    projection: Affine
    columns: list[str] | None
    inherited: dict[str, list[str]] | None = None

    def record(self) -> dict[str, list[str]]:
        """The ``columns`` and the ``graphs`` that have gone into them, for the metadata."""
        return self.inherited or {"columns": self.columns or [], "graphs": []}

    def extended(self, values: np.ndarray, source: Any) -> "Features":
        """Returns the features of a changed graph, some of which came from ``source``."""
        if "graph" not in (record := read_record(source)):
            return replace(self, values=values)
        seen = {k: [*dict.fromkeys([*self.record()[k], *v])] for k, v in seen_by(record).items()}
        return replace(self, values=values, inherited=seen)

    def read_more(
        self, source: Any, ids: Sequence[Hashable], encoding: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rows in ``ids`` that a later table lists, and their projected features."""
        rows, x, *_ = _read_table(source, ids, encoding=encoding, earlier=self.columns)
        if x.shape[1] != (expected := len(self.projection.mean)):
            raise InputError(
                f"The features have {count(x.shape[1], 'column')}, but the model's had "
                f"{expected:,}. Give the same columns in the same order."
            )
        return rows, _project(x.astype(np.float64), self.projection)


def fit_features(features: Any, source: Source, options: Sharpening) -> Features | None:
    """Reads the ``features`` option for the nodes of ``source``, and fits their projection."""
    if features is None or features is False:
        if options.feature_columns is not None:
            raise InputError("feature_columns describes a table. Name it with features.")
        return None
    if features is True:
        if source.features is None:
            raise InputError("This graph has no features of its own. Give a table of features.")
        features = source.features()
    graph, target = source.graph, source.target
    record = read_record(features)
    if target is not None:
        refuse_blended(record, target, "The features")
    rows, x, names = _read_without(target, features, graph, options, source.encoding)
    if absent := graph.num_nodes - len(rows):
        logger.warning("No features for %s, so the average is used.", count(absent, "node"))
    x = x.astype(np.float64)
    with threadpool_limits(1, "blas"):
        projection = _fit_projection(x, options.feature_dim)
    values = np.zeros((graph.num_nodes, projection.matrix.shape[1]), np.float32)
    values[rows] = _project(x, projection)
    return Features(values, projection, names, seen_by(record) if "graph" in record else None)


def _read_without(
    target: Labels | None, features: Any, graph: Graph, options: Sharpening, encoding: str
) -> tuple[np.ndarray, Any, list[str] | None]:
    """Returns the rows that have features, the features but for the target, and their names."""
    skipped: list[str] = []
    if hasattr(features, "shape") and not hasattr(features, "iloc"):
        rows, x = np.arange(graph.num_nodes), _as_matrix(features, graph, options)
        names, positions = None, list(range(x.shape[1]))
    else:
        how: dict[str, Any] = {"encoding": encoding, "skip": partial(is_named, target)}
        rows, x, names, _, positions, skipped = _read_table(
            features, graph.ids, options.feature_columns, **how
        )
    columns = names or positions
    copies = copies_of(target, x, rows, columns) if target is not None and columns else []
    if not skipped and not copies:
        return rows, x, names
    listed = some([*skipped, *(columns[i] for i in copies)])
    if options.feature_columns is not None:
        raise InputError(f"feature_columns holds the labels to predict, in {listed}. Drop that.")
    if not len(kept := np.delete(np.arange(len(columns)), copies)):
        raise InputError(
            f"The features hold nothing but the labels to predict, in {listed}. "
            "Give others, or none."
        )
    logger.info("Left out of the features, as the labels to predict: %s.", listed)
    return rows, x[:, kept], names and [names[i] for i in kept]


def _read_table(source: Any, *args: Any, **how: Any) -> ListedFeatures:
    source = source if (vectors := as_embeddings(source)) is None else vectors.to_dataframe()
    return read_listed_features(source, *args, option="feature_columns", **how)


def _as_matrix(features: Any, graph: Graph, options: Sharpening) -> Any:
    from scipy.sparse import csr_array, issparse

    if options.feature_columns is not None:
        raise InputError("feature_columns describes a table, and these features are a matrix.")
    if hasattr(features, "to_dense"):
        features = features.to_dense().double()
    x = csr_array(features) if issparse(features) else as_numpy(features)
    if x.ndim != 2 or x.shape[0] != graph.num_nodes or x.dtype.kind not in "biuf":
        raise InputError(
            f"features must hold a row of numbers for each of the {graph.num_nodes:,} nodes, "
            f"not {x.dtype} in the shape {list(x.shape)}."
        )
    if not np.isfinite(x.data if issparse(x) else x).all():
        raise InputError("features holds a missing or infinite value. Fill it.")
    return x


def _fit_projection(x: Any, dim: int) -> Affine:
    mean = x.sum(axis=0) / x.shape[0]
    scale = _column_scales(x, mean)[:, None]
    if not scale.any():
        raise InputError("The features are the same for every node. Give others, or none.")
    matrix = np.diag(scale[:, 0]) if x.shape[1] <= dim else _principal_axes(x, mean, scale, dim)
    spread = np.linalg.norm(x @ matrix - mean @ matrix) / np.sqrt(x.shape[0])
    return Affine(mean, matrix / spread)


def _column_scales(x: Any, mean: np.ndarray) -> np.ndarray:
    """A column of zeros and ones counts by its rarity, as in TF-IDF. Any other is standardised."""
    variance = (x * x).sum(axis=0) / x.shape[0] - mean**2
    varies = variance > 1e-12 * mean**2
    binary = ((x != 0).sum(axis=0) == (x == 1).sum(axis=0))[varies]
    scales = np.zeros(len(mean))
    rarity = np.log1p(1 / np.where(binary, mean[varies], 1))
    scales[varies] = np.where(binary, rarity, variance[varies] ** -0.5)
    return scales


def _principal_axes(x: Any, mean: np.ndarray, scale: np.ndarray, dim: int) -> np.ndarray:
    """Randomised subspace iteration (Halko, Martinsson and Tropp, 2011). Sparse stays sparse.

    On Facebook's features (22,470 nodes) this takes 0.2 seconds and explains 21.3% of the variance.
    scikit-learn's ``PCA`` explains 21.8%, but takes 0.5 seconds and another 1.1 to import
    (``benchmarks/libraries.py``).
    """

    def scores(axes: np.ndarray) -> np.ndarray:
        return x @ (scale * axes) - mean @ (scale * axes)

    axes = np.random.default_rng(0).standard_normal((x.shape[1], dim + _SPARE_COLUMNS))
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(scale * (x.T @ scores(axes)))[0]
    y = scores(axes)
    return scale * axes @ np.linalg.eigh(y.T @ y)[1][:, : -dim - 1 : -1]


def _project(x: Any, projection: Affine) -> np.ndarray:
    with threadpool_limits(1, "blas"):
        return (x @ projection.matrix - projection.mean @ projection.matrix).astype(np.float32)
