"""The commands that query a saved model."""

import math

import pyg_deepwalk
from pyg_deepwalk.cli.inputs import MODEL_HELP, logger
from pyg_deepwalk.cli.parser import Flags, Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import check_outputs, check_suffix
from pyg_deepwalk.io.spreadsheet import cell, write_csv
from pyg_deepwalk.links.options import RecommendOptions, ScoreOptions, Selection

_COLUMNS = ["rank", "id", "name", "score", "popular"]


def recommend(parser: Parser) -> None:
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("nodes", nargs="*", help="One id, several for a basket, or none for all.")
    parser.add_argument("--k", type=int, default=10, help="The number of matches to list.")
    parser.add_argument("--output", help="A .csv file. By default, the matches are printed.")
    flags = parser.parse(RecommendOptions)
    nodes, output, k = flags["nodes"], flags["output"], flags["k"]
    if not nodes and output is None:
        raise InputError("Name a node, or give --output FILE.csv for the matches of all nodes.")
    recommender = pyg_deepwalk.Recommender(_load(flags), **flags.keywords(RecommendOptions))
    columns = _COLUMNS if recommender.may_be_popular else _COLUMNS[:-1]
    query = nodes[0] if len(nodes) == 1 else nodes
    if output is None:
        return _print_matches(_ranked(recommender(query, k), _COLUMNS), flags["names"] is not None)
    if nodes:
        write_csv(output, columns, _ranked(recommender(query, k), columns))
    else:
        from pyg_deepwalk.core.progress import tracked

        total = len(recommender.ids) if flags["prefixes"] and not flags["for_kind"] else None
        lists = tracked(recommender.for_all(k), "Recommending", total)
        rows = ([node, *row] for node, matches in lists for row in _ranked(matches, columns))
        write_csv(output, ["for", *columns], rows)
    return logger.info("Wrote the recommendations to %s.", output)


def score(parser: Parser) -> None:
    operator = "In place of scores, edge vectors: hadamard, average, l1 or l2."
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("pairs", help="A table with two ids in each row, read as the graph was.")
    parser.add_argument("--output", help="A .csv file. By default, the table is printed.")
    parser.add_argument("--operator", help=operator)
    flags = parser.parse(ScoreOptions)
    how, output = flags.parsed(ScoreOptions), flags["output"]
    if flags["operator"] is not None and how.score != ScoreOptions.score:
        raise InputError("--score has no effect together with --operator. Drop it.")

    from pyg_deepwalk.io.vectors.common import column_names
    from pyg_deepwalk.links.scoring import edge_vectors, find_pairs, score_pairs

    model = _load(flags)
    pairs = find_pairs(model.search().finder, flags["pairs"], model.schema, how)
    if flags["operator"] is not None:
        values = edge_vectors(model, pairs, flags["operator"])
        header = ["source", "target", *column_names(values)]
    else:
        if how.score == "blend" and model.blend is None:
            logger.info("The model has no blend, so the pairs get its own score.")
        values = score_pairs(model, pairs, how.score)[:, None]
        header = ["source", "target", "score"]
    rows = (
        [pairs.ids[a], pairs.ids[b], *(None if math.isnan(x) else f"{x:.9g}" for x in row.tolist())]
        for a, b, row in zip(*pairs.places, values, strict=True)
    )
    if output is None:
        print(",".join(header))
        for row in rows:
            _print_safely(",".join(map(cell, row)))
    else:
        write_csv(output, header, rows)
        logger.info("Wrote %s rows to %s.", f"{len(values):,}", output)


def retrieval(parser: Parser) -> None:
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("--queries", required=True, help="A file for the customers' vectors.")
    parser.add_argument("--items", required=True, help="A file for the vectors to search among.")
    flags = parser.parse(Selection)
    paths = flags["queries"], flags["items"]
    model = _load(flags, *paths)

    from pyg_deepwalk.io.vectors import check_format

    for path in paths:  # New queries must never stand beside old items.
        check_format(path, model.model.graph.ids)
    both = model.retrieval_vectors(**flags.keywords(Selection))
    for path, vectors in zip(paths, both, strict=True):
        vectors.save(path)
        logger.info("Wrote %s vectors to %s.", f"{len(vectors):,}", path)


def _load(flags: Flags, *outputs: str) -> "pyg_deepwalk.Embedder":
    """Opens the model, and refuses an output that would replace one of its files or an input."""
    if flags["output"] is not None:
        check_suffix(flags["output"], "a table", ".csv")
    model = pyg_deepwalk.Embedder.load(flags["model"])
    given = [flags[name] for name in ("pairs", "names", "only", "exclude")]
    check_outputs(flags["output"], *outputs, inputs=[*model.origin.inputs, *given])
    return model


def _ranked(matches: list, columns: list[str]) -> list[list]:
    rows = ([i, m.id, m.name, f"{m.score:.4f}", m.popular] for i, m in enumerate(matches, 1))
    return [row[: len(columns)] for row in rows]


def _print_matches(rows: list[list], named: bool) -> None:
    if not rows:
        logger.info("There is nothing to recommend. For a node with no edge, use most_similar.")
    width = max((len(str(row[1])) for row in rows), default=0)
    for rank, node, name, value, popular in rows:
        shown = "popular" if popular else value
        _print_safely(f"{rank:>3} {shown:>9}  {node!s:<{width}}  {name if named else ''}".rstrip())


def _print_safely(line: str) -> None:
    """An id or a name must not steer the terminal."""
    print("".join(c if c.isprintable() else " " for c in line))
