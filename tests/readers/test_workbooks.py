import re
import subprocess
import sys
from datetime import datetime
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook

from pyg_deepwalk import InputError, read_labels
from pyg_deepwalk.cli import main

FRAME = pd.DataFrame({"source": ["é x", 7], "target": [7, "007"], "weight": [1.5, 2]})
WEIGHTED = {("7", "é x"): 1.5, ("007", "7"): 2}


def workbook(path, rows, merged=()):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.create_sheet("empty")
    book.save(path)
    return path


def test_sheets(tmp_path, edges):
    FRAME.to_excel(path := tmp_path / "edges.xlsx", startrow=2, startcol=1, index=False)
    assert edges(path) == WEIGHTED
    with pd.ExcelWriter(path, mode="a") as book:
        pd.DataFrame({"id": [7, "007"], "label": [1, 0]}).to_excel(book, sheet_name="2024")
    with pytest.raises(InputError, match=r"'Sheet1', '2024'.*--sheet"):
        edges(path)
    assert edges(path, sheet="Sheet1") == edges(path, sheet=0) == WEIGHTED
    assert read_labels(path, ["007", "7"], sheet=2024).y.tolist() == [0, 1]
    with pytest.raises(SystemExit, match="no sheet 'other'"):
        main(["embed", str(path), "--sheet", "other", "--output", str(tmp_path / "v.csv")])


def test_an_id_that_is_merged_over_its_rows_counts_in_each(tmp_path, edges):
    days = datetime(2024, 1, 1), datetime(2024, 1, 1, 12)
    rows = [["Orders"], ["order", "sku", "at"], [1, "a", days[0]], [None, "b"], [2, "a", days[1]]]
    shifted = [[], *([None, *row] for row in rows)]
    path = workbook(tmp_path / "orders.xlsx", shifted, ["B2:D2", "B4:B5", "D4:D5"])
    found = edges(path, columns=["order", "sku"], time="at", half_life=0.5)
    assert found == {("order:1", "sku:a"): 0.5, ("order:1", "sku:b"): 0.5, ("order:2", "sku:a"): 1}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit.")
def test_cells_far_from_the_table_take_no_memory(tmp_path):
    plain = workbook(tmp_path / "plain.xlsx", [["from", "to"], *([i, i + 1] for i in range(20000))])
    changes = {
        "wide": (rb'(<row r="(\d+)".*?)</row>', rb'\1<c r="XFD\2" s="0"/></row>'),
        "long": (rb'r="([AB]?)20001"', rb'r="\g<1>2000000000"'),
    }
    for name, change in changes.items():
        with ZipFile(plain) as old, ZipFile(tmp_path / f"{name}.xlsx", "w") as new:
            for member in old.namelist():
                new.writestr(member, re.sub(*change, old.read(member)))
    script = """import psutil, resource
from pyg_deepwalk.readers import load_graph
load_graph("plain.xlsx")
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 500_000_000,) * 2)
print(load_graph("wide.xlsx")[0].num_nodes)
load_graph("long.xlsx")"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout == b"20001\n"
    assert b"long.xlsx cannot be read as a workbook: row number" in done.stderr.splitlines()[-1]
