"""Node features, scaled and reduced to be concatenated with the trained vectors."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.embeddings import leaks
from pyg_deepwalk.embeddings.digests import copies_of, record_digests
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine, unit
from pyg_deepwalk.readers.nodes.attributes import ListedFeatures, mostly_words, read_listed_features
from pyg_deepwalk.readers.nodes.keyed import Locate
from pyg_deepwalk.readers.options import TableOptions
from pyg_deepwalk.readers.source import Source
from pyg_deepwalk.similarity import top_k

logger = logging.getLogger(__name__)
# Features with more columns than these are first reduced by a randomised SVD.
_MAX_EXACT_COLUMNS, _SPARE_COLUMNS = 1000, 16
_MAX_CATEGORIES = 1000
_SIMILAR_NODES = 10
type Categories = list[list[str] | None]


@dataclass(frozen=True, eq=False)
class Features:
    """A graph's features as they are concatenated with its vectors.

    Attributes:
        values: float32 ``[num_nodes, k]``, with a mean of 0 and a mean squared length of 1.
        projection: What made them from the user's columns.
        columns: The names of those columns, if they had any.
        listed: A mask of the nodes that have features of their own.
        unlinked: A mask of the nodes without an edge that get their vectors from their features.
        categories: For each of the user's columns that is text, the values that have a column each.
        inherited: For features that are themselves vectors, what they have seen.
        digests: How each of the user's columns groups the nodes. Formats 1 and 2 have none.
    """

    values: np.ndarray
    projection: Affine
    columns: list[str] | None
    listed: np.ndarray
    unlinked: np.ndarray
    categories: Categories | None = None
    inherited: dict[str, list[str]] | None = None
    digests: list[str] = field(default_factory=list)

    def record(self) -> dict[str, list[str]]:
        """The ``columns``, their ``digests`` and the ``graphs`` in them, for the metadata."""
        seen = self.inherited or {"columns": self.columns or [], "graphs": []}
        return seen | {"digests": [*dict.fromkeys(self.digests + seen.get("digests", []))]}

    def having_seen(self, source: Any) -> "Features":
        """Returns these features, with a record that some of them came from ``source``."""
        if "graph" not in (record := leaks.read_record(source)):
            return self
        own, more = self.record(), leaks.seen_by(record)
        seen = {name: [*dict.fromkeys(own[name] + more[name])] for name in more}
        return replace(self, inherited=seen)

    def read_more(
        self, source: Any, ids: Sequence[Hashable], encoding: str, locate: Locate
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rows that a later table lists, and their projected features."""
        categories = self.categories or [None] * len(self.projection.mean)
        texts = {i for i, values in enumerate(categories) if values is not None}
        how = {"is_category": lambda number, _: number in texts, "locate": locate}
        table = _read_table(source, ids, None, encoding, earlier=self.columns, **how)
        if (given := table.values.shape[1]) != len(categories):
            raise InputError(
                f"The features have {count(given, 'column')}, but the model's had "
                f"{len(categories):,}. Give the same columns in the same order."
            )
        x = _encode(table.values, table.categories, categories)
        return table.rows, _project(x.astype(np.float64), self.projection)

    def place_unlinked(self, vectors: np.ndarray) -> None:
        """Gives each unlinked node a mean of the final vectors of the nodes with similar features.

        Nearer nodes count more, and the result has their mean length.
        """
        known = np.flatnonzero(self.listed & ~self.unlinked & vectors.any(axis=1))
        if not len(known) or not self.unlinked.any():
            return
        own, theirs = self.values[self.unlinked], self.values[known]
        # The largest product of these rows is at the least Euclidean distance.
        queries = np.hstack([2 * own, -np.ones_like(own[:, :1])])
        candidates = np.hstack([theirs, (theirs**2).sum(axis=1, keepdims=True)])
        with threadpool_limits(1, "blas"):
            nearest, products = top_k(queries, candidates, _SIMILAR_NODES, metric="dot")
        weights = 1 / (np.maximum((own**2).sum(axis=1, keepdims=True) - products, 0) + 0.1)
        weights /= weights.sum(axis=1, keepdims=True)
        rows = known[nearest]
        mean = sum(w[:, None] * vectors[r] for w, r in zip(weights.T, rows.T, strict=True))
        lengths = (weights * np.linalg.norm(vectors, axis=1)[rows]).sum(axis=1, keepdims=True)
        vectors[self.unlinked] = unit(np.asarray(mean)) * lengths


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
    record = leaks.read_record(features)
    if target is not None:
        leaks.refuse_blended(record, target, graph.ids, "The features")
    rows, x, names, found, categories = _read_without(features, source, options)
    digests = record_digests(x, names, graph.ids, rows)
    if 0 < len(linked := np.flatnonzero(~graph.isolated[rows])) < len(rows):
        # The others get zeros, from which their classes cannot be predicted.
        digests += record_digests(x[linked], names, graph.ids, rows[linked])
    if absent := graph.num_nodes - len(rows):
        logger.warning("No features for %s, so the average is used.", count(absent, "node"))
    x = _encode(x, found, categories).astype(np.float64)
    projection = _fit_projection(x, options.feature_dim)
    values = np.zeros((graph.num_nodes, projection.matrix.shape[1]), np.float32)
    values[rows] = _project(x, projection)
    listed, unlinked = np.zeros((2, graph.num_nodes), bool)
    listed[rows] = True
    inherited = leaks.seen_by(record) if "graph" in record else None
    return Features(values, projection, names, listed, unlinked, categories, inherited, digests)


def _read_without(
    features: Any, source: Source, options: Sharpening
) -> tuple[np.ndarray, Any, list[str] | None, Categories, Categories]:
    """Reads the features, and leaves out the labels to predict and free text.

    Returns:
        The rows that have features, their raw columns, the columns' names, the values that occur
        in each column of text, and those of them that become one-hot columns.
    """
    graph, target, skipped = source.graph, source.target, list[str]()
    if hasattr(features, "shape") and not hasattr(features, "iloc"):
        rows, x = np.arange(graph.num_nodes), _as_matrix(features, graph, options)
        names, positions = None, list(range(x.shape[1]))
        found: Categories = [None] * x.shape[1]
    else:
        how: dict[str, Any] = {"skip": partial(leaks.is_named, target)}
        how["is_category"] = lambda _, cells: mostly_words(cells)
        rows, x, names, positions, skipped, found = _read_table(
            features, graph.ids, options.feature_columns, source.encoding, **how
        )
    columns, chosen = names or positions, options.feature_columns is not None
    categories = [texts and _shared(texts, x[:, i], chosen) for i, texts in enumerate(found)]
    copies = [] if target is None else copies_of(target, x, rows)
    free = [i for i, texts in enumerate(categories) if texts == [] and i not in copies]
    unusable = {
        "the labels to predict": [*skipped, *(columns[i] for i in copies)],
        "free text": [columns[i] for i in free],
    }
    for what, left_out in unusable.items():
        if left_out and (chosen or len(copies) + len(free) == len(columns)):
            holds = "feature_columns holds" if chosen else "The features hold nothing but"
            raise InputError(f"{holds} {what}, in {some(left_out)}. Give other columns.")
        if left_out:
            logger.info("Left out of the features, as %s: %s.", what, some(left_out))
    # A later table without names has all its columns in the same places.
    if dropped := copies + (free if names else []):
        kept = np.delete(np.arange(len(columns)), dropped)
        x, names = x[:, kept], names and [names[i] for i in kept]
        found, categories = ([each[i] for i in kept] for each in (found, categories))
    return rows, x, names, found, categories


def _shared(texts: list[str], codes: np.ndarray, chosen: bool) -> list[str]:
    """Returns the commonest values that several nodes share, and none for free text.

    In free text, most nodes have a value of their own. A column that the user has ``chosen`` may.
    """
    counts = np.bincount(codes[codes >= 0].astype(np.int64), minlength=len(texts))
    if 2 * (counts == 1).sum() > counts.sum() and not chosen:
        return []
    order = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
    return [texts[i] for i in order if counts[i] > 1]


def _encode(x: Any, found: Categories, categories: Categories) -> Any:
    """Turns each column of positions in ``found`` into one-hot columns for its ``categories``."""
    from scipy.sparse import csr_array, hstack

    if all(texts is None for texts in categories):
        return x
    parts = []
    for column, own, texts in zip(x.T, found, categories, strict=True):
        if own is None or texts is None:
            parts.append(csr_array(column[:, None]))
            continue
        codes = np.append(IdIndex(texts).find_all(own, exact=True), -1)[column.astype(np.int64)]
        ones = np.flatnonzero(codes >= 0)
        parts.append(csr_array((np.ones(len(ones)), (ones, codes[ones])), (len(x), len(texts))))
    return csr_array(hstack(parts))


def _read_table(source: Any, ids: Any, columns: Any, encoding: str, **how: Any) -> ListedFeatures:
    source = source if (vectors := leaks.as_embeddings(source)) is None else vectors.to_dataframe()
    table = TableOptions(encoding=encoding)
    return read_listed_features(source, ids, columns, table, **how)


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
    scale = _column_scales(x, mean)
    if not scale.any():
        raise InputError("The features are the same for every node. Give others, or none.")
    matrix = np.diag(scale) if x.shape[1] <= dim else scale[:, None] * _fit_pca(x * scale, dim)
    with threadpool_limits(1, "blas"):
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


def _fit_pca(x: Any, dim: int) -> np.ndarray:
    """Returns the principal axes as columns. A sparse matrix stays sparse.

    ``PCA`` would use ARPACK for a wide sparse matrix. That ignores the seed where components have
    equal variance, as those of one-hot columns do.
    """
    from sklearn.decomposition import PCA, TruncatedSVD

    pca = PCA(min(dim, x.shape[0] - 1), svd_solver="covariance_eigh")
    with threadpool_limits(1, "blas"):  # After the import, which loads SciPy's own BLAS.
        if x.shape[1] <= max(_MAX_EXACT_COLUMNS, dim + _SPARE_COLUMNS):
            return pca.fit(x).components_.T
        svd = TruncatedSVD(dim + _SPARE_COLUMNS, n_iter=3, random_state=0)
        return (pca.fit(svd.fit_transform(x)).components_ @ svd.components_).T


def _project(x: Any, projection: Affine) -> np.ndarray:
    with threadpool_limits(1, "blas"):
        return (x @ projection.matrix - projection.mean @ projection.matrix).astype(np.float32)
