"""Checks trace.json by the rules of its format: trace_rules.py SCRATCH_FOLDER EXAMPLES_FOLDER"""

import json
import re
import subprocess
import sys
from bisect import bisect_right
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

SCRATCH, EXAMPLES = map(Path, sys.argv[1:])
PIPES = {"SCALAR", "CUBE", "VEC", "MTE1", "MTE2", "MTE3", "FIXPIPE"}
LARGEST_FILE = 32 << 20
# Times are rounded when they are written, so a sum of two may be off by this many us.
ROUNDING = 2e-6


def collect_slices(events):
    """For each lane its slices in order, a B and its E made into one. None may overlap."""
    lanes, begun = defaultdict(list), {}
    for event in events:
        lane = event["pid"], event["tid"]
        if event["ph"] == "X":
            lanes[lane].append(event)
        elif event["ph"] == "B":
            assert begun.setdefault(lane, event) is event, f"a wait in a wait: {event}"
        elif event["ph"] == "E":
            assert lane in begun, f"an E without a B: {event}"
            begin = begun.pop(lane)
            lanes[lane].append(begin | {"dur": event["ts"] - begin["ts"]})
    assert not begun, f"a B without an E: {begun}"
    for slices in lanes.values():
        slices.sort(key=lambda one: (one["ts"], one["dur"]))
        end = 0
        for one in slices:
            assert one["name"] and one["dur"] >= 0 and one["ts"] >= end - ROUNDING, (end, one)
            end = one["ts"] + one["dur"]
    return lanes


def collect_flows(events, lanes):
    """The arrows as (s, t). A viewer drops one that has no slice to hold on to at either end."""
    starts = {lane: [one["ts"] for one in slices] for lane, slices in lanes.items()}
    flows = defaultdict(list)
    # Viewers sort by time, and keep the file's order for equal times.
    for event in sorted(events, key=lambda event: event["ts"]):
        if event["ph"] in "st":
            lane = event["pid"], event["tid"]
            one = lanes[lane][bisect_right(starts[lane], event["ts"]) - 1]
            assert one["ts"] <= event["ts"] <= one["ts"] + one["dur"] + ROUNDING, (event, one)
            flows[event["id"]].append(event)
    for flow in flows.values():
        assert [event["ph"] for event in flow] == ["s", "t"], flow
        source, target = flow
        assert source["ts"] <= target["ts"] and source["name"] == target["name"] == "flow", flow
        assert source["cat"] == target["cat"] == f"{source['tid']}To{target['tid']}", flow
    return list(flows.values())


def profile(name, source, options=""):
    """Estimates a module, and checks what holds for every trace."""
    folder = SCRATCH / name
    command = ["ascend-opt", f"--estimate-latency=profile-dir={folder} {options}"]
    subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.DEVNULL)
    assert (folder / "trace.json").stat().st_size < LARGEST_FILE
    trace = json.loads((folder / "trace.json").read_text("utf-8"))
    function = json.loads((folder / "report.json").read_text("utf-8"))["functions"][0]
    header = [trace[key] for key in ("schemaVersion", "displayTimeUnit", "profilingType")]
    assert header == [2, "ns", "op"] and trace["otherData"]["format"] == 1

    events = [event for event in trace["traceEvents"] if event["ph"] != "M"]
    assert {event["ph"] for event in events} <= set("XBEst")
    lanes = collect_slices(events)
    flows = collect_flows(events, lanes)
    streams = {tid: lanes.pop((pid, tid)) for pid, tid in list(lanes) if pid == "streams"}
    assert [one["name"] for one in streams["function"]] == ["@" + function["name"]]
    for span, kernel in zip(streams["compute"], function["kernels"], strict=True):
        assert span["name"] == kernel["name"], span
        assert (
            abs(span["ts"] - kernel["start_us"]) + abs(span["dur"] - kernel["pipeline_us"]) < 2e-3
        )

    for (core, pipe), slices in lanes.items():
        assert re.fullmatch(r"core\d+\.(cubecore0|veccore[01])", core) and pipe in PIPES
        assert slices[-1]["ts"] + slices[-1]["dur"] <= function["pipeline_us"] + 2e-3
    slices = [one for lane in lanes.values() for one in lane]
    work = [one for one in slices if one["ph"] == "X" and one["dur"] > 0]
    for one in slices:
        assert re.fullmatch(r"<stdin>:\d+:\d+", one["args"]["code"]), one
    for one in work:
        assert not one["name"].startswith("copy") or one["args"]["process_bytes"] > 0, one
    assert any(one["args"].get("critical") for one in work)
    return SimpleNamespace(
        kernels=function["kernels"],
        cores={core for core, _ in lanes},
        work=work,
        flows=flows,
        left_out=trace["otherData"]["left_out"],
    )


def matmuls(shapes, epilogue=False):
    """A function with one product for each (m, k, n)."""
    arguments, body, types = [], [], []
    for i, (m, k, n) in enumerate(shapes):
        a, b, c = f"tensor<{m}x{k}xf16>", f"tensor<{k}x{n}xf16>", f"tensor<{m}x{n}xf16>"
        arguments.append(f"%a{i}: {a}, %b{i}: {b}")
        types.append(c)
        body += [
            f"%z{i} = arith.constant dense<0.0> : {c}",
            f"%c{i} = linalg.matmul ins(%a{i}, %b{i} : {a}, {b}) outs(%z{i} : {c}) -> {c}",
            f"%t{i} = math.tanh %c{i} : {c}",
        ]
    results = ", ".join(f"%{'t' if epilogue else 'c'}{i}" for i in range(len(shapes)))
    head = f"func.func @main({', '.join(arguments)}) -> ({', '.join(types)}) {{"
    return "\n".join([head, *body, f"return {results} : {', '.join(types)}", "}"])


def test_small_kernels_are_whole():
    for name in ("add_double", "matmul_double"):
        trace = profile(name, (EXAMPLES / f"{name}.mlir").read_text("utf-8"))
        (kernel,) = trace.kernels
        assert not trace.left_out, trace.left_out
        assert len(trace.cores) == sum(kernel["cores"].values())
        moves = [one for one in trace.work if one["tid"] not in ("CUBE", "VEC", "SCALAR")]
        assert sum(one["args"]["process_bytes"] for one in moves) == sum(kernel["bytes"].values())
        assert trace.flows


def test_arrows_cross_cores():
    chip = Path(__file__).parents[2] / "Inputs" / "slow-launch.json"  # It makes fusion pay.
    for soc in ("910B1", chip):
        trace = profile("mixed", matmuls([(500, 64, 520)], epilogue=True), f"soc={soc}")
        assert [kernel["kind"] for kernel in trace.kernels] == ["mixed"]
        assert any("cube" in s["pid"] and "vec" in t["pid"] for s, t in trace.flows)


def test_huge_kernel():
    trace = profile("huge", matmuls([(16384, 16384, 16384)]), "tiling=vendor")
    assert trace.kernels[0]["instructions"] > 1e6 and trace.left_out


def test_whole_model():
    shapes = [(1024 + 128 * (i % 20), 1024, 1024) for i in range(40)]
    trace = profile("model", matmuls(shapes), "tiling=vendor")
    assert len(trace.kernels) == 40 and trace.left_out


for name, test in list(globals().items()):
    if name.startswith("test_"):
        print(name, flush=True)
        test()
