"""Adds the operators of a serving stack to the cases: caches, rotation, routing and sampling."""

from functools import partial

import numpy as np
from cases import BF16, CASES, F16, F32, I8, I32, I64, attend, case, sigmoid, to_5hd, top

__all__ = ["CASES"]


def rstd(x, epsilon=1e-6):
    return ((x * x).mean(-1, keepdims=True) + epsilon) ** -0.5


def rotary(x, cos, sin):
    low, high = np.split(x, 2, -1)
    return x * cos + np.concatenate([-high, low], -1) * sin


def put_rows(cache, rows, slots):
    matrix = cache.reshape(-1, rows.size // slots.size).copy()
    matrix[slots.ravel()] = rows.reshape(slots.size, -1)
    return matrix


def add_rotations():
    x = [7, 50]
    case(
        "AddRmsNorm",
        [x, x, [50]],
        BF16,
        lambda a, b, g: ((a + b) * rstd(a + b) * g, rstd(a + b), a + b),
        out=[x, [7, 1], x],
        out_types=[BF16, F32, BF16],
    )
    for shapes, types in [
        ([[2, 5, 4, 32], [2, 5, 1, 32], [2, 5, 1, 32], [2, 5, 1, 32]], F16),
        ([[9, 6, 22], [9, 2, 22], [9, 1, 22], [9, 1, 22]], F32),
    ]:
        case(
            "ApplyRotaryPosEmb",
            shapes,
            types,
            lambda q, k, cos, sin: (rotary(q, cos, sin), rotary(k, cos, sin)),
        )


def add_splits():
    def pieces(cuts, axis):
        return lambda x: tuple(np.split(x, cuts, axis))

    x = [6, 5, 37]
    case("SplitV", [x], F16, pieces([20, 21], 2), size_splits=[20, 1, 16], split_dim=-1)
    case("SplitV", [x], I32, pieces([2], 0), size_splits=[2, 4])
    case("SplitV", [x], F32, pieces([1, 3], 1), out=[[6, 1, 37], [6, 2, 37], [6, 2, 37]])
    case("SplitV", [x], F16, pieces([], 0), out=[x])


def add_caches():
    def scatter(cache, starts, updates, axis):
        cache = cache.copy()
        for entry, start in enumerate(starts):
            target, rows = (np.moveaxis(x[entry], axis - 1, 0) for x in (cache, updates))
            target[start : start + len(rows)] = rows
        return cache

    starts = {1: lambda _: [8, 0, 5]}
    for cache, updates, types, axis, more in [
        ([3, 2, 11, 24], [3, 2, 1, 24], [F16, I64, F16], 2, {}),
        ([3, 11, 2, 24], [3, 3, 2, 24], [I8, I32, I8], 1, {"reduce": "update"}),
        ([3, 2, 11, 5], [3, 2, 3, 5], [F32, I32, F32], 2, {"axis": -2}),
        ([3, 4, 11], [3, 4, 2], [BF16, I32, BF16], 2, {}),
    ]:
        formula = partial(scatter, axis=axis)
        case("Scatter", [cache, [3], updates], types, formula, data=starts, **more)

    slots = [17, 0, 23, 8, 9]
    for kind, index, depth in [(F16, I32, 24), (I8, I64, 40)]:
        case(
            "ReshapeAndCache",
            [[5, 2, 24], [5, 2, depth], [3, 8, 2, 24], [3, 8, 2, depth], [5]],
            [*[kind] * 4, index],
            lambda k, v, keys, values, at: (put_rows(keys, k, at), put_rows(values, v, at)),
            data={4: lambda _: slots},
        )

    def latent(kv, gamma, cos, sin, at, rotated, normed, epsilon=1e-6):
        x, pairs = np.split(kv, [gamma.size], -1)
        halves = np.concatenate([pairs[..., ::2], pairs[..., 1::2]], -1)
        return (
            put_rows(rotated, rotary(halves, cos, sin), at),
            put_rows(normed, x * rstd(x, epsilon) * gamma, at),
        )

    angles = [5, 1, 1, 16]
    for kind, more in [(F16, {}), (F32, {"epsilon": 0.5})]:
        case(
            "KvRmsNormRopeCache",
            [[5, 1, 1, 56], [40], angles, angles, [5], [3, 8, 1, 16], [3, 8, 1, 40]],
            [*[kind] * 4, I64, kind, kind],
            partial(latent, **more),
            data={4: lambda _: slots},
            cache_mode="PA",
            **more,
        )


def add_routing():
    def gate(logits, bias=0, *, k):
        scores = sigmoid(logits)
        experts = top(scores + bias, k)[1]
        chosen = np.take_along_axis(scores, experts, 1)
        return chosen / chosen.sum(1, keepdims=True), experts, scores

    op = "MoeGatingTopK"
    case(op, [[19, 60]], F32, lambda x: gate(x, k=4)[:2], k=4)
    case(
        op,
        [[19, 64], [64]],
        F32,
        partial(gate, k=6),
        out=[[19, 6], [19, 6], [19, 64]],
        out_types=[F32, I32, F32],
    )

    def unsort(values, places):
        return np.take_along_axis(values, places.argsort(1), 1)

    # serving.py has the cases with a k and a p, whose results are partly infinite.
    data = {0: np.sort, 1: np.argsort}
    case("ApplyTopKTopPWithSorted", [[3, 50]] * 2, [F32, I32], unsort, data=data)


def add_spellings():
    case(
        "GroupedMatmul",
        [[45, 32], [3, 32, 32], [3]],
        [F16, F16, I64],
        lambda x, w, ends: np.einsum("mk,mnk->mn", x, np.repeat(w, np.diff(ends, prepend=0), 0)),
        data={2: lambda _: [5, 38, 45]},
        transpose_weight=True,
    )
    case(
        "MaxPool",
        [[2, 20, 4, 6]],
        F16,
        lambda x: to_5hd(x.reshape(2, 20, 2, 2, 3, 2).max((3, 5))),
        store=lambda x: [to_5hd(x)],
        input_formats="NC1HWC0:1",
        ksize=2,
    )
    # Keys and values without scales are only widened.
    case(
        "IncreFlashAttention",
        [[2, 4, 1, 32], [2, 2, 40, 32], [2, 2, 40, 32]],
        [F16, I8, I8],
        attend,
        data={0: lambda x: x / 16},
    )


def add_short_forms():
    def layer_norm(x):
        centred = x - x.mean(-1, keepdims=True)
        return centred * rstd(centred)

    case(
        "LayerNorm",
        [[7, 50], [1]],
        [F32, I32],
        lambda x, _: layer_norm(x),
        store=lambda x, _: [x],
    )
    case(
        "GroupedMatmul",
        [[20, 96], [96, 24]],
        F16,
        lambda x, w: np.einsum("mgk,gkn->gmn", x.reshape(20, 3, 32), w.reshape(3, 32, 24)),
        out=[[3, 20, 24]],
        group_type=2,
    )


for add in (add_short_forms, add_rotations, add_splits, add_caches, add_routing, add_spellings):
    add()
