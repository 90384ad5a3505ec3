"""One HTML file with the scores and a map to explore."""

import logging
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from os import PathLike
from pathlib import PurePath
from typing import Any

import numpy as np
from jinja2 import Template

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath, is_path
from pyg_deepwalk.evaluation.inputs import Vectors, metadata_of
from pyg_deepwalk.evaluation.layout import score_grid
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.io.output import atomic_path, check_outputs, check_suffix
from pyg_deepwalk.plots.colours import colour_nodes
from pyg_deepwalk.plots.curves import share_curves
from pyg_deepwalk.plots.figures import render
from pyg_deepwalk.plots.inputs import as_nodes, as_report
from pyg_deepwalk.plots.matrices import confusion_matrix, confusions_in
from pyg_deepwalk.plots.options import Captions, Projection
from pyg_deepwalk.plots.projection import project, sample
from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)


@takes_options(Projection, Captions)
def html_report(
    vectors: Vectors,
    labels: LabelSource | None,
    path: StrPath,
    *,
    graph: GraphSource | None = None,
    graph_name: str | None = None,
    names: Sequence[str] | None = None,
    reports: Iterable[Report | StrPath] | None = None,
    **options: Any,
) -> None:
    """Writes one page with the scores and a map to zoom and search. It needs no network.

    Args:
        vectors: ``Embeddings``, or an array or a tensor with one row for each node.
        labels: Any that ``evaluate`` takes. By default, those of a dataset that is given by name.
        path: The ``.html`` file to write.
        graph: Any graph source, as for ``embed``. ``Embeddings`` are matched to it by id.
        graph_name: What the page calls the graph. By default, the name of the file or the dataset
            that is given as ``graph``, or else that a report names.
        names: A display name for each node, in the graph's order. By default a dataset's own, or
            else the ids.
        reports: The scores, as ``Report`` objects or their JSON files. By default, any labels are
            scored with logistic regression.
        **options: Those of ``Projection`` and ``Captions``.
    """
    how, text = split_options(options, Projection, Captions)
    given = [reports] if isinstance(reports, Report | str | PathLike) else list(reports or ())
    check_page(path, labels, graph, *given)
    x, nodes = as_nodes(vectors, labels, graph)
    names = nodes.names if names is None else names
    if names is not None and len(names) != len(x):
        raise InputError(f"names has {len(names):,} entries for {len(x):,} nodes.")
    rows, caption = sample(x, how)
    scores = _own_scores(vectors, nodes, how.seed) if reports is None else map(as_report, given)
    sections = [_section(report) for report in scores]
    named = [graph, *(section["report"].settings.get("graph") for section in sections)]
    graph_name = graph_name or next((PurePath(each).name for each in named if is_path(each)), None)
    colouring = colour_nodes(nodes.labels, len(x))
    order = colouring.greys_first(rows)
    points, rows = project(x[rows], how)[order], rows[order]
    data = {
        **_places(points),
        "ids": [str(nodes.graph.ids[row]) for row in rows.tolist()],
        "names": None if names is None else [str(n) for n in np.array(names, object)[rows]],
        "labels": None if nodes.labels is None else _label_texts(nodes.labels, rows),
        "codes": colouring.codes[rows].tolist(),
        "colours": colouring.colours,
    }
    script = "\n".join(_asset(name) for name in ("map.js", "search.js", "tables.js"))
    page = Template(_asset("report.html"), autoescape=True, trim_blocks=True).render(
        title=text.title or f"{metadata_of(vectors).get('method', 'Node')} embeddings",
        graph="Graph: " + (f"{graph_name}, " if graph_name else "") + f"{len(x):,} nodes",
        training=_training(metadata_of(vectors)),
        caption=caption,
        colouring=colouring,
        key_title=colouring.title if text.label is None else text.label,
        entries=colouring.entries(rows),
        sections=sections,
        data=data,
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def check_page(path: StrPath, *sources: object) -> None:
    """Refuses, before any work, a page that cannot be written or would replace an input."""
    check_suffix(path, "a page", ".html")
    check_outputs(path, inputs=sources)


def _training(metadata: dict[str, Any]) -> dict[str, Any]:
    """Returns the settings that the vectors record. Another tool's vectors may record none."""
    settings = {name: metadata.get(name) for name in ("method", "epochs", "updates")}
    for group in ("settings", "sharpening"):
        settings |= metadata[group] if isinstance(metadata.get(group), dict) else {}
    return settings


def _own_scores(vectors: Vectors, nodes: Source, seed: int) -> list[Report]:
    from pyg_deepwalk.evaluation import evaluate

    if nodes.labels is None:
        return []
    try:
        return [evaluate(vectors, graph=nodes, classifiers="logistic", seed=seed)]
    except InputError as error:  # Labels too few to score can still colour a map.
        logger.warning("The page has no scores: %s", error)
        return []


def _section(report: Report) -> dict[str, Any]:
    figures = {
        f"Confusion matrix: {name}": confusion_matrix(report, classifier=name)
        for name in confusions_in(report)
    }
    if any(row.share for row in report.rows):
        figures = {"Scores by the share of labelled nodes": share_curves(report), **figures}
    pictures = {name: b64encode(render(f, ".png")).decode() for name, f in figures.items()}
    return {"report": report, "grid": score_grid(report.rows), "pictures": pictures}


def _places(points: np.ndarray) -> dict[str, list[float]]:
    """Centres the points in a square of side 1."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    x, y = (centred / np.ptp(points, axis=0).max()).round(5).T
    return {"x": x.tolist(), "y": (-y).tolist()}


def _label_texts(labels: Labels, rows: np.ndarray) -> list[str]:
    y, known, names = labels.y[rows], labels.known[rows], np.array(labels.class_names, object)
    if labels.kind == "numeric":
        texts = [f"{value:.7g}" for value in y]
    else:
        texts = [", ".join(names[row]) for row in y] if labels.kind == "multi" else list(names[y])
    return [text if has else "no label" for text, has in zip(texts, known, strict=True)]


def _asset(name: str) -> str:
    return (files("pyg_deepwalk.plots") / "page" / name).read_text(encoding="utf-8")
