"""Whatever it is given, the compiler returns or raises. An abort would end the whole test run."""

import contextlib
import os
import random
from pathlib import Path
from typing import Any

import pytest
from ascend_mlir import AscendError, Report, estimate, lower, run
from samples import ADD, MATMUL

pytestmark = pytest.mark.filterwarnings("ignore::ascend_mlir.AscendWarning")

DEPTH = 100_000
BROKEN = {
    "garbage": random.Random(0).randbytes(4096),
    "bytecode": b"ML\xefR" + random.Random(1).randbytes(256),
    "cut bytecode": b"ML\xefR",
    "not UTF-8": b'"\xff\xfe.op"( : \xff',
    "surrogate": "func.func \ud800 {",
    "cut": MATMUL[:150],
    "invalid": ADD.replace("-> tensor<4x8xf32>", "-> i1"),
    "open list": "linalg.transpose permutation = [1, 0",
    "deep regions": "module {" * DEPTH + "}" * DEPTH,
    "deep attribute": "module attributes {a.b = " + "[" * DEPTH + "]" * DEPTH + "} {}",
    "deep type": "func.func private @f(" + "tuple<" * DEPTH + ">" * DEPTH + ")",
    "deep expression": "#m = affine_map<(d) -> (" + "(" * DEPTH + "d" + ")" * DEPTH + ")>",
    "deep negation": "#m = affine_map<(d) -> (" + "- " * DEPTH + "d)> module {",
}


@pytest.mark.parametrize("function", [estimate, lower, run])
@pytest.mark.parametrize("name", BROKEN)
def test_broken_sources(function: Any, name: str) -> None:
    with pytest.raises(AscendError) as caught:
        function(BROKEN[name])
    assert "error" in [diagnostic.severity for diagnostic in caught.value.diagnostics]
    assert str(caught.value).replace("\n", "").isprintable()


def test_mutated_sources() -> None:
    generator = random.Random(2)
    for _ in range(40):
        data = bytearray(ADD.encode())
        data[generator.randrange(len(data))] = generator.choice(b'0?x%"<{\0\xff')
        with contextlib.suppress(AscendError):
            estimate(data)


@pytest.mark.parametrize("shape", ["0x8", "4611686018427387904x8", "1x" * 40 + "8"])
def test_extreme_shapes(shape: str) -> None:
    for function in (estimate, run):
        with contextlib.suppress(AscendError):
            function(ADD.replace("4x8", shape))


def test_an_empty_module() -> None:
    report = estimate("")
    assert (report.kernels, report.rows(), report.ops) == ((), [], ())
    assert str(report) == "no function was estimated on 910B1"
    with pytest.raises(AscendError, match="no function"):
        _ = report.pipeline_us


@pytest.mark.parametrize("source", [None, 3, [ADD], {"text": ADD}, object()], ids=type)
def test_sources_of_the_wrong_type(source: object) -> None:
    with pytest.raises(TypeError, match="the source must be"):
        estimate(source)


@pytest.mark.parametrize(
    "options",
    [
        {"soc": 910},
        {"l2": True},
        {"fuse": 0},
        {"precision": float},
        {"shapes": [(4, 8)]},
        {"shapes": {0: (4.5, 8)}},
        {"shapes": {0: b"48"}},
        {"weights": [None]},
        {"weights": {0: False}},
        {"tiling": {"tm": True}},
        {"tiling": {"tm:16,tn": 16}},
        {"ranks": 2.0},
        {"profile_dir": 1},
        {"chip": "910B1"},
    ],
    ids=repr,
)
def test_options_of_the_wrong_type(options: dict[str, Any]) -> None:
    with pytest.raises(TypeError, match=next(iter(options))):
        estimate(ADD, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"soc": "910Z"},
        {"soc": "昇腾"},
        {"soc": "910B1\0"},
        {"soc": "\udcff"},
        {"soc": "910B1 l2=warm"},
        {"l2": "hot"},
        {"fuse": "perhaps"},
        {"precision": "f4"},
        {"shapes": {0: (-1, 8)}},
        {"shapes": {0: (10**30, 8)}},
        {"shapes": {7: 1}},
        {"weights": [-1]},
        {"weights": [7]},
        {"tiling": {"tm": 0}},
        {"tiling": "{"},
        {"topology": "nowhere"},
        {"ranks": 0},
        {"rank": -1},
    ],
    ids=ascii,
)
def test_wrong_option_values(options: dict[str, Any]) -> None:
    with pytest.raises(AscendError):
        estimate(MATMUL, **options)


@pytest.mark.parametrize("name", ["模型", r"\FF\FE", r"\1B[2J\0A\00", "../../up", "{0}%s=1+1"])
def test_names_stay_text(tmp_path: Path, name: str) -> None:
    source = ADD.replace("@add", f'@"{name}"').replace(
        "%b : tensor<4x8xf32>", f'%b : tensor<4x8xf32> loc("{name}":1:1)'
    )
    folder = tmp_path / "a" / "b" / "профиль"
    report = estimate(source, profile_dir=folder)
    loaded = Report.load(folder / "report.json")
    for each in (report, loaded, report.compare(loaded)):
        assert "\x1b" not in str(each)
    assert report.ops[0].function == loaded.function().name
    assert report.annotated_ir and report._repr_html_() and lower(source)
    assert all(folder in path.parents for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["模型.mlir".encode(), b"\xff.mlir", b"a\nb.mlir"])
def test_file_names(tmp_path: Path, name: bytes) -> None:
    path = tmp_path / os.fsdecode(name)
    path.write_text(ADD)
    assert estimate(path) == estimate(str(path))
