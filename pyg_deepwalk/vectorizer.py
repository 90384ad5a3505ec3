"""DeepWalk as a scikit-learn transformer."""

from copy import copy
from functools import lru_cache
from inspect import signature
from typing import Any, Self
from uuid import uuid4

import joblib
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, NodeIds
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.readers.options import ReadOptions


@takes_options(*EMBEDDING)
class DeepWalkVectorizer(TransformerMixin, BaseEstimator):
    """Turns a column of node ids into their vectors, in a ``Pipeline`` or ``ColumnTransformer``.

    DeepWalk sees the whole graph and no labels, so the vectors do not depend on the rows that
    ``fit`` is given. A vectorizer and its clones therefore share their trainings: a search trains
    once for each set of options in each of its processes, and not once for each fold.

    Args:
        graph: Any graph source, as for ``embed``.
        fill: The number that fills the row of an id that is not in the graph. By default, such an
            id raises an error.
        **options: Those of ``embed``.

    Attributes:
        embeddings_: The ``Embeddings`` of all nodes.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import DeepWalkVectorizer
        >>> vectorizer = DeepWalkVectorizer(nx.karate_club_graph(), embedding_dim=16, seed=0)
        >>> vectorizer.fit_transform([0, 33]).shape
        (2, 16)
    """

    def __init__(self, graph: GraphSource, fill: float | None = None, **options: Any) -> None:
        split_options(options, Config, ReadOptions)
        self.graph, self.fill, self.options = graph, fill, options
        self._trained = _Trained(uuid4().hex)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Returns the graph, ``fill`` and every option.

        Args:
            deep: Ignored, as no parameter is an estimator.
        """
        defaults = {name: p.default for name, p in signature(type(self)).parameters.items()}
        return defaults | {"graph": self.graph, "fill": self.fill} | self.options

    def set_params(self, **params: Any) -> Self:
        """Changes parameters, and returns this vectorizer.

        Args:
            **params: ``graph``, ``fill``, or options.
        """
        self.graph, self.fill = params.pop("graph", self.graph), params.pop("fill", self.fill)
        split_options(self.options | params, Config, ReadOptions)
        self.options = self.options | params
        return self

    def fit(self, X: NodeIds, y: object = None) -> Self:
        """Trains on the graph, unless a clone has done so with the same input and options.

        Args:
            X: Node ids, as a list or as one column. They are only checked.
            y: Ignored.

        Returns:
            This vectorizer.
        """
        model = Embedder.of(self.graph, **self.options)
        # What was read counts, and not its name: a file or a Data may have changed.
        graph, x = model.model.graph, model.features and model.features.values
        key = joblib.hash((graph.rowptr, graph.col, graph.weight, graph.ids, x, self.options))
        if key not in self._trained:
            self._trained[key] = model.fit().embeddings()
        self._trained[key].aligned(np.asarray(X, object), self.fill)
        self.embeddings_ = self._trained[key]
        return self

    def transform(self, X: NodeIds) -> np.ndarray:
        """Looks up vectors.

        Args:
            X: Node ids, as a list or as one column.

        Returns:
            A float32 array ``[len(X), dim]``.
        """
        check_is_fitted(self)
        ids, known = np.asarray(X, object), self.embeddings_.ids[0]
        if self.fill is None:
            return self.embeddings_.aligned(list(ids.reshape(len(ids))))
        # With one known id among them, a batch that has only new ones is filled too.
        return self.embeddings_.aligned([*ids.reshape(len(ids)), known], self.fill)[:-1]

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """Returns the names of the columns: ``deepwalk0``, ``deepwalk1`` and so on.

        Args:
            input_features: Ignored.
        """
        check_is_fitted(self)
        return np.array([f"deepwalk{i}" for i in range(self.embeddings_.vectors.shape[1])], object)

    def __sklearn_clone__(self) -> Self:
        twin = copy(self)  # The graph is never changed, so it is not copied.
        twin.__dict__.pop("embeddings_", None)
        return twin


class _Trained(dict[str, Embeddings]):
    """The trainings of a vectorizer and its clones. They are left out of a pickle.

    The clones that a parallel search sends to one process share a new, empty one there.
    """

    def __init__(self, token: str) -> None:
        self.token = token

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return _trained_here, (self.token,)


@lru_cache(maxsize=4)
def _trained_here(token: str) -> _Trained:
    return _Trained(token)
