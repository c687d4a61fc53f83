"""Small requests for every operator, each with its formula in NumPy."""

import math
from dataclasses import dataclass

import numpy as np
from model import request

F16, BF16, F32, I8, I32, I64, BOOL = "FLOAT16", "BF16", "FLOAT", "INT8", "INT32", "INT64", "BOOL"
NONE = "UNDEFINED"
CASES = []


@dataclass
class Case:
    request: dict
    # From the inputs that are not left out, to the result or a tuple of them.
    formula: object
    # For an input's position, a function that brings its random values into range.
    data: dict
    # From those inputs to the function's arguments, where they differ by more than a reshape.
    store: object
    # The shapes and types of inputs that only a flag asks for.
    implied: tuple


def case(op, shapes, types, formula, *, data=None, store=None, implied=(), **more):
    CASES.append(Case(request(op, shapes, types, **more), formula, data or {}, store, implied))


def positive(x):
    return np.abs(x) + 1


def small(x):
    return positive(x) / 64


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def split_axis(x, axis, block):
    """Pads an axis to whole blocks, and makes two of it."""
    axis %= x.ndim
    x = np.pad(x, [(0, -size % block * (dim == axis)) for dim, size in enumerate(x.shape)])
    return x.reshape(*x.shape[:axis], -1, block, *x.shape[axis + 1 :])


def to_nz(x, c0=16):
    return np.moveaxis(split_axis(split_axis(x, -1, c0), -3, 16), -2, -4)


def to_5hd(x, c0=16):
    return np.moveaxis(split_axis(x, 1, c0), 2, -1)


def to_z(w, c0=16):
    return split_axis(split_axis(w, 1, c0), 0, 16).transpose(2, 4, 5, 0, 1, 3)


def to_nchw(x):
    return x.transpose(0, 3, 1, 2)


def to_nhwc(x):
    return x.transpose(0, 2, 3, 1)


def add_elementwise():
    erf = np.vectorize(math.erf)
    row, pair = [[5, 37]], [[3, 5, 37], [5, 1]]
    for op, formula in {
        "Neg": np.negative,
        "Abs": np.abs,
        "Square": np.square,
        "Relu": lambda x: np.maximum(x, 0),
        "Exp": np.exp,
        "Tanh": np.tanh,
        "Erf": erf,
        "Sigmoid": sigmoid,
        "Swish": lambda x: x * sigmoid(x),
        "FastGelu": lambda x: x * sigmoid(1.702 * x),
        "Gelu": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    }.items():
        case(op, row, F32, formula)
    case("Gelu", row, F32, lambda x: x / 2 * (1 + erf(x / 2**0.5)), approximate="none")
    for op, formula in {
        "Log": np.log,
        "Sqrt": np.sqrt,
        "Rsqrt": lambda x: x**-0.5,
        "Reciprocal": lambda x: 1 / x,
    }.items():
        case(op, row, F32, formula, data={0: positive})
    for op, types, formula in [
        ("Add", BF16, np.add),
        ("Add", [I32, F16], np.add),
        ("Add", [F16, BF16], np.add),
        ("Sub", I64, np.subtract),
        ("Mul", F16, np.multiply),
        ("Maximum", F16, np.maximum),
        ("Minimum", I32, np.minimum),
        ("LogicalAnd", BOOL, np.logical_and),
        ("LogicalOr", BOOL, np.logical_or),
    ]:
        case(op, pair, types, formula)
    # Rounded, so that many are equal.
    for op, types, formula in [
        ("Equal", F16, np.equal),
        ("NotEqual", F32, np.not_equal),
        ("Less", F16, np.less),
        ("LessEqual", BF16, np.less_equal),
        ("Greater", F32, np.greater),
        ("GreaterEqual", I32, np.greater_equal),
    ]:
        case(op, pair, types, formula, data={0: np.round, 1: np.round})
    case("Div", pair, F16, np.divide, data={1: positive})
    case("Div", pair, I32, np.divide, data={1: positive}, out_types=F32)
    case("FloorDiv", pair, F32, np.floor_divide, data={1: positive})
    case("FloorDiv", pair, I32, np.floor_divide, data={1: positive})
    case("LogicalNot", row, BOOL, np.logical_not)
    case("Muls", row, F16, lambda x: x * 0.25, value=0.25)
    case("Adds", [[5, 37], []], F32, np.add)
    case("ClipByValueV2", [[5, 37], [], [1]], F16, np.clip, data={1: lambda x: -small(x), 2: small})
    case("SelectV2", [[5, 1], [5, 37], [37]], [BOOL, F16, F16], np.where)
    case("MaskedFill", [[5, 37], [37], []], [F32, BOOL, F32], lambda x, m, v: np.where(m, v, x))
    case("Cast", row, F32, np.trunc, out_types=I32)
    case("Cast", row, F16, lambda x: x, out_types=BF16)
    case("Cast", row, F16, lambda x: x != 0, out_types=BOOL, data={0: np.round})
    case(
        "AscendQuantV2",
        [[5, 37], [37], [37]],
        F16,
        lambda x, scale, offset: np.clip(np.rint(x * scale + offset), -128, 127),
        data={1: lambda x: x * 64},
    )


def add_rows():
    def rstd(x, axes=-1, epsilon=1e-6):
        return ((x * x).mean(axes, keepdims=True) + epsilon) ** -0.5

    def layer_norm(x, gamma, beta):
        mean = x.mean((1, 2), keepdims=True)
        scale = rstd(x - mean, (1, 2), 0.5)
        return (x - mean) * scale * gamma + beta, mean, scale

    def swiglu(x):
        gate, up = np.split(x, 2, -1)
        return gate * sigmoid(gate) * up

    def quantize(x):
        scale = np.abs(x).max(-1, keepdims=True) / 127
        return np.rint(x / scale), scale

    def rotary(x, cos, sin):
        low, high = np.split(x, 2, -1)
        return x * cos + np.concatenate([-high, low], -1) * sin

    cube, x, gamma = [[3, 5, 37]], [7, 50], [50]
    case("ReduceSum", cube, F16, lambda x: x.sum(-1))
    case("ReduceSum", cube, I32, lambda x: x.sum((0, 2)), axes=[0, -1])
    case("ReduceMean", cube, F32, lambda x: x.mean(1), out=[[3, 37]])
    case("ReduceMax", cube, BF16, lambda x: x.max(0), out=[[1, 5, 37]])
    case("ReduceMin", cube, F32, lambda x: x.min(), out=[[]])
    case("Softmax", cube, F16, softmax)
    case("Softmax", cube, F32, lambda x: softmax(x, 1), axis=1)
    case(
        "LayerNorm",
        [[3, 5, 37], [5, 37], [5, 37]],
        F32,
        layer_norm,
        out=[[3, 5, 37], [3, 1, 1], [3, 1, 1]],
        epsilon=0.5,
    )
    case("RmsNorm", [x, gamma], BF16, lambda x, g: x * rstd(x) * g)
    case(
        "AddRmsNorm",
        [x, x, gamma],
        F16,
        lambda a, b, g: ((a + b) * rstd(a + b) * g, rstd(a + b), a + b),
        out=[x, [7, 1], x],
        out_types=[F16, F32, F16],
    )
    case(
        "AddRmsNormBias",
        [x, x, gamma, gamma],
        F16,
        lambda a, b, g, beta: ((a + b) * rstd(a + b) * g + beta, a + b),
        out=[x, x],
    )
    case("Swiglu", [x], F16, swiglu)
    case("DynamicQuant", [x], F16, quantize)
    case("DynamicQuant", [x, gamma], BF16, lambda x, smooth: quantize(x * smooth))
    case(
        "DequantSwigluQuant",
        [x, gamma, [7], gamma, [25]],
        [I32, F32, F32, F32, F32],
        lambda x, w, a, bias, smooth: quantize(swiglu(x * w * a[:, None] + bias) * smooth),
    )
    case("RotaryPositionEmbedding", [[2, 5, 3, 32], [1, 5, 1, 32], [1, 5, 1, 32]], F16, rotary)


def add_movement():
    cube = [[3, 5, 37]]
    case("Transpose", [[19, 37]], F16, np.transpose)
    case("Transpose", cube, I8, lambda x: x.transpose(2, 0, 1), perm=[-1, 0, 1])
    case("Transpose", cube, F32, lambda x: x.transpose(1, 0, 2), out=[[5, 3, 37]])
    case("ConcatD", [[3, 5], [3, 17], [3, 1]], F16, lambda *x: np.concatenate(x, 1))
    case("ConcatD", [[3, 5], [3, 5]], I32, lambda *x: np.concatenate(x, 0), concat_dim=0)
    case("Slice", cube, F16, lambda x: x[1:, 2:3, 5:25], offsets=[1, 2, 5], size=[2, 1, 20])
    case("Slice", cube, I64, lambda x: x[:2, :, :9], out=[[2, 5, 9]])
    pads = [[0, 1], [2, 0], [3, 4]]
    case("PadV3", cube, F16, lambda x: np.pad(x, pads), paddings=pads)
    case("Gather", [[20, 37], [2, 3]], [F16, I64], lambda x, i: x[i], data={1: np.abs})
    case("Gather", [[3, 20, 9], [7]], [F32, I32], lambda x, i: x[:, i], data={1: np.abs}, axis=1)
    case("Triu", [[2, 19, 37]], F16, lambda x: np.triu(x, 2), diagonal=2)
    case("Tril", [[19, 37]], F32, lambda x: np.tril(x, -1), diagonal=-1)
    case("Tile", [[3, 5]], F16, lambda x: np.tile(x, (2, 2, 3)), out=[[2, 6, 15]])
    case("Fill", [], None, lambda: np.zeros((5, 37)), out=[[5, 37]], out_types=F16)
    case("ZerosLike", cube, I32, np.zeros_like, store=lambda x: [])
    case("TensorMove", cube, BF16, lambda x: x)


def add_products():
    a, b, nz = [35, 50], [50, 21], ["ND", "FRACTAL_NZ"]
    case("MatMul", [a, b], F16, np.matmul, out_types=F32)
    case("MatMul", [[1, 1], [1, 1]], F32, np.matmul)
    case("MatMul", [a[::-1], b], BF16, lambda a, b: a.T @ b, transpose_a=True)
    case("MatMul", [a, b[::-1], [21]], F32, lambda a, b, c: a @ b.T + c, transpose_b=True)
    case("MatMul", [a, b], F16, lambda a, b, c: a @ b + c, implied=[([21], F16)], bias=True)
    case("MatMul", [a, b], I8, np.matmul)
    case("MatMul", [a, b], F16, np.matmul, store=lambda a, b: [a, to_nz(b)], input_formats=nz)
    case("BatchMatMul", [[3, *a], [3, *b]], F16, np.matmul)
    case("BatchMatMul", [[2, 3, *a], b], F16, np.matmul)
    case("BatchMatMul", [a, [3, *b]], F16, np.matmul)
    case("BatchMatMul", [[2, 1, *a], [3, *b]], F16, np.matmul)
    case(
        "BatchMatMul",
        [[3, 50, 35], [21, 50]],
        F16,
        lambda a, b: a.swapaxes(1, 2) @ b.T,
        adj_x1=True,
        adj_x2=True,
    )
    case("BatchMatMul", [[2, 3, *a], [2, 3, *b], [35, 21]], F16, lambda a, b, c: a @ b + c)
    case(
        "QuantBatchMatmulV3",
        [a, b, [21], [21], [35]],
        [I8, I8, F32, I32, F32],
        lambda a, b, scale, bias, rows: (a @ b + bias) * scale * rows[:, None],
        out_types=BF16,
    )
    case(
        "QuantBatchMatmulV3",
        [a, b, [21]],
        [I8, I8, F32],
        lambda a, b, scale, rows: a @ b * scale * rows[:, None],
        implied=[([35], F32)],
        store=lambda a, b, *rest: [a, to_nz(b, 32), *rest],
        input_formats=[*nz, "ND"],
        per_token_scale=True,
    )
    case(
        "QuantBatchMatmulV3",
        [a, b, [1]],
        [I8, I8, F32],
        lambda a, b, scale: np.clip(np.rint(a @ b * scale), -128, 127),
        data={2: lambda x: x * 0 + 0.125},
        out_types=I8,
    )
    case("AddMM", [[35, 21], a, b], F16, lambda c, a, b: a @ b + c)
    case("AddMM", [a, b, [21]], F16, lambda a, b, c: a @ b + c)
    case("AddMM", [[35, 1], a, b], F16, lambda c, a, b: a @ b + c)
    case(
        "GroupedMatmul",
        [[36, 50], [3, *b], [3, 21]],
        F16,
        lambda x, w, c: x.reshape(3, 12, 50) @ w + c[:, None],
        group_list=[12, 24, 36],
        out=[[36, 21]],
    )
    case(
        "TransposeBatchMatMul",
        [[35, 3, 50], [3, *b]],
        F16,
        lambda a, b: np.einsum("mbk,bkn->mbn", a, b),
    )
    case(
        "TransposeBatchMatMul",
        [[3, *a], [3, 21, 50]],
        F16,
        lambda a, b: np.einsum("bmk,bnk->bmn", a, b),
        perm_x1=[0, 1, 2],
        perm_x2=[0, 2, 1],
        perm_y=[0, 1, 2],
    )


def attend(q, k, v, mask=0, causal=False, scale=None):
    """On [B, N, S, D]."""
    k, v = (np.repeat(x, q.shape[1] // k.shape[1], 1) for x in (k, v))
    scores = q @ k.swapaxes(2, 3) * (scale or q.shape[3] ** -0.5) + mask
    if causal:
        queries, keys = scores.shape[2:]
        scores = np.where(np.tri(queries, keys, keys - queries), scores, -np.inf)
    return softmax(scores) @ v


def add_attention():
    def tokens_first(batch, depth=32, **how):
        """For any shapes that are [B, S, N, D] in memory."""

        def formula(*inputs):
            heads = (x.reshape(batch, -1, math.prod(x.shape[2:]) // depth, depth) for x in inputs)
            return attend(*(x.swapaxes(1, 2) for x in heads), **how).swapaxes(1, 2)

        return formula

    def packed(batch, **how):
        return lambda *x: tokens_first(batch, **how)(*(y[None] for y in x[:3]))

    def sbh(*inputs):
        return tokens_first(2)(*(x.swapaxes(0, 1) for x in inputs)).swapaxes(0, 1)

    op, q, kv = "FlashAttention", [2, 4, 19, 32], [2, 2, 37, 32]
    case(op, [q, q, [2, 4, 19, 48]], F16, attend)
    case(op, [q, kv, kv], BF16, lambda *x: attend(*x, causal=True), causal=True)
    case(op, [q, kv, kv, [19, 37]], F16, lambda *x: attend(*x, scale=0.1), scale=0.1)
    case(op, [[19, 32], [32, 37], [37, 32]], F16, lambda q, k, v: softmax(q @ k / 32**0.5) @ v)
    bsnd = [[2, 19, 4, 32], [2, 37, 2, 32], [2, 37, 2, 32]]
    case("PromptFlashAttention", bsnd, F16, tokens_first(2), input_layout="BSND")
    bsh = [[2, 19, 128], [2, 37, 64], [2, 37, 64]]
    case(op, bsh, F16, tokens_first(2), input_layout="BSH", num_heads=4)
    case(op, [[s, b, h] for b, s, h in bsh], F16, sbh, input_layout="SBH", head_num=4)
    case(
        "FusedInferAttentionScore",
        [[38, 4, 32], [38, 1, 32], [38, 1, 32], [], [2048, 2048], [2]],
        [F16, F16, F16, NONE, I8, I64],
        packed(2, causal=True),
        store=lambda *x: x[:3],
        kv_len=19,
    )

    # The function takes the pages that are in use, here the first 40 tokens of each.
    def used(q, k, v, table):
        return [q, k[:3, :40], v[:3, :40]]

    case(
        "FusedInferAttentionScore",
        [[3, 4, 32], [9, 128, 64], [9, 128, 64], *[[]] * 11, [3, 8]],
        [F16, F16, F16, *[NONE] * 11, I32],
        lambda q, *rest: tokens_first(3)(*used(q[:, None], *rest)),
        store=used,
        kv_len=40,
    )


def slide(x, window, strides=(1, 1), pads=(0, 0, 0, 0), dilations=(1, 1), fill=0):
    """Gives [N, C, H, W, KH, KW]."""
    x = np.pad(x, [(0, 0), (0, 0), pads[:2], pads[2:]], constant_values=fill)
    reach = [(size - 1) * step + 1 for size, step in zip(window, dilations, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(x, reach, (2, 3))
    return views[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]


def convolve(x, w, bias=None, groups=1, **sliding):
    pairs = zip(
        np.split(slide(x, w.shape[2:], **sliding), groups, 1), np.split(w, groups), strict=True
    )
    y = np.concatenate([np.einsum("nchwij,fcij->nfhw", *pair) for pair in pairs], 1)
    return y if bias is None else y + bias[:, None, None]


def add_images():
    x, nhwc, w = [2, 20, 9, 11], [2, 9, 11, 20], [24, 20, 3, 2]
    for shapes, types, how in [
        ([x, w, [24]], F16, {"strides": [2, 1], "pads": [1, 0, 2, 1]}),
        ([x, w], F32, {"dilations": [2, 3]}),
        ([x, w], I8, {}),
        ([x, [24, 5, 3, 3]], F16, {"groups": 4}),
        ([x, [20, 1, 3, 3]], BF16, {"groups": 20, "pads": [1, 1, 1, 1]}),
    ]:
        case("Conv2D", shapes, types, lambda *x, how=how: convolve(*x, **how), **how)
    case(
        "Conv2D",
        [nhwc, w],
        F16,
        lambda x, w: to_nhwc(convolve(to_nchw(x), w, strides=(2, 3))),
        input_formats=["NHWC", "NCHW"],
        strides=[1, 2, 3, 1],
    )
    case(
        "Conv2D",
        [x, w],
        F16,
        lambda *x: to_5hd(convolve(*x)),
        store=lambda x, w, bias: [to_5hd(x), w, bias],
        implied=[([24], F16)],
        input_formats=["NC1HWC0", "FRACTAL_Z"],
        bias=True,
    )

    how = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    case(
        "MaxPool",
        [x],
        F16,
        lambda x: slide(x, (3, 3), fill=-np.inf, **how).max((4, 5)),
        ksize=3,
        **how,
    )
    case(
        "MaxPool",
        [x],
        F16,
        lambda x: to_5hd(slide(x, (2, 2), (2, 2)).max((4, 5))),
        store=lambda x: [to_5hd(x)],
        input_formats="NC1HWC0",
        ksize=2,
    )
    case("AvgPool", [x], F32, lambda x: x.mean((2, 3)), out=[[2, 20, 1, 1]])
    case(
        "AvgPool",
        [nhwc],
        F16,
        lambda x: to_nhwc(slide(to_nchw(x), (3, 2), **how).mean((4, 5))),
        input_formats="NHWC",
        ksize=[1, 3, 2, 1],
        **how,
    )

    for shape, types, plain, blocked, block in [
        ([35, 50], F16, "ND", "FRACTAL_NZ", to_nz),
        ([3, 35, 50], I8, "ND", "FRACTAL_NZ", lambda x: to_nz(x, 32)),
        (x, F32, "NCHW", "NC1HWC0", lambda x: to_5hd(x, 8)),
        (nhwc, F16, "NHWC", "NC1HWC0", lambda x: to_5hd(to_nchw(x))),
        (w, F16, "NCHW", "FRACTAL_Z", to_z),
        ([24, 3, 2, 20], F16, "NHWC", "FRACTAL_Z", lambda w: to_z(to_nchw(w))),
    ]:
        more = {"out": [shape], "input_formats": [plain], "output_formats": [blocked]}
        case("TransData", [shape], types, block, **more)
        more = {"out": [shape], "input_formats": [blocked], "output_formats": [plain]}
        case("TransData", [shape], types, lambda x: x, store=lambda x, f=block: [f(x)], **more)
    case("TransData", [x], F16, to_nhwc, out=[nhwc], input_formats="NCHW", output_formats="NHWC")
    case("TransData", [nhwc], F16, to_nchw, out=[x], input_formats="NHWC", output_formats="NCHW")


for add in (add_elementwise, add_rows, add_movement, add_products, add_attention, add_images):
    add()
