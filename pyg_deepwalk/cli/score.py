"""``score``."""

import logging
import math
import sys

from pyg_deepwalk.cli.inputs import MODEL_HELP
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import check_outputs, check_suffix
from pyg_deepwalk.io.spreadsheet import cell, write_csv
from pyg_deepwalk.links.options import ScoreOptions

logger = logging.getLogger(__name__)
_OPERATOR_HELP = "In place of scores, edge vectors: hadamard, average, l1 or l2."


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("model", help=MODEL_HELP)
    parser.add_argument("pairs", help="A table with two ids in each row, read as the graph was.")
    parser.add_argument("--output", help="A .csv file. By default, the table is printed.")
    parser.add_argument("--operator", help=_OPERATOR_HELP)
    parser.add_options(ScoreOptions)
    flags = parser.parse(args)
    path, source, output, operator = (flags[k] for k in ("model", "pairs", "output", "operator"))
    how = flags.parsed(ScoreOptions)
    if operator is not None and how.score != ScoreOptions.score:
        raise InputError("--score has no effect together with --operator. Drop it.")
    if output is not None:
        check_suffix(output, "scores", ".csv")
    check_outputs(output, inputs=[path, source])

    from pyg_deepwalk.embedder.job import Embedder
    from pyg_deepwalk.io.vectors.common import column_names
    from pyg_deepwalk.links.scoring import edge_vectors, find_pairs, score_pairs

    model = Embedder.load(path)
    check_outputs(output, inputs=model.origin.inputs)
    pairs = find_pairs(model.search().finder, source, model.schema, how)
    if operator is not None:
        values = edge_vectors(model, pairs, operator)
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
    if output is not None:
        write_csv(output, header, rows)
        logger.info("Wrote %s rows to %s.", f"{len(values):,}", output)
        return
    print(",".join(header))
    for row in rows:
        line = ",".join(map(cell, row))  # An id must not steer the terminal.
        sys.stdout.write("".join(c if c.isprintable() else " " for c in line) + "\n")
