"""Times of collectives: costs.py SCRATCH_FOLDER

N bytes take 120 us on a link and 12 us to reduce, and a launch takes 5 us.
"""

import itertools
import json
import sys
from pathlib import Path

from model import answer, ask, near, request, run_tests

FOLDER = Path(sys.argv[1])
N = 1_200_000
OPS = ["AllReduce", "ReduceScatter", "AllGather", "AllToAll", "Broadcast", "Send", "Receive"]
CHIP = FOLDER / "chip.json"
CHIP.write_text(
    json.dumps(
        {"format": 1, "inherits": "910B1", "launch": {"base_us": 5}}
        | {"memory": {"peak_gb_per_s": 400, "efficiency": 0.5}}
    )
)


def level(name, kind, size, *algorithms, **figures):
    links = {"gb_per_s": 20, "efficiency": 0.5, "latency_us": 2} | figures
    chosen = {"algorithms": algorithms} if algorithms else {}
    return {"name": name, "kind": kind, "size": size} | links | chosen


def save(*levels):
    path = FOLDER / "links.json"
    path.write_text(json.dumps({"format": 1, "levels": levels}))
    return str(path)


def make(op, ranks, size=N, **extra):
    """`size` is that of the whole message, which an all-gather has as its output."""
    return request(
        op, [[size // ranks if op == "AllGather" else size]], "INT8", ranks=ranks, **extra
    )


def check(levels, ranks, algorithm, times, **extra):
    topology = save(*levels)
    results = answer([make(op, ranks, topology=topology, **extra) for op in times], soc=CHIP)
    for (op, us), result in zip(times.items(), results, strict=True):
        assert near(result["latency"], 5 + us), (op, us, result)
        assert near(result["kernel_launch_overhead"], 5), result
        assert result["collective"]["algorithm"] == algorithm, (op, result)
        assert (result["collective"]["ranks"], result["topology"]) == (ranks, "links"), result


def test_mesh():
    times = {"AllGather": 2 + 30, "ReduceScatter": 2 + 30 + 9, "AllReduce": 4 + 60 + 9}
    times |= {"Broadcast": 4 + 60, "AllToAll": 2 + 30}
    check([level("a", "mesh", 8, "mesh")], 4, "mesh(a)", times)


def test_mesh_through_a_switch_shares_one_port():
    times = {"AllGather": 2 + 90, "AllReduce": 4 + 180 + 9, "AllToAll": 2 + 90}
    check([level("a", "switch", 8, "mesh")], 4, "mesh(a)", times)


def test_ring():
    times = {"AllGather": 6 + 90, "ReduceScatter": 6 + 90 + 9, "AllReduce": 12 + 180 + 9}
    check([level("a", "switch", 8, "ring")], 4, "ring(a)", times | {"Broadcast": 3 * 122})


def test_halving_doubling():
    links = [level("a", "switch", 8, "halving-doubling")]
    times = {"AllGather": 6 + 105, "ReduceScatter": 6 + 105 + 10.5, "AllReduce": 12 + 210 + 10.5}
    check(links, 8, "halving-doubling(a)", times | {"Broadcast": 3 * 122})
    times = {"AllReduce": 6 * 2 + 3.5 * 120 + 1.75 * 12, "Broadcast": 3 * 122}
    check(links, 6, "halving-doubling(a)", times)
    # HCCL gives no formula for this one.
    check(links, 6, "ring(a)", {"AllGather": 10 + 100})


def test_nhr():
    times = {"AllGather": 6 + 100, "ReduceScatter": 6 + 100 + 10, "AllReduce": 12 + 200 + 10}
    check([level("a", "switch", 8, "nhr")], 6, "nhr(a)", times | {"Broadcast": 12 + 200})


def test_pairs():
    check([level("a", "switch", 8)], 4, "pairwise(a)", {"AllToAll": 3 * (2 + 30)})
    check([level("a", "mesh", 8)], 4, "direct(a)", {"Send": 122, "Receive": 122})


def test_the_fastest_is_chosen():
    check([level("a", "mesh", 8)], 8, "mesh(a)", {"AllGather": 2 + 15})
    check([level("a", "switch", 8)], 8, "halving-doubling(a)", {"AllReduce": 12 + 210 + 10.5})
    check([level("a", "switch", 8)], 6, "nhr(a)", {"AllReduce": 12 + 200 + 10})
    check([level("a", "switch", 8)], 8, "nhr(a)", {"Broadcast": 12 + 210})
    check([level("a", "switch", 8)], 8, "halving-doubling(a)", {"Broadcast": 3 * 2.1}, size=1000)


SERVERS = [level("in", "mesh", 4, "mesh"), level("out", "switch", 8, "nhr", gb_per_s=10)]


def test_hierarchy():
    # Across the two servers go 300,000 bytes, at half the rate.
    times = {"AllGather": 32 + 32, "ReduceScatter": 41 + 33.5, "AllReduce": 41 + 65.5 + 32}
    check(SERVERS, 8, "mesh(in)+nhr(out)", times)
    check(SERVERS, 8, "mesh(in)+pairwise(out)", {"AllToAll": 2 + 15 + 4 * (2 + 30)})
    check(SERVERS, 8, "direct(out)", {"Send": 2 + 240})
    check(SERVERS, 4, "mesh(in)", {"AllGather": 32})


def test_pipeline():
    # A piece takes 2 + 7.5 us within a server, and 2 + 15 us to the next.
    links = [SERVERS[0], level("out", "switch", 8, "ring", gb_per_s=10)]
    times = {"AllGather": 3 * 17 + 9.5, "AllReduce": 2 * (3 * 17 + 9.5) + 11.25}
    check(links, 16, "pipeline(in,out)", times)


def test_a_switch_may_take_in_the_level_below():
    links = [level("in", "mesh", 2, "mesh", gb_per_s=1), level("out", "switch", 8, "nhr")]
    check(links, 4, "nhr(out)", {"AllGather": 4 + 90})


def test_a_stride_chooses_the_links():
    check(SERVERS, 2, "mesh(in)", {"AllGather": 2 + 60}, stride=2)
    check(SERVERS, 2, "nhr(out)", {"AllGather": 2 + 120}, stride=4)


def test_4096_ranks_and_the_most():
    links = [level("a", "switch", 1 << 20, "halving-doubling")]
    for steps in (12, 20):
        us = 4 * steps + (240 + 12) * (1 - 2**-steps)
        check(links, 2**steps, "halving-doubling(a)", {"AllReduce": us})


def test_one_rank_costs_nothing():
    assert answer([make("AllReduce", 1)])[0]["latency"] == 0


def test_the_roofline_is_the_peak_of_all_links():
    topology = save(level("a", "mesh", 8))
    results = answer([make(op, 4, topology=topology) for op in OPS[:3]], "theo", soc=CHIP)
    assert [result["latency"] for result in results] == [30, 15, 15], results


def test_built_in_topologies():
    for soc, name, counts in [
        ("910B1", "a2", [2, 3, 8, 24, 4096]),
        ("910_9382", "a3", [2, 6, 16, 48, 768, 4096]),
        ("950PR", "atlas350", [2, 3, 4, 8, 16]),
    ]:
        cases = list(itertools.product(OPS, counts, [12288, 12288 << 12]))
        requests = [make(*case) for case in cases]
        results, bounds = answer(requests, soc=soc), answer(requests, "theo", soc=soc)
        for case, result, bound in zip(cases, results, bounds, strict=True):
            assert result["topology"] == name, result
            assert 0 < bound["latency"] < result["latency"], (name, case, bound, result)
        for small, large in zip(results[::2], results[1::2], strict=True):
            assert small["latency"] < large["latency"], (small, large)


def test_the_command_line_wins_over_the_request():
    asked = [make("AllReduce", 4, topology="A3")]
    assert answer(asked)[0]["topology"] == "a3"
    assert answer(asked, "--topology", "atlas350")[0]["topology"] == "atlas350"


def test_spellings():
    names = [
        ("AllReduce", "ranks"),
        ("hcom_allReduce_", "rank_size"),
        ("HcclAllReduce", "world_size"),
    ]
    first, *others = answer([request(op, [[4096]], **{key: 8}) for op, key in names])
    assert others == [first, first] and first["collective"]["bytes"] == 8192, first


def test_wrong_requests():
    cases = {
        "extra_param.ranks: it is missing": request("AllReduce", [[8]]),
        "extra_param.ranks: it is 0": request("AllReduce", [[8]], ranks=0),
        "its first size is 6, which 4 ranks do not divide": request("AllToAll", [[6]], ranks=4),
        "12 ranks do not fit the topology a2": make("AllReduce", 12),
        "unknown topology 'a4'": make("AllReduce", 2, topology="a4"),
        "extra_param.reduction": make("AllReduce", 2, reduction="product"),
        "output_shapes": request("AllGather", [[8]], out=[[8]], ranks=2),
    }
    for message, result in zip(cases, ask(list(cases.values())), strict=True):
        assert message in result.get("error", ""), (message, result)


run_tests(globals())
