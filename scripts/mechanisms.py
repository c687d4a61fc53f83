"""Prints published microbenchmarks as tile programs with their times, one JSON object a line.

Each isolates one mechanism, so that `./dev fit` can pin a parameter of the chip. The figures
belong to these projects, and those of the first three are model-transcribed:

  op_opt                   JINX0004/op_opt, math_formula/standalone_optimizer/bench910
  ascend-kernel-lab        Kirrito-k423/ascend-kernel-lab, reports at 34fec44, 468a2a1, d266308
  micro-benchmark-lab-web  Kirrito-k423/micro-benchmark-lab-web, reports at bf01ebc, 3c06956,
                           48fbcfe, 6fed873, f4944b6
  asc-devkit               Huawei's asc-devkit at 82b89a1, bank_conflict_ub, add_high_performance
  akg                      AKG at 6ec75bd; its chip is inferred
  msprof-analyze           the shortest kernels of a profile in Ascend/msprof-analyze at 8399c1cd,
                           whose chip is taken to be a 910B1
  vtriton                  shane-kshongmo/vTriton at c54407b; its kernel is imported, if given

The programs are reconstructions. A rate becomes the time for the program's bytes, and a range
becomes its middle. Tile sizes and trip counts that a note does not give are our own choice.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import probes
from probes import (
    FIXPIPE,
    FIXPIPE_ATOMIC,
    FROM_UB,
    ND2NZ,
    ND2NZ_F32,
    TO_L1_F32,
    TO_UB,
    Transfers,
    stream,
)

KIB = 1 << 10
MIB = 1 << 20
REPEATS = 64
# With normal pages the 950DT's memory gives this much. Frameworks ask for huge ones.
NORMAL_PAGES = "ascend.figures = {memory.peak_gb_per_s = 2050, memory.efficiency = 1}"
DIRECTIONS = {"read": TO_UB, "write": FROM_UB}


@dataclass(frozen=True)
class Figure:
    note: str
    program: str
    us: float
    with_launch: bool = False
    cold: bool = False


def total_rate(note: str, probe: Transfers, gb_per_s: float, cold: bool = False) -> Figure:
    us = probe.us_at_total_rate(gb_per_s)
    return Figure(f"{note}: {gb_per_s:g} GB/s", probe.program(), us, cold=cold)


def core_rate(note: str, probe: Transfers, gb_per_s: float, cold: bool = False) -> Figure:
    us = probe.us_at_core_rate(gb_per_s)
    return Figure(f"{note}: {gb_per_s:g} GB/s a core", probe.program(), us, cold=cold)


def copy_time(note: str, probe: Transfers, us: float, cold: bool = False) -> Figure:
    total = probe.us_at_copy_time(us)
    return Figure(f"{note}: {us:.3g} us a copy", probe.program(), total, cold=cold)


def cube_rates() -> Iterator[Figure]:
    yield Figure("launch, 20 Cube cores", probes.empty("cube", 20), 2.68, with_launch=True)

    m, n, k, count = 128, 256, 128, 256
    us = 2 * m * n * k * count / 14.72e6
    yield Figure("Mmad, f16: 14.72 TFLOPS a core", probes.mmads(20, m, n, k, count), us)

    loads = Transfers([ND2NZ], 20, 512, rows=256, columns=8, passes=8, depth=2)
    yield total_rate("GM to L1, from L2", loads, 3635)
    small = replace(loads, rows=64, depth=1)
    yield copy_time("GM to L1, 32 KiB, waited", small, 0.11 + 20 * 32 * KIB / 3635e3)
    large = replace(loads, bands=14, passes=1)
    yield total_rate("GM to L1, 280 MiB from memory", large, 1060, cold=True)


def fixpipe_rates() -> Iterator[Figure]:
    # Published as a rate and a cost for each copy, which two sizes tell apart.
    for rows in (32, 128):
        stores = Transfers([FIXPIPE], 20, 512, rows=rows, columns=8, passes=8)
        us = 0.17 + 20 * rows * 512 / 5300e3
        yield copy_time(f"Fixpipe, f16, {rows} x 256 to L2, waited", stores, us)

    steady = Transfers([FIXPIPE_ATOMIC], 20, 512, rows=128, columns=8, passes=8, depth=2)
    yield core_rate("Fixpipe, atomic, steady", steady, 91)


def row_lengths() -> Iterator[Figure]:
    # The tiles are taken to be windows of a wider matrix.
    loads = partial(Transfers, [ND2NZ], columns=8, passes=8)
    for rows, width, us in ((128, 512, 0.823), (256, 256, 0.779), (512, 128, 1.114)):
        yield copy_time(f"row length, {rows} x {width}, waited", loads(20, 2 * width, rows), us)
    yield total_rate("row length, 128 B", loads(20, 128, 256, depth=2), 1120)
    yield total_rate("row length, 512 B", loads(20, 512, 64, depth=2), 3320)
    yield copy_time("row length, 4096 rows of 32 B, one core", loads(1, 32, 4096), 33.6)


def pitches() -> Iterator[Figure]:
    # 315 MiB of f32, taken to be 126 KiB from each of 2560 rows.
    for name, route, times in (
        ("ND to NZ", ND2NZ_F32, {129: 259, 128: 297}),
        ("plain", TO_L1_F32, {129: 233, 128: 299}),
    ):
        for pitch, us in times.items():
            loads = Transfers([route], 20, KIB, rows=128, columns=126, pitch=pitch * KIB, depth=2)
            note = f"pitch of {pitch} KiB, {name}, 20 cores"
            yield Figure(note, loads.program(), us, with_launch=True, cold=True)


def a3_copies() -> Iterator[Figure]:
    sizes = (32, 512, KIB, 4 * KIB, 8 * KIB, 14 * KIB, 32 * KIB)
    latencies = {
        "read": (0.127, 0.130, 0.134, 0.152, 0.161, 0.191, 0.282),
        "write": (0.151, 0.155, 0.156, 0.174, 0.184, 0.206, 0.294),
    }
    for name, route in DIRECTIONS.items():
        for size, us in zip(sizes, latencies[name], strict=True):
            copies = Transfers([route], 1, size, passes=REPEATS)
            yield copy_time(f"{name} {size} B, one core, waited", copies, us)

    for name, gb_per_s in (("read", 230), ("write", 200)):
        route = DIRECTIONS[name]
        yield core_rate(f"{name} a small set, one core", stream([route], 1, MIB, 8), gb_per_s)

    for name, dense, gapped in (("read", 0.173, 0.440), ("write", 0.189, 0.539)):
        blocks = partial(Transfers, [DIRECTIONS[name]], 48, rows=16, passes=REPEATS)
        for size, gap, us in ((480, 0, dense), (480, 32, gapped), (512, 512, dense)):
            note = f"{name} 16 blocks of {size} B, gaps of {gap} B, 48 cores"
            yield copy_time(note, blocks(size, pitch=size + gap), us)

    # One core takes 0.146 us for this copy, which is nearest to a read of 4 KiB.
    copies = Transfers([TO_UB], 48, 4 * KIB, passes=REPEATS)
    yield copy_time("read on 48 cores, waited; 4 KiB assumed", copies, 0.181)


def a5_rates() -> Iterator[Figure]:
    for name, rates in (
        ("read", {1: 162, 2: 162, 4: 80, 64: 5150 / 64}),
        ("write", {1: 204, 4: 95, 64: 78}),
    ):
        for cores, gb_per_s in rates.items():
            copies = stream([DIRECTIONS[name]], cores, cores * MIB // 2, 8)
            yield core_rate(f"{name} in L2, {cores} of 64 cores", copies, round(gb_per_s, 1))
    both = [TO_UB, FROM_UB]
    yield total_rate("read and write in L2", stream(both, 64, 16 * MIB, 8), 9100)

    for name, route, gb_per_s in (("read", TO_UB, 3730), ("write", FROM_UB, 3590)):
        copies = stream([route], 64, 2048 * MIB)
        yield total_rate(f"memory, huge pages, {name}", copies, gb_per_s, cold=True)
    copies = Transfers([TO_UB], 64, 4 * KIB, columns=4096)
    yield total_rate("memory, read 4 KiB, waited", copies, 880, cold=True)


def a5_working_sets() -> Iterator[Figure]:
    rates = {64: 5170, 96: 4800, 128: 4600, 160: 3760, 192: 3200, 256: 2760, 512: 2240, 1024: 2100}
    for mib, gb_per_s in rates.items():
        reads = stream([TO_UB], 64, mib * MIB, passes=8 if mib <= 256 else 4)
        figure = total_rate(f"working set of {mib} MiB, normal pages", reads, gb_per_s)
        yield replace(figure, program=f"module attributes {{{NORMAL_PAGES}}} {{{figure.program}}}")
    reads = stream([TO_UB], 64, 4 * MIB, shared=True)
    yield total_rate("all cores read the same 4 MiB", reads, 5200)


def a5_latencies() -> Iterator[Figure]:
    for size, us in ((32, 0.165), (64 * KIB, 0.565)):
        copies = Transfers([TO_UB], 1, size, passes=REPEATS)
        yield copy_time(f"read {size} B, one core, waited", copies, us)
    copies = Transfers([FROM_UB], 1, 32, passes=REPEATS)
    yield copy_time("write 32 B, one core, waited", copies, 0.3)

    for elements, us in ((32, 0.056), (2048, 0.084), (8192, 0.207), (16384, 0.372)):
        program = probes.adds(elements, (0, 4 * elements, 8 * elements), REPEATS, waited=True)
        yield Figure(f"Add of {elements} f32, waited: {us} us", program, us * REPEATS)


def bank_conflicts() -> Iterator[Figure]:
    # The ticks give only ratios. They are scaled so that an Add without conflicts takes a cycle
    # for each repeat and 23 more, as pto-isa measures for an instruction with one source.
    elements, clock_mhz, free_ticks = 4096, 1850, 2390
    free_us = (elements // 64 + 23) / clock_mhz
    for name, addresses, ticks in (
        ("none", (0, 0x4100, 0x10000), free_ticks),
        ("read-read", (0, 0x4000, 0x10000), 4167),
        ("read-write", (0, 0x4100, 0x8200), 3751),
    ):
        note = f"bank conflict, {name}: {ticks} ticks; scale, size and addresses assumed"
        program = probes.adds(elements, addresses, REPEATS, waited=False)
        yield Figure(note, program, REPEATS * free_us * ticks / free_ticks)


def add_steps(tile: int, times: tuple[float, ...]) -> Iterator[Figure]:
    for (name, program), us in zip(probes.add_steps(tile).items(), times, strict=True):
        yield Figure(f"Add of 8192 x 8192, {name}", program, us, with_launch=True, cold=True)


def b4_launches_and_rates() -> Iterator[Figure]:
    for blocks, us in ((8, 2.21), (32, 2.92), (40, 3.44), (128, 6.70)):
        note = f"launch, {blocks} Vector blocks; an empty kernel assumed"
        yield Figure(note, probes.empty("vector", blocks), us, with_launch=True)
    yield total_rate("memory; reads assumed", stream([TO_UB], 40, 320 * MIB), 776.5, cold=True)


def vector_launches() -> Iterator[Figure]:
    for cores, us in ((1, 0.92), (2, 1.36), (12, 1.58), (48, 3.6)):
        note = f"launch, {cores} Vector cores; an empty kernel assumed"
        yield Figure(note, probes.empty("vector", cores), us, with_launch=True)


def seeded_kernel(dump: Path | None, translate: Path) -> Iterator[Figure]:
    for grid, us in ((4096, 3289.4), (2048, 1660.3)) if dump else ():
        options = [f"--grid={grid}", f"--args=arg7:{2048 * grid},arg8:65536", "--soc=910B3"]
        command = [str(translate), "--import-hivm", str(dump), *options]
        program = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        yield Figure(f"a chain of vector ops, {grid} blocks", program, us, with_launch=True)


def rows(dump: Path | None, translate: Path) -> Iterator[dict[str, object]]:
    for soc, source, groups in (
        ("910B3", "op_opt", [cube_rates(), fixpipe_rates(), row_lengths(), pitches()]),
        ("910_9382", "ascend-kernel-lab", [a3_copies()]),
        ("950DT_9582", "micro-benchmark-lab-web", [a5_rates(), a5_working_sets(), a5_latencies()]),
        ("910B1", "asc-devkit", [bank_conflicts(), add_steps(16384, (6910, 307, 269, 264, 188))]),
        ("950PR_9589", "asc-devkit", [add_steps(21760, (8924, 310, 252, 248, 182))]),
        ("910B4", "akg", [b4_launches_and_rates()]),
        ("910B1", "msprof-analyze", [vector_launches()]),
        ("910B3", "vtriton", [seeded_kernel(dump, translate)]),
    ):
        for figure in (figure for group in groups for figure in group):
            yield {
                "soc": soc,
                "source": source,
                "note": figure.note,
                "measured_us": round(figure.us, 4),
                "always_fit": True,
                **({} if figure.with_launch else {"with_launch": False}),
                **({"l2": "cold"} if figure.cold else {}),
                "program": figure.program,
            }


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--seeded", type=Path, help="the HIVM dump of vTriton's seeded kernel")
    parser.add_argument("--translate", type=Path, default="ascend-translate")
    args = parser.parse_args()
    for row in rows(args.seeded, args.translate):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
