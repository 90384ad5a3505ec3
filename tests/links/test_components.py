import networkx as nx
import numpy as np

from pyg_deepwalk.links.components import join


def test_the_components_and_the_forest_are_those_of_networkx():
    graph = nx.gnm_random_graph(200, 180, seed=0)
    edges = np.random.default_rng(0).permutation(np.array(graph.edges))
    nx.set_edge_attributes(graph, {tuple(edge): i for i, edge in enumerate(edges)}, "weight")
    forest = join(label := np.arange(200), *edges.T)
    assert label.tolist() == [min(nx.node_connected_component(graph, node)) for node in graph]
    assert set(map(tuple, edges[forest])) == set(nx.minimum_spanning_tree(graph).edges)
