"""Writing vectors with their ids. The extension selects the format."""

import json
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import atomic_path
from pyg_deepwalk.io.vectors import arrays, tables, word2vec
from pyg_deepwalk.io.vectors.common import Contents

#: For each extension, two functions. The first prepares the ids, and refuses those that the format
#: cannot hold. The second takes a path, the prepared ids and the contents.
FORMATS: dict[str, tuple[Callable[[Sequence[Hashable]], Any], Callable[..., None]]] = {
    ".csv": (tables.prepare_csv, tables.write_csv),
    ".parquet": (tables.prepare_parquet, tables.write_parquet),
    ".npz": (arrays.prepare_npz, arrays.write_npz),
    ".npy": (arrays.prepare_npy, arrays.write_npy),
    **dict.fromkeys(word2vec.TEXT_SUFFIXES, (word2vec.prepare, word2vec.write_text)),
    ".bin": (word2vec.prepare, word2vec.write_binary),
}
#: Of saved models and checkpoints, whose own module loads torch.
MODEL_SUFFIXES = (".pt", ".ckpt")


def write_vectors(path: StrPath, contents: Contents) -> None:
    """Writes float32 vectors atomically. Equal contents give equal bytes."""
    prepared = check_format(path, contents.ids)
    try:
        json.dumps(contents.metadata, sort_keys=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"metadata must hold only what JSON can: {error}.") from error
    with atomic_path(path) as scratch, progress(f"Writing {path}"):
        FORMATS[Path(path).suffix.lower()][1](scratch, prepared, contents)


def check_format(path: StrPath, ids: Sequence[Hashable] = ()) -> Any:
    """Returns the ids as the format of ``path`` stores them, or refuses the format or the ids."""
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        known = ", ".join(FORMATS)
        raise InputError(f"{path}: the extension picks the format. Use one of {known}.")
    try:
        return FORMATS[suffix][0](ids)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
