"""What a profile's kernels are told to do: prescriptions.py SCRATCH_FOLDER

The durations are made up.
"""

import csv
import json
import sys
from pathlib import Path

from model import answer, ask, call, near, request, run_tests

FILE = Path(sys.argv[1], "in.csv")
SOC = "910_9382"
COLUMNS = [
    "Type",
    "Duration(us)",
    "Input Shapes",
    "Input Data Types",
    "Output Shapes",
    "Output Data Types",
    "Stream ID",
    "Start Time(us)",
    "aicore_time(us)",
    "aic_mac_time(us)",
    "aic_mte2_time(us)",
]


def row(kind, us, inputs="", output="", stream=2, start=None, pipes=("", "", "")):
    types = ";".join(["DT_BF16"] * len(inputs.split(";"))) if inputs else ""
    return [kind, us, inputs, types, output, output and "DT_BF16", stream, start, *pipes]


def product(us, **more):
    return row("MatMulV2", us, "16,1600;5120,1600", "16,5120", **more)


def read(rows, *arguments):
    """Rows without a start follow one another. Gives the result and the table."""
    now = 1.7e15
    with FILE.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for cells in rows:
            start = now if cells[7] is None else 1.7e15 + cells[7]
            writer.writerow([*cells[:7], f"{start:.1f}", *cells[8:]])
            now = start + cells[1]
    done = call("-i", FILE, "-s", SOC, *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def get_time(shapes, **extra):
    asked = request("MatMul", shapes, "BF16", transpose_b=True, l2_resident=[True, False], **extra)
    return answer([asked], soc=SOC)[0]["latency"]


def test_actions_gain_what_their_requests_show():
    report, table = read([product(30, pipes=(28, 3, 24))] * 2)
    (kernel,) = report["kernels"]
    assert (kernel["likely_bound"], kernel["measured_pipes_us"]["MTE2"]) == ("MTE2", 24)
    assert f"MTE2 24.0 / {kernel['vendor_pipes_us']['MTE2']:.1f}" in table
    assert "loads are repeated, short or unaligned" in kernel["cause"]
    shapes = [[16, 1600], [5120, 1600]]
    expected = {
        "tiling": get_time(shapes),
        "nz_weights": get_time(shapes, tiling="vendor", input_formats=["ND", "FRACTAL_NZ"]),
        "padding": get_time([[16, 1792], [5120, 1792]], tiling="vendor"),
    }
    assert {action["kind"] for action in kernel["actions"]} == set(expected)
    for action in kernel["actions"]:
        assert near(action["gain_us"], 2 * (kernel["vendor_us"] - expected[action["kind"]]))
        assert action["text"] in table


def test_fusion_with_the_neighbour():
    shape = "4096,4096"
    pair = [row("Add", 200, f"{shape};{shape}", shape), row("Swish", 100, shape, shape)]
    kernels = {kernel["type"]: kernel for kernel in read(pair)[0]["kernels"]}
    (fusion,) = [action for action in kernels["Add"]["actions"] if action["kind"] == "fusion"]
    assert "Swish of line 3" in fusion["text"]
    both = kernels["Add"]["request"]
    both["extra_param"]["then"] = kernels["Swish"]["request"]
    apart = kernels["Add"]["best_us"] + kernels["Swish"]["best_us"]
    assert near(fusion["gain_us"], apart - answer([both], soc=SOC)[0]["latency"])
    pair[1][6] = 3
    assert all(a["kind"] != "fusion" for k in read(pair)[0]["kernels"] for a in k["actions"])


def test_the_next_operator_must_read_the_result():
    (result,) = ask([request("Exp", [[64]], then=request("Exp", [[32]]))])
    assert "extra_param.then: none of its inputs has the size" in result["error"]


def test_doubtful_gains_are_not_ranked():
    best = get_time([[16, 1600], [5120, 1600]])
    for us, doubt in [
        (1.02 * best, "it is within our error"),
        (best / 2, "the board beats our best"),
    ]:
        report, table = read([product(us)])
        (kernel,) = report["kernels"]
        assert (kernel["gain_us"], kernel["no_gain"], kernel["beats_best"]) == (0, doubt, us < best)
        assert doubt in table
        assert kernel["actions"] == []
    shapes = "1,8,128,128;1,8,128,128;1,8,128,128"
    kernels = read([row("FlashAttentionScore", 9000, shapes), product(30)])[0]["kernels"]
    assert [kernel.get("no_gain") for kernel in kernels] == [None, "it rests on a guess"]
    assert (kernels[1]["gain_us"], kernels[1]["actions"]) == (0, [])


def test_waiting_for_cores_is_no_gain():
    slow = product(500, start=100, pipes=(20, 3, 18))
    alone, beside = (
        next(k for k in read([slow, other])[0]["kernels"] if k["type"] == "MatMulV2")
        for other in (row("Custom", 600, stream=3, start=start) for start in (1000, 0))
    )
    assert (alone["waiting_us"], beside["waiting_us"]) == (0, 470)
    assert near(alone["gain_us"] - beside["gain_us"], 470)
    assert "waits for cores" in beside["cause"]


def test_collectives_between_their_neighbours():
    def norm(rows):
        return row("RmsNorm", 5, f"{rows},5120;5120", f"{rows},5120")

    def get_estimate(op, rows, ranks):
        return answer([request(op, [[rows, 5120]], "BF16", ranks=ranks)], soc=SOC)[0]["latency"]

    reduced = [product(30), row("hcom_allReduce_", 22), norm(16)]
    scattered = [product(30), row("hcom_reduceScatter_", 40), norm(2)]
    assert read(reduced)[0]["collectives"] == []
    (told,) = read(reduced, "--ranks=4")[0]["collectives"]
    assert (told["input_shape"], told["measured_us"], told["guessed_ranks"]) == (
        [16, 5120],
        22,
        False,
    )
    assert near(told["estimated_us"], get_estimate("AllReduce", 16, 4))
    scatter, reduce = read(reduced + scattered)[0]["collectives"]
    assert [(it["ranks"], it["guessed_ranks"]) for it in (scatter, reduce)] == [
        (8, False),
        (8, True),
    ]
    assert near(scatter["estimated_us"], get_estimate("ReduceScatter", 16, 8))


run_tests(globals())
