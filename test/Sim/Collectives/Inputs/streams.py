"""The schedule of kernels and collectives: streams.py SCRATCH_FOLDER"""

import json
import re
import subprocess
import sys
from pathlib import Path

from model import near, run_tests

FOLDER = Path(sys.argv[1])
BYTES = 256 * 1024 * 4


def estimate(body, results, options="", ranks=8):
    """Gives the function's report, and what the program printed. `%x` and `%z` are arguments."""
    types = ", ".join(["!t"] * len(results.split(",")))
    ir = f"""!t = tensor<256x1024xf32>
      module attributes {{ascend.ranks = {ranks}}} {{
        func.func @f(%x: !t, %z: !t) -> ({types}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          {body}
          return {results} : {types}
        }}
      }}"""
    report = FOLDER / "report.json"
    done = subprocess.run(
        ["ascend-opt", f"--estimate-latency=report={report} table=true {options}"],
        input=ir,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    function = json.loads(report.read_text())["functions"][0]
    assert not function["unmodelled"] and function["ranks"] == ranks, function
    assert function["roofline_us"] <= function["pipeline_us"], function
    exposed = sum(k.get("exposed_us", 0) * k.get("count", 1) for k in function["kernels"])
    assert near(exposed, function["exposed_communication_us"], 1e-3), function
    hidden = function["communication_us"] - exposed
    assert abs(hidden - function["hidden_communication_us"]) <= 1e-3 * exposed + 1e-3, function
    return function, done


def sum_of(value, ranks=8):
    return f"ascend.all_reduce add {value} ranks {ranks} : !t -> !t"


def get_times(function):
    return [kernel["pipeline_us"] for kernel in function["kernels"]]


def get_end(kernel):
    return kernel["start_us"] + kernel["pipeline_us"]


CHAIN = f"""%a = math.exp %x : !t
  %b = {sum_of("%a")}
  %c = math.tanh %b : !t"""
BESIDE = f"""%a = {sum_of("%x")}
  %b = math.exp %z : !t"""


def test_a_chain_is_all_exposed():
    function, _ = estimate(CHAIN, "%c")
    first, collective, last = function["kernels"]
    assert near(collective["start_us"], get_end(first))
    assert near(last["start_us"], get_end(collective))
    assert near(function["pipeline_us"], sum(get_times(function)))
    assert function["hidden_communication_us"] == 0
    assert (collective["kind"], collective["bound"]) == ("collective", "LINK")
    assert collective["collective"] == {
        "op": "all_reduce",
        "algorithm": "mesh(server)",
        "ranks": 8,
        "bytes": BYTES,
    }


def test_a_kernel_hides_part_of_a_collective():
    function, done = estimate(BESIDE, "%a, %b", f"profile-dir={FOLDER}")
    link_us, kernel_us = get_times(function)
    assert link_us > kernel_us and near(function["pipeline_us"], link_us)
    assert near(function["hidden_communication_us"], kernel_us)

    assert "@f on 910B1, one of 8 cards in a2" in done.stderr
    assert re.search(rf"all_reduce_0 +{link_us:.2f} .* LINK +mesh\(server\)", done.stderr)
    shares = f"{link_us - kernel_us:.2f} us exposed, {kernel_us:.2f} us hidden"
    assert f"communication: {shares}\n" in done.stderr, done.stderr
    assert re.search(r'ascend.all_reduce .*bound = "LINK"', done.stdout), done.stdout

    events = json.loads((FOLDER / "trace.json").read_text())["traceEvents"]
    link, kernel = (next(e for e in events if e["name"] == k["name"]) for k in function["kernels"])
    assert link["ts"] == kernel["ts"] and (link["pid"], link["tid"]) != (
        kernel["pid"],
        kernel["tid"],
    )
    assert near(link["dur"], link_us, 1e-3) and near(link["args"]["hidden_us"], kernel_us)
    assert near(link["args"]["exposed_us"], link_us - kernel_us)


def test_a_short_collective_is_all_hidden():
    body = """%row = tensor.extract_slice %x[0, 0] [1, 1024] [1, 1] : !t to tensor<1024xf32>
      %a = ascend.all_reduce add %row ranks 8 : tensor<1024xf32> -> tensor<1024xf32>
      %b = math.tanh %z : !t"""
    # Without engines, nothing has to start.
    links = json.loads((Path(__file__).parents[4] / "topologies/a2.json").read_text())
    del links["engines"]
    (FOLDER / "links.json").write_text(json.dumps(links))
    function, _ = estimate(body, "%b", f"topology={FOLDER / 'links.json'}")
    assert function["communication_us"] > 0 and function["exposed_communication_us"] == 0


def test_work_that_need_not_wait_moves_ahead():
    function, _ = estimate(CHAIN + "\n%d = math.log %z : !t", "%c, %d")
    free = next(kernel for kernel in function["kernels"] if "math.log" in kernel["ops"])
    assert near(function["hidden_communication_us"], free["pipeline_us"])


def test_a_collective_starts_before_work_that_it_does_not_need():
    body = f"""%d = math.log %z : !t
      %a = math.exp %x : !t
      %b = {sum_of("%a")}"""
    function, _ = estimate(body, "%b, %d", "fuse=false")
    assert function["hidden_communication_us"] > 0, function


def test_spare_work_is_spread_behind_all_collectives():
    lines, x, z = [], "%x", "%z"
    for step in range(6):
        lines += [f"%a{step} = {sum_of(x)}", f"%b{step} = math.tanh {z} : !t"]
        x, z = f"%a{step}", f"%b{step}"
    function, _ = estimate("\n".join(lines), f"{x}, {z}", "fuse=false")
    assert near(function["pipeline_us"], function["communication_us"]), function


def test_an_empty_collective_costs_nothing():
    body = """%none = tensor.empty() : tensor<0x8xf32>
      %a = ascend.all_reduce add %none ranks 8 : tensor<0x8xf32> -> tensor<0x8xf32>"""
    assert not estimate(body, "%x")[0]["communication_us"]


def test_collectives_share_one_stream():
    function, _ = estimate(f"%a = {sum_of('%x')}\n%b = {sum_of('%z')}", "%a, %b")
    first, second = function["kernels"]
    assert near(second["start_us"], get_end(first))
    assert near(function["pipeline_us"], get_end(second))


def test_loops():
    for body, overlaps in [
        (CHAIN + "\nscf.yield %c, %z", False),
        (BESIDE + "\nscf.yield %a, %b", True),
    ]:
        totals = []
        for trips in (10, 10**9):
            inner = body.replace("%x", "%g").replace("%z", "%h")
            loop = f"""%n = arith.constant {trips} : index
              %y:2 = scf.for %i = %c0 to %n step %c1 iter_args(%g = %x, %h = %z) -> (!t, !t) {{
                {inner} : !t, !t
              }}"""
            function, _ = estimate(loop, "%y#0, %y#1")
            counts = [k.get("count", 1) for k in function["kernels"] if "collective" in k]
            assert sum(counts) == trips, function
            hidden_share = function["hidden_communication_us"] / function["communication_us"]
            assert (hidden_share > 0.1) == overlaps, function
            totals.append(function["pipeline_us"] / trips)
        assert near(*totals, 0.2), totals


def test_rank_chooses_a_branch():
    body = f"""%rank = ascend.rank
      %is_first = arith.cmpi eq, %rank, %c0 : index
      %a = scf.if %is_first -> !t {{
        %e = math.tanh %x : !t
        scf.yield %e : !t
      }} else {{
        scf.yield %x : !t
      }}
      %b = {sum_of("%a")}"""
    slower, first, other = (estimate(body, "%b", o)[0] for o in ("", "rank=0", "rank=5"))
    assert slower["pipeline_us"] == first["pipeline_us"] > other["pipeline_us"]


def test_a_send_takes_the_links_to_its_peer():
    body = "ascend.send %x to %c1 ranks 16 : !t"
    for option, level in [("", "cluster"), ("rank=7", "server"), ("rank=8", "cluster")]:
        send = estimate(body, "%x", option, ranks=16)[0]["kernels"][0]
        assert send["collective"]["algorithm"] == f"direct({level})", (option, send)


def test_4096_ranks_add_no_kernels():
    few, many = (
        estimate(CHAIN.replace("ranks 8", f"ranks {ranks}"), "%c", ranks=ranks)[0]
        for ranks in (8, 4096)
    )
    assert get_times(few)[::2] == get_times(many)[::2] and get_times(few)[1] < get_times(many)[1]
    assert few["peak_memory_bytes"] == many["peak_memory_bytes"] >= 3 * BYTES


run_tests(globals())
