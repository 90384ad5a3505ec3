"""DeepWalk in Lightning: the module, the data, checkpoints and the command line."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.lightning.data import GraphDataModule as GraphDataModule
    from pyg_deepwalk.lightning.module import LitDeepWalk as LitDeepWalk
    from pyg_deepwalk.lightning.strategy import SplitColumns as SplitColumns

__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)
