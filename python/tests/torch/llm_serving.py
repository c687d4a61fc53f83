"""Serves a model of transformers with the programs of ascend-llm, in ascend-run."""

import math
import re
import subprocess
from dataclasses import dataclass

import numpy as np
import torch
from ascend_mlir._tools import find_tool

PAGE = 128
ARGUMENT = re.compile(r'tensor<([\dx]+)x(\w+)> \{[^}]*llm\.name = "([^"]+)"')
# A product's weights are [columns, K]. Cards share the columns of these, and K of the next.
BY_COLUMNS = re.compile(r"\b(q|k|v|q_b|kv_b|gate|up)_proj")
BY_K = re.compile(r"\b(o|down)_proj")
MERGED = {
    "qkv_proj": ["q_proj", "k_proj", "v_proj"],
    "gate_up_proj": ["gate_proj", "up_proj"],
    "kv_q_a_proj": ["kv_a_proj_with_mqa", "q_a_proj"],
}
# The largest key or value that an int8 cache holds, in its narrowest channel.
CACHE_RANGE = 5


@dataclass(frozen=True)
class Deployment:
    tp: int = 1
    ep: int = 1
    # By default, room for any routing.
    capacity: int | None = None
    batch: int = 2
    prompt: int = 7
    dtype: str = "f32"
    quant: str = "none"
    kv_dtype: str = "auto"
    sampling: str = "greedy"

    @property
    def ranks(self):
        return max(self.tp, self.ep)

    @property
    def replicas(self):
        return self.ranks // self.tp


def call(tool, *arguments):
    done = subprocess.run(
        [find_tool(tool), *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def emit_programs(model, on, folder):
    """By names such as "decode-vendor"."""
    model.config.save_pretrained(folder)
    options = {**vars(on), "context": on.prompt, "capacity": on.capacity or on.ep}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    programs = call("ascend-llm", folder, "--emit-mlir", *flags).split("// -----\n")
    return {re.match(r"// (\S+):", program)[1]: program for program in programs}


def share(array, axis, ways, index):
    return np.split(array, ways, axis)[index]


def quantize(weight, bits, groups):
    """[..., K, N] as integers, and as scales [..., groups, N]. It must lose nothing."""
    grouped = weight.reshape(*weight.shape[:-2], groups, -1, weight.shape[-1])
    largest = np.abs(grouped).max(-2, keepdims=True)
    scales = 2 ** np.ceil(np.log2(largest / (2 ** (bits - 1) - 1)))
    integers = (grouped / scales).astype(np.int8)
    assert (integers * scales == grouped).all()
    return integers.reshape(weight.shape), scales.squeeze(-2)


def to_fractals(weight):
    """[..., K, N] of int8 in the NZ layout."""
    *experts, k, n = weight.shape
    return np.moveaxis(weight.reshape(*experts, k // 16, 16, n // 32, 32), -2, -4)


class Card:
    """The weights of one rank."""

    def __init__(self, model, on, rank):
        self.config, self.on, self.rank, self.place = model.config, on, rank, rank % on.tp
        self.state = {
            name.removeprefix("model."): value.numpy() for name, value in model.state_dict().items()
        }
        self.words = math.ceil(self.config.vocab_size / on.tp)

    def get_experts(self, name):
        ep = self.on.ep
        part = self.on.ranks // ep, self.rank // ep
        own = share(self.state[name.removesuffix(".weight")], 0, ep, self.rank % ep)
        if "down_proj" in name:
            return share(own, 2, *part)
        return np.concatenate([share(half, 1, *part) for half in np.split(own, 2, 1)], 1)

    def get_absorbed(self, name):
        """The halves of kv_b_proj, as [heads, K, N]."""
        both = self.get(re.sub("[kv]_b_proj", "kv_b_proj", name))
        both = both.reshape(self.config.num_attention_heads // self.on.tp, -1, both.shape[-1])
        keys, values = np.split(both, [self.config.qk_nope_head_dim], 1)
        return keys if "k_b_proj" in name else values.swapaxes(1, 2)

    def get(self, name):
        """This card's part, in the layout of transformers."""
        tp = self.on.tp
        if ".experts." in name:
            return self.get_experts(name)
        if re.search(r"\b[kv]_b_proj", name):
            return self.get_absorbed(name)
        for merged, parts in MERGED.items():
            if merged in name:
                names = [name.replace(merged, part) for part in parts]
                return np.concatenate([self.get(each) for each in names if each in self.state])
        whole = self.state[name]
        if name.startswith(("embed_tokens", "lm_head")):
            padded = np.pad(whole, [(0, self.words * tp - len(whole)), (0, 0)])
            return share(padded, 0, tp, self.place)
        if BY_K.search(name):
            return whole * (self.place == 0) if whole.ndim == 1 else share(whole, 1, tp, self.place)
        if not BY_COLUMNS.search(name):
            return whole
        ways = min(tp, self.config.num_key_value_heads) if re.search(r"\b[kv]_proj", name) else tp
        return share(whole, 0, ways, self.place * ways // tp)

    def get_stored(self, name, shape, is_quantized):
        """In the form that the program reads."""
        if name.endswith(("k_scale", "v_scale")):
            step = 0.25 if name.endswith("k_scale") else 0.125
            return (1 + np.arange(math.prod(shape)) % 3 * step) * CACHE_RANGE / 127
        weight = self.get(name.removesuffix("_scale"))
        if not is_quantized:
            return weight.swapaxes(1, 2) if ".experts." in name else weight
        k = weight.shape[-1]
        bits, groups = (4, k // math.gcd(k, 128)) if self.on.quant == "w4a16" else (8, 1)
        integers, scales = quantize(weight.swapaxes(-1, -2), bits, groups)
        if name.endswith("_scale"):
            return scales
        return to_fractals(integers) if self.on.quant == "w8a8" else integers


class Server:
    """Runs one step after another, and keeps the caches between them."""

    def __init__(self, model, on, folder):
        self.model, self.on, self.folder = model, on, folder
        self.cards = [Card(model, on, rank) for rank in range(on.ranks)]
        self.caches = {}
        pages = on.batch * math.ceil((on.prompt + 1) / PAGE)
        # The pages are out of order, so that the table matters.
        self.pages = np.arange(pages)[::-1].reshape(on.batch, -1)

    def get_inputs(self, card, ids, positions, sampling):
        own = share(ids, 0, self.on.replicas, card.rank // self.on.tp)
        every = torch.tensor(positions).expand(self.on.batch, -1)
        cos, sin = self.model.model.rotary_emb(torch.zeros(()), every)
        return {
            "input_ids": own.ravel(),
            "vocab_start": np.array(card.place * card.words),
            "cos": cos.numpy(),
            "sin": sin.numpy(),
            "block_table": self.pages,
            "slots": self.pages[:, positions // PAGE] * PAGE + positions % PAGE,
            **sampling,
        }

    def get_argument(self, card, name, shape, inputs, names):
        if name.endswith("_cache"):
            return self.caches[name][card.rank] if name in self.caches else np.zeros(shape)
        if name == "input_ids":
            return np.pad(inputs[name], (0, shape[0] - inputs[name].size))
        stack = re.fullmatch(r"layers\.(\d+):(\d+)\.(.*)", name)
        if not stack:
            return inputs[name] if name in inputs else card.get(name)
        layers, key = range(int(stack[1]), int(stack[2])), stack[3]
        if key == "slots":
            return [inputs[key] + index * self.pages.size * PAGE for index in range(len(layers))]
        is_quantized = name.removesuffix("_scale") + "_scale" in names
        return [card.get_stored(f"layers.{n}.{key}", shape[1:], is_quantized) for n in layers]

    def step(self, program, ids, start, **sampling):
        """Gives each rank's logits and next tokens. `ids` has the sequences of all replicas."""
        arguments = ARGUMENT.findall(program)
        shapes = {name: tuple(map(int, sizes.split("x"))) for sizes, _, name in arguments}
        positions = np.arange(start, start + ids.shape[1])
        inputs = [self.get_inputs(card, ids, positions, sampling) for card in self.cards]
        flags = []
        for index, (_, element, name) in enumerate(arguments):
            parts = [
                np.reshape(self.get_argument(card, name, shapes[name], own, shapes), shapes[name])
                for card, own in zip(self.cards, inputs, strict=True)
            ]
            array = np.stack(parts) if self.on.ranks > 1 else parts[0]
            path = self.folder / f"input{index}.npy"
            np.save(path, array.astype(np.int32 if element[0] == "i" else np.float32))
            flags.append(f"--input={path}")

        results = {
            "logits": (self.on.batch, self.model.config.vocab_size),
            "tokens": (self.on.batch,),
            **{name: shape for name, shape in shapes.items() if name.endswith("_cache")},
        }
        paths = [self.folder / f"output{index}.npy" for index in range(len(results))]
        flags += [f"--output={path}" for path in paths]
        header = program.partition("\n")[0]
        flags += [f"--{option}" for option in re.findall(r"\w+=vendor", header)]
        (self.folder / "step.mlir").write_text(program)
        call("ascend-run", self.folder / "step.mlir", *flags)
        self.caches = {
            name: np.broadcast_to(np.load(path), (self.on.ranks, *shape))
            for (name, shape), path in zip(results.items(), paths, strict=True)
        }
        return self.caches.pop("logits"), self.caches.pop("tokens")
