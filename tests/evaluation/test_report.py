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
    with pytest.raises(InputError, match=r"\.json, \.csv, \.md or \.tex"):
        REPORT.save(tmp_path / "report.xlsx")


def latex_body(rows, title="Task"):
    return Report(title, rows, {}).to_latex().split("\\midrule\n", 1)[1].splitlines()[:-2]


def test_latex_puts_the_best_of_each_score_in_bold_and_no_time(tmp_path):
    rows = [
        Row("a", {"r2": [0.5, 0.7], "mae": [2.0], "fit_seconds": [1.0], "clusters": [3]}),
        Row("b", {"r2": [-0.25], "mae": [1.0], "fit_seconds": [1.001], "clusters": [4]}),
        Row("c", {"r2": [float("nan")], "fit_seconds": [9.0]}),
    ]
    Report("Task", rows, {"seed": 1}, ["Two\nlines."]).save(tmp_path / "table.tex")
    assert (tmp_path / "table.tex").read_text().splitlines() == [
        "% Task",
        "% Two lines.",
        "% Settings: seed=1",
        r"\begin{tabular}{lrrrr}",
        r"\toprule",
        r" & R2 & MAE & Fit seconds & Clusters \\",
        r"\midrule",
        r"a & \textbf{0.6000 $\pm$ 0.1414} & 2.0000 & 1.00 & 3 \\",
        r"b & $-$0.2500 & \textbf{1.0000} & 1.00 & 4 \\",
        r"c & nan & - & 9.00 & - \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_latex_compares_only_rows_that_were_scored_alike():
    def bold(rows, title="Task"):
        return ["textbf" in line for line in latex_body(rows, title) if "&" in line]

    cells = [("a", 0.2, 0.1), ("a", 0.9, 0.5), ("b", 0.3, 0.1), ("b", 0.8, 0.5)]
    curve = [Row(name, {"auc": [value]}, share) for name, value, share in cells]
    assert bold(curve) == [False, True, True, False]
    sweep = [Row(name, {"auc": [auc]}) for name, auc in [("p=1", 0.1), ("p=2", 0.2), ("test", 0.3)]]
    assert bold(sweep, "Sweep") == [False, True, False]
    assert bold(sweep) == [False, False, True]


def test_latex_keeps_names_as_text():
    assert latex_body([Row("[a]*\\x{b}\n#$%&_~^<>|--", {"auc": [1.0]})]) == [
        r"{[}a{]}{*}\textbackslash{}x\{b\} \#\$\%\&\_\textasciitilde{}\textasciicircum{}"
        r"\textless{}\textgreater{}\textbar{}-{}- & 1.0000 \\"
    ]


@pytest.mark.parametrize("layout", [Report.to_text, Report.to_markdown, Report.to_latex])
def test_micro_f1_is_shown_only_where_it_differs_from_accuracy(layout):
    rows = [
        Row(name, {"accuracy": [0.5], "micro_f1": [f1]}) for name, f1 in [("a", 0.5), ("b", 0.7)]
    ]
    assert "Micro-F1" not in layout(Report("Task", rows[:1], {}))
    assert "Micro-F1" in layout(Report("Task", rows, {}))
