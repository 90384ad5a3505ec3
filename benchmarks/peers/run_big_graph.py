"""One job of ``big_graph.py``. Its last line has each phase's time, and the peak memory so far."""

import json
import resource
import sys
import time

graph, output, interface, walks, *options = sys.argv[1:]
phases, clock = {}, []


def mark(phase=None):
    """Ends a phase, and starts the next."""
    now = time.perf_counter(), time.process_time()
    if phase is not None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        phases[phase] = {"seconds": now[0] - clock[0], "cpu": now[1] - clock[1], "peak_gb": peak}
        shown = ", ".join(f"{name} {value:.2f}" for name, value in phases[phase].items())
        print(f"{interface}, {phase}: {shown}", file=sys.stderr, flush=True)
    clock[:] = now


def marking(function, phase):
    def call(*args, **kwargs):
        result = function(*args, **kwargs)
        mark(phase)
        return result

    return call


def ours(dtype):
    from pyg_deepwalk.cli import main
    from pyg_deepwalk.embedder import job

    job.load_training_source = marking(job.load_training_source, "Reading")
    job.Embedder.build = marking(job.Embedder.build, "Building")
    job.Embedder.fit = marking(job.Embedder.fit, "Training")
    mark()
    if interface == "embed":
        main(
            ["embed", graph, f"--output={output}", f"--walks_per_node={walks}", f"--dtype={dtype}"]
        )
    else:
        model = job.Embedder.of(graph, walks_per_node=int(walks), dtype=dtype, seed=0).fit()
        model.embeddings().save(output)
    mark("Exporting")


def grape(nodes, sample):
    import ensmallen
    import numpy as np

    mark()
    read = ensmallen.Graph.from_csv(
        edge_path=graph,
        directed=False,
        edge_list_separator=",",
        edge_list_header=True,
        sources_column_number=0,
        destinations_column_number=1,
        edge_list_numeric_node_ids=True,
        number_of_nodes=int(nodes),  # Without these two hints, it reads three times as slowly.
        load_edge_list_in_parallel=True,
        verbose=False,
    )
    mark("Reading")
    model = ensmallen.models.SkipGram(
        embedding_size=128,
        epochs=1,
        walk_length=40,
        iterations=int(walks),
        window_size=5,
        number_of_negative_samples=5,
        learning_rate=0.025,
        random_state=1,
        verbose=False,
    )
    vectors = model.fit_transform(read)[0]
    mark("Training")
    rows = np.random.default_rng(0).permutation(len(vectors))[: int(sample)]
    np.savez(output, [int(read.get_node_name_from_node_id(row)) for row in rows], vectors[rows])


(grape if interface == "grape" else ours)(*options)
print(json.dumps(phases))
