"""Times small programs on chips that differ in one parameter. Writes into the current folder."""

import json
import subprocess
from pathlib import Path

from model import answer, near, request, run_tests
from probes import FROM_UB, ND2NZ, TO_UB, Transfers, adds, stream

KIB, MIB = 2**10, 2**20
CLOCK_MHZ = 1000


def write_chip(values):
    """A 910B1 with these values, by their dotted keys."""
    chip = {"format": 1, "inherits": "910B1", "clock_mhz": CLOCK_MHZ}
    for key, value in values.items():
        *groups, name = key.split(".")
        place = chip
        for group in groups:
            place = place.setdefault(group, {})
        place[name] = value
    Path("chip.json").write_text(json.dumps(chip), encoding="utf-8")
    return "chip.json"


def call(program, *flags):
    return subprocess.run(
        ["ascend-opt", *flags], input=program, capture_output=True, text=True, check=False
    )


def estimate(program, values, options=""):
    flag = f"--estimate-latency=soc={write_chip(values)} report=- {options}"
    done = call(program, flag, "-o", "out.mlir")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def time(program, values, options=""):
    """The microseconds of the one kernel, without its launch."""
    (kernel,) = estimate(program, values, options)["functions"][0]["kernels"]
    return kernel["pipeline_us"] - kernel["launch_us"]


def ratio(program, key, before, after, others=None, options=""):
    first, second = (time(program, (others or {}) | {key: x}, options) for x in (before, after))
    return second / first


def test_conflicting_pitch():
    # The memory is slow enough to be the only limit.
    chip = {
        "memory.conflict_pitch_bytes": 16 * KIB,
        "memory.peak_gb_per_s": 20,
        "l2.dirty_share": 0,
    }

    def slowdown(pitch, others=chip, options=""):
        program = Transfers([TO_UB], 8, 512, rows=64, columns=4, pitch=pitch, depth=2).program()
        return ratio(program, "memory.conflict_factor", 1, 4, others, options)

    for pitch, expected in [(16, 4), (48, 4), (8, 2), (24, 2), (4, 1), (17, 1)]:
        assert near(slowdown(pitch * KIB), expected, 0.02), (pitch, slowdown(pitch * KIB))
    assert slowdown(16 * KIB, options="l2=warm") == 1
    assert slowdown(16 * KIB, chip | {"memory.conflict_pitch_bytes": 0}) == 1


def test_duplex():
    def change(routes):
        program = stream(routes, 8, 4 * MIB).program()
        return ratio(program, "l2.duplex", False, True, {"l2.peak_gb_per_s": 50}, "l2=warm")

    assert near(change([TO_UB, FROM_UB]), 0.5, 0.03)
    assert change([TO_UB]) == change([FROM_UB]) == 1


def test_dirty_share():
    """What a load displaces from L2 is written back first."""
    chip = {"memory.peak_gb_per_s": 20, "memory.write_back_factor": 1}
    program = stream([TO_UB], 8, 4 * MIB).program()
    assert near(ratio(program, "l2.dirty_share", 0, 0.5, chip), 1.5, 0.02)
    assert ratio(program, "l2.dirty_share", 0, 0.5, chip, "l2=warm") == 1


def cycles_for_a_row(key, route, row_bytes, pitch):
    """By how many cycles a row slows down, for each cycle of the parameter."""
    program = Transfers([route], 1, row_bytes, rows=64, bands=4, pitch=pitch).program()
    first, second = (time(program, {key: cycles}, "l2=warm") for cycles in (100, 200))
    return round((second - first) * CLOCK_MHZ / (64 * 4 * 100), 2)


def test_ragged_rows():
    key = "dma.ragged_row_cycles"
    assert cycles_for_a_row(key, TO_UB, 160, 512) == cycles_for_a_row(key, FROM_UB, 160, 512) == 1
    assert cycles_for_a_row(key, TO_UB, 256, 512) == 0
    assert cycles_for_a_row(key, TO_UB, 160, 160) == 0
    assert cycles_for_a_row(key, ND2NZ, 160, 512) == 0


def test_short_rows_into_fractals():
    key = "dma.short_fractal_row_cycles"
    assert cycles_for_a_row(key, ND2NZ, 96, 512) == 1
    assert cycles_for_a_row(key, ND2NZ, 128, 512) == cycles_for_a_row(key, ND2NZ, 160, 512) == 0
    assert cycles_for_a_row(key, TO_UB, 96, 512) == 0


def test_pieces():
    """A run that is contiguous in GM is cut into rows on its way into fractals, but not to UB."""
    assert cycles_for_a_row("dma.piece_cycles", ND2NZ, 64, 64) == 1
    assert cycles_for_a_row("dma.piece_cycles", TO_UB, 64, 64) == round(1 / 64, 2)


def test_bank_groups():
    def slowdown(distance, groups=16):
        program = adds(8192, (0, 32 * KIB + distance, 96 * KIB), 64, waited=False)
        return ratio(program, "vector.two_source_factor", 1, 2, {"vector.bank_groups": groups})

    assert slowdown(256) == slowdown(768) == 1
    assert slowdown(0) == slowdown(512) == slowdown(32) == slowdown(256, groups=0) > 1.5


def product(size, element="f16", wide="f32", zero="0.0"):
    x, y = f"tensor<{size}x{size}x{element}>", f"tensor<{size}x{size}x{wide}>"
    return f"""func.func @main(%a: {x}, %b: {x}) -> {y} {{
      %zero = arith.constant dense<{zero}> : {y}
      %c = linalg.matmul ins(%a, %b : {x}, {x}) outs(%zero : {y}) -> {y}
      return %c : {y}
    }}"""


def test_overheads_of_the_vendor():
    matmul = request("MatMul", [[512, 256], [256, 512]])
    softmax = request("Softmax", [[512, 256]])
    attention = request("FlashAttention", [[1, 2, 256, 64]] * 3, input_layout="BNSD")
    stated = {"tuning_candidates": {"tm": 128, "tn": 128}}
    others = [matmul, softmax, attention, matmul | {"extra_param": stated}]
    vendors = [
        asked | {"extra_param": asked.get("extra_param", {}) | {"tiling": "vendor"}}
        for asked in (matmul, softmax, attention)
    ]

    def times(key, value):
        return [r["latency"] for r in answer(vendors + others, soc=write_chip({key: value}))]

    # Whether the matmul, the softmax and the attention of the vendor become slower.
    for key, low, high, expected in [
        ("vendor.per_cube_core_us", 0, 1, [True, False, True]),
        ("vendor.per_vector_core_us", 0, 1, [False, True, None]),
        ("vendor.matmul.setup_us", 0, 10, [True, False, False]),
        ("vendor.matmul.issue_cycles", 0, 500, [True, False, False]),
        ("vendor.matmul.copy_cycles", 0, 2000, [True, False, False]),
        ("vendor.softmax.copy_cycles", 0, 2000, [False, True, False]),
        ("vendor.softmax.vector_passes", 1, 8, [False, True, False]),
        ("vendor.attention.handoff_cycles", 0, 5000, [False, False, True]),
    ]:
        before, after = times(key, low), times(key, high)
        assert before[3:] == after[3:], (key, before, after)
        for old, new, slows in zip(before, after, expected, strict=False):
            assert slows is None or (new > 1.05 * old if slows else new == old), (key, old, new)
        if key.endswith("setup_us"):
            assert near(after[0] - before[0], high)


def test_stated_tilings_have_no_overheads():
    for tiling in ("tm:64,tn:64", "best"):
        first, second = (
            estimate(product(256), {"vendor.matmul.setup_us": us}, f"tiling={tiling}")
            for us in (0, 10)
        )
        assert first["functions"] == second["functions"]


def test_vendor_attribute():
    def lower(tiling):
        flag = f"--ascend-lower=soc={write_chip({})} tiling={tiling}"
        done = call(product(256), flag)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def total(program, us, options=""):
        return estimate(program, {"vendor.matmul.setup_us": us}, options)["functions"][0][
            "pipeline_us"
        ]

    lowered, attribute = lower("vendor"), 'ascend.vendor = "matmul"'
    assert attribute in lowered and "ascend.vendor" not in lower("best")
    assert near(total(lowered, 10), total(product(256), 10, "tiling=vendor"))
    assert near(total(lowered, 10) - total(lowered, 0), 10)
    for value in ('"matmull"', "3"):
        done = call(lowered.replace(attribute, f"ascend.vendor = {value}"))
        assert done.returncode == 1 and "must be one of matmul, " in done.stderr, done.stderr


def test_measured_share():
    def find_notes(program, share):
        report = estimate(program, {"cube.measured_share.i8": share})
        notes = [note for note in report["notes"] if "beyond what has been" in str(note)]
        return notes, report["functions"][0]["pipeline_us"]

    in_bytes = product(1024, "i8", "i32", "0")
    (note,), us = find_notes(in_bytes, 0.05)
    assert "peak for i8" in str(note) and "5%" in str(note), note
    assert find_notes(in_bytes, 1) == find_notes(in_bytes, 0) == ([], us)
    assert not find_notes(product(1024), 0.05)[0]


run_tests(globals())
