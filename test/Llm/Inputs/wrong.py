"""Each error names the key or the option that is wrong."""

from configs import TINY
from sizing import call

DENSE, SPARSE, LATENT = TINY["dense"], TINY["sparse"], TINY["latent"]
QUANTIZED = DENSE | {"quantization_config": {"quant_method": "awq"}}
CASES = [
    ([], "", "an object in braces"),
    (DENSE | {"model_type": "gpt2"}, "", "model_type: it is 'gpt2', but the known"),
    ({"architectures": ["FalconForCausalLM"]}, "", "it is 'FalconForCausalLM'"),
    (DENSE | {"architectures": ["Qwen3Model"]}, "", "only a Qwen3ForCausalLM is modelled"),
    (DENSE | {"attn_logit_softcapping": 50}, "", "attn_logit_softcapping: it is not understood"),
    (DENSE | {"num_experts": 8}, "", "num_experts: it is not understood for a qwen3"),
    (DENSE | {"hidden_size": None}, "", "hidden_size: it is missing"),
    (DENSE | {"num_hidden_layers": 0}, "", "num_hidden_layers: "),
    (DENSE | {"hidden_act": "gelu"}, "", "hidden_act: "),
    (DENSE | {"head_dim": 20}, "", "head_dim: a head has 20 values"),
    (DENSE | {"num_key_value_heads": 3}, "", "num_key_value_heads: it is 3"),
    (DENSE | {"partial_rotary_factor": 0.5}, "", "partial_rotary_factor: "),
    (DENSE | {"layer_types": ["full_attention"]}, "", "layer_types: it has 1 entries"),
    (DENSE | {"layer_types": ["linear_attention"] * 2}, "", "layer_types[0]: "),
    (SPARSE | {"num_experts_per_tok": 5}, "", "num_experts_per_tok: "),
    (LATENT | {"n_group": 3}, "", "n_group: 16 experts do not make 3"),
    (LATENT | {"scoring_func": "softmax"}, "", "scoring_func: "),
    (QUANTIZED, "", "quantization_config is not read; say with --quant"),
    (DENSE, "--tp 3", "--tp is 3, which does not split num_attention_heads"),
    (DENSE | {"intermediate_size": 129}, "--tp 2", "does not split intermediate_size"),
    (SPARSE | {"moe_intermediate_size": 33}, "--tp 2", "does not split the experts' width"),
    (DENSE, "--ep 2", "--ep is 2, but a qwen3 has no experts"),
    (SPARSE, "--ep 3", "--ep is 3, which does not divide the 4 experts"),
    (SPARSE, "--ep 4 --tp 2 --dp 1", "--ep is 4, but must divide the 2 cards"),
    (SPARSE, "--ep 2 --capacity 0.5", "--capacity is 0.5"),
    (DENSE, "--dtype f32 --quant w8a8", "--quant needs 16-bit activations"),
    (DENSE, "--quant fp8", "--quant is 'fp8', but must be one of"),
    (DENSE, "--batch 1,0", "--batch has '0'"),
    (DENSE, "--prompt 4k", "--prompt has '4k'"),
    (DENSE, "--batch 4096 --prompt 4096", "give a smaller --batch"),
    (DENSE, "-s 911", "911"),
]

for config, options, message in CASES:
    done = call(config, options, status=1)
    assert message in done.stderr and not done.stdout, (message, done.stderr)

call(QUANTIZED, "--context 0 --quant w4a16")
call(DENSE | {"attn_logit_softcapping": None, "use_mrope": False, "eos_token_id": 2}, "--context 0")
warned = call(DENSE | {"max_position_embeddings": 8}, "--context 8").stderr
assert "warning: 9 tokens are more than the 8 of max_position_embeddings" in warned
