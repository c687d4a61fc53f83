"""Small requests for every operator, each with its formula in NumPy."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from model import place_inputs, request

F16, BF16, F32, I8, I32, I64, BOOL = "FLOAT16", "BF16", "FLOAT", "INT8", "INT32", "INT64", "BOOL"
I4, NONE = "INT4", "UNDEFINED"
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


def any_byte(x):
    """Spreads small integers over the whole range of INT8, and reaches both ends."""
    return np.clip(x * 7, -128, 127)


def below(limit):
    """Makes indices, some of which repeat."""
    return lambda x: x % limit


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

    def rotary_pairs(x, cos, sin):
        return rotary(np.concatenate([x[..., ::2], x[..., 1::2]], -1), cos, sin)

    def group_norm(x, gamma=1, beta=0, *, groups, epsilon=1e-6):
        rows = x.reshape(len(x), groups, -1)
        mean, scale = rows.mean(2, keepdims=True), (rows.var(2, keepdims=True) + epsilon) ** -0.5
        y = ((rows - mean) * scale).reshape(x.shape)
        return np.moveaxis(np.moveaxis(y, 1, -1) * gamma + beta, -1, 1), mean, scale

    def add_norm_quantize(a, b, gamma, smooth=1):
        y, scale = quantize((a + b) * rstd(a + b) * gamma * smooth)
        return y, a + b, scale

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
    image = [2, 12, 5, 7]
    case(
        "GroupNorm",
        [image, [12], [12]],
        F32,
        lambda *x: group_norm(*x, groups=4, epsilon=0.5),
        data={0: lambda x: x + np.arange(12)[:, None, None]},
        out=[image, [2, 4], [2, 4]],
        epsilon=0.5,
    )
    for shapes, types, groups in [
        ([image, [12], [12]], F16, 12),
        ([[3, 6, 37], [6]], BF16, 1),
        ([[5, 48]], F32, 3),
    ]:
        case(
            "GroupNorm",
            shapes,
            types,
            lambda *x, n=groups: group_norm(*x, groups=n)[0],
            num_groups=groups,
        )
    case(
        "GroupNorm",
        [[2, 5, 7, 6], [6], [6]],
        F32,
        lambda x, *w: np.moveaxis(group_norm(np.moveaxis(x, 3, 1), *w, groups=2)[0], 1, 3),
        num_groups=2,
        input_formats=["NHWC", "ND", "ND"],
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
    case("AddRmsNormDynamicQuant", [x, x, gamma], F16, add_norm_quantize)
    case(
        "AddRmsNormDynamicQuant",
        [x, x, gamma, gamma],
        BF16,
        add_norm_quantize,
        out=[x, x, x, [7], [7]],
        out_types=[I8, I8, BF16, F32, F32],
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
    case(
        "DequantSwigluQuant",
        [x, gamma, [7], [25]],
        [I32, F32, F32, F32],
        lambda x, w, a, smooth: quantize(swiglu(x * w * a[:, None]) * smooth),
    )
    case("RotaryPositionEmbedding", [[2, 5, 3, 32], [1, 5, 1, 32], [1, 5, 1, 32]], F16, rotary)
    case("InterleaveRope", [[2, 3, 5, 64], [2, 1, 5, 64], [2, 1, 5, 64]], F16, rotary_pairs)
    case("InterleaveRope", [[3, 5, 1, 22], [3, 1, 1, 22], [3, 1, 1, 22]], BF16, rotary_pairs)


def top(x, k=None, axis=-1, largest=True):
    """Equal values keep their order."""
    places = np.argsort(-x if largest else x, axis, kind="stable")
    places = places.take(range(k or x.shape[axis]), axis)
    return np.take_along_axis(x, places, axis), places


def add_orders():
    def gate(scores, finished=False, *, k):
        weights, experts = top(softmax(scores), k)
        experts = np.where(np.asarray(finished)[..., None], scores.shape[-1], experts)
        return weights, experts, np.arange(experts.size).reshape(k, -1).T

    # The random values have ties already, and rounded they have many at both extremes.
    cube, long, ties = [[3, 5, 37]], [[2, 2500]], {0: np.round}
    for op, formula in {"ArgMaxV2": np.argmax, "ArgMin": np.argmin}.items():
        case(op, cube, F16, partial(formula, axis=-1))
        case(op, cube, F32, partial(formula, axis=1), data=ties, axis=1, out_types=I64)
        case(op, cube, I8, partial(formula, axis=0), data={0: any_byte}, dimension=0)
        case(op, [[5003]], BF16, formula)
        # Neighbours that f32 cannot tell apart.
        case(op, cube, I32, partial(formula, axis=-1), data={0: lambda x: x + 2**30})
        # Nothing beats the value that the search starts from.
        worst = -np.inf if op == "ArgMaxV2" else np.inf
        case(
            op,
            cube,
            F32,
            partial(formula, axis=-1),
            data={0: partial(np.full_like, fill_value=worst)},
        )

    case("TopKV2", cube, F16, partial(top, k=5), k=5)
    case("TopKV2", cube, F32, partial(top, k=9, largest=False), data=ties, k=9, largest=False)
    case("TopKV2", cube, BF16, partial(top, k=1, largest=False), k=1, smallest=True)
    case(
        "TopKV2",
        cube,
        I32,
        partial(top, k=2, axis=1),
        out=[[3, 2, 37]] * 2,
        out_types=[I32, I64],
        dim=1,
    )
    case("TopKV2", long, F32, partial(top, k=70), k=70)
    ascending = partial(top, largest=False)
    case("Sort", cube, F16, ascending)
    case("Sort", cube, F32, top, data=ties, descending=True)
    case("Sort", cube, I8, partial(ascending, axis=0), data={0: any_byte}, axis=0)
    case("Sort", cube, I32, ascending, data={0: lambda x: x + np.sign(x) * 2**30})
    case("Sort", long, BF16, ascending, out_types=[BF16, I64], out=long * 2)

    op, picks = "MoeGatingTopKSoftmax", {"out_types": [F16, I32, I32]}
    case(op, [[19, 60]], F32, lambda x: gate(x, k=4)[:2], k=4)
    case(
        op, [[19, 8], [19]], [F16, BOOL], partial(gate, k=2), data=ties, out=[[19, 2]] * 3, **picks
    )
    case(op, [[2, 7, 64], [2, 7]], [F16, BOOL], partial(gate, k=6), out=[[2, 7, 6]] * 3, **picks)

    case("Cumsum", cube, F16, partial(np.cumsum, axis=-1))
    case("Cumsum", cube, BF16, partial(np.cumsum, axis=0), axis=0)
    case("Cumsum", cube, I32, partial(np.cumsum, axis=1), data={0: lambda x: x + 2**26}, axis=-2)
    case("Cumsum", cube, I64, partial(np.cumsum, axis=-1))
    case("Cumsum", [[5003]], F32, np.cumsum)


def add_indexing():
    def locate(places, axis):
        where = list(np.indices(places.shape))
        where[axis] = places
        return tuple(where)

    def put(x, where, updates):
        y = x.copy()
        y[where] = updates
        return y

    def add(x, where, updates):
        y = x.copy()
        np.add.at(y, where, updates)
        return y

    def along(scatter, axis):
        return lambda x, places, updates: scatter(x, locate(places, axis), updates)

    def distinct(axis):
        """Which of two writes to one place wins is not defined."""
        return lambda x: np.argsort(x, axis) * 2 + 1

    cube = [3, 5, 37]
    for places, types, axis in [
        ([3, 5, 50], [F16, I64], -1),
        ([2, 9, 20], [F32, I32], 1),
        ([4, 5, 37], [I8, I32], 0),
    ]:
        case(
            "GatherElements",
            [cube, places],
            types,
            lambda x, i, axis=axis: x[locate(i, axis)],
            data={1: below(cube[axis])},
            **({"dim": axis} if axis else {}),
        )

    op = "ScatterElements"
    case(
        op,
        [cube, [3, 5, 9], [3, 5, 9]],
        [F16, I64, F16],
        along(put, -1),
        data={1: distinct(-1)},
        axis=-1,
    )
    case(op, [[9, 37], [4, 20], [4, 20]], [I32, I32, I32], along(put, 0), data={1: distinct(0)})
    case(
        op,
        [cube, [2, 9, 20], [2, 9, 20]],
        [F32, I32, F32],
        along(add, 1),
        data={1: below(5)},
        axis=1,
        reduction="add",
    )
    case("ScatterUpdate", [[20, 37], [7], [7, 37]], [F16, I32, F16], put, data={1: distinct(0)})
    case(
        "ScatterUpdate",
        [[20, 3, 5], [2, 3], [2, 3, 3, 5]],
        [I8, I64, I8],
        put,
        data={1: lambda x: distinct(None)(x).reshape(x.shape)},
    )
    for types in ([F32, I64, F32], [F16, I32, F16], [BF16, I32, BF16]):
        case("ScatterAdd", [[9, 37], [30], [30, 37]], types, add, data={1: below(7)})
    case("ScatterAdd", [[9], [100], [100]], I32, add, data={1: below(9)})
    case("ScatterAdd", [[9], [100], [100]], I64, add, data={1: below(9)})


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


def widen(w, scale, offset=0):
    """For w [..., K, N], with a scale and an offset for each column or each group of K too."""

    def spread(x):
        if np.size(x) == 1:
            return x
        x = x.reshape(*w.shape[:-2], -1, w.shape[-1])
        return np.repeat(x, w.shape[-2] // x.shape[-2], -2)

    return (w + spread(offset)) * spread(scale)


def add_quantized_weights():
    def product(x, w, scale, offset=0, bias=0):
        return x @ widen(w, scale, offset) + bias

    def unpack(words):
        """Eight signed values from each, starting at the low bits."""
        nibbles = words[..., None] >> np.arange(0, 32, 4) & 15
        return ((nibbles ^ 8) - 8).reshape(len(words), -1)

    op, x, w, columns, groups = "WeightQuantBatchMatmulV2", [19, 96], [96, 40], [40], [3, 40]
    case(op, [x, w, columns], [F16, I8, F16], product, data={1: any_byte})
    case(op, [x, w, [1], [1]], [F16, I8, F16, F16], product)
    case(
        op,
        [[1, 50], [50, 21], [21], [21]],
        [BF16, I8, BF16, BF16],
        product,
        data={3: lambda x: x * 8},
    )
    case(op, [x, w, groups, groups], [F16, I8, F16, F16], product, antiquant_group_size=32)
    case(op, [x, w, columns], [BF16, I4, BF16], product)
    case(
        op, [x, w, groups], [F16, I4, F16], product, implied=[(groups, F16)], antiquant_offset=True
    )
    case(op, [x, w, groups, groups, [], [], columns], [F16, I4, F16, F16, NONE, NONE, F16], product)
    case(
        op,
        [x, w, columns, [], [], [], columns],
        [BF16, I8, BF16, NONE, NONE, NONE, F32],
        lambda x, w, scale, bias: product(x, w, scale, bias=bias),
        data={2: small},
    )
    case(
        op,
        [x[::-1], w[::-1], groups[::-1], groups[::-1]],
        [F16, I4, F16, F16],
        lambda *x: product(*(y.T for y in x)),
        transpose_a=True,
        transpose_b=True,
    )
    case(
        op,
        [x, [96, 5], groups],
        [F16, I32, F16],
        lambda x, words, scale: product(x, unpack(words), scale),
        data={1: lambda x: (x * 0x9E3779B1).astype(np.int32)},
        store=lambda x, words, scale: [x, unpack(words), scale],
    )
    case("MatMul", [x, w], I4, np.matmul)
    case("QuantBatchMatmulV3", [x, w, columns], [I4, I4, F32], lambda a, b, scale: a @ b * scale)


def add_groups():
    def pick(each, ends):
        """For each row, its group's part."""
        return np.repeat(each, np.diff(ends, prepend=0), 0)

    def product(x, w, ends):
        return np.einsum("mk,mkn->mn", x, pick(w, ends))

    def biased(x, w, bias, ends):
        return product(x, w, ends) + pick(bias, ends)

    def quantized(x, w, bias, scale, rows, ends):
        return biased(x, w, bias, ends) * pick(scale, ends) * rows[:, None]

    def widened(x, w, *rest):
        return product(x, widen(w, *rest[:-1]), rest[-1])

    def grouped(shapes, types, formula, ends=(5, 5, 38, 45), **more):
        """The group list is the last input."""
        data = {len(shapes): lambda _: ends}
        case("GroupedMatmul", [*shapes, [len(ends)]], [*types, I64], formula, data=data, **more)

    x, w, each = [45, 50], [4, 50, 21], [4, 21]
    for ends, stated in [([15, 30, 45], [15, 30, 45]), ([1, 1, 45], [1, 0, 44])]:
        case(
            "GroupedMatmul",
            [x, [3, 50, 21], [3, 21]],
            F16,
            biased,
            implied=[([3], I64)],
            data={3: lambda _, ends=ends: ends},
            group_list=stated,
            out=[[45, 21]],
        )
    for ends in [(5, 5, 38, 45), (0, 0, 0, 45), (45, 45, 45, 45), (1, 2, 3, 45)]:
        grouped([x, w], [F16, F16], product, ends)
    # The routing that is timed does not bind the one that is run.
    grouped([x, w, each], [BF16, BF16, F32], biased, group_list=[0, 45, 0, 0])
    grouped([x, [1, 50, 21]], [F32, F32], product, [45])
    grouped([[600, 32], [3, 32, 48]], [F16, F16], product, [299, 300, 600])
    grouped(
        [x, [4, 21, 50]],
        [F16, F16],
        lambda x, w, ends: product(x, w.swapaxes(1, 2), ends),
        transpose_b=True,
    )
    nz = {"input_formats": ["ND", "FRACTAL_NZ", "ND"]}
    grouped([x, w], [F16, F16], product, store=lambda x, w, ends: [x, to_nz(w), ends], **nz)
    grouped([x, w], [I8, I8], product, store=lambda x, w, ends: [x, to_nz(w, 32), ends], **nz)
    grouped([x, w, each], [I8, I8, I32], biased)
    grouped([x, w, each, each, [45]], [I8, I8, I32, F32, F32], quantized, out_types=F16)

    x, w, each, groups = [45, 96], [4, 96, 40], [4, 40], [4, 3, 40]
    grouped([x, w], [I4, I4], product)
    grouped([x, w, each], [F16, I8, F16], widened)
    grouped([x, w, each, each], [BF16, I8, BF16, BF16], widened)
    grouped([x, w, groups, groups], [F16, I4, F16, F16], widened)
    # The vendor's signature has the bias third, and leaves gaps.
    case(
        "GroupedMatmul",
        [x, w, each, [], [], groups, groups, [4]],
        [F16, I4, F16, NONE, NONE, F16, F16, I64],
        lambda x, w, bias, scale, offset, ends: biased(x, widen(w, scale, offset), bias, ends),
        data={7: lambda _: [0, 17, 17, 45]},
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


FUSED, DECODE = "FusedInferAttentionScore", "IncreFlashAttention"
# It stands for a triangle of any size, and is no argument of the function.
TRIANGLE = ([2048, 2048], I8)


def attention_case(op, shapes, more, formula, *, kind=F16, **how):
    """`more` has the shape and the type of further inputs, by their position."""
    case(op, *place_inputs(shapes, more, kind), formula, **how)


def attend_within(q, k, v, first, last, added=0):
    """Query i sees the keys from i + first to i + last, and gives zeros if there are none."""
    distance = np.arange(k.shape[2]) - np.arange(q.shape[2])[:, None]
    seen = (distance >= first) & (distance <= last)
    return attend(q, k, v, np.where(seen, added, -1e30)) * seen.any(1)[:, None]


def add_attention_masks():
    q, kv, far = [2, 4, 19, 32], [2, 2, 37, 32], math.inf

    def band(op, position, shapes, first, last, **how):
        attention_case(
            op,
            shapes,
            {position: TRIANGLE},
            lambda *x: attend_within(*x[:3], first, last),
            store=lambda *x: x[:3],
            input_layout="BNSD",
            **how,
        )

    # Mode 2 counts from the first key, and 3 and 4 from the last. Only 4 reads the counts.
    counts = {"pre_tokens": 5, "next_tokens": 2}
    band(FUSED, 4, [q, kv, kv], -far, 0, sparse_mode=2, **counts)
    band(FUSED, 4, [q, kv, kv], -far, 18, sparse_mode=3, **counts)
    band(FUSED, 4, [q, kv, kv], 13, 20, sparse_mode=4, **counts)
    band("PromptFlashAttention", 4, [q, kv, kv], 9, 15, sparse_mode=4, pre_tokens=9, next_tokens=-3)
    band("FlashAttention", 6, [q, q, q], -4, 0, sparse_mode=4, pre_tockens=4, next_tockens=0)
    tall = [[2, 4, 37, 32], *[[2, 2, 19, 32]] * 2]
    band(FUSED, 4, tall, -far, 0, sparse_mode=2)
    band(FUSED, 4, tall, -far, -18, sparse_mode=3)

    def masked(more, formula, **how):
        attention_case(FUSED, [q, kv, kv], more, formula, input_layout="BNSD", **how)

    # Mode 0 reads the counts only with a mask, and mode 1 never.
    mask, bias = ([2, 1, 19, 37], F16), ([1, 4, 19, 37], F16)
    masked({4: mask}, lambda *x: attend_within(*x[:3], -5, 2, x[3]), sparse_mode=0, **counts)
    masked({}, attend, sparse_mode=0, **counts)
    masked({4: mask}, attend, sparse_mode=1, **counts)
    masked({3: bias}, attend)
    masked({3: bias}, lambda *x: attend(*x, causal=True), sparse_mode=3)
    masked({3: bias, 4: mask}, lambda *x: attend(*x[:3], x[3] + x[4]))
    masked(
        {3: bias, 4: TRIANGLE},
        lambda *x: attend(*x[:4], causal=True),
        store=lambda *x: x[:4],
        sparse_mode=3,
    )


def add_attention_layouts():
    def swapped(*inputs):
        return attend(*(x.swapaxes(1, 2) for x in inputs))

    bnsd = [[2, 4, 19, 32], *[[2, 2, 37, 32]] * 2]
    bsnd = [[b, s, n, d] for b, n, s, d in bnsd]
    case(FUSED, bnsd, F16, lambda *x: attend(*x).swapaxes(1, 2), input_layout="BNSD_BSND")
    case(FUSED, bnsd, F16, lambda *x: attend(*x).swapaxes(0, 1), input_layout="BNSD_NBSD")
    case(FUSED, bsnd, F16, lambda *x: swapped(*x).swapaxes(0, 1), input_layout="BSND_NBSD")

    def packed(query_ends, key_ends, causal=False):
        def formula(q, k, v, *_):
            parts = [np.split(q, query_ends), np.split(k, key_ends), np.split(v, key_ends)]
            sequences = ([x.swapaxes(0, 1)[None] for x in s] for s in zip(*parts, strict=True))
            return np.concatenate([attend(*s, causal=causal)[0].swapaxes(0, 1) for s in sequences])

        return formula

    q, kv = [45, 4, 32], [70, 2, 32]
    how = {"input_layout": "TND", "actual_seq_lengths": [7, 8, 45]}
    case(FUSED, [q] * 3, F16, packed([7, 8], [7, 8], True), sparse_mode=3, **how)
    how["actual_seq_lengths_kv"] = [20, 33, 70]
    case(FUSED, [q, kv, kv], F16, packed([7, 8], [20, 33], True), sparse_mode=3, **how)
    # Lengths serve as well as ends.
    how = {
        "input_layout": "TND_NTD",
        "actual_seq_qlen": [7, 1, 37],
        "actual_seq_kvlen": [20, 47, 3],
    }
    case(FUSED, [q, kv, kv], F16, lambda *x: packed([7, 8], [20, 67])(*x).swapaxes(0, 1), **how)

    def rotary(q, k, v, q_rope, k_rope):
        return attend(np.concatenate([q, q_rope], 3), np.concatenate([k, k_rope], 3), v, scale=0.1)

    ropes = {24: ([2, 4, 19, 16], F16), 25: ([2, 2, 37, 16], F16)}
    attention_case(FUSED, bnsd, ropes, rotary, input_layout="BNSD", scale=0.1)


def add_attention_caches():
    # Three sequences of 40 keys, each in two and a half pages of 16.
    shuffled = [[7, 2, 5], [0, 8, 3], [4, 6, 1]]
    table = ([3, 3], I32)

    def gather(cache, pages, heads_first=False):
        cache = cache.swapaxes(1, 2) if heads_first else cache
        return cache[pages].reshape(3, 48, 2, -1)[:, :40].swapaxes(1, 2)

    def paged(op, position, q, cache, heads_first=False, causal=False, **how):
        def formula(q, k, v, pages):
            k, v = (gather(x, pages, heads_first) for x in (k, v))
            return attend(q.reshape(3, 4, -1, 32), k, v, causal=causal)

        data = {position: lambda _: shuffled}
        attention_case(op, [q, cache, cache], {position: table}, formula, data=data, **how)

    q, bnsd = [3, 4, 1, 32], {"input_layout": "BNSD", "kv_len": 40}
    paged(FUSED, 14, [3, 4, 32], [9, 16, 64], kv_len=40)
    paged(FUSED, 14, q, [9, 16, 2, 32], **bnsd)
    paged(FUSED, 14, q, [9, 2, 16, 32], True, **bnsd)
    paged(FUSED, 14, [3, 4, 3, 32], [9, 2, 16, 32], True, True, sparse_mode=3, **bnsd)
    paged(DECODE, 13, [3, 1, 128], [9, 16, 64], num_heads=4, actual_seq_lengths=[40] * 3)

    def rotary(q, k, v, pages, q_rope, k_rope):
        keys = np.concatenate([gather(k, pages), gather(k_rope, pages)], 3)
        return attend(np.concatenate([q, q_rope], 3), keys, gather(v, pages), scale=0.1)

    more = {14: table, 24: ([3, 4, 1, 16], F16), 25: ([9, 16, 32], F16)}
    shapes = [q, [9, 16, 64], [9, 16, 64]]
    attention_case(FUSED, shapes, more, rotary, data={14: lambda _: shuffled}, scale=0.1, **bnsd)

    def quantized(op, cache, more, formula, data, **how):
        more = {1: (cache, I8), 2: (cache, I8), **more}
        attention_case(op, [q], more, formula, data=data, input_layout="BNSD", **how)

    def together(q, k, v, scale, offset=(0, 0)):
        return attend(q, (k + offset[0]) * scale[0], (v + offset[1]) * scale[1])

    def apart(q, k, v, k_scale, v_scale):
        return attend(q, k * k_scale, v * v_scale)

    def paged_together(q, k, v, scale, pages):
        return together(q, gather(k, pages), gather(v, pages), scale)

    kv, channels, tokens = [3, 2, 40, 32], ([2, 2, 1, 32], F16), ([3, 1, 40, 1], F32)
    case(DECODE, [q, kv, kv], BF16, attend, input_layout="BNSD")
    quantized(DECODE, kv, {11: ([2], F16)}, together, {11: small})
    quantized(FUSED, kv, {12: channels, 13: channels}, together, {12: small})
    quantized(FUSED, kv, {17: tokens, 19: tokens}, apart, {17: small, 19: small})
    data = {12: small, 14: lambda _: shuffled}
    quantized(FUSED, [9, 16, 64], {12: channels, 14: table}, paged_together, data, kv_len=40)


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


def pool_with_places(x, ksize, **sliding):
    """A place is that of the window's first maximum, counted in the image without its padding."""
    places = np.broadcast_to(np.arange(x[0, 0].size).reshape(x.shape[2:]), x.shape)
    values, places = slide(x, ksize, fill=-np.inf, **sliding), slide(places, ksize, **sliding)
    values, places = (y.reshape(*y.shape[:4], -1) for y in (values, places))
    return values.max(4), np.take_along_axis(places, values.argmax(4)[..., None], 4)[..., 0]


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
    op = "MaxPoolWithArgmax"
    for types, values, sliding in [
        (F16, np.asarray, {"ksize": [2, 2], "strides": [2, 2]}),
        # Many ties, and nothing as large as a padding of zeros.
        (F32, lambda x: np.round(x) - 3, {"ksize": [3, 3], **how}),
        (
            BF16,
            np.round,
            {"ksize": [3, 2], "strides": [1, 2], "pads": [1, 0, 0, 1], "dilations": [2, 3]},
        ),
    ]:
        case(op, [x], types, partial(pool_with_places, **sliding), data={0: values}, **sliding)
    case(
        op,
        [nhwc],
        F16,
        lambda x: tuple(map(to_nhwc, pool_with_places(to_nchw(x), (3, 2), **how))),
        input_formats="NHWC",
        ksize=[3, 2],
        **how,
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


for add in (
    add_elementwise,
    add_rows,
    add_orders,
    add_indexing,
    add_movement,
    add_products,
    add_quantized_weights,
    add_groups,
    add_attention,
    add_attention_masks,
    add_attention_layouts,
    add_attention_caches,
    add_images,
):
    add()
