"""``evaluate``."""

from pyg_deepwalk.cli import inputs, reports
from pyg_deepwalk.cli.parser import Parser


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    inputs.add_graph(parser, "--graph")
    inputs.add_labels(parser)
    inputs.add_list(
        parser,
        "--classifiers",
        str,
        f"all, or any of {reports.CLASSIFIERS}. By default the first two.",
    )
    reports.add_protocol(parser)
    reports.add_seed(parser)
    parser.add_argument(
        "--details", **inputs.SWITCH, help="Also print each class's scores and the confusions."
    )
    reports.add_output(parser)
    options = parser.parse_args(args).as_dict()
    show = reports.Printer(options)

    from pyg_deepwalk.embeddings.vectors import Embeddings

    vectors = Embeddings.load(options.pop("vectors"))
    data = inputs.load_inputs(options, vectors, need_labels=True)

    from pyg_deepwalk.evaluation import evaluate

    show(evaluate(vectors, data.labels, graph=data.graph, **reports.given(options)))
