"""Lists the instructions that the vendor's library issues for an mmadL1 on a 910B.

The routine's bitcode, from the ascendnpu-ir wheel, is compiled for the host, with each intrinsic
replaced by a call back into Python. It needs llvm-extract and clang.
"""

import ctypes
import functools
import importlib.util
import itertools
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PIPES = {2: "cube", 3: "mte1", 4: "mte2"}
# The vendor's names of the operands' type and the accumulator's, and the elements in 32 bytes.
TYPES = {
    "f16": ("half", "float", 16),
    "bf16": ("bfloat16_t", "float", 16),
    "f32": ("float", "float", 8),
    "i8": ("int8_t", "int32_t", 32),
}
OPERANDS = 6
Hook = ctypes.CFUNCTYPE(None, ctypes.c_int64, *[ctypes.c_uint64] * OPERANDS)


def ceil_div(a, b):
    return -(-a // b)


@dataclass(frozen=True)
class Product:
    """`tile` is the (m, k, n) of the buffers, of which `k` and `n` are in use."""

    dtype: str
    tile: tuple[int, int, int]
    k: int
    n: int
    a_transpose: bool
    b_transpose: bool
    hf32: bool

    @property
    def c0(self):
        return TYPES[self.dtype][2]

    @property
    def shapes(self):
        """Of A, B and C, in fractals."""
        m, k, n = self.tile
        a, b = (k, m) if self.a_transpose else (m, k), (n, k) if self.b_transpose else (k, n)
        return [
            (ceil_div(columns, width), ceil_div(rows, 16), 16, width)
            for (rows, columns), width in ((a, self.c0), (b, self.c0), ((m, n), 16))
        ]

    @property
    def routine(self):
        name = "_mlir_ciface_mma_tile_{}_to_{}".format(*TYPES[self.dtype])
        return name + "_ta" * self.a_transpose + "_tb" * self.b_transpose + "_hf32" * self.hf32


def stub(number, declaration):
    """An intrinsic's name, and a definition that passes its operands to the hook."""
    result, name, rest = re.match(r"declare (\w+) @npu\.([\w.]+)\((.*)", declaration).groups()
    types = re.findall(r"(?:^|, )(ptr|i\d+)\b", rest)
    assert len(types) <= OPERANDS, declaration
    parameters = ", ".join(f"{kind} %x{i}" for i, kind in enumerate(types))
    lines = [f"define internal {result} @npu.{name}({parameters}) {{"]
    for i, kind in enumerate(types):
        cast = {"ptr": "ptrtoint", "i64": "bitcast"}.get(kind, "zext")
        lines.append(f"%w{i} = {cast} {kind} %x{i} to i64")
    words = ", ".join(f"i64 %w{i}" if i < len(types) else "i64 0" for i in range(OPERANDS))
    lines += ["%hook = load ptr, ptr @hook", f"call void %hook(i64 {number}, {words})"]
    lines += ["ret void" if result == "void" else f"ret {result} 0", "}"]
    return name, "\n".join(lines)


@functools.cache
def build(routine):
    """The routine as a library for the host, and the names of its intrinsics."""
    wheel = Path(importlib.util.find_spec("ascendnpuir").origin).parent
    command = ["llvm-extract", "-S", "-o", "-", "--recursive", f"--func={routine}"]
    text = subprocess.check_output([*command, wheel / "lib/meta_op.aic.c220.bc"], text=True)
    names, lines = [], ["@hook = global ptr null"]
    for line in re.sub(r" addrspace\(\d+\)", "", text).replace("@llvm.hivm.", "@npu.").split("\n"):
        if line.startswith("attributes "):
            line = line.partition("{")[0] + "{ nounwind }"
        elif line.startswith("declare ") and "@npu." in line:
            name, line = stub(len(names), line)
            names.append(name)
        if not line.startswith(("target ", "source_filename")):
            lines.append(line)
    with tempfile.TemporaryDirectory() as folder:
        source, shared = Path(folder, "routine.ll"), Path(folder, f"{routine}.so")
        source.write_text("\n".join(lines))
        subprocess.run(["clang", "-w", "-fPIC", "-shared", source, "-o", shared], check=True)
        return ctypes.CDLL(str(shared)), names


def list_instructions(product, init, sync):
    library, names = build(product.routine)
    log = []
    hook = Hook(lambda number, *operands: log.append((names[number], operands)))
    ctypes.c_void_p.in_dll(library, "hook").value = ctypes.cast(hook, ctypes.c_void_p).value
    a, b, c = (
        (ctypes.c_int64 * 11)(0, 0, 0, across, down, 16, c0, down * 16 * c0, 16 * c0, c0, 1)
        for across, down, _, c0 in product.shapes
    )
    sizes = map(ctypes.c_int64, (init, product.tile[0], product.k, product.n))
    unit_flag = 0
    library[product.routine](a, b, *sizes, c, *map(ctypes.c_int64, (*sync, unit_flag)))
    return log


def bits(word, low, width):
    return word >> low & (1 << width) - 1


def find_depth(product, side, loads):
    """How much of K the loads of one operand bring in one step."""
    name, (_, _, word, last, *_) = loads[0]
    columns = max(product.n, 32) if product.dtype == "i8" else product.n
    if "3DV2" in name:
        k_is_across = not product.a_transpose if side == "A" else product.b_transpose
        return bits(word, 0 if k_is_across else 16, 16)
    if "TRANSPOSE" in name:
        # One square of 32 x 32 each. Those of A carry the number of squares along K.
        return 32 * (last + 1) if side == "A" else 32 * len(loads) // ceil_div(columns, 32)
    if side == "A":
        return product.c0 * bits(word, 16, 8)
    bands = ceil_div(min(columns, product.tile[2]), 16)
    return product.c0 * sum(bits(operands[2], 16, 8) for _, operands in loads) // bands


def trace(product, init, sync):
    """The events of one call, in order of issue. `sync` is the op's `sync_related_args`.

    ("set" or "wait", from, to, id)
    ("barrier", pipe)
    ("l0a" or "l0b", address, k), for all the loads of one operand in one step
    ("mmad", m, k, n, init, address in L0A, address in L0B)
    """
    events = []
    for side, group in itertools.groupby(
        list_instructions(product, init, sync),
        lambda each: re.match(r"(?:LOAD\.L1\.TO\.L0([AB]))?", each[0])[1],
    ):
        if side:
            loads = list(group)
            events.append((f"l0{side.lower()}", loads[0][1][0], find_depth(product, side, loads)))
            continue
        for name, x in group:
            if name.startswith(("SET.FLAG.", "WAIT.FLAG.")):
                events.append((name.split(".")[0].lower(), PIPES[x[0]], PIPES[x[1]], x[2]))
            elif name == "BARRIER":
                events.append(("barrier", PIPES[x[0]]))
            elif name.startswith("MAD."):
                sizes = (bits(x[3], low, 12) for low in (0, 12, 24))
                events.append(("mmad", *sizes, x[3] >> 62 != 0, x[1], x[2]))
            else:
                assert name.startswith(("GET.CTRL", "SET.CTRL", "SET.FMATRIX")), name
    return events
