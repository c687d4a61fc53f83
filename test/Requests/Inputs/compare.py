"""Runs `ascend-run --compare` on the IR of requests and profile rows."""

import subprocess
from pathlib import Path

from cases import CASES
from model import call, emit, request, run_tests


def compare(ir):
    done = subprocess.run(
        ["ascend-run", "-", "--compare"], input=ir, capture_output=True, text=True, check=False
    )
    return "" if done.stdout.endswith("match\n") else ir + done.stdout + done.stderr


def expect_matches(modules):
    problems = "".join(map(compare, modules))
    assert not problems, problems


def test_every_operator():
    # Made-up indices cannot be valid where each depends on its place. values.py gives real ones.
    requests = [case.request for case in CASES if case.request["op_name"] != "ScatterElements"]
    expect_matches(emit(requests))


def test_collectives():
    names = ("AllGather", "AllReduce", "AllToAll", "Broadcast", "ReduceScatter")
    expect_matches(emit([request(name, [[8, 32]], ranks=4) for name in names]))


def test_profile_rows():
    done = call("-i", Path(__file__).parent / "op_summary.csv", "-s", "910B1", "--emit-mlir")
    expect_matches(done.stdout.split("// -----\n"))


def test_a_send_needs_a_reference():
    [ir] = emit([request("Send", [[8, 32]])])
    assert "give it with --reference" in compare(ir)


run_tests(globals())
