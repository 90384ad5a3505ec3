"""The times of a log in an update: which can be believed, and how fast they make rows fade."""

import logging
from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.links.half_life import choose_half_life
from pyg_deepwalk.readers.logs import DAY, EdgeRows, graph_of, show_time
from pyg_deepwalk.readers.schema import EdgeSchema

logger = logging.getLogger(__name__)
# By default a pause may last a month or, in a log with coarse times, ten of its usual steps.
_MAX_GAP_DAYS, _MAX_GAP_STEPS = 31, 10


def refuse_gap(new: EdgeRows, log: EdgeRows, schema: EdgeSchema, max_gap: float | None) -> None:
    """Refuses times that leave a long gap after a model's latest, as a mistyped year does.

    All other rows would fade beside them, and stay so until that date has come.
    """
    if (time := new.time) is None or (latest := schema.latest_time) is None or log.time is None:
        return
    times = np.unique(np.r_[latest, time[time > latest]])
    gaps, limit = np.diff(times) / DAY, max_gap or _MAX_GAP_DAYS
    if max_gap is None and (gaps > limit).any() and len(steps := np.diff(np.unique(log.time))):
        limit = max(limit, _MAX_GAP_STEPS * np.median(steps) / DAY)
    if len(long := np.flatnonzero(gaps > limit)):
        start, days = times[long[0] + 1], np.ceil(gaps[long[0]])
        raise InputError(
            f"The model ends at {show_time(latest)}, and the batch has "
            f"{count(int((time >= start).sum()), 'row')} from {show_time(start)} or later, after "
            f"{days:,.0f} days without any. Correct the dates, which would make all other rows "
            f"fade. If there really was such a pause, give --max_gap {days:.0f}."
        )


def fade_anew(graph: Graph, log: EdgeRows, schema: EdgeSchema) -> tuple[Graph, EdgeSchema]:
    """Chooses the half-life on the log as it is now, and returns its graph and schema with that."""
    days = choose_half_life(log, graph, schema.directed)
    if days == schema.half_life:
        return graph, schema
    logger.info(
        "The latest rows now favour %s.", f"a half-life of {days:g} days" if days else "no decay"
    )
    schema = replace(schema, half_life=days)
    return graph_of(log, graph.ids, schema).with_types(graph.node_type, graph.type_names), schema
