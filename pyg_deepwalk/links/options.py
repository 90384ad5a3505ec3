"""The options of link scores and recommendations. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import check_choice
from pyg_deepwalk.core.options import Checked, option
from pyg_deepwalk.core.types import IdList, NodeTable
from pyg_deepwalk.readers.options import ReadOptions

SCORES = ("mix", "link", "context", "cosine", "dot")


@dataclass(frozen=True, kw_only=True)
class Selection(Checked):
    """Which nodes are recommended, and for which.

    Args:
        kind: The kind of node to recommend, such as item, or any. By default a node gets the kinds
            that it has edges with, and a basket of products gets products.
        for_kind: The kind of node to recommend for, such as user. Ids with no prefix are of it.
        prefixes: Whether ids carry their kind as a prefix. Without, a single id is of the graph's
            first column and a basket is of its second, unless for_kind says otherwise.
        only: The nodes that may be recommended, such as the products in stock: a file with one id
            on each line, or in Python a list. Ids that the model lacks are ignored.
        exclude: The nodes that must not be recommended, given in the same way.
        encoding: The encoding of text files.
    """

    kind: str | None = None
    for_kind: str | None = None
    prefixes: bool = True
    only: IdList = None
    exclude: IdList = None
    encoding: str = ReadOptions.encoding


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(Selection):
    """What is recommended, and in which order.

    Args:
        score: mix combines short walks with the vectors, as fitted for the graph. link is the
            vectors' estimate that a walk leads from the one node to the other, and context is that
            without the match's popularity. cosine and dot compare the vectors.
        unknown: What an id that the model lacks gets. With auto, a customer gets popular products
            and an item of a basket is skipped, both with a warning, and any other id is an error.
            popular never raises that error, and error always does.
        include_neighbors: Whether a node's existing neighbours may be among its matches.
        exact: Whether mix ranks all nodes, and not only the likeliest ends of short walks.
        names: Display names: a table of ids and names, or a dataset's name.
        name_column: The column of the names, by name or by position from 0.
        root: The folder in which datasets are kept.
    """

    score: str = option(SCORES[0], check_choice, SCORES)
    unknown: str = option("auto", check_choice, ("auto", "popular", "error"))
    include_neighbors: bool = False
    exact: bool = False
    names: NodeTable | None = None
    name_column: int | str | None = None
    root: str = ReadOptions.root


@dataclass(frozen=True, kw_only=True)
class PairReading(Checked):
    """How pairs of ids are read.

    Args:
        unknown: What happens to a pair with an id that the model lacks: error refuses the call,
            and nan gives that pair NaN, which is an empty cell in a file.
        columns: The two columns of a table, by name or by position from 0. By default those that
            the graph was read from, or else the first two.
        header: Whether the first row of a file names its columns.
        encoding: The encoding of a text file.
    """

    unknown: str = option("error", check_choice, ("error", "nan"))
    columns: list[int | str] | None = None
    header: bool | None = None
    encoding: str = ReadOptions.encoding


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(PairReading):
    """How pairs of ids are read and scored.

    Args:
        score: blend is a learned mix of the vectors, short walks and degrees. link is the model's
            own score, which needs no fitting, and which a model with no blend always gives.
    """

    score: str = option("blend", check_choice, ("blend", "link"))
