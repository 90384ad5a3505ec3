import csv
import json

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation import Report
from pyg_deepwalk.evaluation.report import Row

HOSTILE = "=1|<b>*x*\n"
REPORT = Report(
    "Task",
    [Row("a_b", {"macro_f1": [0.5, 0.7], "auc": [0.25]}), Row(HOSTILE, {"macro_f1": [1.0]})],
    {"seed": np.int64(3)},
    ["A note."],
    {"counts": pd.DataFrame([[1]], [HOSTILE], ["_c_"])},
    {"method": "DeepWalk"},
)


def test_text_shows_mean_spread_notes_and_settings():
    assert str(REPORT).splitlines() == [
        "Task: DeepWalk",
        "",
        "                 Macro-F1 %     AUC",
        "a_b         60.00 +/- 14.14  0.2500",
        "=1|<b>*x*            100.00       -",
        "",
        "- A note.",
        "- Settings: seed=3",
    ]


def test_markdown_keeps_names_as_text():
    lines = REPORT.to_markdown(details=True).splitlines()
    assert "| a_b | 60.00 ± 14.14 | 0.2500 |" in lines
    assert r"| =1\|\<b\>\*x\*  | 100.00 | - |" in lines
    assert r"| counts | \_c\_ |" in lines


def test_a_long_table_is_named_and_not_printed():
    report = Report("Task", REPORT.rows, {}, tables={"long": pd.DataFrame(np.zeros((5000, 1)))})
    assert "long has 5,000 lines" in report.to_text(details=True)


def test_json_holds_everything(tmp_path):
    REPORT.save(tmp_path / "report.json")
    saved = json.loads((tmp_path / "report.json").read_text())
    assert (saved["version"], saved["settings"], saved["notes"]) == (1, {"seed": 3}, ["A note."])
    assert saved["rows"][0]["runs"] == {"macro_f1": [0.5, 0.7], "auc": [0.25]}
    assert saved["rows"][0]["std"] == {"macro_f1": pytest.approx(0.02**0.5)}
    pd.testing.assert_frame_equal(
        pd.DataFrame(**saved["tables"]["counts"]), REPORT.tables["counts"]
    )


def test_csv_carries_the_settings_and_no_formula(tmp_path):
    REPORT.save(tmp_path / "report.csv")
    with (tmp_path / "report.csv").open(newline="") as file:
        first, second, third = csv.DictReader(file)
    assert (first["name"], first["metric"], float(first["mean"])) == ("a_b", "macro_f1", 0.6)
    assert (second["std"], json.loads(second["settings"])) == ("", {"seed": 3})
    assert third["name"] == f"'{HOSTILE}"


def test_another_extension_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.json, \.csv or \.md"):
        REPORT.save(tmp_path / "report.xlsx")
