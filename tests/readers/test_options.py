from dataclasses import asdict

import pytest

from pyg_deepwalk import InputError
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.readers import ReadOptions


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--weight none", {"weight": None}),
        ("--weight count", {"weight": "count"}),
        ("--weight 2", {"weight": 2}),
        ("--half_life 0", {"half_life": float("inf")}),
        ("--delimiter tab", {"delimiter": "\t"}),
        ("--header true", {"header": True}),
        ("--columns [a,b]", {"columns": ["a", "b"]}),
        ("--columns [0,2]", {"columns": [0, 2]}),
    ],
)
def test_flags(flags, expected):
    parser = Parser()
    parser.add_class_arguments(ReadOptions)
    options = ReadOptions(**parser.parse_args(flags.split()).as_dict())
    assert asdict(options) == asdict(ReadOptions()) | expected


@pytest.mark.parametrize(
    ("name", "value"),
    [("format", "xls"), ("header", 0), ("columns", "ab"), ("weight", True), ("encoding", "zip")],
)
def test_bad_values_are_named(name, value):
    with pytest.raises(InputError, match=name):
        ReadOptions(**{name: value})
