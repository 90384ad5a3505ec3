"""Edge splits that were made elsewhere: by PyG, by a benchmark, or by hand."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int, check_switch
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import is_data, is_hetero
from pyg_deepwalk.evaluation.links.pair_inputs import PairReader
from pyg_deepwalk.links.keys import (
    TRAINED_ON,
    among,
    digest_pairs,
    distinct,
    linked_pairs,
    pack,
    unpack,
)
from pyg_deepwalk.links.non_edges import draw_non_edges, orient_non_edges
from pyg_deepwalk.readers.convert import as_graph
from pyg_deepwalk.readers.relations import NO_PAIRS, Relation, relations_of

Parts = dict[str, np.ndarray]
_HELD_OUT = ("validation", "test")


class Given(NamedTuple):
    """The training graph and the pairs of each part, as they were given.

    Attributes:
        origin: Where they came from.
        remedy: What to do about held-out edges that are in the training graph too.
        relation: The training edges of the edge type that was split, in a typed graph.
    """

    graph: Graph
    positives: Parts
    negatives: Parts
    origin: str
    remedy: str
    relation: np.ndarray | None = None


def check_trained_on(holder: object, graph: Graph) -> bool:
    """Refuses a ``Data`` or a tensor whose vectors ``AddDeepWalk`` trained on another graph.

    Returns:
        Whether it records its training graph.
    """
    if (record := getattr(holder, TRAINED_ON, None)) and record != digest_pairs(graph):
        raise InputError(
            "AddDeepWalk trained these vectors on other edges than the training graph's, so they "
            "may have seen the held-out edges. Split first, and then apply AddDeepWalk."
        )
    return record is not None


def given_by_pyg(parts: Mapping[str, object], key: str) -> Given:
    """Takes a ``Data`` or ``HeteroData`` for each part. That for validation may be ``None``."""
    found = dict.fromkeys(parts, Relation(NO_PAIRS))
    for part, data in parts.items():
        relations = relations_of(data, key) if is_data(data) or is_hetero(data) else []
        if len(labelled := [each for each in relations if each.is_labelled]) == 1:
            found[part] = labelled[0]
        elif data is not None or part != "validation":
            raise InputError(
                f"The {part} part must be a Data with {key}_index and {key}, or a HeteroData with "
                "them in one edge type. Give the three results of RandomLinkSplit."
            )
    check_trained_on(parts["train"], graph := as_graph(parts["train"]))
    remedy = (
        "Split with RandomLinkSplit(is_undirected=True), after ToUndirected() if the graph is "
        "directed or has repeated edges. For a HeteroData, name the reverse in rev_edge_types."
    )
    positives = {part: each.positives for part, each in found.items()}
    negatives = {part: each.negatives for part, each in found.items()}
    relation = found["train"].edges if is_hetero(parts["train"]) else None
    return Given(graph, positives, negatives, "RandomLinkSplit", remedy, relation)


def given_as_pairs(reader: PairReader, held_out: Mapping[str, tuple[object, object]]) -> Given:
    """Takes the edges and the non-edges of each held-out part."""
    positives, negatives = {"train": unpack(linked_pairs(reader.graph))}, {"train": NO_PAIRS}
    for part, (edges, non_edges) in held_out.items():
        positives[part], negatives[part] = reader.part(part, edges, non_edges)
    remedy = "Remove these pairs from there, or set allow_repeats if they recur by design."
    return Given(reader.with_new_nodes(), positives, negatives, "pairs", remedy)


def split_fields(given: Given, allow_repeats: bool, seed: int) -> dict[str, Any]:
    """Checks the pairs, draws any missing negatives, and returns the fields of an ``EdgeSplit``."""
    graph, positives, negatives = given[:3]
    rng = np.random.default_rng(seed := check_int("seed", seed, 0))
    for part in ("train", "test"):
        if not positives[part].size:
            raise InputError(f"The split has no {part} edges. Give at least one.")
    for part, pairs in (*positives.items(), *negatives.items()):
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < graph.num_nodes:
            raise InputError(
                f"The {part} pairs hold the rows {pairs.min()} to {pairs.max()}, but the training "
                f"graph has {graph.num_nodes:,} nodes, from 0. Give it all the nodes."
            )
    edges, held = np.stack([graph.row, graph.col]), np.hstack([positives[p] for p in _HELD_OUT])
    repeats = _count_repeats(given, np.hstack([edges, positives["train"]]), allow_repeats)
    scored = [held, *(negatives[part] for part in _HELD_OUT)]
    negatives["train"] = negatives["train"][:, _absent(pack(*negatives["train"]), scored)]
    own = np.hstack([edges if given.relation is None else given.relation, positives["train"], held])
    if drawn := [part for part in positives if positives[part].size and not negatives[part].size]:
        counts = {part: positives[part].shape[1] for part in drawn}
        others = [*negatives.values(), *[edges] * (given.relation is not None)]
        negatives |= _draw(counts, distinct(pack(*own)), others, rng)
    for side in (positives, negatives):  # A fitted score takes only the first training pairs.
        side["train"] = rng.permutation(side["train"], axis=1)
    if given.relation is not None or not graph.is_undirected:  # Elsewhere direction says nothing.
        negatives |= {p: orient_non_edges(negatives[p], graph.with_edges(*own), rng) for p in drawn}
    whole = graph.with_edges(*np.hstack([edges, held, *[held[::-1]] * graph.is_undirected]))
    settings = {"given": given.origin, "drawn_negatives": drawn, "seed": seed}
    return {
        "train": graph,
        "positives": {part: pairs.astype(np.int64) for part, pairs in positives.items()},
        "negatives": {part: pairs.astype(np.int64) for part, pairs in negatives.items()},
        "settings": settings | ({"repeats": repeats} if allow_repeats else {}),
        "whole": whole.fingerprint,
    }


def _count_repeats(given: Given, training: np.ndarray, allowed: bool) -> dict[str, int]:
    """Counts each part's edges that an earlier part has too, and refuses them unless allowed."""
    earlier, repeats = {"in the training graph": distinct(pack(*training))}, {}
    check_switch("allow_repeats", allowed)
    for part in _HELD_OUT:
        keys = pack(*(pairs := given.positives[part]))
        found = {where: among(keys, others) for where, others in earlier.items() if len(others)}
        for where, shared in found.items():
            if shared.any() and not allowed:
                a, b = (quote(given.graph.ids[row]) for row in pairs[:, shared.argmax()])
                raise InputError(
                    f"{shared.sum():,} of the {len(shared):,} {part} edges, such as {a} to {b}, "
                    f"are also {where} in one direction or the other, which gives them away. "
                    + given.remedy
                )
        repeats[part] = int(np.any(list(found.values()), axis=0).sum())
        earlier[f"{part} edges"] = distinct(keys)
    return repeats


def _absent(keys: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """A mask of the keys that no pair in ``others`` has. Those may be far too many to sort."""
    if not len(keys):
        return np.zeros(0, bool)
    own = distinct(keys)
    taken = [found[among(found, own)] for found in (pack(*pairs).ravel() for pairs in others)]
    return ~np.isin(keys, np.concatenate(taken))


def _draw(
    counts: dict[str, int], linked: np.ndarray, others: list[np.ndarray], rng: np.random.Generator
) -> Parts:
    """Draws pairs that are edges in no part, and are not among the ``others``."""
    pool = draw_non_edges(linked[np.not_equal(*unpack(linked))], 0, rng)
    pool, drawn = pool[_absent(pool, others)], {}
    for part in reversed(counts):  # Training takes what is left.
        if len(pool) < (1 if part == "train" else counts[part]):
            raise InputError(
                f"The graph is too dense: too few non-edges are left for the {part} negatives. "
                "Hold out fewer pairs."
            )
        drawn[part], pool = unpack(pool[: counts[part]]), pool[counts[part] :]
    return drawn
