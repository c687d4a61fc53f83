"""ONNX models: values, sizes, weights, errors and the command line."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch_mlir", reason="./dev test-torch runs these")

import ascend_mlir
import huggingface_hub
import numpy as np
import onnx
import onnx.parser
from ascend_mlir import AscendError, Report
from ascend_mlir.onnx import convert
from onnx.reference import ReferenceEvaluator

pytestmark = pytest.mark.filterwarnings("error::ascend_mlir.AscendWarning")

MLP = """(float[batch, 32] x, float[batch, 24] skip) => (float[batch, 24] y) {
    [first] h = Gemm(x, w, b)
    r = Relu(h)
    y = Add(r, skip)
}"""


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def make(graph, opset=17, **initialisers):
    header = f'<ir_version: 9, opset_import: ["": {opset}, "custom": 1]>'
    model = onnx.parser.parse_model(f"{header} model {graph}")
    for name, array in initialisers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def make_mlp():
    return make(MLP, w=random(32, 24), b=random(24), unused=random(40, 40))


@pytest.fixture
def save(tmp_path):
    def save(model, **options):
        onnx.save(model, tmp_path / "m.onnx", **options)
        return tmp_path / "m.onnx"

    return save


def check_values(path, *inputs):
    model = onnx.load(path)
    names = (each.name for each in model.graph.input)
    expected = ReferenceEvaluator(model).run(None, dict(zip(names, inputs, strict=False)))
    for ours, theirs in zip(ascend_mlir.run(path, *inputs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)


def test_initialisers_are_weights(save):
    model = make_mlp()
    # As old exporters write it.
    model.graph.input.append(onnx.helper.make_tensor_value_info("w", 1, (32, 24)))
    path = save(model)
    check_values(path, random(5, 32), random(5, 24))
    converted = convert(path, "batch:5")
    assert converted.inputs == {"x": (5, 32), "skip": (5, 24)}
    assert converted.weights == ("w",)
    assert "tensor<32x24xf32> {ascend.weight}" in converted.mlir
    assert any('"first"' in op.mlir_location for op in ascend_mlir.estimate(converted).ops)


@pytest.mark.parametrize("opset", [9, 13, 21])
def test_convolutions(save, opset):
    graph = """(float[n, 3, 12, 12] x) => (float[n, 10] y) {
        c = Conv<pads = [1, 1, 1, 1]>(x, filter, bias)
        r = Relu(c)
        p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
        a = GlobalAveragePool(p)
        d, mask = Dropout(a)
        f = Flatten(d)
        m = MatMul(f, w)
        y = Softmax(m)
    }"""
    model = make(graph, opset, filter=random(16, 3, 3, 3), bias=random(16), w=random(16, 10) / 8)
    check_values(save(model), random(2, 3, 12, 12))


def test_arithmetic_on_sizes_and_branches_on_them(save):
    graph = """(float[a, b] x) => (float[c, d] y) {
        s = Shape(x)
        three = Constant<value = int64 {3}>()
        rest = Constant<value_ints = [-1, -1]>()
        same = Equal(s, three)
        t = Where(same, rest, s)
        flip = Constant<value = int64[2] {1, 0}>()
        u = Gather(t, flip)
        r = Reshape(x, u)
        size = Size(x)
        large = Greater(size, three)
        y = If(large) <
            then_branch = g1 () => (float[c, d] p) { p = MatMul(x, r) },
            else_branch = g2 () => (float[c, d] q) { q = Neg(r) }>
    }"""
    path = save(make(graph))
    check_values(path, random(3, 8))
    check_values(path, random(1, 2))


def test_branches_on_data(save):
    graph = """(float[4, 32] x, bool c) => (float[4, 32] y) {
        y = If(c) <
            then_branch = g1 () => (float[4, 32] p) { h = MatMul(x, w)  p = Relu(h) },
            else_branch = g2 () => (float[4, 32] q) { q = Neg(x) }>
    }"""
    path = save(make(graph, w=random(32, 32)))
    for condition in (True, False):
        check_values(path, random(4, 32), np.array(condition))


def test_local_functions_and_large_constants(save):
    model = make(
        """(float[4, 32] x) => (float[4, 32] y) { y = custom.layer(x) }
        <domain: "custom", opset_import: ["": 17]>
        layer (a) => (b) { w = Constant<value = float {0}>()  b = MatMul(a, w) }"""
    )
    model.functions[0].node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(random(32, 32)))
    check_values(save(model), random(4, 32))
    assert len(convert(save(model)).weights) == 1


def test_top_k_and_scatter(save):
    graph = """(float[4, 40] x) => (float[4, 40] y, int64[4, 3] i) {
        v, i = TopK(x, k)
        n = Neg(v)
        y = ScatterElements<axis = 1>(x, i, n)
    }"""
    check_values(save(make(graph, k=np.array([3]))), random(4, 40))


def test_operators_of_transformers(save):
    graph = """(float[2, 4, 8, 16] x) => (float[2, 4, 8, 16] y) {
        n = RMSNormalization(x, w)
        r = RotaryEmbedding(n, cos, sin)
        a = Attention<is_causal = 1>(r, r, x)
        y = Swish(a)
    }"""
    angles = random(2, 8, 8)
    model = make(graph, 24, w=random(16), cos=np.cos(angles), sin=np.sin(angles))
    check_values(save(model), random(2, 4, 8, 16))


def test_quantised_weights(save):
    graph = """(float[4, 32] x) => (float[4, 24] y) {
        w = DequantizeLinear(q, scale, zero)
        y = MatMul(x, w)
    }"""
    q = (random(32, 24) * 30).astype(np.int8)
    path = save(make(graph, 19, q=q, scale=np.array(0.01, np.float32), zero=np.array(0, np.int8)))
    check_values(path, random(4, 32))
    assert "tensor<32x24xi8> {ascend.weight}" in convert(path).mlir


def test_external_data(save):
    path = save(make_mlp(), save_as_external_data=True, location="m.data")
    inputs = random(5, 32), random(5, 24)
    check_values(path, *inputs)
    before = ascend_mlir.estimate(path, shapes="batch:5")
    os.truncate(path.with_name("m.data"), 100)
    with pytest.raises(AscendError, match=r'cannot read "w" from .*m\.data: .*whole copy'):
        ascend_mlir.run(path, *inputs)
    path.with_name("m.data").unlink()
    assert ascend_mlir.estimate(path, shapes="batch:5") == before


def test_large_weights_are_not_read(save):
    model = make("(float16[1, 65536] x) => (float16[1, 65536] y) { y = MatMul(x, w) }")
    weight = model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT16)
    weight.dims.extend([65536, 65536])
    weight.data_location = onnx.TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="absent.data")
    converted = convert(save(model))
    assert len(converted.mlir) < 10_000
    assert sum(each.macs for each in ascend_mlir.estimate(converted).kernels) == 2**32


def test_ways_to_give_sizes(save):
    path = save(make_mlp())
    expected = convert(path, "x:5x32, skip:5x24").mlir
    for shapes in ("x:5x32", {"batch": 5}, {1: (5, 24)}):
        assert convert(path, shapes).mlir == expected
    with pytest.raises(TypeError, match="shapes must be a mapping"):
        convert(path, {"batch": 5.0})


def test_unnamed_sizes_and_odd_names(save):
    model = make("(float[?, 8] x) => (float[?, 8] y) { y = Relu(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = "scope/x:0"
    assert convert(save(model), "scope/x:0:3x8").inputs == {"scope/x:0": (3, 8)}
    with pytest.raises(AscendError, match=r"missing for scope/x:0 \[\?, 8\]"):
        convert(save(model))


def test_every_function_takes_the_path(save):
    path, shapes = str(save(make_mlp())), {"x": (64, 32)}
    assert "ascend.launch" in ascend_mlir.lower(path, shapes=shapes)
    best = ascend_mlir.sweep(path, ["best", "vendor"], shapes=shapes).best
    assert best.pipeline_us == ascend_mlir.estimate(path, shapes=shapes).pipeline_us
    assert ascend_mlir.run(path, shapes=shapes, compare=True)[0].shape == (64, 24)
    with pytest.raises(AscendError, match="takes the inputs x, skip, but got 1"):
        ascend_mlir.run(path, random(5, 32))


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (None, r"m.onnx: sizes are missing for x \[batch, 32\], skip .* as in x:1x32"),
        ("rows:5", r"'rows', which is no input or dimension of x \[batch, 32\]"),
        ("x:5x33", r"x:5x33, but the input is x \[batch, 32\]"),
        ("x:5", r"x:5, but the input is x \[batch, 32\]"),
        ("x:5x32,batch:6", "batch is 5 by x:5x32, but 6 by batch:6"),
        ("batch:5x2", "batch is a dimension and takes one size"),
        ("x:big", "shapes has 'x:big'"),
        ({"batch": -1}, "a size must be from 0"),
    ],
)
def test_bad_sizes(save, shapes, message):
    with pytest.raises(AscendError, match=message):
        ascend_mlir.estimate(save(make_mlp()), shapes=shapes)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("y = custom.Fused(x)", 'Fused in "here" is not an operator of ONNX .*standard operators'),
        ("y = NonZero(x)", 'NonZero in "here" depends on data'),
        ("y = MatMul(x, x)", r'MatMul in "here" does not take float\[4, 8\], .*check `shapes`'),
        (
            "s = Constant<value_ints = [1, 8]>() [there] y = Reshape(x, s)",
            r'Reshape in "there" cannot make float\[1, 8\] of float\[4, 8\]',
        ),
        ("y = Relu(z)", 'Relu in "here" reads "z"'),
        ("z = Relu(x)", 'nothing gives the output "y"'),
        ("y = Cast<to = 8>(x)", 'cannot lower onnx.Cast in "here".*replace that part'),
    ],
)
def test_bad_ops(save, node, message):
    with pytest.raises(AscendError, match=f"m.onnx: .*{message}"):
        convert(save(make(f"(float[4, 8] x) => (float[a, b] y) {{ [here] {node} }}")))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "0 bytes are not an ONNX model"),
        (b"<html>Not found</html>", "not an ONNX model"),
        (make_mlp().SerializeToString()[:2000], "only the start of one; export or download"),
        (make_mlp().SerializeToString().replace(b"custom", b"\xffustom"), "the model is not valid"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=["empty", "text", "truncated", "damaged", "pointer"],
)
def test_bad_files(tmp_path, data, message):
    (tmp_path / "m.onnx").write_bytes(data)
    with pytest.raises(AscendError, match=f"m.onnx: .*{message}"):
        ascend_mlir.estimate(tmp_path / "m.onnx")


def run_command(*arguments):
    command = [sys.executable, "-B", "-m", "ascend_mlir.onnx", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_command_line(save, tmp_path):
    path, output = save(make_mlp()), tmp_path / "out.json"
    options = "-s", "910B4", "--precision", "f16", "-o", output, "--profile-dir", tmp_path / "p"
    done = run_command(path, "--shapes", "batch:5", *options)
    expected = ascend_mlir.estimate(path, shapes="batch:5", soc="910B4", precision="f16")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{expected}\n", "")
    assert Report.load(output).pipeline_us == expected.pipeline_us
    assert (tmp_path / "p/report.html").is_file()

    emitted = run_command(path, "--shapes", "x:5x32", "--emit-mlir")
    assert emitted.stdout == convert(path, "batch:5").mlir
    failed = run_command(path)
    assert failed.returncode == 1
    assert failed.stderr.startswith(f"error: {path}: sizes are missing")


@pytest.fixture(scope="module")
def minilm():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ascend-mlir/models")
    name = "Xenova/all-MiniLM-L6-v2"
    return huggingface_hub.hf_hub_download(name, "onnx/model.onnx", cache_dir=cache)


def test_minilm_is_estimated_whole(minilm):
    report = ascend_mlir.estimate(minilm, shapes={"input_ids": (1, 128)}, precision="f16")
    assert report.unmodelled == ()
    macs = 6 * (12 * 128 * 384**2 + 2 * 128**2 * 384)
    assert sum(each.macs * each.count for each in report.kernels) == macs
    assert sum(each.name.startswith("attention") for each in report.kernels) == 6


def test_minilm_computes_what_onnx_does(minilm):
    tokens = np.array([[101, 7592, 2088, 102, 0, 0]])
    check_values(minilm, tokens, (tokens > 0).astype(np.int64), np.zeros_like(tokens))
