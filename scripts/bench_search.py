"""How good the chosen tilings are, and how close folding is, on seeded random operators."""

import json
import math
import random
import statistics
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CHIPS = ("910B1", "950PR", "910B4")


def size(rng: random.Random, low: int, high: int) -> int:
    """Spread evenly in the logarithm. Half are multiples of 64, as most real sizes are."""
    value = round(math.exp(rng.uniform(math.log(low), math.log(high))))
    return max(low, round(value / 64) * 64) if value > 64 and rng.random() < 0.5 else value


def request(op: str, shapes: list[list[int]], precision: str, **extra: object) -> Json:
    return {
        "op_name": op,
        "input_shapes": shapes,
        "input_precision": precision,
        "extra_param": extra,
    }


def matmul(rng: random.Random) -> Json:
    m, n, k = size(rng, 1, 4096), size(rng, 32, 8192), size(rng, 32, 8192)
    transposed = rng.random() < 0.5
    precision = rng.choice(["FLOAT16", "BF16", "BF16", "INT8", "FLOAT"])
    return request(
        "MatMul", [[m, k], [n, k] if transposed else [k, n]], precision, transpose_b=transposed
    )


def convolution(rng: random.Random) -> Json:
    side, window = size(rng, 7, 112), rng.choice([1, 3, 3, 5])
    channels, filters = (16 * size(rng, 1, 32) for _ in range(2))
    return request(
        "Conv2D",
        [[size(rng, 1, 8), channels, side, side], [filters, channels, window, window]],
        "FLOAT16",
        strides=rng.choice([1, 1, 2]),
        pads=window // 2,
        input_formats=["NC1HWC0", "FRACTAL_Z"],
    )


def attention(rng: random.Random) -> Json:
    batch, heads, depth = size(rng, 1, 4), size(rng, 1, 8), rng.choice([64, 128, 128, 256])
    keys = size(rng, 64, 2048)
    query = [batch, heads * rng.choice([1, 4]), rng.choice([1, keys, keys]), depth]
    cache = [batch, heads, keys, depth]
    return request("FlashAttention", [query, cache, cache], "BF16", causal=rng.random() < 0.5)


def elementwise(rng: random.Random) -> Json:
    op, inputs = rng.choice([("Add", 2), ("Mul", 2), ("Gelu", 1), ("Sigmoid", 1), ("Transpose", 1)])
    shape = [size(rng, 1, 4096), size(rng, 16, 8192)]
    return request(op, [shape] * inputs, rng.choice(["FLOAT16", "BF16", "FLOAT"]))


def reduction(rng: random.Random) -> Json:
    shape, precision = [size(rng, 1, 4096), size(rng, 64, 8192)], rng.choice(["BF16", "FLOAT"])
    op = rng.choice(["Softmax", "RmsNorm", "LayerNorm", "ReduceSum"])
    if op.endswith("Norm"):
        return request(op, [shape, shape[1:]], precision)
    return request(op, [shape], precision, axis=rng.choice([0, 1]) if op == "ReduceSum" else 1)


KINDS: list[Callable[[random.Random], Json]] = [
    matmul,
    convolution,
    attention,
    elementwise,
    reduction,
]


def generate(kind: Callable[[random.Random], Json], count: int, seed: int) -> list[Json]:
    rng = random.Random(f"{kind.__name__} {seed}")
    requests = [kind(rng) | {"accelerator": CHIPS[index % len(CHIPS)]} for index in range(count)]
    for each in requests:
        each["extra_param"]["l2_resident"] = [rng.random() < 0.4 for _ in each["input_shapes"]]
    return requests


def answer(model: Path, requests: list[Json], **extra: object) -> list[Json]:
    extra["library_tilings"] = False
    changed = [each | {"extra_param": each["extra_param"] | extra} for each in requests]
    done = subprocess.run(
        [model, "-i", "-"], input=json.dumps(changed), capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    return list(json.loads(done.stdout).values())


def ratios(ours: list[Json], theirs: list[Json]) -> list[float]:
    return [a["latency"] / b["latency"] for a, b in zip(ours, theirs, strict=True)]


def bench_search(model: Path, count: int, seed: int) -> None:
    print(f"\n{count} shapes   loss to the grid   best over vendor   folded against exact")
    print("              mean    worst       mean    worst      within 1%   worst")
    for kind in KINDS:
        requests = generate(kind, count, seed)
        best = answer(model, requests)
        losses = [max(0, x - 1) for x in ratios(best, answer(model, requests, tiling="exhaustive"))]
        gains = ratios(best, answer(model, requests, tiling="vendor"))
        errors = [abs(x - 1) for x in ratios(best, answer(model, requests, exact=True))]
        print(
            f"{kind.__name__:12}{statistics.mean(losses):6.2%} {max(losses):8.1%}"
            f"{statistics.mean(gains):11.3f} {max(gains):8.3f}"
            f"{statistics.mean(error <= 0.01 for error in errors):15.1%} {max(errors):7.1%}",
            flush=True,
        )
