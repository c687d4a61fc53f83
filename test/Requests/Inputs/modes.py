"""Both modes answer for every operator, and the emitted IR has the latency that was reported."""

import re
import subprocess

from cases import CASES
from model import answer, ask, emit, near, request, run_tests

REQUESTS = [case.request for case in CASES]


def multiplies_int4(asked):
    types = asked.get("input_precision", [])
    return types == "INT4" or types[:2] == ["INT4", "INT4"]


def compare_modes(soc, requests):
    bounds, estimates = (answer(requests, mode, soc=soc) for mode in ("theo", "eng"))
    for asked, theo, eng in zip(requests, bounds, estimates, strict=True):
        assert 0 < theo["latency"] <= eng["latency"], (asked, theo, eng)
        assert theo["kernel_launch_overhead"] == 0 < eng["kernel_launch_overhead"], asked
        assert eng["tiling_info"], asked
        for result in (theo, eng):
            assert result["op_name"] == asked["op_name"]
            assert max(result["component_latency"].values()) <= result["latency"], (asked, result)


def test_910b1():
    compare_modes("910B1", REQUESTS)


def test_950pr():
    compare_modes("950PR", [asked for asked in REQUESTS if not multiplies_int4(asked)])


def test_950pr_has_no_int4_products():
    results = ask(list(filter(multiplies_int4, REQUESTS)), soc="950PR")
    assert results and all("no Cube mode for i4" in result["error"] for result in results)


def test_emitted_ir_has_the_same_latency():
    product, pair = [[300, 512], [512, 700]], [[300, 700], [700]]
    image = [[2, 32, 28, 28], [64, 32, 3, 3]]
    for mode, key in [("eng", "pipeline_us"), ("theo", "roofline_us")]:
        requests = [
            request("MatMul", product, tiling="vendor", clock_mhz=1200, l2_resident=[True, False]),
            request("MatMul", product, tuning_candidates=[{"tm": [16, 64], "tn": 32}]),
            request("MatMul", product, "FLOAT", hf32=True, keys={"core_num": 7}),
            request("Add", pair, keys={"core_num": 5}),
            request("Conv2D", image, "FLOAT", hf32=True),
            request("Conv2D", image, tuning_candidates={"tn": 32}),
            request("FlashAttention", [[1, 4, 200, 64]] * 3, causal=True),
        ]
        requests = [asked | {"backend_type": mode} for asked in requests]
        for ir, result in zip(emit(requests), answer(requests), strict=True):
            options = re.search(r'// ascend-opt --estimate-latency="(.*)"', ir)[1]
            command = ["ascend-opt", f"--estimate-latency={options}"]
            printed = subprocess.check_output(command, input=ir, text=True)
            us = re.search(rf"func\.func .*{key} = (\S+)", printed)[1]
            assert near(float(us), result["latency"]), (ir, us, result)


run_tests(globals())
