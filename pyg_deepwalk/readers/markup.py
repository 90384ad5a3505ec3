"""Graph files that networkx parses: GraphML, GML, GEXF and Pajek."""

import io
import re
import shlex
from itertools import pairwise
from typing import Any

import networkx as nx

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.objects import read_networkx
from pyg_deepwalk.readers.options import ReadOptions


def read_graphml(file: File, options: ReadOptions) -> RawEdges:
    with file.binary() as stream, file.parsed_as("GraphML"):
        graph = nx.read_graphml(io.BytesIO(content := stream.read()))
    graphs, edges = (len(re.findall(rb"<(\w+:)?%b\s" % t, content)) for t in (b"graph", b"edge"))
    if graphs > 1 and edges != graph.number_of_edges():
        raise InputError(f"{file} holds nested graphs, or several. Save it as one flat graph.")
    return read_networkx(graph, str(file), options)


def read_gexf(file: File, options: ReadOptions) -> RawEdges:
    with file.binary() as stream, file.parsed_as("GEXF"):
        graph = nx.read_gexf(io.BytesIO(stream.read()))
    return read_networkx(graph, str(file), options)


def read_gml(file: File, options: ReadOptions) -> RawEdges:
    with file.text() as stream:
        # Published files repeat edges without saying so, which networkx would refuse.
        text = re.sub(r"\bmultigraph\s+[01]\b", "", stream.read())
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    with file.parsed_as("GML"):
        graph = _by_label(nx.parse_gml(text, label=None))
    return read_networkx(graph, str(file), options)


def read_pajek(file: File, options: ReadOptions) -> RawEdges:
    """Gives networkx one section at a time, since it takes all later ones for part of the first."""
    with file.text() as stream:
        lines = [line for line in map(str.strip, stream) if line and line[0] != "%"]
    starts = [i for i, line in enumerate(lines) if line[0] == "*"]
    sections = [(lines[a].lower(), lines[a + 1 : b]) for a, b in pairwise([*starts, len(lines)])]
    directed = any(body and title.startswith("*arcs") for title, body in sections)
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    with file.parsed_as("Pajek"):
        for title, body in sections:
            kind, *sizes = title.split()
            if kind == "*vertices":
                if len(graph):
                    raise ValueError("it holds several networks")
                require_memory(1000 * int(sizes[0]), f"The nodes of {file}", "Check their number.")
                graph.add_nodes_from(str(i + 1) for i in range(int(sizes[0])))
                for number, *rest in map(shlex.split, body):
                    graph.nodes[number]["label"] = rest[0] if rest else None
            elif kind.startswith(("*arcs", "*edges")):
                if kind.endswith("list"):
                    body = [f"{a} {b}" for a, *others in map(str.split, body) for b in others]
                edges = nx.parse_pajek(["*Vertices 0", "*Arcs", *body]).edges(data=True)
                if len(edges) != len(body) or not all(
                    a in graph and b in graph for a, b, _ in edges
                ):
                    raise ValueError(f"a line below {kind} does not join two of its vertices")
                graph.add_edges_from(edges)
                if directed and kind.startswith("*edges"):
                    graph.add_edges_from((b, a, more) for a, b, more in edges)
            elif kind != "*network":
                raise ValueError(f"{kind} is not read, unlike *Edges and *Arcs")
        if not len(graph):
            raise ValueError("it has no *Vertices")
    return read_networkx(_by_label(graph), str(file), options)


def _by_label(graph: Any) -> Any:
    """Takes the nodes' labels as their ids, if each node has one of its own."""
    labels = dict(graph.nodes(data="label"))
    distinct = len(set(labels.values()) - {None, ""}) == len(labels)
    return nx.relabel_nodes(graph, labels) if distinct else graph
