"""Runs collectives on ranks with values of their own: collectives.py SCRATCH_FOLDER"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from model import emit, request, run_tests

FOLDER = Path(sys.argv[1])
X = "tensor<8x12xf32>"


def check(ir, ranks, formula, group=None, stride=1, shape=(8, 12)):
    """`formula` takes the inputs of a rank's group and its place there, and gives its output."""
    inputs = np.random.default_rng(0).integers(-15, 16, (ranks, *shape)).astype(np.float32)
    np.save(FOLDER / "in.npy", inputs)
    done = subprocess.run(
        ["ascend-run", "-", "--input", FOLDER / "in.npy", "--output", FOLDER / "out.npy"],
        input=ir,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr + ir
    group, expected = group or ranks, []
    for rank in range(ranks):
        place = rank // stride % group
        expected.append(formula(inputs[rank - place * stride :: stride][:group], place))
    # Outputs are stacked only if they differ among the ranks.
    got = np.broadcast_to(np.load(FOLDER / "out.npy"), np.shape(expected))
    np.testing.assert_array_equal(got, expected, ir)


def function(body, result=X, argument=X, ranks=None, grid=None):
    attributes = f"attributes {{ascend.ranks = {ranks}}}" if ranks else ""
    return f"""module {attributes} {{
      {f"shard.grid @g(shape = {grid})" if grid else ""}
      func.func @f(%x: {argument}) -> {result} {{
        {body}
        return %y : {result}
      }}
    }}"""


def total(xs, _):
    return xs.sum(0)


def gather(axis):
    return lambda xs, _: np.concatenate(xs, axis)


def part(whole, axis):
    return lambda xs, place: np.split(whole(xs, place), len(xs), axis)[place]


def exchange(split, concat):
    return lambda xs, place: np.concatenate(
        [np.split(x, len(xs), split)[place] for x in xs], concat
    )


def root(place):
    return lambda xs, _: xs[place]


def test_our_ops():
    for ranks, stride in [(4, 1), (8, 1), (8, 2)]:
        for op, result, formula in [
            ("all_reduce add %x", "8x12", total),
            ("all_reduce max %x", "8x12", lambda xs, _: xs.max(0)),
            ("all_gather %x axis 0", "32x12", gather(0)),
            ("all_gather %x axis 1", "8x48", gather(1)),
            ("reduce_scatter add %x axis 0", "2x12", part(total, 0)),
            ("reduce_scatter min %x axis 1", "8x3", part(lambda xs, _: xs.min(0), 1)),
            ("all_to_all %x split 0 concat 0", "8x12", exchange(0, 0)),
            ("all_to_all %x split 1 concat 0", "32x3", exchange(1, 0)),
            ("broadcast %x root 2", "8x12", root(2)),
        ]:
            result = f"tensor<{result}xf32>"
            body = f"%y = ascend.{op} ranks 4 stride {stride} : {X} -> {result}"
            check(function(body, result, ranks=ranks), ranks, formula, 4, stride)


def test_types():
    for element in ["f16", "bf16", "i8", "i32", "i64"]:
        own = f"tensor<8x12x{element}>"
        to, back = ("fptosi", "sitofp") if element[0] == "i" else ("truncf", "extf")
        body = f"""%own = arith.{to} %x : {X} to {own}
          %sum = ascend.all_reduce add %own ranks 3 : {own} -> {own}
          %y = arith.{back} %sum : {own} to {X}"""
        check(function(body), 3, total)


def test_views():
    body = f"""%s = tensor.extract_slice %x[1, 2] [4, 6] [1, 1] : {X} to tensor<4x6xf32>
      %sum = ascend.all_reduce add %s ranks 2 : tensor<4x6xf32> -> tensor<4x6xf32>
      %y = tensor.collapse_shape %sum [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>"""
    check(function(body, "tensor<24xf32>"), 2, lambda xs, _: xs.sum(0)[1:5, 2:8].ravel())


def test_in_a_loop():
    body = f"""%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> {X} {{
        %sum = ascend.all_reduce add %h ranks 2 : {X} -> {X}
        %next = arith.addf %sum, %x : {X}
        scf.yield %next : {X}
      }}"""
    check(function(body), 2, lambda xs, place: 7 * xs.sum(0) + xs[place])


def test_messages_keep_their_order():
    body = f"""%rank = ascend.rank
      %next = affine.apply affine_map<(r) -> ((r + 1) mod 3)>(%rank)
      %previous = affine.apply affine_map<(r) -> ((r + 2) mod 3)>(%rank)
      %square = arith.mulf %x, %x : {X}
      ascend.send %square to %next ranks 3 : {X}
      ascend.send %x to %next ranks 3 : {X}
      %first = ascend.receive from %previous ranks 3 -> {X}
      %second = ascend.receive from %previous ranks 3 -> {X}
      %y = arith.subf %first, %second : {X}"""
    check(function(body), 3, lambda xs, place: xs[place - 1] ** 2 - xs[place - 1])


def test_ranks_with_work_of_their_own():
    body = f"""%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rank = shard.process_linear_index on @g : index
      %is_first = arith.cmpi eq, %rank, %c0 : index
      %y = scf.if %is_first -> {X} {{
        %square = arith.mulf %x, %x : {X}
        %sent = shard.send %square on @g grid_axes = [0] destination = [1] : ({X}) -> {X}
        scf.yield %x : {X}
      }} else {{
        %got = shard.recv %x on @g grid_axes = [0] source = [0] : ({X}) -> {X}
        %sum = arith.addf %got, %x : {X}
        scf.yield %sum : {X}
      }}"""
    check(function(body, grid=2), 2, lambda xs, place: xs[place] + place * xs[0] ** 2)


def test_shard_ops():
    for grid, axes, ranks, stride in [
        ("2x2", "0, 1", 4, 1),
        ("2x4", "1", 8, 1),
        ("4x2", "0", 8, 2),
    ]:
        second = "[0, 1]" if "," in axes else "[1]"
        for op, attributes, result, formula in [
            ("all_reduce", "", "8x12", total),
            ("all_reduce", "reduction = max", "8x12", lambda xs, _: xs.max(0)),
            ("all_reduce", "reduction = average", "8x12", lambda xs, _: xs.mean(0)),
            ("all_gather", "gather_axis = 1", "8x48", gather(1)),
            ("all_slice", "slice_axis = 1", "8x3", part(lambda xs, place: xs[place], 1)),
            ("reduce_scatter", "scatter_axis = 0", "2x12", part(total, 0)),
            ("all_to_all", "split_axis = 0 concat_axis = 1", "2x48", exchange(0, 1)),
            ("broadcast", f"root = {second}", "8x12", root(1)),
            ("scatter", f"scatter_axis = 0 root = {second}", "2x12", part(root(1), 0)),
            ("gather", f"gather_axis = 0 root = {second}", "32x12", gather(0)),
            ("reduce", f"root = {second}", "8x12", total),
        ]:
            result, operand = f"tensor<{result}xf32>", f"({X})" if "root" in attributes else X
            attributes = f"grid_axes = [{axes}] {attributes}"
            body = f"%y = shard.{op} %x on @g {attributes} : {operand} -> {result}"
            check(function(body, result, grid=grid), ranks, formula, 4, stride)


def test_axes_out_of_order():
    swap = [0, 2, 1, 3]
    for op, attributes, result, formula in [
        ("all_gather", "gather_axis = 0", "32x12", lambda xs, _: np.concatenate(xs[swap])),
        ("reduce_scatter", "scatter_axis = 0", "2x12", lambda xs, r: part(total, 0)(xs, swap[r])),
    ]:
        result = f"tensor<{result}xf32>"
        body = f"%y = shard.{op} %x on @g grid_axes = [1, 0] {attributes} : {X} -> {result}"
        check(function(body, result, grid="2x2"), 4, formula)


def test_shift():
    for offset in [1, -1, 4]:
        shift = f"shift_axis = 0 offset = {offset} rotate"
        body = f"%y = shard.shift %x on @g grid_axes = [0] {shift} : {X} -> {X}"
        check(function(body, grid="3x2"), 6, lambda xs, at, by=offset: xs[(at - by) % 3], 3, 2)


def test_requests():
    for op, extra, formula in [
        ("AllReduce", {}, total),
        ("AllReduce", {"reduction": "min"}, lambda xs, _: xs.min(0)),
        ("AllGather", {}, gather(0)),
        ("ReduceScatter", {"reduction": "max"}, part(lambda xs, _: xs.max(0), 0)),
        ("AllToAll", {}, exchange(0, 0)),
        ("Broadcast", {}, root(0)),
    ]:
        check(emit([request(op, [[8, 12]], "FLOAT", ranks=4, **extra)])[0], 4, formula)
    strided = request("AllReduce", [[8, 12]], "FLOAT", ranks=2, stride=2)
    check(emit([strided])[0], 4, total, 2, 2)


def test_requests_that_are_half_of_a_pair():
    """They cannot run alone, so their IR is looked at."""
    send, receive = emit([request(op, [[8, 12]], "FLOAT", ranks=4) for op in ("Send", "Receive")])
    assert f"ascend.send %arg0 to %c3 ranks 4 : {X}" in send, send
    assert f"ascend.receive from %c3 ranks 4 -> {X}" in receive, receive


run_tests(globals())
