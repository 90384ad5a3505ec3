"""Holds edges out for link prediction, without a leak."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_positive
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, StrPath, is_hetero
from pyg_deepwalk.evaluation.links.given import check_trained_on, labelled_relation, split_fields
from pyg_deepwalk.evaluation.links.pair_inputs import PairReader
from pyg_deepwalk.evaluation.links.split_files import read_split, write_split
from pyg_deepwalk.evaluation.options import SplitOptions
from pyg_deepwalk.links.holdout import split_at_random
from pyg_deepwalk.links.keys import TRAINED_ON, linked_pairs, unpack
from pyg_deepwalk.readers.convert import as_graph
from pyg_deepwalk.readers.relations import NO_PAIRS


@dataclass(frozen=True, eq=False, repr=False)
class EdgeSplit:
    """A training graph, and the pairs of nodes on which to score what was learned from it.

    Attributes:
        train: The graph without its held-out edges. Rows, ids and weights are the original's.
        positives: For ``"train"``, ``"validation"`` and ``"test"``, int64 ``[2, num_pairs]``:
            the rows of linked nodes.
        negatives: Likewise, the pairs that they are ranked against. If each edge has ``k`` of its
            own, the shape is ``[2, num_pairs, k]``.
        settings: How the split was made.
        whole: The fingerprint of the graph before the split.
        record: What ``AddDeepWalk`` has recorded on the ``Data`` that the split was made from.
    """

    train: Graph
    positives: dict[str, np.ndarray]
    negatives: dict[str, np.ndarray]
    settings: dict[str, Any]
    whole: str
    record: str = ""

    @classmethod
    def from_pyg(
        cls,
        train: Any,
        val: Any,
        test: Any,
        *,
        key: str = "edge_label",
        allow_repeats: bool = False,
        seed: int = 0,
    ) -> "EdgeSplit":
        """Takes the three results of PyG's ``RandomLinkSplit``.

        Args:
            train: The training ``Data``, whose ``edge_index`` is the training graph. Or a
                ``HeteroData`` in which one edge type was split. All its edge types then form the
                training graph, with the rows of ``to_homogeneous()``.
            val: The validation part, or ``None``.
            test: The test part.
            key: The ``key`` that the transform was given.
            allow_repeats: As in :meth:`from_pairs`, such as where another edge type joins the pair.
            seed: The seed of any negatives that must be drawn.

        Returns:
            The split, with the same pairs.

        Raises:
            InputError: If a held-out edge or its reverse is in the training graph, or if
                ``AddDeepWalk`` gave the graph its vectors before the split.
        """
        given = {"train": train, "validation": val, "test": test}
        found = {part: labelled_relation(data, part, key) for part, data in given.items()}
        check_trained_on(record := str(getattr(train, TRAINED_ON, "")), graph := as_graph(train))
        parts = {part: (each.positives, each.negatives) for part, each in found.items()}
        edges = found["train"].edges if is_hetero(train) else None
        fields = split_fields(graph, parts, "RandomLinkSplit", allow_repeats, seed, edges)
        return cls(*fields, record)

    @classmethod
    def from_pairs(
        cls,
        train: Any,
        validation: Any = None,
        test: Any = None,
        *,
        validation_negatives: Any = None,
        test_negatives: Any = None,
        num_nodes: int | None = None,
        allow_repeats: bool = False,
        seed: int = 0,
    ) -> "EdgeSplit":
        """Takes given pairs, such as those of OGB and HeaRT.

        Pairs are a list, a DataFrame or a file of ids, an array or a tensor ``[n, 2]`` or
        ``[2, n]``, or one of the three values of OGB's ``get_edge_split()``. The integers of an
        array are rows if ``train`` is an array, a ``Data`` or a ``Graph``, and otherwise ids.

        An id that only held-out pairs have becomes an isolated node, which may lack a vector,
        unless a ``Data``, a ``Graph`` or ``num_nodes`` fixes the nodes.

        Args:
            train: Any graph source, or pairs, which are taken as undirected edges.
            validation: The validation edges, if there are any.
            test: The test edges. A table may hold the negatives too, with a column ``label``.
            validation_negatives: As ``test_negatives``.
            test_negatives: Pairs that all test edges are ranked against, or an array
                ``[n, k, 2]`` with ``k`` for each edge. By default, one is drawn for each edge.
            num_nodes: The number of nodes, if ``train`` is an array. By default, the highest row
                of any pair plus 1.
            allow_repeats: Whether a held-out edge may be in an earlier part too, as in ogbl-collab,
                whose pairs recur in later years. The report counts such edges.
            seed: The seed of any negatives that must be drawn.

        Returns:
            The split, with the same pairs.

        Raises:
            InputError: If a held-out edge or its reverse is in the training graph.

        Example:
            >>> ring = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "a")]
            >>> EdgeSplit.from_pairs(ring, test=[("a", "c")], test_negatives=[("b", "e")])
            EdgeSplit(train=5, validation=0, test=1)
        """
        reader = PairReader(train, num_nodes)
        parts = {
            "train": (unpack(linked_pairs(reader.graph)), NO_PAIRS),
            "validation": reader.part("validation", validation, validation_negatives),
            "test": reader.part("test", test, test_negatives),
        }
        return cls(*split_fields(reader.with_new_nodes(), parts, "pairs", allow_repeats, seed))

    @property
    def is_given(self) -> bool:
        """Whether the split was made elsewhere, and not by :func:`split_edges`."""
        return "given" in self.settings

    def save(self, folder: StrPath) -> None:
        """Writes ``train.edges``, ``validation.pairs``, ``test.pairs`` and ``split.npz``.

        Args:
            folder: The folder for the four files.
        """
        write_split(folder, self)

    @classmethod
    def load(cls, folder: StrPath) -> "EdgeSplit":
        """Opens a saved split.

        Args:
            folder: The folder that :meth:`save` wrote.

        Returns:
            The split, with the same rows and ids.
        """
        return cls(**read_split(folder))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{part}={pairs.shape[1]}" for part, pairs in self.positives.items())
        return f"EdgeSplit({sizes})"


@takes_options(SplitOptions)
def split_edges(graph: GraphSource, **options: Any) -> EdgeSplit:
    """Holds out some of the linked pairs of nodes, and draws as many pairs that are not linked.

    All edges between two nodes, in either direction, stay or go together. All self-loops stay. By
    default a random spanning forest stays too, so every component stays connected.

    Negative pairs are drawn uniformly from the nodes with edges. In a bipartite graph they join the
    two sides, because other pairs are trivial to reject. None is an edge in either direction, or is
    in two parts.

    Args:
        graph: Any graph source, as for ``embed``. A ``Graph`` or ``Data`` is taken as it is.
        **options: Those of ``SplitOptions``.

    Returns:
        The training graph, and the pairs for training, validation and testing.

    Example:
        >>> import networkx as nx
        >>> split_edges(nx.karate_club_graph(), test=0.2)
        EdgeSplit(train=58, validation=4, test=16)
    """
    (how,) = split_options(options, SplitOptions)
    record, graph = str(getattr(graph, TRAINED_ON, "")), as_graph(graph)
    test, seed = how.test, how.seed
    validation = 0.0 if how.validation == 0 else check_positive("validation", how.validation, 1)
    if validation + test >= 1:
        raise InputError("validation and test must leave edges to train on. Lower their sum.")
    linked = linked_pairs(graph)
    sizes = [round(share * len(linked)) for share in (test, validation)]
    if not sizes[0] or (validation and not sizes[1]):
        raise InputError("The graph is too small: a part would have no edge. Hold out more.")
    train, edges, non_edges = split_at_random(graph, linked, sum(sizes), seed, how.forest)

    def by_part(pairs: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(pairs, np.cumsum(sizes), axis=1)
        return dict(zip(("train", "validation", "test"), parts[::-1], strict=True))

    settings = {"validation": validation, "test": test, "seed": seed}
    settings |= {} if how.forest else {"forest": False}
    return EdgeSplit(train, by_part(edges), by_part(non_edges), settings, graph.fingerprint, record)
