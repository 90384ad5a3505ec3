"""DeepWalk in Lightning: the module, the data, checkpoints and the command line."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.lightning.data import GraphDataModule as GraphDataModule
    from pyg_deepwalk.lightning.module import LitDeepWalk as LitDeepWalk
    from pyg_deepwalk.lightning.strategy import SplitColumns as SplitColumns

# Names load on first use, so that a command's --help can list the options without Lightning.
_HOMES = {"GraphDataModule": "data", "LitDeepWalk": "module", "SplitColumns": "strategy"}
__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)
