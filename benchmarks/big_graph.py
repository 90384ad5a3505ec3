"""Times a large graph from its file to a Parquet file of vectors, and fills docs/large.md.

    python benchmarks/big_graph.py 5e6 1e8 --interface embed Embedder --dtype float32 bfloat16
    python benchmarks/big_graph.py 2e7 1e9 --dtype bfloat16 --walks 2 --section billion

Node i belongs to community i % 50, and 70% of the edges stay inside one. Degrees follow a power
law. The files lie in the temporary folder, and are deleted afterwards.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import page
import pyarrow as pa
from pyarrow import csv, parquet

COMMUNITIES, INSIDE, BLOCK, SAMPLE = 50, 0.7, 2_000_000, 40_000
PHASES = ("Reading", "Building", "Training", "Exporting")
JOB = Path(__file__).resolve().parent / "peers" / "run_big_graph.py"


def generate(path, nodes, edges):
    rng, size = np.random.default_rng(0), nodes // COMMUNITIES
    place = rng.permutation(size)  # Hubs must not be neighbours in memory.
    schema = pa.schema([("source", pa.int64()), ("target", pa.int64())])
    writer = parquet.ParquetWriter if path.suffix == ".parquet" else csv.CSVWriter
    with writer(path, schema) as file:
        for start in range(0, edges, BLOCK):
            own, other = rng.integers(COMMUNITIES, size=(2, min(BLOCK, edges - start)))
            other = np.where(rng.random(len(own)) < INSIDE, own, other)
            ranks = (rng.random((2, len(own))) ** 3 * size).astype(np.int64)
            file.write_table(pa.table([*(place[ranks] * COMMUNITIES + [own, other])], schema))


def sample(path):
    """Returns the ids and the vectors of some random nodes, read one row group at a time."""
    rng, parts = np.random.default_rng(0), []
    with parquet.ParquetFile(path) as file:
        for number in range(file.num_row_groups):
            rows = file.read_row_group(number)
            parts.append(rows.filter(rng.random(len(rows)) < SAMPLE / file.metadata.num_rows))
    frame = pa.concat_tables(parts).to_pandas()
    return frame.pop("id").to_numpy(np.int64), frame.to_numpy()


def accuracy(ids, vectors):
    """Fits a logistic regression to half of the sample, and tests it on the other half."""
    from sklearn.linear_model import LogisticRegression

    y = ids % COMMUNITIES
    train = np.random.default_rng(1).random(len(y)) < 0.5
    classifier = LogisticRegression(max_iter=1000).fit(vectors[train], y[train])
    return 100 * classifier.score(vectors[~train], y[~train])


def run(label, python, graph, output, *options):
    """Runs one job in a process of its own, and returns its line of the table."""
    done = subprocess.run(
        [python, JOB, graph, output, *options], stdout=subprocess.PIPE, check=True
    )
    phases = json.loads(done.stdout.splitlines()[-1])
    scored = np.load(output).values() if output.suffix == ".npz" else sample(output)
    output.unlink()
    seconds = [f"{phases[name]['seconds']:.1f}" if name in phases else "" for name in PHASES]
    total = sum(phase["seconds"] for phase in phases.values())
    peak = max(phase["peak_gb"] for phase in phases.values())
    return [label, *seconds, f"{total:.0f}", f"{peak:.2f}", f"{accuracy(*scored):.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("nodes", type=float)
    parser.add_argument("edges", type=float)
    parser.add_argument(
        "--file", type=Path, help="the graph's file, which is made if it is missing"
    )
    parser.add_argument(
        "--format", choices=["csv", "parquet"], default="csv", help="without --file"
    )
    parser.add_argument("--dtype", nargs="+", choices=["float32", "bfloat16"], default=["float32"])
    parser.add_argument("--interface", nargs="+", choices=["embed", "Embedder"], default=["embed"])
    parser.add_argument("--walks", default="1", help="walks per node")
    parser.add_argument("--grape", action="store_true", help="also run GRAPE on the CSV file")
    parser.add_argument("--section", choices=["hundred_million", "billion"], help="the one to fill")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), []
        graph = args.file or folder / f"graph.{args.format}"
        if args.grape and graph.suffix != ".csv":
            parser.error("GRAPE needs a CSV file")
        if not graph.exists():
            generate(graph, int(args.nodes), int(args.edges))
        for how, dtype in product(args.interface, args.dtype):
            job = sys.executable, graph, folder / "vectors.parquet", how, args.walks, dtype
            lines.append(run(f"`{how}`, {dtype}", *job))
        if args.grape:
            from contest import python_of

            job = python_of("grape"), graph, folder / "sample.npz", "grape", args.walks
            lines.append(run("GRAPE", *job, str(int(args.nodes)), str(SAMPLE)))
    head = ["Job", *(f"{phase}, s" for phase in PHASES), "Total, s", "Peak, GB", "Accuracy, %"]
    text = f"{args.nodes:,.0f} nodes and {args.edges:,.0f} rows of {graph.suffix[1:].upper()}, "
    text += f"with `walks_per_node={args.walks}`:\n\n{page.table(head, lines)}"
    print(text)
    if args.section:
        page.fill("large.md", args.section, text)


if __name__ == "__main__":
    main()
