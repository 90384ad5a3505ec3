"""The file format of saved models, which Lightning checkpoints share.

A file is ``torch.save`` of a dictionary of tensors and plain data, and loads without running code.
``"state_dict"`` holds the tables, and ``"pyg_deepwalk"`` the version, the graph, the settings and,
where they differ from the trained rows, the final vectors with what was fitted to make them.
A Lightning checkpoint has Lightning's own keys as well.
"""

import logging
import pickle
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, known_undirected
from pyg_deepwalk.core.matching import types_from_prefixes
from pyg_deepwalk.core.scratch import MAP_INPUTS, float32_copy, is_large
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.ids import decode_ids, encode_ids
from pyg_deepwalk.io.output import atomic_path, user_path
from pyg_deepwalk.io.sizes import require_unpacking
from pyg_deepwalk.io.vectors import FORMATS
from pyg_deepwalk.io.vectors.common import Contents

logger = logging.getLogger(__name__)
KEY = "pyg_deepwalk"
VERSION = 3
#: What the names of the model's tensors start with.
PREFIX = "model."
_DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error)


def write_checkpoint(path: StrPath, checkpoint: dict[str, Any]) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        outer = sys.exception()
        try:
            torch.save(checkpoint, file)
        except RuntimeError as error:
            # After a full disk, Ctrl-C or SIGTERM, torch fails again as it closes its archive.
            if error.__context__ in (None, outer):
                raise
            raise error.__context__ from None


def read_checkpoint(path: StrPath) -> dict[str, Any]:
    """Returns a whole, undamaged checkpoint, with its tensors mapped if the system allows it."""
    if not user_path(path).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    if Path(path).suffix.lower() in FORMATS:
        raise InputError(f"{path} is not a model. Make one by embed with --save_model FILE.pt.")
    foreign = InputError(f"{path} is not a model or checkpoint of pyg-deepwalk. Check the path.")
    try:
        with ZipFile(user_path(path)) as archive:
            require_unpacking(archive, str(path))
            if archive.testzip() is not None:  # torch would load flipped bits without a word.
                raise BadZipFile
        checkpoint = torch.load(
            user_path(path), map_location="cpu", weights_only=True, mmap=MAP_INPUTS
        )
    except (InputError, PermissionError):
        raise
    except pickle.UnpicklingError as error:
        raise foreign from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or is not a model. Use an earlier copy.") from error
    if not isinstance(checkpoint, dict) or KEY not in checkpoint:
        raise foreign
    with whole(path):
        if (version := checkpoint[KEY]["version"]) > VERSION:
            raise InputError(f"{path} has the newer format {version}. Upgrade pyg-deepwalk.")
        migrate(checkpoint[KEY])
        metadata = checkpoint[KEY]["metadata"]
        if run := checkpoint[KEY].get("run"):
            steps = run["per_epoch"] * checkpoint["hyper_parameters"]["epochs"]
            if run["position"] < steps:
                metadata["unfinished"] = {"steps": run["position"], "planned_steps": steps}
        if counts := metadata.get("unfinished"):
            logger.warning("%s is of an unfinished run: %d of %d steps.", path, *counts.values())
    return checkpoint


def migrate(header: dict[str, Any]) -> None:
    """Brings a header of an earlier format up to date, in place."""
    if header["version"] == 1:  # It kept neither the applied rows nor the held-out edges.
        incomplete = header.get("run", {}).get("data", {}).get("link_prediction", False)
        header["history"] |= {"batches": [], "incomplete": incomplete}
        updates = header["history"]["updates"]  # They may have changed any share of the graph.
        header["history"] |= {"epochs": updates, "drift": float(updates > 0)}
        if features := header["features"]:
            listed = features["values"].any(dim=1)
            features |= {"listed": listed, "unlinked": torch.zeros_like(listed)}
        if steps := header["metadata"].get("sharpening"):
            steps |= {"degree_power": 0.0, "whiten_power": 1.0, "degree_weight": 0.0, "norm": None}
        header |= {"version": 2, "inputs": [], "held_out": None, "blend": None, "mixes": {}}
    if header["version"] == 2:
        _add_types(header)
        history = header["history"]  # It named the earlier batches that each batch contained.
        history["batches"] = [(rows, bool(earlier)) for rows, earlier in history["batches"]]
        header["history"] = {k: history[k] for k in history.keys() - {"unrecorded", "files"}}
        header["schema"] = _as_schema(header.pop("reading"))
        ranking = {"blend": header.pop("blend"), "mixes": header.pop("mixes")}
        header |= {"version": 3, "ranking": ranking if ranking["blend"] else None}


def _as_schema(reading: dict[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 knew two kinds of node only by their prefixes."""
    prefixes, log = reading.pop("prefixes", None), reading.get("log", False)
    return reading | {
        "kinds": prefixes and [prefix[:-1] for prefix in prefixes],
        "prefixed": bool(prefixes),
        "skip_missing": log,
        "auto_half_life": "the decay was chosen" in reading.get("summary", ""),
    }


def _add_types(header: dict[str, Any]) -> None:
    """Formats 1 and 2 kept each node's type as the prefix of its id."""
    reading, settings = header["reading"], header["settings"]
    relations, prefixes = reading.get("relations"), reading.get("prefixes")
    first = relations[0][0] if relations else prefixes[0][:-1] if prefixes else None
    stated = bool(first or settings.get("metapath") or settings.get("typed_negatives"))
    types, names = types_from_prefixes(decode_ids(header["graph"]["ids"]), first, stated=stated)
    for graph in filter(None, (header["graph"], header["held_out"])):
        graph |= {"node_type": None if types is None else torch.tensor(types), "type_names": names}


@contextmanager
def whole(path: StrPath) -> Iterator[None]:
    """Turns a missing or misshapen part of a checkpoint into one line."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} lacks a part of its model. Use an earlier copy.") from error


def read_vectors(path: StrPath) -> Contents:
    """Returns the final vectors of a saved model or a checkpoint, with all that describes them."""
    checkpoint = read_checkpoint(path)
    with whole(path):
        header, rows = checkpoint[KEY], checkpoint["state_dict"][f"{PREFIX}embedding.weight"]
        vectors = header["sharpened"]["vectors"] if header["sharpened"] else rows
        graph, matrix = header["graph"], float32_copy(vectors)
        types = graph["node_type"], graph["type_names"]
        return Contents(decode_ids(graph["ids"]), matrix, header["metadata"], *types)


def pack_graph(graph: Graph) -> dict[str, Any]:
    return {
        "ids": encode_ids(graph.ids),
        "rowptr": torch.from_numpy(graph.rowptr),
        "col": torch.from_numpy(graph.col),
        "weight": None if graph.weight is None else torch.from_numpy(graph.weight),
        "node_type": None if graph.node_type is None else torch.from_numpy(graph.node_type),
        "type_names": list(graph.type_names),
        "undirected": graph.is_undirected,
    }


def unpack_graph(packed: dict[str, Any]) -> Graph:
    """Checks the arrays, which the kernels will trust. Large ones stay mapped from the file."""
    ids, weight = decode_ids(packed["ids"]), packed["weight"]
    rowptr, col = (unpack_array(packed[name]) for name in ("rowptr", "col"))
    graph = Graph(rowptr, col, None if weight is None else unpack_array(weight), ids)
    if not _is_sound(graph):
        raise ValueError("not a graph")
    if "undirected" in packed:  # Formats 1 and 2 lack it.
        known_undirected(graph, packed["undirected"])
    return graph.with_types(packed["node_type"], packed["type_names"])


def unpack_array(tensor: torch.Tensor) -> np.ndarray:
    """Returns a copy, which does not need the file any more, unless the tensor is large."""
    return tensor.contiguous().numpy() if is_large(tensor) else tensor.numpy().copy()


def _is_sound(graph: Graph) -> bool:
    rowptr, col, weight = graph.rowptr, graph.col, graph.weight
    if (rowptr.dtype, rowptr.shape, rowptr[0]) != (np.int64, (len(graph.ids) + 1,), 0):
        return False
    if (col.dtype, col.shape) != (np.int32, (rowptr[-1],)) or (graph.degree < 0).any():
        return False
    if col.min(initial=0) < 0 or col.max(initial=-1) >= graph.num_nodes:
        return False
    if weight is not None and not (
        (weight.dtype, weight.shape) == (np.float32, col.shape)
        and 0 < weight.min(initial=1) <= weight.max(initial=1) < np.inf
    ):
        return False
    return all((np.diff(row << 32 | col[edges]) >= 0).all() for row, edges in graph.blocks())
