"""PyG datasets that a config names by ``class_path`` and ``init_args``.

They stay plain data until the graph is needed. The argument parser must not build them, because it
would also import whatever a checkpoint names.
"""

from pkgutil import resolve_name
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import user_path
from pyg_deepwalk.readers.objects import check_one_graph

_PYG = "torch_geometric."


def dataset_spec(graph: object) -> dict[str, Any] | None:
    """Returns the ``class_path`` and ``init_args`` of a graph source that names a dataset class."""
    if isinstance(graph, str) and graph.startswith(_PYG) and not user_path(graph).exists():
        graph = {"class_path": graph}
    if not isinstance(graph, dict):
        return None
    path, args = graph.get("class_path"), graph.get("init_args") or {}
    known = set(graph) <= {"class_path", "init_args"}
    if not (known and isinstance(path, str) and isinstance(args, dict)):
        raise InputError(
            "A dataset in data.graph takes a class_path, such as "
            f"torch_geometric.datasets.Planetoid, and a mapping of init_args, not {graph!r}."
        )
    if isinstance(args.get("root"), str):  # A checkpoint must find it from any folder.
        args = args | {"root": str(user_path(args["root"]).resolve())}
    return {"class_path": path, "init_args": args}


def check_stored(spec: dict[str, Any]) -> None:
    """Refuses a checkpoint's dataset if building it would import anything but a PyG dataset."""
    if not spec["class_path"].startswith(_PYG) or "class_path" in repr(spec["init_args"]):
        raise InputError(
            f"The checkpoint's graph is {spec}, but a checkpoint may name only a dataset of "
            "torch_geometric, with no transform. Give the run's --config or --data.graph again."
        )


def build_dataset(spec: dict[str, Any]) -> Any:
    """Builds a dataset. An argument with a ``class_path`` of its own is a transform."""
    from torch_geometric.data import Dataset
    from torch_geometric.transforms import BaseTransform

    def transform(value: object) -> object:
        if isinstance(value, list):  # As Compose takes them.
            return [transform(item) for item in value]
        if isinstance(value, dict) and "class_path" in value:
            return build(value, BaseTransform)
        return value

    def build(spec: dict[str, Any], base: type) -> Any:
        path, args = spec["class_path"], spec.get("init_args") or {}
        try:
            kind = resolve_name(path)
            if not (isinstance(kind, type) and issubclass(kind, base)):
                raise TypeError(f"it is not a subclass of PyG's {base.__name__}")
            return kind(**{name: transform(value) for name, value in args.items()})
        except InputError:
            raise
        except Exception as error:  # Each dataset has its own errors, such as a bare assert.
            reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            raise InputError(
                f"Cannot build {path}: {reason}. Check its class_path and init_args."
            ) from error

    dataset = build(spec, Dataset)
    check_one_graph(len(dataset), spec["class_path"])
    return dataset
