"""Fits the blend of a whole model, which has no held-out edges of its own."""

import logging
from dataclasses import asdict, replace

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embeddings.links.blend import MAX_EXAMPLES, Blend
from pyg_deepwalk.embeddings.links.features import PairFeatures
from pyg_deepwalk.embeddings.links.own import LinkTables
from pyg_deepwalk.nn.model import DeepWalk

logger = logging.getLogger(__name__)
#: With fewer edges, those that can be held out teach less than the own score already knows.
MIN_EDGES = 5_000
_HELD_OUT = 0.1
# The inner training takes at most so many walks, unless that leaves a node fewer than the minimum.
_MAX_WALKS, _MIN_WALKS_PER_NODE = 10**6, 5


def fit_blend(model: DeepWalk, epochs: int) -> Blend | None:
    """Holds out some edges, trains a second model without them, and learns to find them.

    Returns ``None`` if the graph is too small, is in many small pieces, or has no edges to spare.
    """
    graph = model.graph
    if (edges := graph.num_edges // (1 + graph.is_undirected)) < MIN_EDGES:
        return None
    from pyg_deepwalk.evaluation.links.splits import split_edges

    settings, share = (
        replace(model.requested, seed=model.seed),
        min(_HELD_OUT, MAX_EXAMPLES / edges),
    )
    walks = max(_MAX_WALKS // graph.num_nodes, _MIN_WALKS_PER_NODE)
    if walks < (model.settings.walks_per_node or 0):
        settings = replace(settings, walks_per_node=walks)
    try:
        split = split_edges(graph, validation=0, test=share, seed=model.seed)
        inner = DeepWalk(split.train, **asdict(settings)).to(model.input_state.device)
    except InputError as error:  # Also for lack of memory, which must not stop a model being saved.
        reason = str(error).partition(". ")[0]
        logger.info("Pairs will get the model's own score, with no blend. %s.", reason)
        return None
    # The split keeps every component whole, so it could only teach that no edge ever joins two.
    features, parts = PairFeatures(split.train), (split.positives["test"], split.negatives["test"])
    examples = [pairs[:, features.connected(pairs)] for pairs in parts]
    if examples[1].shape[1] < _HELD_OUT * MIN_EDGES / 2:
        return None
    logger.info("Training once more without some edges, to fit the link scores.")
    tables = LinkTables.of(inner.fit(epochs))
    return Blend.fit(*(features(tables, pairs) for pairs in examples))
