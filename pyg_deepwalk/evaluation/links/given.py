"""Edge splits that were made elsewhere: by PyG, by a benchmark, or by hand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int, check_switch
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import is_data, is_hetero
from pyg_deepwalk.links.keys import among, digest_pairs, distinct, pack, unpack
from pyg_deepwalk.links.non_edges import draw_non_edges, orient_non_edges
from pyg_deepwalk.readers.relations import NO_PAIRS, Relation, relations_of

type Parts = dict[str, np.ndarray]
_HELD_OUT = ("validation", "test")
_REMEDIES = {
    "pairs": "Remove these pairs from there, or set allow_repeats if they recur by design.",
    "RandomLinkSplit": "Split with is_undirected=True, after ToUndirected() if the graph is "
    "directed or has repeated edges. For a HeteroData, name the reverse in rev_edge_types.",
}


def check_trained_on(record: str, graph: Graph) -> None:
    """Refuses vectors whose record, if any, says that ``AddDeepWalk`` saw another graph."""
    if record and not record.startswith(digest_pairs(graph)):
        raise InputError(
            "AddDeepWalk trained these vectors on other edges than the training graph's, so they "
            "may have seen the held-out edges. Split first, and then apply AddDeepWalk."
        )


def labelled_relation(data: object, part: str, key: str) -> Relation:
    """Returns the edge type that was split. Only the validation part may be ``None``."""
    relations = relations_of(data, key) if is_data(data) or is_hetero(data) else []
    if len(labelled := [each for each in relations if each.is_labelled]) == 1:
        return labelled[0]
    if data is None and part == "validation":
        return Relation(NO_PAIRS)
    raise InputError(
        f"The {part} part must be a Data with {key}_index and {key}, or a HeteroData with "
        "them in one edge type. Give the three results of RandomLinkSplit."
    )


def split_fields(
    graph: Graph,
    parts: Mapping[str, Sequence[np.ndarray]],
    origin: str,
    allow_repeats: bool,
    seed: int,
    relation: np.ndarray | None = None,
) -> tuple[Graph, Parts, Parts, dict[str, Any], str]:
    """Checks the pairs, draws any missing negatives, and returns the fields of an ``EdgeSplit``.

    Args:
        graph: The training graph.
        parts: The edges and the non-edges of each part.
        origin: Where they came from.
        allow_repeats: Whether a held-out edge may be in an earlier part too.
        seed: The seed of the negatives.
        relation: The training edges of the edge type that was split, in a typed graph.
    """
    positives, negatives = ({p: parts[p][i].astype(np.int64) for p in parts} for i in (0, 1))
    rng = np.random.default_rng(seed := check_int("seed", seed, 0))
    check_switch("allow_repeats", allow_repeats)
    for part, pairs in (*positives.items(), *negatives.items()):
        if part != "validation" and not positives[part].size:
            raise InputError(f"The split has no {part} edges. Give at least one.")
        if pairs.size and not 0 <= pairs.min() <= pairs.max() < graph.num_nodes:
            raise InputError(
                f"The {part} pairs hold the rows {pairs.min()} to {pairs.max()}, but the training "
                f"graph has {graph.num_nodes:,} nodes, from 0. Give it all the nodes."
            )
    edges, held = np.stack([graph.row, graph.col]), np.hstack([positives[p] for p in _HELD_OUT])
    repeats = _count_repeats(graph, positives, None if allow_repeats else _REMEDIES[origin])
    scored = [held, *(negatives[part] for part in _HELD_OUT)]
    negatives["train"] = negatives["train"][:, _absent(pack(*negatives["train"]), scored)]
    own = np.hstack([edges if relation is None else relation, positives["train"], held])
    if drawn := [part for part in positives if positives[part].size and not negatives[part].size]:
        counts = {part: positives[part].shape[1] for part in drawn}
        others = [*negatives.values(), *[edges] * (relation is not None)]
        negatives |= _draw(counts, distinct(pack(*own)), others, rng)
    for side in (positives, negatives):  # A fitted score takes only the first training pairs.
        side["train"] = rng.permutation(side["train"], axis=1)
    if relation is not None or not graph.is_undirected:  # Elsewhere direction says nothing.
        negatives |= {p: orient_non_edges(negatives[p], graph.with_edges(*own), rng) for p in drawn}
    whole = graph.with_edges(*np.hstack([edges, held, *[held[::-1]] * graph.is_undirected]))
    settings = {"given": origin, "drawn_negatives": drawn, "seed": seed}
    settings |= {"repeats": repeats} if allow_repeats else {}
    return graph, positives, negatives, settings, whole.fingerprint


def _count_repeats(graph: Graph, positives: Parts, remedy: str | None) -> dict[str, int]:
    """Counts each part's edges that an earlier part has too. With a remedy, it refuses them."""
    training = distinct(np.r_[pack(graph.row, graph.col), pack(*positives["train"])])
    validation, repeats = distinct(pack(*positives["validation"])), {}
    for part, earlier in (("validation", validation[:0]), ("test", validation)):
        keys = pack(*positives[part])
        shared = (trained := among(keys, training)) | among(keys, earlier)
        if shared.any() and remedy:
            a, b = (quote(graph.ids[row]) for row in positives[part][:, shared.argmax()])
            where = "in the training graph" if trained[shared.argmax()] else "validation edges"
            raise InputError(
                f"{shared.sum():,} of the {len(shared):,} {part} edges, such as {a} to {b}, are "
                f"also {where} in one direction or the other, which gives them away. {remedy}"
            )
        repeats[part] = int(shared.sum())
    return repeats


def _absent(keys: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """A mask of the keys that no pair in ``others`` has. Those may be far too many to sort."""
    if not len(own := distinct(keys)):
        return np.zeros(0, bool)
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
