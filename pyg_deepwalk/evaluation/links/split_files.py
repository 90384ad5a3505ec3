"""An edge split as a folder: edge lists for other tools, and one exact archive for this one."""

import csv
import json
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.matching import types_from_prefixes
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.ids import decode_ids, encode_ids, ids_as_text
from pyg_deepwalk.io.output import atomic_path, user_path

# Version 2 can hold a given split, whose negatives may have three axes. Version 3 has node types.
FORMAT_VERSION = 3
ARCHIVE = "split.npz"
_PARTS = ("train", "validation", "test")
_SIDES = ("positives", "negatives")
# Not .csv: other tools need the ids verbatim, so these must not open in a spreadsheet.
FILES = ("train.edges", "validation.pairs", "test.pairs", ARCHIVE)


def write_split(folder: StrPath, split: Any) -> None:
    """Writes all of :data:`FILES`, and replaces none until all are whole."""
    graph = split.train
    texts = ids_as_text(graph.ids)
    for text in texts:
        if not text or text != text.strip():
            raise InputError(f"An edge list cannot keep the id {text!r}. Trim or rename it.")
    names, quote = np.array(texts, object), bool(re.search(r"[^\w.:/@-]", "".join(texts)))
    with ExitStack() as stack:
        # Each is opened just before it is written, so that an error names the right file.
        paths = (stack.enter_context(atomic_path(Path(folder, name))) for name in FILES)
        row = graph.row
        once = row <= graph.col if graph.is_undirected else slice(None)
        edges = {"source": names[row[once]], "target": names[graph.col[once]]}
        if graph.weight is not None:
            edges["weight"] = graph.weight[once]
        top = "" if graph.is_undirected else "# Directed graph\n"
        _write_table(next(paths), edges, quote, top)
        for part in _PARTS[1:]:
            pairs = _pair_columns(names, split.positives[part], split.negatives[part])
            _write_table(next(paths), pairs, quote)
        _write_archive(next(paths), split)


def read_split(folder: StrPath) -> dict[str, Any]:
    """Returns the fields of an ``EdgeSplit``."""
    path = user_path(folder) / ARCHIVE
    if not path.is_file():
        raise InputError(f"{folder} holds no {ARCHIVE}. Name the folder of a saved split.")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["version"] in range(1, FORMAT_VERSION + 1):
                return _fields(header, archive)
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is damaged, or is no edge split. Split again.") from error
    raise InputError(f"{path} has the format version {header['version']}. Upgrade pyg-deepwalk.")


def _pair_columns(names: np.ndarray, edges: np.ndarray, non_edges: np.ndarray) -> dict[str, Any]:
    source, target = names[np.hstack([edges, non_edges.reshape(2, -1)])]
    label = (np.arange(len(source)) < edges.shape[1]).astype(int)
    columns = {"source": source, "target": target, "label": label}
    if non_edges.ndim == 3:
        group = np.arange(edges.shape[1])
        columns["group"] = np.concatenate([group, group.repeat(non_edges.shape[2])])
    return columns


def _write_table(path: Path, columns: dict[str, np.ndarray], quote: bool, top: str = "") -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(top + ",".join(columns) + "\n")
        quoting: Any = csv.QUOTE_NONNUMERIC if quote else csv.QUOTE_MINIMAL
        writer = csv.writer(file, lineterminator="\n", quoting=quoting)
        writer.writerows(zip(*columns.values(), strict=True))


def _write_archive(path: Path, split: Any) -> None:
    graph = split.train
    header = {"version": FORMAT_VERSION, "settings": split.settings, "whole": split.whole}
    header["type_names"] = graph.type_names
    texts = {"header": json.dumps(header), "ids": encode_ids(graph.ids)}
    arrays: dict[str, Any] = {k: np.frombuffer(text.encode(), "u1") for k, text in texts.items()}
    arrays.update(edges=[graph.row, graph.col], weight=graph.weight, node_type=graph.node_type)
    for side in _SIDES:
        arrays |= {f"{part}_{side}": getattr(split, side)[part].astype(np.int32) for part in _PARTS}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def _fields(header: dict[str, Any], archive: Any) -> dict[str, Any]:
    ids = decode_ids(archive["ids"].tobytes().decode())
    graph = Graph.from_edge_index(archive["edges"], archive.get("weight"), ids=ids)
    if header["version"] < 3:
        graph = graph.with_types(*types_from_prefixes(ids))
    else:
        graph = graph.with_types(archive.get("node_type"), header["type_names"])
    sides = {s: {part: archive[f"{part}_{s}"].astype(np.int64) for part in _PARTS} for s in _SIDES}
    return {"train": graph, **sides, "settings": header["settings"], "whole": header["whole"]}
