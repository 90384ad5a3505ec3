"""LightningCLI, set up so that training needs only a graph, and scoring only a checkpoint."""

import json
import logging
from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any

from jsonargparse import get_loader
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI, SaveConfigCallback
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.state import check_targets
from pyg_deepwalk.io.checkpoint import read_checkpoint
from pyg_deepwalk.io.output import check_outputs, exit_on_sigterm
from pyg_deepwalk.lightning import checkpoints
from pyg_deepwalk.lightning.checkpoints import LatestCheckpoint, SafeCheckpointIO
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.datasets import check_stored, dataset_spec
from pyg_deepwalk.lightning.module import LitDeepWalk
from pyg_deepwalk.lightning.options import add_endings, take_plain_data
from pyg_deepwalk.lightning.strategy import choose_strategy

logger = logging.getLogger(__name__)
# It precedes each --data.graph, because jsonargparse fails to replace a mapping with init_args.
_NO_GRAPH = "--data.graph=null"
_TRAINER_DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "enable_model_summary": False,
    "log_every_n_steps": 1,
    "num_sanity_val_steps": 0,
}


class DeepWalkCLI(LightningCLI):
    """``fit``, ``validate``, ``test`` and ``predict``."""

    model: LitDeepWalk
    datamodule: GraphDataModule

    def __init__(self, args: list[str], parser_class: type[LightningArgumentParser]) -> None:
        self._command, self._files = args[0], SafeCheckpointIO()
        self._stored_data: dict[str, Any] = {}
        super().__init__(
            LitDeepWalk,
            GraphDataModule,
            args=args,
            parser_class=parser_class,
            parser_kwargs={"prog": "pyg-deepwalk"},
            trainer_defaults=_TRAINER_DEFAULTS,
            save_config_kwargs={"overwrite": True},
            seed_everything_default=0,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Only the command that is running, because each one's parser is slow to build."""
        return {self._command: super().subcommands()[self._command]}

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        self._command_parser = parser
        parser.add_lightning_class_args(LatestCheckpoint, "checkpoint")
        add_endings(parser)
        take_plain_data(parser)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        """A checkpoint's arguments become the defaults, and those given are checked."""
        args, flags = _take_dataset_flags(args)
        later = [word for word in args if flags and word.startswith("--print_config")]
        args = [word for word in args if word not in later]
        self.config = parser.parse_args(args)
        graph = self._options.data.graph
        self._graph_is_given = graph is not None or "class_path" in flags
        if (path := self._options.ckpt_path) is not None:
            self._parse_with_checkpoint(parser, args, path)
        elif self._command != "fit":
            raise InputError(f"{self._command} needs trained vectors. Give --ckpt_path.")
        if flags:
            graph = _with_flags(graph if self._graph_is_given else self._options.data.graph, flags)
            self.config = parser.parse_args([*args, _NO_GRAPH, f"--data.graph={graph}", *later])

    def _parse_with_checkpoint(self, parser: LightningArgumentParser, args: Any, path: Any) -> None:
        checkpoint = read_checkpoint(path)
        self._files = SafeCheckpointIO({str(path): checkpoint})
        self._stored_data = checkpoints.run_of(checkpoint)["data"]
        model = checkpoints.options_of(checkpoint)
        data = {} if self._command == "predict" else dict(self._stored_data)
        for key, part in (("model", model), ("data.label", data.pop("label", {})), ("data", data)):
            self._command_parser.set_defaults({f"{key}.{k}": v for k, v in part.items()})
        self.config = parser.parse_args(args)
        if self._command != "fit":  # The module itself checks a resume.
            checkpoints.check_same_options(model, self._options.model.as_dict())

    def _parse_ckpt_path(self) -> None:
        """Does nothing. Lightning would let the checkpoint silently override the model's flags."""

    def after_instantiate_classes(self) -> None:
        """A new run takes the command's seed as its own, and so gives the vectors of ``embed``."""
        if not self._graph_is_given and (spec := dataset_spec(self.datamodule.source)):
            check_stored(spec)
        seed, settings = self._options.seed_everything, self.model.settings
        if settings.seed is None and seed is not False and self._options.ckpt_path is None:
            self.model = LitDeepWalk(**{**self.model.hparams, "seed": seed})

    def instantiate_trainer(self, **kwargs: Any) -> Any:
        given = self._options.trainer
        kwargs |= choose_strategy(given.strategy, given.devices, given.num_nodes)
        if given.max_epochs is None:
            kwargs["max_epochs"] = -1  # The module sets it, once it has seen the data.
        if given.logger in (None, True):
            kwargs["logger"] = CSVLogger(expanduser(given.default_root_dir or "."))  # noqa: PTH111  It may be a URL.
        if given.enable_checkpointing is False:
            self._command_parser.callback_keys.remove("checkpoint")
        try:
            trainer = super().instantiate_trainer(**kwargs)
        except (ImportError, RuntimeError, ValueError) as error:
            raise InputError(f"trainer: {' '.join(str(error).split())}") from error
        self._files.install(trainer)
        if not isinstance(trainer.logger, CSVLogger | TensorBoardLogger):
            # The run has no folder of its own, so its config.yaml could replace the user's.
            others = [c for c in trainer.callbacks if not isinstance(c, SaveConfigCallback)]  # type: ignore[attr-defined]
            trainer.callbacks = others  # type: ignore[attr-defined]
        return trainer

    def before_fit(self) -> None:
        options, data = self._options, self.datamodule
        if options.then_test and not data.can_be_scored:
            raise InputError(
                "then_test has nothing to score. Give --data.labels, or --then_test false."
            )
        self._check_output()
        check_targets(options.output, None, data.train_graph.ids)

    def after_fit(self) -> None:
        """Exports and tests the model of the checkpoint whose path it prints."""
        saved = [c for c in self.trainer.checkpoint_callbacks if isinstance(c, ModelCheckpoint)]
        best = [c.best_model_path for c in saved if c.monitor and c.best_model_path]
        last = [c.best_model_path for c in saved if isinstance(c, LatestCheckpoint)]
        if (path := next(iter(best + last), "")) and self.trainer.is_global_zero:
            logger.info("Checkpoint: %s", path)
            if best:  # Rank 0 alone exports and scores, and other machines may lack the file.
                self.model.restore(path)
        if self._options.output is not None:
            self._export()
        if self._options.then_test:
            self.trainer.test(self.model, datamodule=self.datamodule, verbose=False)
        self._print_reports()

    def before_predict(self) -> None:
        if self._options.output is None:
            raise InputError("predict exports the vectors. Name their file with --output.")
        self._check_output()

    def after_predict(self) -> None:
        self._export()

    def _print_reports(self) -> None:
        folder = self.trainer.log_dir  # A call that all ranks must make.
        for report in self.model.reports:
            by_class = [item for item in report.tables.items() if item[0].endswith("/per_class")]
            print(f"\n{replace(report, tables=dict(by_class[-1:])).to_text(details=True)}")
            if folder and self.trainer.logger and not self._options.trainer.fast_dev_run:
                name = f"{report.settings['part']}-{report.title.lower().replace(' ', '-')}.json"
                report.save(Path(folder, name))

    after_validate = after_test = _print_reports

    @property
    def _options(self) -> Any:
        return self.config[self._command]

    def _check_output(self) -> None:
        options = self._options
        check_targets(options.output, None)
        inputs = [options.ckpt_path, *(options.config or ())]
        for name in ("graph", "labels", "features", "init"):
            inputs += [options.data[name], self._stored_data.get(name)]
        check_outputs(options.output, inputs=inputs)

    def _export(self) -> None:
        if self._options.trainer.fast_dev_run:  # A trial must not replace trained vectors.
            logger.info("fast_dev_run does not write %s.", self._options.output)
        elif self.trainer.is_global_zero:
            with exit_on_sigterm():
                self.model.embeddings().save(self._options.output)
            logger.info("Vectors: %s", self._options.output)


def _take_dataset_flags(args: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Separates ``--data.graph.class_path`` and ``--data.graph.init_args.*`` from the rest."""
    rest, flags, words = [], {}, iter(args)
    for word in words:
        if not word.startswith("--data.graph."):
            rest += [_NO_GRAPH, word] if word.partition("=")[0] == "--data.graph" else [word]
            continue
        flag, has_value, value = word.partition("=")
        name = flag.removeprefix("--data.graph.").removeprefix("init_args.")
        try:
            flags[name] = get_loader("yaml")(value if has_value else next(words))
        except Exception as error:  # No word follows, or the loader refuses it.
            raise InputError(f"{flag} needs one value, written as in YAML.") from error
    return rest, flags


def _with_flags(graph: Any, flags: dict[str, Any]) -> str:
    """Returns the dataset as JSON, with the flags applied. Another class starts afresh."""
    spec, args = graph if isinstance(graph, dict) else {"class_path": graph}, dict(flags)
    path = args.pop("class_path", spec.get("class_path"))
    kept = spec.get("init_args") if path == spec.get("class_path") else None
    args = (kept or {}) | (args.pop("init_args", None) or {}) | args
    return json.dumps({"class_path": path, "init_args": args}, default=str)
