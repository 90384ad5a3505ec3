"""A list of ids, given in Python or as a file."""

import csv
import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import IdList, is_path, is_table, to_list
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.readers.files import File

logger = logging.getLogger(__name__)


def read_nodes(source: Any, encoding: str, name: str = "remove_nodes") -> list[Any]:
    """Returns the ids of an iterable, or of a file with one to a line."""
    if not is_path(source):
        listed = isinstance(source, Iterable) and not is_table(source)
        nodes = list(to_list(source)) if listed else []
        if not listed or _is_mapping(source) or any(type(node) is bool for node in nodes):
            remedy = "Weights and flags are not used: list the ids that you mean."
            raise InputError(f"{name} must be a list of ids, or a file of them. {remedy}")
        return nodes
    file = File.at(source, encoding)
    file.refuse_foreign()
    delimiter = "," if file.suffix == ".csv" else "\t"
    with file.parsed_as("a list of ids"), file.text() as lines:
        rows = [[*filter(None, map(str.strip, r))] for r in csv.reader(lines, delimiter=delimiter)]
    for line, row in enumerate(rows, 1):
        if len(row) > 1:
            raise InputError(f"{file}, line {line}: {some(row)} is not one id. Keep the ids alone.")
    return [unescape(row[0]) for row in rows if row]


def _is_mapping(source: Any) -> bool:
    """A Series of numbers is one too, if its index holds distinct keys and no row numbers."""
    if not hasattr(source, "iloc"):
        return isinstance(source, Mapping)
    index = source.index
    has_keys = index.is_unique and (index.name is not None or index.dtype.kind != "i")
    return has_keys and source.dtype.kind in "iuf" and source.tolist() != index.tolist()


def filter_mask(
    finder: NodeFinder, only: IdList, exclude: IdList, kind: str | None, encoding: str = "utf-8"
) -> np.ndarray:
    """Returns a mask of the nodes that pass both filters. Ids with no prefix are of ``kind``."""
    mask = np.full(len(finder.ids), only is None)
    for name, source in ("only", only), ("exclude", exclude):
        nodes = [] if source is None else read_nodes(source, encoding, name)
        rows = finder.match(nodes, kind, name)
        mask[rows[rows >= 0]] = name == "only"
        if nodes and rows.max() < 0:
            message = (
                f"No id of {name} is in the model: they are like {some(nodes)}, and its ids are "
                f"like {some(finder.ids)}. Check their spelling."
            )
            if name == "only":
                raise InputError(message)
            logger.warning("%s", message)
    return mask
