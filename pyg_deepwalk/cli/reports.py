"""Prints and saves the report of a command."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pyg_deepwalk.cli.inputs import input_paths, pick
from pyg_deepwalk.evaluation.options import PairOptions
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import ReadOptions

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation import Report

REPORT_HELP = "A file to save the report in: .json, .csv, .md or .tex."


class Printer:
    """Checks ``--output`` at once, and is later called with the report.

    Args:
        options: The parsed flags, whose inputs the report will name.
        inputs: Further files that no output may replace.
        outputs: Further files that the command writes.
    """

    def __init__(
        self, options: dict[str, Any], inputs: Iterable[Any] = (), outputs: Iterable[Any] = ()
    ) -> None:
        from pyg_deepwalk.evaluation.report import check_report_path

        self.output, self.details = options["output"], options.get("details", False)
        named = {name: options.get(name) for name in ("graph", "labels", "vectors")}
        named |= pick(options, PairOptions)
        named |= {f"label.{name}": value for name, value in options.get("label", {}).items()}
        self.sources = {name: value for name, value in named.items() if value is not None}
        self.sources |= {k: options[k] for k, v in asdict(ReadOptions()).items() if options[k] != v}
        self.sources |= {name: options[name] for name in ("features", "init") if options.get(name)}
        self.sources |= {"labels": "ln(traffic)"} if options.get("traffic") else {}
        if self.output is not None:
            check_report_path(self.output)
        check_outputs(self.output, *outputs, inputs=[*input_paths(options), *inputs])

    def __call__(self, report: "Report") -> None:
        report.settings.update(self.sources)
        print(report.to_text(details=self.details), flush=True)
        if self.output is not None:
            report.save(self.output)
