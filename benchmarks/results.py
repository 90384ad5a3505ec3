"""Runs the commands of docs/results.md, and writes their tables and pictures into that page.

    python benchmarks/results.py                 # every section
    python benchmarks/results.py links sweep     # or some

A section fills the page, or benchmarks/results/results.md, between ``<!-- NAME -->`` and
``<!-- end -->``.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import contest
import numpy as np
from accuracy import FIVE, baselines, enhanced, link_means, link_precision, prone, search_choices
from contest import WALKS
from page import DOCS, SECONDARY, main, table

from pyg_deepwalk import embed
from pyg_deepwalk.datasets import load_dataset
from pyg_deepwalk.evaluation import compare

SHARES = (0.1, 0.5, 0.9)
# Perozzi, Al-Rfou and Skiena (2014), Table 2: micro-F1 and then macro-F1 at each share.
PAPER = {
    "DeepWalk": (36.00, 41.00, 42.00, 21.30, 27.30, 28.90),
    "SpectralClustering": (31.06, 39.97, 42.62, 19.14, 28.31, 31.78),
    "Modularity": (27.35, 34.09, 38.18, 17.36, 22.65, 24.97),
    "EdgeCluster": (27.94, 34.12, 36.29, 16.16, 23.00, 24.92),
    "wvRN": (19.51, 30.37, 34.28, 6.25, 15.86, 19.57),
    "Majority": (16.51, 16.91, 17.26, 2.52, 2.58, 2.62),
}
PROTOCOL = "--shares 0.1 0.5 0.9 --repeats 10"
EMBED = "embed facebook --output facebook.parquet"


def run(*commands):
    """Runs commands, and returns them as a Markdown block."""
    for command in commands:
        subprocess.run([sys.executable, "-m", "pyg_deepwalk", *command.split()], check=True)
    return "\n".join(["```bash", *(f"pyg-deepwalk {command}" for command in commands), "```"])


def rows_of(path):
    return json.loads(Path(path).read_text())["rows"]


def report(command, *before):
    """A command, with the table and the notes that it writes."""
    block = run(*before, f"{command} --output table.md")
    _, scores, *_, notes = Path("table.md").read_text(encoding="utf-8").strip().split("\n\n")
    notes = "\n".join(line for line in notes.splitlines() if not line.startswith("- Settings"))
    return "\n\n".join(filter(None, [block, scores, notes]))


def beside_the_paper(options):
    block = run(f"compare blogcatalog {options} {PROTOCOL} --output table.json")
    means = {(row["name"], row["share"]): row["mean"] for row in rows_of("table.json")}
    columns = [(metric, share) for metric in ("micro", "macro") for share in SHARES]
    lines = []
    for name in dict.fromkeys(name for name, _ in means):
        ours = (100 * means[name, share][f"{metric}_f1"] for metric, share in columns)
        lines.append([name, *map("{:.2f} ({:.2f})".format, ours, PAPER[name])])
    return f"{block}\n\n" + table(["", *(f"{m.title()}-F1 {s:.0%}" for m, s in columns)], lines)


def blogcatalog():
    theirs = f"--baselines {' '.join(FIVE)} --baseline_dim 500"
    return beside_the_paper(f"--walks_per_node 80 --window_size 10 {theirs}")


def edgecluster():
    return beside_the_paper("--train false --baselines EdgeCluster --baseline_dim 5000")


def links():
    return report("links facebook")


def classifiers():
    return report("evaluate facebook.parquet --graph facebook --classifiers all", EMBED)


def tsne():
    block = run(EMBED, "plot tsne facebook.parquet --graph facebook --before --output tsne.png")
    shutil.copyfile("tsne.png", DOCS / "images/tsne.png")
    return f"{block}\n\n![t-SNE of Facebook before and after training](images/tsne.png)"


def shuffled():
    data = load_dataset("facebook")
    y = np.random.default_rng(0).permutation(data.labels.y)
    scores = compare(data.graph, y, embed(data.graph, seed=0), baselines="Majority").scores
    lines = [[name, f"{100 * scores[f'{name}/accuracy']:.2f}"] for name in ("DeepWalk", "Majority")]
    return table(["Facebook, shuffled labels", "Accuracy %"], lines)


def sweep():
    start = time.perf_counter()
    block = run(
        "sweep facebook --grid walks_per_node=5,10,20,40 walk_length=5,10,20,40 --output sweep.json"
    )
    whole, (*cells, test) = time.perf_counter() - start, rows_of("sweep.json")
    best = max(cells, key=lambda row: row["mean"]["micro_f1"])
    largest = WALKS | {"walks_per_node": 40}
    peer = contest.run("gensim", load_dataset("facebook"), **largest)
    seconds = {
        "gensim, the largest cell alone, on ready walks": peer["seconds"],
        "Walking and training all 16 cells": sum(row["mean"]["embed_seconds"] for row in cells),
        "The whole command, with start-up, scoring and heatmaps": whole,
    }
    for picture in ("sweep.score.png", "sweep.seconds.png"):
        shutil.copyfile(picture, SECONDARY / picture)
    return "\n\n".join(
        [
            block,
            "![Validation score](sweep.score.png)\n![Training time](sweep.seconds.png)",
            f"The winner is `{best['name']}`, with a test micro-F1 of "
            f"{100 * test['mean']['micro_f1']:.2f}.",
            table(["", "Seconds"], [[what, f"{value:.1f}"] for what, value in seconds.items()]),
        ]
    )


SECTIONS = (
    blogcatalog,
    edgecluster,
    baselines,
    enhanced,
    prone,
    search_choices,
    link_means,
    link_precision,
    links,
    classifiers,
    tsne,
    shuffled,
    sweep,
)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("datasets").symlink_to(DOCS.parent / "datasets")
        main("results.md", SECTIONS, __doc__)
