"""Sweeps over tilings."""

import itertools
from typing import Any

import pytest
from ascend_mlir import AscendError, AscendWarning, estimate, sweep
from samples import ADD, LARGE_MATMUL, LOOP, MATMUL


def test_a_grid_is_ranked_with_illegal_tilings_last() -> None:
    trials = sweep(LARGE_MATMUL, {"tm": [256, 128], "tn": range(128, 257, 128), "tk0": 64})
    *legal, illegal = trials
    times = [trial.pipeline_us or 0 for trial in legal]
    assert len(times) == 3 and times == sorted(times)
    assert illegal.pins == {"tm": 256, "tn": 256, "tk0": 64}
    assert "overflow L0C" in (illegal.error or "") and illegal.report is None
    assert trials.best.report == estimate(LARGE_MATMUL, tiling=trials.best.pins)
    assert trials.best.report and trials.best.report.ops
    assert trials.rows()[-1] == {
        **illegal.pins,
        "tiling": "tm:256,tn:256,tk0:64",
        "pipeline_us": None,
        "roofline_us": None,
        "error": illegal.error,
    }
    assert "illegal" in str(trials).splitlines()[-1]
    assert "&lt;input&gt;" in trials._repr_html_()


def test_a_list_mixes_forms_and_threads_change_nothing() -> None:
    tilings: list[Any] = ["vendor", {"tm": 16}, "tm:16/32"]
    trials = sweep(MATMUL, tilings, soc="910B4", jobs=1)
    assert sorted(trial.tiling for trial in trials) == ["tm:16", "tm:32", "vendor"]
    assert list(trials) == list(sweep(MATMUL, iter(tilings), soc="910B4", jobs=4))


def test_no_legal_tiling() -> None:
    trials = sweep(MATMUL, [{"tm": 17}, {"tx": 16}])
    assert all(trial.error for trial in trials)
    with pytest.raises(AscendError, match="no tiling is legal; at tm:17"):
        _ = trials.best


def test_a_fault_of_the_call_is_raised() -> None:
    with pytest.raises(AscendError, match="910Z"):
        sweep(MATMUL, {"tm": [16, 32]}, soc="910Z")
    with pytest.raises(AscendError, match="several functions"):
        sweep(MATMUL + ADD, {"tm": 16})
    assert sweep(MATMUL + ADD, {"tm": 16}, entry="fc").best.pipeline_us
    with pytest.raises(AscendError, match="jobs"):
        sweep(MATMUL, "vendor", jobs=0)
    with pytest.raises(TypeError):
        sweep(MATMUL, 128)  # type: ignore[arg-type]


@pytest.mark.parametrize("tilings", [[], {"tm": []}, itertools.repeat("vendor")], ids=range(3))
def test_the_number_of_tilings_is_bounded(tilings: Any) -> None:
    with pytest.raises(AscendError, match="from 1 to|no values"):
        sweep(MATMUL, tilings)


def test_a_warning_is_issued_once() -> None:
    with pytest.warns(AscendWarning) as caught:
        sweep(LOOP, {"tm": [16, 32, 64]})
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert "there is none to tile" in str(caught[0].message)
    assert "trip count" in str(caught[1].message)


def test_a_partial_time_is_marked() -> None:
    with pytest.warns(AscendWarning):
        trials = sweep(LOOP, "vendor")
    assert trials.best.partial and str(trials).endswith("partial")
    assert not sweep(MATMUL, "vendor").best.partial
