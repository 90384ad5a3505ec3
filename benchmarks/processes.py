"""Each command and each Python entry point as a whole process, on a small and a large graph."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import page
from contest import measure

from pyg_deepwalk import cli
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.io.spreadsheet import write_csv

COMMAND = [Path(sys.executable).with_name("pyg-deepwalk")]
# An installed package has its bytecode, so a checkout may write its own.
INSTALLED = {"PYTHONDONTWRITEBYTECODE": ""}
LARGE = 50_000, 500_000

# Both lists run in order, and later lines read what earlier ones wrote.
LABELLED = "--graph edges.csv --labels labels.csv"
COMMANDS = [
    "embed edges.csv --output z.parquet --save_model model.pt",
    "walks edges.csv --walks_per_node 1 --output walks.txt",
    "fit --data.graph edges.csv --data.labels labels.csv --checkpoint.dirpath .",
    "validate --ckpt_path last.ckpt",
    "test --ckpt_path last.ckpt",
    "predict --ckpt_path last.ckpt --output y.parquet",
    f"evaluate z.parquet {LABELLED} --output report.json",
    "compare edges.csv --labels labels.csv --baseline_dim 32 --repeats 1",
    "split edges.csv --output split",
    "links edges.csv",
    f"cluster z.parquet {LABELLED}",
    "sweep edges.csv --labels labels.csv --grid walks_per_node=1,2 --output sweep.json",
    f"plot pca z.parquet {LABELLED} --output map.png",
    f"plot tsne z.parquet {LABELLED} --max_nodes 5000 --output map.png",
    f"plot html z.parquet {LABELLED} --method pca --reports report.json --output map.html",
    "plot confusion report.json --output confusion.png",
    "plot loss lightning_logs/version_0 --output loss.png",
    "infer model.pt new.csv --output new.parquet",
    "update model.pt new.csv --output all.parquet",
    "recommend model.pt n1",
    "score model.pt pairs.csv --output scores.csv",
    "retrieval model.pt --queries queries.parquet --items items.parquet",
    "backtest log.csv --columns customer,product --time time",
    "sweep edges.csv --labels labels.csv",
    "embed edges.csv --output e.parquet --recipe enhanced",
]

DATA = "data = dw.read_graph('edges.csv')"
VECTORS = "z = dw.Embeddings.load('z.parquet')"
LABELS = f"{VECTORS}; import pyg_deepwalk.evaluation as ev; y = dw.read_labels('labels.csv', z.ids)"
LOOP = f"""{DATA}; import itertools, torch
model = dw.DeepWalk(data.edge_index, sparse=True)
optimizer = torch.optim.SparseAdam(model.parameters())
for batch in itertools.islice(model.loader(), 10):
    optimizer.zero_grad(); model.loss(*batch).backward(); optimizer.step()
"""
SCRIPTS = {
    "`embed`, saving the vectors and the model": (
        "dw.embed('edges.csv', output='z.parquet', save_model='model.pt')"
    ),
    "`import torch_geometric` alone, which the next five need": "import torch_geometric",
    "`PagePageDataset`: chameleon, and GitHub's 37,700 nodes": "dw.PagePageDataset(*sys.argv[1:])",
    "`read_graph`": DATA,
    "`read_graph`, `DeepWalk.fit`": f"{DATA}; dw.DeepWalk(data.edge_index).fit()",
    "`read_graph`, 10 steps of `loader()` and `loss()`": LOOP,
    "`read_graph`, `AddDeepWalk`": f"{DATA}; dw.AddDeepWalk()(data)",
    "`Embeddings.load` of Parquet": VECTORS,
    "`Embeddings.load` of a model": "dw.Embeddings.load('model.pt')",
    "`load`, 10 times `most_similar`": f"{VECTORS}; [z.most_similar(i) for i in z.ids[:10]]",
    "`load`, `save` as CSV": f"{VECTORS}; z.save('z.csv')",
    "`Embeddings.load` of that CSV": "dw.Embeddings.load('z.csv')",
    "`load`, `read_labels`, `evaluate`": f"{LABELS}; ev.evaluate(z.vectors, y)",
    "`Embedder.load`": "dw.Embedder.load('model.pt')",
    "`infer`": "dw.infer('model.pt', 'new.csv')",
    "`update`": "dw.update('model.pt', 'new.csv')",
    "`score`": "dw.Embedder.load('model.pt').score('pairs.csv')",
    "`recommend`": "dw.recommend('model.pt', 'n1')",
    "`recommend_all`, the first 2,000 nodes": (
        "list(zip(range(2000), dw.recommend_all('model.pt')))"
    ),
}


def write_files(data, folder):
    graph, once = data.graph, data.graph.row < data.graph.col
    edges = zip(graph.row[once].tolist(), graph.col[once].tolist(), strict=True)
    write_csv(folder / "edges.csv", ["source", "target"], ((f"n{a}", f"n{b}") for a, b in edges))
    labels = ((f"n{i}", f"class {y}") for i, y in enumerate(data.labels.y))
    write_csv(folder / "labels.csv", ["id", "label"], labels)
    new = ((f"new{i // 5}", f"n{i}") for i in range(graph.num_nodes // 20))
    write_csv(folder / "new.csv", ["source", "target"], new)
    rng = np.random.default_rng(0)
    pairs = ((f"n{a}", f"n{b}") for a, b in rng.choice(graph.row, (graph.num_nodes, 2)))
    write_csv(folder / "pairs.csv", ["source", "target"], pairs)
    days = np.datetime64("2024-01-01") + rng.integers(365, size=once.sum())
    log = zip(graph.row[once].tolist(), graph.col[once].tolist(), days.astype(str), strict=True)
    rows = ((f"c{a}", f"p{b}", day) for a, b, day in log)
    write_csv(folder / "log.csv", ["customer", "product", "time"], rows)


def column(data, processes):
    """Runs each process once, in a folder with the graph's files."""
    with tempfile.TemporaryDirectory() as scratch:
        write_files(data, Path(scratch))
        runs = [measure(process, cwd=scratch, **INSTALLED) for process in processes]
    return [f"{run['seconds']:.1f} s, {run['peak_bytes'] / 1e6:,.0f} MB" for run in runs]


def table(names, on_small, on_large, compiling):
    """The processes in ``compiling`` run first, untimed, so that the kernels are cached."""
    small, large = load_dataset("chameleon"), planted_partition(*LARGE)
    column(small, compiling)
    lines = zip(names, column(small, on_small), column(large, on_large), strict=True)
    return page.table(["", *(f"{d.graph.num_nodes:,} nodes" for d in (small, large))], lines)


def commands():
    processes = [[*COMMAND, *line.split()] for line in COMMANDS]
    if missing := set(cli.COMMANDS) - {process[1] for process in processes}:
        raise SystemExit(f"COMMANDS has no line for {', '.join(sorted(missing))}.")
    first_uses = "embed", "compare", "cluster", "update", "recommend", "backtest"
    compiling = [p for p in processes if p[1] in first_uses]
    return table([f"`{line}`" for line in COMMANDS], processes, processes, compiling)


def scripts(dataset):
    root = Path("datasets").resolve()
    load_dataset(dataset, root)  # Any download is not timed.
    start = "import sys, pyg_deepwalk as dw\n"
    return [[sys.executable, "-c", start + code, root, dataset] for code in SCRIPTS.values()]


def entry_points():
    small = scripts("chameleon")
    compiling = [p for p in small if "dw.embed(" in p[2] or "dw.update(" in p[2]]
    return table(SCRIPTS, small, scripts("github"), compiling)
