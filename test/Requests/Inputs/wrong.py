"""A wrong request gets an error that names it and its field, and the others still run."""

import json

from model import answer, ask, call, place_inputs, request, run_tests

A, B, IMAGE, HEADS = [64, 128], [128, 32], [1, 8, 9, 9], [1, 4, 16, 32]
GOOD = request("Add", [A, A])
PAGED, PACKED = [[2, 4, 1, 32], *[[8, 16, 64]] * 2], [[30, 4, 32]] * 3
BYTES, ROPE = (HEADS, "INT8"), ([1, 4, 16, 16], "FLOAT16")


def attention(more, shapes=(HEADS,) * 3, layout="BNSD", **how):
    inputs = place_inputs(shapes, more)
    return request("FusedInferAttentionScore", *inputs, input_layout=layout, **how)


# The request, the field, and the rest of what the message must hold.
WRONG = [
    (request("MatMull", [A, B]), "op_name", "did you mean 'MatMul'?"),
    ({}, "op_name", "it is missing"),
    (5, "the request", "must be an object"),
    (GOOD | {"OP_NAME": "Mul"}, "op_name", "given twice"),
    (GOOD | {"backend_type": "teo"}, "backend_type", "did you mean 'theo'?"),
    (GOOD | {"accelerator": "910B9"}, "accelerator", "did you mean '910B"),
    (GOOD | {"core_num": 0}, "core_num", "it is 0"),
    (GOOD | {"extra_param": []}, "extra_param", "must be an object"),
    (request("Add", A), "input_shapes", "a list of lists"),
    (request("Add", [A]), "input_shapes", "takes 2 inputs"),
    (request("Add", [A, B]), "input_shapes", "[64, 128] and [128, 32] disagree"),
    (request("Abs", [[4, 0]]), "input_shapes[0][1]", "it is 0"),
    (request("Abs", [[-1, 4]]), "input_shapes[0][0]", "it is -1"),
    (request("Abs", [[1.5]]), "input_shapes[0][0]", "a whole number"),
    (request("Abs", [["many"]]), "input_shapes[0][0]", '"many"'),
    (request("Abs", [[None]]), "input_shapes[0][0]", "null"),
    (request("Abs", [[2**64]]), "input_shapes[0][0]", "a whole number"),
    (request("Abs", [[2**32, 2**32]]), "input_shapes[0]", "overflows"),
    (request("Abs", [[1] * 9]), "input_shapes[0]", "9 dimensions"),
    (request("Add", [[2**30, 1], [2**30]]), "input_shapes", "overflows"),
    (request("Abs", [A], None), "input_precision", "it is missing"),
    (request("Abs", [A], ["FLAOT16"]), "input_precision[0]", "did you mean 'FLOAT16'?"),
    (request("Add", [A, A], ["FLOAT"] * 3), "input_precision", "3 entries"),
    (request("Abs", [A], out=[A[::-1]]), "output_shapes[0]", "the inputs give [64, 128]"),
    (request("Abs", [A], tiling="vender"), "extra_param.tiling", "did you mean 'vendor'?"),
    (request("Abs", [A], clock_mhz=-1), "extra_param.clock_mhz", "positive"),
    (request("Abs", [A], l2_resident=["hot"]), "extra_param.l2_resident[0]", "true or false"),
    (request("Abs", [A], input_formats="NWHC"), "extra_param.input_formats", "did you mean"),
    (request("Cast", [A]), "output_precision", "it is missing"),
    (request("MatMul", [A, B[::-1]]), "input_shapes", "set extra_param.transpose_b"),
    (request("MatMul", [[128], B]), "input_shapes[0]", "at least 2 dimensions"),
    (request("MatMul", [A, B], ["FLOAT16", "INT8"]), "input_precision", "must both be"),
    (request("MatMul", [A, B, [31]]), "input_shapes[2]", "[32]"),
    (request("MatMul", [[2**30, 1], [1, 2**30]]), "input_shapes", "overflows"),
    (request("BatchMatMul", [[2, *A], [3, *B]]), "input_shapes", "batches differ"),
    (
        request("GroupedMatmul", [A, [2, *B]], group_list=[1, 2]),
        "extra_param.group_list",
        "64 rows",
    ),
    (request("FlashAttention", [HEADS, *[[1, 3, 16, 32]] * 2]), "input_shapes", "must divide"),
    (
        request("FlashAttention", [HEADS, *[[1, 4, 8, 32]] * 2], causal=1),
        "extra_param.causal",
        "keys",
    ),
    ({"op_name": "FlashAttention", "input_dict": {"B": 1}}, "input_dict.N", "it is missing"),
    (attention({}, layout="BNSD_BSMD"), "extra_param.input_layout", "did you mean 'BNSD_BSND'?"),
    (attention({}, sparse_mode=9), "extra_param.sparse_mode", "from 0 to 4"),
    (
        attention({}, sparse_mode=4, pre_tokens=2, next_tokens=-3),
        "extra_param.next_tokens",
        "leaves no key",
    ),
    (attention({24: ROPE}), "input_shapes", "go together"),
    (attention({24: ROPE, 25: (ROPE[0], "BF16")}), "input_shapes", "the query's type"),
    (attention({1: BYTES}), "input_precision", "the key and the value INT8"),
    (attention({14: ([2, 4], "FLOAT")}, PAGED, kv_len=40), "input_shapes[14]", "INT32 or INT64"),
    (attention({14: ([8], "INT32")}, PAGED, kv_len=40), "input_shapes[14]", "2 dimensions"),
    (
        attention({}, PACKED, "TND", actual_seq_lengths=[10, 25]),
        "extra_param.actual_seq_lengths",
        "30 rows",
    ),
    (
        attention({}, PACKED, "TND", actual_seq_qlen=[10, 30], actual_seq_kvlen=[5, 9, 30]),
        "extra_param.actual_seq_kvlen",
        "sequences",
    ),
    (
        attention(
            {}, PACKED, "TND", actual_seq_qlen=[9, 30], actual_seq_kvlen=[12, 30], sparse_mode=2
        ),
        "extra_param.sparse_mode",
        "3 or 4",
    ),
    (request("Conv2D", [IMAGE, [4, 7, 3, 3]]), "input_shapes", "8 channels"),
    (request("Conv2D", [IMAGE, [4, 8, 11, 3]]), "input_shapes", "spans 11 pixels"),
    (request("Conv2D", [IMAGE, [4, 8, 3, 3]], strides=0), "extra_param.strides", "it is 0"),
    (request("MaxPool", [IMAGE]), "extra_param.ksize", "it is missing"),
    (request("TransData", [A]), "extra_param", "must differ"),
    (request("Softmax", [A], axis=2), "extra_param.axis", "from -2 to 1"),
    (request("RmsNorm", [A, [64]]), "input_shapes[1]", "last sizes of [64, 128]"),
    (request("Swiglu", [[4, 7]]), "input_shapes", "must be even"),
    (request("Transpose", [A], perm=[0, 0]), "extra_param.perm", "each dimension"),
    (request("ConcatD", [A, B]), "input_shapes[1]", "but for axis"),
    (request("Slice", [A], offsets=[1, 0], size=A), "extra_param.size", "does not lie within"),
    (request("Gather", [A, [4]]), "input_precision[1]", "integers"),
    (request("Tile", [A], out=[[65, 128]]), "output_shapes[0]", "does not repeat"),
]


def test_errors():
    requests = [*(asked for asked, _, _ in WRONG), GOOD]
    *results, last = ask(requests, soc=None)
    printed = call("-i", "-", text=json.dumps(requests)).stderr
    assert [last] == answer([GOOD])
    for index, ((_, field, text), result) in enumerate(zip(WRONG, results, strict=True)):
        error = result.get("error", "")
        assert error.startswith(f"OP_{index}") and f": {field}: " in error, (field, result)
        assert text in error and "latency" not in result, (text, result)
        assert f"error: {error}\n" in printed


def test_unknown_keys():
    asked = [request("MatMul", [A, B], keys={"core_nums": 2}, transpose_c=True)]
    (result,) = answer(asked)
    outer, inner = result.pop("warnings")
    assert outer.startswith("core_nums: ") and "did you mean 'core_num'?" in outer
    assert inner.startswith("extra_param.transpose_c: ") and "did you mean 'transpose_" in inner
    assert [result] == answer([request("MatMul", [A, B])])
    assert f"warning: OP_0 (MatMul): {outer}" in call("-i", "-", text=json.dumps(asked)).stderr


def test_type_that_the_chip_lacks():
    asked = [request("MatMul", [A, B], "FP8")]
    assert "950" in ask(asked)[0]["error"]
    answer(asked, soc="950PR")


run_tests(globals())
