"""``recommend``."""

import logging

from pyg_deepwalk.cli.inputs import MODEL_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import check_outputs, check_suffix
from pyg_deepwalk.io.spreadsheet import write_csv
from pyg_deepwalk.links.options import RecommendOptions

logger = logging.getLogger(__name__)
_COLUMNS = ["rank", "id", "name", "score", "popular"]


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("nodes", nargs="*", help="One id, several for a basket, or none for all.")
    parser.add_argument("--k", type=int, default=10, help="The number of matches to list.")
    parser.add_argument("--output", help="A .csv file. By default, the matches are printed.")
    parser.add_options(RecommendOptions)
    flags = parser.parse(args)
    nodes, output, k = flags["nodes"], flags["output"], flags["k"]
    how = flags.parsed(RecommendOptions)
    if not nodes and output is None:
        raise InputError("Name a node, or give --output FILE.csv for the matches of all nodes.")
    if output is not None:
        check_suffix(output, "recommendations", ".csv")
    check_outputs(output, inputs=[flags["model"], how.names, how.only, how.exclude])

    from pyg_deepwalk.core.progress import tracked
    from pyg_deepwalk.embedder.job import Embedder
    from pyg_deepwalk.links.recommending import ListSearch

    model = Embedder.load(flags["model"])
    check_outputs(output, inputs=model.origin.inputs)
    recommender = ListSearch(model, how)
    columns = _COLUMNS if recommender.may_be_popular else _COLUMNS[:-1]
    query = nodes[0] if len(nodes) == 1 else nodes
    if not nodes:
        total = len(recommender.ids) if how.prefixes and not how.for_kind else None
        lists = tracked(recommender.for_all(k), "Recommending", total)
        rows = ([node, *row] for node, matches in lists for row in _ranked(matches, columns))
        write_csv(output, ["for", *columns], rows)
    elif output is not None:
        write_csv(output, columns, _ranked(recommender(query, k), columns))
    else:
        _print(_ranked(recommender(query, k), _COLUMNS), named=how.names is not None)
        return
    logger.info("Wrote the recommendations to %s.", output)


def _ranked(matches: list, columns: list[str]) -> list[list]:
    rows = ([i, m.id, m.name, f"{m.score:.4f}", m.popular] for i, m in enumerate(matches, 1))
    return [row[: len(columns)] for row in rows]


def _print(rows: list[list], *, named: bool) -> None:
    if not rows:
        logger.info("There is nothing to recommend. For a node with no edge, use most_similar.")
    width = max((len(str(row[1])) for row in rows), default=0)
    for rank, node, name, score, popular in rows:
        shown = "popular" if popular else score
        line = f"{rank:>3} {shown:>9}  {node!s:<{width}}  {name if named else ''}"
        # A name must not steer the terminal.
        print("".join(c if c.isprintable() else " " for c in line).rstrip())
