"""Prints and saves the report of a command."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pyg_deepwalk.cli.inputs import input_paths
from pyg_deepwalk.cli.parser import Flags
from pyg_deepwalk.core.options import option_names
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.evaluation.options import PairOptions
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import Report

REPORT_HELP = "A file to save the report in: .json, .csv, .md or .tex."


class Printer:
    """Checks ``--output`` at once, and is later called with the report.

    Args:
        flags: The parsed flags, whose inputs the report will name.
        inputs: Further files that no output may replace.
        outputs: Further files that the command writes.
    """

    def __init__(
        self, flags: Flags, inputs: Iterable[object] = (), outputs: Iterable[StrPath | None] = ()
    ) -> None:
        from pyg_deepwalk.evaluation.report import check_report_path

        self.output, self.details = flags["output"], bool(flags["details"])
        names = "graph", "labels", "vectors", "features", "init", *option_names(PairOptions)
        self.sources = {name: flags[name] for name in names if flags[name]}
        self.sources |= {name: v for name, v in flags.given.items() if name.startswith("label.")}
        self.sources |= flags.keywords(ReadOptions)
        self.sources |= {"labels": "ln(traffic)"} if flags["traffic"] else {}
        if self.output is not None:
            check_report_path(self.output)
        check_outputs(self.output, *outputs, inputs=[*input_paths(flags), *inputs])

    def __call__(self, report: "Report") -> None:
        report.settings.update(self.sources)
        print(report.to_text(details=self.details), flush=True)
        if self.output is not None:
            report.save(self.output)
