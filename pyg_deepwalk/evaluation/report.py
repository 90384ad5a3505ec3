"""The one result type of every evaluation."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath, to_list
from pyg_deepwalk.evaluation import layout
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.io.output import atomic_path, check_suffix, user_path
from pyg_deepwalk.io.spreadsheet import write_csv

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Scores, with all that is needed to read and repeat them.

    Attributes:
        title: The task.
        rows: The scores.
        settings: The arguments and the seed that made them.
        notes: What a reader must know, such as rare classes or a baseline that wins.
        tables: Details by name, such as ``"mlp/per_class"`` and ``"mlp/confusion"``.
        metadata: What the vectors said of their own making.
    """

    title: str
    rows: list[Row]
    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def scores(self) -> dict[str, float]:
        """Each mean as ``"name/metric"``, or in a curve as ``"name/share/metric"``."""
        return {
            "/".join([row.name, *([f"{row.share:g}"] if row.share else []), metric]): value
            for row in self.rows
            for metric, value in row.mean.items()
        }

    def to_frame(self) -> pd.DataFrame:
        """Returns one line for each row and metric: name, share, metric, mean, std and runs."""
        lines = [
            (row.name, row.share, metric, mean, row.std.get(metric), len(row.runs[metric]))
            for row in self.rows
            for metric, mean in row.mean.items()
        ]
        return pd.DataFrame(lines, columns=["name", "share", "metric", "mean", "std", "runs"])

    def to_text(self, *, details: bool = False) -> str:
        """Returns the report as aligned plain text.

        Args:
            details: Whether to include :attr:`tables`.
        """
        return layout.render(self._captions(), self.rows, self.tables if details else {}, False)

    def to_markdown(self, *, details: bool = False) -> str:
        """Returns the report as Markdown.

        Args:
            details: Whether to include :attr:`tables`.
        """
        return layout.render(self._captions(), self.rows, self.tables if details else {}, True)

    def to_latex(self) -> str:
        """Returns the scores as a ``tabular`` for booktabs, with the best of each score in bold.

        The title, the notes and the settings are comments above it. Each train ratio of a curve has
        its own best scores. Times and a sweep's test row are never bold.
        """
        # A sweep's test row is scored on other data than its validation rows.
        is_sweep = self.title.startswith("Sweep")
        apart = [row for row in self.rows if is_sweep and row.name.split(" ")[0] == "test"]
        return layout.latex(self._captions(), self.rows, apart)

    def to_dict(self) -> dict[str, Any]:
        """Returns the whole report as the plain data of its JSON file."""
        return {
            "version": FORMAT_VERSION,
            **vars(self),
            "rows": [{**asdict(row), "mean": row.mean, "std": row.std} for row in self.rows],
            "tables": {name: table.to_dict("split") for name, table in self.tables.items()},
        }

    def save(self, path: StrPath) -> None:
        """Writes the report to a file.

        Args:
            path: A ``.json`` (everything), ``.csv`` (scores, settings and notes), ``.md`` or
                ``.tex`` file.
        """
        suffix = check_report_path(path)
        if suffix == ".csv":
            frame = self.to_frame().astype(object)
            about = [self.title, _json(self.settings), _json(self.metadata), " ".join(self.notes)]
            lines = ([*line, *about] for line in frame.where(frame.notna(), None).to_numpy())
            return write_csv(path, [*frame, "title", "settings", "metadata", "notes"], lines)
        if suffix == ".json":
            text = _json(self.to_dict(), 2)
        else:
            text = self.to_latex() if suffix == ".tex" else self.to_markdown(details=True)
        with atomic_path(path) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> "Report":
        """Opens a saved report.

        Args:
            path: The JSON file that :meth:`save` wrote.

        Returns:
            The report.
        """
        try:
            saved = json.loads(user_path(path).read_bytes())
            if (version := saved["version"]) == FORMAT_VERSION:
                rows = [Row(row["name"], row["runs"], row["share"]) for row in saved["rows"]]
                tables = {name: pd.DataFrame(**table) for name, table in saved["tables"].items()}
                title, settings, notes = saved["title"], saved["settings"], saved["notes"]
                return cls(title, rows, settings, notes, tables, saved["metadata"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a saved report. Save one as .json.") from None
        raise InputError(f"{path} is a report of version {version}. Upgrade pyg-deepwalk.")

    def _captions(self) -> list[str]:
        """The title, and then the notes."""
        method = self.metadata.get("method")
        title = f"{self.title}: {method}" if method else self.title
        settings = ", ".join(f"{k}={v}" for k, v in self.settings.items() if v is not None)
        return [title, *self.notes, f"Settings: {settings}"]

    def __repr__(self) -> str:
        return self.to_text()


def check_report_path(path: StrPath) -> str:
    """Returns the extension of a file that :meth:`Report.save` can write."""
    return check_suffix(path, "a report", ".json", ".csv", ".md", ".tex")


def _json(value: object, indent: int | None = None) -> str:
    def plain(other: object) -> object:
        return str(other) if (values := to_list(other)) is other else values

    return json.dumps(value, indent=indent, ensure_ascii=False, default=plain)
