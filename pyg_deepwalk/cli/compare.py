"""``compare``."""

from typing import Any

from pyg_deepwalk.cli import inputs
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.cli.reports import REPORT_HELP, Printer
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.options import TRAINING
from pyg_deepwalk.evaluation.options import COMPARE
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.io.output import user_path


def run(command: str, args: list[str]) -> None:
    parser = Parser.of(command)
    vectors = "Other vectors to compare, each as FILE or NAME=FILE."
    parser.add_argument("--vectors", nargs="+", action="extend", help=vectors)
    parser.add_argument("--train", type=bool, default=True, help="Whether to train DeepWalk too.")
    search = "Whether to add the row Searched: the best vectors of sweep, chosen for each split."
    parser.add_argument("--search", type=bool, default=False, help=search)
    parser.add_argument("--output", help=REPORT_HELP)
    parser.add_options(*COMPARE, *TRAINING, Seeds)
    inputs.add_labelled_graph(parser)
    flags = parser.parse(args)
    taken = ["DeepWalk"] * flags["train"] + ["Searched"] * flags["search"]
    files = _named_files(flags["vectors"] or [], taken)
    show = Printer(flags, files.values())
    show.sources |= {"vectors": files or None}
    data = inputs.load_inputs(flags, need_labels=True)

    from pyg_deepwalk.embeddings.vectors import Embeddings
    from pyg_deepwalk.evaluation import compare

    rows: dict[str, Any] = {name: Embeddings.load(path) for name, path in files.items()}
    if flags["search"]:
        from pyg_deepwalk.experiments.sweeps.search import searched

        fixed = flags.keywords(*TRAINING, Seeds)
        rows = {"Searched": searched(data, scorer=flags["classifier"], **fixed), **rows}
    if flags["train"]:
        from pyg_deepwalk.experiments.seeds import trainer

        rows = {"DeepWalk": trainer(data, data.labels, flags.config, flags.parsed(Seeds)), **rows}
    show(compare(data, vectors=rows, **flags.keywords(*COMPARE)))


def _named_files(words: list[str], taken: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for word in words:
        bare = "=" not in word or user_path(word).exists()
        name, path = (word, word) if bare else word.split("=", 1)
        if name in ("", *taken, *files):
            raise InputError(f"--vectors {word} needs a name of its own. Write it as NAME=FILE.")
        files[name] = path
    return files
