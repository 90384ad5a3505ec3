"""The header of a saved model: all of an ``Embedder`` except the tensors of its ``state_dict``."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.embedder.history import Applied, History
from pyg_deepwalk.embedder.state import ModelView, Sharpened
from pyg_deepwalk.embeddings.features import Features
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine
from pyg_deepwalk.io.checkpoint import VERSION, pack_graph, unpack_array, unpack_graph
from pyg_deepwalk.io.output import user_path
from pyg_deepwalk.links.fitting import Ranking
from pyg_deepwalk.links.models import ListRanker, PairClassifier
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers import EdgeSchema
from pyg_deepwalk.readers.logs import EdgeRows


def header_of(model: ModelView) -> dict[str, Any]:
    """Returns a model's header, which holds only tensors and plain data."""
    batches = [(torch.from_numpy(rows), grown) for rows, grown in model.applied()]
    inputs = {str(user_path(path).resolve()) for path in filter(is_path, model.origin.inputs)}
    log = model.log()
    return {
        "version": VERSION,
        "graph": pack_graph(model.model.graph),
        "held_out": model.held_out and pack_graph(model.held_out),
        "inputs": sorted(inputs),
        "requested": asdict(model.model.requested),
        "settings": asdict(model.model.settings),
        "schema": asdict(model.schema),
        "metadata": model.metadata(),
        "sharpening": asdict(model.sharpening),
        "features": _pack(model.features and vars(model.features)),
        "sharpened": _pack(model.sharpened()._asdict()) if model.steps else None,
        "ranking": _pack(model.ranking and asdict(model.ranking)),
        "history": vars(model.history) | {"batches": batches, "log": _pack(log and vars(log))},
    }


def read_header(header: dict[str, Any]) -> tuple[tuple[Any, ...], Ranking | None, Sharpened | None]:
    """Returns the arguments of ``Embedder``, with blank tables, its ranking and final vectors."""
    requested, settings = Settings(**header["requested"]), Settings(**header["settings"])
    features, final, ranking = (_unpack(header[k]) for k in ("features", "sharpened", "ranking"))
    batches = (Applied(rows.numpy().copy(), grown) for rows, grown in header["history"]["batches"])
    log = _unpack(header["history"].get("log"))
    arguments = (
        DeepWalk.blank(unpack_graph(header["graph"]), requested, settings),
        EdgeSchema(**header["schema"]),
        Sharpening(**header["sharpening"]),
        features and Features(**features),
        History(**header["history"] | {"batches": tuple(batches), "log": log and EdgeRows(**log)}),
        header["held_out"] and unpack_graph(header["held_out"]),
    )
    if ranking:
        mixes = {name: ListRanker(**mix) for name, mix in ranking["mixes"].items()}
        blend = ranking["blend"] and PairClassifier(**ranking["blend"])
        ranking = Ranking(**ranking | {"blend": blend, "mixes": mixes})
    return arguments, ranking, final and Sharpened(final["vectors"], final["whitening"])


def _pack(value: Any) -> Any:
    """Turns arrays into tensors and maps into pairs of them, which load without running code."""
    if isinstance(value, dict):
        return {name: _pack(item) for name, item in value.items()}
    if isinstance(value, Affine):
        return tuple(map(_pack, value))
    if isinstance(value, np.ndarray):  # Arrow's arrays are read-only, which torch cannot express.
        return torch.from_numpy(np.require(value, requirements="W"))
    return value


def _unpack(value: Any) -> Any:
    """Undoes :func:`_pack`."""
    if isinstance(value, dict):
        return {name: _unpack(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return Affine(*map(_unpack, value))
    return unpack_array(value) if isinstance(value, torch.Tensor) else value
