"""Labelled graphs: six public ones and two generators. Only ``PagePageDataset`` loads torch."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.datasets.labelled import LabelledGraph as LabelledGraph
    from pyg_deepwalk.datasets.load import NAMES as NAMES
    from pyg_deepwalk.datasets.load import load_dataset as load_dataset
    from pyg_deepwalk.datasets.load import load_features as load_features
    from pyg_deepwalk.datasets.page_page import PagePageDataset as PagePageDataset
    from pyg_deepwalk.datasets.planted import planted_partition as planted_partition

__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)
