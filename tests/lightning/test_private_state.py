"""The private parts of Lightning that the package relies on.

If one of these tests fails, Lightning has changed: adapt the code that the test names before you
raise the version bound in pyproject.toml.
"""

from pathlib import Path

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint

from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk
from pyg_deepwalk.lightning.loop import align_progress


def test_the_counters_that_align_progress_sets_still_exist(blocks, tmp_path):
    saver = ModelCheckpoint(tmp_path, every_n_train_steps=1)
    trainer = Trainer(accelerator="cpu", logger=False, callbacks=[saver], max_epochs=-1)
    module = LitDeepWalk(2, embedding_dim=4, walks_per_node=1)
    trainer.fit(module, datamodule=GraphDataModule(blocks.graph))
    assert trainer.current_epoch == 2, "adopt_trainer sets fit_loop.max_epochs"

    def keys(value):
        return {k: keys(v) for k, v in value.items()} if isinstance(value, dict) else None

    checkpoint = torch.load(Path(saver.best_model_path), weights_only=True)
    written = keys(checkpoint["loops"])
    align_progress(checkpoint, 1, 4)
    assert keys(checkpoint["loops"]) == written, "align_progress rewrites the loop's counters"
