"""Requests that quantise, group or select: their errors, and what their kernels read."""

from model import answer, ask, request, run_tests

F16, F32, I4, I8, I32 = "FLOAT16", "FLOAT", "INT4", "INT8", "INT32"
X, W, EXPERTS = [8, 128], [128, 32], [3, 128, 32]
QUANTISED, GROUPED = "WeightQuantBatchMatmulV2", "GroupedMatmul"
SCATTERED = [F16, I32, F16]
SOCS = ("910B1", "950PR")
# The request, the field, and the rest of what the message must hold.
WRONG = [
    (request(QUANTISED, [X, W], [F16, I8]), "input_shapes", "takes 3 inputs"),
    (request(QUANTISED, [X, W, [32]]), "input_precision", "INT8 or INT4"),
    (request(QUANTISED, [X, W, [31]], [F16, I8, F16]), "input_shapes[2]", "each of 32 columns"),
    (request(QUANTISED, [X, W, [3, 32]], [F16, I4, F16]), "input_shapes[2]", "equal groups"),
    (request(GROUPED, [X, EXPERTS], [F16, I8]), "input_shapes", "need a scale"),
    (request(GROUPED, [X, EXPERTS], group_list=[4, 4]), "extra_param.group_list", "3 groups"),
    (request(GROUPED, [X, EXPERTS], group_list=[5, 2, 8]), "extra_param.group_list", "8 rows"),
    (request("GroupNorm", [[2, 6, 5]]), "extra_param.num_groups", "must be given"),
    (request("GroupNorm", [[2, 6, 5]], num_groups=4), "extra_param.num_groups", "6 channels"),
    (request("GroupNorm", [[2, 6, 5], [5]], num_groups=2), "input_shapes[1]", "it is [5]"),
    (request("AddRmsNormDynamicQuant", [X, X, X]), "input_shapes[2]", "only the last dimension"),
    (request("InterleaveRope", [[4, 7]] * 3), "input_shapes[0]", "must be even"),
    (request("MaxPoolWithArgmax", [X], ksize=2), "input_shapes[0]", "it is [8, 128]"),
    (request("ArgMaxV2", [X], axis=2), "extra_param.axis", "from -2 to 1"),
    (request("ArgMin", [[]]), "input_shapes[0]", "at least 1"),
    (request("TopKV2", [X]), "extra_param.k", "it is missing"),
    (request("TopKV2", [X], k=9, dim=0), "extra_param.k", "from 1 to 8"),
    (request("Sort", [X], I4), "input_precision[0]", "8 bits or more"),
    (request("MoeGatingTopKSoftmax", [X], k=0), "extra_param.k", "from 1 to 128"),
    (request("Cumsum", [X], axis=-3), "extra_param.axis", "from -2 to 1"),
    (request("GatherElements", [X, X]), "input_precision[1]", "INT32 or INT64"),
    (request("GatherElements", [X, [9, 4]], [F16, I32], dim=1), "input_shapes[1]", "must fit"),
    (request("ScatterElements", [X, [8], [8]], SCATTERED), "input_shapes[1]", "must fit"),
    (
        request("ScatterElements", [X, X, X], SCATTERED, reduction="mul"),
        "extra_param.reduction",
        "add",
    ),
    (request("ScatterUpdate", [X, [8], X], [F16, I32, F32]), "input_precision[2]", "the type of"),
    (request("ScatterAdd", [X, [4], X], SCATTERED), "input_shapes[2]", "[4, 128]"),
]


def get_loaded(result):
    return sum(size for path, size in result["mem_volume"].items() if path.startswith("GM_"))


def test_errors():
    results = ask([asked for asked, _, _ in WRONG])
    for (_, field, text), result in zip(WRONG, results, strict=True):
        error = result.get("error", "")
        assert f": {field}: " in error and text in error, (field, text, result)


def test_narrow_weights_are_read_narrow():
    shapes = [[1, 2048], [2048, 2048], [16, 2048]]
    for soc in SOCS:
        results = answer([request(QUANTISED, shapes, [F16, w, F16]) for w in (I8, I4)], soc=soc)
        for result, width in zip(results, (1, 0.5), strict=True):
            assert 1 <= result["mem_volume"]["GM_2_UB"] / (2048 * 2048 * width) < 1.25, result


def test_int4_by_int4_is_faster_than_int8():
    eight, four = answer([request("MatMul", [[1024, 2048], [2048, 1024]], t) for t in (I8, I4)])
    assert four["component_latency"]["CUBE"] < 0.6 * eight["component_latency"]["CUBE"]


def test_only_experts_with_rows_are_read():
    shapes, expert = [[16, 512], [4, 512, 2048]], 512 * 2048 * 2
    lists = ([1, 2, 3, 10], [1, 3, 6, 16], [0, 16, 0, 0])
    for soc in SOCS:
        sizes, ends, one = answer([request(GROUPED, shapes, group_list=g) for g in lists], soc=soc)
        assert sizes == ends and "warnings" not in sizes
        assert get_loaded(sizes) // expert == 4 and get_loaded(one) // expert == 1


def test_even_groups_are_stated():
    (result,) = answer([request(GROUPED, [X, EXPERTS])])
    assert "spread evenly over 3 groups" in result["warnings"][0]


def test_scatter_leaves_the_other_rows_alone():
    shapes = [[100000, 256], [16], [16, 256]]
    for soc in SOCS:
        asked = [request(op, shapes, SCATTERED) for op in ("ScatterUpdate", "ScatterAdd")]
        for result in answer(asked, soc=soc):
            assert result["mem_volume"]["UB_2_GM"] == 16 * 256 * 2, result


def test_rows_are_read_once():
    x, row = [256, 1024], [1024]
    # Each with the number of its inputs that are as large as x.
    asked = [
        (request("GroupNorm", [[8, 32, 1024], [32], [32]], num_groups=8), 1),
        (request("AddRmsNormDynamicQuant", [x, x, row]), 2),
        (request("ArgMaxV2", [x]), 1),
        (request("ArgMin", [x]), 1),
        (request("TopKV2", [x], k=4), 1),
        (request("Sort", [x]), 1),
        (request("Cumsum", [x]), 1),
    ]
    for soc in SOCS:
        results = answer([each for each, _ in asked], soc=soc)
        for (_, inputs), result in zip(asked, results, strict=True):
            assert inputs <= get_loaded(result) / (256 * 1024 * 2) < inputs + 0.5, result


run_tests(globals())
