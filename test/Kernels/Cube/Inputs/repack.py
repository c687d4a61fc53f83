"""Runs and times matmuls whose operands are repacked. Writes into the current folder."""

import itertools
import json
import subprocess
from pathlib import Path

from model import answer, ask, request, run_tests

SOCS = ("910B1", "950PR")
TRANSPOSES = list(itertools.product([False, True], repeat=2))


def matmul(m, k, n, element="f16", transposes=(False, False), epilogue=False):
    def tensor(rows, columns, kind):
        return f"tensor<{rows}x{columns}x{kind}>"

    wide, zero, multiply = ("i32", "0", "muli") if element == "i8" else ("f32", "0.0", "mulf")
    a = tensor(k, m, element) if transposes[0] else tensor(m, k, element)
    b = tensor(n, k, element) if transposes[1] else tensor(k, n, element)
    c = tensor(m, n, wide)
    reads = ["k, m" if transposes[0] else "m, k", "n, k" if transposes[1] else "k, n", "m, n"]
    maps = ", ".join(f"affine_map<(m, n, k) -> ({read})>" for read in reads)
    return f"""func.func @main(%a: {a}, %b: {b}, %factors: {c}) -> {c} {{
      %zero = arith.constant dense<{zero}> : {c}
      %product = linalg.matmul indexing_maps = [{maps}]
          ins(%a, %b : {a}, {b}) outs(%zero : {c}) -> {c}
      %scaled = arith.{multiply} %product, %factors : {c}
      return {"%scaled" if epilogue else "%product"} : {c}
    }}"""


def call(*command, model):
    Path("model.mlir").write_text(model, encoding="utf-8")
    done = subprocess.run([*command, "model.mlir"], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and not done.stderr.count("warning"), (command, model, done)
    return done.stdout


def estimate(model, soc, tiling):
    options = f"--estimate-latency=soc={soc} tiling={tiling} report=-"
    report = json.loads(call("ascend-opt", options, "-o", "out.mlir", model=model))
    return report["functions"][0]["kernels"]


def check(model, soc, repack, more=""):
    tiling = f"repack:{repack}{more and ','}{more}"
    assert estimate(model, soc, tiling)[0]["tiling"]["repack"] == repack
    flags = ["--compare", "--verify-schedule", f"--soc={soc}", f"--tiling={tiling}"]
    call("ascend-run", *flags, model=model)


def with_short_pitch(soc):
    chip = {"format": 1, "inherits": soc, "limits": {"nd2nz_pitch": 300}}
    Path(f"short-{soc}.json").write_text(json.dumps(chip), encoding="utf-8")
    return f"short-{soc}.json"


def test_transposes_and_types():
    forms = itertools.product(SOCS, TRANSPOSES, ["f16", "f32", "i8"])
    for index, (soc, transposes, element) in enumerate(forms):
        # Each form meets each operand, with one of the types.
        repack = 1 + (index + index // 3) % 3
        check(matmul(45, 70, 51, element, transposes), soc, repack)


def test_other_keys():
    for soc in SOCS:
        for more in ["splitk:2", "keep:1", "keep:2", "tm:32,tn:32,tk1:64,cores:3"]:
            check(matmul(70, 250, 75), soc, 3, more)


def test_epilogue():
    for soc, more in itertools.product(SOCS, ["", "splitk:2"]):
        check(matmul(70, 250, 75, epilogue=True), soc, 3, more)


def test_one_row_or_column():
    for soc, transposes in zip(SOCS * 2, TRANSPOSES, strict=True):
        for sizes in [(1, 70, 51), (45, 70, 1)]:
            check(matmul(*sizes, "f16", transposes), soc, 3)


def test_rows_beyond_the_pitch_limit():
    for soc in map(with_short_pitch, SOCS):
        check(matmul(33, 333, 40, "f16", (False, True)), soc, 3, "tk1:64,tk1b:128")
        check(matmul(33, 333, 40, "f32", (False, True)), soc, 3, "splitk:2")
        check(matmul(33, 333, 40, "i8", (False, True)), soc, 1, "keep:1")
        check(matmul(333, 40, 310, "f16", (True, False)), soc, 3, "tm:64,tn:96")


def test_only_the_named_operands_are_copied():
    left, right = 45 * 70 * 2, 70 * 51 * 2
    for repack, copied in enumerate([0, left, right, left + right]):
        (kernel,) = estimate(matmul(45, 70, 51), "910B1", f"repack:{repack},splitk:1")
        assert kernel["bytes"].get("UB_2_GM", 0) == copied, (repack, kernel)


def test_choice_of_the_vendor():
    def choose(m, k, n, soc="910B1", element="f16"):
        return estimate(matmul(m, k, n, element), soc, "vendor")[0]["tiling"].get("repack", 0)

    assert choose(256, 512, 512) == 0
    assert choose(256, 500, 512) == 1
    assert choose(256, 512, 500) == 2
    assert choose(129, 500, 500) == 3
    assert choose(128, 500, 500) == 0
    assert choose(256, 500, 500, element="i8") == 0
    assert choose(256, 500, 500, soc="950PR") == 0
    assert choose(16, 512, 256, soc=with_short_pitch("910B1")) == 1


def test_what_cannot_be_repacked():
    def asked(shapes, repack):
        return request("BatchMatMul", shapes, tuning_candidates={"repack": repack})

    single, batch = [[45, 70], [70, 51]], [[3, 45, 70], [3, 70, 51]]
    assert answer([asked(single, 1)])[0]["tiling_info"]["repack"] == 1
    batched, beyond = ask([asked(batch, 1), asked(single, 4)])
    assert "only a single matrix" in batched["error"], batched
    assert "repack" in beyond["error"] and "3" in beyond["error"], beyond


run_tests(globals())
