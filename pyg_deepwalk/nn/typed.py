"""Checking a metapath against the relations of its graph, and reporting what it leaves out."""

import logging

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.walks.metapath_text import Step, metapath_text, parse_metapaths
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.options import WalkOptions

logger = logging.getLogger(__name__)


def check_relations(settings: WalkOptions, schema: EdgeSchema) -> None:
    """Refuses a metapath that names a relation which the graph lacks, or has merged with another.

    A graph keeps the types of its nodes but not of its edges, so a step takes all the edges that
    lead to the next type.
    """
    paths = [] if settings.metapath is None else parse_metapaths(settings.metapath)
    for step in (step for path in paths for step in path if step.relation):
        plain = metapath_text([[each._replace(relation="") for each in path] for path in paths])
        between = f"from {step.source!r} to {step.target!r}"
        found = _relations(step, schema)
        if not (names := [name for spellings in found for name in spellings if name]):
            if schema.unused and len(schema.types or []) != 1:  # One column names edge types.
                raise InputError(
                    f"metapath names the relation {step.relation!r}, but none was read, and "
                    f"{some(schema.unused)} may hold several. Drop that, or give metapath {plain}."
                )
        elif step.relation not in names:
            raise InputError(
                f"No relation {step.relation!r} leads {between}. Choose from {some(names, 8)}."
            )
        elif others := [spellings[0] for spellings in found if step.relation not in spellings]:
            raise InputError(
                f"metapath names {step.relation!r}, but walks {between} would also follow "
                f"{some(others, 8)}. Leave those edges out, or give metapath {plain} to follow all"
                + ("." if schema.directed else ", or directed=True to follow edges as listed.")
            )


def _relations(step: Step, schema: EdgeSchema) -> list[list[str]]:
    """Returns the names of each set of edges that a step between these types would take."""
    found, both_ways = [], not schema.directed
    for source, name, target, reverse in schema.relations or []:
        if both_ways and {source, target} == {step.source, step.target}:
            # Within one type, a relation and its listed reverse differ by their direction alone.
            apart = source == target and reverse not in ("", name)
            back = reverse or (name and f"rev_{name}")
            found += [[name], [reverse]] if apart else [[name, back]]
        elif (source, target) == step[::2]:
            found.append([name])
    return found


def report_unvisited(graph: Graph, settings: WalkOptions) -> None:
    """Warns of the nodes that have edges, and that no metapath reaches."""
    if (left := walked_graph(graph, settings).isolated & ~graph.isolated).any():
        assert graph.node_type is not None
        sizes = zip(graph.type_names, np.bincount(graph.node_type[left]), strict=False)
        logger.warning(
            "No metapath visits %s, so they are not trained: %s.",
            count(int(left.sum()), "node"),
            ", ".join(f"{size:,} of the type {name}" for name, size in sizes if size),
        )
