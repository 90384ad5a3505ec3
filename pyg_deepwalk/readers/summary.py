"""The one line that says how a graph was understood."""

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import Cleaning
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.logs import show_time
from pyg_deepwalk.readers.schema import EdgeSchema


def summarise(graph: Graph, schema: EdgeSchema, cleaning: Cleaning, raw: RawEdges) -> str:
    unused = raw.unused
    nodes = count(graph.num_nodes, "node")
    if names := graph.type_names:
        kinds = "two kinds" if schema.kinds else count(len(names), "type")
        nodes += f" of {kinds} ({some(schema.prefixes or names, 8)})"
    size = graph.num_edges if schema.directed else graph.num_edges // 2
    edges = count(size, "directed edge" if schema.directed else "undirected edge")
    if schema.columns and unused:
        edges += f" from the columns {some(schema.columns)}"
    weights = {
        "none": "unweighted",
        "count": "weighted by their counts",
        "column": f"weighted by {schema.weight_column!r}",
    }[schema.weights]
    if raw.time is not None and schema.latest_time is not None:
        fading = f"a half-life of {schema.half_life:g} days" if schema.half_life else "times"
        weights += f", with {fading} up to {show_time(schema.latest_time)}"
    merged = "merged" if schema.weights == "none" else "added up"
    alone = int(graph.isolated.sum())
    notes = [
        (cleaning.both_ways, f"{count(cleaning.both_ways, 'edge')} listed both ways"),
        (cleaning.repeats, f"{count(cleaning.repeats, 'repeat')} {merged}"),
        (cleaning.self_loops, f"{count(cleaning.self_loops, 'self-loop')} dropped"),
        (cleaning.zeros, f"{count(cleaning.zeros, 'edge')} of weight 0 dropped"),
        (alone, f"{count(alone, 'node')} with no edge"),
        *((True, note) for note in raw.notes),
        (unused, f"not used: {some(unused, 5)}"),
    ]
    return "; ".join([f"{nodes}, {edges}, {weights}", *(text for due, text in notes if due)])
