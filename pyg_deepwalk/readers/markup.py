"""Graph files that become networkx graphs: GraphML, GML, GEXF and Pajek."""

import io
import re
import shlex
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.objects import read_networkx
from pyg_deepwalk.readers.options import ReadOptions

_GEXF = re.compile(rb"""xmlns=["'][^"']*gexf[^"']*["']""")
# A quoted text, or the digits before the exponent in 5e-05, which networkx would read as 5.
_BARE_EXPONENT = re.compile(r'("[^"]*")|(?<![\w.])\d+(?=[eE][+-]?\d)')
_EXTRA = re.compile(r"(?i)\*(partition|vector|permutation)")


def read_graphml(file: File, options: ReadOptions) -> RawEdges:
    with file.binary() as stream, file.parsed_as("GraphML"):
        graph = nx.read_graphml(io.BytesIO(content := stream.read()))
    graphs, edges = (len(re.findall(rb"<(\w+:)?%b\s" % t, content)) for t in (b"graph", b"edge"))
    if graphs > 1 and edges != graph.number_of_edges():
        raise InputError(f"{file} holds nested graphs, or several. Save it as one flat graph.")
    return read_networkx(graph, str(file), options)


def read_gexf(file: File, options: ReadOptions) -> RawEdges:
    with file.binary() as stream, file.parsed_as("GEXF"):
        # Programs spell the namespace in several ways, and networkx knows only some.
        content = _GEXF.sub(b'xmlns="http://www.gexf.net/1.2draft"', stream.read(), count=1)
        graph = nx.read_gexf(io.BytesIO(content))
    return read_networkx(graph, str(file), options)


def read_gml(file: File, options: ReadOptions) -> RawEdges:
    with file.text() as stream:
        # Published files repeat edges without saying so, which networkx would refuse.
        text = re.sub(r"\bmultigraph\s+[01]\b", "", stream.read())
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
        text = _BARE_EXPONENT.sub(lambda found: found[1] or f"{found[0]}.0", text)
    with file.parsed_as("GML"):
        graph = _by_label(nx.parse_gml(text, label=None))
    return read_networkx(graph, str(file), options)


def read_pajek(file: File, options: ReadOptions) -> RawEdges:
    """networkx's own parser takes all later sections for part of the first."""
    with file.text() as stream:
        lines = [line for line in map(str.strip, stream) if line and line[0] != "%"]
    # Each partition or vector of a project file is a section with the *Vertices below it.
    starts = [i for i, x in enumerate(lines) if x[0] == "*" and not _EXTRA.match(lines[i - 1])]
    sections = [(lines[a].lower(), lines[a + 1 : b]) for a, b in pairwise([*starts, len(lines)])]
    directed = any(body and title.startswith("*arcs") for title, body in sections)
    graph, first_mode = nx.MultiDiGraph() if directed else nx.MultiGraph(), 0
    with file.parsed_as("Pajek"):
        for title, body in sections:
            kind, *sizes = title.split()
            if kind == "*vertices":
                if len(graph):
                    raise ValueError("it holds several networks")
                size, first_mode, *_ = *map(int, filter(str.isdecimal, sizes)), 0
                require_memory(1000 * size, f"The nodes of {file}", "Check their number.")
                graph.add_nodes_from(str(i + 1) for i in range(size))
                for number, *rest in map(shlex.split, body):
                    graph.nodes[number]["label"] = rest[0] if rest else None
            elif kind.startswith(("*arcs", "*edges")):
                _add_pajek_edges(graph, kind, body)
            elif kind != "*network" and not _EXTRA.match(kind):
                raise ValueError(f"{kind} is not read, unlike *Edges and *Arcs")
        if not len(graph):
            raise ValueError("it has no *Vertices")
    edges = read_networkx(_by_label(graph), str(file), options)
    if 0 < first_mode < len(graph) and options.bipartite is not False:
        edges.node_type = np.repeat([0, 1], [first_mode, len(graph) - first_mode])
        edges.type_names = "source", "target"
    return edges


def _add_pajek_edges(graph: Any, kind: str, body: list[str]) -> None:
    rows = list(map(str.split, body))
    if kind.endswith("list"):
        rows = [[a, b] for a, *others in rows for b in others]
    for a, b, *rest in rows:
        if a not in graph or b not in graph:
            raise ValueError(f"a line below {kind} does not join two of its vertices")
        weight = {"weight": rest[0]} if rest and not rest[0].isalpha() else {}  # Or "c Blue".
        graph.add_edge(a, b, **weight)
        if graph.is_directed() and kind.startswith("*edges"):
            graph.add_edge(b, a, **weight)


def _by_label(graph: Any) -> Any:
    """Takes the nodes' labels as their ids, or else igraph's names, if each node has its own."""
    for labels in (dict(graph.nodes(data=name)) for name in ("label", "name")):
        if len(set(labels.values()) - {None, ""}) == len(labels):
            return nx.relabel_nodes(graph, labels)
    return graph
