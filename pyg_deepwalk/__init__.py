"""DeepWalk node embeddings for PyTorch Geometric."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.core.errors import InputError as InputError
    from pyg_deepwalk.datasets import PagePageDataset as PagePageDataset
    from pyg_deepwalk.embedder.functions import embed as embed
    from pyg_deepwalk.embedder.inference import infer as infer
    from pyg_deepwalk.embedder.recommending import recommend as recommend
    from pyg_deepwalk.embedder.recommending import recommend_all as recommend_all
    from pyg_deepwalk.embedder.state import Embedder as Embedder
    from pyg_deepwalk.embedder.sweeps.run import sweep as sweep
    from pyg_deepwalk.embedder.updates.run import update as update
    from pyg_deepwalk.embeddings.vectors import Embeddings as Embeddings
    from pyg_deepwalk.nn.model import DeepWalk as DeepWalk
    from pyg_deepwalk.readers.load import read_graph as read_graph
    from pyg_deepwalk.readers.nodes.labels import read_labels as read_labels
    from pyg_deepwalk.transforms import AddDeepWalk as AddDeepWalk

_HOMES = {
    "AddDeepWalk": "transforms",
    "Embedder": "embedder.state",
    "embed": "embedder.functions",
    "DeepWalk": "nn.model",
    "Embeddings": "embeddings.vectors",
    "InputError": "core.errors",
    "infer": "embedder.inference",
    "recommend": "embedder.recommending",
    "recommend_all": "embedder.recommending",
    "update": "embedder.updates.run",
    "PagePageDataset": "datasets",
    "read_graph": "readers.load",
    "read_labels": "readers.nodes.labels",
    "sweep": "embedder.sweeps.run",
}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
