"""LightningCLI, set up so that training needs only a graph, and scoring only a checkpoint."""

import json
import logging
from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any

from jsonargparse import Namespace, get_loader
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import LambdaCallback, ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.state import check_targets
from pyg_deepwalk.io.output import check_outputs, exit_on_sigterm
from pyg_deepwalk.lightning import checkpoints
from pyg_deepwalk.lightning.callbacks import LatestCheckpoint
from pyg_deepwalk.lightning.data import GraphDataModule
from pyg_deepwalk.lightning.datasets import check_stored, dataset_spec
from pyg_deepwalk.lightning.module import LitDeepWalk
from pyg_deepwalk.lightning.options import add_endings, add_flags
from pyg_deepwalk.lightning.strategy import choose_strategy
from pyg_deepwalk.readers.options import LabelOptions

logger = logging.getLogger(__name__)
# It precedes each --data.graph, because jsonargparse fails to replace a mapping with init_args.
_NO_GRAPH = "--data.graph=null"
_TRAINER_DEFAULTS = {
    "trainer.accelerator": "cpu",
    "trainer.devices": 1,
    "trainer.enable_model_summary": False,
    "trainer.log_every_n_steps": 1,
    "trainer.num_sanity_val_steps": 0,
}
_FOLDER_LOGGERS = CSVLogger, TensorBoardLogger


class DeepWalkCLI(LightningCLI):
    """``fit``, ``validate``, ``test`` and ``predict``."""

    model: LitDeepWalk
    datamodule: GraphDataModule

    def __init__(self, args: list[str], parser_class: type[LightningArgumentParser]) -> None:
        self._command, self._files = args[0], checkpoints.SafeCheckpointIO()
        self._stored_data: dict[str, Any] = {}
        super().__init__(
            args=args,
            parser_class=parser_class,
            parser_kwargs={"prog": "pyg-deepwalk"},
            save_config_kwargs={"overwrite": True},
            seed_everything_default=0,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def subcommands(self) -> dict[str, set[str]]:  # type: ignore[override]
        """Only the command that is running, because each one's parser is slow to build."""
        return {self._command: super().subcommands()[self._command]}

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        """The module and the data get plain flags, from which they are built once."""
        self._command_parser = parser
        parser.add_lightning_class_args(Trainer, "trainer")
        parser.set_defaults(_TRAINER_DEFAULTS)
        parser.add_class_arguments(LatestCheckpoint, "checkpoint")
        add_flags(parser)
        add_endings(parser)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        """The options of a checkpoint become the defaults."""
        args, flags = _take_dataset_flags(args)
        quiet = [word for word in args if not word.startswith("--print_config")]
        given = parser.parse_args(quiet, defaults=False).get(self._command, Namespace())
        model: dict[str, Any] = {"window_size": None}  # Unless it is given, a recipe may set it.
        self._ckpt_path = given.get("ckpt_path")
        if self._ckpt_path is not None:
            checkpoint = self._files.open(self._ckpt_path)
            self._stored_data = checkpoints.run_of(checkpoint)["data"]
            model = checkpoints.options_of(checkpoint)
        elif self._command != "fit" and quiet == args:
            raise InputError(f"{self._command} needs trained vectors. Give --ckpt_path.")
        data = {} if self._command == "predict" else dict(self._stored_data)
        graph = given.get("data.graph")
        self._graph_is_given = graph is not None or "class_path" in flags
        if self._graph_is_given:  # jsonargparse deprecates merging one dataset into another.
            data.pop("graph", None)
        for key, part in (("model", model), ("data.label", data.pop("label", {})), ("data", data)):
            self._command_parser.set_defaults({f"{key}.{k}": v for k, v in part.items()})
        if flags:
            graph = _with_flags(graph if self._graph_is_given else data.get("graph"), flags)
            printing = [word for word in args if word not in quiet]
            args = [*quiet, _NO_GRAPH, f"--data.graph={graph}", *printing]
        self.config = parser.parse_args(args)
        if self._command != "fit":  # The module itself checks a resume.
            wanted = {k: v for k, v in self._options.model.items() if k != "__path__"}
            checkpoints.check_same_options(model, wanted)
        # Until the classes are built, or Lightning would let the checkpoint override the flags.
        self._options.ckpt_path = None

    def instantiate_classes(self) -> None:
        """A new run takes the command's seed as its own, and so gives the vectors of ``embed``."""
        self._options.ckpt_path = self._ckpt_path
        super().instantiate_classes()
        options = self.config_init[self._command]
        model = options.model
        if model.seed is None and options.seed_everything is not False and not options.ckpt_path:
            model.seed = options.seed_everything
        self.model = LitDeepWalk(**model.as_dict())
        label = LabelOptions(**options.data.label.as_dict())
        self.datamodule = GraphDataModule(**options.data.as_dict() | {"label": label})
        if not self._graph_is_given and (spec := dataset_spec(self.datamodule.source)):
            check_stored(spec)

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        built = self.config_init[self._command]
        given, self._latest = built.trainer, built.checkpoint
        kwargs |= choose_strategy(given.strategy, given.devices, given.num_nodes)
        if given.max_epochs is None:
            kwargs["max_epochs"] = -1  # The module sets it, once it has seen the data.
        if given.logger in (None, True):
            kwargs["logger"] = CSVLogger(expanduser(given.default_root_dir or "."))  # noqa: PTH111  It may be a URL.
        elif not isinstance(next(iter(_as_list(given.logger)), None), _FOLDER_LOGGERS):
            self.save_config_callback = None  # With no folder, it could replace the user's config.
        kwargs["callbacks"] = [LambdaCallback(setup=self._check_data), *_as_list(given.callbacks)]
        kwargs["callbacks"] += [self._latest] * (given.enable_checkpointing is not False)
        try:
            trainer = super().instantiate_trainer(**kwargs)
        except (ImportError, RuntimeError, ValueError) as error:
            raise InputError(f"trainer: {' '.join(str(error).split())}") from error
        self._files.install(trainer)
        return trainer

    def before_fit(self) -> None:
        options = self._options
        check_targets(options.output, None)
        inputs = [options.ckpt_path, *(options.config or ())]
        for name in ("graph", "labels", "features", "init"):
            inputs += [options.data[name], self._stored_data.get(name)]
        check_outputs(options.output, inputs=inputs)

    def _check_data(self, trainer: Trainer, module: LitDeepWalk, stage: str) -> None:
        """Runs after ``prepare_data``, before which no rank may load a dataset."""
        if stage != "fit":
            return
        if self._options.then_test and not self.datamodule.can_be_scored:
            raise InputError(
                "then_test has nothing to score. Give --data.labels, or --then_test false."
            )
        check_targets(self._options.output, None, self.datamodule.train_graph.ids)

    def after_fit(self) -> None:
        """Exports and tests the model of the checkpoint whose path it prints."""
        saved = [c for c in self.trainer.checkpoint_callbacks if isinstance(c, ModelCheckpoint)]
        best = [c.best_model_path for c in saved if c.monitor and c.best_model_path]
        if (path := next(iter(best), self._latest.path)) and self.trainer.is_global_zero:
            logger.info("Checkpoint: %s", path)
            if best:  # Rank 0 alone exports and scores, and other machines may lack the file.
                self.model.restore(path)
        if self._options.output is not None:
            self.after_predict()
        if self._options.then_test:
            self.trainer.test(self.model, datamodule=self.datamodule, verbose=False)
        self._print_reports()

    def before_predict(self) -> None:
        if self._options.output is None:
            raise InputError("predict exports the vectors. Name their file with --output.")
        self.before_fit()

    def after_predict(self) -> None:
        if self._options.trainer.fast_dev_run:  # A trial must not replace trained vectors.
            logger.info("fast_dev_run does not write %s.", self._options.output)
        elif self.trainer.is_global_zero:
            with exit_on_sigterm():
                self.model.embeddings().save(self._options.output)
            logger.info("Vectors: %s", self._options.output)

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


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * bool(value)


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
