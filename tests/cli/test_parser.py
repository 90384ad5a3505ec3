"""Flags follow from the option dataclasses, and switches and lists behave alike everywhere."""

from dataclasses import asdict, dataclass

import pytest

from pyg_deepwalk import InputError, __version__
from pyg_deepwalk.cli import main
from pyg_deepwalk.cli.parser import Parser
from pyg_deepwalk.embedder.options import EMBEDDING, UpdateOptions
from pyg_deepwalk.evaluation.options import EVALUATE
from pyg_deepwalk.readers.options import LabelOptions


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--directed a.csv", {"directed": True}),
        ("a.csv --directed", {"directed": True}),
        ("--directed false a.csv", {"directed": False}),
        ("--directed=false a.csv", {"directed": False}),
        ("--label.numeric --whiten a.csv", {"label.numeric": True, "whiten": True}),
        ("a.csv --freeze b.csv", {"freeze": True, "second": "b.csv"}),
        ("--freeze a.csv -- --b", {"freeze": True, "second": "--b"}),
        ("--shares 0.1 0.5 a.csv", {"shares": [0.1, 0.5]}),
        ("--shares=0.1,0.5 a.csv", {"shares": [0.1, 0.5]}),
        ("a.csv --shares [0.1, 0.5]", {"shares": [0.1, 0.5]}),
        ("--columns [from,2] a.csv", {"columns": ["from", 2]}),
        ("--classifiers svm a.csv --shares 0.1 0.5", {"classifiers": ["svm"]}),
        ("a.csv --features true", {"features": True}),
        ("a.csv --features f.csv --remove_nodes 12", {"features": "f.csv", "remove_nodes": "12"}),
    ],
)
def test_switches_and_lists_leave_the_paths_alone(words, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").touch()
    parser = Parser()
    parser.add_argument("first")
    parser.add_argument("second", nargs="?")
    parser.add_options(*EVALUATE, *EMBEDDING, UpdateOptions)
    parser.add_options(LabelOptions, prefix="label.")
    parsed = parser.parse_args(words.split())
    assert {name: parsed[name] for name in ["first", *expected]} == {"first": "a.csv", **expected}
    with pytest.raises(InputError, match="expected one argument"):
        parser.parse_args(["a.csv", "--device"])


def test_a_new_option_needs_only_its_field():
    @dataclass
    class New:
        """Something new.

        Args:
            ratio: By default 50% of it.
        """

        ratio: float = 0.5

    parser = Parser()
    parser.add_options(New)
    assert parser.parse_args([]).as_dict() == asdict(New())
    assert parser.parse_args(["--ratio", "1e-2"]).ratio == 0.01
    assert "By default 50% of it." in parser.format_help()


@pytest.mark.parametrize("command", ["embed", "walks", "compare", "links", "sweep"])
def test_the_commands_that_train_take_the_same_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {f"--{name}" for kind in EMBEDDING for name in asdict(kind())} <= set(words)


def test_version(capsys):
    main(["--version"])
    assert capsys.readouterr().out == f"pyg-deepwalk {__version__}\n"
