"""Runs the scripts of examples/python."""

import runpy
import sys
from pathlib import Path

import pytest
from samples import ROOT

# These run with the tests of their extras.
WITH_EXTRAS = ("pytorch", "triton_softmax")
EXAMPLES = sorted(
    path for path in ROOT.glob("examples/python/*.py") if path.stem not in WITH_EXTRAS
)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_example(
    path: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
