"""The best matches for a node, a basket, or all nodes."""

import logging
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.matching import ANY
from pyg_deepwalk.core.messages import count, quote, some
from pyg_deepwalk.core.types import IdList, NodeIds, to_list
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.links.fitting import Ranking
from pyg_deepwalk.links.list_walks import Allowed, Queries
from pyg_deepwalk.links.lists import Lister
from pyg_deepwalk.links.options import RecommendOptions
from pyg_deepwalk.links.searching import Searchable
from pyg_deepwalk.readers import ReadOptions, read_names
from pyg_deepwalk.readers.id_lists import filter_mask, read_nodes
from pyg_deepwalk.readers.source import is_dataset, load_source

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)
# Of the results for all nodes, only so many are held at a time.
_BLOCK_RESULTS = 2**15
# The types of node in a graph with two sides.
_CUSTOMER, _PRODUCT = 0, 1


class Recommendation(NamedTuple):
    """One match. Its name is its id as text, unless names were given."""

    id: Hashable
    name: str
    score: float

    @property
    def popular(self) -> bool:
        """Whether it was chosen by popularity alone, because nothing is known of the query."""
        return isinstance(self, Popular)


class Popular(Recommendation):
    """A match for an unknown node. Its score is the log of its share of all edges' weight."""

    __slots__ = ()


type Matches = list[Recommendation]


class ListSearch:
    """Answers queries for lists on one model. ``Recommender`` is its public form."""

    def __init__(self, model: Searchable, how: RecommendOptions) -> None:
        model.check_whole()
        self._how, self._search = how, (search := model.search())
        self._graph, self._finder, self.ids = search.structure, search.finder, search.known.ids
        self._wanted = None if how.kind is None else search.types(how.kind)
        search.types(how.for_kind or ANY)  # It refuses a kind that does not exist.
        self._names = _display_names(self.ids, how)
        self._mask: np.ndarray | None = None
        self._mask = self._filter(how.only, how.exclude)._mask
        self._filtered: dict[bytes, Allowed] = {}
        self._ranking = model.query_ranking() if how.score == "mix" else Ranking()
        self._factors = None if how.score == "mix" else search.factors(model, how.score)

    @cached_property
    def names(self) -> list[str]:
        """A display name for each id."""
        return [self._names.get(row, str(node)) for row, node in enumerate(self.ids)]

    @property
    def may_be_popular(self) -> bool:
        """Whether any query could get popular matches in place of its own."""
        return self._falls_back(_CUSTOMER)

    def __call__(
        self, nodes: Hashable | NodeIds, k: int = 10, *, only: IdList = None, exclude: IdList = None
    ) -> Matches:
        """Finds the best matches for a node or a basket.

        Args:
            nodes: An id, or a list or set of them: a basket.
            k: The number of matches.
            only: The nodes that this call may find, within those that the recommender may.
            exclude: Further nodes that it must not find. Both are lists, or files of ids.

        Returns:
            Up to ``k`` matches, best first, with ties in row order.
        """
        given, search = to_list(nodes), self._filter(only, exclude)
        if isinstance(given, Hashable) and not isinstance(given, frozenset | range):
            return next(search.for_each([given], k))
        if not (basket := read_nodes(nodes, self._how.encoding, "A basket")):
            raise InputError("The basket is empty. Name at least one node.")
        rows, k = self._rows(basket, self._kind_of_bare(_PRODUCT)), check_int("k", k)
        if missing := list(compress(basket, rows < 0)):
            if (how := self._how.unknown) == "error" or (how == "auto" and (rows < 0).all()):
                raise self._no_node(missing[0])
            what = count(len(missing), "id")
            logger.warning("Not in the model, and so skipped: %s (%s).", what, some(missing))
        rows = np.unique(rows[rows >= 0])
        if not len(rows := rows[self._graph.live[rows]]):
            return search._popular(k, _CUSTOMER) if self._how.unknown == "popular" else []
        return search._find(Queries.of([rows]), k, basket=True)[0]

    def for_each(
        self, nodes: Iterable[Hashable], k: int = 10, *, only: IdList = None, exclude: IdList = None
    ) -> Iterator[Matches]:
        """Finds each node's own matches, faster than one call for each.

        Args:
            nodes: The ids.
            k: The number of matches for each.
            only: The nodes that this call may find, within those that the recommender may.
            exclude: Further nodes that it must not find. Both are lists, or files of ids.

        Returns:
            An iterator over the lists of matches, in the order of ``nodes``.
        """
        nodes, kind, k = list(nodes), self._kind_of_bare(_CUSTOMER), check_int("k", k)
        rows = self._rows(nodes, kind)
        types = self._graph.node_type[rows]
        if missing := list(compress(nodes, rows < 0)):
            usual = -1 if kind in (None, ANY) else int(self._search.types(kind).argmax())
            for i in np.flatnonzero(rows < 0):
                own = usual if (named := self._finder.named_type(nodes[i])) < 0 else named
                if not self._falls_back(own):
                    raise self._no_node(nodes[i])
                types[i] = max(own, _CUSTOMER)
            what = f"{count(len(missing), 'id')} ({some(missing)})"
            hint = f" They were looked up as {kind}: set for_kind for the other kind."
            hint *= bool(kind and not self._how.for_kind)
            logger.warning("Not in the model, and so given popular matches: %s.%s", what, hint)
        return self._filter(only, exclude)._in_blocks(rows, types, k)

    def for_all(
        self, k: int = 10, kind: str | None = None, *, only: IdList = None, exclude: IdList = None
    ) -> Iterator[tuple[Hashable, Matches]]:
        """Finds the matches of all nodes, in bounded memory.

        Args:
            k: The number of matches for each node.
            kind: The one kind of node to recommend for. By default, that of ``for_kind``.
            only: The nodes that this call may find, within those that the recommender may.
            exclude: Further nodes that it must not find. Both are lists, or files of ids.

        Returns:
            An iterator over each node's id and its matches, in row order.
        """
        types = self._search.types(kind or self._kind_of_bare(_CUSTOMER) or ANY)
        rows = np.flatnonzero(types[self._graph.node_type])
        search = self._filter(only, exclude)
        lists = search._in_blocks(rows, self._graph.node_type[rows], check_int("k", k))
        return zip(map(self._spelling(types), rows.tolist()), lists, strict=True)

    def _retrieval_vectors(self, metadata: dict[str, object]) -> tuple[Embeddings, Embeddings]:
        """Returns the factors of the score, for the nodes that ask and those that may be found."""
        assert self._factors is not None
        (queries, items, usable), graph = self._factors, self._graph
        usual = self._finder.type_names[_CUSTOMER] if graph.is_two_sided else ANY
        asking = self._search.types(self._how.for_kind or usual)
        allowed, wanted = self._allowed(np.flatnonzero(asking).tolist())

        def select(vectors: np.ndarray, mask: np.ndarray, types: np.ndarray) -> Embeddings:
            rows = np.flatnonzero(mask & usable & graph.live)
            ids = list(map(self._spelling(types), rows.tolist()))
            return Embeddings(ids, vectors[rows], metadata)

        return select(queries, asking[graph.node_type], asking), select(items, allowed.mask, wanted)

    def _kind_of_bare(self, side: int) -> str | None:
        """The kind of an id with no prefix, if the options settle it."""
        if self._how.for_kind or self._how.prefixes or not (names := self._finder.type_names):
            return self._how.for_kind
        if not self._graph.is_two_sided:
            kinds = " or ".join(names)
            raise InputError(f"An id with no prefix may be of any kind. Set for_kind to {kinds}.")
        return names[side]

    def _rows(self, nodes: list[Hashable], kind: str | None) -> np.ndarray:
        return self._finder.match(nodes, kind, "recommend", "Add its prefix, or set for_kind.")

    def _filter(self, only: IdList, exclude: IdList) -> Self:
        """Returns a search that also applies these filters. This one is not changed."""
        if only is None and exclude is None:
            return self
        usual = self._finder.type_names[_PRODUCT] if self._graph.is_two_sided else None
        mask = filter_mask(self._finder, only, exclude, self._how.kind or usual, self._how.encoding)
        new = copy(self)
        new._mask, new._filtered = mask if self._mask is None else mask & self._mask, {}
        return new

    def _no_node(self, node: Hashable) -> InputError:
        return InputError(
            f"The model has no node {quote(node)}. Its ids are like {some(self.ids)}. To add a "
            "node, call update and save the new model, or set unknown to popular."
        )

    def _falls_back(self, own: int) -> bool:
        """Whether a node of this type gets popular matches if nothing is known of it."""
        is_customer = self._graph.is_two_sided and own == _CUSTOMER
        return self._how.unknown == "popular" or (self._how.unknown == "auto" and is_customer)

    def _in_blocks(self, rows: np.ndarray, types: np.ndarray, k: int) -> Iterator[Matches]:
        size = max(1, _BLOCK_RESULTS // k)
        for start in range(0, len(rows), size):
            block, of_block = rows[start : start + size], types[start : start + size]
            lists: dict[int, Matches] = {}
            live = (block >= 0) & self._graph.live[block]
            for own in np.unique(of_block[live]):
                at = np.flatnonzero(live & (of_block == own))
                lists.update(zip(at.tolist(), self._find(Queries.each(block[at]), k), strict=True))
            for i, own in enumerate(of_block.tolist()):
                yield lists[i] if live[i] else self._popular(k, own) * self._falls_back(own)

    def _allowed(self, own: list[int], basket: bool = False) -> tuple[Allowed, np.ndarray]:
        """The nodes that a query of these types may find, and a mask of their types."""
        graph = self._graph
        wanted = np.asarray(graph.partners[own].any(axis=0))
        if self._wanted is not None:
            wanted = self._wanted
        elif basket and (graph.is_two_sided or len(own) == 1):
            wanted = np.arange(len(wanted)) == (_PRODUCT if graph.is_two_sided else own[0])
        allowed, key = self._search.allowed(wanted), wanted.tobytes()
        if self._mask is not None and key not in self._filtered:
            self._filtered[key] = allowed.within(self._mask)
        return self._filtered.get(key, allowed), wanted

    def _find(self, queries: Queries, k: int, basket: bool = False) -> list[Matches]:
        search, graph, how = self._search, self._graph, self._how
        own = np.unique(graph.node_type[queries.rows]).tolist()
        allowed, wanted = self._allowed(own, basket)
        if self._factors is not None:
            best = search.by_vectors(self._factors, queries, k, allowed.mask, how)
        else:
            alike = own == np.flatnonzero(wanted).tolist() and not graph.partners[own][:, own].any()
            ranker = None  # A ranker knows only the lists that it was fitted on.
            if own == [0] and (wanted <= graph.partners[0]).all() and not how.include_neighbors:
                ranker = self._ranking.mixes.get("nodes")
            elif own == [_PRODUCT] and alike and graph.is_two_sided:
                ranker = self._ranking.mixes.get("baskets")
            barred = None if how.include_neighbors else search.known
            budget = None if how.exact else self._ranking.budget
            best = Lister(graph, allowed, barred, alike, budget).best(
                queries, k, search.tables, ranker
            )
        return [self._matches(Recommendation, *pair, wanted) for pair in zip(*best, strict=True)]

    def _popular(self, k: int, own: int) -> Matches:
        allowed, wanted = self._allowed([own])
        rows = allowed.popular[:k]
        return self._matches(Popular, rows, np.log(self._graph.share[rows]), wanted)

    def _matches(
        self, make: type[Recommendation], rows: np.ndarray, scores: np.ndarray, types: np.ndarray
    ) -> Matches:
        spell, names = self._spelling(types), self._names
        found = zip(rows.tolist(), scores.tolist(), strict=True)
        return [make(id := spell(row), names.get(row, str(id)), s) for row, s in found if row >= 0]

    def _spelling(self, types: np.ndarray) -> Callable[[int], Hashable]:
        """Ids lose their prefix only where all of them are of one type."""
        bare = not self._how.prefixes and len(types) > 1 and types.sum() == 1
        return self._finder.bare if bare else self.ids.__getitem__


def to_frame(lists: Iterable[tuple[Hashable, Matches]]) -> "DataFrame":
    """Returns one row for each match of each node."""
    import pandas as pd

    rows = [(node, i, *m, m.popular) for node, matches in lists for i, m in enumerate(matches, 1)]
    return pd.DataFrame(rows, columns=["for", "rank", *Recommendation._fields, "popular"])


def _display_names(ids: Sequence[Hashable], how: RecommendOptions) -> dict[int, str]:
    if (names := how.names) is None:
        if how.name_column is not None:
            raise InputError("name_column describes a table. Give that table as names.")
        return {}
    if is_dataset(names):
        data = load_source(names, ReadOptions(root=how.root))
        if data.names is None:
            raise InputError(f"{names} has no display names. Leave out names.")
        names = dict(zip(data.graph.ids, data.names, strict=True))
    listed = read_names(names, ids, column=how.name_column, encoding=how.encoding)
    return {row: name for row, name in enumerate(listed) if name != ids[row]}
