"""Sizes of zero and one, rank 0, long loops, recursion and unranked tensors."""

import math
from pathlib import Path

import numpy
import programs
import sources
from programs import CHECKER, check_unmodelled, estimate, get_us, refuses, succeeds, write
from sources import SMALL, tensor

TRILLION = 10**12


def of_size(size):
    """Functions in which one dimension has that size, by name."""
    builders = {
        "elements": lambda name: sources.negation(tensor(size, 3), name),
        "rows": lambda name: sources.matmul(size, 4, 4, name),
        "columns": lambda name: sources.matmul(4, size, 4, name),
        "products": lambda name: sources.matmul(4, 4, size, name),
        "summands": lambda name: sources.reduction(4, size, name),
        "softmax": lambda name: sources.softmax(4, size, name),
        "transpose": lambda name: sources.transpose(size, 3, name),
        "images": lambda name: sources.convolution(size, 4, 4, 4, name),
        "channels": lambda name: sources.convolution(1, 4, size, 4, name),
    }
    return {name: build(f"@{name}") for name, build in builders.items()}


def check_every_way(functions):
    """Each stage keeps the time, the tile programs are legal, and they compute the right values."""
    path = write("edge.mlir", "".join(functions.values()))
    estimates = estimate(path, "profile-dir=profile")
    assert list(estimates) == list(functions)
    for stages in [*([stage] for stage in programs.LOWERING_PASSES), ["--ascend-lower", CHECKER]]:
        succeeds("ascend-opt", path, *stages, "-o", "staged.mlir")
    succeeds("ascend-opt", "staged.mlir", *programs.TILE_PASSES, CHECKER)
    for name, lowered in estimate("staged.mlir").items():
        assert get_us(lowered) == get_us(estimates[name]), name
        assert succeeds("ascend-run", path, "--entry", name, "--compare").endswith("\nmatch\n")
    programs.parse(succeeds("ascend-compare", "profile", "report.json", "--json"))
    return estimates


def test_size_zero_costs_nothing():
    assert not any(function["kernels"] for function in check_every_way(of_size(0)).values())


def test_size_one_and_rank_zero_cost_a_launch():
    functions = of_size(1) | {"scalar": sources.negation(tensor(), "@scalar")}
    estimates = check_every_way(functions)
    # The transpose of one row is a view.
    assert get_us(estimates.pop("transpose")) == 0
    for name, function in estimates.items():
        assert 1 < get_us(function) < 20, name


def test_empty_sum_is_zero():
    succeeds("ascend-run", write("sum.mlir", sources.matmul(2, 3, 0)), "--output", "sum.npy")
    assert numpy.array_equal(numpy.load("sum.npy"), numpy.zeros((2, 3)))


def test_requests_of_size_zero_and_one():
    shapes = [[], [1], [0], [-1]]
    requests = [programs.model.request("Neg", [shape]) for shape in shapes]
    scalar, one, *wrong = programs.model.ask(requests)
    assert scalar["latency"] == one["latency"] > 0
    assert all("must be a whole number from 1" in result["error"] for result in wrong)


def test_time_follows_size_up_to_2_to_the_40():
    text = "".join(sources.negation(tensor(2**power), f"@f{power}") for power in (34, 40))
    small, large = estimate(write("large.mlir", text), "profile-dir=profile").values()
    assert math.isclose(get_us(large), 64 * get_us(small), rel_tol=0.02)
    assert large["kernels"][0]["bytes"] == {"GM_2_UB": 2**42, "UB_2_GM": 2**42}
    (result,) = programs.model.answer([programs.model.request("Neg", [[2**40]], "FLOAT")])
    assert math.isclose(result["latency"], get_us(large), rel_tol=0.02)


def test_largest_pins_are_clipped():
    path = write("pinned.mlir", sources.matmul(48, 80, 96))
    for key, whole in {"tm": 48, "tn": 80, "tk1": 96, "tk0": 96}.items():
        largest, fitting = (
            get_us(estimate(path, f"tiling={key}:{size}")["matmul"]) for size in (2**63 - 1, whole)
        )
        assert largest == fitting, key


def test_host_loop_of_a_trillion_trips():
    short = get_us(estimate(write("loop.mlir", sources.host_loops(10**6)))["loops"])
    path = write("loop.mlir", sources.host_loops(TRILLION))
    for options in ("", "exact=true", "profile-dir=profile"):
        assert math.isclose(get_us(estimate(path, options)["loops"]), 1e6 * short, rel_tol=1e-5)
    succeeds("ascend-opt", path, "--ascend-lower", CHECKER)
    refuses("1,000,000,000,000 iterations", "ascend-run", path)


def test_loops_of_no_trips_and_of_the_most():
    trips = {"@none": 0, "@negative": -5, "@most": 2**63 - 1}
    text = "".join(sources.host_loops(count, name=name) for name, count in trips.items())
    none, negative, most = estimate(write("loops.mlir", text), "profile-dir=profile").values()
    assert get_us(none) == get_us(negative) == 0 and get_us(most) > 2**63
    assert sum(kernel.get("count", 1) for kernel in most["kernels"]) == 2**63 - 1
    programs.parse(Path("profile/trace.json").read_text(encoding="utf-8"))


def test_tile_loop_of_a_trillion_trips():
    short = get_us(estimate(write("kernel.mlir", sources.tile_kernel(10**9)))["kernel"])
    nested = get_us(estimate(write("kernel.mlir", sources.tile_kernel(10**9, TRILLION)))["kernel"])
    assert math.isclose(nested, TRILLION * short, rel_tol=1e-5)
    path = write("kernel.mlir", sources.tile_kernel(TRILLION))
    for options in ("", "profile-dir=profile"):
        assert math.isclose(get_us(estimate(path, options)["kernel"]), 1e3 * short, rel_tol=1e-5)
    succeeds("ascend-opt", path, *programs.TILE_PASSES)
    refuses("at most 100,000,000", "ascend-opt", path, CHECKER)
    refuses("at most 100,000,000", "ascend-run", path)


def test_long_chain_of_calls():
    alone = estimate(write("alone.mlir", sources.negation()))["negation"]
    chain = estimate(write("chain.mlir", sources.call_tree(100, 1)))["f0"]
    assert get_us(chain) == get_us(alone)


def test_recursion():
    body = f"%n = arith.negf %a0 : {SMALL}\n%y = call @CALLEE(%n) : ({SMALL}) -> {SMALL}"
    for callees in ({"f": "f"}, {"f": "g", "g": "f"}):
        text = "".join(
            sources.function(f"@{name}", [SMALL], SMALL, body.replace("CALLEE", callee))
            for name, callee in callees.items()
        )
        path = write("recursive.mlir", text)
        check_unmodelled("recursive", estimate(path)["f"])
        for stage in programs.LOWERING_PASSES:
            succeeds("ascend-opt", path, stage)
        refuses("recursive", "ascend-run", path, "--entry", "f", "--compare")


def test_recursion_in_a_kernel():
    call = "func.call @helper() : () -> ()"
    helper = f"func.func private @helper() {{\nascend.barrier all\n{call}\nreturn\n}}"
    path = write("helper.mlir", sources.tile_kernel(body=call) + helper)
    check_unmodelled("recursive", estimate(path)["kernel"])
    succeeds("ascend-opt", path, *programs.TILE_PASSES)
    refuses("recursive", "ascend-run", path)
    refuses("cannot check the schedule: .*recursive", "ascend-opt", path, CHECKER)


def test_unranked_tensor():
    path = write("unranked.mlir", sources.negation("tensor<*xf32>"))
    for option in ("--estimate-latency", "--ascend-lower"):
        refuses(r"arg0 of @negation is 'tensor<\*xf32>'", "ascend-opt", path, option)
    refuses(r"arg0 of @negation is 'tensor<\*xf32>'", "ascend-run", path)
    check_unmodelled("rank", estimate(path, "shapes=arg0:8x8")["negation"])


programs.run_tests(globals())
