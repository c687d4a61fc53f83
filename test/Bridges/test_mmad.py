"""Compares the import of mmadL1 with the vendor's library. ./dev test-bridges runs this."""

import itertools
import operator
import os
import random
import re
import subprocess
import sys

import pytest
from op_library import TYPES, Product, ceil_div, trace

if sys.version_info >= (3, 12):
    pytest.skip("ascendnpu-ir is installed with triton-ascend", allow_module_level=True)

FIRST_SEED = int(os.environ.get("ASCEND_PROPERTY_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("ASCEND_PROPERTY_CASES", "20")))
CALLS = 3
# The place among `sync_related_args` of the number of earlier calls.
COUNTER = 4
BINARY = {
    "andi": operator.and_,
    "eq": operator.eq,
    "ne": operator.ne,
    "slt": operator.lt,
}


def write_hivm(product, sync):
    """A loop of calls, of which the first starts the sum. None in `sync` is the loop's counter."""
    sum_type = "i32" if product.dtype == "i8" else "f32"
    a, b, c = (
        f"memref<{'x'.join(map(str, shape))}x{element}, #hivm.address_space<{space}>>"
        for shape, element, space in zip(
            product.shapes,
            (product.dtype, product.dtype, sum_type),
            ("cbuf", "cbuf", "cc"),
            strict=True,
        )
    )
    flags = {
        "a_transpose": product.a_transpose,
        "b_transpose": product.b_transpose,
        "enable_HF32": product.hf32,
    }
    attributes = "".join(f"{name}, " for name, is_set in flags.items() if is_set)
    ids = "".join(", %call" if each is None else f", %id{each + 1}" for each in sync)
    constants = "\n".join(f"%id{each + 1} = arith.constant {each} : i64" for each in range(-1, 8))
    return f"""
    func.func @product(%x: i32, %y: i32, %z: i32)
        attributes {{hacc.entry, hivm.func_core_type = #hivm.func_core_type<AIC>}} {{
      {constants}
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %calls = arith.constant {CALLS} : i64
      %middle = arith.constant 262144 : i64
      %m = arith.constant {product.tile[0]} : index
      %k = arith.constant {product.k} : index
      %n = arith.constant {product.n} : index
      %a = "hivm.hir.pointer_cast"(%zero) : (i64) -> {a}
      %b = "hivm.hir.pointer_cast"(%middle) : (i64) -> {b}
      %c = "hivm.hir.pointer_cast"(%zero) : (i64) -> {c}
      scf.for %call = %zero to %calls step %one : i64 {{
        %init = arith.cmpi eq, %call, %zero : i64
        "hivm.hir.mmadL1"(%a, %b, %init, %m, %k, %n, %c{ids})
          <{{{attributes}operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, {len(sync)}, 0, 0>}}>
          : ({a}, {b}, i1, index, index, index, {c}{", i64" * len(sync)}) -> ()
      }}
      return
    }}"""


class Interpreter:
    """Runs the text of the imported program, for the events that `op_library.trace` gives."""

    def __init__(self, text):
        self.maps = dict(re.findall(r"(#map\d*) = affine_map<.* -> \((.*)\)>", text))
        self.values, self.events = {}, []
        self.run(re.search(r"(?s)func\.func [^\n]*\n(.*)\n +return", text)[1].splitlines())

    def read(self, text):
        words = re.findall(r"%[\w-]+|-?\d+", text)
        return [self.values[each] if each[0] == "%" else int(each) for each in words]

    def run(self, lines):
        at, condition = 0, None
        while at < len(lines):
            line, deeper = lines[at].strip(), re.match(" *", lines[at])[0] + " "
            body = list(itertools.takewhile(re.compile(deeper).match, lines[at + 1 :]))
            at += 1 + len(body)
            if loop := re.match(r"scf\.for (\S+) = (\S+ to \S+ step \S+)", line):
                for index in range(*self.read(loop[2])):
                    self.values[loop[1]] = index
                    self.run(body)
            elif line.startswith(("ascend.launch", "ascend.cube")):
                self.run(body)
            elif line.startswith("scf.if"):
                [condition] = self.read(line)
                self.run(body if condition else [])
            elif line == "} else {":
                self.run([] if condition else body)
            elif line.startswith("%"):
                result, name, rest = re.match(r"(\S+) = (\S+) (.*)", line).groups()
                self.values[result] = self.compute(name, *rest.partition(" : ")[::2])
            elif line != "}":
                self.events.append(self.issue(*line.partition(" : ")[0].split(" ", 1)))

    def compute(self, name, operands, types):
        """A buffer is (space, address, rows, columns)."""
        if name == "arith.constant":
            return operands == "true" if operands in ("true", "false") else int(operands)
        if name.startswith("affine."):
            alias, symbols = operands.split("(", 1)
            source = re.sub(r"ceildiv (\d+)", r"* -1 // \1 * -1", self.maps[alias])
            source = source.replace("floordiv", "//").replace("mod", "%")
            return min(eval(f"[{source}]", {f"s{i}": x for i, x in enumerate(self.read(symbols))}))
        given = self.read(operands)
        if name == "ascend.alloc":
            rows, columns, space = re.match(r"memref<(\d+)x(\d+)x.*<(\w+)>>", types).groups()
            return space, given[0], int(rows), int(columns)
        if name == "memref.subview":
            return *given[0][:2], *given[3:5]
        if name in ("memref.cast", "arith.index_cast"):
            return given[0]
        if name == "arith.select":
            return given[1] if given[0] else given[2]
        return BINARY[operands.split(",")[0] if name == "arith.cmpi" else name[6:]](*given)

    def issue(self, name, operands):
        words = operands.split()
        if name == "ascend.barrier":
            return "barrier", operands
        if name.endswith("_flag"):
            return name[7:-5], words[0], words[2], *self.read(words[3])
        given = self.read(" ".join(re.findall(r"%[\w-]+", operands)))
        if name == "ascend.copy":
            space, address, rows, columns = given[1]
            return space, address, columns if space == "l0a" else rows
        assert name == "ascend.mmad"
        a, b, c, init = given
        assert (a[2], a[3], b[3]) == (c[2], b[2], c[3])
        return "mmad", a[2], a[3], b[3], init, a[1], b[1]


def pad(product, event):
    """Our sizes are exact, where the library's instructions take whole fractals."""
    kind, *numbers = event
    square = max(16, product.c0)
    if kind in ("l0a", "l0b"):
        is_plain = not product.a_transpose and (kind == "l0a" or product.b_transpose)
        unit = product.c0 if is_plain else square
        return kind, numbers[0], ceil_div(numbers[1], unit) * unit
    if kind == "mmad" and product.dtype == "i8":
        numbers[2] = max(numbers[2], 32)
    if kind == "mmad" and product.dtype == "f32" and product.a_transpose:
        numbers[0], numbers[2] = (ceil_div(numbers[each], 16) * 16 for each in (0, 2))
    return kind, *numbers


def draw(rng, dtype, a_transpose, b_transpose):
    """Buffers that fit in half of L1 each, and in L0C."""
    m, n = rng.choice([(128, 256), (256, 128), (512, 64), (64, 512), (64, 64), (16, 160)])
    m, n = rng.choice([m, rng.randint(1, m)]), rng.choice([n, rng.randint(1, n)])
    deepest = min(262144 // (32 // TYPES[dtype][2]) // (ceil_div(max(m, n), 32) * 32), 2048)
    k = rng.randint(1, deepest // 32 * 32)
    used_k, used_n = rng.choice([(k, n), (rng.randint(0, k), n), (k, rng.randint(1, n))])
    hf32 = dtype == "f32" and rng.random() < 0.5
    return Product(dtype, (m, k, n), used_k, used_n, a_transpose, b_transpose, hf32)


@pytest.mark.parametrize("b_transpose", [False, True])
@pytest.mark.parametrize("a_transpose", [False, True])
@pytest.mark.parametrize("dtype", TYPES)
def test_expansion_issues_what_the_library_does(dtype, a_transpose, b_transpose):
    for seed in SEEDS:
        rng = random.Random(f"{seed} {dtype} {a_transpose} {b_transpose}")
        product = draw(rng, dtype, a_transpose, b_transpose)
        sync = [rng.choice([-1, rng.randrange(8)]) for _ in range(7)]
        sync[COUNTER] = rng.choice([-1, None])
        sync = sync if rng.random() < 0.8 else []
        tiles = subprocess.check_output(
            ["ascend-translate", "--import-hivm", "--grid=1"],
            input=write_hivm(product, sync),
            text=True,
        )
        ours = [pad(product, event) for event in Interpreter(tiles).events]
        theirs = []
        for call in range(CALLS):
            given = [call if each is None else each for each in sync] or [-1] * 7
            theirs += trace(product, call == 0, given)
        if b_transpose and product.n < product.tile[2]:
            # The library may then load all of the buffer's K in each step.
            ours, theirs = (
                [x[:2] if x[0] == "l0b" else x for x in each] for each in (ours, theirs)
            )
        assert ours == theirs, f"seed {seed}: {product}, {sync}"
