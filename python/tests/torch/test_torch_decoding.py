"""What a step of generation needs: caches, indexed writes, sampling and experts."""

import re
from pathlib import Path

import pytest

pytest.importorskip("torch_mlir", reason="./dev test-torch runs these")

import ascend_mlir
import numpy as np
import torch
import transformers
from ascend_mlir.torch import estimate, export
from test_torch_export import Call, check_all_values

pytestmark = pytest.mark.filterwarnings("error::ascend_mlir.AscendWarning")

TINY = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 1,
    "initializer_range": 0.2,
}
CACHES = {
    "static": lambda config: transformers.StaticCache(config, max_cache_len=16),
    "dynamic": lambda config: transformers.DynamicCache(config=config),
}


def build(config, **options):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config, **options)
    return model.eval().requires_grad_(False)


def get_tensor(cache, name):
    index, attribute = name.removeprefix("cache_layers_").split("_", 1)
    return getattr(cache.layers[int(index)], attribute)


@pytest.mark.parametrize("window", [None, 4])
@pytest.mark.parametrize("kind", CACHES)
def test_decode_step(kind, window):
    model = build(transformers.MistralConfig(**TINY, sliding_window=window))
    cache, token = CACHES[kind](model.config), torch.randint(50, (2, 1))
    model(torch.randint(50, (2, 6)), cache=cache)

    exported = export(model, token, kwargs={"cache": cache})
    assert cache.get_seq_length() == 6
    assert exported.estimate().unmodelled == ()
    state = [get_tensor(cache, each.name) for each in exported.inputs[1:]]
    logits, *_, keys, values = ascend_mlir.run(
        exported, token, *state, *exported.weight_arrays(model)
    )
    expected = model(token, cache=cache).logits, cache.layers[0].keys
    for ours, theirs in zip(
        (logits, keys, values), (*expected, cache.layers[0].values), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("kind", CACHES)
def test_prefill_of_an_empty_cache(kind):
    model = build(transformers.LlamaConfig(**TINY))
    cache, tokens = CACHES[kind](model.config), torch.randint(50, (2, 6))
    exported = export(model, tokens, kwargs={"cache": cache})
    state = [get_tensor(cache, each.name) for each in exported.inputs[1:]]
    logits, keys, *_ = ascend_mlir.run(exported, tokens, *state, *exported.weight_arrays(model))
    np.testing.assert_allclose(logits, model(tokens, cache=cache).logits, atol=1e-5)
    np.testing.assert_allclose(keys, cache.layers[0].keys, atol=1e-5)


def test_dynamic_length_of_a_cache():
    model = build(transformers.LlamaConfig(**TINY))
    cache = transformers.DynamicCache([(torch.empty(1, 2, 6, 8), torch.empty(1, 2, 6, 8))])
    sizes = dict.fromkeys(["layers_0_keys", "layers_0_values"], {2: torch.export.Dim.DYNAMIC})
    exported = export(
        model,
        {"input_ids": torch.zeros(1, 1, dtype=torch.long), "cache": cache},
        dynamic_shapes={"input_ids": None, "cache": sizes},
    )
    longer = exported.estimate(shapes=dict.fromkeys([1, 2], (1, 2, 4000, 8)))
    assert longer.pipeline_us > exported.estimate().pipeline_us


def test_decode_step_of_the_manual():
    page = (Path(__file__).parents[3] / "docs/pytorch.md").read_text()
    (code,) = (each for each in re.findall(r"(?s)```python\n(.*?)```", page) if "Cache" in each)
    names = {}
    exec(code, names)
    result, layers = names["result"], names["config"].num_hidden_layers
    assert result.unmodelled == ()
    assert sum(each.name.startswith("attention") for each in result.kernels) == layers
    # A step is bound by reading the weights and the cache, which it must not copy.
    assert result.pipeline_us < 2 * result.roofline_us


@pytest.mark.parametrize(
    "config",
    [
        transformers.MixtralConfig(**TINY, num_local_experts=4),
        transformers.Qwen3MoeConfig(
            **TINY, num_experts=8, num_experts_per_tok=3, moe_intermediate_size=16
        ),
    ],
    ids=lambda config: config.model_type,
)
def test_default_experts(config):
    model, tokens = build(config), torch.randint(50, (2, 6))
    implementation = model.config._experts_implementation
    exported = export(model, tokens)
    assert model.config._experts_implementation == implementation
    kernels = exported.estimate().kernels
    assert sum(each.name.startswith("grouped_matmul") for each in kernels) == 2
    logits, *_ = ascend_mlir.run(exported, tokens, *exported.weight_arrays(model))
    np.testing.assert_allclose(logits, model(tokens).logits, atol=1e-5)


def assign(x, place, values):
    x = x.clone()
    x[place] = values
    return x


def count(*shape):
    """Distinct whole numbers, whose sums are exact."""
    return torch.randperm(int(np.prod(shape))).view(shape).float()


@pytest.mark.parametrize("dim", [0, 1, -1])
def test_index_copy_and_add(dim):
    x, index = count(8, 9, 10), torch.tensor([5, 2, 7])
    check_all_values(
        lambda x, i: (
            x.index_copy(dim, i, -x.narrow(dim, 0, 3)),
            x.index_add(dim, i // 4, x.narrow(dim, 1, 3)),
        ),
        *(x, index),
    )


def test_assignment_counts_negative_indices_from_the_end():
    check_all_values(
        lambda x, i: (
            assign(x, (slice(None), i), -x[0, 0]),
            assign(x, i.flatten(), 0.5),
            assign(x, (i[0], i[1]), -x[0, :2]),
        ),
        *(count(8, 9, 10), torch.tensor([[-1, 2], [0, -3]])),
    )


def test_scatter_of_many_elements():
    index = torch.rand(6, 40).argsort()[:, :20].contiguous()
    check_all_values(
        lambda x, i: (x.scatter(1, i, -x), x.scatter(1, i, 0.5), x.scatter_add(1, i // 2, x)),
        *(count(6, 40), index),
    )


def test_scatter_of_rows():
    def scatter(x, index):
        index = index[..., None].expand(2, 3, 10)
        return x.scatter(1, index, -x), x.scatter_add(-2, index[:, :1].expand(2, 3, 10), x)

    check_all_values(scatter, count(2, 9, 10), torch.tensor([[5, 2, 7], [0, 8, 2]]))


def test_a_write_into_a_cache_costs_its_rows():
    cache, rows = (torch.empty(4, 8, n, 128, dtype=torch.float16) for n in (4096, 512))
    module = Call(lambda m, x, y: x.index_copy_(2, *y))
    written = estimate(module, (cache, (torch.empty(512, dtype=torch.long), rows)))
    assert written.pipeline_us < estimate(Call(lambda m, x: -x), cache).pipeline_us


def test_stable_sort_and_unsorted_topk():
    check_all_values(
        lambda x: (
            *x.sort(stable=True, descending=True),
            x.long().argsort(dim=0, stable=True),
            x.topk(3, sorted=False).values.sort().values,
        ),
        torch.randint(5, (6, 40)).float(),
    )
