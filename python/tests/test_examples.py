"""Runs the scripts of examples/python."""

import runpy
import sys
from pathlib import Path

import pytest
from samples import ROOT

# PyTorch's example runs with the tests of that extra.
EXAMPLES = sorted(path for path in ROOT.glob("examples/python/*.py") if path.stem != "pytorch")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example(
    path: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
