"""Whether the two columns of a table hold one kind of node or two."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import as_text, kind_name
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.headers import are_different_nouns, are_roles, are_users_and_items
from pyg_deepwalk.readers.ids import Coded, number_ids
from pyg_deepwalk.readers.schema import EdgeSchema


def number_edges(ends: list[Coded], apart: bool) -> RawEdges:
    """Numbers the ids of two columns together, or ``apart`` as two kinds of node."""
    if apart:
        (first, (source,)), (second, (target,)) = map(number_ids, ends)
        return RawEdges.of_two_kinds(source, target, first, second)
    ids, (source, target) = number_ids(*ends)
    return RawEdges(source, target, ids)


def with_two_kinds(schema: EdgeSchema, prefixed: bool) -> EdgeSchema:
    """Names the two kinds after their columns, if those have different names."""
    kinds = [kind_name(name) for name in schema.columns or [] if isinstance(name, str)]
    distinct = len(set(kinds) - {""}) == 2
    return replace(schema, kinds=kinds if distinct else ["source", "target"], prefixed=prefixed)


def decide_kinds(table: str, names: list[str], schema: EdgeSchema, edges: RawEdges) -> EdgeSchema:
    """Decides from the ids, numbered together, where neither the user nor the format has."""
    timed = schema.time_column is not None
    if are_roles(*names) or not (timed or all(names)):
        return schema
    if not (shared := _shared_ids(edges)):
        return with_two_kinds(schema, prefixed=timed)
    # Two kinds of node are often numbered apart, so their numbers may be equal by chance.
    by_chance = are_different_nouns(*names) and as_text(shared[0]).isdecimal()
    if timed or by_chance or are_users_and_items(*names):
        answers = ["true if these are different nodes", "false if they are one"]
        if not as_text(shared[0]).isdecimal() and not are_users_and_items(*names):
            answers.reverse()
        raise InputError(
            f"{table}: {quote(shared[0])} is in both of {schema.columns}. "
            f"Give --bipartite {', or --bipartite '.join(answers)}."
        )
    return schema


def apply_kinds(name: str, edges: RawEdges, schema: EdgeSchema, later: bool) -> None:
    """Gives the nodes the schema's two types, and their prefixes if it has any."""
    edges.type_names = schema.kinds or ()
    if edges.node_type is None:
        edges.node_type = np.zeros(len(edges.ids), np.int32)
        edges.node_type[edges.target] = 1
    if prefixes := schema.prefixes:
        size = int((edges.node_type == 0).sum())
        ids: list[Hashable] = []
        for prefix, nodes in zip(prefixes, (edges.ids[:size], edges.ids[size:]), strict=True):
            # A later batch may name the nodes of a kind as the outputs do, with their prefix.
            spelled = later and all(str(node).startswith(prefix) for node in nodes)
            ids += nodes if spelled else [f"{prefix}{node}" for node in nodes]
        edges.ids = ids
        return
    if edges.two_kinds:  # Without prefixes, a row and a column of one name are one node.
        edges.rename(list(edges.ids))
    if later and (shared := _shared_ids(edges)):
        raise InputError(
            f"{name}: {quote(shared[0])} is in both columns, which the earlier graph took for two "
            "kinds of node. Correct the row, or embed again with --bipartite true or false."
        )


def _shared_ids(edges: RawEdges) -> list[Hashable]:
    """Returns the first id that is both a source and a target, if there is one."""
    ends = np.zeros((2, len(edges.ids)), bool)
    ends[0, edges.source] = ends[1, edges.target] = True
    return [edges.ids[row] for row in np.flatnonzero(ends.all(axis=0))[:1]]
