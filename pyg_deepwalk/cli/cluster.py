"""``cluster``."""

from pathlib import Path

from pyg_deepwalk.cli import inputs, reports
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    inputs.add_graph(parser, "--graph", required=True)
    inputs.add_labels(parser)
    parser.add_argument(
        "--num_clusters", type=int, help="By default as many as the classes, or as Louvain finds."
    )
    parser.add_argument("--repeats", type=int, help="The runs of each method. By default 3.")
    reports.add_seed(parser)
    parser.add_argument("--assignments", help="A .csv file for each node's community.")
    reports.add_output(parser)
    options = parser.parse_args(args).as_dict()
    assignments = options.pop("assignments")
    if assignments is not None and Path(assignments).suffix.lower() != ".csv":
        raise InputError(f"Cannot write the communities to {assignments}. Name a .csv file.")
    show = reports.Printer(options, outputs=[assignments])

    from pyg_deepwalk.embeddings.vectors import Embeddings

    vectors = Embeddings.load(options.pop("vectors"))
    data = inputs.load_inputs(options)

    from pyg_deepwalk.evaluation import cluster
    from pyg_deepwalk.io.ids import id_text
    from pyg_deepwalk.io.spreadsheet import write_csv

    report = cluster(vectors, data.graph, data.labels, **reports.given(options))
    show(report)
    if assignments is not None:
        table = report.tables["assignments"]
        lines = ((id_text(node), *found) for node, *found in table.itertuples())
        write_csv(assignments, ["id", *table.columns], lines)
