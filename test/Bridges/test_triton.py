"""Takes Triton kernels through Huawei's compiler and ours. ./dev test-bridges runs this."""

import inspect
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

if sys.version_info >= (3, 12):
    pytest.skip("triton-ascend has no wheel for this Python", allow_module_level=True)

import ascend_mlir
import ascendnpuir
import triton
import triton.language as tl
import triton_kernels as kernels
from ascend_mlir import AscendError, AscendWarning
from ascend_mlir.triton import TensorSpec, estimate, lower, sweep

ROOT = Path(__file__).parents[2]
COUNT = 1 << 18
VECTOR = TensorSpec(COUNT, "float32")
AXPY = (VECTOR, VECTOR, VECTOR, 0.5, COUNT)
REFUSED = {"halve_while": ("while ", "scf.while"), "sort": ("tl.sort", "hivm.hir.vsort")}
TAKEN = [name for name in kernels.CASES if name not in REFUSED]
WRITE_TTADAPTER = """
from pathlib import Path
from ascend_mlir.triton import _launch, _vendor
launch = _launch.Call.of(double, grid, (x, x, x.numel()), {"BLOCK": 4096}).bind({})
Path("double.ttadapter").write_text(_vendor.to_linalg(launch).text, encoding="utf-8")
"""


def blocks(given):
    return triton.cdiv(given["count"], given["BLOCK"])


def call(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, timeout=600, check=False, **options
    )


def succeed(*command):
    done = call(*command)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def apply(function, case, **keywords):
    stand_ins = {name: TensorSpec(case.arguments[name].shape, "bfloat16") for name in case.bf16}
    given = case.arguments | stand_ins | case.constants | keywords
    return function(case.kernel, case.grid, **given)


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    [offset] = (offset for offset, line in enumerate(lines) if text in line)
    return f"{inspect.getsourcefile(kernel.fn)}:{first + offset}:"


def parameters_of(hivm):
    """The types between the vendor's three arguments and the grid's."""
    [types] = re.findall(r"function_type = \((i64, .*?)\) -> \(\)", hivm)
    return re.findall(r"memref<\?x\w+|\b[if]\d+", types)[3:-3]


@pytest.mark.parametrize("name", TAKEN)
def test_kernel_computes_what_numpy_does(name, tmp_path):
    case = kernels.CASES[name]()
    program = tmp_path / "tiles.mlir"
    program.write_text(apply(lower, case), encoding="utf-8")
    succeed("ascend-opt", "--ascend-verify-schedule", program)

    arrays = {key: value for key, value in case.arguments.items() if isinstance(value, np.ndarray)}
    sizes = re.findall(r"memref<(\d+)x", re.search(r"func\.func .*", program.read_text())[0])
    options = []
    for (key, array), size in zip(arrays.items(), sizes, strict=True):
        # An output that starts with values is one that the kernel adds to.
        if key not in case.expected or array.any():
            np.save(tmp_path / f"{key}.npy", array.ravel()[: int(size)])
            options += ["--input", tmp_path / f"{key}.npy"]
        if key in case.expected:
            options += ["--output", tmp_path / f"{key}.out.npy"]
    succeed("ascend-run", program, *options)
    for key, expected in case.expected.items():
        actual = np.load(tmp_path / f"{key}.out.npy")
        tolerance = case.tolerance if actual.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual, expected.ravel(), tolerance, tolerance, err_msg=key)


@pytest.mark.parametrize("name", TAKEN)
def test_kernel_is_estimated(name):
    case = kernels.CASES[name]()
    report = apply(estimate, case, advice=True)
    assert report.function().name == case.kernel.__name__
    assert len(report.kernels) == 1 and not report.unmodelled
    assert 0 < report.roofline_us <= report.pipeline_us


@pytest.mark.parametrize("name", REFUSED)
def test_refused_op_is_named_at_its_line(name):
    case, (text, op) = kernels.CASES[name](), REFUSED[name]
    with pytest.raises(AscendError, match=f"{op} is not imported") as caught:
        apply(estimate, case)
    assert str(caught.value).startswith(line_of(case.kernel, f" {text}"))


def test_time_follows_size_and_chip():
    def time(count, soc):
        vector = TensorSpec(count, np.float32)
        report = estimate(kernels.grid_stride, 40, vector, vector, count, BLOCK=4096, soc=soc)
        assert report.soc == soc
        return report.pipeline_us

    # Both sizes are far beyond L2.
    assert 3 < time(1 << 29, "910B1") / time(1 << 27, "910B1") < 5
    assert time(1 << 24, "910B4") > time(1 << 24, "910B1")
    assert time(1 << 20, "910_9363") > 0


def test_command_agrees_with_python(tmp_path):
    hivm, tiles, report = (tmp_path / name for name in ("hivm.mlir", "tiles.mlir", "report.json"))
    hivm.write_text(lower(kernels.axpy, 64, *AXPY, BLOCK=4096, stage="hivm"), encoding="utf-8")
    arguments = f"--args=arg6:0.5,arg7:{COUNT}"
    succeed("ascend-translate", "--import-hivm", hivm, "--grid=64", arguments, "-o", tiles)
    succeed("ascend-opt", tiles, f"--estimate-latency=report={report}")
    [function] = json.loads(report.read_bytes())["functions"]
    assert function["pipeline_us"] == estimate(kernels.axpy, 64, *AXPY, BLOCK=4096).pipeline_us


def test_report_is_a_whole_one(tmp_path):
    report = estimate(kernels.axpy, 64, *AXPY, BLOCK=4096, l2="warm", profile_dir=tmp_path)
    assert (tmp_path / "report.html").is_file()
    assert pickle.loads(pickle.dumps(report)).ops == report.ops
    assert report.pipeline_us < estimate(kernels.axpy, 64, *AXPY, BLOCK=4096).pipeline_us


# Source lines


@pytest.mark.parametrize("disabled", [None, "1"])
def test_library_functions_take_the_line_of_their_call(disabled, monkeypatch):
    monkeypatch.delenv("TRITON_DISABLE_LINE_INFO", raising=False)
    if disabled:
        monkeypatch.setenv("TRITON_DISABLE_LINE_INFO", disabled)
    hivm = apply(lower, kernels.CASES["margins"](), stage="hivm")
    assert os.environ.get("TRITON_DISABLE_LINE_INFO") == disabled
    aliases = dict(re.findall(r'^(#loc\d*) = loc\("(.*)\)$', hivm, re.MULTILINE))
    places = [aliases[each] for each in re.findall(r"hir\.vreduce.* loc\((#loc\d*)\)", hivm)]
    lines = {place.replace('"', "").rpartition(":")[0] + ":" for place in places}
    assert lines == {line_of(kernels.margins, f"tl.{each}(") for each in ("sum", "max", "min")}


def test_ops_have_source_lines():
    places = [op.location for op in apply(estimate, kernels.CASES["softmax_rows"]()).ops]
    assert all(place.startswith(kernels.__file__) for place in places)
    for text in ("tl.load", "tl.exp", "tl.store"):
        assert any(place.startswith(line_of(kernels.softmax_rows, text)) for place in places)


# Arguments


class Tensor:
    """As much of a PyTorch tensor as is read."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, f"torch.{array.dtype}"

    def data_ptr(self):
        return self.array.ctypes.data

    def stride(self, dimension):
        return self.array.strides[dimension] // self.array.itemsize

    def as_strided(self, shape, strides):
        return self.array.ravel()


def test_all_spellings_of_a_launch_agree():
    array = np.zeros(COUNT, "f4")
    expected = lower(kernels.axpy, 64, *AXPY, BLOCK=4096)
    assert lower(kernels.axpy, (64, 1), array, Tensor(array), *AXPY[2:], 4096) == expected
    by_name = {"out": array, "y": array, "alpha": np.float32(0.5), "count": np.int64(COUNT)}
    assert (
        lower(kernels.axpy, blocks, TensorSpec((2, COUNT // 2), tl.float32), BLOCK=4096, **by_name)
        == expected
    )


def test_arguments_are_specialised():
    def compile_for(count, kernel=kernels.grid_stride, x=VECTOR):
        return lower(kernel, 1, x, VECTOR, count, BLOCK=64, stage="hivm")

    pointers = ["memref<?xf32"] * 2
    assert parameters_of(compile_for(1)) == pointers
    assert parameters_of(compile_for(2)) == [*pointers, "i32"]
    assert parameters_of(compile_for(1 << 31)) == [*pointers, "i64"]
    general = triton.jit(kernels.grid_stride.fn, do_not_specialize=["count"])
    assert parameters_of(compile_for(1, general)) == [*pointers, "i32"]
    assert compile_for(32).count("tt.divisibility") == 3
    assert compile_for(33).count("tt.divisibility") == 2
    assert compile_for(33, x=np.zeros(64, "f4")[1:]).count("tt.divisibility") == 1


def test_defaults_and_none():
    half = TensorSpec((64, 64), "float16")
    hivm = lower(kernels.linear, (1, 1), half, half, None, half, 64, 64, 64, stage="hivm")
    assert parameters_of(hivm) == [*["memref<?xf16"] * 3, "i32", "i32"]


def test_scalars_after_a_specialised_one_keep_their_places():
    x, row = np.ones((1, 40), "f4"), np.arange(40, dtype="f4")
    tiles = lower(kernels.add_row, (1, 1), x, row, x, 1, 40, 48, TH=8, TW=64)
    np.testing.assert_array_equal(ascend_mlir.run(tiles, x.ravel(), row)[0], row + 1)


def test_options_reach_the_vendors_compiler():
    def buffers(**options):
        hivm = lower(kernels.grid_stride, 4, *AXPY[:2], COUNT, 512, stage="hivm", **options)
        return hivm.count("hir.pointer_cast")

    assert buffers(multibuffer=False) < buffers() == buffers(num_warps=8)


def test_contents_decide_trip_counts():
    def time(starts):
        x, out = TensorSpec((4000, 64), "float32"), TensorSpec((2, 64), "float32")
        return estimate(kernels.segment_sum, 2, x, starts, out, 64).pipeline_us

    long = np.array([0, 2000, 4000], "i4")
    assert time(long) == time(Tensor(long)) == time(TensorSpec(3, "int32", values=long))
    assert time(long) > 2 * time(long // 1000)
    with pytest.raises(AscendError, match="the contents of `starts` are not known"):
        time(TensorSpec(3, "int32"))


def test_contents_may_exceed_a_command_line():
    tokens = np.arange(60000, dtype="i4")
    table = TensorSpec((60000, 16), "float16")
    assert "memref<128xf16" in lower(kernels.embedding, 8, table, tokens, table, 16)


# Sweeps


def tuned_axpy(*sizes, **keywords):
    configs = [triton.Config({"BLOCK": size}) for size in sizes]
    return triton.autotune(configs, key=["count"], **keywords)(kernels.axpy)


def test_sweep_ranks_and_goes_on_after_failures():
    configs = [{"BLOCK": [1 << 17, 64, 2]}, triton.Config({"BLOCK": 4096}, multibuffer=False)]
    trials = sweep(kernels.axpy, blocks, *AXPY, configs=configs)
    assert [trial.tiling for trial in trials[:2]] == ["BLOCK:4096,multibuffer:False", "BLOCK:64"]
    errors = {trial.config["BLOCK"]: trial.error for trial in trials[2:]}
    assert "ub overflow" in errors[1 << 17] and "131,072 blocks" in errors[2]
    assert "ub overflow" in repr(trials)
    assert trials.rows()[0]["multibuffer"] is False
    assert trials.best.report == estimate(kernels.axpy, blocks, *AXPY, **trials.best.config)


def test_configuration_too_long_to_simulate_does_not_win():
    vector = TensorSpec(1 << 26, "float32")
    trials = sweep(kernels.grid_stride, 40, vector, vector, 1 << 26, configs={"BLOCK": [8, 4096]})
    assert trials.best.config == {"BLOCK": 4096}


def test_sweep_in_which_all_fail():
    trials = sweep(kernels.axpy, 1, *AXPY, configs={"BLOCK": [1 << 17, 1 << 18]}, jobs=1)
    with pytest.raises(AscendError, match="every configuration fails; at BLOCK:131072: .*overflow"):
        _ = trials.best


def test_autotuned_kernel():
    tuned = tuned_axpy(64, 4096, 1 << 17)
    assert [trial.pins["BLOCK"] for trial in sweep(tuned, blocks, *AXPY)] == [4096, 64, 1 << 17]
    assert estimate(tuned, blocks, *AXPY) == estimate(tuned.fn, blocks, *AXPY, BLOCK=4096)
    assert lower(tuned, blocks, *AXPY) == lower(tuned.fn, blocks, *AXPY, BLOCK=4096)
    assert len(sweep(tuned, blocks, *AXPY, configs={"BLOCK": 512})) == 1
    with pytest.raises(TypeError, match="both the call and its configuration set BLOCK"):
        estimate(tuned, blocks, *AXPY, BLOCK=64)
    with pytest.raises(RuntimeError, match="no Ascend device"):
        tuned.fn[(1,)](*AXPY, BLOCK=64)


def test_autotuner_prunes():
    def prune(configs, given, **keywords):
        return [config for config in configs if config.kwargs["BLOCK"] * 256 < given["count"]]

    tuned = tuned_axpy(512, 4096, prune_configs_by={"early_config_prune": prune})
    assert [trial.tiling for trial in sweep(tuned, blocks, *AXPY)] == ["BLOCK:512"]


def test_heuristics_see_the_configuration():
    kernel = triton.heuristics({"count": lambda given: 8 * given["BLOCK"]})(kernels.axpy)
    expected = estimate(kernels.axpy, 8, *AXPY[:4], 2048, 256)
    assert sweep(kernel, blocks, *AXPY[:4], configs={"BLOCK": 256}).best.report == expected
    tuned = triton.autotune([triton.Config({"BLOCK": 256})], key=[])(kernel)
    assert estimate(tuned, blocks, *AXPY[:4]) == expected


# Errors and warnings


@triton.jit
def add_three(value):
    return value + tl.arange(0, 3)


@triton.jit
def faulty(x, FAULT: tl.constexpr):
    at = x + tl.arange(0, 8)
    tl.static_assert(FAULT != "assertion", "as asked")
    if FAULT == "shapes":
        tl.store(at, add_three(tl.load(at)))
    if FAULT == "f64":
        tl.store(at, tl.load(at).to(tl.float64) * 3)


@pytest.mark.parametrize(
    ("fault", "line", "reason"),
    [
        ("assertion", "static_assert", "as asked"),
        ("shapes", "add_three", "incompatible dimensions"),
        ("f64", "def ", "bishengir-compile crashed on this kernel .*unsupported datatype"),
    ],
)
def test_vendors_errors_are_readable(fault, line, reason):
    with pytest.raises(AscendError) as caught:
        estimate(faulty, 1, VECTOR, fault)
    lines = str(caught.value).splitlines()
    assert lines[0].startswith(line_of(faulty, line)) and re.search(reason, lines[0])
    assert len(lines) <= 3


def test_overflow_is_the_only_error():
    with pytest.raises(AscendError) as caught:
        estimate(kernels.gelu, 1, VECTOR, VECTOR, 65536)
    [error] = (each for each in caught.value.diagnostics if each.severity == "error")
    assert error.message.startswith("ub overflow, requires")


def test_losing_the_double_buffer_warns():
    with pytest.warns(AscendWarning, match="set enable-auto-multi-buffer to false") as caught:
        report = estimate(kernels.grid_stride, 2, VECTOR, VECTOR, COUNT, 32768)
    assert caught.pop(AscendWarning).filename == __file__
    assert any("multi-buffer" in each.message for each in report.diagnostics)


def test_reaching_beyond_an_array_names_it():
    short = np.zeros(COUNT - 1, "f4")
    message = "the kernel reaches 262,144 elements into `y`, which has 262,143$"
    with pytest.raises(AscendError, match=message):
        estimate(kernels.axpy, 64, VECTOR, short, *AXPY[2:], 4096)
    estimate(kernels.axpy, 64, VECTOR, short, VECTOR, 0.5, COUNT - 1, 4096)


def test_a_view_reaches_as_far_as_its_strides():
    case = kernels.CASES["add_row"]()
    apply(lower, case, x=case.arguments["x"][:, :150])
    with pytest.raises(AscendError, match="into `x`"):
        apply(lower, case, x=case.arguments["x"][:, :150].copy())


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"soc": "950PR"}, AscendError, "cannot be estimated for 950PR"),
        ({"soc": "910Z"}, AscendError, "unknown chip '910Z'"),
        ({"compile_mode": "simt_only"}, AscendError, "a 950's code"),
        ({"grid": 0}, AscendError, "positive counts"),
        ({"grid": (1, 1, 1, 1)}, AscendError, "one to three"),
        ({"grid": (256, 256)}, AscendError, "at most 65,535"),
        ({"grid": 1.5}, TypeError, "the grid must be"),
        ({"kernel": kernels.gelu.fn}, TypeError, "must be a @triton.jit function"),
        ({"BLOKC": 64}, TypeError, "gelu: .*BLOKC"),
        ({"x": [1.0]}, TypeError, "x must be an array"),
        ({"x": np.zeros(64, "c8")}, TypeError, "no type 'complex64'"),
        ({"x": np.zeros(64, "f4")[::-1]}, AscendError, "x has strides"),
    ],
)
def test_bad_launch(change, kind, message):
    given = {"kernel": kernels.gelu, "grid": 1, "x": VECTOR, "out": VECTOR, "BLOCK": 64} | change
    with pytest.raises(kind, match=message):
        estimate(given.pop("kernel"), given.pop("grid"), **given)


def test_missing_packages_are_explained():
    done = call(
        sys.executable, "-Bc", "import sys; sys.modules['triton'] = None; import ascend_mlir.triton"
    )
    assert 'pip install ".[triton]"' in done.stderr.splitlines()[-1]


def test_example():
    printed = succeed(sys.executable, "-B", ROOT / "examples/python/triton_softmax.py")
    assert "ub overflow" in printed and "us  " in printed
    assert printed.endswith("computes the softmax\n")


def test_examples_of_the_manual(tmp_path):
    page = (ROOT / "docs/triton.md").read_text(encoding="utf-8")
    examples = dict(re.findall(r"(?s)<!-- not run: [^\n]*\n```(\w+)\n(.*?)```", page))
    # Triton's cache is filled only on a machine with a device.
    (tmp_path / "example.py").write_text(examples["python"] + WRITE_TTADAPTER, encoding="utf-8")
    done = call(sys.executable, "-B", "example.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "910B4" in done.stdout and "ub overflow" in done.stdout

    compilers = Path(ascendnpuir.__file__).parent / "bin"
    path = os.pathsep.join([str(compilers), os.environ["PATH"]])
    done = call("bash", "-ec", examples["sh"], cwd=tmp_path, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stderr
    assert "@double on 910B4" in done.stderr
