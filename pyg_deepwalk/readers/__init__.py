"""Files and Python objects to graphs, labels, names and features."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    # A name for users alone. It lives above this layer, because it chooses a log's half-life.
    from pyg_deepwalk import read_graph as read_graph
    from pyg_deepwalk.readers.nodes.attributes import read_features as read_features
    from pyg_deepwalk.readers.nodes.attributes import read_names as read_names
    from pyg_deepwalk.readers.nodes.labels import read_labels as read_labels
    from pyg_deepwalk.readers.options import ReadOptions as ReadOptions
    from pyg_deepwalk.readers.schema import EdgeSchema as EdgeSchema
    from pyg_deepwalk.readers.source import load_graph as load_graph

__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)
