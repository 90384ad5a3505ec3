"""The kinds of node that the prefixes of ids show, such as ``user:`` and ``item:``."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import IdIndex, NodeFinder

#: In place of a kind's name, this stands for all nodes.
ANY = "any"


class Kinds:
    """Numbers the kinds in the order of their first nodes. Without prefixes, all are of kind 0.

    Args:
        finder: It holds the ids.
        relations: Those of a typed graph's ``Reading``. The source of the first one is kind 0, as
            the first column of a bipartite graph is.
    """

    def __init__(self, finder: NodeFinder, relations: list[list[str]] | None = None) -> None:
        self._finder, self._first = finder, relations[0][0] if relations else None
        self._masks: dict[str, np.ndarray] = {}
        self._bare: dict[str, tuple[IdIndex, np.ndarray]] = {}

    @cached_property
    def names(self) -> list[str]:
        """The name of each kind, without its colon."""
        rows = {prefix[:-1]: int(self.mask(prefix).argmax()) for prefix in self._finder.prefixes}
        if any(str(self._finder.ids[row]).startswith(f"{name}://") for name, row in rows.items()):
            return []  # The ids are addresses, and http and https are no kinds of node.
        return sorted(rows, key=lambda name: (name != self._first, rows[name]))

    @cached_property
    def of(self) -> np.ndarray:
        """The number of each node's kind."""
        numbers = np.zeros(len(self._finder.ids), np.uint8)
        for number, name in enumerate(self.names):
            numbers[self.mask(name)] = number
        return numbers

    def mask(self, kind: str) -> np.ndarray:
        """Returns a mask of the ids that start with ``kind`` and a colon. Do not change it."""
        prefix, ids = f"{str(kind).removesuffix(':')}:", self._finder.ids
        if prefix not in self._masks:
            mask = np.array([isinstance(node, str) and node.startswith(prefix) for node in ids])
            if not mask.any() and kind != ANY:
                kinds = " or ".join(known[:-1] for known in self._finder.prefixes)
                remedy = f"Choose {kinds}" if kinds else "Read the graph with bipartite, or drop it"
                raise InputError(f"No node is of the kind {kind!r}. {remedy}.")
            self._masks[prefix] = mask if mask.any() else ~mask
        return self._masks[prefix]

    def find_bare(self, nodes: list[Hashable], kind: str) -> np.ndarray:
        """Returns the rows of ids of one kind that lack their prefix, with -1 for no match."""
        if kind not in self._bare:
            rows, ids = np.flatnonzero(self.mask(kind)), self._finder.ids
            index = IdIndex([str(ids[row]).partition(":")[2] for row in rows.tolist()])
            self._bare[kind] = index, np.append(rows, -1)
        index, rows = self._bare[kind]
        return rows[index.find_all(nodes)]

    def partners(self, graph: Graph) -> np.ndarray:
        """Returns a square mask of the kinds that each kind is recommended by default.

        They are those that it has edges with. A kind with edges inside itself gets all kinds.
        """
        linked = np.zeros((max(len(self.names), 1),) * 2, bool)
        linked[np.repeat(self.of, graph.degree), self.of[graph.col]] = True
        return np.asarray(linked | linked.T | linked.diagonal()[:, None])


def is_two_sided(partners: np.ndarray) -> bool:
    """Whether there are two kinds of node, and every edge joins one of each."""
    return len(partners) == 2 and not partners.trace()
