"""Seeded random models of every kind of kernel, and their called, looped and unrolled forms."""

import math
import random
import re
from dataclasses import dataclass, replace

CHIPS = ["910B1", "910B4", "950PR"]
WIDTHS = {"i8": 1, "f16": 2, "bf16": 2, "f32": 4, "i32": 4}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return f"tensor<{'x'.join(map(str, [*self.shape, self.element]))}>"

    @property
    def bytes(self):
        return math.prod(self.shape) * WIDTHS[self.element]


def listed(tensors):
    return f"{', '.join(t.name for t in tensors)} : {', '.join(t.type for t in tensors)}"


class Body:
    """The ops of a model. Its first argument is the activation, and the others are weights."""

    def __init__(self, element):
        self.element = element
        self.arguments = []
        self.lines = []
        self.result = None
        # Bytes of the arguments that the result need not depend on.
        self.unread = 0

    def argument(self, *shape, element=None):
        self.arguments.append(Tensor(f"%a{len(self.arguments)}", shape, element or self.element))
        return self.arguments[-1]

    def add(self, text, shape, element=None):
        """Appends an op, in whose text `$` stands for the type of its result."""
        self.result = Tensor(f"%v{len(self.lines)}", tuple(shape), element or self.element)
        self.lines.append(f"{self.result.name} = {text.replace('$', self.result.type)}")
        return self.result

    def into(self, op, inputs, shape, rest="-> $", element=None, start="tensor.empty()"):
        out = self.add(f"{start} : $", shape, element)
        return self.add(f"{op} ins({listed(inputs)}) outs({listed([out])}) {rest}", shape, element)

    def summed(self, op, inputs, shape, rest="-> $", element=None):
        zero = "0" if element == "i32" else "0.0"
        return self.into(op, inputs, shape, rest, element, f"arith.constant dense<{zero}>")

    def apply(self, op, *inputs):
        names = ", ".join(t.name for t in inputs)
        return self.add(f"{op} {names} : $", inputs[0].shape, inputs[0].element)

    def padded(self, image):
        """Adds a pixel on each side of an NHWC image."""
        n, h, w, c = image.shape
        zero = f"%v{len(self.lines)}"
        self.lines.append(f"{zero} = arith.constant 0.0 : {self.element}")
        return self.add(
            f"tensor.pad {image.name} low[0, 1, 1, 0] high[0, 1, 1, 0] {{\n"
            "  ^bb0(%n: index, %h: index, %w: index, %c: index):\n"
            f"    tensor.yield {zero} : {self.element}\n  }} : {image.type} to $",
            (n, h + 2, w + 2, c),
        )


# Where n equals k, each of these but the reduction gives a result of its first argument's type.


def matmul(body, m, n, k):
    return body.summed("linalg.matmul", [body.argument(m, k), body.argument(k, n)], (m, n))


def matmul_with_epilogue(body, m, n, k):
    body.apply("math.tanh", body.apply("arith.addf", matmul(body, m, n, k), body.argument(m, n)))


def integer_matmul(body, m, n, k):
    body.element = "i8"
    inputs = [body.argument(m, k), body.argument(k, n)]
    sums = body.summed("linalg.matmul", inputs, (m, n), element="i32")
    body.add(f"arith.trunci {listed([sums])} to $", (m, n))


def elementwise(body, m, n, k):
    x, y = body.argument(m, k), body.argument(m, k)
    body.apply("arith.mulf", body.apply("math.exp", x), y)


def reduction(body, m, n, k):
    axis = n % 3 % 2
    rest = f"dimensions = [{axis}]"
    body.summed("linalg.reduce { arith.addf }", [body.argument(m, k)], [(k, m)[axis]], rest)


def softmax(body, m, n, k):
    body.into("linalg.softmax dimension(1)", [body.argument(m, k)], (m, k))


def transpose(body, m, n, k):
    x = body.apply("math.exp", body.argument(n, k))
    body.into("linalg.transpose", [x], (k, n), "permutation = [1, 0]")


def gather(body, m, n, k):
    table, rows = body.argument(k, m), body.argument(n, element="i32")
    body.unread = table.bytes - table.bytes // k
    generic = (
        "linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],"
        ' iterator_types = ["parallel", "parallel"]}'
    )
    region = (
        f"{{\n  ^bb0(%row: i32, %out: {body.element}):\n"
        "    %i = arith.index_cast %row : i32 to index\n    %j = linalg.index 1 : index\n"
        f"    %found = tensor.extract {table.name}[%i, %j] : {table.type}\n"
        f"    linalg.yield %found : {body.element}\n  }} -> $"
    )
    body.into(generic, [rows], (n, m), region)


def convolution(body, m, n, k):
    rows, filters, channels = (math.ceil(size / 8) for size in (min(m, 1024), n, k))
    image = body.padded(body.argument(1, rows, 32, channels))
    inputs = [image, body.argument(3, 3, channels, filters)]
    body.summed("linalg.conv_2d_nhwc_hwcf", inputs, (1, rows, 32, filters))


def pooling(body, m, n, k):
    shape = (1, math.ceil(m / 8), 32, math.ceil(k / 8))
    inputs = [body.padded(body.argument(*shape)), body.add("tensor.empty() : $", (3, 3))]
    body.summed("linalg.pooling_nhwc_max", inputs, shape)


def attention(body, m, n, k):
    heads, size = math.ceil(k / 256), 64
    queries, keys = body.argument(heads, m, size), body.argument(heads, size, n)
    scores = body.summed("linalg.batch_matmul", [queries, keys], (heads, m, n))
    shares = body.into("linalg.softmax dimension(2)", [scores], scores.shape)
    body.summed("linalg.batch_matmul", [shares, body.argument(heads, n, size)], queries.shape)


def all_reduce(body, m, n, k):
    x = body.apply("math.exp", body.argument(m, k))
    body.apply("math.tanh", body.add(f"ascend.all_reduce add {x.name} ranks 4 : $ -> $", x.shape))


KINDS = [
    matmul,
    matmul_with_epilogue,
    integer_matmul,
    elementwise,
    reduction,
    softmax,
    transpose,
    gather,
    convolution,
    pooling,
    attention,
    all_reduce,
]


@dataclass(frozen=True)
class Model:
    seed: int
    kind: object
    soc: str
    element: str
    sizes: tuple

    @staticmethod
    def draw(seed):
        """Consecutive seeds go through the kinds, and then through the chips for each kind."""
        draws = random.Random(seed)
        turn, kind = divmod(seed, len(KINDS))
        sizes = tuple(round(2 ** draws.uniform(draws.choice([0, 7, 9]), 12)) for _ in "mnk")
        element = draws.choice(["f16", "f16", "bf16", "f32"])
        return Model(seed, KINDS[kind], CHIPS[(turn + kind) % len(CHIPS)], element, sizes)

    def aligned(self):
        """With sizes whose halves still fill whole fractals and whole requests to GM."""
        return replace(self, sizes=tuple(-(-size // 512) * 512 for size in self.sizes))

    def halved(self, axis):
        return replace(self, sizes=tuple(s >> (i == axis) for i, s in enumerate(self.sizes)))

    def square(self):
        m, _, k = self.sizes
        return replace(self, sizes=(m, k, k))

    def build(self):
        body = Body(self.element)
        self.kind(body, *self.sizes)
        return body


def define(body, lines, result, name="@NAME", mark=" {ascend.weight}"):
    first, *weights = (f"{t.name}: {t.type}" for t in body.arguments)
    arguments = ", ".join([first, *(weight + mark for weight in weights)])
    text = "\n  ".join([*lines, f"return {result} : {body.result.type}"])
    return f"func.func {name}({arguments}) -> {body.result.type} {{\n  {text}\n}}\n"


def inlined(body):
    return define(body, body.lines, body.result.name)


def called(body):
    names, types = listed(body.arguments).split(" : ")
    call = f"%y = call @NAME_callee({names}) : ({types}) -> {body.result.type}"
    callee = define(body, body.lines, body.result.name, "private @NAME_callee", mark="")
    return define(body, [call], "%y") + callee


def repeat(body, trip, activation):
    """The ops with names of their own, applied to `activation`; and the name of their result."""
    lines = [
        re.sub(r"%v(?=\d)", f"%t{trip}_", line).replace("%a0", activation)
        for line in [*body.lines, body.result.name]
    ]
    return lines[:-1], lines[-1]


def unrolled(body, trips):
    lines, result = [], "%a0"
    for trip in range(trips):
        more, result = repeat(body, trip, result)
        lines += more
    return define(body, lines, result)


def looped(body, trips):
    lines, result = repeat(body, 0, "%carried")
    loop = [
        *(f"%c{number} = arith.constant {number} : index" for number in (0, 1, trips)),
        f"%y = scf.for %trip = %c0 to %c{trips} step %c1 iter_args(%carried = %a0)"
        f" -> {body.result.type} {{",
        *lines,
        f"scf.yield {result} : {body.result.type}",
        "}",
    ]
    return define(body, loop, "%y")
