"""Sources, options, errors and warnings of `estimate` and `lower`."""

import json
import pickle
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ascend_mlir
import numpy as np
import pytest
from ascend_mlir import AscendError, AscendWarning, estimate, lower
from ascend_mlir._options import format_option
from samples import ADD, DYNAMIC_ADD, LARGE_MATMUL, LOOP, MATMUL, matmul_report


def test_text_bytes_paths_and_objects_agree(tmp_path: Path) -> None:
    class Module:
        def __str__(self) -> str:
            return ADD

    path = tmp_path / "a model (1).txt"
    path.write_text(ADD)
    data = ADD.encode()
    sources = [ADD, data, bytearray(data), memoryview(data), path, str(path), Module()]
    assert len({estimate(source).pipeline_us for source in sources}) == 1
    assert estimate(path).kernels[0].location.startswith(f"{path}:3:")


def test_a_module_of_mlirs_bindings_keeps_its_locations() -> None:
    def get_asm(enable_debug_info: bool) -> str:
        return ADD.replace("%b : tensor<4x8xf32>", '%b : tensor<4x8xf32> loc("net.py":7:1)')

    module = SimpleNamespace(operation=SimpleNamespace(get_asm=get_asm))
    assert estimate(module).kernels[0].location == "net.py:7:1"


@pytest.mark.parametrize("name", ["missing.mlir", "my model.mlir", "a/b", Path("no such")])
def test_a_missing_file_is_named(name: str | Path) -> None:
    with pytest.raises(AscendError, match=f"cannot read {name}: No such file"):
        estimate(name)


def test_a_folder_is_not_a_source(tmp_path: Path) -> None:
    with pytest.raises(AscendError, match="Is a directory"):
        estimate(tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("shapes", {0: (8, 640), "arg1": 8, 2: ()}, "arg0:8x640,arg1:8"),
        ("shapes", {np.int64(1): np.array([2, 3]), 2: np.array(5)}, "arg1:2x3,arg2:5"),
        ("weights", [1, range(2, 9), "arg12"], "arg1,arg2-arg8,arg12"),
        ("weights", range(1, 10**9), "arg1-arg999999999"),
        ("weights", [range(1, 6, 2), range(0)], "arg1,arg3,arg5"),
        ("weights", 0, "arg0"),
        ("tiling", {"tm": 128, "tn": [64, 128]}, "tm:128,tn:64/128"),
        ("tiling", {}, "best"),
        ("tiling", "vendor,tk1:128", "vendor,tk1:128"),
        ("ranks", 4, "4"),
        ("ranks", (2, 4), "2x4"),
        ("fuse", False, "false"),
        ("exact", np.True_, "true"),
    ],
)
def test_option_text(name: str, value: object, text: str) -> None:
    assert format_option(name, value) == text


def test_shapes() -> None:
    report = estimate(DYNAMIC_ADD, shapes={0: (4, 8), "arg1": (4, 8)})
    assert report == estimate(DYNAMIC_ADD, shapes="arg0:4x8,arg1:4x8")
    assert report.pipeline_us == estimate(ADD).pipeline_us
    with pytest.raises(AscendError, match="shapes"):
        estimate(DYNAMIC_ADD)


def test_work_on_weights_alone_is_free() -> None:
    source = ADD.replace(
        "%c = arith.addf %a, %b", "%e = math.exp %b : tensor<4x8xf32>\n%c = arith.addf %a, %e"
    )
    assert len(estimate(source, fuse=False).kernels) == 2
    assert len(estimate(source, fuse=False, weights=[1]).kernels) == 1
    assert len(estimate(source).kernels) == 1


def test_options_reach_the_compiler() -> None:
    pinned = estimate(MATMUL, soc="ascend910b4", tiling={"tm": 32}, l2="warm", exact=True)
    assert (pinned.soc, pinned.kernels[0].tiling["tm"]) == ("910B4", 32)
    assert pinned.kernels[0].l2_hit_rate == 1
    wide, narrow = (estimate(ADD, precision=each).kernels[0] for each in (None, "f16"))
    assert narrow.bytes["UB_2_GM"] * 2 == wide.bytes["UB_2_GM"]
    assert not estimate(MATMUL, advice=False, direct=False).advice


def test_a_chip_file_outlives_a_change_of_folder(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "board.json").write_text(json.dumps({"format": 1, "inherits": "910B2"}))
    monkeypatch.chdir(tmp_path)
    report = estimate(ADD, soc="board.json")
    assert report == estimate(ADD, soc=Path("board.json"))
    monkeypatch.chdir(tmp_path.parent)
    report.write_profile(tmp_path / "profile")


def test_an_error_carries_its_diagnostics() -> None:
    with pytest.raises(AscendError, match=r"^<input>:3:\d+: .*undeclared") as caught:
        estimate(ADD.replace("%a, %b :", "%a, %z :"))
    [diagnostic] = caught.value.diagnostics
    assert diagnostic.severity == "error"
    assert str(diagnostic) == f"{diagnostic.location}: error: {diagnostic.message}"
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.diagnostics) == (str(caught.value), caught.value.diagnostics)


def test_an_illegal_tiling_is_an_error() -> None:
    with pytest.raises(AscendError, match="overflow L0C"):
        estimate(LARGE_MATMUL, tiling={"tm": 256, "tn": 256})


def test_an_unmodelled_op_warns_at_the_callers_line() -> None:
    with pytest.warns(AscendWarning, match="scf.for is not modelled") as caught:
        report = estimate(LOOP)
    assert [warning.filename for warning in caught] == [__file__]
    assert report.function().partial
    assert [entry.op for entry in report.unmodelled] == ["scf.for"]
    assert "warning" in [diagnostic.severity for diagnostic in report.diagnostics]


def test_nothing_is_printed(capfd: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(AscendWarning):
        estimate(LOOP)
    with pytest.raises(AscendError):
        estimate("not mlir")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("stage", ["import", "assign-layouts", "fuse", "tile", "lower"])
def test_each_stage_can_be_estimated(stage: Any) -> None:
    text = lower(MATMUL, stage)
    assert ("ascend.launch" in text) == (stage == "lower")
    assert estimate(text).pipeline_us == pytest.approx(matmul_report().pipeline_us)


def test_lower_takes_options() -> None:
    assert "tm = 32" in lower(MATMUL, stage="tile", tiling={"tm": 32})
    with pytest.raises(AscendError, match="stage"):
        lower(MATMUL, stage="link")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="unknown option 'exact'"):
        lower(MATMUL, exact=True)  # type: ignore[call-arg]


def test_chips_and_version() -> None:
    assert {"910B1", "910_9382", "950PR_9579"} <= set(ascend_mlir.chips())
    assert re.match(r"\d+\.\d+", ascend_mlir.__version__)


def test_values_decide_a_trip_count() -> None:
    kernel = """
    func.func @f(%count: memref<1xi32>, %y: memref<1xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      ascend.launch "k" {
        ascend.vector %core in 1 {
          %n = ascend.load %count[%c0] : memref<1xi32>
          %end = arith.index_cast %n : i32 to index
          scf.for %i = %c0 to %end step %c1 {
            ascend.store %n, %y[%c0] : memref<1xi32>
          }
        }
      }
      return
    }"""
    with pytest.raises(AscendError, match="values=arg0:N"):
        estimate(kernel)
    short, long = (estimate(kernel, values={0: count}).pipeline_us for count in (1, [10_000]))
    assert long > 10 * short
