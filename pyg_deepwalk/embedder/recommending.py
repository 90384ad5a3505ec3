"""The best matches for a node, a basket, or all nodes."""

import logging
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.messages import count, quote, some
from pyg_deepwalk.core.types import NodeIds
from pyg_deepwalk.embedder.options import RecommendOptions
from pyg_deepwalk.embedder.searching import Search
from pyg_deepwalk.embedder.state import ModelView
from pyg_deepwalk.embedder.updates.batches import read_nodes
from pyg_deepwalk.embeddings.links.kinds import ANY, is_two_sided
from pyg_deepwalk.links.list_walks import Allowed, Queries
from pyg_deepwalk.links.lists import best_lists
from pyg_deepwalk.readers import ReadOptions, read_names
from pyg_deepwalk.readers.source import is_dataset, load_source

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)
# Of the results for all nodes, only so many are held at a time.
_BLOCK_RESULTS = 2**15
# The numbers of the kinds in a graph with two sides.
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


class ListSearch:
    """Answers queries for lists on one model. ``Recommender`` is its public form."""

    def __init__(self, model: ModelView, how: RecommendOptions) -> None:
        model.check_whole()
        self._how, self._search, self.ids = how, Search.of(model), model.model.graph.ids
        self._kinds, self._two_sided = self._search.kinds, is_two_sided(self._search.partners)
        for kind in {how.kind, how.for_kind} - {None}:
            self._kinds.mask(kind)  # It refuses a kind that does not exist.
        self._names, self._only = _display_names(self.ids, how), self._read_only()
        self._filtered: dict[Hashable, Allowed] = {}
        self._mixes = model.query_ranking().mixes if how.score == "mix" else {}
        if how.score != "mix":
            self._factors = self._search.factors(model, how.score)

    @cached_property
    def names(self) -> list[str]:
        """A display name for each id."""
        return self._names or list(map(str, self.ids))

    @property
    def may_be_popular(self) -> bool:
        """Whether any query could get popular matches in place of its own."""
        return self._falls_back(_CUSTOMER)

    def __call__(self, nodes: Hashable | NodeIds, k: int = 10) -> list[Recommendation]:
        """Finds the best matches for a node or a basket.

        Args:
            nodes: An id, or a list or set of them: a basket.
            k: The number of matches.

        Returns:
            Up to ``k`` matches, best first, with ties in row order.
        """
        given: Any = nodes.tolist() if hasattr(nodes, "tolist") else nodes
        if isinstance(given, Hashable) and not isinstance(given, frozenset | range):
            return next(self.for_each([given], k))
        if not (basket := list(given)):
            raise InputError("The basket is empty. Name at least one node.")
        rows, k = self._rows(basket, self._kind_of_bare(_PRODUCT)), check_int("k", k)
        if missing := list(compress(basket, rows < 0)):
            if (how := self._how.unknown) == "error" or (how == "auto" and (rows < 0).all()):
                raise self._no_node(missing[0])
            what = count(len(missing), "id")
            logger.warning("Not in the model, and so skipped: %s (%s).", what, some(missing))
        rows = np.unique(rows[rows >= 0])
        if not len(rows := rows[self._search.live[rows]]):
            return self._popular(k) if self._how.unknown == "popular" else []
        return self._find(Queries.of([rows]), k, basket=True)[0]

    def for_each(self, nodes: Iterable[Hashable], k: int = 10) -> Iterator[list[Recommendation]]:
        """Finds each node's own matches, faster than one call for each.

        Args:
            nodes: The ids.
            k: The number of matches for each.

        Returns:
            An iterator over the lists of matches, in the order of ``nodes``.
        """
        nodes, kind, k = list(nodes), self._kind_of_bare(_CUSTOMER), check_int("k", k)
        rows = self._rows(nodes, kind)
        kinds = self._kinds.of[rows]
        if missing := list(compress(nodes, rows < 0)):
            shown = [self._kind_shown(node, kind) for node in missing]
            for node, number in zip(missing, shown, strict=True):
                if not self._falls_back(number):
                    raise self._no_node(node)
            kinds[rows < 0] = np.maximum(shown, _CUSTOMER)
            what = f"{count(len(missing), 'id')} ({some(missing)})"
            logger.warning("Not in the model, and so given popular matches: %s.", what)
            if kind and not self._how.for_kind:
                logger.warning(
                    "Ids without a prefix were looked up as %s. Set for_kind for the other kind.",
                    kind,
                )
        return self._in_blocks(rows, kinds, k)

    def for_all(
        self, k: int = 10, kind: str | None = None
    ) -> Iterator[tuple[Hashable, list[Recommendation]]]:
        """Finds the matches of all nodes, in bounded memory.

        Args:
            k: The number of matches for each node.
            kind: The one kind of node to recommend for. By default, that of ``for_kind``.

        Returns:
            An iterator over each node's id and its matches, in row order.
        """
        kind = kind or self._kind_of_bare(_CUSTOMER) or ANY
        rows, bare = np.flatnonzero(self._kinds.mask(kind)), not self._how.prefixes and kind != ANY
        ids = (self._id(row, bare) for row in rows.tolist())
        lists = self._in_blocks(rows, self._kinds.of[rows], check_int("k", k))
        return zip(ids, lists, strict=True)

    def _kind_of_bare(self, side: int) -> str | None:
        """The kind of an id with no prefix, if the options settle it."""
        if self._how.for_kind is not None or self._how.prefixes or not self._kinds.names:
            return self._how.for_kind
        if not self._two_sided:
            kinds = " or ".join(self._kinds.names)
            raise InputError(f"An id with no prefix may be of any kind. Set for_kind to {kinds}.")
        return self._kinds.names[side]

    def _kind_shown(self, node: Any, default: str | None) -> int:
        """The number of the kind that an id's prefix names, or else ``default``, or else -1."""
        names, prefix = self._kinds.names, "".join(str(node).partition(":")[:2])
        name = prefix[:-1] if prefix in self._search.finder.prefixes else default
        return names.index(name) if (name := str(name).removesuffix(":")) in names else -1

    def _rows(self, nodes: list[Any], kind: str | None) -> np.ndarray:
        finder = self._search.finder
        if kind is not None and kind != ANY:
            rows = self._kinds.find_bare(nodes, kind)
            rows[rows < 0] = finder.find_all(list(compress(nodes, rows < 0)))
            return rows
        try:
            return finder.match_each(nodes)
        except InputError as error:
            cause = str(error).removeprefix("The list: ").rpartition(". Name")[0]
            raise InputError(f"{cause}. Add its prefix, or set for_kind.") from None

    def _read_only(self) -> np.ndarray | None:
        if (only := self._how.only) is None:
            return None
        nodes, mask = read_nodes(only, self._how.encoding, "only"), np.zeros(len(self.ids), bool)
        usual = self._kinds.names[_PRODUCT] if self._two_sided else None
        rows = self._rows(nodes, self._how.kind or usual)
        if nodes and rows.max() < 0:
            raise InputError(
                f"No id of only is in the model: they are like {some(nodes)}, and its ids are "
                f"like {some(self.ids)}. Check their spelling."
            )
        mask[rows[rows >= 0]] = True
        return mask

    def _no_node(self, node: Any) -> InputError:
        return InputError(
            f"The model has no node {quote(node)}. Its ids are like {some(self.ids)}. To add a "
            "node, call update and save the new model, or set unknown to popular."
        )

    def _falls_back(self, kind: int) -> bool:
        """Whether a node of this kind gets popular matches if nothing is known of it."""
        is_customer = self._two_sided and kind == _CUSTOMER
        return self._how.unknown == "popular" or (self._how.unknown == "auto" and is_customer)

    def _in_blocks(
        self, rows: np.ndarray, of_kind: np.ndarray, k: int
    ) -> Iterator[list[Recommendation]]:
        size = max(1, _BLOCK_RESULTS // k)
        for start in range(0, len(rows), size):
            block, kinds = rows[start : start + size], of_kind[start : start + size]
            lists: dict[int, list[Recommendation]] = {}
            live = (block >= 0) & self._search.live[block]
            for kind in np.unique(kinds[live]):
                at = np.flatnonzero(live & (kinds == kind))
                lists.update(zip(at.tolist(), self._find(Queries.each(block[at]), k), strict=True))
            for i in range(len(block)):
                if i in lists:
                    yield lists[i]
                else:
                    yield self._popular(k, kinds[i]) if self._falls_back(kinds[i]) else []

    def _allowed(self, own: Sequence[int], basket: bool = False) -> tuple[Allowed, np.ndarray]:
        """The nodes that a query of these kinds may find, and a mask of their kinds."""
        search, kinds, kind = self._search, self._kinds, self._how.kind
        wanted = np.asarray(search.partners[list(own)].any(axis=0))
        if basket and self._two_sided:
            wanted = np.arange(2) == _PRODUCT
        elif basket and len(own) == 1:
            wanted = np.arange(len(wanted)) == own[0]
        if kind is not None:
            number = self._kind_shown("", kind)
            wanted = (np.arange(len(wanted)) == number) | (number < 0)
        key = kind or wanted.tobytes()
        allowed = search.allowed(key, lambda: kinds.mask(kind) if kind else wanted[kinds.of])
        if self._only is not None and key not in self._filtered:
            self._filtered[key] = Allowed.of(allowed.mask & self._only, search.structure.share)
        return self._filtered.get(key, allowed), wanted

    def _find(self, queries: Queries, k: int, basket: bool = False) -> list[list[Recommendation]]:
        search, how, own = self._search, self._how, np.unique(self._kinds.of[queries.rows]).tolist()
        allowed, wanted = self._allowed(own, basket)
        if how.score == "mix":
            alike = (
                own == np.flatnonzero(wanted).tolist() and not search.partners[own][:, own].any()
            )
            # A mix knows only the lists that it was fitted on.
            mix = (
                self._mixes.get("baskets")
                if alike and self._two_sided and own == [_PRODUCT]
                else None
            )
            if own == [0] and (wanted <= search.partners[0]).all() and not how.include_neighbors:
                mix = self._mixes.get("nodes")
            limits = k, allowed, None if how.include_neighbors else search.known
            modes = {"alike": alike, "exact": how.exact}
            best = best_lists(search.structure, search.tables, mix, queries, *limits, **modes)
        else:
            within = how.score in ("link", "context")
            modes = {"neighbors": how.include_neighbors, "within_components": within}
            best = search.by_vectors(self._factors, queries, k, allowed.mask, **modes)
        return [self._matches(Recommendation, *pair, wanted) for pair in zip(*best, strict=True)]

    def _popular(self, k: int, kind: int = _CUSTOMER) -> list[Recommendation]:
        allowed, wanted = self._allowed([kind])
        rows = allowed.popular[:k]
        return self._matches(Popular, rows, np.log(self._search.structure.share[rows]), wanted)

    def _matches(
        self, make: type[Recommendation], rows: np.ndarray, scores: np.ndarray, kinds: np.ndarray
    ) -> list[Recommendation]:
        names, bare = self._names, not self._how.prefixes and kinds.sum() == 1
        matches = []
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            if row >= 0:
                node, named = self._id(row, bare), names and names[row] != self.ids[row]
                matches.append(make(node, names[row] if names and named else str(node), score))
        return matches

    def _id(self, row: int, bare: bool) -> Hashable:
        node = self.ids[row]
        return str(node).partition(":")[2] if bare and self._kinds.names else node


def to_frame(lists: Iterable[tuple[Hashable, list[Recommendation]]]) -> "DataFrame":
    """Returns one row for each match of each node."""
    import pandas as pd

    rows = [(node, i, *m, m.popular) for node, matches in lists for i, m in enumerate(matches, 1)]
    return pd.DataFrame(rows, columns=["for", "rank", *Recommendation._fields, "popular"])


def _display_names(ids: Sequence[Hashable], how: RecommendOptions) -> list[str] | None:
    if (names := how.names) is None:
        if how.name_column is not None:
            raise InputError("name_column describes a table. Give that table as names.")
        return None
    if is_dataset(names):
        data = load_source(names, ReadOptions(root=how.root))
        if data.names is None:
            raise InputError(f"{names} has no display names. Leave out names.")
        names = dict(zip(data.graph.ids, data.names, strict=True))
    return read_names(names, ids, column=how.name_column, encoding=how.encoding)
