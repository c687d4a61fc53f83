"""Compares annotated programs with their unsplit form: annotated.py SCRATCH_FOLDER

ASCEND_PROPERTY_SEED is the first seed and ASCEND_PROPERTY_CASES the number of programs.
"""

import itertools
import math
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from model import run_tests

FOLDER = Path(sys.argv[1])
GRIDS = [[2], [3], [4], [1, 2], [2, 2], [2, 3], [2, 4], [2, 2, 2]]


def tensor(shape):
    return "tensor<" + "".join(f"{size}x" for size in shape) + "f32>"


@dataclass
class Value:
    name: str
    shape: list

    def __str__(self):
        return f"{self.name} : {tensor(self.shape)}"


class Program:
    def __init__(self, grid, seed=0):
        self.grid, self.random = grid, random.Random(seed)
        self.arguments, self.lines, self.history = [], [], []

    def add(self, text, shape=()):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return Value(f"%v{len(self.lines) - 1}", list(shape))

    def annotate(self, x, split=None, for_users=False):
        sharding = self.add(
            f"shard.sharding @g split_axes = {split or self.draw_split(x.shape)} : !shard.sharding"
        )
        users = "annotate_for_users" * for_users
        return self.add(
            f"shard.shard {x.name} to {sharding.name} {users} : {tensor(x.shape)}", x.shape
        )

    def draw_split(self, shape):
        split, left = [[] for _ in shape], list(shape)
        for axis in self.random.sample(range(len(self.grid)), len(self.grid)):
            dim = self.random.randrange(len(shape) + 1)
            if dim < len(shape) and left[dim] % self.grid[axis] == 0:
                split[dim].append(axis)
                left[dim] //= self.grid[axis]
        return split or [[]]

    def draw_size(self):
        return math.prod(self.grid) * self.random.randint(1, 3)

    def argument(self, shape, annotated=0.7):
        self.arguments.append(x := Value(f"%a{len(self.arguments)}", shape))
        return self.annotate(x) if self.random.random() < annotated else x

    def empty(self, shape):
        return self.add(f"tensor.empty() : {tensor(shape)}", shape)

    def initial(self, shape):
        form, number = self.random.randrange(3), self.random.choice([0.0, 0.5])
        if form == 0:
            return self.argument(shape)
        if form == 1:
            return self.add(f"arith.constant dense<{number}> : {tensor(shape)}", shape)
        scalar = self.add(f"arith.constant {number} : f32")
        return self.add(
            f"linalg.fill ins({scalar.name} : f32) outs({self.empty(shape)}) -> {tensor(shape)}",
            shape,
        )

    def check(self, name, results, soc="910B1"):
        types = ", ".join(tensor(x.shape) for x in results)
        path = FOLDER / f"{name}.mlir"
        lines = [
            f"shard.grid @g(shape = {'x'.join(map(str, self.grid))})",
            f"func.func @f({', '.join(map(str, self.arguments))}) -> ({types}) {{",
            *self.lines,
            f"return {', '.join(x.name for x in results)} : {types}",
            "}",
        ]
        path.write_text("\n".join(lines))
        command = ["ascend-run", str(path), "--compare", "--soc", soc]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{' '.join(command)}\n{done.stdout}{done.stderr[:1000]}"


def negate(p, x):
    return p.add(f"arith.negf {x}", x.shape)


def residual(p, x):
    other = p.random.choice([old for old in p.history if old.shape == x.shape])
    return p.add(f"arith.mulf {other.name}, {x}", x.shape)


def matmul(p, x):
    if len(x.shape) != 2:
        return softmax(p, x)
    w = p.argument([x.shape[1], p.draw_size()])
    out = p.initial([x.shape[0], w.shape[1]])
    ins = f"{x.name}, {w.name} : {tensor(x.shape)}, {tensor(w.shape)}"
    return p.add(f"linalg.matmul ins({ins}) outs({out}) -> {tensor(out.shape)}", out.shape)


def reduce(p, x):
    dims = sorted(p.random.sample(range(len(x.shape)), p.random.randint(1, len(x.shape))))
    out = p.initial([size for dim, size in enumerate(x.shape) if dim not in dims])
    op = p.random.choice(["addf", "maximumf", "maxnumf", "minnumf", "mulf"])
    return p.add(
        f"linalg.reduce {{arith.{op}}} ins({x}) outs({out}) dimensions = {dims}", out.shape
    )


def sum_keeping_rank(p, x, axis=None):
    axis = p.random.randrange(len(x.shape)) if axis is None else axis
    shape = [1 if dim == axis else size for dim, size in enumerate(x.shape)]
    types = f"({tensor(x.shape)}) -> {tensor(shape)}"
    return p.add(f"tosa.reduce_sum {x.name} {{axis = {axis} : i32}} : {types}", shape)


def softmax(p, x):
    dim, out = p.random.randrange(len(x.shape)), p.empty(x.shape)
    return p.add(
        f"linalg.softmax dimension({dim}) ins({x}) outs({out}) -> {tensor(x.shape)}", x.shape
    )


def transpose(p, x):
    order = p.random.sample(range(len(x.shape)), len(x.shape))
    out = p.empty([x.shape[dim] for dim in order])
    return p.add(f"linalg.transpose ins({x}) outs({out}) permutation = {order}", out.shape)


def broadcast(p, x):
    dim = p.random.randint(0, len(x.shape))
    out = p.empty([*x.shape[:dim], p.draw_size(), *x.shape[dim:]])
    return p.add(f"linalg.broadcast ins({x}) outs({out}) dimensions = [{dim}]", out.shape)


def add_with_unit_dimensions(p, x):
    other = p.argument([p.random.choice([1, size]) for size in x.shape])
    types = f"({tensor(x.shape)}, {tensor(other.shape)}) -> {tensor(x.shape)}"
    return p.add(f"tosa.add {x.name}, {other.name} : {types}", x.shape)


def collapse(p, x):
    shape, groups = [math.prod(x.shape)], [list(range(len(x.shape)))]
    types = f"{tensor(x.shape)} into {tensor(shape)}"
    return p.add(f"tensor.collapse_shape {x.name} {groups} : {types}", shape)


def expand(p, x):
    ranks = math.prod(p.grid)
    outer = ranks if x.shape[0] % ranks == 0 else 1
    shape = [outer, x.shape[0] // outer, *x.shape[1:]]
    groups = [[0, 1], *([dim] for dim in range(2, len(shape)))]
    types = f"{tensor(x.shape)} into {tensor(shape)}"
    return p.add(f"tensor.expand_shape {x.name} {groups} output_shape {shape} : {types}", shape)


def concat(p, x):
    axis, other = p.random.randrange(len(x.shape)), p.argument(x.shape)
    shape = [2 * size if dim == axis else size for dim, size in enumerate(x.shape)]
    types = f"({tensor(x.shape)}, {tensor(x.shape)}) -> {tensor(shape)}"
    return p.add(f"tensor.concat dim({axis}) {x.name}, {other.name} : {types}", shape)


STEPS = [negate, residual, matmul, matmul, reduce, sum_keeping_rank, softmax, transpose, broadcast]
STEPS += [add_with_unit_dimensions, collapse, expand, concat]


def test_random_programs():
    first = int(os.environ.get("ASCEND_PROPERTY_SEED", 1))
    for seed in range(first, first + int(os.environ.get("ASCEND_PROPERTY_CASES", 60))):
        p = Program(GRIDS[seed % len(GRIDS)], seed)
        x = p.argument([p.draw_size(), p.draw_size()], annotated=1)
        for _ in range(p.random.randint(1, 4)):
            p.history.append(x)
            x = p.random.choice(STEPS if x.shape else [negate, broadcast])(p, x)
            if p.random.random() < 0.5:
                x = p.annotate(x)
                x = p.annotate(x, for_users=True) if p.random.random() < 0.4 else x
        others = p.random.sample(p.history, p.random.randint(0, 1))
        p.check(f"seed-{seed}", [x, *others], p.random.choice(["910B1", "950PR"]))


def test_every_resharding():
    splits = [[[]], [[0]], [[], [1]], [[0], [1]], [[1], [0]], [[0, 1]], [[], [1, 0]]]
    p, results = Program([2, 2]), []
    for source, target in itertools.product(splits, splits):
        x = p.annotate(p.argument([4, 8], annotated=0), source)
        results.append(p.annotate(negate(p, p.annotate(x, target, for_users=True)), target))
    p.check("resharding", results)


def test_a_sum_whose_result_takes_its_axis():
    p = Program([2, 2])
    x = p.annotate(p.argument([8, 8], annotated=0), [[0], [1]])
    zeros = p.add(f"arith.constant dense<0.0> : {tensor([8])}", [8])
    y = p.add(f"linalg.reduce {{arith.addf}} ins({x}) outs({zeros}) dimensions = [1]", [8])
    p.check("sum", [p.annotate(y, [[0, 1]])])


def test_a_returned_value_that_is_split_in_two_ways():
    p = Program([2, 4])
    x = negate(p, p.annotate(p.argument([1, 24], annotated=0), [[], [0]]))
    y = sum_keeping_rank(p, x, axis=0)
    p.check("returned", [p.annotate(y, [[], [1]]), x])


run_tests(globals())
