"""Input past each limit that gives an error or leaves an op unmodelled."""

from pathlib import Path

import programs
import sources
from programs import CHECKER, check_unmodelled, estimate, get_us, refuses, write
from sources import SMALL, tensor

TRILLION = 10**12


def leaves_out(reason, name, text, options=""):
    """The first function of `text` gets a partial total."""
    check_unmodelled(reason, next(iter(estimate(write(f"{name}.mlir", text), options).values())))


def test_elements():
    assert get_us(estimate(write("most.mlir", sources.negation(tensor(2**46))))["negation"]) > 0
    leaves_out(r"2\^46 elements", "elements", sources.negation(tensor(2**46 + 1)))
    for reason, text in [
        (r"2\^50 elements", sources.negation(tensor(2**32, 2**32))),
        (r"2\^50 elements", sources.negation(tensor(0, 2**62, 72))),
        (r"2\^50 elements", sources.convolution(1, 4, 2**62, 16)),
        (r"2\^62 iterations", sources.matmul(2**22, 2**22, 2**22)),
    ]:
        refuses(reason, "ascend-opt", write("overflow.mlir", text), "--estimate-latency")


def test_huge_kernels_that_do_not_fold():
    side = 2**20
    for text in (sources.matmul(side, side, side), sources.transpose(side, side)):
        leaves_out("the kernel is huge", "huge", text)


def test_buffer():
    whole = f"memref<{2**49}xf32>"
    body = (
        f"%part = memref.subview %whole[0] [64] [1] : {whole} to memref<64xf32, strided<[1]>>\n"
        f"ascend.copy %part to %t : memref<64xf32, strided<[1]>> to {sources.UB}"
    )
    text = sources.tile_kernel(body=body).replace("@kernel(", f"@kernel(%whole: {whole}, ")
    leaves_out(r"2\^50 bytes", "buffer", text)


def test_vector_kernels():
    leaves_out("more than 24 loops", "rank", sources.negation(tensor(*[2] * 25)))
    steps = "".join(f"%v{index + 1} = math.exp %v{index} : f32\n" for index in range(2000))
    region = f"(%v0: f32, %out: f32) {{\n{steps}linalg.yield %v2000 : f32\n}}"
    text = sources.named_op("@long", "linalg.map", [SMALL], SMALL, region)
    leaves_out("too many instructions", "operations", text)
    table = tensor(2**31 + 1)
    body = (
        f"%empty = tensor.empty() : {SMALL}\n"
        f"%y = linalg.map ins(%a1 : tensor<64xi32>) outs(%empty : {SMALL})\n"
        "(%at: i32, %out: f32) {\n%index = arith.index_cast %at : i32 to index\n"
        f"%found = tensor.extract %a0[%index] : {table}\nlinalg.yield %found : f32\n}}"
    )
    text = sources.function("@gather", [table, "tensor<64xi32>"], SMALL, body)
    leaves_out(r"2\^31 elements", "table", text)


def test_simulated_instructions():
    irregular = sources.tile_kernel(TRILLION, body=sources.IRREGULAR)
    leaves_out("more than 40,000,000 instructions", "irregular", irregular)
    refuses("40,000,000 instructions", "ascend-opt", "irregular.mlir", CHECKER)
    leaves_out("drop exact=true", "regular", sources.tile_kernel(TRILLION), "exact=true")
    leaves_out("drop exact=true", "large", sources.negation(tensor(2**40)), "exact=true")
    refuses("at most 100,000,000", "ascend-opt", "large.mlir", "--ascend-lower", CHECKER)
    refuses(
        "too many iterations",
        "ascend-run",
        write("idle.mlir", sources.tile_kernel(TRILLION, body="")),
    )


def test_host_loops():
    leaves_out(
        "10,001 iterations", "branching", sources.host_loops(10001, body=sources.BRANCH_ON_TRIP)
    )
    refuses("10,001 iterations", "ascend-run", write("trips.mlir", sources.host_loops(10001)))
    leaves_out("too many to follow", "product", sources.host_loops(TRILLION, TRILLION))


def test_launches():
    leaves_out("more than 100,000 launches", "nest", sources.host_loops(*[3] * 30), "advice=false")


def test_inlining():
    path = write("tree.mlir", sources.call_tree(40, 2))
    for command in (["ascend-opt", "--estimate-latency"], ["ascend-run"]):
        refuses("1,000,000", *command, path)


def test_depth_of_calls():
    # Without tensors nothing is inlined, and the calls are followed.
    leaves_out("calls nest more than 1,000 deep", "chain", sources.idle_calls(1002, 1))


def test_ops_that_calls_run():
    path = write("idle.mlir", sources.idle_calls(40, 2))
    refuses("more than 10,000,000 host ops", "ascend-opt", path, "--estimate-latency")
    body = "func.call @f0() : () -> ()"
    text = sources.tile_kernel(body=body) + sources.idle_calls(40, 2, "ascend.barrier all")
    leaves_out("more than a million ops", "helpers", text)


def test_ranks():
    for ranks, reason, command in (
        (2**20 + 1, "1048576", ["ascend-opt", "--estimate-latency"]),
        (257, "256 is the most", ["ascend-run"]),
    ):
        body = f"%y = ascend.all_reduce add %a0 ranks {ranks} : {SMALL} -> {SMALL}"
        refuses(reason, *command, write("ranks.mlir", sources.function("@f", [SMALL], SMALL, body)))


def test_data_on_the_cpu():
    refuses(
        r"2\^29 elements", "ascend-run", write("array.mlir", sources.negation(tensor(2**29 + 1)))
    )
    # This is within the limits, but not within the cap.
    path = write("memory.mlir", sources.negation(tensor(2**29)))
    refuses("error: out of memory", "ascend-run", path)


def test_large_files():
    estimate(write("small.mlir", sources.negation()))
    # It is all a hole, so it takes no room on the disk.
    with open("large.json", "wb") as file:
        file.truncate(3 << 30)
    refuses("larger than the limit", "ascend-model", "-i", "large.json")
    # A stream does not tell its size, and reading it up to the limit takes more than the cap.
    refuses("larger than the limit|out of memory", "ascend-model", "-i", "/dev/zero")
    for path in ("large.json", "/dev/zero"):
        refuses("larger than the limit", "ascend-compare", path, "report.json")
    for option in ("soc", "topology"):
        option = f"--estimate-latency={option}=large.json"
        refuses("larger than the limit", "ascend-opt", "small.mlir", option)
    for command in (["ascend-opt"], ["ascend-run"], ["ascend-run", "small.mlir", "--input"]):
        refuses("cannot .*large.json", *command, "large.json")
    write("large.json", "[" + "0," * (10**7 + 1) + "0]")
    refuses("more than 10,000,000 values", "ascend-model", "-i", "large.json")
    refuses("more than 10,000,000 values", "ascend-compare", "large.json", "report.json")
    Path("large.json").unlink()


programs.run_tests(globals())
