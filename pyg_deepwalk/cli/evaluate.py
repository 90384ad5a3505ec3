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
    flags = parser.parse(args)
    show = Printer(flags)

    from pyg_deepwalk.embeddings.vectors import Embeddings

    vectors = Embeddings.load(flags["vectors"])
    data = inputs.load_inputs(flags, vectors, need_labels=True)

    from pyg_deepwalk.evaluation import evaluate

    show(evaluate(vectors, graph=data, **flags.keywords(*EVALUATE)))
