"""Estimates requests on pairs of chips that differ in one figure: mechanisms.py FOLDER"""

import json
import subprocess
import sys
from pathlib import Path


def request(name, *shapes, **extra):
    return {
        "op_name": name,
        "input_shapes": shapes,
        "input_precision": "FLOAT16",
        "extra_param": {"tiling": "vendor", **extra},
    }


def matmul(m, k, n, resident=True, **pins):
    tiling = {"tm": 128, "tn": 128, "tk1": 64, **pins}
    return request("MatMul", [m, k], [k, n], l2_resident=resident, tuning_candidates=tiling)


def estimate(soc, key, value, requests, base=()):
    for part in reversed(key.split(".")):
        value = {part: value}
    chip = Path(sys.argv[1]) / "chip.json"
    chip.write_text(
        json.dumps({"format": 1, "name": "changed", "inherits": soc, **dict(base), **value})
    )
    command = ["ascend-model", "-i", "-", "-s", str(chip), "--jobs", "1"]
    output = subprocess.check_output(command, input=json.dumps(requests).encode())
    return list(json.loads(output).values())


def check(key, values, slower, same, soc="910B1", base=()):
    """With the second value `slower` takes longer, and `same` does not change."""
    before, after = (
        [result["latency"] for result in estimate(soc, key, value, [slower, same], base)]
        for value in values
    )
    assert before[0] < after[0] and before[1] == after[1], (key, before, after)


def check_choice(key, values, subject, choice, expected):
    chosen = [estimate("910B1", key, v, [subject])[0]["tiling_info"][choice] for v in values]
    assert chosen == expected, (key, chosen)


SIZE = [1024, 1024]
COLD, WARM = request("Abs", SIZE), request("Abs", SIZE, l2_resident=True)
LARGE_WARM = request("Abs", [4096, 4096], l2_resident=True)
BEYOND_L2 = request("Abs", [16384, 16384])
ALIGNED, UNALIGNED = matmul(256, 1024, 256), matmul(256, 1001, 256)
SUM, TRANSPOSE = request("ReduceSum", [4800, 128]), request("Transpose", SIZE)

check("l2.usable_share", [1, 0.05], LARGE_WARM, WARM)
check("memory.write_back_factor", [1, 4], BEYOND_L2, COLD, base={"l2": {"dirty_share": 0}})
check("paths.gm_to_ub.miss_bytes_per_cycle", [0, 2], COLD, WARM)
check("paths.gm_to_l1.miss_bytes_per_cycle", [0, 2], matmul(256, 1024, 256, False), ALIGNED)
check("dma.shared_miss_cycles", [0, 50], matmul(256, 1024, 256, False), COLD)
check("dma.fractal_row_cycles", [0, 50], ALIGNED, WARM)
check("dma.shift_cycles", [0, 20], UNALIGNED, ALIGNED)
check("vector.issue_width", [2, 1], request("Gelu", SIZE), ALIGNED, soc="950PR")
for alone in (ALIGNED, WARM):
    check("launch.mixed_us", [0, 5], matmul(256, 1024, 256, splitk=2), alone)

# The tensor of 64 KiB gets a core for each `core_bytes`.
check_choice("vendor_vector.core_bytes", [4096, 16384], request("Abs", [32768]), "cores", [16, 4])
for prefix, subject in (("", LARGE_WARM), ("reduction_", SUM), ("transpose_", TRANSPOSE)):
    key = f"vendor_vector.{prefix}tile_bytes"
    small, large = (estimate("910B1", key, v, [subject])[0] for v in (512, 8192))
    assert small["tiling_info"]["tile"] <= 256 < large["tiling_info"]["tile"] <= 4096, key
    assert small["latency"] > large["latency"], key
check_choice("vendor_vector.reduction_depth", [1, 3], SUM, "depth", [1, 3])
check_choice("vendor_vector.transpose_depth", [1, 3], TRANSPOSE, "depth", [1, 3])
# Without it, K is split only from 384 elements for each core.
LONG_K = request("MatMul", [128, 4096], [4096, 256])
plain, split = (estimate("910B1", "vendor_matmul.balances", v, [LONG_K])[0] for v in (False, True))
assert plain["tiling_info"]["splitk"] == 1 < split["tiling_info"]["splitk"]
