"""The commands that score vectors on labels and on communities."""

import pyg_deepwalk
from pyg_deepwalk import evaluation
from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.options import TRAINING
from pyg_deepwalk.evaluation.options import COMPARE, EVALUATE, ClusterOptions
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.io.output import check_suffix, user_path
from pyg_deepwalk.io.spreadsheet import write_csv


def evaluate(parser: Parser) -> None:
    details = "Whether to print each class's scores and the confusion matrix too."
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    parser.add_argument("--details", type=bool, default=False, help=details)
    parser.add_argument("--output", help=inputs.REPORT_HELP)
    parser.add_options(*EVALUATE)
    flags = inputs.parse_with_graph(parser, "--graph")
    show, vectors = inputs.Printer(flags), pyg_deepwalk.Embeddings.load(flags["vectors"])
    data = inputs.load_inputs(flags, vectors, need_labels=True)
    show(evaluation.evaluate(vectors, graph=data, **flags.keywords(*EVALUATE)))


def compare(parser: Parser) -> None:
    vectors = "Other vectors to compare, each as FILE or NAME=FILE."
    search = "Whether to add the row Searched: the best vectors of sweep, chosen for each split."
    parser.add_argument("--vectors", nargs="+", action="extend", help=vectors)
    parser.add_argument("--train", type=bool, default=True, help="Whether to train DeepWalk too.")
    parser.add_argument("--search", type=bool, default=False, help=search)
    parser.add_argument("--output", help=inputs.REPORT_HELP)
    parser.add_options(*COMPARE, *TRAINING, Seeds)
    flags = inputs.parse_with_graph(parser)
    taken = ["DeepWalk"] * flags["train"] + ["Searched"] * flags["search"]
    files = _named_files(flags["vectors"] or [], taken)
    show = inputs.Printer(flags, files.values())
    show.sources |= {"vectors": files or None}
    data = inputs.load_inputs(flags, need_labels=True)
    rows: dict = {name: pyg_deepwalk.Embeddings.load(path) for name, path in files.items()}
    if flags["search"]:
        fixed = flags.keywords(*TRAINING, Seeds)
        rows = {"Searched": pyg_deepwalk.searched(data, scorer=flags["classifier"], **fixed)} | rows
    if flags["train"]:
        from pyg_deepwalk.experiments.seeds import trainer

        rows = {"DeepWalk": trainer(data, data.labels, flags.config, flags.parsed(Seeds))} | rows
    show(evaluation.compare(data, vectors=rows, **flags.keywords(*COMPARE)))


def cluster(parser: Parser) -> None:
    parser.add_argument("vectors", help=inputs.VECTORS_HELP)
    parser.add_argument("--assignments", help="A .csv file for each node's community.")
    parser.add_argument("--output", help=inputs.REPORT_HELP)
    parser.add_options(ClusterOptions)
    flags = inputs.parse_with_graph(parser, "--graph", required=True)
    if (assignments := flags["assignments"]) is not None:
        check_suffix(assignments, "the communities", ".csv")
    show = inputs.Printer(flags, outputs=[assignments])
    vectors, data = pyg_deepwalk.Embeddings.load(flags["vectors"]), inputs.load_inputs(flags)
    show(report := evaluation.cluster(vectors, data, **flags.keywords(ClusterOptions)))
    if assignments is not None:
        from pyg_deepwalk.io.ids import id_text

        table = report.tables["assignments"]
        lines = ((id_text(node), *found) for node, *found in table.itertuples())
        write_csv(assignments, ["id", *table.columns], lines)


def _named_files(words: list[str], taken: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for word in words:
        bare = "=" not in word or user_path(word).exists()
        name, path = (word, word) if bare else word.split("=", 1)
        if name in ("", *taken, *files):
            raise InputError(f"--vectors {word} needs a name of its own. Write it as NAME=FILE.")
        files[name] = path
    return files
