"""Tests the search on seeded random operators: choices.py SCRIPTS_FOLDER"""

import math
import os
import statistics
import sys

from model import answer, near, request, run_tests

sys.path.append(sys.argv[1])
import bench_search  # noqa: E402

SEED = int(os.environ.get("ASCEND_PROPERTY_SEED", "0"))


def ask(requests, **extra):
    changed = [each | {"extra_param": each["extra_param"] | extra} for each in requests]
    return answer(changed, soc=None)


def test_the_ranking_agrees_with_the_simulator():
    for kind, count in (
        (bench_search.matmul, 30),
        (bench_search.convolution, 9),
        (bench_search.elementwise, 15),
        (bench_search.reduction, 15),
    ):
        requests = bench_search.generate(kind, count, SEED)
        best, exhaustive, vendor = (
            ask(requests, tiling=tiling, library_tilings=False)
            for tiling in ("best", "exhaustive", "vendor")
        )
        losses = [max(0, ratio - 1) for ratio in bench_search.ratios(best, exhaustive)]
        assert statistics.mean(losses) < 0.015 and max(losses) < 0.1, (kind.__name__, losses)
        assert max(bench_search.ratios(best, vendor)) <= 1, kind.__name__


def test_best_beats_the_vendors_repacking():
    asked = request("MatMul", [[896, 4639], [4639, 1113]], "BF16", l2_resident=[False, True])
    (best,), (vendor,) = (ask([asked], tiling=tiling) for tiling in ("best", "vendor"))
    assert "repack" in vendor["tiling_info"]
    assert best["latency"] <= vendor["latency"]


def test_a_resident_filter_is_found_in_l2():
    shapes, formats = [[2, 480, 41, 41], [176, 480, 5, 5]], ["NC1HWC0", "FRACTAL_Z"]
    asked = request("Conv2D", shapes, pads=2, input_formats=formats, l2_resident=[True, True])
    assert answer([asked])[0]["l2_hit_rate"] == 1


def paste_catlass(terms):
    (tm, tn, tk1), (_, _, tk0) = terms["L1TileShape"], terms["L0TileShape"]
    return {"tm": tm, "tn": tn, "tk1": tk1, "tk0": tk0, "depth": 2, "panel": 0} | paste_order(terms)


def paste_ascend_c(terms):
    step = terms["baseK"]
    return paste_order(terms) | {
        "tm": terms["baseM"],
        "tn": terms["baseN"],
        "tk0": step,
        "tk1": step * terms["stepKa"],
        "tk1b": step * terms["stepKb"],
        "depth": terms["depthA1"] // terms["stepKa"],
        "cores": terms["usedCoreNum"],
        "panel": terms["panel"],
    }


def paste_order(terms):
    return {
        "swizzle": terms["swizzleOffset"],
        "order": terms["swizzleDirection"],
        "unit_flag": int(terms["enableUnitFlag"]),
    }


def test_a_pasted_tiling_takes_its_stated_time():
    requests = bench_search.generate(bench_search.matmul, 45, SEED)
    requests.append(request("MatMul", [[4112, 5120], [5120, 1600]], transpose_b=False))
    for mode in ("best", "vendor"):
        results = ask(requests, tiling=mode)
        for library, paste in (("catlass", paste_catlass), ("ascend_c", paste_ascend_c)):
            pasted = [
                asked | {"extra_param": asked["extra_param"] | {"tuning_candidates": [paste(own)]}}
                for asked, own in zip(requests, (r[library] for r in results), strict=True)
            ]
            for asked, result, again in zip(pasted, results, ask(pasted, tiling=mode), strict=True):
                assert near(again["latency"], result[library]["pipeline_us"]), (library, asked)
                assert again["tiling_info"] == result[library]["tiling"], (library, asked)


def test_ascend_c_tilings_keep_its_rules():
    requests = bench_search.generate(bench_search.matmul, 90, SEED)
    for asked, result in zip(requests, ask(requests, tiling="ascend_c"), strict=True):
        terms, k = result["ascend_c"], asked["input_shapes"][0][1]
        assert terms["tiling"] == result["tiling_info"]
        loads = []
        for step, depth in (("stepKa", "depthA1"), ("stepKb", "depthB1")):
            assert terms[depth] in (terms[step], 2 * terms[step]), asked
            loads.append(math.ceil(k / (terms["baseK"] * terms[step])))
        assert max(loads) % min(loads) == 0, asked


def test_cores_are_left_idle_only_for_a_real_gain():
    shapes = [[[m, k], [k, n]] for m in (1, 16) for k in (4096, 12288) for n in (4096, 6144, 12288)]
    results = answer([request("MatMul", own) for own in shapes])
    on_all = [
        request("MatMul", own, tuning_candidates=[{"tn": own[1][1] // 24 // 16 * 16 + more}])
        for own in shapes
        for more in (0, 16)
    ]
    wide = answer(on_all)
    for index, result in enumerate(results):
        fastest = min(each["latency"] for each in wide[2 * index : 2 * index + 2])
        assert result["tiling_info"]["cores"] > 12 or result["latency"] * 1.03 < fastest, index


def test_stated_tiles_take_all_cores():
    # 26 tiles take two rounds on 13 cores too.
    stated = {"tm": 128, "tn": 256}
    (product,) = answer([request("MatMul", [[256, 512], [512, 3328]], tuning_candidates=[stated])])
    assert product["tiling_info"]["cores"] == 24


run_tests(globals())
