"""``compare``."""

from typing import Any

from pyg_deepwalk.cli import inputs, reports
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import user_path


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    inputs.add_graph(parser)
    inputs.add_labels(parser)
    parser.add_argument(
        "--vectors", nargs="+", action="extend", help="Further rows, each as FILE or NAME=FILE."
    )
    inputs.add_list(
        parser,
        "--baselines",
        str,
        "none, or any of SpectralClustering, Modularity, EdgeCluster, wvRN, Majority. "
        "By default all.",
    )
    parser.add_argument("--baseline_dim", type=int, help="Their dimensions. By default 500.")
    parser.add_argument("--classifier", default="logistic", help=f"One of {reports.CLASSIFIERS}.")
    reports.add_protocol(parser)
    parser.add_argument("--train", type=bool, default=True, help="Whether to add DeepWalk's row.")
    reports.add_training(parser)
    reports.add_output(parser)
    options = parser.parse_args(args).as_dict()
    files = _named_files(options.pop("vectors") or [], taken=["DeepWalk"] * options["train"])
    show = reports.Printer(options, files.values())
    show.sources |= {"vectors": files or None}
    training = reports.pop_training(options)
    data = inputs.load_inputs(options, need_labels=True)

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import compare

    rows: dict[str, Any] = {name: Embeddings.load(path) for name, path in files.items()}
    if options.pop("train"):
        from pyg_deepwalk.embedder.trainers import trainer

        rows = {"DeepWalk": trainer(data, data.labels, training), **rows}
    show(compare(data.graph, data.labels, rows, **reports.given(options)))


def _named_files(words: list[str], taken: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for word in words:
        bare = "=" not in word or user_path(word).exists()
        name, path = (word, word) if bare else word.split("=", 1)
        if name in ("", *taken, *files):
            raise InputError(f"--vectors {word} needs a name of its own. Write it as NAME=FILE.")
        files[name] = path
    return files
