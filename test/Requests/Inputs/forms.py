"""A request that leaves something to be inferred costs the same as one that spells it out."""

from model import answer, ask, emit, place_inputs, request, run_tests

F16, F32, NONE = "FLOAT16", "FLOAT", "UNDEFINED"
A, IMAGE, FILTERS = [64, 128], [2, 32, 14, 14], [48, 32, 3, 3]
BLOCKED = {"input_formats": ["NC1HWC0", "FRACTAL_Z", "ND"], "output_formats": "NC1HWC0"}


def same(inferred, explicit):
    first, second = answer([inferred, explicit])
    assert first["latency"] == second["latency"] and first["mem_volume"] == second["mem_volume"]
    return " ".join(first.get("warnings", []))


def test_strides_and_pads():
    shapes = [IMAGE, FILTERS]
    explicit = request("Conv2D", shapes, strides=2, pads=[0, 1, 0, 1])
    assert "inferred" in same(request("Conv2D", shapes, out=[[2, 48, 7, 7]]), explicit)


def test_pads_alone():
    inferred = request("MaxPool", [IMAGE], out=[[2, 32, 7, 7]], ksize=3, strides=2)
    same(inferred, request("MaxPool", [IMAGE], ksize=3, strides=2, pads=[0, 1, 0, 1]))


def test_strides_alone():
    inferred = request("MaxPool", [IMAGE], out=[[2, 32, 7, 7]], ksize=2, pads=0)
    same(inferred, request("MaxPool", [IMAGE], ksize=2))


def test_output_has_the_format_of_the_input():
    how = {"shapes": [[1, 28, 28, 64]], "input_formats": "NHWC", "ksize": 2}
    same(request("MaxPool", out=[[1, 14, 14, 64]], **how), request("MaxPool", **how))


def test_output_format_without_a_shape():
    how = {"shapes": [A], "output_formats": ["FRACTAL_NZ"]}
    same(request("TransData", **how), request("TransData", out=[A], **how))


def test_conversion_that_reorders_nothing():
    for shape in ([64, 16], [1, 1]):
        asked = request("TransData", [shape], out=[shape], input_formats="FRACTAL_NZ")
        (result,) = answer([asked])
        assert result["latency"] > 0 and result["tiling_info"], result


def test_nd_is_not_nhwc():
    asked = request("TransData", [IMAGE], out=[IMAGE], input_formats="ND", output_formats="NCHW")
    assert "[2, 14, 32, 14]" not in ask([asked])[0].get("error", "")


def test_reduction_of_one_row():
    shapes = [[1, 128]]
    same(request("ReduceSum", shapes, out=shapes), request("ReduceSum", shapes, axes=0))


def test_even_groups_are_a_guess():
    shapes = [A, [4, 128, 32]]
    even = request("GroupedMatmul", shapes, group_list=[16] * 4)
    assert not same(even, even)
    assert "spread evenly over 4 groups" in same(request("GroupedMatmul", shapes), even)


def test_groups_by_their_sizes_or_their_ends():
    shapes = [A, [4, 128, 32]]
    sizes = request("GroupedMatmul", shapes, group_list=[5, 0, 50, 9])
    assert not same(sizes, request("GroupedMatmul", shapes, group_list=[5, 5, 55, 64]))
    listed = request("GroupedMatmul", [*shapes, [4]], [F16, F16, "INT64"], **sizes["extra_param"])
    assert not same(listed, sizes)


def test_k_from_the_output():
    inferred = request("TopKV2", [A], out=[[64, 8], [64, 8]], out_types=[F16, "INT32"])
    same(inferred, request("TopKV2", [A], k=8))


def test_norm_groups_from_the_mean():
    how = {"shapes": [IMAGE, [32], [32]], "out": [IMAGE, [2, 8], [2, 8]]}
    same(request("GroupNorm", **how), request("GroupNorm", num_groups=8, **how))


def test_weights_packed_into_int32():
    op = "WeightQuantBatchMatmulV2"
    same(
        request(op, [A, [128, 8], [64]], [F16, "INT32", F16]),
        request(op, [A, [128, 64], [64]], [F16, "INT4", F16]),
    )


def test_an_ambiguous_attention_layout_is_a_guess():
    shapes = [[1, 64, 32, 128]] * 3
    stated = request("FlashAttention", shapes, input_layout="BNSD")
    assert not same(stated, stated)
    assert "guessed to be BNSD" in same(request("FlashAttention", shapes), stated)


def test_profiled_transposes():
    for shapes, flag in [([A, [32, 128]], "transpose_b"), ([A[::-1], [128, 32]], "transpose_a")]:
        same(
            request("MatMul", shapes, out=[[64, 32]], from_profile=True),
            request("MatMul", shapes, l2_resident=[True, False], **{flag: True}),
        )


def test_profiled_fractals():
    how = {"out": [[5, 30]], "input_formats": ["ND", "FRACTAL_NZ"], "l2_resident": False}
    same(
        request("MatMul", [[5, 128], [2, 8, 16, 16]], from_profile=True, **how),
        request("MatMul", [[5, 128], [128, 30]], **how),
    )


def test_profiled_filters_that_do_not_fill_a_block():
    stored, how = [[2, 2, 14, 14, 16], [18, 3, 16, 16], [40]], BLOCKED | {"l2_resident": False}
    same(
        request("Conv2D", stored, out=[[2, 3, 12, 12, 16]], from_profile=True, **how),
        request("Conv2D", [IMAGE, [40, 32, 3, 3], [40]], out=[[2, 40, 12, 12]], **how),
    )


def test_layer_norm_with_its_shape_as_an_input():
    inferred = request("LayerNormV4", [A, [1], [128], [128]], [F16, "INT32", F16, F16])
    same(inferred, request("LayerNorm", [A, [128], [128]]))


def test_attention_whose_statistics_come_first():
    sbh, statistics = [64, 2, 256], [2, 4, 64, 8]
    outputs = {"out": [statistics, statistics, [], sbh], "out_types": [F32, F32, F16, F16]}
    same(
        request("FlashAttentionScore", [sbh] * 3, from_profile=True, **outputs),
        request("FlashAttention", [sbh] * 3, input_layout="SBH", num_heads=4, l2_resident=True),
    )


def test_guessed_kv_length_covers_the_queries():
    cache = [99, 128, 64]
    shapes = [[4096, 4, 64], cache, cache, [], [2048, 2048], [2], *[[]] * 8, [2, 64]]
    types = [F16, F16, F16, NONE, "INT8", "INT64", *[NONE] * 8, "INT32"]
    (result,) = answer([request("FusedInferAttentionScore", shapes, types)], "theo")
    assert "extra_param.kv_len" in result["warnings"][0]


def test_an_unused_attention_operand_is_mentioned():
    shapes = [[1, 4, 16, 32]] * 3
    for op, position in [("FusedInferAttentionScore", 21), ("FlashAttentionScore", 4)]:
        inputs = place_inputs(shapes, {position: (shapes[0], F16)})
        plain = request(op, shapes, input_layout="BNSD")
        assert f"input {position} is not timed" in same(
            request(op, *inputs, input_layout="BNSD"), plain
        )


def test_a_paged_cache_with_more_heads_than_rows():
    for cache in [8, 16, 32, 64], [8, 32, 16, 64], [8, 16, 2048]:
        inputs = place_inputs([[2, 32, 1, 64], cache, cache], {14: ([2, 4], "INT32")})
        how = {"input_layout": "BNSD", "kv_len": 64, "num_key_value_heads": 32}
        (ir,) = emit([request("FusedInferAttentionScore", *inputs, **how)])
        assert "(tensor<64x1x64xf16>, tensor<64x64x64xf16>, tensor<64x64x64xf16>)" in ir, ir


run_tests(globals())
