"""A ``Data`` or ``HeteroData`` that ``torch.save`` wrote, or the processed file of a dataset."""

import re
from collections import defaultdict
from importlib import import_module
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.scratch import MAP_INPUTS
from pyg_deepwalk.io.checkpoint import KEY
from pyg_deepwalk.io.sizes import require_unpacking
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.hetero import Stores, read_stores
from pyg_deepwalk.readers.objects import check_one_graph, read_data, stated_size
from pyg_deepwalk.readers.options import ReadOptions

_EDGES = ("edge_index", "edge_weight", "adj_t")
_CONTAINERS = re.compile(r"torch_geometric\.data\.(data|hetero_data|storage|\w+_store)\.\w+")


class _StandIn:
    """Takes the place of PyG's classes, whose import takes longer than training a small graph."""

    def __init__(self, *_: object) -> None:
        """An enumeration is rebuilt from its value."""


class SavedData(SimpleNamespace):
    """The attributes of a ``Data``, with as much of its interface as the readers use."""

    edge_index = edge_weight = num_nodes = x = None

    def __contains__(self, name: str) -> bool:
        return vars(self).get(name) is not None


def read_saved_data(file: File, options: ReadOptions) -> RawEdges:
    """Maps the file's tensors into memory, and runs none of its code."""
    with file.parsed_as("a saved PyG Data"), ZipFile(file.path) as archive:
        require_unpacking(archive, str(file))
        if archive.testzip() is not None:  # torch would load flipped bits without a word.
            raise InputError(f"{file} is damaged. Save it again.")
        saved = _unpickle(file)
        if isinstance(saved, dict) and KEY in saved:
            raise InputError(f"{file} is a saved model, not a graph. Give the graph's own file.")
        if isinstance(saved, tuple):  # A dataset: its graphs as one, and where each of them starts.
            saved, starts = saved[:2]
            while isinstance(starts, dict) and starts:
                starts = next(part for part in starts.values() if len(part))
            check_one_graph(1 if starts is None or not len(starts) else len(starts) - 1, str(file))
        if hasattr(saved, "_edge_store_dict"):
            stores = saved._node_store_dict | saved._edge_store_dict
            saved = {name: store._mapping for name, store in stores.items()}
        if isinstance(saved, dict) and any(isinstance(name, tuple) for name in saved):
            return read_stores(Stores(saved), options)
        parts = saved._store._mapping if hasattr(saved, "_store") else saved
        if not isinstance(parts, dict) or not {"edge_index", "adj_t"} & set(parts):
            raise InputError(f"{file} holds no Data with an edge_index. Save one with torch.save.")
        size = stated_size({name: value for name, value in parts.items() if name not in _EDGES})
        return read_data(SavedData(**parts | {"num_nodes": size}), options)


def _unpickle(file: File) -> Any:
    safety = torch.serialization
    names = safety.get_unsafe_globals_in_checkpoint(file.path)
    ours: list[Any] = [(_StandIn, name) for name in names if _CONTAINERS.fullmatch(name)]
    if len(ours) < sum(name.startswith("torch_geometric.") for name in names):
        import_module("torch_geometric")  # It declares its harmless classes, such as EdgeIndex.
    # PyG caches in a defaultdict and declares it safe, but torch refuses to fill one.
    ours.append((lambda *_: {}, "collections.defaultdict"))
    declared = safety.get_safe_globals()
    safety.clear_safe_globals()
    try:
        with safety.safe_globals([*(c for c in declared if c is not defaultdict), *ours]):
            if names := sorted(safety.get_unsafe_globals_in_checkpoint(file.path)):
                remedy = "Save a Data that holds only tensors, numbers, text and lists."
                raise InputError(f"{file} holds {some(names, 3)}, which could run code. {remedy}")
            return torch.load(file.path, map_location="cpu", weights_only=True, mmap=MAP_INPUTS)
    finally:
        safety.add_safe_globals(declared)
