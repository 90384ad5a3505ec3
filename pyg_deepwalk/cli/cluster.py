"""``cluster``."""

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.evaluation.options import ClusterOptions
from pyg_deepwalk.io.output import check_suffix


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    parser.add_argument("--assignments", help="A .csv file for each node's community.")
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(ClusterOptions)
    inputs.add_labelled_graph(parser, "--graph", required=True)
    flags = parser.parse(args)
    if (assignments := flags["assignments"]) is not None:
        check_suffix(assignments, "the communities", ".csv")
    show = Printer(flags, outputs=[assignments])

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import cluster
    from pyg_deepwalk.io.ids import id_text
    from pyg_deepwalk.io.spreadsheet import write_csv

    vectors, data = Embeddings.load(flags["vectors"]), inputs.load_inputs(flags)
    show(report := cluster(vectors, data, **flags.keywords(ClusterOptions)))
    if assignments is not None:
        table = report.tables["assignments"]
        lines = ((id_text(node), *found) for node, *found in table.itertuples())
        write_csv(assignments, ["id", *table.columns], lines)
