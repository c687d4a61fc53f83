"""Well-known models, built from their configurations on the meta device."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers
from transformers.models.llama import modeling_llama

TOKENS = 128
Model = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]


class LlamaBlock(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """One causal decoder layer of Llama 3 8B, with its rotary embedding."""

    def __init__(self, **sizes: Any) -> None:
        super().__init__()
        sizes = sizes or {
            "hidden_size": 4096,
            "intermediate_size": 14336,
            "num_attention_heads": 32,
            "num_key_value_heads": 8,
        }
        config = transformers.LlamaConfig(**sizes, attn_implementation="sdpa")
        self.rotary = modeling_llama.LlamaRotaryEmbedding(config)
        self.layer = modeling_llama.LlamaDecoderLayer(config, layer_idx=0)

    def forward(self, x: torch.Tensor) -> Any:
        positions = torch.arange(x.shape[1], device=x.device)[None]
        return self.layer(x, position_embeddings=self.rotary(x, positions))


def _vision(name: str) -> Callable[[], Model]:
    return lambda: (torchvision.models.get_model(name), (torch.empty(1, 3, 224, 224),))


def _tokens() -> torch.Tensor:
    return torch.zeros(1, TOKENS, dtype=torch.int64)


_BUILDERS: dict[str, Callable[[], Model]] = {
    "resnet18": _vision("resnet18"),
    "resnet50": _vision("resnet50"),
    "mobilenet_v3": _vision("mobilenet_v3_large"),
    "vit": _vision("vit_b_16"),
    "bert": lambda: (transformers.BertModel(transformers.BertConfig()), (_tokens(), _tokens())),
    "gpt2": lambda: (
        transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False)),
        (_tokens(),),
    ),
    "llama_block": lambda: (LlamaBlock(), (torch.empty(1, TOKENS, 4096),)),
}
NAMES = list(_BUILDERS)


def build(name: str, dtype: torch.dtype) -> Model:
    with torch.device("meta"):
        module, inputs = _BUILDERS[name]()
    return module.to(dtype), tuple(x.to(dtype) if x.is_floating_point() else x for x in inputs)
