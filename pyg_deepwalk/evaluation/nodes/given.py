"""Splits of the nodes that come with the data, as PyG's masks or OGB's indices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph, as_numpy
from pyg_deepwalk.core.labels import PART_NAMES, Labels
from pyg_deepwalk.core.types import ArrayLike

type Masks = dict[str, np.ndarray]


def given_masks(split: Any, num_nodes: int) -> list[Masks]:
    """Checks a ``Labels.split``, and returns for each of its splits the mask of each given part."""
    listed = split if isinstance(split, list | tuple) else [split]
    if not listed or not all(isinstance(parts, Mapping) and parts for parts in listed):
        raise InputError(
            "split must be given, random, a dict with the nodes of train, valid and test, "
            "or a list of such dicts."
        )
    splits = [masks for parts in listed for masks in _by_column(parts, num_nodes)]
    for number, masks in enumerate(splits):
        if (shared := np.sum(list(masks.values()), axis=0) > 1).any():
            row = shared.argmax()
            parts = " and ".join(part for part, mask in masks.items() if mask[row])
            raise InputError(
                f"Split {number} has the node in row {row} in {parts}. "
                'Put each node in one part, or give split="random".'
            )
    return splits


def in_rows(split: object, graph: Graph) -> object:
    """Resolves parts that list their nodes by type, as ``{"train": {"paper": rows}}`` does."""
    if isinstance(split, list | tuple):
        return [in_rows(parts, graph) for parts in split]
    if not isinstance(split, Mapping):
        return split
    typed = {part: nodes for part, nodes in split.items() if isinstance(nodes, Mapping)}
    return {**split, **{part: _typed_mask(part, nodes, graph) for part, nodes in typed.items()}}


def _typed_mask(part: str, by_type: Mapping[str, ArrayLike], graph: Graph) -> np.ndarray:
    """Each type counts its nodes from 0. A graph without types holds the nodes of one."""
    names = graph.type_names or tuple(by_type)[:1]
    if unknown := [name for name in by_type if name not in names]:
        raise InputError(f"The graph has no node type {unknown[0]!r}. Check the split's {part}.")
    mask, node_type = np.zeros(graph.num_nodes, bool), graph.node_type
    for name, nodes in by_type.items():
        rows = slice(None) if node_type is None else node_type == names.index(name)
        mask[rows] = as_masks(f"The split's {part}", nodes, len(mask[rows]))[:, 0]
    return mask


def for_choosing(labels: Labels) -> Labels:
    """Keeps only the first given split, if one split would show another's test nodes."""
    if labels.split is None:
        return labels
    splits = given_masks(labels.split, len(labels.y))
    tests = [masks.get("test") for masks in splits]
    shared = all(test is not None and np.array_equal(test, splits[0]["test"]) for test in tests)
    return replace(labels, split=splits if shared else splits[:1])


def _by_column(parts: Mapping[object, ArrayLike], num_nodes: int) -> list[Masks]:
    masks: Masks = {}
    for name, nodes in parts.items():
        part = PART_NAMES.get(str(name).removesuffix("_mask"))
        if part is None or part in masks:
            raise InputError(f"split has the part {name!r}. Name train, valid and test once each.")
        masks[part] = as_masks(f"The split's {name}", nodes, num_nodes)
    widths = sorted({mask.shape[1] for mask in masks.values()})
    if set(widths) - {1, widths[-1]}:
        raise InputError(f"The masks have {widths} columns. Give each one, or one for each split.")
    return [
        {part: mask[:, column % mask.shape[1]] for part, mask in masks.items()}
        for column in range(widths[-1])
    ]


def as_masks(name: str, given: ArrayLike, num_nodes: int) -> np.ndarray:
    """Returns a mask or row numbers as booleans ``[num_nodes, num_splits]``."""
    nodes = as_numpy(given)
    by_node = nodes.ndim in (1, 2) and len(nodes) == num_nodes and nodes.size
    if by_node and np.isin(nodes, (0, 1)).all():
        return nodes.astype(bool).reshape(num_nodes, -1)
    if nodes.ndim != 1 or (nodes.size and nodes.dtype.kind not in "iu"):
        raise InputError(
            f"{name} is {nodes.dtype} in the shape {list(nodes.shape)}. "
            f"Give a mask of the {num_nodes:,} nodes, or their row numbers."
        )
    if len(stray := nodes[(nodes < 0) | (nodes >= num_nodes)]):
        raise InputError(f"{name} has row {stray[0]}. Use 0 to {num_nodes - 1:,}.")
    return np.isin(np.arange(num_nodes), nodes)[:, None]
