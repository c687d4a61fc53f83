"""The keys of a result, and the keys and options that change it."""

import json
from pathlib import Path

from model import answer, ask, call, near, request, run_tests

MATMUL, ADD = json.loads((Path(__file__).parent / "guide.json").read_text(encoding="utf-8"))
PRODUCT, PAIR = [[2048, 512], [512, 1024]], [[2048, 2048]] * 2
PIPES = {"CUBE", "MTE1", "MTE2", "FIXPIPE", "VEC", "MTE2_AIV", "MTE3"}


def check_volumes(matmul, add):
    for path, count in {"L1_2_L0A": 1 << 23, "L1_2_L0B": 1 << 24, "L0C_2_GM": 1 << 23}.items():
        assert matmul["mem_volume"][path] == count, matmul
    assert add["mem_volume"] == {"GM_2_UB": 1 << 24, "UB_2_GM": 1 << 23}, add


def test_guide_on_910b1():
    matmul, add, bound = answer([MATMUL, ADD, MATMUL | {"backend_type": "theo"}])
    check_volumes(matmul, add)
    assert matmul["compute_workload"]["CUBE"] == 12288
    # The excess is the start-up of each instruction.
    assert 6.64 <= matmul["component_latency"]["CUBE"] < 6.64 * 1.25
    assert near(bound["component_latency"]["CUBE"], 5.904)
    assert MATMUL["extra_param"]["tuning_candidates"][0].items() <= matmul["tiling_info"].items()
    assert "warnings" not in matmul and "warnings" not in add


def test_guide_on_910b4():
    matmul, add, same = answer([MATMUL, ADD, MATMUL | {"core_num": 20}], soc="910B4")
    check_volumes(matmul, add)
    assert "core_num: it is 24, but 910B4 has 20 Cube cores" in matmul.pop("warnings")[0]
    assert matmul == same and matmul["soc"] == "910B4"
    assert "warnings" not in add


def test_keys():
    requests = [MATMUL, ADD, request("Conv2D", [[1, 3, 32, 32], [8, 3, 3, 3]])]
    for result in answer(requests, "theo") + answer(requests, "eng"):
        latency, pipes = result["latency"], result["component_latency"]
        assert near(latency, result["kernel_body_latency"] + result["kernel_launch_overhead"])
        assert set(pipes) == PIPES and set(result["compute_workload"]) == {"CUBE", "VEC"}
        assert near(result["cube_utilization_rate"], pipes["CUBE"] / result["kernel_body_latency"])
        assert near(result["vec_utilization_rate"], pipes["VEC"] / result["kernel_body_latency"])
        assert 0 <= result["l2_hit_rate"] <= 1
        assert result["mem_volume"] and result["format"] == 1 and "tiling_info" in result
        if "kernels" in result:
            assert near(latency, sum(kernel["latency"] for kernel in result["kernels"]))


def test_candidates():
    legal = [{"tm": 16, "tn": 16}, {"tm": 128, "tn": 128}, {"tm": 32, "tn": 16}]
    illegal = {"overflow L0": {"tm": 1024, "tn": 1024}, "'tx'": {"tx": 3}, "of 16": {"tm": 17}}
    given = [*illegal.values(), *legal]
    mixed, crossed, free, hopeless = ask(
        [
            request("MatMul", PRODUCT, tuning_candidates=candidates)
            for candidates in (given, {"TM": [64, "128"], "tn": [64, 128]}, None, given[:1])
        ]
    )
    tried = mixed["tuning_candidates"]
    assert [candidate["tiling"] for candidate in tried] == given
    for reason, candidate in zip(illegal, tried, strict=False):
        assert reason in candidate["error"] and "latency" not in candidate, candidate
    best = min(tried[len(illegal) :], key=lambda candidate: candidate["latency"])
    assert mixed["latency"] == best["latency"]
    assert best["tiling"].items() <= mixed["tiling_info"].items()
    assert len({str(candidate["tiling"]) for candidate in crossed["tuning_candidates"]}) == 4
    assert "tuning_candidates" not in free
    assert "tuning_candidates: none is legal" in hopeless["error"] and "latency" not in hopeless


def test_reported_tiling_can_be_asked_for():
    asked = [request("MatMul", PRODUCT), request("Add", PAIR), request("Softmax", PAIR[:1])]
    first = answer(asked)
    for each, result in zip(asked, first, strict=True):
        each["extra_param"] = {"tuning_candidates": [result["tiling_info"]]}
    assert [r["latency"] for r in answer(asked)] == [r["latency"] for r in first]


def test_vendor_tiling():
    for op, shapes in [("MatMul", [[48, 256], [256, 640]]), ("Add", [[48, 640]] * 2)]:
        default, best, vendor = answer(
            [request(op, shapes, tiling=tiling) for tiling in (None, "best", "Vendor")]
        )
        assert default == best and best["latency"] <= vendor["latency"]


def test_cores():
    def work(op, shapes, unit, *counts):
        results = answer([request(op, shapes, keys=keys) for keys in counts], "theo")
        return [result["compute_workload"][unit] for result in results]

    cycles = 2048 * 512 * 1024 / 16**3
    counts = {}, {"core_num": 6}, {"aic_core_num": 5}, {"core_num": 6, "aic_core_num": 1}
    for cores, each in zip((24, 6, 5, 1), work("MatMul", PRODUCT, "CUBE", *counts), strict=True):
        assert near(each * cores, cycles)
    counts = {}, {"core_num": 6}, {"aiv_core_num": 2}, {"core_num": 1}
    everywhere, *limited = work("Add", PAIR, "VEC", *counts)
    for cores, each in zip((6, 2, 1), limited, strict=True):
        assert near(each * cores, everywhere * 48), (cores, each, everywhere)


def test_fewer_cores_are_slower():
    for op, shapes in [("MatMul", PRODUCT), ("Add", PAIR)]:
        results = answer([request(op, shapes, keys={"core_num": count}) for count in (1, 2, 3, 24)])
        latencies = [result["latency"] for result in results]
        assert latencies == sorted(set(latencies), reverse=True), latencies


def test_clock():
    slow, fast = answer([request("MatMul", PRODUCT, clock_mhz=c) for c in (800, "1600")], "theo")
    assert near(slow["component_latency"]["CUBE"], 2 * fast["component_latency"]["CUBE"])
    assert near(slow["compute_workload"]["CUBE"], fast["compute_workload"]["CUBE"])


def test_l2_resident():
    requests = [request("Add", PAIR, l2_resident=flags) for flags in (None, [True, False], True)]
    for mode in ("theo", "eng"):
        cold, half, warm = results = answer(requests, mode)
        assert [round(result["l2_hit_rate"], 2) for result in results] == [0, 0.5, 1]
        assert cold["latency"] > half["latency"] >= warm["latency"]


def test_input_dict():
    sizes = {"B": 2, "N": 3, "S1": 64, "S2": 200, "D1": 64, "D2": 32, "DTYPE": "BF16"}
    shapes = [[2, 3, 64, 64], [2, 3, 200, 64], [2, 3, 200, 32]]
    named, shaped = answer(
        [
            {"op_name": "FlashAttention", "input_dict": sizes},
            request("FlashAttention", shapes, "BF16"),
        ]
    )
    assert named == shaped


def test_mode_on_the_command_line():
    plain = {key: value for key, value in ADD.items() if key != "backend_type"}
    theo, eng, default = answer([ADD, ADD | {"backend_type": "eng"}, plain])
    assert theo != eng == default
    assert answer([plain], "theo") == [theo]
    (overruled,) = answer([ADD], "eng")
    assert "backend_type: the command line asks for the other mode" in overruled.pop("warnings")[0]
    assert overruled == eng


def test_accelerator():
    asked = [ADD | {"accelerator": "950PR"}]
    assert answer(asked, soc=None) == answer([ADD], soc="950PR")
    assert answer(asked, soc="910B4")[0]["soc"] == "910B4"


def test_list():
    listed = call("list").stdout
    assert listed == call("eng", "list", "-s", "910B4").stdout == call("theo", "list").stdout
    pairs = [(name, line.split()[0]) for line in listed.splitlines() for name in line.split()]
    pairs += [("MatMulV3", "MatMul"), ("batch_mat_mul_v2", "BatchMatMul"), ("SwiGlu", "Swiglu")]
    pairs += [("LayerNormV3", "LayerNorm"), ("SoftmaxV2", "Softmax"), ("MulAiCore", "Mul")]
    # With no inputs each fails, under the name of its model.
    for (_, model), result in zip(
        pairs, ask([{"op_name": name} for name, _ in pairs]), strict=True
    ):
        assert f" ({model}): " in result["error"] and "unknown" not in result["error"], result


def test_jobs():
    requests = [MATMUL, request("Nothing", []), *(request("Exp", [[n]], "BF16") for n in range(9))]
    one, two = (call("-i", "-", "--jobs", jobs, text=json.dumps(requests)) for jobs in (1, 2))
    assert (one.stdout, one.stderr) == (two.stdout, two.stderr)


run_tests(globals())
