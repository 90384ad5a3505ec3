"""A model's final vectors, and the record of how they were made."""

from dataclasses import asdict
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.embedder.state import ModelView, Sharpened
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.embeddings.sharpening import Affine, sharpen
from pyg_deepwalk.walks.walker import damped


def final_vectors(model: ModelView, whitening: Affine | None) -> Sharpened:
    """Applies a model's post-processing to its trained rows, with a given or a new whitening."""
    features = None if model.features is None else model.features.values
    graph = damped(model.model.graph, model.model.settings)
    final = Sharpened(*sharpen(model.rows(), features, graph, model.sharpening, whitening))
    if model.features is not None:
        model.features.place_unlinked(final.vectors)
    return final


def check_same_reduction(old: Sharpening, new: Sharpening) -> None:
    """Refuses a change of the options by which a model's features were reduced."""
    for option in ("feature_dim", "feature_columns"):
        if getattr(new, option) != getattr(old, option):
            raise InputError(
                f"{option} cannot change, because the model keeps only the reduced "
                "features. Embed again with the new value."
            )


def metadata_of(model: ModelView, graph: str | None) -> dict[str, Any]:
    """Returns how a model's vectors were made. ``graph`` replaces the graph's fingerprint."""
    module, history = model.model, model.history
    metadata = {
        "method": " + ".join([module.settings.method, *model.steps]),
        "settings": asdict(module.settings),
        "epochs": module.epochs_trained,
        # After a removal the fingerprint must match no graph, or held-out edges could leak.
        "graph": graph or module.graph.fingerprint + "+removed" * history.removed,
    }
    if model.steps:
        metadata["sharpening"] = asdict(model.sharpening)
    if model.features is not None:
        metadata["features"] = model.features.record()
    if history.init is not None:
        metadata["init"] = history.init
    if model.schema.kinds or model.schema.half_life:
        metadata["centre"] = True  # For most_similar.
    if history.updates:
        metadata["updates"] = history.updates
    return metadata
