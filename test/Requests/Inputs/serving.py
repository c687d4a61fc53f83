"""Requests for caches, rotation, routing and sampling: serving.py SCRATCH_PREFIX"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from model import answer, ask, emit, place_inputs, request, run_tests

F16, F32, I8, I32, I64 = "FLOAT16", "FLOAT", "INT8", "INT32", "INT64"
X, CACHE, TOKEN, ANGLES = [8, 128], [3, 2, 11, 24], [3, 2, 1, 24], [5, 1, 1, 16]
ROTARY, SAMPLE, GATING = "ApplyRotaryPosEmb", "ApplyTopKTopPWithSorted", "MoeGatingTopK"
SCATTERED, SAMPLED = [F16, I32, F16], [F32, I32, F32, I32]


def replace(values, changes):
    return [changes.get(index, value) for index, value in enumerate(values)]


def paged(shapes=None, types=None):
    """A good request, but for the inputs at these positions."""
    good = [[5, 2, 24], [5, 2, 24], [3, 8, 2, 24], [3, 8, 2, 24], [5]]
    kinds = replace([F16, F16, F16, F16, I32], types or {})
    return request("ReshapeAndCache", replace(good, shapes or {}), kinds)


def latent(shapes=None, types=None):
    good = [[5, 1, 1, 56], [40], ANGLES, ANGLES, [5], [3, 8, 1, 16], [3, 8, 1, 40]]
    kinds = replace([F16, F16, F16, F16, I64, F16, F16], types or {})
    return request("KvRmsNormRopeCache", replace(good, shapes or {}), kinds)


def scatter(updates, starts=(3,), types=SCATTERED, **more):
    return request("Scatter", [CACHE, starts, updates], types, **more)


# The request, the start of the field, and the rest of what the message must hold.
WRONG = [
    (request("InplaceAddRmsNorm", [X, X, [127]]), "input_shapes[2]", "last sizes of [8, 128]"),
    (request(ROTARY, [X] * 3), "input_shapes", "takes 4 inputs"),
    (request(ROTARY, [X, [8, 7], X, X]), "input_shapes", "[8, 7] must be even"),
    (request(ROTARY, [X, X, [3, 128], X]), "input_shapes", "disagree"),
    (request("SplitV", [X]), "output_shapes", "extra_param.size_splits"),
    (request("SplitV", [X], size_splits=[64, 63], dim=1), "extra_param.size_splits", "the 128"),
    (request("SplitV", [X], size_splits=[4, 4], axis=2), "extra_param.axis", "from -2 to 1"),
    (request("SplitV", [X], out=[[8, 64], [7, 64]]), "output_shapes[1]", "give [8, 64]"),
    (request("Split", [[]]), "input_shapes[0]", "at least 1"),
    (scatter([3, 2, 12, 24]), "input_shapes[2]", "shorter along one axis"),
    (scatter([2, 2, 11, 24]), "input_shapes[2]", "not the first"),
    (scatter(TOKEN, starts=[4]), "input_shapes[1]", "call for [3]"),
    (scatter(TOKEN, types=F16), "input_precision[1]", "INT32 or INT64"),
    (scatter(TOKEN, types=[F16, I32, F32]), "input_", "f32"),
    (scatter(TOKEN, reduce="add"), "extra_param.reduce", "update"),
    (paged({4: [7]}), "input_shapes[0]", "call for [7, "),
    (paged({2: [3, 7, 25]}), "input_shapes[2]", "rows of 48 values"),
    (paged(types={3: I8}), "input_", "f16"),
    (paged(types={4: F16}), "input_precision", "INT32 or INT64"),
    (latent({0: []}), "input_shapes[0]", "at least 1"),
    (latent({1: [56]}), "input_shapes[1]", "shorter than the 56 columns"),
    (latent({1: [41], 2: [5, 15], 3: [5, 15]}), "input_shapes[0]", "must be even"),
    (latent({2: [5, 8]}), "input_shapes[2]", "call for [5, 16]"),
    (latent({4: [6]}), "input_shapes[4]", "call for [5]"),
    (latent({5: [3, 7]}), "input_shapes[5]", "rows of 16 values"),
    (request(GATING, [X]), "extra_param.k", "it is missing"),
    (request(GATING, [X], k=129), "extra_param.k", "from 1 to 128"),
    (request(GATING, [X, [127]], k=2), "input_shapes[1]", "call for [128]"),
    (request(GATING, [[8]], k=2), "input_shapes[0]", "exactly 2 dimensions"),
    (request(SAMPLE, [X, X]), "input_precision[1]", "INT32 or INT64"),
    (request(SAMPLE, [X, [8, 64], [8], [8]], SAMPLED), "input_shapes[1]", "call for [8, 128]"),
    (request(SAMPLE, [X, X, [7], [8]], SAMPLED), "input_shapes[2]", "it is [7]"),
    (request(SAMPLE, [X, X, [8], [9]], SAMPLED), "input_shapes[3]", "it is [9]"),
    (request("Abs", [X], input_formats="NC1HWX:1"), "extra_param.input_formats", "'NC1HWX'"),
    (request("GroupedMatmul", [X, [3, 128, 32]], transpose_weight=True), "input_shapes", "K is"),
]


def test_errors():
    results = ask([asked for asked, _, _ in WRONG])
    for (_, field, text), result in zip(WRONG, results, strict=True):
        error = result.get("error", "")
        assert f": {field}" in error and text in error, (field, text, result)


def test_estimates():
    asked = [
        request(ROTARY, [[9, 6, 32], [9, 2, 32], [9, 1, 32], [9, 1, 32]]),
        request("SplitV", [X], size_splits=[96, 32], split_dim=1),
        request("SplitV", [X, [2], []], [F16, I32, I32], out=[[8, 96], [8, 32]]),
        request("Split", [[], X], [I32, F16], out=[[8, 64]] * 2),
        scatter(TOKEN),
        paged(),
        latent(),
        request(GATING, [X, [128]], k=8),
        request(SAMPLE, [X, X, [8], [8]], SAMPLED),
    ]
    for soc in ("910B1", "950PR"):
        answer(asked, soc=soc)
        answer([each | {"backend_type": "theo"} for each in asked], soc=soc)


def test_other_name_of_add_rms_norm():
    first, second = answer(
        [request(op, [X, X, [128]]) for op in ("InplaceAddRmsNorm", "AddRmsNorm")]
    )
    assert first == second


def test_caches_are_written_in_place():
    large = [4096, 8, 2, 24]
    for small, grown in [
        (paged(), paged({2: large, 3: large})),
        (latent(), latent({5: [4096, 8, 1, 16], 6: [4096, 8, 1, 40]})),
        (scatter(TOKEN), request("Scatter", [[3, 2, 4096, 24], [3], TOKEN], SCATTERED)),
    ]:
        first, second = answer([small, grown])
        assert first["mem_volume"] == second["mem_volume"], (first, second)


def run(asked, inputs):
    prefix = sys.argv[1]
    Path(f"{prefix}.mlir").write_text(emit([asked])[0], encoding="utf-8")
    command = ["ascend-run", f"{prefix}.mlir", "--output", f"{prefix}.out.npy"]
    for index, x in enumerate(inputs):
        np.save(f"{prefix}.in{index}.npy", x)
        command += ["--input", f"{prefix}.in{index}.npy"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return np.load(f"{prefix}.out.npy")


def test_sampling():
    logits = np.random.default_rng(0).normal(0, 2, (4, 70)).astype(np.float32)
    ascending, places = np.sort(logits), logits.argsort()
    p, k = np.array([[0.9], [0.5], [0.01], [0.99]], np.float32), np.array([[70], [9], [5], [1]])
    for has_p, has_k in [(True, True), (True, False), (False, True)]:
        kept = logits.copy()
        for row in range(len(kept)):
            best = places[row, ::-1][: k[row, 0] if has_k else None]
            shares = np.exp(logits[row, best]) / np.exp(logits[row, best]).sum()
            if has_p:
                best = best[shares.cumsum() - shares < p[row]]
            kept[row, np.setdiff1d(places[row], best)] = -np.inf
        more = {1: ([4, 70], I32)} | ({2: ([4], F32)} if has_p else {})
        more |= {3: ([4], I32)} if has_k else {}
        asked = request(SAMPLE, *place_inputs([[4, 70]], more, F32))
        got = run(asked, [ascending, places, *[p] * has_p, *[k] * has_k])
        np.testing.assert_array_equal(got, kept)


def test_guesses_are_said():
    bytes_cache = request(
        "IncreFlashAttention", [[2, 4, 1, 32], *[[2, 2, 40, 32]] * 2], [F16, I8, I8]
    )
    unscaled, grouped, plain = answer(
        [bytes_cache, request(GATING, [X], k=2, from_profile=True), request(GATING, [X], k=2)]
    )
    assert sum("without scales" in warning for warning in unscaled["warnings"]) == 1
    assert "one group" in grouped["warnings"][0] and "warnings" not in plain


def test_flattened_statistics():
    """They give the heads, and a mask then tells S from B."""
    batch, heads, length = 2, 4, 96

    def attention(query, statistics, mask, **more):
        shapes, types = place_inputs([query] * 3, {6: ([length, length], "BOOL")} if mask else {})
        outputs = {"out": [statistics, statistics, [1], query], "out_types": [F32, F32, F16, F16]}
        return request("FlashAttentionScore", shapes, types, from_profile=True, **outputs, **more)

    whole, flat = [batch, heads, length, 8], [batch * heads * length * 8]
    for layout, query, mask in [
        ("BSH", [batch, length, 128], False),
        ("BSH", [batch, length, 128], True),
        ("SBH", [length, batch, 128], True),
    ]:
        stated = attention(query, whole, mask, input_layout=layout, num_heads=heads)
        inferred, expected = answer([attention(query, flat, mask), stated])
        assert inferred == expected, (layout, inferred, expected)


def test_vendor_kinds():
    def kinds(op, shapes, types=F16, tiling="vendor", mode="eng"):
        (result,) = answer([request(op, shapes, types, tiling=tiling)], mode)
        return result.get("vendor_kinds")

    product = [X, [128, 32]]
    assert kinds("MatMul", product) == ["matmul"]
    assert kinds("MatMul", product, I8) == ["quant_matmul"]
    assert kinds("RmsNorm", [X, [128]]) == ["rms_norm"]
    assert kinds("LayerNorm", [X, [128], [128]]) == ["layer_norm"]
    assert kinds("Softmax", [X]) == ["softmax"]
    assert kinds("DynamicQuant", [X]) == ["quantize"]
    # Its overheads cover the conversions of layout around it.
    assert kinds("Conv2D", [[1, 20, 9, 9], [24, 20, 3, 3]]) == ["conv"]
    assert kinds("MatMul", product, tiling="best") is None
    assert kinds("MatMul", product, mode="theo") is None


run_tests(globals())
