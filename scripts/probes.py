"""Writes the tile programs of mechanisms.py, each of which exercises one part of a chip."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

TUNED_ADD = Path(__file__).resolve().parent.parent / "examples" / "add_tuned.mlir"
ELEMENT_BYTES = {"f16": 2, "f32": 4}
BLOCK_BYTES = 32


@dataclass(frozen=True)
class Route:
    """An instruction that moves tiles between GM and a core's buffer."""

    buffer: str
    pipe: str
    element: str = "f16"
    option: str = ""

    @property
    def is_fractal(self) -> bool:
        return self.buffer == "l1" and self.option != "nd2nz"


TO_UB = Route("ub", "mte2")
FROM_UB = Route("ub", "mte3")
ND2NZ = Route("l1", "mte2", option="nd2nz")
ND2NZ_F32 = Route("l1", "mte2", "f32", "nd2nz")
TO_L1_F32 = Route("l1", "mte2", "f32")
FIXPIPE = Route("l0c", "fixpipe")
FIXPIPE_ATOMIC = Route("l0c", "fixpipe", "f32", "atomic_add")


def _memref(shape: Iterable[int], element: str, suffix: str = "") -> str:
    return f"memref<{'x'.join(map(str, shape))}x{element}{suffix and ', ' + suffix}>"


def _buffer(shape: Iterable[int], element: str, space: str) -> str:
    return _memref(shape, element, f"#ascend.mem<{space}>")


def _block(head: str, body: Iterable[str]) -> list[str]:
    return [head + " {", *("  " + line for line in body), "}"]


def _loop(index: str, trips: int, body: Iterable[str]) -> list[str]:
    return [
        f"%{index}_end = arith.constant {trips} : index",
        *_block(f"scf.for %{index} = %c0 to %{index}_end step %c1", body),
    ]


def _program(kind: str, cores: int, body: Iterable[str], arguments: Iterable[str] = ()) -> str:
    constants = [f"%c{value} = arith.constant {value} : index" for value in (0, 1)]
    part = _block(f"ascend.{kind} %core in {cores}", [*constants, *body])
    launch = _block('ascend.launch "probe"', part)
    return "\n".join(_block(f"func.func @probe({', '.join(arguments)})", [*launch, "return"]))


@dataclass(frozen=True)
class Transfers:
    """Each core moves its own `bands` by `columns` tiles of a matrix, `passes` times over.

    Every route has a matrix of its own. A core waits for its copies in groups of `batch`, and
    keeps `depth` groups, one or two, in flight.
    """

    routes: Sequence[Route]
    cores: int
    row_bytes: int
    rows: int = 1
    columns: int = 1
    bands: int = 1
    passes: int = 1
    # The bytes from one row to the next; by default the tiles fill the rows.
    pitch: int = 0
    depth: int = 1
    batch: int = 1
    # Whether all cores move the first one's tiles.
    shared: bool = False

    def __post_init__(self) -> None:
        if self.depth not in (1, 2) or self.columns % (self.depth * self.batch):
            raise ValueError(f"a band does not divide into groups of copies: {self}")

    def us_at_total_rate(self, gb_per_s: float) -> float:
        return self.us_at_core_rate(gb_per_s / self.cores)

    def us_at_core_rate(self, gb_per_s: float) -> float:
        return self.us_at_copy_time(self.rows * self.row_bytes / gb_per_s / 1000)

    def us_at_copy_time(self, us: float) -> float:
        return us * len(self.routes) * self.columns * self.bands * self.passes

    def program(self) -> str:
        slots = range(self.depth * self.batch)
        flags = [
            [f"{route.pipe} -> scalar [%c{group}]" for route in self.routes]
            for group in range(self.depth)
        ]
        step = []
        for group, of_group in enumerate(flags):
            for route, flag in zip(self.routes, of_group, strict=True):
                step.append(f"ascend.wait_flag {flag}")
                for slot in slots[group * self.batch : (group + 1) * self.batch]:
                    step += self._copy(route, slot)
                step.append(f"ascend.set_flag {flag}")
        first_row = f"(core * {0 if self.shared else self.bands} + band) * {self.rows}"
        band = [
            f"%row = affine.apply affine_map<(core, band) -> ({first_row})>(%core, %band)",
            *_loop("step", self.columns // len(slots), step),
        ]
        body = [
            *(
                f"%{route.pipe}_buffer{slot} = ascend.alloc : {self._buffer_type(route)}"
                for route in self.routes
                for slot in slots
            ),
            *(f"ascend.set_flag {flag}" for of_group in flags for flag in of_group),
            *_loop("pass", self.passes, _loop("band", self.bands, band)),
            *(f"ascend.wait_flag {flag}" for of_group in flags for flag in of_group),
        ]
        kind = "vector" if self.routes[0].buffer == "ub" else "cube"
        arguments = [f"%{r.pipe}: {_memref(self._matrix(r), r.element)}" for r in self.routes]
        return _program(kind, self.cores, body, arguments)

    @staticmethod
    def _shape(route: Route, rows: int, row_bytes: int) -> list[int]:
        """A plain copy into L1 takes fractals, so each of its rows is one strip of them."""
        size = ELEMENT_BYTES[route.element]
        if route.is_fractal:
            return [rows, row_bytes // BLOCK_BYTES, BLOCK_BYTES // size]
        return [rows, row_bytes // size]

    def _matrix(self, route: Route) -> list[int]:
        rows = (1 if self.shared else self.cores) * self.bands * self.rows
        return self._shape(route, rows, self.pitch or self.columns * self.row_bytes)

    def _buffer_type(self, route: Route) -> str:
        shape = self._shape(route, self.rows, self.row_bytes)
        if route.is_fractal:
            shape = [shape[1], shape[0] * shape[2]]
        return _buffer(shape, "f32" if route.buffer == "l0c" else route.element, route.buffer)

    def _copy(self, route: Route, slot: int) -> list[str]:
        matrix = self._matrix(route)
        tile = self._shape(route, self.rows, self.row_bytes)
        strides = [math.prod(matrix[axis + 1 :]) for axis in range(len(matrix))]
        column, window = f"%{route.pipe}_column{slot}", f"%{route.pipe}_tile{slot}"
        offsets = ", ".join(["%row", column, "0"][: len(tile)])
        start = f"(step * {self.depth * self.batch} + {slot}) * {tile[1]}"
        window_type = _memref(tile, route.element, f"strided<{strides}, offset: ?>")
        ends = [(window, window_type), (f"%{route.pipe}_buffer{slot}", self._buffer_type(route))]
        (source, source_type), (target, target_type) = ends if route.pipe == "mte2" else ends[::-1]
        op = "fixpipe" if route.pipe == "fixpipe" else "copy"
        return [
            f"{column} = affine.apply affine_map<(step) -> ({start})>(%step)",
            f"{window} = memref.subview %{route.pipe}[{offsets}] {tile} {[1] * len(tile)}"
            f" : {_memref(matrix, route.element)} to {window_type}",
            f"ascend.{op} {source} to {target} {route.option} : {source_type} to {target_type}",
        ]


def stream(
    routes: Sequence[Route], cores: int, total_bytes: int, passes: int = 1, shared: bool = False
) -> Transfers:
    """Contiguous copies of 32 KiB, double buffered, over `total_bytes` for each route."""
    tile = 32768
    columns = total_bytes // tile // (1 if shared else cores)
    return Transfers(routes, cores, tile, columns=columns, passes=passes, depth=2, shared=shared)


def empty(kind: str, blocks: int) -> str:
    return _program(kind, blocks, ["ascend.barrier all"])


def mmads(cores: int, m: int, n: int, k: int, count: int) -> str:
    """One long sum of f16 products, whose operands stay in L0."""
    a, b = _buffer([m, k], "f16", "l0a"), _buffer([k, n], "f16", "l0b")
    c = _buffer([m, n], "f32", "l0c")
    step = [
        "%is_first = arith.cmpi eq, %step, %c0 : index",
        f"ascend.mmad %a, %b into %c init(%is_first) : {a}, {b} into {c}",
    ]
    buffers = [f"%a = ascend.alloc : {a}", f"%b = ascend.alloc : {b}", f"%c = ascend.alloc : {c}"]
    return _program("cube", cores, [*buffers, *_loop("step", count, step)])


def adds(elements: int, addresses: tuple[int, int, int], count: int, waited: bool) -> str:
    """z = x + y in f32 at these addresses of UB, each time with a wait or else a barrier."""
    tile = _buffer([elements], "f32", "ub")
    buffers = [
        f"%{name} = ascend.alloc at {address} : {tile}"
        for name, address in zip("xyz", addresses, strict=True)
    ]
    wait = ["ascend.set_flag vec -> scalar [%c0]", "ascend.wait_flag vec -> scalar [%c0]"]
    step = [f"ascend.vadd %x, %y into %z : {tile}", *(wait if waited else ["ascend.barrier vec"])]
    return _program("vector", 1, [*buffers, *_loop("step", count, step)])


def _replace(text: str, old: str, new: str) -> str:
    if old not in text:
        raise ValueError(f"{TUNED_ADD} no longer contains '{old}'")
    return text.replace(old, new)


def add_steps(tile: int) -> dict[str, str]:
    """The tuned Add of the examples, and the steps that lead to it."""
    lines = TUNED_ADD.read_text(encoding="utf-8").splitlines()
    code = "\n".join(line for line in lines if line and not line.lstrip().startswith("//"))
    bypassing = _replace(code, "16384", str(tile))
    double = _replace(bypassing, " bypass_l2", "")
    large = _replace(_replace(double, "memref<2x", "memref<1x"), "constant 2 :", "constant 1 :")
    small = _replace(large, str(tile), "4096")
    return {
        "one core, tiles of 4096": _replace(small, "in all", "in 1"),
        "all cores, tiles of 4096": small,
        f"tiles of {tile}": large,
        "double buffered": double,
        "loads bypass L2": bypassing,
    }
