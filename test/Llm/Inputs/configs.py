"""Tiny models, and the sizes of public ones. `configs.py NAME` prints a tiny one."""

import json
import sys


def describe(model_type, layers, hidden, intermediate, heads, kv_heads, vocabulary, **more):
    return {
        "model_type": model_type,
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "intermediate_size": intermediate,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "vocab_size": vocabulary,
        **more,
    }


def experts(count, chosen, width):
    return {
        "num_local_experts": count,
        "num_experts_per_tok": chosen,
        "moe_intermediate_size": width,
    }


def latent(query_rank, rank, plain, rotary):
    ranks = {"q_lora_rank": query_rank, "kv_lora_rank": rank}
    return ranks | {"qk_nope_head_dim": plain, "qk_rope_head_dim": rotary, "v_head_dim": plain}


TINY = {
    "dense": describe("qwen3", 2, 64, 128, 4, 2, 101, head_dim=16),
    "sparse": describe("qwen3_moe", 2, 64, 128, 4, 2, 101, **experts(4, 2, 32)),
    "latent": describe("deepseek_v3", 4, 64, 128, 4, 4, 101, **experts(16, 2, 32))
    | latent(32, 32, 16, 16),
}

# With the number of parameters that each one's checkpoint has.
PUBLISHED = {
    "Llama-3-8B": (describe("llama", 32, 4096, 14336, 32, 8, 128256), 8_030_261_248),
    "Llama-3.2-1B": (
        describe("llama", 16, 2048, 8192, 32, 8, 128256, tie_word_embeddings=True),
        1_235_814_400,
    ),
    "Mistral-7B": (describe("mistral", 32, 4096, 14336, 32, 8, 32000), 7_241_732_096),
    "Qwen2.5-7B": (describe("qwen2", 28, 3584, 18944, 28, 4, 152064), 7_615_616_512),
    "Qwen3-8B": (describe("qwen3", 36, 4096, 12288, 32, 8, 151936), 8_190_735_360),
    "Qwen3-32B": (describe("qwen3", 64, 5120, 25600, 64, 8, 151936), 32_762_123_264),
    "Mixtral-8x7B": (
        describe("mixtral", 32, 4096, 14336, 32, 8, 32000)
        | {"num_local_experts": 8, "num_experts_per_tok": 2},
        46_702_792_704,
    ),
    "Qwen3-30B-A3B": (
        describe("qwen3_moe", 48, 2048, 6144, 32, 4, 151936, head_dim=128, **experts(128, 8, 768)),
        30_532_122_624,
    ),
    # Without the layer that predicts a further token, and without the routers' biases.
    "DeepSeek-V3": (
        describe("deepseek_v3", 61, 7168, 18432, 128, 128, 129280, **experts(256, 8, 2048))
        | latent(1536, 512, 128, 64),
        671_026_404_352,
    ),
}

if __name__ == "__main__":
    print(json.dumps(TINY[sys.argv[1]]))
