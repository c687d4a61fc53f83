"""Well-known models must come out whole, with the work that their papers count."""

import functools
import math
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch_mlir", reason="./dev test-torch runs these")

import ascend_mlir.torch
import torch
import torch_models
import torchvision
from ascend_mlir.torch import Exported, ModuleReport

DTYPES = {"f16": torch.float16, "f32": torch.float32}
TOKENS = torch_models.TOKENS


def base_transformer_macs(tokens: int) -> int:
    """Twelve layers of width 768."""
    return 12 * (12 * tokens * 768**2 + 2 * tokens**2 * 768)


def gpt2_macs(tokens: int) -> int:
    return base_transformer_macs(tokens) + tokens * 768 * 50257


def llama_block_macs(tokens: int) -> int:
    return tokens * 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336) + 2 * tokens**2 * 4096


def published_macs(name: str) -> float:
    """torchvision calls them operations, and counts in billions."""
    return float(torchvision.models.get_model_weights(name).DEFAULT.meta["_ops"]) * 1e9


MACS = {
    "resnet18": published_macs("resnet18"),
    "resnet50": published_macs("resnet50"),
    "mobilenet_v3": published_macs("mobilenet_v3_large"),
    "vit": published_macs("vit_b_16"),
    "bert": base_transformer_macs(TOKENS),
    "gpt2": gpt2_macs(TOKENS),
    "llama_block": llama_block_macs(TOKENS),
}
ATTENTION_LAYERS = {"vit": 12, "bert": 12, "gpt2": 12, "llama_block": 1}


@functools.cache
def export(name: str, dtype: str) -> Exported:
    return ascend_mlir.torch.export(*torch_models.build(name, DTYPES[dtype]))


@functools.cache
def estimate(name: str, dtype: str, soc: str) -> ModuleReport:
    return export(name, dtype).estimate(soc=soc)


def check(result: ModuleReport, macs: float) -> None:
    assert result.unmodelled == ()
    assert sum(each.macs * each.count for each in result.kernels) == pytest.approx(macs, rel=0.01)
    assert 0 < result.roofline_us < result.pipeline_us
    for depth in (None, 0, 1, 3):
        times = {each.module: each.pipeline_us for each in result.modules(depth)}
        assert math.fsum(times.values()) == pytest.approx(result.pipeline_us, abs=0.01)
        assert "(unattributed)" not in times


@pytest.mark.parametrize("soc", ["910B1", "950PR"])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", torch_models.NAMES)
def test_model(name: str, dtype: str, soc: str) -> None:
    check(estimate(name, dtype, soc), MACS[name])


@pytest.mark.parametrize("name", ATTENTION_LAYERS)
def test_attention_is_fused(name: str) -> None:
    kernels = estimate(name, "f16", "910B1").kernels
    assert sum(each.name.startswith("attention") for each in kernels) == ATTENTION_LAYERS[name]


@pytest.mark.parametrize("name", ["resnet50", *ATTENTION_LAYERS])
def test_f16_products_stay_f16(name: str) -> None:
    # The 950 multiplies f32 many times more slowly.
    half, single = (estimate(name, dtype, "950PR") for dtype in DTYPES)
    assert half.roofline_us < single.roofline_us / 2


@pytest.mark.parametrize("name", ["gpt2", "llama_block"])
def test_dynamic_sequence_length(name: str) -> None:
    module, (example,) = torch_models.build(name, torch.float16)
    length = torch.export.Dim("length", max=1024)
    exported = ascend_mlir.torch.export(module, example, dynamic_shapes=({1: length},))
    macs = gpt2_macs if name == "gpt2" else llama_block_macs

    same = exported.estimate()
    check(same, macs(TOKENS))
    assert same.pipeline_us == pytest.approx(estimate(name, "f16", "910B1").pipeline_us, rel=0.1)
    longer = exported.estimate(shapes={0: (1, 333, *example.shape[2:])})
    check(longer, macs(333))
    assert longer.pipeline_us > same.pipeline_us


def test_every_convolution_has_its_time() -> None:
    module, _ = torch_models.build("resnet18", torch.float16)
    result = estimate("resnet18", "f16", "910B1")
    names = [name for name, part in module.named_modules() if isinstance(part, torch.nn.Conv2d)]
    assert len(names) == 20
    for name in names:
        assert result[name].type == "Conv2d"
        assert result[name].pipeline_us > 1


def test_example() -> None:
    script = Path(__file__).parents[3] / "examples/python/pytorch.py"
    lines = subprocess.check_output([sys.executable, "-B", script], text=True).splitlines()
    assert lines[0] == "ResNet on 910B1"
    assert {"conv1", "layer4", "fc", "total"} <= {line.split()[0] for line in lines}
    assert lines[-1].startswith("layer1.0.conv1 takes ")
