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
LABELLED = ("facebook", "chameleon", "crocodile", "squirrel", "blogcatalog", "github")
FAST = yaml.safe_load((HERE.parent / "lightning_configs/fast.yaml").read_text())["model"]
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}
SHAPES = [
    ("crocodile", {}),
    ("squirrel", {}),
    ("crocodile", {"walk_length": 10}),
    ("squirrel", {"walk_length": 80}),
    ("facebook", {"window_size": 2}),
    ("crocodile", {"window_size": 2}),
    ("facebook", {"walk_length": 10, "window_size": 2}),
    ("facebook", {"embedding_dim": 32}),
    ("squirrel", {"embedding_dim": 512}),
]


def ours(options, walker="native", **more):
    return "ours", options | {"walker": walker, **more}


def verdict(own, peer):
    return "yes" if own.equals(peer) else "**no**"


def against(own, peer):
    return f"{peer.seconds / own.seconds:.1f}, {verdict(own, peer)}"


def headline():
    entries = {
        "Ours, built-in walker": ours(WALKS),
        "Ours, torch-cluster": ours(WALKS, "torch_cluster"),
        "Ours, built-in walker, 1 thread": ours(WALKS, threads=1),
        "Ours, built-in walker, AVX2 alone": ours(WALKS, variables=AVX2),
        "gensim": ("gensim", WALKS),
        "GRAPE": ("grape", WALKS),
    }
    results = {name: contest(load_dataset(name), entries, 3, 3) for name in RACED}
    lines = []
    for name, found in results.items():
        for label, own in found.items():
            cells = [name, label, f"{own.seconds:.2f}", own.spread, f"{own.megabytes:,.0f}"]
            ratios = [
                against(own, found[peer])
                if label.startswith("Ours") and "thread" not in label
                else ""
                for peer in ("gensim", "GRAPE")
            ]
            lines.append([*cells, own.quality, *ratios])
    head = ["Graph", "", "Seconds", "Range", "Peak MB", "F1"]
    return page.table([*head, "Times gensim, equal", "Times GRAPE, equal"], lines)


def catch_up():
    """On BlogCatalog gensim scores a little higher, so this prices its score in further walks."""
    entries = {f"Ours, {n} walks": ours(WALKS, walks_per_node=n) for n in (10, 11, 12)}
    results = contest(load_dataset("blogcatalog"), entries | {"gensim": ("gensim", WALKS)}, 3, 3)
    peer = results.pop("gensim")
    lines = [
        [label, f"{own.seconds:.2f}", own.spread, own.quality, against(own, peer)]
        for label, own in results.items()
    ]
    lines.append(["gensim, 10 walks", f"{peer.seconds:.2f}", peer.spread, peer.quality, ""])
    return page.table(["", "Seconds", "Range", "F1", "Times gensim, equal"], lines)


def against_gensim(cases, rounds):
    lines = []
    for name, label, options in cases:
        data = load_dataset(name)
        own, peer = contest(
            data, {0: ours(options), 1: ("gensim", options)}, *rounds(name)
        ).values()
        times = (f"{x:.2f}" for x in (own.seconds, peer.seconds))
        ratio = f"{peer.seconds / own.seconds:.1f}"
        lines.append([label, *times, ratio, own.quality, peer.quality, verdict(own, peer)])
    head = ["", "Our seconds", "gensim's", "Ratio", "Our F1", "gensim's", "Equal"]
    return page.table(head, lines)


def defaults():
    """The scores of the two smallest graphs move by a point from seed to seed."""
    cases = [(name, name, WALKS | {"window_size": 5}) for name in LABELLED]
    return against_gensim(
        cases, lambda name: (5, 5) if name in ("chameleon", "squirrel") else (3, 1)
    )


def shapes():
    cases = [
        (name, ", ".join([name, *(f"`{k}={v}`" for k, v in change.items())]), WALKS | change)
        for name, change in SHAPES
    ]
    return against_gensim(cases, lambda name: (3, 3 if name == "squirrel" else 1))


def fast():
    cleora = {"embedding_dim": 128, "iterations": 40}
    entries = {
        "The fast recipe": ours(FAST),
        "The same with no Skip-Gram step": ("ours", FAST | {"untrained": True}),
        "The same with no sharpening": ours(FAST, smooth=0, whiten=False),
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
    """Each model gets the best of a few learning rates."""
    data, lines = load_dataset("facebook"), []
    entries = (
        ("ours", "DeepWalk", 10, (0.01, 0.03)),
        ("node2vec", "Node2Vec", 30, (0.01, 0.03, 0.1)),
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
        "pyg-deepwalk, fast recipe": [ours(FAST)],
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
    return "![Quality against training time on Facebook](images/race.png)"


if __name__ == "__main__":
    sections = [headline, catch_up, curves, defaults, shapes, fast, own_loop]
    page.main("performance.md", sections, __doc__)
