"""``cluster``."""

from pathlib import Path

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation.options import ClusterOptions


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    parser.add_argument("--assignments", help="A .csv file for each node's community.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(ClusterOptions)
    inputs.add_labelled_graph(parser, "--graph", required=True)
    options = parser.parse_args(args).as_dict()
    assignments = options["assignments"]
    if assignments is not None and Path(assignments).suffix.lower() != ".csv":
        raise InputError(f"Cannot write the communities to {assignments}. Name a .csv file.")
    show = Printer(options, outputs=[assignments])

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import cluster
    from pyg_deepwalk.io.ids import id_text
    from pyg_deepwalk.io.spreadsheet import write_csv

    vectors, data = Embeddings.load(options["vectors"]), inputs.load_inputs(options)
    show(report := cluster(vectors, data, **inputs.pick(options, ClusterOptions)))
    if assignments is not None:
        table = report.tables["assignments"]
        lines = ((id_text(node), *found) for node, *found in table.itertuples())
        write_csv(assignments, ["id", *table.columns], lines)
