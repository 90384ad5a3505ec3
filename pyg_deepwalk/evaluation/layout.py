"""Lays a report out as plain text, Markdown or LaTeX."""

import re

import numpy as np
from pandas import DataFrame

from pyg_deepwalk.evaluation.rows import Row

type Grid = list[list[str]]

_PERCENT = re.compile(
    r"(twin_free_)?(accuracy|precision|recall|(micro_|macro_|weighted_)?f1)"
    r"|(new|repeat)_(recall|ndcg|coverage)@\d+"
)
_ACRONYMS = re.compile(r"\b(auc|ap|mrr|ndcg|nmi|ari|r2|mae|rmse|f1)\b")
_MAX_LINES = 100
#: Times and counts. They are shown with no spread, and never in bold.
_DECIMALS = {"seconds": 2, "fit_seconds": 2, "embed_seconds": 2, "clusters": 0, "support": 0}
_SYMBOLS = ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar", "asciigrave")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # After a line's end, they would be its options.
    | {char: f"\\text{name}{{}}" for char, name in zip("\\~^<>|`", _SYMBOLS, strict=True)}
)


def render(texts: list[str], rows: list[Row], tables: dict[str, DataFrame], markdown: bool) -> str:
    """Returns the first text as the title, the scores, the details, and the other texts."""
    literal, table = (_escape, _markdown_table) if markdown else (_one_line, _text_table)
    title, *notes = map(literal, texts)
    blocks = [f"**{title}**" if markdown else title, table(score_grid(rows))]
    for name, frame in tables.items():
        too_long = literal(f"{name} has {len(frame):,} lines, which the JSON report holds.")
        blocks.append(too_long if len(frame) > _MAX_LINES else table(_detail_grid(name, frame)))
    return "\n\n".join([*blocks, "\n".join(f"- {note}" for note in notes)])


def latex(comments: list[str], rows: list[Row], apart: list[Row]) -> str:
    """Returns a booktabs table. The rows ``apart`` compete with no others for the bold type."""
    head, *body = [[_latex_text(cell) for cell in line] for line in score_grid(rows)]
    metrics = _metrics(rows)
    for column, metric in enumerate(metrics, len(head) - len(metrics)):
        for row, line in zip(rows, body, strict=True):
            line[column] = re.sub(r"^-(?=\d)", "$-$", line[column]).replace("+/-", r"$\pm$")
            rivals = [other for other in rows if other.share == row.share and other not in apart]
            if _is_best(row, rivals, metric):
                line[column] = rf"\textbf{{{line[column]}}}"
    top, *lines = [" & ".join(line) + r" \\" for line in (head, *body)]
    if apart:
        lines.insert(rows.index(apart[0]), r"\midrule")
    begin = rf"\begin{{tabular}}{{l{'r' * (len(head) - 1)}}}"
    table = [begin, r"\toprule", top, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*(f"% {_one_line(comment)}" for comment in comments), *table])


def lower_is_better(metric: str) -> bool:
    """Whether a metric is an error or a time."""
    return bool({"mae", "rmse", "seconds"} & set(re.split(r"[\W_]", metric)))


def _is_best(row: Row, rivals: list[Row], metric: str) -> bool:
    """Whether no rival prints a better mean. A row with no rival has nothing to win."""
    means = [other.mean[metric] for other in rivals if np.isfinite(other.mean.get(metric, np.nan))]
    if metric in _DECIMALS or len(means) < 2 or row not in rivals or metric not in row.runs:
        return False
    best = min(means) if lower_is_better(metric) else max(means)
    return _number(metric, row.mean[metric]) == _number(metric, best)


def _latex_text(text: str) -> str:
    return re.sub(r"([-',])(?=\1)", r"\1{}", _one_line(text).translate(_LATEX))  # No ligatures.


def _metrics(rows: list[Row]) -> list[str]:
    """The columns. Where each node has one class, Micro-F1 would only repeat the accuracy."""
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.runs))
    repeats = all(_cell(row, "micro_f1") == _cell(row, "accuracy") for row in rows)
    return [metric for metric in metrics if metric != "micro_f1" or not repeats]


def score_grid(rows: list[Row]) -> Grid:
    metrics = _metrics(rows)
    curve = any(row.share for row in rows)
    grid = [["", *["Labelled"] * curve, *map(heading, metrics)]]
    for row in rows:
        share = [f"{100 * row.share:g}%"] if row.share else []
        grid.append([row.name, *share, *(_cell(row, metric) for metric in metrics)])
    return grid


def _detail_grid(name: str, frame: DataFrame) -> Grid:
    if all(dtype.kind == "i" for dtype in frame.dtypes):  # Counts, under the user's class names.
        head, cells = list(frame.columns), frame.astype(str).to_numpy().tolist()
    else:
        head = [heading(metric) for metric in frame.columns]
        cells = [list(map(_number, frame.columns, line)) for line in frame.to_numpy()]
    return [[name, *head], *([str(i), *line] for i, line in zip(frame.index, cells, strict=True))]


def heading(metric: str) -> str:
    """Returns a metric's name for a reader."""
    text = re.sub(r"(twin|micro|macro)_", lambda word: f"{word[1].capitalize()}-", metric)
    text = _ACRONYMS.sub(lambda word: word[0].upper(), text.replace("_", " "))
    return text[:1].upper() + text[1:] + " %" * (scale_of(metric) > 1)


def scale_of(metric: str) -> int:
    """Returns 100 for a metric that is shown as a percentage, else 1."""
    return 100 if _PERCENT.fullmatch(metric) else 1


def _cell(row: Row, metric: str) -> str:
    if metric not in row.runs:
        return "-"
    mean = _number(metric, row.mean[metric])
    if metric in _DECIMALS or metric not in row.std:
        return mean
    return f"{mean} +/- {_number(metric, row.std[metric])}"


def _number(metric: str, value: float) -> str:
    scale = scale_of(metric)
    return f"{scale * value:.{2 if scale > 1 else _DECIMALS.get(metric, 4)}f}"


def _text_table(grid: Grid) -> str:
    grid = [[_one_line(cell) for cell in line] for line in grid]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in grid
    )


def _markdown_table(grid: Grid) -> str:
    head, *body = [[_escape(cell).replace("+/-", "±") for cell in line] for line in grid]
    rule = ["---", *["---:"] * (len(head) - 1)]
    return "\n".join(f"| {' | '.join(line)} |" for line in [head, rule, *body])


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _escape(text: str) -> str:
    # An underscore inside a word is no markup, and names are easier to read with it left bare.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))
