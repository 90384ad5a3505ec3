"""``evaluate``."""

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.evaluation.options import EVALUATE


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    details = "Whether to print each class's scores and the confusion matrix too."
    parser.add_argument("--details", type=bool, default=False, help=details)
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(*EVALUATE)
    inputs.add_labelled_graph(parser, "--graph")
    options = parser.parse_args(args).as_dict()
    show = Printer(options)

    from pyg_deepwalk.embeddings.vectors import Embeddings

    vectors = Embeddings.load(options["vectors"])
    data = inputs.load_inputs(options, vectors, need_labels=True)

    from pyg_deepwalk.evaluation import evaluate

    show(evaluate(vectors, graph=data, **inputs.pick(options, *EVALUATE)))
