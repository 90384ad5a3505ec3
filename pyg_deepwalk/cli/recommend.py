"""``recommend``."""

import logging

from pyg_deepwalk.cli.inputs import MODEL_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.options import RecommendOptions
from pyg_deepwalk.io.output import check_outputs, check_suffix
from pyg_deepwalk.io.spreadsheet import write_csv

logger = logging.getLogger(__name__)
_COLUMNS = ["rank", "id", "name", "score"]


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("nodes", nargs="*", help="One id, several for a basket, or none for all.")
    parser.add_argument("--k", type=int, default=10, help="The number of matches to list.")
    parser.add_argument("--output", help="A .csv file. By default, the matches are printed.")
    parser.add_argument("--for_kind", help="The one kind of node to recommend for, such as user.")
    parser.add_options(RecommendOptions)
    options = parser.parse_args(args).as_dict()
    nodes, output, k, for_kind = map(options.pop, ("nodes", "output", "k", "for_kind"))
    if not nodes and output is None:
        raise InputError("Name a node, or give --output FILE.csv for the matches of all nodes.")
    if nodes and for_kind is not None:
        raise InputError("--for_kind chooses among all nodes. Drop it, or the nodes.")
    if output is not None:
        check_suffix(output, "recommendations", ".csv")
    check_outputs(output, inputs=[options["model"], options["names"]])

    from pyg_deepwalk.core.progress import tracked
    from pyg_deepwalk.embedder.job import Embedder
    from pyg_deepwalk.embedder.recommending import Recommender

    model = Embedder.load(options.pop("model"))
    check_outputs(output, inputs=model.origin.inputs)
    recommender = Recommender(model, **options)
    if not nodes:
        total = len(recommender.ids) if for_kind is None else None
        lists = tracked(recommender.for_all(k, for_kind), "Recommending", total)
        rows = ([node, *row] for node, matches in lists for row in _ranked(matches))
        write_csv(output, ["for", *_COLUMNS], rows)
    elif output is not None:
        write_csv(output, _COLUMNS, _ranked(recommender(nodes, k)))
    else:
        _print(_ranked(recommender(nodes, k)), named=options["names"] is not None)
        return
    logger.info("Wrote the recommendations to %s.", output)


def _ranked(matches: list) -> list[list]:
    return [[rank, m.id, m.name, f"{m.score:.4f}"] for rank, m in enumerate(matches, 1)]


def _print(rows: list[list], *, named: bool) -> None:
    if not rows:
        logger.info("There is nothing to recommend.")
    width = max((len(str(row[1])) for row in rows), default=0)
    for rank, node, name, score in rows:
        line = f"{rank:>3} {score:>9}  {node!s:<{width}}  {name if named else ''}"
        # A name must not steer the terminal.
        print("".join(c if c.isprintable() else " " for c in line).rstrip())
