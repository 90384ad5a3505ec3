"""Files and Python objects to graphs, labels, names and features."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.readers.load import load_graph as load_graph
    from pyg_deepwalk.readers.load import read_graph as read_graph
    from pyg_deepwalk.readers.nodes.attributes import read_features as read_features
    from pyg_deepwalk.readers.nodes.attributes import read_names as read_names
    from pyg_deepwalk.readers.nodes.labels import read_labels as read_labels
    from pyg_deepwalk.readers.options import ReadOptions as ReadOptions
    from pyg_deepwalk.readers.reading import Reading as Reading

# Names load on first use, so that a command's --help can list the options without Arrow or NumPy.
_HOMES = {
    "ReadOptions": "options",
    "Reading": "reading",
    "load_graph": "load",
    "read_features": "nodes.attributes",
    "read_graph": "load",
    "read_labels": "nodes.labels",
    "read_names": "nodes.attributes",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
