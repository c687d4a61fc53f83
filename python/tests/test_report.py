"""What a `Report` holds, and the forms that it takes."""

import copy
import json
import pickle
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
from ascend_mlir import AscendError, Memory, Report, __version__, compare, estimate
from samples import ADD, LOOP, MATMUL, matmul_report

# Format 1 as it was before `internal`, `start_us` and the other later keys.
FIRST_RELEASE = """
{"format": 1, "soc": "910B4", "functions": [{
  "name": "mlp", "pipeline_us": 29, "roofline_us": 15.887515, "partial": true,
  "peak_memory_bytes": 23076864,
  "kernels": [{
    "name": "matmul_0", "kind": "cube", "location": "examples/mlp.mlir:17:8",
    "ops": ["linalg.matmul", "linalg.generic"], "pipeline_us": 29, "launch_us": 5.34,
    "roofline_us": 15.887515, "bound": "MTE2", "macs": 2147483648, "instructions": 13420,
    "l2_hit_rate": 0.756751, "cores": {"CUBE": 20, "VEC": 0},
    "work_cycles": {"CUBE": 26624, "VEC": 0},
    "pipes_us": {"CUBE": 16.451006, "MTE1": 11.660832, "MTE2": 21.403279, "FIXPIPE": 4.940201,
        "VEC": 0, "MTE2_AIV": 0, "MTE3": 0, "SCALAR": 3.850624},
    "bytes": {"GM_2_L1": 38830080, "L0C_2_GM": 4194304},
    "tiling": {"cores": 20, "tk0": 64, "tk1": 1024, "tm": 128, "tn": 208},
    "catlass": {"L1TileShape": [128, 208, 128], "enableUnitFlag": true},
    "advice": []}],
  "unmodelled": [{"op": "scf.while", "location": "unknown", "reason": "no trip count"}]}]}
"""

CALLER = """
func.func @outer(%a: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %c = call @add(%a, %a) : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %c : tensor<4x8xf32>
}
"""


def find_tags(page: str) -> list[tuple[str, dict[str, str | None]]]:
    tags = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            tags.append((tag, dict(attrs)))

    Parser().feed(page)
    return tags


def test_contents() -> None:
    report = matmul_report()
    [function], [kernel] = report.functions, report.kernels
    assert (report.soc, function.name, function.partial) == ("910B1", "fc", False)
    assert 0 < report.roofline_us <= report.pipeline_us == kernel.pipeline_us
    assert (kernel.kind, kernel.macs) == ("cube", 64 * 256 * 128)
    assert kernel.pipes_us[kernel.bound] == max(kernel.pipes_us.values())
    assert kernel.buffer_bytes["L0C"] > 0
    assert "ascend.latency" in report.annotated_ir
    assert str(report).startswith("@fc on 910B1\n")
    assert [each.text for each in report.advice] == [
        each["text"] for each in report.to_dict()["functions"][0]["kernels"][0]["advice"]
    ]


def test_a_report_says_how_it_was_made_and_how_far_to_trust_it() -> None:
    report = estimate(MATMUL, l2="warm", weights=1)
    function, [kernel] = report.function(), report.kernels
    assert report.version == __version__
    assert (report.options["l2"], report.options["tiling"]) == ("warm", "best")
    assert function.typical_error and 0 < function.typical_error < 1
    assert function.unvalidated_share == 0
    assert function.memory == Memory(256 * 128 * 2, 64 * (256 + 128) * 2, 0)
    assert (kernel.shapes, kernel.types) == ("64x256, 256x128", "f16")


def test_a_group_covers_all_launches() -> None:
    function = estimate(LOOP, shapes={1: 100}).function()
    [group] = function.groups
    assert (group.count, group.share, group.shapes, group.types) == (100, 1, "64x64", "f16")
    assert group.pipeline_us == pytest.approx(function.pipeline_us)
    assert group.kernels == tuple(kernel.index for kernel in function.kernels)


def test_an_unknown_error_is_said_to_be_so() -> None:
    data = matmul_report().to_dict()
    data["functions"][0] |= {"typical_error": None, "unvalidated_share": 1}
    report = Report(json.dumps(data))
    assert report.function().typical_error is None
    assert "typical error: unknown; never checked against a board: 100% of" in str(report)


def test_ops_share_the_time() -> None:
    report = matmul_report()
    [op] = report.ops
    assert (op.function, op.name, op.kernel) == ("fc", "linalg.matmul", 0)
    assert op.pipeline_us == pytest.approx(report.pipeline_us)
    assert ":4:" in op.location and op.location == report.kernels[0].location
    assert op.mlir_location.startswith("loc(")


def test_rows_are_flat_and_add_up() -> None:
    report = estimate(LOOP, shapes={1: 100})
    rows = report.rows()
    assert {type(value) for row in rows for value in row.values()} <= {int, float, str}
    assert sum(row["count"] for row in rows) == 100
    assert sum(row["total_us"] for row in rows) == pytest.approx(report.pipeline_us, rel=1e-5)


def test_rows_make_a_data_frame() -> None:
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(matmul_report().rows())
    assert frame["pipes_us.CUBE"].sum() == matmul_report().kernels[0].pipes_us["CUBE"]


def test_a_callee_is_not_counted_twice() -> None:
    report = estimate(ADD.replace("func.func", "func.func private") + CALLER)
    assert report.function().name == "outer"
    assert report.function("add").internal
    assert [kernel.function for kernel in report.kernels] == ["outer"]


def test_a_main_without_kernels_is_passed_over() -> None:
    assert estimate(ADD + "func.func @main() { return }").function().name == "add"


def test_the_time_of_several_functions_needs_a_name() -> None:
    with pytest.raises(AscendError, match="several functions; name one of 'add', 'outer'"):
        _ = estimate(ADD + CALLER).pipeline_us
    assert estimate(ADD + CALLER.replace("outer", "main")).function().name == "main"
    with pytest.raises(AscendError, match="no function 'other'"):
        matmul_report().function("other")


def test_to_dict_is_a_copy() -> None:
    matmul_report().to_dict()["functions"].clear()
    assert matmul_report().to_dict()["functions"]


def test_save_and_load(tmp_path: Path) -> None:
    report, path = matmul_report(), tmp_path / "r.json"
    report.save(path)
    loaded, lines = Report.load(path), str(report).splitlines()
    assert (loaded, hash(loaded), loaded.rows()) == (report, hash(report), report.rows())
    assert [line.split() for line in str(loaded).splitlines()] == [
        line.split()
        for line in lines[:4] + [line for line in lines if "typical" in line] + lines[-1:]
    ]
    assert loaded._repr_html_().startswith("<pre>@fc")
    with pytest.raises(AscendError, match="estimate the model again"):
        _ = loaded.ops
    with pytest.raises(AscendError, match="cannot write .*missing"):
        report.save(tmp_path / "missing" / "r.json")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_of_the_first_release_loads(tmp_path: Path, encoding: str) -> None:
    path = tmp_path / "r.json"
    path.write_text(FIRST_RELEASE, encoding=encoding)
    report = Report.load(path)
    assert (report.pipeline_us, report.kernels[0].start_us) == (29, None)
    function, kernel = report.function(), report.kernels[0]
    assert (report.version, report.options, kernel.shapes, kernel.types) == (None, {}, None, None)
    assert (function.groups, function.memory, function.unvalidated_share) == ((), None, None)
    assert str(report).endswith("partial: 1 unmodelled")
    assert "a total is partial" in str(report.compare(matmul_report()))


def test_a_collective_is_read() -> None:
    data = json.loads(FIRST_RELEASE)
    collective = {"op": "all_reduce", "algorithm": "ring", "ranks": 8, "bytes": 1024}
    data["functions"][0]["kernels"][0] |= {"bound": "LINK", "collective": collective}
    report = Report(json.dumps(data))
    assert report.rows()[0]["collective.algorithm"] == "ring"
    assert "LINK" in str(report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "not valid JSON"),
        (b"\xff\x00\xfe", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "must be an object"),
        (b'{"format": 2}', "format 2"),
        (b'{"format": 1, "soc": "x"}', "no 'functions'"),
        (FIRST_RELEASE.replace("5.34", '"x"').encode(), r"kernels\[0\].launch_us is 'x'"),
        (FIRST_RELEASE.replace("13420", "NaN").encode(), "instructions is nan"),
        (FIRST_RELEASE.replace("5.34", "9" * 400).encode(), "launch_us"),
    ],
    ids=range(9),
)
def test_a_broken_report_names_the_fault(tmp_path: Path, text: bytes, message: str) -> None:
    (tmp_path / "r.json").write_bytes(text)
    with pytest.raises(AscendError, match=f"r.json: .*{message}"):
        Report.load(tmp_path / "r.json")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_can_do_everything(clone: Any) -> None:
    report = clone(estimate(MATMUL))
    assert (report, str(report)) == (matmul_report(), str(matmul_report()))
    assert report.ops == matmul_report().ops


def test_profiles(tmp_path: Path) -> None:
    assert estimate(MATMUL, profile_dir=tmp_path / "now") == matmul_report()
    estimate(MATMUL).write_profile(tmp_path / "later")
    for name in ("report.json", "trace.json", "report.html", "PipeUtilization.csv"):
        assert (tmp_path / "now" / name).read_bytes() == (tmp_path / "later" / name).read_bytes()
    assert (
        Report.load(tmp_path / "now" / "report.json")
        == Report.load(tmp_path / "now")
        == matmul_report()
    )
    with pytest.raises(AscendError, match="report.json"):
        matmul_report().write_profile(tmp_path / "now" / "report.json")


def test_a_notebook_gets_the_page_in_a_sandbox() -> None:
    report = estimate(MATMUL.replace("@fc", r'@"\22></iframe></script><img src=x>"'))
    [(tag, attributes)] = find_tags(report._repr_html_())
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    page = attributes["srcdoc"] or ""
    assert '"lanes"' in page
    assert "img" not in [tag for tag, _ in find_tags(page)]
    loaded = Report(json.dumps(report.to_dict()))
    assert find_tags(loaded._repr_html_()) == [("pre", {})]


def test_compare(tmp_path: Path) -> None:
    before, after = matmul_report(), estimate(MATMUL, soc="910B4")
    after.save(tmp_path / "after.json")
    comparison = before.compare(after)
    times = (f"{report.pipeline_us:.2f}" for report in (before, after))
    assert all(word in str(comparison) for word in ("910B1", "910B4", *times))
    assert comparison.to_dict() == compare(before, tmp_path / "after.json").to_dict()
    assert comparison._repr_html_().startswith("<pre>")
    with pytest.raises(AscendError, match="cannot read"):
        compare(before, tmp_path / "missing.json")
    with pytest.raises(TypeError):
        compare(before, None)  # type: ignore[arg-type]
