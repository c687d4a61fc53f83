"""Small Triton kernels, each with a launch and what NumPy computes for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import triton
import triton.language as tl
from triton.language.extra.ascend import libdevice


@dataclass(frozen=True)
class Case:
    """`expected` maps the arguments that the kernel writes to their values after the launch."""

    kernel: triton.JITFunction
    grid: tuple[int, ...]
    arguments: dict[str, object]
    constants: dict[str, object]
    expected: dict[str, np.ndarray]
    tolerance: float = 1e-4
    # NumPy has no bf16, so these arguments are f32 arrays that stand for it.
    bf16: tuple[str, ...] = field(default=())


CASES: dict[str, Callable[[], Case]] = {}


def case(make):
    CASES[make.__name__.removeprefix("launch_")] = lambda: make(np.random.default_rng(7))
    return make


def normal(rng, *shape, dtype="f4"):
    return rng.standard_normal(shape).astype(dtype)


def zeros(*shape, dtype="f4"):
    return np.zeros(shape, dtype)


def product(a, b):
    return a.astype("f8") @ b.astype("f8")


def softmax_of(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def round_to_bf16(x):
    bits = x.astype("f4").view("u4")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).astype("u4").view("f4")


# Loads, stores and control flow


@triton.jit
def axpy(x, y, out, alpha, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = at < count
    scaled = alpha * tl.load(x + at, mask=live)
    tl.store(out + at, scaled + tl.load(y + at, mask=live), mask=live)


@case
def launch_axpy(rng):
    x, y = normal(rng, 25003), normal(rng, 25003)
    arguments = {"x": x, "y": y, "out": zeros(25003), "alpha": 0.5, "count": 25003}
    return Case(axpy, (98,), arguments, {"BLOCK": 256}, {"out": 0.5 * x + y})


@triton.jit
def add_row(x, row, out, height, width, pitch, TH: tl.constexpr, TW: tl.constexpr):
    down = tl.program_id(0) * TH + tl.arange(0, TH)
    across = tl.program_id(1) * TW + tl.arange(0, TW)
    live = (down[:, None] < height) & (across[None, :] < width)
    tile = tl.load(x + down[:, None] * pitch + across[None, :], mask=live, other=0.0)
    tile += tl.load(row + across, mask=across < width, other=0.0)[None, :]
    tl.store(out + down[:, None] * width + across[None, :], tile, mask=live)


@case
def launch_add_row(rng):
    x, row = normal(rng, 50, 160), normal(rng, 150)
    arguments = {"x": x, "row": row, "out": zeros(50, 150)}
    arguments |= {"height": 50, "width": 150, "pitch": 160}
    return Case(add_row, (4, 3), arguments, {"TH": 16, "TW": 64}, {"out": x[:, :150] + row})


@triton.jit
def grid_stride(x, out, count, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        at = start + tl.arange(0, BLOCK)
        value = tl.load(x + at, mask=at < count)
        tl.store(out + at, value * value - 1, mask=at < count)


@case
def launch_grid_stride(rng):
    x = normal(rng, 20001)
    arguments = {"x": x, "out": zeros(20001), "count": 20001}
    return Case(grid_stride, (6,), arguments, {"BLOCK": 512}, {"out": x * x - 1})


@triton.jit
def embedding(table, tokens, out, WIDTH: tl.constexpr):
    across = tl.arange(0, WIDTH)
    token = tl.load(tokens + tl.program_id(0))
    tl.store(out + tl.program_id(0) * WIDTH + across, tl.load(table + token * WIDTH + across))


@case
def launch_embedding(rng):
    table, tokens = normal(rng, 40, 128, dtype="f2"), rng.integers(0, 40, 12, "i4")
    arguments = {"table": table, "tokens": tokens, "out": zeros(12, 128, dtype="f2")}
    return Case(embedding, (12,), arguments, {"WIDTH": 128}, {"out": table[tokens]})


@triton.jit
def segment_sum(x, starts, out, WIDTH: tl.constexpr):
    across = tl.arange(0, WIDTH)
    segment = tl.program_id(0)
    total = tl.zeros((WIDTH,), tl.float32)
    for row in range(tl.load(starts + segment), tl.load(starts + segment + 1)):
        total += tl.load(x + row * WIDTH + across)
    tl.store(out + segment * WIDTH + across, total)


@case
def launch_segment_sum(rng):
    x, starts = normal(rng, 20, 64), np.array([0, 3, 3, 11, 20], "i4")
    sums = np.stack([part.sum(0) for part in np.split(x, starts[1:-1])])
    arguments = {"x": x, "starts": starts, "out": zeros(4, 64)}
    return Case(segment_sum, (4,), arguments, {"WIDTH": 64}, {"out": sums})


@triton.jit
def halve_while(x, out, limit, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    reach = tl.program_id(0) + 1
    while reach < limit:
        value = value * 0.5 + 1
        reach *= 2
    tl.store(out + at, value)


@case
def launch_halve_while(rng):
    x = normal(rng, 4, 256)
    shrink = 0.5 ** np.array([[4], [3], [2], [2]])
    arguments = {"x": x, "out": zeros(4, 256), "limit": 10}
    return Case(halve_while, (4,), arguments, {"BLOCK": 256}, {"out": 2 + (x - 2) * shrink})


@triton.jit
def branch(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    if tl.program_id(0) % 2 == 0:
        tl.store(out + at, tl.abs(value))
    else:
        tl.store(out + at, -value)


@case
def launch_branch(rng):
    x = normal(rng, 6, 128)
    expected = np.where(np.arange(6)[:, None] % 2, -x, abs(x))
    return Case(branch, (6,), {"x": x, "out": zeros(6, 128)}, {"BLOCK": 128}, {"out": expected})


@triton.jit
def atomic_columns(x, out, TH: tl.constexpr, WIDTH: tl.constexpr):
    down = tl.program_id(0) * TH + tl.arange(0, TH)
    across = tl.arange(0, WIDTH)
    tl.atomic_add(out + across, tl.sum(tl.load(x + down[:, None] * WIDTH + across[None, :]), 0))


@case
def launch_atomic_columns(rng):
    x, out = normal(rng, 64, 128), normal(rng, 128)
    constants = {"TH": 8, "WIDTH": 128}
    return Case(atomic_columns, (8,), {"x": x, "out": out}, constants, {"out": out + x.sum(0)})


# Elementwise


@triton.jit
def gelu(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(out + at, 0.5 * value * (1 + tl.erf(value * 0.7071067811865476)))


@case
def launch_gelu(rng):
    x = normal(rng, 2048)
    expected = 0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))
    return Case(gelu, (4,), {"x": x, "out": zeros(2048)}, {"BLOCK": 512}, {"out": expected})


@triton.jit
def swiglu(gate, up, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    opened = tl.load(gate + at).to(tl.float32)
    tl.store(out + at, (opened * tl.sigmoid(opened)).to(tl.float16) * tl.load(up + at))


@case
def launch_swiglu(rng):
    gate, up = normal(rng, 4096, dtype="f2"), normal(rng, 4096, dtype="f2")
    expected = gate / (1 + np.exp(-gate.astype("f4"))) * up
    arguments = {"gate": gate, "up": up, "out": zeros(4096, dtype="f2")}
    return Case(swiglu, (4,), arguments, {"BLOCK": 1024}, {"out": expected}, 3e-3)


@triton.jit
def mish(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(out + at, value * libdevice.tanh(tl.log(1 + tl.exp(value))))


@case
def launch_mish(rng):
    x = normal(rng, 1024)
    expected = x * np.tanh(np.log1p(np.exp(x)))
    return Case(mish, (2,), {"x": x, "out": zeros(1024)}, {"BLOCK": 512}, {"out": expected})


@triton.jit
def choose(x, y, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    left, right = tl.load(x + at), tl.load(y + at)
    leaky = tl.where(left >= 0, left, left * 0.125)
    picked = tl.where((left < right) & (right != 0) | (left > 1), leaky, tl.minimum(right, 0.25))
    tl.store(out + at, picked)


@case
def launch_choose(rng):
    x, y = normal(rng, 1024), normal(rng, 1024).round()
    leaky = np.where(x >= 0, x, x * 0.125)
    expected = np.where((x < y) & (y != 0) | (x > 1), leaky, np.minimum(y, 0.25))
    arguments = {"x": x, "y": y, "out": zeros(1024)}
    return Case(choose, (4,), arguments, {"BLOCK": 256}, {"out": expected})


@triton.jit
def casts(x, half, byte, word, long, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(half + at, value.to(tl.float16))
    tl.store(byte + at, value.to(tl.int8))
    tl.store(word + at, value.to(tl.int32))
    tl.store(long + at, value.to(tl.int32).to(tl.int64))


@case
def launch_casts(rng):
    x = rng.uniform(-120, 120, 512).astype("f4")
    types = {"half": "f2", "byte": "i1", "word": "i4", "long": "i8"}
    expected = {name: x.astype(dtype) for name, dtype in types.items()}
    arguments = {"x": x} | {name: np.zeros_like(array) for name, array in expected.items()}
    return Case(casts, (2,), arguments, {"BLOCK": 256}, expected)


@triton.jit
def dequantize(x, scales, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at).to(tl.float32) * tl.load(scales + tl.program_id(0))
    tl.store(out + at, value.to(tl.bfloat16))


@case
def launch_dequantize(rng):
    x, scales = rng.integers(-128, 128, (4, 256), "i1"), normal(rng, 4, 1)
    arguments = {"x": x, "scales": scales, "out": zeros(4, 256)}
    expected = {"out": round_to_bf16(x * scales)}
    return Case(dequantize, (4,), arguments, {"BLOCK": 256}, expected, bf16=("out",))


@triton.jit
def integers(x, y, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    left, right = tl.load(x + at), tl.load(y + at)
    tl.store(out + at, tl.maximum(left * 3 - right, at) + ((left << 2) ^ (right >> 1) & 255))


@case
def launch_integers(rng):
    x, y = rng.integers(-999, 999, (2, 512), "i4")
    expected = np.maximum(x * 3 - y, np.arange(512)) + ((x << 2) ^ (y >> 1) & 255)
    arguments = {"x": x, "y": y, "out": zeros(512, dtype="i4")}
    return Case(integers, (2,), arguments, {"BLOCK": 256}, {"out": expected})


@triton.jit
def modulo(x, out, divisor, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(out + at, value % divisor + value // 5)


@case
def launch_modulo(rng):
    x = rng.integers(0, 9999, 256, "i4")
    arguments = {"x": x, "out": zeros(256, dtype="i4"), "divisor": 7}
    return Case(modulo, (2,), arguments, {"BLOCK": 128}, {"out": x % 7 + x // 5})


# Reductions and scans


@triton.jit
def rms_norm(x, gain, out, width, epsilon, BLOCK: tl.constexpr):
    across = tl.arange(0, BLOCK)
    live = across < width
    start = tl.program_id(0) * width
    value = tl.load(x + start + across, mask=live, other=0.0).to(tl.float32)
    value *= tl.rsqrt(tl.sum(value * value) / width + epsilon)
    value *= tl.load(gain + across, mask=live, other=0.0)
    tl.store(out + start + across, value, mask=live)


@case
def launch_rms_norm(rng):
    x, gain = normal(rng, 10, 400, dtype="f2"), normal(rng, 400, dtype="f2")
    wide = x.astype("f4")
    expected = wide / np.sqrt((wide * wide).mean(1, keepdims=True) + 1e-5) * gain
    arguments = {"x": x, "gain": gain, "out": np.zeros_like(x), "width": 400, "epsilon": 1e-5}
    return Case(rms_norm, (10,), arguments, {"BLOCK": 512}, {"out": expected}, 5e-3)


@triton.jit
def softmax_rows(x, out, width, TH: tl.constexpr, TW: tl.constexpr):
    across = tl.arange(0, TW)[None, :]
    at = (tl.program_id(0) * TH + tl.arange(0, TH))[:, None] * width + across
    logits = tl.load(x + at, mask=across < width, other=float("-inf"))
    powers = tl.exp(logits - tl.max(logits, 1, keep_dims=True))
    tl.store(out + at, powers / tl.sum(powers, 1, keep_dims=True), mask=across < width)


@case
def launch_softmax_rows(rng):
    x = normal(rng, 32, 100)
    arguments = {"x": x, "out": zeros(32, 100), "width": 100}
    return Case(softmax_rows, (4,), arguments, {"TH": 8, "TW": 128}, {"out": softmax_of(x)})


@triton.jit
def margins(x, row_sums, column_maxima, least, TH: tl.constexpr, TW: tl.constexpr):
    plane = tl.program_id(0)
    down, across = plane * TH + tl.arange(0, TH), tl.arange(0, TW)
    tile = tl.load(x + down[:, None] * TW + across[None, :])
    tl.store(row_sums + down, tl.sum(tile, 1))
    tl.store(column_maxima + plane * TW + across, tl.max(tile, 0))
    tl.store(least + plane, tl.min(tile))


@case
def launch_margins(rng):
    x = normal(rng, 3, 32, 64)
    expected = {"row_sums": x.sum(2), "column_maxima": x.max(1), "least": x.min((1, 2))}
    arguments = {"x": x} | {name: np.zeros_like(array) for name, array in expected.items()}
    return Case(margins, (3,), arguments, {"TH": 32, "TW": 64}, expected)


@triton.jit
def argmax(x, out, TH: tl.constexpr, TW: tl.constexpr):
    down = tl.program_id(0) * TH + tl.arange(0, TH)
    tile = tl.load(x + down[:, None] * TW + tl.arange(0, TW)[None, :])
    tl.store(out + down, tl.argmax(tile, 1))


@case
def launch_argmax(rng):
    x = normal(rng, 16, 128)
    arguments = {"x": x, "out": zeros(16, dtype="i4")}
    return Case(argmax, (2,), arguments, {"TH": 8, "TW": 128}, {"out": x.argmax(1)})


@triton.jit
def cumsum(x, down, across, TH: tl.constexpr, TW: tl.constexpr):
    at = (tl.program_id(0) * TH + tl.arange(0, TH))[:, None] * TW + tl.arange(0, TW)[None, :]
    tile = tl.load(x + at)
    tl.store(down + at, tl.cumsum(tile, 0))
    tl.store(across + at, tl.cumsum(tile, 1))


@case
def launch_cumsum(rng):
    x = normal(rng, 2, 16, 32)
    arguments = {"x": x, "down": np.zeros_like(x), "across": np.zeros_like(x)}
    expected = {"down": x.cumsum(1), "across": x.cumsum(2)}
    return Case(cumsum, (2,), arguments, {"TH": 16, "TW": 32}, expected)


# Movement


@triton.jit
def transpose(x, out, height, width, TILE: tl.constexpr):
    down = tl.program_id(0) * TILE + tl.arange(0, TILE)
    across = tl.program_id(1) * TILE + tl.arange(0, TILE)
    tile = tl.load(x + down[:, None] * width + across[None, :])
    tl.store(out + across[:, None] * height + down[None, :], tl.trans(tile))


@case
def launch_transpose(rng):
    x = normal(rng, 64, 96, dtype="f2")
    arguments = {"x": x, "out": zeros(96, 64, dtype="f2"), "height": 64, "width": 96}
    return Case(transpose, (2, 3), arguments, {"TILE": 32}, {"out": x.T})


@triton.jit
def flip(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.flip(tl.load(x + at), 0))


@case
def launch_flip(rng):
    x = normal(rng, 3, 64)
    return Case(flip, (3,), {"x": x, "out": zeros(3, 64)}, {"BLOCK": 64}, {"out": x[:, ::-1]})


@triton.jit
def rotate_pairs(x, out, PAIRS: tl.constexpr):
    at = tl.program_id(0) * 2 * PAIRS + tl.arange(0, 2 * PAIRS)
    real, imaginary = tl.split(tl.load(x + at).reshape(PAIRS, 2))
    turned = tl.join(0.6 * real - 0.8 * imaginary, 0.8 * real + 0.6 * imaginary)
    tl.store(out + at, turned.reshape(2 * PAIRS))


@case
def launch_rotate_pairs(rng):
    x = normal(rng, 512)
    expected = (x.view("c8") * (0.6 + 0.8j)).astype("c8").view("f4")
    return Case(rotate_pairs, (4,), {"x": x, "out": zeros(512)}, {"PAIRS": 64}, {"out": expected})


@triton.jit
def interleave(x, y, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    woven = tl.interleave(tl.load(x + at), tl.load(y + at))
    tl.store(out + tl.program_id(0) * 2 * BLOCK + tl.arange(0, 2 * BLOCK), woven)


@case
def launch_interleave(rng):
    x, y = normal(rng, 2, 256, dtype="f2")
    arguments = {"x": x, "y": y, "out": zeros(256, 2, dtype="f2")}
    return Case(interleave, (2,), arguments, {"BLOCK": 128}, {"out": np.stack([x, y], 1)})


@triton.jit
def gather(x, picks, out, SIZE: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.gather(tl.load(x + tl.arange(0, SIZE)), tl.load(picks + at), 0))


@case
def launch_gather(rng):
    x, picks = normal(rng, 256), rng.integers(0, 256, 128, "i4")
    arguments = {"x": x, "picks": picks, "out": zeros(128)}
    return Case(gather, (2,), arguments, {"SIZE": 256, "BLOCK": 64}, {"out": x[picks]})


@triton.jit
def indirect_load(x, picks, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + tl.load(picks + at)))


@case
def launch_indirect_load(rng):
    x, picks = normal(rng, 256), rng.integers(0, 256, 64, "i4")
    arguments = {"x": x, "picks": picks, "out": zeros(64)}
    return Case(indirect_load, (2,), arguments, {"BLOCK": 32}, {"out": x[picks]})


@triton.jit
def sort(x, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.sort(tl.load(x + at)))


@case
def launch_sort(rng):
    x = normal(rng, 2, 64)
    return Case(sort, (2,), {"x": x, "out": zeros(2, 64)}, {"BLOCK": 64}, {"out": np.sort(x)})


# Matmuls


@triton.jit
def matmul_grouped(
    a, b, c, M, N, K, TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr, GROUP: tl.constexpr
):
    # Neighbouring blocks go down a band of GROUP tiles, so that they share a tile of b.
    in_band = GROUP * tl.cdiv(N, TN)
    top = tl.program_id(0) // in_band * GROUP
    band_height = min(tl.cdiv(M, TM) - top, GROUP)
    place = tl.program_id(0) % in_band
    rows = (top + place % band_height) * TM + tl.arange(0, TM)[:, None]
    columns = place // band_height * TN + tl.arange(0, TN)[None, :]
    depth = tl.arange(0, TK)
    from_a = a + rows * K + depth[None, :]
    from_b = b + depth[:, None] * N + columns
    total = tl.zeros((TM, TN), tl.float32)
    for step in range(tl.cdiv(K, TK)):
        left = K - step * TK
        lhs = tl.load(from_a, mask=(rows < M) & (depth[None, :] < left), other=0.0)
        rhs = tl.load(from_b, mask=(depth[:, None] < left) & (columns < N), other=0.0)
        total = tl.dot(lhs, rhs, total)
        from_a += TK
        from_b += TK * N
    tl.store(c + rows * N + columns, total.to(tl.float16), mask=(rows < M) & (columns < N))


@case
def launch_matmul_grouped(rng):
    a, b = normal(rng, 150, 100, dtype="f2"), normal(rng, 100, 90, dtype="f2")
    arguments = {"a": a, "b": b, "c": zeros(150, 90, dtype="f2"), "M": 150, "N": 90, "K": 100}
    constants = {"TM": 64, "TN": 64, "TK": 32, "GROUP": 2}
    return Case(matmul_grouped, (6,), arguments, constants, {"c": product(a, b)}, 2e-3)


@triton.jit
def linear(
    x,
    weight,
    bias,
    out,
    N,
    K,
    TILE: tl.constexpr,
    TRANSPOSED: tl.constexpr = False,
    ACTIVATION: tl.constexpr = "",
):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.int32 if x.dtype.element_ty == tl.int8 else tl.float32)
    for start in range(0, K, TILE):
        depth = start + tl.arange(0, TILE)
        if TRANSPOSED:
            rhs = tl.load(weight + columns[:, None] * K + depth[None, :]).T
        else:
            rhs = tl.load(weight + depth[:, None] * N + columns[None, :])
        total += tl.dot(tl.load(x + rows[:, None] * K + depth[None, :]), rhs)
    if bias is not None:
        total += tl.load(bias + columns)[None, :]
    if ACTIVATION == "relu":
        total = tl.maximum(total, 0.0)
    if ACTIVATION == "silu":
        total *= tl.sigmoid(total)
    tl.store(out + rows[:, None] * N + columns[None, :], total)


def linear_case(rng, given="f2", result="f2", biased=False, transposed=False, activation=""):
    x, weight = normal(rng, 128, 256), normal(rng, 256, 192)
    scale = 20 if given == "i1" else 0.25
    x, weight = (x * scale).astype(given), (weight * scale).astype(given)
    bias = normal(rng, 192) if biased else None
    total = product(x, weight) + (bias if biased else 0)
    if activation:
        total = np.maximum(total, 0) if activation == "relu" else total / (1 + np.exp(-total))
    arguments = {"x": x, "weight": weight.T.copy() if transposed else weight, "bias": bias}
    arguments |= {"out": zeros(128, 192, dtype=result), "N": 192, "K": 256}
    constants = {"TILE": 64, "TRANSPOSED": transposed, "ACTIVATION": activation}
    tolerance = {"f2": 2e-3, "f4": 1e-4, "i4": 0}[result]
    return Case(linear, (2, 3), arguments, constants, {"out": total}, tolerance)


@case
def launch_matmul_transposed(rng):
    return linear_case(rng, transposed=True)


@case
def launch_matmul_bias(rng):
    return linear_case(rng, biased=True)


@case
def launch_matmul_relu(rng):
    return linear_case(rng, activation="relu")


@case
def launch_matmul_bias_silu(rng):
    return linear_case(rng, biased=True, activation="silu")


@case
def launch_matmul_f32(rng):
    return linear_case(rng, "f4", "f4")


@case
def launch_matmul_int8(rng):
    return linear_case(rng, "i1", "i4")


@triton.jit
def transposed_dot(x, out, HEIGHT: tl.constexpr, WIDTH: tl.constexpr):
    columns = tl.arange(0, WIDTH)
    at = x + tl.arange(0, HEIGHT)[:, None] * WIDTH + columns[None, :]
    total = tl.dot(tl.load(at).T, tl.load(at + HEIGHT * WIDTH))
    tl.store(out + columns[:, None] * WIDTH + columns[None, :], total)


@case
def launch_matmul_f32_transposed(rng):
    """In L1 the left operand is padded to 24 columns, and in L0C the result to 32 rows."""
    x = normal(rng, 2, 40, 24)
    arguments, constants = {"x": x, "out": zeros(24, 24)}, {"HEIGHT": 40, "WIDTH": 24}
    return Case(transposed_dot, (1,), arguments, constants, {"out": product(x[0].T, x[1])})


@triton.jit
def matmul_batched(a, b, c, BATCH: tl.constexpr, SIZE: tl.constexpr):
    planes = tl.program_id(0) * BATCH + tl.arange(0, BATCH)
    side = tl.arange(0, SIZE)
    at = planes[:, None, None] * SIZE * SIZE + side[None, :, None] * SIZE + side[None, None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))


@case
def launch_matmul_batched(rng):
    a, b = normal(rng, 2, 8, 32, 32, dtype="f2")
    arguments = {"a": a, "b": b, "c": zeros(8, 32, 32)}
    return Case(matmul_batched, (2,), arguments, {"BATCH": 4, "SIZE": 32}, {"c": product(a, b)})


@triton.jit
def flash_attention(
    q, k, v, out, length, scale, WIDTH: tl.constexpr, TILE: tl.constexpr, CAUSAL: tl.constexpr
):
    first = tl.program_id(0) * TILE
    local = tl.arange(0, TILE)
    tile = tl.program_id(1) * length * WIDTH + local[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]
    queries = tl.load(q + tile + first * WIDTH)
    peak = tl.full((TILE,), -1e30, tl.float32)
    mass = tl.zeros((TILE,), tl.float32)
    mixed = tl.zeros((TILE, WIDTH), tl.float32)
    for key in range(0, first + TILE if CAUSAL else length, TILE):
        scores = scale * tl.dot(queries, tl.load(k + tile + key * WIDTH).T)
        if CAUSAL:
            scores = tl.where(first + local[:, None] >= key + local[None, :], scores, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 1))
        fade = tl.exp(peak - higher)
        weights = tl.exp(scores - higher[:, None])
        mass = fade * mass + tl.sum(weights, 1)
        mixed = tl.dot(
            weights.to(tl.float16), tl.load(v + tile + key * WIDTH), fade[:, None] * mixed
        )
        peak = higher
    tl.store(out + tile + first * WIDTH, mixed / mass[:, None])


def attention_case(rng, causal):
    q, k, v = normal(rng, 3, 2, 128, 64, dtype="f2")
    scores = 0.125 * product(q, k.swapaxes(1, 2))
    if causal:
        scores = np.where(np.tri(128, dtype=bool), scores, -np.inf)
    arguments = {"q": q, "k": k, "v": v, "out": np.zeros_like(q), "length": 128, "scale": 0.125}
    constants = {"WIDTH": 64, "TILE": 32, "CAUSAL": causal}
    expected = {"out": product(softmax_of(scores), v)}
    return Case(flash_attention, (4, 2), arguments, constants, expected, 3e-3)


@case
def launch_flash_attention(rng):
    return attention_case(rng, causal=False)


@case
def launch_causal_attention(rng):
    return attention_case(rng, causal=True)
