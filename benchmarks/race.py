"""Races pyg-deepwalk against its peers, and writes the tables of docs/performance.md.

The peers are installed apart from the project, in the user's cache folder. Node2Vec needs
micromamba on the PATH. Nothing else should run meanwhile.
"""

import page
import yaml
from contest import HERE, WALKS, contest, run
from matplotlib.figure import Figure

from pyg_deepwalk.datasets import load_dataset

RACED = ("facebook", "blogcatalog", "github")
WIKIPEDIA = ("chameleon", "crocodile", "squirrel")
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
WIDE = {"window_size": 10}
SHAPES = [
    ("facebook", WIDE),
    ("blogcatalog", WIDE),
    ("crocodile", WIDE),
    ("squirrel", WIDE),
    ("crocodile", WIDE | {"walk_length": 10}),
    ("squirrel", WIDE | {"walk_length": 80}),
    ("facebook", {"window_size": 2}),
    ("crocodile", {"window_size": 2}),
    ("facebook", {"walk_length": 10, "window_size": 2}),
    ("facebook", WIDE | {"embedding_dim": 32}),
    ("squirrel", WIDE | {"embedding_dim": 512}),
]


def config(name):
    return yaml.safe_load((HERE.parent / f"lightning_configs/{name}.yaml").read_text())["model"]


def ours(options, **more):
    return "ours", options | more


def verdict(own, peer):
    return "yes" if own.equals(peer) else "**no**"


def against(own, peer):
    return f"{peer.seconds / own.seconds:.1f}, {verdict(own, peer)}"


def headline():
    entries = {"Ours": ours(WALKS), "gensim": ("gensim", WALKS), "GRAPE": ("grape", WALKS)}
    variants = {
        "Ours, torch-cluster's walker": ours(WALKS, walker="torch_cluster"),
        "Ours, AVX2 alone": ours(WALKS, variables=AVX2),
        "Ours, 1 thread": ours(WALKS, threads=1),
    }
    lines = []
    for name in (*RACED, *WIKIPEDIA):
        found = contest(load_dataset(name), entries | (variants if name == "facebook" else {}))
        for label, own in found.items():
            cells = [name, label, f"{own.seconds:.2f}", own.spread, f"{own.megabytes:,.0f}"]
            compared = label.startswith("Ours") and "thread" not in label
            ratios = [against(own, found[peer]) if compared else "" for peer in ("gensim", "GRAPE")]
            lines.append([*cells, own.quality, *ratios])
    head = ["Graph", "", "Seconds", "Range", "Peak MB", "F1"]
    return page.table([*head, "Times gensim, equal", "Times GRAPE, equal"], lines)


def against_gensim(cases):
    """gensim gets one seed, or three on squirrel, whose scores move by a point."""
    lines = []
    for name, label, change in cases:
        entries = {0: ours(WALKS | change), 1: ("gensim", WALKS | change)}
        own, peer = contest(load_dataset(name), entries, 3, 3 if name == "squirrel" else 1).values()
        times = (f"{x:.2f}" for x in (own.seconds, peer.seconds))
        ratio = f"{peer.seconds / own.seconds:.1f}"
        lines.append([name, label, *times, ratio, own.quality, peer.quality, verdict(own, peer)])
    head = ["Graph", "Settings", "Our seconds", "gensim's", "Ratio", "Our F1", "gensim's", "Equal"]
    return page.table(head, lines)


def short_walks():
    recipes = {
        "The product recipe": config("product_recipe"),
        "The short recipe": config("short_recipe"),
        "`walk_length=10`": {"walk_length": 10},
    }
    return against_gensim(
        (name, *recipe) for name in ("facebook", "github") for recipe in recipes.items()
    )


def shapes():
    return against_gensim(
        (name, ", ".join(f"`{k}={v}`" for k, v in change.items()), change)
        for name, change in SHAPES
    )


def fast():
    cleora, recipe = {"embedding_dim": 128, "iterations": 40}, config("fast")
    entries = {
        "The fast recipe": ours(recipe),
        "The same with no Skip-Gram step": ours(recipe, untrained=True),
        "The same with no sharpening": ours(recipe, smooth=0, whiten=False),
        "Cleora, 40 iterations": ("cleora", cleora),
        "Cleora, 10 iterations": ("cleora", cleora | {"iterations": 10}),
        "Cleora, 4 iterations": ("cleora", cleora | {"iterations": 4}),
    }
    lines = [
        [name, label, f"{result.seconds:.2f}", f"{result.megabytes:,.0f}", result.quality]
        for name in RACED[:2]
        for label, result in contest(load_dataset(name), entries, 2, 2).items()
    ]
    return page.table(["Graph", "", "Seconds", "Peak MB", "F1"], lines)


def own_loop():
    """Node2Vec gets the best of the learning rates 0.01, 0.03 and 0.1."""
    data, lines = load_dataset("facebook"), []
    entries = (
        ("ours", "DeepWalk", 10, (0.01, 0.03)),
        ("node2vec", "Node2Vec", 30, (0.03,)),
    )
    for name, model, steps, rates in entries:
        for lr in rates:
            job = {"model": model, "lr": lr, "steps_between_scores": steps}
            result = run(name, data, script="loop", target=0.85, patience=120, **job)
            seconds = f"{'' if result['f1'] >= 0.85 else 'over '}{result['seconds']:.1f}"
            lines.append([f"`{model}`", lr, seconds, f"{100 * result['f1']:.1f}"])
    return page.table(["", "Learning rate", "Seconds to F1 85", "F1 reached"], lines)


def curves():
    """Quality against time on Facebook, as the amount of training grows."""
    data = load_dataset("facebook")
    walks = [WALKS | {"walks_per_node": count} for count in (1, 2, 5, 10)]
    series = {
        "pyg-deepwalk": [ours(options) for options in walks],
        "pyg-deepwalk, fast recipe": [ours(config("fast"))],
        "gensim": [("gensim", options) for options in walks],
        "GRAPE": [("grape", options) for options in walks],
        "Cleora": [("cleora", {"embedding_dim": 128, "iterations": n}) for n in (4, 10, 20, 40)],
    }
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for label, entries in series.items():
        results = contest(data, dict(enumerate(entries)), rounds=1).values()
        style = "*" if len(entries) == 1 else "o-"
        points = [r.seconds for r in results], [r.scores[1] for r in results]
        axes.plot(*points, style, label=label, markersize=14 if len(entries) == 1 else 5)
    axes.set(xscale="log", ylim=(80, 96), title="Facebook page-page network, 2 threads")
    axes.set(xlabel="Training time (seconds)", ylabel="Weighted F1 of an MLP (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(page.DOCS / "images/race.png", dpi=130)
    return "![Quality against training time on Facebook](../../docs/images/race.png)"


if __name__ == "__main__":
    sections = [headline, curves, short_walks, shapes, fast, own_loop]
    page.main("performance.md", sections, __doc__)
