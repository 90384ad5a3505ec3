"""One Lightning run on several ranks. Rank 0 reports its time, memory and traffic."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import torch
import torch.distributed as dist
from lightning.pytorch import Callback, Trainer

from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk, SplitColumns

job, result = json.loads(sys.argv[1]), {"reduced_bytes": 0}
all_reduce = dist.all_reduce


def counted(tensor, *args, **kwargs):
    result["reduced_bytes"] += tensor.nbytes
    return all_reduce(tensor, *args, **kwargs)


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


class Meter(Callback):
    def setup(self, trainer, module, stage):
        self.idle = psutil.Process().memory_info().rss

    def on_train_start(self, trainer, module):
        trainer.strategy.barrier()
        result["reduced_bytes"] = 0
        self.start, self.sent = time.perf_counter(), loopback_bytes()

    def on_train_end(self, trainer, module):
        module.model.input_state.cpu()  # Waits for a GPU.
        result["seconds"] = time.perf_counter() - self.start
        result["sent_bytes"] = (loopback_bytes() - self.sent) / job["ranks"]
        result["grown_bytes"] = psutil.Process().memory_info().rss - self.idle
        result["table_bytes"] = sum(table.nbytes for table in module.model.tables)
        result["tokens"] = len(module.model.corpus()) * module.settings.walk_length


def fit(graph, **settings):
    module = LitDeepWalk(seed=0, **settings)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    strategy = SplitColumns(process_group_backend=job["backend"])
    if job["accelerator"] == "cuda":  # All ranks share the first GPU.
        strategy.parallel_devices = [torch.device("cuda", 0)] * job["ranks"]
    trainer = Trainer(
        accelerator=job["accelerator"],
        devices=job["ranks"] if job["accelerator"] == "cpu" else 1,
        strategy=strategy,
        callbacks=[Meter()],
        **quiet,
    )
    trainer.fit(module, datamodule=GraphDataModule(graph))
    return module if trainer.is_global_zero else None


dist.all_reduce = counted
fit(planted_partition(200, 2000).graph, walks_per_node=1)  # Loads the kernels.
data = (
    planted_partition(400_000, 2_000_000) if job["name"] == "large" else load_dataset(job["name"])
)
if (module := fit(data.graph, **job["settings"])) is not None:
    np.save(Path(job["folder"], "z.npy"), module.embeddings().vectors)
    Path(job["folder"], "result.json").write_text(json.dumps(result))
