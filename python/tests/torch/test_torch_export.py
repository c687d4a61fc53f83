"""Exports and estimates of small modules: values, names, sizes and errors."""

import copy
import dataclasses
import pickle
import sys
import threading
from collections.abc import Callable
from typing import Any

import pytest

pytest.importorskip("torch_mlir", reason="./dev test-torch runs these")

import ascend_mlir
import numpy as np
import pandas
import torch
import torch_models
import transformers
from ascend_mlir import AscendError, AscendWarning
from ascend_mlir.torch import Exported, ExportError, estimate, export
from torch import nn


class Call(nn.Module):  # type: ignore[misc, unused-ignore]
    """Calls `function` with itself and the arguments; the keywords become its attributes."""

    def __init__(self, function: Callable[..., Any], **attributes: Any) -> None:
        super().__init__()
        self.function = function
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, x: Any, y: Any = None) -> Any:
        return self.function(self, x) if y is None else self.function(self, x, y)


def make_mlp() -> nn.Module:
    block = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 64))
    return Call(lambda m, x: m.head(x + m.block(x)), block=block, head=nn.Linear(64, 16))


@pytest.fixture(autouse=True)
def seed() -> None:
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def mlp() -> Exported:
    return export(make_mlp(), torch.empty(32, 64))


def check_values(module: nn.Module, *inputs: torch.Tensor, tolerance: float = 1e-4) -> None:
    exported = export(module, inputs)
    arrays = [each.numpy() for each in inputs]
    actual = ascend_mlir.run(exported, *arrays, *exported.weight_arrays(module))
    with torch.no_grad():
        expected = module.eval()(*inputs)
    expected = expected if isinstance(expected, torch.Tensor) else expected[0]
    np.testing.assert_allclose(actual[0], expected.numpy(), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float16, 1e-2)])
def test_convolutions_compute_what_pytorch_does(dtype: torch.dtype, tolerance: float) -> None:
    norm = nn.BatchNorm2d(16)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.5, 2)
    module = nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), norm, nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 16, 3, groups=16), nn.Hardswish(), nn.AdaptiveAvgPool2d(1)),
        *(nn.Flatten(), nn.Dropout(), nn.Linear(16, 10)),
    )
    check_values(module.to(dtype), torch.randn(2, 3, 16, 16, dtype=dtype), tolerance=tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.float16, 1e-2)])
def test_llama_block_computes_what_pytorch_does(dtype: torch.dtype, tolerance: float) -> None:
    module = torch_models.LlamaBlock(
        hidden_size=64, intermediate_size=96, num_attention_heads=4, num_key_value_heads=2
    )
    check_values(module.to(dtype), torch.randn(1, 24, 64, dtype=dtype), tolerance=tolerance)


def test_padded_bert_computes_what_pytorch_does() -> None:
    config = transformers.BertConfig(
        vocab_size=50,
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=2,
        num_hidden_layers=1,
        initializer_range=0.2,
    )
    # The second sequence is all padding.
    mask = (torch.arange(24) < torch.tensor([[17], [0]])).long()
    check_values(transformers.BertModel(config), torch.randint(50, (2, 24)), mask)


@pytest.mark.parametrize(("shape", "dim"), [((3, 37), 1), ((5, 4), -2), ((2, 1100, 2), 1)])
def test_cumulative_sum(shape: tuple[int, ...], dim: int) -> None:
    check_values(Call(lambda m, x: x.cumsum(dim)), torch.randint(9, shape).float())


def check_all_values(function: Callable[..., Any], *inputs: torch.Tensor) -> None:
    """For functions that only pick and move values, so the results are exact."""
    module = Call(lambda m, *arguments: function(*arguments))
    actual = ascend_mlir.run(export(module, inputs), *(each.numpy() for each in inputs))
    for ours, theirs in zip(actual, function(*inputs), strict=True):
        np.testing.assert_array_equal(ours, theirs.numpy(), strict=True)


def test_extremes_are_found_at_their_first_position() -> None:
    x = torch.randint(5, (4, 3, 40)).half()
    x[0], x[1, 2, 30] = -torch.inf, torch.nan
    check_all_values(
        lambda x: (
            *(x.argmax(-1), x.argmin(1, keepdim=True), x.argmax(), x.argmin(keepdim=True)),
            *(*x.max(0), *x.min(-1, keepdim=True), x.int().argmax(1)),
        ),
        x,
    )


def test_argmax_costs_a_few_maxima() -> None:
    logits = torch.empty(1, 50257, dtype=torch.float16)
    place = estimate(Call(lambda m, x: x.argmax(-1)), logits)
    assert place.pipeline_us < 5 * estimate(Call(lambda m, x: x.amax(-1)), logits).pipeline_us


def test_sort() -> None:
    x = torch.randn(5, 300, generator=torch.Generator().manual_seed(0))
    check_all_values(lambda x: (*x.sort(), *x.sort(0, descending=True), *x.topk(50)), x)


def test_topk() -> None:
    x = torch.randperm(6 * 20).view(6, 20).float()
    check_all_values(lambda x: (*x.topk(3), *x.topk(2, 0, largest=False)), x)


def test_topk_picks_equal_values_once_each() -> None:
    x = np.array([[2, 7, 7, 1], [-np.inf, 3, -np.inf, -np.inf]], np.float32)
    _, places = ascend_mlir.run(export(Call(lambda m, x: tuple(x.topk(3))), torch.empty(2, 4)), x)
    assert places.tolist() == [[1, 2, 0], [1, 0, 2]]


def test_scatter() -> None:
    index = torch.rand(6, 20).argsort()[:, :3].contiguous()
    check_all_values(
        lambda x, i: (x.scatter(1, i, -x), x.T.scatter(-2, i.T, 0.5)), torch.randn(6, 20), index
    )


def test_router_with_a_dynamic_number_of_tokens() -> None:
    def route(module: Any, x: torch.Tensor) -> Any:
        scores = module.gate(x).softmax(-1)
        weights, experts = scores.topk(2)
        return torch.zeros_like(scores).scatter(1, experts, weights), scores.argmax(-1)

    module, x = Call(route, gate=nn.Linear(32, 8)), torch.randn(21, 32)
    exported = export(module, torch.empty(6, 32), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
    assert exported.estimate().unmodelled == ()
    arrays = x.numpy(), *exported.weight_arrays(module)
    actual = ascend_mlir.run(exported, *arrays, shapes={0: x.shape})
    for ours, theirs in zip(actual, module(x), strict=True):
        np.testing.assert_allclose(ours, theirs.detach().numpy(), atol=1e-5)


def test_nearest_upsampling() -> None:
    resize = nn.functional.interpolate
    check_all_values(
        lambda x: (resize(x, scale_factor=2), resize(x, (4, 18)), resize(x, scale_factor=1.5)),
        torch.randn(2, 3, 4, 6),
    )
    assert (
        "tensor.extract " not in export(nn.Upsample(scale_factor=2), torch.empty(1, 3, 4, 6)).mlir
    )


def test_attributes_are_weights_and_literals_are_constants() -> None:
    module = Call(
        lambda m, x: x * m.scale + torch.tensor([1.0, 2, 3, 4]),
        scale=torch.randn(4),
        unused=nn.Linear(2, 2),
    )
    assert export(module, torch.empty(8, 4)).weights == ("scale",)
    check_values(module, torch.randn(8, 4))


def test_work_on_an_attribute_alone() -> None:
    module = Call(lambda m, x: x.masked_fill(m.seen == 0, -1), seen=torch.ones(8, 8).tril())
    assert export(module, torch.empty(8, 8)).weights == ("seen",)
    check_values(module, torch.randn(8, 8))


def test_the_module_is_not_changed() -> None:
    def forward(module: Any, x: torch.Tensor) -> Any:
        module.calls += 1
        module.total.add_(x.sum(0))
        return module.norm(x)

    module = Call(forward, calls=0, total=nn.Buffer(torch.zeros(8)), norm=nn.BatchNorm1d(8))
    module.lock = threading.Lock()
    x = torch.randn(4, 8)
    state, weight, random = copy.deepcopy(module.state_dict()), module.norm.weight, torch.seed()
    estimate(module, x)
    assert module.training and module.norm.training and module.calls == 0
    assert module.norm.weight is weight and weight.requires_grad
    torch.testing.assert_close(module.state_dict(), state)
    assert torch.equal(torch.get_rng_state(), torch.manual_seed(random).get_state())


def test_results_come_before_what_is_written_in_place() -> None:
    module = Call(lambda m, x: (None, m.total.add_(x) * 2, 3), total=nn.Buffer(torch.ones(8)))
    exported = export(module, torch.empty(8))
    result, total = ascend_mlir.run(exported, np.full(8, 2), *exported.weight_arrays(module))
    assert result.tolist() == [6] * 8 and total.tolist() == [3] * 8


def test_weights_need_no_memory() -> None:
    with torch.device("meta"):
        module = nn.Linear(2**20, 2**20)
        exported = export(module, torch.empty(1, 2**20))
    assert exported.weights == ("weight", "bias")
    assert len(exported.mlir) < 10_000
    with pytest.raises(AscendError, match="weight is on the meta device"):
        exported.weight_arrays(module)


def test_ways_to_give_inputs() -> None:
    module, x = Call(lambda m, x, y: x * y), torch.empty(8)
    both = export(module, (x, x))
    assert [each.name for each in both.inputs] == ["x", "y"]
    assert export(module, {"x": x, "y": x}) == export(module, [x], kwargs={"y": x}) == both
    assert [each.name for each in export(module, (x, 2.0)).inputs] == ["x"]


def test_compiled_and_parametrized_modules() -> None:
    module = nn.Sequential(nn.utils.parametrizations.weight_norm(nn.Linear(64, 64)))
    result = estimate(torch.compile(module), torch.empty(8, 64))
    assert [each.module for each in result.modules()] == ["0"]


def test_times_by_module(mlp: Exported) -> None:
    result = mlp.estimate(fuse=False)
    assert [(each.module, each.type) for each in result.modules()] == [
        ("(root)", "Call"),
        ("block.0", "Linear"),
        ("block.1", "GELU"),
        ("block.2", "Linear"),
        ("head", "Linear"),
    ]
    _, block, _ = result.modules(depth=1)
    assert block == result["block"] and block.type == "Sequential"
    assert block.pipeline_us == pytest.approx(sum(result[f"block.{i}"].pipeline_us for i in "012"))
    assert result[""].pipeline_us == pytest.approx(result.pipeline_us, abs=1e-4)
    assert "block.1" in result and "bloc" not in result
    with pytest.raises(KeyError, match="no module named 'bloc'"):
        result["bloc"]
    with pytest.raises(ValueError, match="depth is -1"):
        result.modules(-1)


def test_rows_and_table(mlp: Exported) -> None:
    result = mlp.estimate(soc="910B4", fuse=False)
    frame = pandas.DataFrame(result.rows())
    assert list(frame) == ["module", "type", "pipeline_us", "roofline_us", "share", "bound"]
    assert frame.pipeline_us.sum() == pytest.approx(result.pipeline_us, abs=1e-4)
    assert frame.roofline_us.sum() == pytest.approx(result.roofline_us, abs=1e-4)
    assert frame.share.sum() == pytest.approx(1, abs=1e-4)
    title, _, _, _, rest, total, trust, origin = result.table(limit=2).splitlines()
    own = str(result.report).splitlines()
    assert "typical error" in trust and trust in own and origin == own[-1]
    assert title == "Call on 910B4"
    assert rest.startswith("  3 more")
    assert total.split()[:2] == ["total", f"{result.pipeline_us:.2f}"]
    assert repr(pickle.loads(pickle.dumps(result))) == result.table()


@pytest.mark.parametrize(
    ("location", "module"),
    [
        ("unknown", "(unattributed)"),
        ('"elsewhere.py":1:1', "(unattributed)"),
        ('fused["block.0", "block.2"]', "block"),
        ('fused["block.0", "head"]', "(root)"),
        ('callsite("block.1" at "head")', "block.1"),
    ],
)
def test_locations(mlp: Exported, location: str, module: str) -> None:
    edited = dataclasses.replace(mlp, mlir=mlp.mlir.replace('loc("head")', f"loc({location})"))
    before, after = (
        {each.module: each.pipeline_us for each in exported.estimate().modules()}
        for exported in (mlp, edited)
    )
    assert after[module] == pytest.approx(before.get(module, 0) + before["head"], abs=1e-4)
    assert module in edited.estimate().table()


def test_odd_names_and_shared_modules() -> None:
    name = "第一 layer"
    parts = nn.ModuleDict({name: nn.Linear(64, 64)})
    x = torch.empty(8, 64)
    once = estimate(Call(lambda m, x: m.parts[name](x), parts=parts), x)
    twice = estimate(Call(lambda m, x: m.parts[name](m.parts[name](x)), parts=parts), x)
    assert [each.module for each in twice.modules()] == [f"parts.{name}"]
    assert twice["parts"].pipeline_us > 1.5 * once["parts"].pipeline_us


@pytest.fixture(scope="module")
def dynamic() -> Exported:
    rows = {0: torch.export.Dim("rows", min=4, max=4096)}
    x = torch.empty(16, 64)
    return export(Call(lambda m, x, y: x * y), (x, x), dynamic_shapes=(rows, rows))


def test_dynamic_sizes(dynamic: Exported) -> None:
    assert dynamic.estimate().report == dynamic.estimate(shapes="arg0:16x64").report
    large = dynamic.estimate(shapes={"x": (4096, 64), 1: (4096, 64)})
    assert large.pipeline_us > dynamic.estimate().pipeline_us


def test_dynamic_integer() -> None:
    module = Call(lambda m, x, n: x[:n].exp())
    sizes = (None, torch.export.Dim.DYNAMIC)
    exported = export(module, (torch.empty(4096, 256), 16), dynamic_shapes=sizes)
    small, large = exported.estimate(), exported.estimate(shapes={"y": 4000})
    assert small.unmodelled == large.unmodelled == ()
    assert large.pipeline_us > small.pipeline_us


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": (8192, 64)}, "size 0 of x is 8192, but must be at most 4096"),
        ({"x": (2, 64)}, "size 0 of x is 2, but must be at least 4"),
        ({"x": (32, 64)}, "size 0 of y is 16, but must equal size 0 of x, 32"),
        ({"x": (16, 32)}, "size 1 of x is 32, but was exported as 64"),
        ({"x": 16}, "x has 2 sizes, not 1"),
        ({"z": 16}, "shapes names 'z', but the inputs are: x, y"),
        ("x:big", "shapes has 'x:big'"),
    ],
)
def test_sizes_that_the_trace_does_not_cover(dynamic: Exported, shapes: Any, message: str) -> None:
    with pytest.raises(AscendError, match=message):
        dynamic.estimate(shapes=shapes)


def test_an_op_without_linalg_is_unmodelled() -> None:
    module = Call(lambda m, x: m.pick(x.exp()), pick=Call(lambda m, x: x.cumprod(1)))
    with pytest.warns(AscendWarning, match="tm_tensor.scan is not modelled"):
        result = estimate(module, torch.empty(4, 64))
    assert [each.location for each in result.unmodelled] == ["pick"]
    assert "partial: 1 unmodelled\n" in result.table()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda m, x: x @ x, "PyTorch cannot export Sequential: RuntimeError"),
        (lambda m, x: x if x.sum() > 0 else -x, "PyTorch cannot export .*data-dependent"),
        (lambda m, x: x.nonzero(), 'aten.nonzero.default in "0" depends on data'),
        (lambda m, x: torch.linalg.svdvals(x), 'cannot lower torch.aten._linalg_svd in "0"'),
        (lambda m, x: None, "the module returns no tensor"),
    ],
)
def test_failed_exports(function: Callable[..., Any], message: str) -> None:
    with pytest.raises(ExportError, match=message):
        export(nn.Sequential(Call(function)), torch.empty(4, 8))


def test_bad_arguments() -> None:
    wrong: Any = torch.relu
    with pytest.raises(TypeError, match="must be a torch.nn.Module"):
        export(wrong, torch.empty(4))
    with pytest.raises(TypeError, match="example_inputs must be .* not ndarray"):
        export(nn.ReLU(), np.ones(4))
    options: Any = {"chip": "910B1"}
    with pytest.raises(TypeError, match="unknown option 'chip'"):
        estimate(nn.ReLU(), torch.empty(4), **options)
    with pytest.raises(AscendError, match="H100"):
        estimate(nn.ReLU(), torch.empty(4), soc="H100")


def test_missing_extra(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "torch_mlir.extras.fx_importer", None)
    with pytest.raises(ImportError, match=r"needs PyTorch and torch-mlir.*\[torch\]"):
        export(nn.ReLU(), torch.empty(4))
