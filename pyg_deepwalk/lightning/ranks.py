"""Setting up each rank's part of the model."""

import os
from dataclasses import asdict
from typing import Any

import torch.distributed as dist
from lightning.pytorch import Trainer

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.nn.sharded import ShardedDeepWalk, check_agreement

# Ranks that differed in these would wait for each other in different places.
_LOOP_OPTIONS = (
    "max_steps",
    "limit_train_batches",
    "limit_val_batches",
    "val_check_interval",
    "check_val_every_n_epoch",
)


def new_model(graph: Graph, settings: Settings, ranks: int) -> DeepWalk:
    if ranks == 1:
        return DeepWalk(graph, **asdict(settings))
    given = {"seed_everything": os.environ.get("PL_GLOBAL_SEED")} if settings.seed is None else {}
    check_agreement(graph, **asdict(settings), **given)
    model = ShardedDeepWalk(graph, **asdict(settings))
    seed: list[Any] = [model.seed]  # Where none was given, each rank drew its own.
    dist.broadcast_object_list(seed)
    if seed[0] != model.seed:
        model.reset_parameters(seed[0])
    return model


def check_start(model: DeepWalk, trainer: Trainer, **run: Any) -> None:
    """Refuses ranks that are not about to take the same steps, as after different checkpoints."""
    if model.shard is not None:
        progress = {name: getattr(trainer, name) for name in _LOOP_OPTIONS}
        progress["epochs_trained"] = model.epochs_trained
        check_agreement(model.graph, **asdict(model.settings), **progress, **run)
