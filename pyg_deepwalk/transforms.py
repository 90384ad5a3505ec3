"""DeepWalk as a PyG transform."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array, issparse
from torch import Tensor
from torch_geometric.data import Data, HeteroData
from torch_geometric.transforms import BaseTransform

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy, with_edge_index
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import to_list
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.evaluation.nodes.given import as_masks
from pyg_deepwalk.links import keys
from pyg_deepwalk.readers.convert import as_source
from pyg_deepwalk.readers.hetero import Stores
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.relations import Relation, relations_of
from pyg_deepwalk.readers.source import Source, load_source

logger = logging.getLogger(__name__)
_ID_KEYS = ("node_ids", "n_id")


@takes_options(*EMBEDDING)
class AddDeepWalk(BaseTransform):
    """Trains DeepWalk on a graph's ``edge_index`` or ``adj_t``, and adds the vectors.

    Each call trains again, in a new space, unless :meth:`fit` was called. The exception is the
    graphs of a ``RandomLinkSplit``: the validation and test graphs get the vectors of the training
    graph that came before them. By default it trains on the device of the edges. In a
    ``HeteroData``, each node type gets its own tensor.

    Args:
        attr_name: The attribute that gets the vectors. With ``None`` they are appended to ``x``,
            and scaled so that their entries have the same root mean square as those of ``x``.
        epochs: The number of passes, each with new walks.
        **options: Those of ``Embedder.of``.

    Example:
        >>> from torch_geometric.datasets import KarateClub
        >>> from pyg_deepwalk import AddDeepWalk
        >>> AddDeepWalk(embedding_dim=16, seed=0)(KarateClub()[0]).deepwalk.shape
        torch.Size([34, 16])
    """

    def __init__(self, attr_name: str | None = "deepwalk", epochs: int = 1, **options: Any) -> None:
        self.attr_name = attr_name
        self.config, self.read = split_options({"epochs": epochs, **options}, Config, ReadOptions)
        self._fitted: _Fitted | None = None
        self._split: _Split | None = None

    def fit(
        self, data: Data | HeteroData, subset: Tensor | Mapping[str, Tensor] | None = None
    ) -> Self:
        """Trains once. Later calls look up the trained nodes, and infer vectors for the others.

        The nodes of another graph are matched by ``node_ids``, or else by ``n_id``. A graph with
        neither must have the same rows: it has all the edges of ``data``, or no others. Without
        ``subset``, the later parts of a link split get exactly the vectors of its training graph.

        Args:
            data: The graph to train on.
            subset: A mask or the indices of the nodes to train on, or for a ``HeteroData`` a dict
                of them by node type. No edge of another node is used.

        Returns:
            This transform.
        """
        outline, source = _Outline(data), self._read(data)
        origin, graph = keys.digest_pairs(source.graph), source.graph
        if subset is not None:
            chosen = np.ones(graph.num_nodes, bool)
            for name, nodes in (subset if isinstance(subset, Mapping) else {"": subset}).items():
                if name not in outline.rows:
                    raise InputError("subset is a mask for a Data, or else a dict by node type.")
                rows = outline.rows[name]
                chosen[rows] = as_masks("subset", nodes, rows.stop - rows.start)[:, 0]
            source = source.with_graph(_with_edges(graph, chosen[graph.row] & chosen[graph.col]))
        model = self._train(source, outline.device)
        vectors = self._scaled(model.vectors(), origin, outline, data)
        self._fitted = _Fitted(model, outline, vectors)
        self._split = _Split(outline, vectors) if outline.labelled and subset is None else None
        return self

    def forward(self, data: Data | HeteroData) -> Data | HeteroData:
        """Adds vectors to a graph.

        Args:
            data: A ``Data`` with an ``edge_index`` or a sparse ``adj_t``, or a ``HeteroData``.

        Returns:
            The graph, with the vectors in ``attr_name``, or appended to ``x`` if that is None. Its
            ``deepwalk_graph`` names the edges that they have seen, for link prediction to check.

        Raises:
            InputError: If a link split left the reverse of its test edges in the graph, if its
                parts come in the wrong order, or if the nodes do not match those of :meth:`fit`.
        """
        outline = _Outline(data)
        if self._split is not None and self._split.includes(outline):
            vectors = self._split.vectors
        elif self._fitted is not None:
            uses_x = self.config.training.features is True
            vectors = self._fitted.vectors_for(outline, self._read(data), uses_x)
        else:
            vectors = self._new_vectors(outline, data)
        added, origin = [], vectors.origin
        for name, rows in outline.rows.items():
            store = data[name] if name else data
            if self.attr_name not in store and origin not in getattr(data, keys.TRAINED_ON, origin):
                origin = "mixed"  # The graph keeps vectors that saw other edges.
            z = torch.tensor(vectors.table[rows], device=outline.device)
            if self.attr_name is None and "x" in store:
                x = store.x.to_dense().reshape(len(z), -1)
                z = torch.cat([x, vectors.scales.get(name, 1.0) * z], dim=1)
            store[self.attr_name or "x"] = z
            added.append(z)
        values = np.hstack([as_numpy(z).ravel() for z in added])
        record = f"{origin} {keys.digest_rows(values)}"
        for holder in (data, *added):  # evaluate_links is given only the tensor.
            setattr(holder, keys.TRAINED_ON, record)
        return data

    def _new_vectors(self, outline: "_Outline", data: Data | HeteroData) -> "_Vectors":
        if outline.held_out:
            logger.warning(
                "AddDeepWalk trains on a graph with held-out edges. If it is a validation or test "
                "graph, call fit on the training graph first, so that all parts share one space."
            )
        source = self._read(data)
        if source.graph.num_edges:
            table = self._train(source, outline.device).vectors()
        else:
            table = np.zeros((source.graph.num_nodes, self.config.settings.embedding_dim), "f")
        vectors = self._scaled(table, keys.digest_pairs(source.graph), outline, data)
        self._split = _Split(outline, vectors) if outline.labelled else None
        return vectors

    def _read(self, data: Data | HeteroData) -> Source:
        return load_source(as_source(data) if isinstance(data, Data) else data, self.read)

    def _train(self, source: Source, device: torch.device) -> Embedder:
        config = self.config.with_options(device=self.config.given.get("device", device))
        return Embedder.build(source, config).fit()

    def _scaled(
        self, table: np.ndarray, origin: str, outline: "_Outline", data: Data | HeteroData
    ) -> "_Vectors":
        scales = {}
        for name, rows in outline.rows.items():
            store, trained = data[name] if name else data, table[rows].any(axis=1)
            if self.attr_name is None and "x" in store and trained.any():
                x, z = as_numpy(store.x.to_dense().float())[trained], table[rows][trained]
                ratio = float(np.square(x).mean() / np.square(z).mean())
                scales[name] = ratio**0.5 if ratio > 0 else 1.0
        return _Vectors(table, scales, origin)

    def __repr__(self) -> str:
        # PyG compares this text to tell whether a processed dataset is stale.
        options = [self.config.settings, self.config.training, self.config.sharpening, self.read]
        return f"{type(self).__name__}({self.attr_name!r}, {options})"


class _Vectors(NamedTuple):
    """The rows of all node types, each type's factor for appending, and the edges they saw."""

    table: np.ndarray
    scales: dict[str, float]
    origin: str


class _Outline:
    """The nodes and edges of a ``Data`` or ``HeteroData``, by which two graphs are compared.

    Attributes:
        rows: The rows of each node type. The one type of a ``Data`` has the empty name.
        ids: Each type's ``node_ids`` and ``n_id``, as far as it has them.
        labelled: The edge types that have labelled pairs.
        held_out: Those whose positive pairs are kept out of the graph, as they are in
            the validation and test graphs of a split.
        is_sample: Whether it is a loader's batch, which lacks most edges of its graph.
    """

    def __init__(self, data: Data | HeteroData) -> None:
        if isinstance(data, HeteroData) and data.edge_types:
            self.rows, edge_store = Stores(data.to_dict()).rows, data.edge_stores[0]
        elif isinstance(data, Data):
            edge_store = with_edge_index(data)
            self.rows = {"": slice(0, edge_store.num_nodes)}
        else:
            raise InputError(
                "AddDeepWalk needs one Data or HeteroData with an edge_index, not this "
                f"{type(data).__name__}. Use Compose for the parts of a split."
            )
        self.relations, self.device = relations_of(data), edge_store.edge_index.device
        stores = {name: data[name] if name else data for name in self.rows}
        self.ids = {n: {k: to_list(s[k]) for k in _ID_KEYS if k in s} for n, s in stores.items()}
        self.is_sample = any("input_id" in store for store in data.stores)
        self.labelled = [each for each in self.relations if each.is_labelled]
        self.held_out = [each for each in self.labelled if _is_held_out(each)]
        for relation in self.held_out:
            self._refuse_reverse_edges(relation)

    @cached_property
    def edges(self) -> np.ndarray:
        return _ordered(*(relation.edges for relation in self.relations))

    @cached_property
    def positives(self) -> np.ndarray:
        return _ordered(*(relation.positives for relation in self.labelled))

    def _refuse_reverse_edges(self, held: Relation) -> None:
        """The test graph and its test edges are the whole graph, which may prove undirected."""
        asked = _ordered(held.positives[::-1])
        reverse = _ordered(held.edges[::-1], held.positives[::-1])
        for other in self.relations:
            edges = _ordered(other.edges)
            whole = _ordered(other.edges, held.positives) if other is held else edges
            if np.array_equal(whole, reverse) and keys.among(asked, edges).any():
                remedy = "is_undirected=True" if other is held else "rev_edge_types"
                raise InputError(
                    "The graph holds the reverse of its held-out edges, which gives them away. "
                    f"Split it with RandomLinkSplit({remedy})."
                )


@dataclass(frozen=True, eq=False)
class _Split:
    """A link split, whose ``first`` part was trained on. ``Compose`` hands over one part a call."""

    first: _Outline
    vectors: _Vectors
    later: set[bytes] = field(default_factory=set)

    def includes(self, part: _Outline) -> bool:
        """Whether this is one of two other parts, which hold every edge that the vectors saw."""
        first = self.first
        if not part.labelled or (part.rows, part.ids) != (first.rows, first.ids):
            return False
        if np.array_equal(part.edges, first.edges):
            follows = not np.array_equal(part.positives, first.positives)
        elif first.held_out and _holds(first.edges, part.edges, part.positives):
            raise InputError(
                "AddDeepWalk has just trained on a later part of this split. Give it the training "
                "graph first, or call fit on that graph."
            )
        else:
            follows = bool(part.held_out) and _holds(part.edges, first.edges, first.positives)
        if follows:
            self.later.add(part.positives.tobytes())
        return follows and len(self.later) <= 2


class _Fitted(NamedTuple):
    """What ``fit`` has trained, and the graph that it was given."""

    model: Embedder
    outline: _Outline
    vectors: _Vectors

    def vectors_for(self, outline: _Outline, source: Source, uses_x: bool) -> _Vectors:
        """Looks up the trained nodes of a graph, and infers the others that have an edge."""
        rows, trained, graph = self._match(outline), self.model.model.graph, source.graph
        if outline.held_out:
            self._refuse_seen(outline, graph, rows)
        new = (rows < 0) | trained.isolated[rows]
        table = np.where(rows[:, None] < 0, 0, self.vectors.table[rows])
        if not (touches_new := new[graph.row] | new[graph.col]).any():
            return self.vectors._replace(table=table)
        ids = [trained.ids[r] if r >= 0 else f"{graph.ids[i]} (new)" for i, r in enumerate(rows)]
        features = None
        if uses_x and source.features and len(unknown := np.flatnonzero(rows < 0)):
            x = csr_array(x if issparse(x := source.features()) else as_numpy(x.to_dense()))
            features = dict(zip([ids[i] for i in unknown], x[unknown].toarray(), strict=True))
        edges = replace(_with_edges(graph, touches_new), ids=ids)
        inferred = self.model.infer(edges, features=features)
        table[IdIndex(ids).find_all(inferred.ids)] = inferred.vectors
        is_same = keys.digest_pairs(graph) == self.vectors.origin
        return _Vectors(table, self.vectors.scales, self.vectors.origin if is_same else "inferred")

    def _refuse_seen(self, outline: _Outline, graph: Graph, rows: np.ndarray) -> None:
        """Refuses a graph that holds out any edge that was trained on."""
        pairs = np.hstack([relation.positives for relation in outline.held_out])
        seen = keys.pack(*rows[pairs[:, ~keys.among(keys.pack(*pairs), keys.linked_pairs(graph))]])
        seen = seen[keys.among(seen, keys.linked_pairs(self.model.model.graph))]
        for own in self.outline.labelled if outline.is_sample else ():
            seen = seen[~np.isin(seen, keys.pack(*own.positives))]
        if len(seen):
            raise InputError(
                f"AddDeepWalk was fitted on {len(seen):,} of these held-out edges. Split first, "
                "and fit on the training graph. If they are no test edges, drop their labels."
            )

    def _match(self, outline: _Outline) -> np.ndarray:
        """Returns the trained row of each node, or -1."""
        found, by_id, old = [], True, self.outline
        for name, rows in outline.rows.items():
            old_rows, old_ids = old.rows.get(name, slice(0, 0)), old.ids.get(name, {})
            shared = [key for key in outline.ids[name] if key in old_ids]
            key, by_id = (*shared, "n_id")[0], by_id and bool(shared)
            known = IdIndex(old_ids.get(key, range(old_rows.stop - old_rows.start)))
            places = known.find_all(outline.ids[name].get(key, range(rows.stop - rows.start)))
            found.append(np.where(places < 0, -1, places + old_rows.start))
        matched = np.concatenate(found)
        # Row numbers always match something, so the edges must bear them out.
        ends = matched[np.hstack([relation.edges for relation in outline.relations])]
        edges = _ordered(ends[:, (ends >= 0).all(axis=0)])
        agree = by_id or _holds(edges, old.edges) or _holds(old.edges, edges)
        if (matched < 0).all() or not agree:
            raise InputError(
                "The nodes of this graph cannot be matched to those that AddDeepWalk was fitted "
                "on. Give both graphs node_ids or n_id, or fit on the whole graph with subset."
            )
        return matched


def _is_held_out(relation: Relation) -> bool:
    edges, positives = _ordered(relation.edges), _ordered(relation.positives)
    return not positives.size or not _holds(edges, positives)


def _with_edges(graph: Graph, kept: np.ndarray) -> Graph:
    weight = None if graph.weight is None else graph.weight[kept]
    return graph.with_edges(graph.row[kept], graph.col[kept], weight)


def _ordered(*pairs: np.ndarray) -> np.ndarray:
    """Returns the distinct ordered pairs, sorted, as one int64 each."""
    source, target = np.hstack(pairs).astype(np.int64)
    return keys.distinct(source << 32 | target)


def _holds(whole: np.ndarray, *others: np.ndarray) -> bool:
    return all(keys.among(some, whole).all() for some in others)
