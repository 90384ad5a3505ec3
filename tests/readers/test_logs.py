import json
import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import InputError, read_graph
from pyg_deepwalk.datasets.copurchase import write_copurchase
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers import EdgeSchema, ReadOptions, load_graph
from pyg_deepwalk.readers.logs import age_graph
from pyg_deepwalk.readers.source import load_batch

LOG = """InvoiceNo,StockCode,Quantity,InvoiceDate,CustomerID
1,7,6,2024-01-01,7.0
2,8,1,2024-01-11,
3,7,2,2024-01-11,7.0
C4,7,-2,2024-01-12,7.0
5,8,1,2024-01-21,9.0
6,9,1,2024-01-21,NULL
"""
HOW = {"columns": ["CustomerID", "StockCode"], "time": "InvoiceDate", "half_life": 10}
EDGES = {("CustomerID:7", "StockCode:7"): 0.75, ("CustomerID:9", "StockCode:8"): 1}


def test_a_raw_log_as_a_file_a_frame_and_parquet(write, edges, tmp_path):
    frame = pd.read_csv(path := write(LOG), parse_dates=["InvoiceDate"])
    frame.to_parquet(tmp_path / "log.parquet")
    for source in (path, frame, pd.read_csv(path, dtype=str), tmp_path / "log.parquet"):
        assert edges(source, **HOW) == EDGES
    data = load_batch(path, ReadOptions(**HOW), None, ())
    assert "2 rows without an id skipped; 1 return" in data.schema.summary
    assert data.rows.weight.tolist() == [1, 1, 1]
    assert list(edges(path, **HOW, weight="Quantity").values()) == [2.5, 1]
    assert set(edges(path, columns=HOW["columns"], bipartite=True)) == set(EDGES)


def test_ids_get_no_prefix_unless_a_time_or_bipartite_is_given(write, edges):
    path = write("buyer,sku,quantity\nc1,p1,2\nc2,p1,1\n")
    assert set(edges(path, columns=["buyer", "sku"])) == {("c1", "p1"), ("c2", "p1")}


def test_an_aged_graph_and_a_later_batch_add_up_to_the_whole_log(write, edges):
    header, *lines = LOG.splitlines(keepends=True)
    graph, first = load_graph(write("".join([header, *lines[:4]])), ReadOptions(**HOW))
    first = EdgeSchema(**json.loads(json.dumps(asdict(first))))
    batch, later = load_graph(write("".join([header, *lines[4:]])), like=first)
    assert age_graph(graph, first, later).weight.tolist() == [0.75, 0.75]
    assert (batch.ids, batch.weight.tolist()) == (["CustomerID:9", "StockCode:8"], [1, 1])
    assert list(edges(write(header + lines[0]), like=later).values()) == [0.25]


def test_an_old_edge_stays_an_edge(write, edges):
    assert min(edges(write(LOG), **HOW | {"half_life": 1e-4}).values()) > 0
    assert list(edges(write(LOG), **HOW | {"half_life": math.inf}).values()) == [2, 1]


def times(write, cells, like=None, **options):
    text = "from\tto\tat\n" + "".join(f"a\tb\t{cell}\n" for cell in cells)
    return load_batch(write(text), ReadOptions(time="at", **options), like and like.schema, ())


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %H:%M", "%Y%m%d%H%M%S"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%m-%d-%y, %H:%M"),
        *("%d %b %Y %H:%M", "%B %d, %Y %I:%M %p", "%d-%b-%y %H:%M", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%Y-%m-%d %H:%M%z", "%Y-%m-%d %H:%M UTC%z", 1, 1000, 10**9, "spreadsheet"),
    ],
)
def test_dates_as_people_write_them(write, pattern):
    expected = [1706797800, 1708441200]  # 1 February 2024 at 14:30, and 20 February at 15:00.
    dates = pd.to_datetime(expected, unit="s", utc=True)
    if pattern == "spreadsheet":
        cells = ["45323.604166667", "45342.625"]
    elif isinstance(pattern, int):
        cells = [second * pattern for second in expected]
    else:
        cells = (dates.tz_convert("+02:00") if "%z" in pattern else dates).strftime(pattern)
    assert times(write, cells).rows.time.tolist() == expected


def test_an_ambiguous_date_is_settled_by_the_option_or_the_earlier_log(write):
    with pytest.raises(InputError, match=r"line 2.*--time_format day-first or"):
        times(write, ["01/02/2024"])
    february, january = 1706745600, 1704153600
    assert times(write, ["01/02/2024"], time_format="day-first").schema.latest_time == february
    assert times(write, ["01/02/2024"], time_format="month-first").schema.latest_time == january
    assert (
        times(write, ["01/02/2024"], like=times(write, ["13/01/2024"])).schema.latest_time
        == february
    )
    with pytest.raises(InputError, match="--time_format days"):
        times(write, [1, 2])
    with pytest.raises(InputError, match="a pattern such as"):
        times(write, [240101, 240102])
    assert times(write, [3e-5, 2], time_format="days").schema.latest_time == 2 * 86_400


@pytest.mark.parametrize(
    "cell",
    [
        "",
        "soon",
        "10:30",
        "2024-01-01 10:30 PST",
        "March 3",
        "31/02/2024",
        "2024-13-01",
        "9999-12-31",
    ],
)
def test_what_is_no_date_is_refused(write, cell):
    with pytest.raises(InputError, match="line 3: the time"):
        times(write, ["2024-01-01", cell])


@pytest.mark.parametrize(
    ("cells", "form"),
    [
        (["2024-01-05", "2024-01-15 13:00"], None),
        (["1/5/2024", "1/15/2024 1:00 PM"], None),
        (["5th Jan 2024 00:00", "15th January 2024 13:00"], None),
        (["2024-01-05 02:00 UTC+2", "2024-01-15 08:00 UTC-5"], None),
        (["2024010500", "2024011513"], "%Y%m%d%H"),
        (["05|01|24 00h", "15|01|24 13h"], "%d|%m|%y %Hh"),
    ],
)
def test_one_format_fits_the_whole_column(write, cells, form):
    assert times(write, cells, time_format=form).rows.time.tolist() == [1704412800, 1705323600]


def test_a_number_in_the_future_is_asked_about(write):
    with pytest.raises(InputError, match=r"line 2.*future.*--time_format"):
        times(write, [4_000_000_000])
    assert times(write, [4_000_000_000], time_format="seconds").schema.latest_time == 4e9
    with pytest.raises(InputError, match=r"line 3.*does not fit %Y%m%d%H"):
        times(write, [2024010500, "soon"], time_format="%Y%m%d%H")


def test_the_half_life_follows_the_log(tmp_path):
    write_copurchase(tmp_path)
    log = pd.read_csv(tmp_path / "orders.csv")
    how = ReadOptions(columns=["customer", "product"], time="time")
    assert log.customer.isna().any()
    assert (log.quantity < 0).any()
    assert 1 < load_training_source(log, how).schema.half_life < 60
    assert load_graph(log, how)[1].half_life is None
    faded = read_graph(log, columns=how.columns, time="time").edge_weight
    assert faded.min() < 0.5
    log["time"] = np.random.default_rng(0).permutation(log["time"].to_numpy())
    assert load_training_source(log, how).schema.half_life is None
