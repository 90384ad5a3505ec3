"""The one line that says how a graph was understood."""

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import Cleaning
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.readers.logs import show_time
from pyg_deepwalk.readers.reading import RawEdges, Reading


def summarise(graph: Graph, reading: Reading, cleaning: Cleaning, raw: RawEdges) -> str:
    unused = raw.unused
    nodes = count(graph.num_nodes, "node")
    if reading.prefixes:
        nodes += f" of two kinds ({some(reading.prefixes)})"
    elif reading.relations:
        types = sorted({name for relation in reading.relations for name in relation[:3:2]})
        nodes += f" of {count(len(types), 'type')} ({some(types, 8)})"
    size = graph.num_edges if reading.directed else graph.num_edges // 2
    edges = count(size, "directed edge" if reading.directed else "undirected edge")
    if reading.columns and unused:
        edges += f" from the columns {some(reading.columns)}"
    weights = {
        "none": "unweighted",
        "count": "weighted by their counts",
        "column": f"weighted by {reading.weight_column!r}",
    }[reading.weights]
    if raw.time is not None and reading.latest_time is not None:
        fading = f"a half-life of {reading.half_life:g} days" if reading.half_life else "no decay"
        weights += f", with {fading} up to {show_time(reading.latest_time)}"
    merged = "merged" if reading.weights == "none" else "added up"
    alone = int(graph.isolated.sum())
    notes = [
        (cleaning.both_ways, "each edge was listed both ways"),
        (cleaning.repeats, f"{count(cleaning.repeats, 'repeat')} {merged}"),
        (cleaning.self_loops, f"{count(cleaning.self_loops, 'self-loop')} dropped"),
        (cleaning.zeros, f"{count(cleaning.zeros, 'edge')} of weight 0 dropped"),
        (alone, f"{count(alone, 'node')} with no edge"),
        *((True, note) for note in raw.notes),
        (unused, f"not used: {some(unused, 5)}"),
    ]
    return "; ".join([f"{nodes}, {edges}, {weights}", *(text for due, text in notes if due)])
