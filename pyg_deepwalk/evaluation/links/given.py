"""Edge splits that were made elsewhere: by PyG, by a benchmark, or by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import is_data
from pyg_deepwalk.evaluation.links.pair_inputs import NO_PAIRS, PairReader
from pyg_deepwalk.links.keys import among, distinct, linked_pairs, pack, unpack
from pyg_deepwalk.links.non_edges import draw_non_edges, orient_non_edges

Parts = dict[str, np.ndarray]
_HELD_OUT = ("validation", "test")


def fields_from_pyg(parts: Mapping[str, Any], key: str, seed: int) -> dict[str, Any]:
    """Returns the fields of an ``EdgeSplit``, from a ``Data`` for each part."""
    positives, negatives = {}, {}
    for part, data in parts.items():
        if data is None and part == "validation":
            positives[part] = negatives[part] = NO_PAIRS
        elif is_data(data) and f"pos_{key}_index" in data:
            positives[part] = as_numpy(data[f"pos_{key}_index"])
            negatives[part] = as_numpy(getattr(data, f"neg_{key}_index", NO_PAIRS))
        elif is_data(data) and f"{key}_index" in data and key in data:
            pairs, linked = as_numpy(data[f"{key}_index"]), as_numpy(data[key]) != 0
            linked = linked.any(axis=tuple(range(1, linked.ndim)))
            positives[part], negatives[part] = pairs[:, linked], pairs[:, ~linked]
        else:
            raise InputError(
                f"The {part} part must be a Data with {key}_index and {key}. Give the three "
                "results of RandomLinkSplit on a graph with one type of node."
            )
    remedy = (
        "Split with RandomLinkSplit(is_undirected=True), after ToUndirected() if the graph is "
        "directed or has repeated edges."
    )
    graph = Graph.from_data(parts["train"])
    return _fields(graph, positives, negatives, "RandomLinkSplit", seed, remedy)


def fields_from_pairs(
    train: Any, held_out: Mapping[str, tuple[Any, Any]], num_nodes: int | None, seed: int
) -> dict[str, Any]:
    """Returns the fields of an ``EdgeSplit``, from the edges and the non-edges of each part."""
    reader = PairReader(train, num_nodes)
    positives, negatives = {"train": unpack(linked_pairs(reader.graph))}, {"train": NO_PAIRS}
    for part, (edges, non_edges) in held_out.items():
        positives[part], negatives[part] = reader.part(part, edges, non_edges)
    remedy = "Remove these pairs from there, in both directions."
    return _fields(reader.with_new_nodes(), positives, negatives, "pairs", seed, remedy)


def _fields(
    graph: Graph, positives: Parts, negatives: Parts, origin: str, seed: int, remedy: str
) -> dict[str, Any]:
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
    seen = distinct(np.concatenate([pack(graph.row, graph.col), pack(*positives["train"])]))
    for part in _HELD_OUT:
        _refuse_shared(graph, part, positives[part], seen, "in the training graph", remedy)
    if len(chosen_on := distinct(pack(*positives["validation"]))):
        _refuse_shared(graph, "test", positives["test"], chosen_on, "validation edges", remedy)

    held = np.hstack([positives[part] for part in _HELD_OUT])
    scored = [held, *(negatives[part] for part in _HELD_OUT)]
    negatives["train"] = unpack(_without(pack(*negatives["train"]), scored))
    drawn = [part for part in positives if positives[part].size and not negatives[part].size]
    if drawn:
        linked = distinct(np.concatenate([seen, pack(*held)]))
        negatives |= _draw(
            {part: positives[part].shape[1] for part in drawn}, linked, negatives, rng
        )
    for side in (positives, negatives):  # A fitted score takes only the first training pairs.
        side["train"] = rng.permutation(side["train"], axis=1)
    if graph.is_undirected:
        held = np.hstack([held, held[::-1]])
    whole = Graph.from_edge_index(np.hstack([[graph.row, graph.col], held]), ids=graph.ids)
    if not graph.is_undirected:  # Only there does a score use a pair's direction.
        negatives |= {part: orient_non_edges(negatives[part], whole, rng) for part in drawn}
    return {
        "train": graph,
        "positives": {part: pairs.astype(np.int64) for part, pairs in positives.items()},
        "negatives": {part: pairs.astype(np.int64) for part, pairs in negatives.items()},
        "settings": {"given": origin, "drawn_negatives": drawn, "seed": seed},
        "whole": whole.fingerprint,
    }


def _refuse_shared(
    graph: Graph, part: str, pairs: np.ndarray, keys: np.ndarray, where: str, remedy: str
) -> None:
    if (shared := among(pack(*pairs), keys)).any():
        a, b = (quote(graph.ids[row]) for row in pairs[:, shared.argmax()].tolist())
        raise InputError(
            f"{shared.sum():,} of the {len(shared):,} {part} edges, such as {a} to {b}, are also "
            f"{where} in one direction or the other, which gives them away. {remedy}"
        )


def _without(keys: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """Drops the keys of the pairs in ``others``, which may be far too many to sort."""
    if not len(keys):
        return keys
    own = distinct(keys)
    taken = [found[among(found, own)] for found in (pack(*pairs).ravel() for pairs in others)]
    return keys[~np.isin(keys, np.concatenate(taken))]


def _draw(
    counts: dict[str, int], linked: np.ndarray, given: Parts, rng: np.random.Generator
) -> Parts:
    """Draws pairs that are edges in no part, and negatives in no other part."""
    linked = linked[np.not_equal(*unpack(linked))]
    pool, drawn = _without(draw_non_edges(linked, 0, rng), list(given.values())), {}
    for part in reversed(counts):  # Training takes what is left.
        if len(pool) < (1 if part == "train" else counts[part]):
            raise InputError(
                f"The graph is too dense: too few non-edges are left for the {part} negatives. "
                "Hold out fewer pairs."
            )
        drawn[part], pool = unpack(pool[: counts[part]]), pool[counts[part] :]
    return drawn
