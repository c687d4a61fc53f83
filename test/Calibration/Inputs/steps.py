"""Fits a board whose parameters are known. Writes into the current folder."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
from ascend_mlir.calibration.__main__ import main
from ascend_mlir.calibration.identifiability import find_doubts
from ascend_mlir.calibration.measurements import read_measurements
from ascend_mlir.calibration.model import Model
from ascend_mlir.calibration.parameters import PARAMETERS, VENDOR_KINDS
from model import answer, call, near, request, run_tests
from probes import TO_UB, stream

SOC, BASE, SETUP = "910B2", "launch.base_us", "vendor.elementwise.setup_us"
MODEL = Model("ascend-model")


def write_chip(name, base_us, setup_us):
    values = {"launch": {"base_us": base_us}, "vendor": {"elementwise": {"setup_us": setup_us}}}
    Path(name).write_text(json.dumps({"format": 1, "inherits": SOC} | values), encoding="utf-8")
    return name


def write_rows(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def measure(requests, **keys):
    """Rows without a chip, as the board would give them."""
    results = answer(requests, soc=write_chip("board.json", 4, 6))
    return [
        {"request": asked, "measured_us": result["latency"]} | keys
        for asked, result in zip(requests, results, strict=True)
    ]


SHAPES = [[rows, 256] for rows in range(8, 200, 16)]
ADDS = measure([request("Add", [x, x], tiling="vendor") for x in SHAPES], source="adds")
KNOWN = measure(
    [request("MatMul", [x, [256, 32]], tuning_candidates={"tm": 32, "tn": 32}) for x in SHAPES],
    always_fit=True,
)


def run_fit(rows, *flags, soc=SOC):
    """The command's exit status and output. In this process, SciPy is loaded only once."""
    arguments = ["fit", write_rows("rows.jsonl", rows), "-s", soc, "-o", "fitted.json", *flags]
    output = io.StringIO()
    with patch("sys.argv", arguments), redirect_stdout(output), redirect_stderr(output):
        return main(), output.getvalue()


def fit(rows, keys, *flags, soc=SOC):
    """The fitted values, each step's numbers of parameters and rows, and the notes."""
    status, output = run_fit(rows, *flags, *(f"--only={key}" for key in keys), soc=soc)
    assert status == 0, output
    parameters = MODEL.parameters("fitted.json")
    steps = re.findall(r"fitting (\d+) parameters to (\d+) rows", output)
    notes = re.findall(r"^note: (.*)", output, re.MULTILINE)
    return [parameters[key] for key in keys], [tuple(map(int, step)) for step in steps], notes


def test_two_steps():
    (base, setup), (first, second), notes = fit(KNOWN + ADDS, [BASE, SETUP])
    assert near(base, 4, 0.02) and near(setup, 6, 0.02), (base, setup)
    assert first == (1, len(KNOWN)) and second[0] == 1 and second[1] < len(ADDS)
    assert not notes


def test_one_step_cannot_tell_the_chip_from_the_vendor():
    # No row is a softmax, so its overheads are left alone.
    (base, setup, _), steps, notes = fit(ADDS, [BASE, SETUP, "vendor.softmax.setup_us"])
    assert near(base + setup, 10, 0.02), (base, setup)
    assert [count for count, _ in steps] == [2]
    assert f"the rows cannot tell {BASE} from {SETUP}" in notes, notes


def test_restart():
    """The result then owes nothing to the chip's own values."""

    def fit_from(base_us, *flags):
        return fit(ADDS, [BASE, SETUP], *flags, soc=write_chip("start.json", base_us, 10 - base_us))

    assert near(fit_from(4.5)[0][0], 4.5, 0.02)
    restarted = fit_from(4.5, "--restart")[0]
    assert restarted == fit_from(0.5, "--restart")[0] and near(sum(restarted), 10, 0.02)


def test_doubts():
    slopes = np.array([[5, 0, 0, 0.1, 0], [0, 5, -9, 0, 0], [0, 0, 0, 0, 5]])
    assert find_doubts("abcde", np.array([0.001, 0.5, 0.5, 0.5, 0.999]), slopes) == [
        "a ends at its lower bound",
        "d hardly changes any row",
        "e ends at its upper bound",
        "the rows cannot tell b from c",
    ]


def test_keys_of_a_program():
    row = {"program": stream([TO_UB], 8, 2**22).program(), "measured_us": 1}
    keys = [{}, {"l2": "warm", "with_launch": True}, {"with_launch": False}, {"l2": "cold"}]
    path = write_rows("programs.jsonl", [row | each for each in keys])
    rows = read_measurements(Path(path), MODEL, SOC, None)

    def estimate(base_us):
        soc = write_chip("start.json", base_us, 0)
        return [result["latency"] for result in MODEL.answer([r.to_request(soc) for r in rows])]

    plain, stated, bare, cold = estimate(1)
    assert bare + 1 < plain == stated < cold
    slow, _, still_bare, _ = estimate(4)
    assert near(slow, plain + 3) and near(still_bare, bare)


def test_always_fit():
    def count_held_out(sources=(), **keys):
        path = write_rows("rows.jsonl", [row | keys for row in ADDS])
        rows = read_measurements(Path(path), MODEL, SOC, None)
        return sum(row.is_held_out(sources) for row in rows)

    assert count_held_out(always_fit=True) == 0 < count_held_out()
    assert count_held_out(["adds"], always_fit=True) == len(ADDS)


def test_wrong_keys():
    for key, value, expected in [
        ("l2", "hot", '"warm" or "cold"'),
        ("with_launch", "no", "true or false"),
        ("always_fit", "yes", "false or true"),
    ]:
        status, output = run_fit([{"program": "", "measured_us": 1, key: value}])
        message = f"rows.jsonl:1: '{key}' is \"{value}\", but must be {expected}"
        assert status == 1 and message in output, output


def test_parameters_are_those_of_the_chip():
    keys = json.loads(call("chip").stdout)
    kinds = {key.split(".")[1] for key in keys if re.fullmatch(r"vendor\.\w+\.setup_us", key)}
    assert kinds == set(VENDOR_KINDS)
    assert {key for key in keys if key.startswith("vendor.")} <= set(PARAMETERS) <= set(keys)
    for parameter in PARAMETERS.values():
        assert parameter.low <= parameter.start <= parameter.high, parameter


run_tests(globals())
