"""Walks and their negatives for a user's own training loop."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import get_worker_info

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import as_numpy
from pyg_deepwalk.nn.settings import MAX_SEED
from pyg_deepwalk.skipgram.negatives import NegativeSampler, TypedNegatives
from pyg_deepwalk.walks.corpus import RandomWalks

#: The negatives of one walk.
SHARED_NEGATIVES = 16


@dataclass
class Sampler:
    """What a ``DataLoader`` sends to its workers, which need no tables and no generator."""

    corpus: RandomWalks
    negatives: NegativeSampler | TypedNegatives
    generator: torch.Generator | None

    def __call__(self, batch: Tensor | list[int]) -> tuple[Tensor, Tensor]:
        corpus = self.corpus
        nodes = checked_rows("batch", batch, corpus.graph.num_nodes)
        if not len(starts := np.tile(corpus.starts_at(nodes), corpus.rounds)):
            raise InputError("batch holds no node from which a walk can follow the metapath.")
        # A worker takes torch's global generator, which the loader has given a seed of its own.
        generator = None if get_worker_info() else self.generator
        walks = corpus.draw(starts, draw_seed(generator), 1)
        negatives = self.negatives.for_walks(walks, SHARED_NEGATIVES, draw_seed(generator))
        return torch.from_numpy(walks).long(), torch.from_numpy(negatives).long()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"generator": None}  # torch cannot send one to a spawned process.


def checked_rows(name: str, rows: Any, num_nodes: int) -> np.ndarray:
    """Returns node numbers as a flat array, and refuses any that the graph lacks."""
    rows = as_numpy(rows).ravel()
    if not len(rows) or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= num_nodes:
        raise InputError(f"{name} must hold some nodes from 0 to {num_nodes - 1}.")
    return rows


def draw_seed(generator: torch.Generator | None = None) -> int:
    """Draws a seed from ``generator``, or from torch's global one."""
    return int(torch.randint(MAX_SEED, (), generator=generator, device="cpu"))
