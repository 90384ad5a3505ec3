"""DeepWalk node embeddings for PyTorch Geometric."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.core.errors import InputError as InputError
    from pyg_deepwalk.core.graph import Graph as Graph
    from pyg_deepwalk.core.labels import Labels as Labels
    from pyg_deepwalk.datasets.page_page import PagePageDataset as PagePageDataset
    from pyg_deepwalk.embedder.functions import Recommender as Recommender
    from pyg_deepwalk.embedder.functions import embed as embed
    from pyg_deepwalk.embedder.functions import infer as infer
    from pyg_deepwalk.embedder.functions import recommend as recommend
    from pyg_deepwalk.embedder.functions import recommend_all as recommend_all
    from pyg_deepwalk.embedder.functions import update as update
    from pyg_deepwalk.embedder.job import Embedder as Embedder
    from pyg_deepwalk.embeddings.vectors import Embeddings as Embeddings
    from pyg_deepwalk.experiments.backtests.run import backtest as backtest
    from pyg_deepwalk.experiments.seeds import embed_seeds as embed_seeds
    from pyg_deepwalk.experiments.sweeps.run import sweep as sweep
    from pyg_deepwalk.experiments.sweeps.search import searched as searched
    from pyg_deepwalk.links.sources import read_graph as read_graph
    from pyg_deepwalk.nn.model import DeepWalk as DeepWalk
    from pyg_deepwalk.readers.nodes.labels import read_labels as read_labels
    from pyg_deepwalk.transforms import AddDeepWalk as AddDeepWalk
    from pyg_deepwalk.vectorizer import DeepWalkVectorizer as DeepWalkVectorizer

__version__ = "0.2.0"
__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)
