"""The programs of ascend-llm give the logits of transformers."""

import pytest

pytest.importorskip("transformers", reason="./dev test-torch runs these")

import numpy as np
import torch
import transformers
from llm_serving import Deployment, Server, emit_programs

TINY = {
    "vocab_size": 101,
    "hidden_size": 64,
    "intermediate_size": 192,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "num_hidden_layers": 2,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 64}
ARCHITECTURES = {
    "llama": {"attention_bias": True, "mlp_bias": True},
    "mistral": {"sliding_window": 4},
    "qwen2": {"tie_word_embeddings": True},
    "qwen3": {"head_dim": 32},
    "mixtral": {"num_local_experts": 4, "num_experts_per_tok": 2},
    "qwen3_moe": {**EXPERTS, "num_experts": 8, "norm_topk_prob": True},
    "deepseek_v3": {
        **EXPERTS,
        "num_hidden_layers": 3,
        "first_k_dense_replace": 1,
        "num_key_value_heads": 4,
        "n_routed_experts": 16,
        "num_experts_per_tok": 3,
        "n_group": 4,
        "topk_group": 2,
        "n_shared_experts": 2,
        "q_lora_rank": 64,
        "kv_lora_rank": 48,
        "qk_nope_head_dim": 32,
        "qk_rope_head_dim": 16,
        "v_head_dim": 16,
    },
}
WITH_EXPERTS = ["mixtral", "qwen3_moe", "deepseek_v3"]
# Rounding may turn a close choice of experts, so narrow types are tried with all experts chosen.
ALL_CHOSEN = {
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 4},
    "deepseek_v3": {"n_routed_experts": 4, "num_experts_per_tok": 4, "n_group": 2},
}
YARN = {
    "rope_type": "yarn",
    "rope_theta": 10000.0,
    "factor": 40.0,
    "mscale": 1.0,
    "mscale_all_dim": 1.0,
    "original_max_position_embeddings": 64,
}

# The bounds are on the logits' root mean square error, relative to their own. Independent errors
# add as squares, so the 100 or so roundings on the way give 10 times that of one. In f32, each
# of a sum's 100 or so terms is rounded too.
TOLERANCES = {"f32": 100 * 2**-24, "f16": 10 * 2**-11, "bf16": 10 * 2**-8}
# An int8 step is 1/127 of up to 6 standard deviations, and its error a step over sqrt(12): 1.4%.
# Up to 7 tensors in each of 3 layers are rounded so.
INT8_TOLERANCE = 21**0.5 * 0.014

both_programs = pytest.mark.parametrize("kernels", ["vendor", "best"])


def draw_matrix(shape):
    """Integers of 4 bits, with a power of two for each 128 along K: quantising loses nothing."""
    *columns, k = shape
    scales = 2.0 ** -torch.randint(5, 7, (*columns, -(-k // 128)))
    return torch.randint(-7, 8, shape) * scales.repeat_interleave(128, -1)[..., :k]


def build(architecture, **changes):
    """No weight keeps a neutral value, with which a program could leave it out."""
    torch.manual_seed(0)
    settings = {**TINY, **ARCHITECTURES[architecture], **changes}
    config = transformers.AutoConfig.for_model(architecture, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    for name, weight in model.state_dict().items():
        if weight.ndim > 1:
            weight.copy_(draw_matrix(weight.shape))
        else:
            weight.copy_(torch.randint(-16, 17, weight.shape) / 64 + ("norm" in name))
    return model.eval().requires_grad_(False)


def draw_ids(model, on):
    shape = on.replicas * on.batch, on.prompt + 1
    return np.random.default_rng(0).integers(model.config.vocab_size, size=shape)


@pytest.fixture
def check(tmp_path, kernels, record_property):
    """A prefill, and then a decode step on the caches that it gave."""

    def check(model, **options):
        on = Deployment(**options)
        has_int8 = on.quant == "w8a8" or on.kv_dtype == "int8"
        ids = draw_ids(model, on)
        wanted = model(torch.tensor(ids)).logits.numpy()
        wanted = wanted.reshape(on.replicas, on.batch, *wanted.shape[1:]).repeat(on.tp, 0)
        programs, server = emit_programs(model, on, tmp_path), Server(model, on, tmp_path)
        for phase, start, end in ("prefill", 0, on.prompt), ("decode", on.prompt, on.prompt + 1):
            logits, tokens = server.step(programs[f"{phase}-{kernels}"], ids[:, start:end], start)
            last = wanted[:, :, end - 1]
            error = (np.linalg.norm(logits - last, axis=-1) / np.linalg.norm(last, axis=-1)).max()
            record_property(phase, float(error))
            assert error < (INT8_TOLERANCE if has_int8 else TOLERANCES[on.dtype]), phase
            # Rounded logits may tie.
            chosen = np.take_along_axis(logits, tokens[..., None], -1)
            assert (chosen == logits.max(-1, keepdims=True)).all()

    return check


@both_programs
@pytest.mark.parametrize("tp", [1, 2])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture(check, architecture, tp):
    check(build(architecture), tp=tp)


@both_programs
@pytest.mark.parametrize(("tp", "ep"), [(2, 2), (4, 2), (1, 2), (2, 4)])
@pytest.mark.parametrize("architecture", WITH_EXPERTS)
def test_expert_parallelism(check, architecture, tp, ep):
    check(build(architecture), tp=tp, ep=ep)


@both_programs
def test_the_least_capacity_holds_even_routing(check):
    check(build("qwen3_moe", **ALL_CHOSEN["qwen3_moe"]), tp=2, ep=2, capacity=1)


@both_programs
@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        pytest.param("llama", {"tp": 4}, id="padded rows and copied key heads"),
        pytest.param("mixtral", {"tp": 2, "batch": 3}, id="padded rows among experts"),
        pytest.param("qwen3", {"tp": 2, "batch": 1, "prompt": 1}, id="one token"),
        pytest.param("mistral", {"prompt": 131}, id="a window over two pages"),
        pytest.param("deepseek_v3", {"prompt": 131}, id="latents in two pages"),
        pytest.param("qwen3", {"tp": 2, "dtype": "bf16"}, id="bf16"),
    ],
)
def test_other_steps(check, architecture, options):
    check(build(architecture), **options)


@both_programs
@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("qwen2", {"use_sliding_window": True, "sliding_window": 3, "max_window_layers": 1}),
        ("qwen3_moe", {"norm_topk_prob": False, "mlp_only_layers": [1]}),
        ("deepseek_v3", {"q_lora_rank": None, "rope_interleave": False}),
        ("deepseek_v3", {"rope_parameters": YARN, "max_position_embeddings": 2560}),
        ("deepseek_v3", {"attention_bias": True}),
        ("qwen3", {"rms_norm_eps": 0.01}),
    ],
    ids=lambda value: value if isinstance(value, str) else next(iter(value)),
)
def test_other_keys(check, architecture, changes):
    check(build(architecture, **changes), tp=2)


@both_programs
@pytest.mark.parametrize(
    "form",
    [{"quant": "w8a8"}, {"quant": "w8a16"}, {"quant": "w4a16"}, {"kv_dtype": "int8"}],
    ids=lambda form: next(iter(form.values())),
)
@pytest.mark.parametrize(
    ("architecture", "tp", "ep"), [("llama", 2, 1), ("qwen3_moe", 2, 2), ("deepseek_v3", 1, 1)]
)
def test_quantized(check, architecture, tp, ep, form):
    changes = ALL_CHOSEN.get(architecture, {})
    check(build(architecture, **changes), tp=tp, ep=ep, dtype="f16", **form)


@both_programs
@pytest.mark.parametrize("sampling", ["temperature", "top-p"])
def test_sampling(tmp_path, kernels, sampling):
    model, on = build("qwen3"), Deployment(batch=16, prompt=2, sampling=sampling)
    noise = np.random.default_rng(0).exponential(size=(on.batch, model.config.vocab_size))
    logits, tokens = Server(model, on, tmp_path).step(
        emit_programs(model, on, tmp_path)[f"prefill-{kernels}"],
        draw_ids(model, on)[:, :-1],
        0,
        temperature=np.full(on.batch, 0.5),
        top_p=np.full(on.batch, 0.3),
        noise=noise,
    )
    scores = torch.tensor(logits[0]) / 0.5
    if sampling == "top-p":
        scores = transformers.TopPLogitsWarper(0.3)(None, scores)
    assert (tokens[0] == (scores.softmax(-1).numpy() / noise).argmax(-1)).all()
