"""Starting a training from existing vectors."""

import logging
import zlib
from typing import Any

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embeddings.leaks import refuse_blended, seen_by
from pyg_deepwalk.embeddings.neighbours import average_walks, both_ways, fill_outwards
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.walks.metapaths import walked_graph

logger = logging.getLogger(__name__)
# Trained vectors have a length of 2 to 5. The steps of a training hardly move far longer ones.
_MAX_LENGTH = 8.0


def start_from(init: object, model: DeepWalk, target: Labels | None) -> dict[str, Any] | None:
    """Copies the option ``init`` into an untrained model on the CPU, and returns its record.

    The record has the feature ``columns`` and the ``graphs`` that the vectors have seen, and a
    ``checksum``. Vectors that do not say where they came from may have seen any graph.
    """
    if init is None:
        return None
    vectors, graph = Embeddings.load(init) if is_path(init) else init, model.graph
    if not isinstance(vectors, Embeddings):
        raise InputError(f"init must be Embeddings or a file of them, not {type(init).__name__}.")
    if (dim := vectors.vectors.shape[1]) != model.embedding_dim:
        raise InputError(
            f"init has {count(dim, 'dimension')}, and embedding_dim is {model.embedding_dim}. "
            f"Set embedding_dim to {dim}."
        )
    if target is not None:
        refuse_blended(vectors.metadata, target, graph.ids, "The vectors of init")
    try:
        table = vectors.aligned(graph.ids, fill=0)
    except InputError as error:
        raise InputError(f"init: {error}") from None
    live = ~walked_graph(graph, model.settings).isolated
    if not (known := table.any(axis=1) & live).any():
        raise InputError(
            f"init has no vector for any node. It has {some(vectors.ids)}, and the graph has "
            f"{some(graph.ids)}. Check the ids."
        )
    table *= min(1, _MAX_LENGTH / np.linalg.norm(table[known].astype(np.float64), axis=1).mean())
    if lacking := int((live & ~known).sum()):
        logger.info("init has no vector for %s.", count(lacking, "node"))
        around = both_ways(graph)
        live &= ~fill_outwards(around, known, table)
        average_walks(around, known, table, steps=2, by_rarity=True)
    own = torch.from_numpy(table[live, model.columns.start : model.columns.stop])
    model.tables.inputs[live] = own.to(model.tables.inputs.dtype)
    seen = seen_by({"graph": "unknown"} | vectors.metadata)
    return seen | {"checksum": zlib.crc32(table.data)}
