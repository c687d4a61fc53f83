"""Small functions on tensors, and schedules that tile them with upstream's transforms."""

import os
import subprocess
from math import prod

OP = "!transform.any_op"
PATIENCE = int(os.environ.get("PATIENCE", "60"))


def run(*command, text=None):
    try:
        return subprocess.run(
            command, input=text, capture_output=True, text=True, check=False, timeout=PATIENCE
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer in {PATIENCE} s")


class Function:
    """A function whose last op is the one to tile, and whose other ops produce its operands."""

    def __init__(self):
        self.arguments, self.lines, self.types = [], [], {}
        self.ops = []  # Each has its name as an attribute, for the schedule to find it by.
        self.loops = []  # The last op's extents.
        self.reduced = []  # Which of those loops are reductions.
        self.whole = []  # Which of them a producer needs whole.

    def name(self, shape, element):
        name = f"%v{len(self.types)}"
        self.types[name] = "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"
        return name

    def typed(self, *values):
        return ", ".join(values) + " : " + ", ".join(self.types[value] for value in values)

    def element(self, value):
        return self.types[value][7:-1].split("x")[-1]

    def argument(self, shape, element="f32"):
        self.arguments.append(self.name(shape, element))
        return self.arguments[-1]

    def empty(self, shape, element="f32"):
        name = self.name(shape, element)
        self.lines.append(f"{name} = tensor.empty() : {self.types[name]}")
        return name

    def add(self, shape, element, text):
        name = self.name(shape, element)
        self.ops.append(name[1:])
        text = text.replace("TAG", name[1:]).replace("TYPE", self.types[name])
        self.lines.append(f"{name} = {text}")
        return name

    def fill(self, shape, value="0.0"):
        empty = self.empty(shape)
        self.lines.append(f"{empty}c = arith.constant {value} : f32")
        text = f"linalg.fill {{TAG}} ins({empty}c : f32) outs({self.typed(empty)}) -> TYPE"
        return self.add(shape, "f32", text)

    def named(self, op, inputs, loops, rank, start="0.0", attributes=""):
        """A named op whose first `rank` loops are those of its result."""
        init = self.fill(loops[:rank], start)
        self.loops, self.reduced = loops, list(range(rank, len(loops)))
        operands = f"ins({self.typed(*inputs)}) outs({self.typed(init)})"
        return self.add(loops[:rank], "f32", f"linalg.{op} {{TAG{attributes}}} {operands} -> TYPE")

    def generic(self, loops, inputs, result, body, start=None):
        """Loops are letters from `a` on. `body` makes %r of %x0, %x1 and so on."""
        letters = "abcdef"[: len(loops)]
        shape = [loops[letters.index(letter)] for letter in result]
        init = self.fill(shape, start) if start else self.empty(shape)
        self.loops = loops
        self.reduced = [at for at, letter in enumerate(letters) if letter not in result]
        maps = ", ".join(
            f"affine_map<({', '.join(letters)}) -> ({', '.join(own)})>"
            for own in [own for _, own in inputs] + [result]
        )
        kinds = ", ".join('"parallel"' if own in result else '"reduction"' for own in letters)
        values = [value for value, _ in inputs]
        scalars = [f"%x{at}: {self.element(own)}" for at, own in enumerate([*values, init])]
        return self.add(
            shape,
            "f32",
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({self.typed(*values)}) outs({self.typed(init)}) attrs = {{TAG}} {{\n"
            f"  ^bb0({', '.join(scalars)}):\n    {body}\n    linalg.yield %r : f32\n  }} -> TYPE",
        )

    def __str__(self):
        arguments = ", ".join(f"{name}: {self.types[name]}" for name in self.arguments)
        result = "%" + self.ops[-1]
        body = "\n  ".join([*self.lines, f"return {self.typed(result)}"])
        return f"func.func @main({arguments}) -> {self.types[result]} {{\n  {body}\n}}\n"


def side(random):
    return random.choice([32, 48, 64, 96, 128, random.randint(17, 130)])


def product(f, m, n, k):
    operands = [f.argument([m, k], "f16"), f.argument([k, n], "f16")]
    return f.named("matmul", operands, [m, n, k], 2)


def matmul(f, random):
    return product(f, side(random), side(random), side(random))


def batch_matmul(f, random):
    b, m, n, k = random.randint(2, 4), side(random), side(random), side(random)
    operands = [f.argument([b, m, k], "f16"), f.argument([b, k, n], "f16")]
    f.named("batch_matmul", operands, [b, m, n, k], 3)


def linear(f, random):
    result = matmul(f, random)
    shape = f.loops[:2]
    body = "%s = arith.addf %x0, %x1 : f32\n    %z = arith.constant 0.0 : f32\n"
    body += "    %r = arith.maximumf %s, %z : f32"
    f.generic(shape, [(result, "ab"), (f.argument(shape[1:]), "b")], "ab", body)


def window(f, random, channels, element, fill):
    """An image, padded or not, the size of the result, and the window's attributes."""
    size, stride, pad = random.randint(4, 12), random.randint(1, 2), random.randint(0, 1)
    full = (size - 1) * stride + 3
    image = f.argument([2, full - 2 * pad, full - 2 * pad, channels], element)
    if pad:
        f.lines.append(f"%edge = arith.constant {fill} : {element}")
        image = f.add(
            [2, full, full, channels],
            element,
            f"tensor.pad {image} low[0, 1, 1, 0] high[0, 1, 1, 0] {{\n"
            "  ^bb0(%n: index, %h: index, %w: index, %c: index):\n"
            f"    tensor.yield %edge : {element}\n  }} {{TAG}} : {f.types[image]} to TYPE",
        )
    steps = f", strides = dense<{stride}> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>"
    return image, size, steps


def convolution(f, random):
    channels, filters = random.choice([16, 32]), random.choice([16, 32, 48])
    image, size, steps = window(f, random, channels, "f16", "0.0")
    operands = [image, f.argument([3, 3, channels, filters], "f16")]
    loops = [2, size, size, filters, 3, 3, channels]
    f.named("conv_2d_nhwc_hwcf", operands, loops, 4, attributes=steps)


def pooling(f, random):
    channels = random.choice([16, 24, 64])
    image, size, steps = window(f, random, channels, "f32", "0xFF800000")
    loops = [2, size, size, channels, 3, 3]
    f.named("pooling_nhwc_max", [image, f.empty([3, 3])], loops, 4, "0xFF800000", steps)


def reduction(f, random):
    shape = [side(random), side(random)]
    op, start = random.choice([("addf", "0.0"), ("addf", "1.5"), ("maximumf", "0xFF800000")])
    body = f"%r = arith.{op} %x0, %x1 : f32"
    f.generic(shape, [(f.argument(shape), "ab")], random.choice("ab"), body, start)


def elementwise(f, random):
    shape = [random.randint(2, 6), side(random), side(random)]
    first = f.generic(shape, [(f.argument(shape), "abc")], "abc", "%r = math.exp %x0 : f32")
    own = random.choice(["abc", "c", "b", "ac"])
    other = f.argument([shape["abc".index(letter)] for letter in own])
    f.generic(shape, [(first, "abc"), (other, own)], "abc", "%r = arith.mulf %x0, %x1 : f32")


def transpose(f, random):
    shape = [random.randint(2, 6), side(random), side(random)]
    order = random.choice(["acb", "bac", "cba", "bca"])
    f.generic(shape, [(f.argument(shape), "abc")], order, "%r = arith.negf %x0 : f32")


def positions(f, random):
    shape = [side(random), side(random)]
    body = """%i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %d = arith.subi %i, %j : index
    %n = arith.index_cast %d : index to i32
    %p = arith.sitofp %n : i32 to f32
    %r = arith.addf %x0, %p : f32"""
    f.generic(shape, [(f.argument(shape), "ab")], "ab", body)


def softmax(f, random):
    shape = [side(random), side(random)]
    x = f.argument(shape)
    top = f.generic(shape, [(x, "ab")], "a", "%r = arith.maximumf %x0, %x1 : f32", "0xFF800000")
    body = "%d = arith.subf %x0, %x1 : f32\n    %r = math.exp %d : f32"
    powers = f.generic(shape, [(x, "ab"), (top, "a")], "ab", body)
    total = f.generic(shape, [(powers, "ab")], "a", "%r = arith.addf %x0, %x1 : f32", "0.0")
    f.generic(shape, [(powers, "ab"), (total, "a")], "ab", "%r = arith.divf %x0, %x1 : f32")
    f.whole = [1]


def norm(f, random):
    shape = [side(random), side(random)]
    x = f.argument(shape)
    body = "%s = arith.mulf %x0, %x0 : f32\n    %r = arith.addf %s, %x1 : f32"
    squares = f.generic(shape, [(x, "ab")], "a", body, "0.0")
    body = "%s = math.rsqrt %x1 : f32\n    %r = arith.mulf %x0, %s : f32"
    f.generic(shape, [(x, "ab"), (squares, "a")], "ab", body)
    f.whole = [1]


PRODUCTS = [matmul, batch_matmul, linear, convolution]
OTHERS = [pooling, reduction, elementwise, transpose, positions, softmax, norm]


class Schedule:
    """A script of the transform dialect. `op` is the handle of the op as tiled so far."""

    def __init__(self, function):
        self.function, self.lines, self.loops = function, [], []
        self.op = self.find(function.ops[-1])

    def add(self, text, operands=1, results=1):
        names = [f"%h{len(self.lines)}_{at}" for at in range(results)]
        kind = f"({', '.join([OP] * operands)}) -> ({', '.join([OP] * results)})"
        self.lines.append(f"{', '.join(names)}{' = ' * bool(names)}transform.{text} : {kind}")
        return names

    def find(self, tag):
        return self.add(f"structured.match attributes {{{tag}}} in %root")[0]

    def tile_for(self, sizes, order=None):
        text = f"structured.tile_using_for {self.op} tile_sizes {sizes}"
        text += f" interchange = {order}" if order else ""
        self.op, *loops = self.add(text, results=1 + sum(map(bool, sizes)))
        self.loops += loops

    def tile_forall(self, sizes, key="tile_sizes"):
        self.op, loop = self.add(f"structured.tile_using_forall {self.op} {key} {sizes}", results=2)
        self.loops.append(loop)

    def fuse_producers(self):
        producers = [self.find(tag) for tag in self.function.ops[:-1]]
        for producer in reversed(producers):
            self.add(f"structured.fuse_into_containing_op {producer} into {self.loops[-1]}", 2, 2)

    def apply(self, *passes):
        steps = "\n    ".join(self.lines)
        script = f"""module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: {OP}) {{
    {steps}
    transform.yield
  }}
}}"""
        done = run("mlir-opt", "--transform-interpreter", text=str(self.function) + script)
        if done.returncode:
            return done
        # The script has done its work.
        text = done.stdout[: done.stdout.index("  module attributes")] + "}\n"
        return run("mlir-opt", *passes, text=text)


def pick_sizes(random, f, unit, loops):
    """Tile sizes for some of `loops`, and 0 for the others."""
    while True:
        sizes = [0] * len(f.loops)
        for at in loops:
            extent = f.loops[at]
            if random.random() < 0.7:
                choices = range(unit, extent, unit) if extent > 16 else range(1, extent)
                sizes[at] = random.choice(choices)
        trips = prod(
            -(-extent // size) for extent, size in zip(f.loops, sizes, strict=True) if size
        )
        if any(sizes) and trips <= 400:
            return sizes
