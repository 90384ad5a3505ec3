"""Each step of a job as one call. The methods of ``Embedder`` do the work."""

from collections.abc import Hashable
from typing import Any

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, NodeIds, StrPath
from pyg_deepwalk.embedder.job import Embedder, ModelSource
from pyg_deepwalk.embedder.options import EMBEDDING, FIXED_BY_MODEL, INFER, UPDATE, Config
from pyg_deepwalk.embedder.state import check_targets
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.links.options import RecommendOptions
from pyg_deepwalk.links.recommending import ListSearch, to_frame
from pyg_deepwalk.readers.options import ReadOptions


@takes_options(*EMBEDDING)
def embed(
    source: GraphSource,
    *,
    output: StrPath | None = None,
    save_model: StrPath | None = None,
    ranking: bool = True,
    progress: bool = False,
    **options: Any,
) -> Embeddings:
    """Trains DeepWalk on a graph and returns its vectors. ``Embedder`` also keeps the model.

    Args:
        source: A graph file, a dataset's name, a PyG ``Data``, a networkx graph, a SciPy sparse
            matrix, a DataFrame or a ``Graph``. It is never changed.
        output: Where to save the vectors. It is checked before training.
        save_model: Where to save the model, for ``infer``, ``update`` and ``recommend``.
        ranking: Whether the saved model gets its ranking, which takes a second training.
        progress: Whether to show progress during a long run.
        **options: Those of ``Embedder.of``.

    Returns:
        One vector for each id of the graph.

    Example:
        >>> import networkx as nx
        >>> from pyg_deepwalk import embed
        >>> vectors = embed(nx.les_miserables_graph(), embedding_dim=16, seed=0)
        >>> vectors["Valjean"].shape
        (16,)
    """
    config, read = split_options(options, Config, ReadOptions)
    check_targets(output, save_model)
    check_outputs(output, save_model, inputs=[source, *config.inputs])
    embedder = Embedder.build(source, config, read)
    check_targets(output, save_model, embedder.model.graph.ids)
    embedder.fit(progress=progress)
    if save_model is not None:
        embedder.save(save_model, ranking=ranking)
    # The model ends here, so its table serves as the result and no copy is made.
    vectors = Embeddings.of_graph(embedder.model.graph, embedder.vectors(), embedder.metadata())
    del embedder
    if output is not None:
        vectors.save(output)
    return vectors


@takes_options(*INFER, skip=FIXED_BY_MODEL)
def infer(model: ModelSource, edges: GraphSource | None = None, **options: Any) -> Embeddings:
    """Gives vectors to new nodes, as :meth:`Embedder.infer` does.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint.
        edges: The new edges, from any graph source. They are read as the first graph was.
        **options: Those of ``Embedder.infer``.

    Returns:
        The vectors of the new nodes alone.
    """
    return Embedder.open(model).infer(edges, **options)


@takes_options(*UPDATE, skip=FIXED_BY_MODEL)
def update(model: ModelSource, edges: GraphSource | None = None, **options: Any) -> Embedder:
    """Changes a model's graph and continues its training, as :meth:`Embedder.update` does.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint. It is not changed.
        edges: The edges to add, from any graph source. They are read as the first graph was.
        **options: Those of ``Embedder.update``.

    Returns:
        A new model, whose vectors lie in the same space.
    """
    return Embedder.open(model).update(edges, **options)


@takes_options(RecommendOptions)
class Recommender(ListSearch):
    """Answers many queries on one model. A node with no edge is never found.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint.
        **options: Those of ``RecommendOptions``.

    Attributes:
        ids: The model's ids.

    Example:
        >>> from pyg_deepwalk import Embedder, Recommender
        >>> recommender = Recommender(Embedder.of("copurchase", seed=0).fit())
        >>> [len(matches) for matches in recommender.for_each(["sku-0001", "sku-0002"], k=3)]
        [3, 3]
    """

    def __init__(self, model: ModelSource, **options: Any) -> None:
        super().__init__(Embedder.open(model), *split_options(options, RecommendOptions))


@takes_options(RecommendOptions)
def recommend(
    model: ModelSource,
    nodes: Hashable | NodeIds,
    k: int = 10,
    *,
    as_frame: bool = False,
    **options: Any,
) -> Any:
    """Finds the best matches for a node or a basket, as :meth:`Embedder.recommend` does.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint.
        nodes: An id, or a list or set of them: a basket.
        k: The number of matches.
        as_frame: Whether to return a DataFrame.
        **options: Those of ``Recommender``.

    Returns:
        A list of up to ``k`` ``Recommendation``, best first, with ties in row order.
    """
    return Embedder.open(model).recommend(nodes, k, as_frame=as_frame, **options)


@takes_options(RecommendOptions)
def recommend_all(
    model: ModelSource, k: int = 10, *, as_frame: bool = False, **options: Any
) -> Any:
    """Finds the best matches for every node, in bounded memory.

    Args:
        model: An ``Embedder``, a ``DeepWalk``, a ``LitDeepWalk``, or the path of a saved model or
            of a checkpoint.
        k: The number of matches for each node.
        as_frame: Whether to return one DataFrame, which holds all the lists at once.
        **options: Those of ``Recommender``.

    Returns:
        An iterator over each node's id and its matches, in row order.
    """
    lists = Recommender(model, **options).for_all(k)
    return to_frame(lists) if as_frame else lists
