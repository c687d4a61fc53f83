"""Calibration as a function. test/Calibration has the command line and its errors."""

import sys
from pathlib import Path

import pytest
from ascend_mlir import AscendError, AscendWarning, calibrate
from samples import write_measurements


def test_the_fit_finds_a_slow_launch(tmp_path: Path, capfd: pytest.CaptureFixture[str]) -> None:
    pytest.importorskip("scipy")
    rows, failing, board = (tmp_path / name for name in ("adds.jsonl", "bad.jsonl", "board.json"))
    write_measurements(rows, launch_us=4.5)
    failing.write_text('{"soc": "910B2", "request": {"op_name": "Nothing"}, "measured_us": 1}')
    steps: list[str] = []
    with pytest.warns(AscendWarning, match="bad.jsonl:1: the row is left out"):
        result = calibrate([rows, failing], board, only="launch.base", progress=steps.append)
    assert result.figures == {board: {"launch.base_us": pytest.approx(4.5, rel=0.02)}}
    assert result.errors[-1].median_after < 0.02 < result.errors[-1].median_before
    assert [row["family"] for row in result.rows()] == ["adds", "all"]
    assert str(result).startswith("held-out error")
    assert board.is_file() and steps
    assert capfd.readouterr() == ("", "")


def test_bad_arguments(tmp_path: Path) -> None:
    pytest.importorskip("scipy")
    with pytest.raises(TypeError, match="either output or update"):
        calibrate("rows.jsonl")
    with pytest.raises(AscendError, match="at least 1"):
        calibrate("rows.jsonl", "board.json", rounds=0)
    with pytest.raises(AscendError, match="no file"):
        calibrate([], "board.json")
    with pytest.raises(AscendError, match="cannot read .*rows.jsonl"):
        calibrate(tmp_path / "rows.jsonl", "board.json")


def test_without_scipy_the_extra_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(AscendError, match=r"ascend-mlir\[calibration\]"):
        calibrate("rows.jsonl", "board.json")
