"""Graphs with several types of node: a PyG ``HeteroData``, or a table with columns of types.

They become ordinary graphs whose ids are ``type:id``. Only the names of the relations are kept.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import as_text, types_from_prefixes
from pyg_deepwalk.core.messages import count, key, quote
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.ids import Coded
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.table import Table

type EdgeType = tuple[str, str, str]
_ROLES = (
    "(source|src|from|head|subject|start|node1|x)(node)?(type|kind)",
    "(target|tgt|dst|destination|dest|to|tail|object|end|node2|y)(node)?(type|kind)",
)
_RELATION = re.compile(r"(edge|e|rel|relation(ship)?)?type|rel|relation(ship)?|predicate")
# An edge type in one cell: p-a, user-buys-item or user__buys__item.
_CELL = re.compile(r"([^\W\d_]\w*?)(?:-|__)(?:(\w+?)(?:-|__))?([^\W\d_]\w*)")


def find_type_columns(table: Table, options: ReadOptions) -> list[int]:
    """Returns the columns that ``ReadOptions.types`` describes, as given or as found."""
    if options.types and options.bipartite:
        raise InputError("types and bipartite both give the nodes their types. Drop one.")
    if options.bipartite or options.types_from_prefixes:
        return []
    if options.types is not None:
        return [table.require(column, "--types") for column in options.types]
    keys = [key(name) for name in table.names]
    named = [i for i, name in enumerate(keys) if _RELATION.fullmatch(name)]
    relations = [i for i in named if i not in table.direction()]
    ends = [[i for i, name in enumerate(keys) if re.fullmatch(role, name)] for role in _ROLES]
    if all(ends):
        return [ends[0][0], ends[1][0], *relations[:1]]
    unnamed = [i for i, name in enumerate(keys) if not name]
    return [i for i in (*relations, *unnamed) if _holds_edge_types(table, i)][:1]


def _holds_edge_types(table: Table, column: int) -> bool:
    """Whether cells such as p-a tell numbered nodes apart. A relation such as part-of does not."""
    cells = [_CELL.fullmatch(cell) for cell in table.cells(column)]
    numbered = sum(all(map(str.isdecimal, table.cells(i))) for i in range(len(table.names)))
    if not cells or not all(cells) or numbered < 2:
        return False
    pairs = {(cell[1], cell[3]) for cell in cells if cell}
    if all(len(a + b) == 2 for a, b in pairs) or any(a != b and (b, a) in pairs for a, b in pairs):
        return True
    raise InputError(
        f"{table.name}: if {quote(table.cells(column)[0])} names the types of an edge's two ends, "
        f'give --types {table.label(column)}; if all nodes share one set of ids, --types "[]".'
    )


def order_type_columns(table: Table, columns: list[int], ends: list[int]) -> list[int]:
    """Returns found columns in the order of the ends, which ``columns=`` may have reversed."""
    stems = [re.sub("(node)?(type|kind)$", "", key(table.names[i])) for i in columns[:2]]
    names = [key(table.names[end]) for end in ends]
    for step in (1, -1):
        if len(columns) < 2 or all(map(str.startswith, names, stems[::step])):
            return [*columns[:2][::step], *columns[2:]]
    raise InputError(
        f"{table.name}: which nodes have the types in {table.listing(columns[:2])}? Name both "
        'pairs of columns, source first: --columns "[a,b]" --types "[type of a,type of b]".'
    )


def apply_types(
    edges: RawEdges, columns: list[Coded], place: Callable[[int], str], directed: bool
) -> RawEdges:
    """Gives a table's nodes the types that its ``columns`` hold."""
    codes = np.zeros(len(edges.source), np.int64)
    for column in columns:
        codes = np.unique(codes * len(column.values) + column.codes, return_inverse=True)[1]
    values = [column.value_list() for column in columns]
    listed = [
        _edge_type([v[c.codes[row]] for v, c in zip(values, columns, strict=True)], place, row)
        for row in np.unique(codes, return_index=True)[1].tolist()
    ]
    names = sorted({name for edge_type in listed for name in edge_type[::2]})
    size = max(len(edges.ids), 1)
    types = np.searchsorted(names, [each[::2] for each in listed]).reshape(-1, 2)[codes]
    ends = types.T * size + [edges.source, edges.target]
    nodes, rows = np.unique(ends.ravel(), return_inverse=True)
    source, target = rows.reshape(2, -1)
    edges = replace(edges, source=source, target=target, node_type=nodes // size, type_names=names)
    edges.rename([typed_id(names[n // size], edges.ids[n % size]) for n in nodes.tolist()])
    edge_types = sorted(set(listed))
    relation = np.array([bisect_left(edge_types, each) for each in listed], np.int64)[codes]
    return with_relations(edges, edge_types, relation, directed)


def _edge_type(cells: list[Any], place: Callable[[int], str], row: int) -> EdgeType:
    texts = ["" if cell is None else as_text(cell) for cell in cells]
    if len(texts) == 1:
        if not (found := _CELL.fullmatch(texts[0])):
            raise InputError(
                f"{place(row)}: {quote(texts[0])} names no two types. Write it as in paper-author "
                "or paper-cites-paper, or give --types one column for each end."
            )
        return found[1], found[2] or "", found[3]
    for name in texts[:2]:
        check_type(name, place(row))
    return texts[0], "".join(texts[2:]), texts[1]


def check_type(name: str, where: str) -> None:
    if not name or ":" in name:
        raise InputError(f"{where}: {name!r} cannot be a type. Give it a name without a colon.")


def typed_id(name: str, node: Hashable) -> str:
    """Returns ``type:id``. An id that has its prefix, as in the outputs, keeps just that one."""
    return f"{name}:{as_text(node).removeprefix(f'{name}:')}"


def with_relations(
    edges: RawEdges, edge_types: Sequence[EdgeType], relation: np.ndarray, directed: bool
) -> RawEdges:
    """Records the relations. Unless ``directed``, one that only reverses another is dropped.

    Args:
        edges: Their weights are NaN in a relation that has none.
        edge_types: The relations.
        relation: The position in ``edge_types`` of each edge's relation.
        directed: Whether edges lead only as they are listed.
    """
    order = np.argsort(relation, kind="stable")
    groups = np.split(order, np.searchsorted(relation[order], range(1, len(edge_types))))
    keep, relations = np.ones(len(relation), bool), []
    earlier: dict[bytes, tuple[list[str], np.ndarray]] = {}
    for edge_type, rows in zip(edge_types, groups, strict=False):
        entry = [*edge_type, ""]
        if len(rows) and not directed:
            ends = edges.source[rows], edges.target[rows]
            weight = np.full(len(rows), np.nan) if edges.weight is None else edges.weight[rows]
            own, forward = _digest(*ends, weight)
            reverse, backward = _digest(*ends[::-1], weight)
            other, theirs = earlier.get(reverse, (None, forward))
            if other and (np.isnan(backward).all() or np.array_equal(theirs, backward)):
                other[3], keep[rows] = edge_type[1], False
                del earlier[reverse]
                continue
            if own == reverse and np.array_equal(forward, backward, equal_nan=True):
                entry[3], keep[rows] = edge_type[1], ends[0] <= ends[1]
            else:
                earlier[own] = entry, forward
        relations += [entry] * bool(len(rows))
    edges = replace(edges.take(keep), relations=relations)
    if relations and edges.node_type is not None:  # Type 0 is the one that gets recommendations.
        names = list(dict.fromkeys([relations[0][0], *edges.type_names]))
        edges.node_type = np.array([names.index(n) for n in edges.type_names])[edges.node_type]
        edges.type_names = names
    if edges.weight is not None:
        edges.weight = np.nan_to_num(edges.weight, nan=1)
    if dropped := int((~keep).sum()):
        edges.notes.append(f"{count(dropped, 'listed reverse edge')} not counted twice")
    return edges


def _digest(source: np.ndarray, target: np.ndarray, weight: np.ndarray) -> tuple[bytes, np.ndarray]:
    """Returns a hash of the sorted edges, and their weights in that order."""
    keys = source.astype(np.int64) << 32 | target
    order = np.lexsort((weight, keys))
    return blake2b(keys[order].tobytes()).digest(), weight[order]


def with_types(
    name: str, edges: RawEdges, schema: EdgeSchema, options: ReadOptions, earlier: EdgeSchema | None
) -> EdgeSchema:
    """Adds a source's relations to the schema, and any types that are written in the ids."""
    schema = replace(schema, types=earlier.types) if earlier else schema
    schema = replace(schema, types=options.types) if options.types_from_prefixes else schema
    if edges.node_type is None and (schema.types or schema.relations):
        if bare := [node for node in edges.ids if ":" not in str(node)]:
            raise InputError(
                f"{name}: {quote(bare[0])} has no type. "
                "Add the columns of types, or write each id as type:id."
            )
        edges.node_type, edges.type_names = types_from_prefixes(edges.ids, stated=True)
    relations = schema.relations or []
    known = {(a, relation, b) for a, relation, b, _ in relations}
    if not schema.directed:
        known |= {(b, back or f"rev_{forth}", a) for a, forth, b, back in relations}
    known |= {(a, "", b) for a, _, b in known}  # Edges that name no relation join those there.
    new = [relation for relation in edges.relations or [] if tuple(relation[:3]) not in known]
    return replace(schema, relations=relations + new or None)
