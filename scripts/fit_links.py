"""Fits the latency and efficiency of a topology's links to measured collectives.

Half of the rows are held out. Every estimate comes from ascend-model.
"""

import argparse
import copy
import csv
import io
import json
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ascend_mlir._files import read_text, write_whole
from ascend_mlir._text import format_table, printable
from ascend_mlir.calibration.chip_files import check_writable, format_chip
from ascend_mlir.calibration.fit import NOISE, Vector, require_scipy
from ascend_mlir.calibration.measurements import Measurement
from ascend_mlir.calibration.model import CalibrationError, Json, Model
from ascend_mlir.calibration.parameters import Parameter
from ascend_mlir.errors import AscendError

BUILT_IN = Path(__file__).resolve().parent.parent / "topologies"
COLUMNS = ("op_name", "num_gpus", "message_size", "latency")
TYPE_BYTES = {"int8": 1, "half": 2, "float16": 2, "bfloat16": 2, "float": 4, "float32": 4}
PARAMETERS = (Parameter("latency_us", 0.01, 1000), Parameter("efficiency", 0.05, 1))
ENGINE_PARAMETERS = (Parameter("peer_us", 0.01, 100), Parameter("large_start_us", 1, 1000))
LARGE_PIECE = Parameter("large_piece_bytes", 0, 1e15)
HELD_OUT_SHARE = 0.5
LARGE_BYTES = 1 << 20
# Keeps a parameter that the rows say little about near where it was.
INERTIA = 0.02
# A step in the 0..1 range of a parameter that stands out from the rounding of times.
STEP = 0.005


@dataclass(frozen=True, eq=False)
class Transfer:
    row: Measurement
    ranks: int
    # Of one rank's input.
    size: int

    @property
    def is_held_out(self) -> bool:
        return self.row.draw() < HELD_OUT_SHARE


# The index of a level, or None for the engines, and one of its parameters.
Unknown = tuple[int | None, Parameter]


def parse_positive(cells: Mapping[str, str], key: str, whole: bool) -> float:
    try:
        value = float(cells[key])
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf or (whole and not value.is_integer()):
        kind = "a whole number" if whole else "milliseconds, as a number with a decimal point,"
        raise ValueError(f"'{key}' is '{cells[key]}', but must be {kind} above 0")
    return value


def parse_measurement(cells: Mapping[str, str], place: str) -> Transfer:
    ranks = int(parse_positive(cells, "num_gpus", whole=True))
    size = int(parse_positive(cells, "message_size", whole=True))
    element = cells.get("nccl_dtype", "half").lower()
    if element not in TYPE_BYTES:
        raise ValueError(f"'nccl_dtype' is '{element}', but must be one of {', '.join(TYPE_BYTES)}")
    if size % TYPE_BYTES[element]:
        raise ValueError(f"'message_size' is {size}, but must be the bytes of whole elements")
    op = cells["op_name"].lower()
    request = {
        "op_name": op,
        "input_shapes": [[size // TYPE_BYTES[element]]],
        "input_precision": element,
        "extra_param": {"ranks": ranks},
    }
    us = 1000 * parse_positive(cells, "latency", whole=False)
    # Without a chip, so that the same rows are held out whichever is named.
    return Transfer(Measurement(op, "", "", request, us, place=place), ranks, size)


def read_measurements(path: Path) -> list[Transfer]:
    text = read_text(path)
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    measurements = []
    try:
        for line in reader:
            cells = [cell.strip() for cell in line]
            if not any(cells):
                continue
            if not header:
                header = [cell.lower() for cell in cells]
                if any(header.count(name) != 1 for name in COLUMNS):
                    raise ValueError(f"the header must name {', '.join(COLUMNS)}, each once")
            elif len(cells) < len(header) or any(cells[len(header) :]):
                raise ValueError(f"it has {len(cells)} cells, but the header has {len(header)}")
            else:
                place = f"{path}:{reader.line_num}"
                measurements.append(
                    parse_measurement(dict(zip(header, cells, strict=False)), place)
                )
    except (ValueError, csv.Error) as error:
        raise CalibrationError(f"{path}:{reader.line_num}: {error}") from error
    return measurements


def read_topology(name: str) -> Json:
    """ascend-model has accepted it by now."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.json")}
    topology: Json = json.loads(read_text(built_in.get(name.lower(), Path(name))))
    return topology


def get_part(topology: Json, level: int | None) -> Json:
    part: Json = topology["engines"] if level is None else topology["levels"][level]
    return part


def get_parameter(topology: Json, unknown: Unknown) -> float:
    entry = get_part(topology, unknown[0])[unknown[1].key]
    return float(entry["value"] if isinstance(entry, dict) else entry)


def with_parameters(topology: Json, values: Mapping[Unknown, float]) -> Json:
    changed = copy.deepcopy(topology)
    for (level, parameter), value in values.items():
        get_part(changed, level)[parameter.key] = {"value": value, "fitted": "dev fit-links"}
    return changed


def format_topology(topology: Json) -> str:
    """With each list of algorithms on one line too."""
    return re.sub(
        r'(?<="algorithms": )\[[^\]]*\]',
        lambda found: json.dumps(json.loads(found[0])),
        format_chip(topology),
    )


@dataclass(frozen=True)
class Estimator:
    model: Model
    soc: str

    def answer(self, measurements: Sequence[Transfer], topology: str) -> list[Json]:
        links = {"topology": topology}
        rows = [measurement.row for measurement in measurements]
        results = self.model.answer(
            [
                row.request
                | {"accelerator": self.soc, "extra_param": row.request["extra_param"] | links}
                for row in rows
            ]
        )
        for row, result in zip(rows, results, strict=True):
            if "error" in result:
                reason = re.sub(r"^OP_\d+ \(.*?\): ", "", result["error"])
                raise CalibrationError(f"{row.place}: {reason}")
        return results

    def get_ratios(self, measurements: Sequence[Transfer], topology: Json) -> Vector:
        """Of each estimate to its measurement."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "topology.json")
            path.write_text(json.dumps(topology), encoding="utf-8")
            results = self.answer(measurements, str(path))
        measured = [measurement.row.measured_us for measurement in measurements]
        return np.array([result["latency"] for result in results]) / measured


def fit(
    estimator: Estimator, measurements: Sequence[Transfer], topology: Json, rounds: int
) -> dict[Unknown, float]:
    """The parameters of the levels that the measurements reach, to three digits."""
    from scipy.optimize import least_squares  # type: ignore[import-untyped]

    def get_errors(values: Mapping[Unknown, float]) -> Vector:
        return np.log(estimator.get_ratios(measurements, with_parameters(topology, values)))

    def is_reached(level: int) -> bool:
        best, worst = (
            get_errors({(level, PARAMETERS[0]): latency, (level, PARAMETERS[1]): efficiency})
            for latency, efficiency in [(0, 1), (PARAMETERS[0].high, PARAMETERS[1].low)]
        )
        return bool(np.any(best != worst))

    levels = filter(is_reached, range(len(topology["levels"])))
    unknowns: list[Unknown] = [(level, parameter) for level in levels for parameter in PARAMETERS]
    if not unknowns:
        raise CalibrationError("no row that is fitted uses a link; measure on 2 ranks or more")
    # One start for every size cannot be told from the links' latency.
    if "engines" in topology and get_parameter(topology, (None, LARGE_PIECE)):
        unknowns += [(None, parameter) for parameter in ENGINE_PARAMETERS]
    start = np.array([unknown[1].to_unit(get_parameter(topology, unknown)) for unknown in unknowns])

    def get_values(position: Vector) -> dict[Unknown, float]:
        return {
            unknown: min(unknown[1].from_unit(x), unknown[1].high)
            for unknown, x in zip(unknowns, position, strict=True)
        }

    def get_residuals(position: Vector) -> Vector:
        return np.concatenate([get_errors(get_values(position)), INERTIA * (position - start)])

    best = least_squares(
        get_residuals,
        np.clip(start, 0.01, 0.99),
        bounds=(0, 1),
        loss="soft_l1",
        f_scale=NOISE,
        x_scale=0.1,
        diff_step=STEP,
        ftol=1e-5,
        max_nfev=rounds + 1,
    )
    return {unknown: float(f"{value:.3g}") for unknown, value in get_values(best.x).items()}


def format_errors(measurements: Sequence[Transfer], before: Vector, after: Vector) -> str:
    groups: dict[str, Callable[[Transfer], bool]] = {"all": lambda _: True}
    for op in sorted({m.row.family for m in measurements}):
        groups[op] = lambda m, op=op: m.row.family == op  # type: ignore[misc]
    for ranks in sorted({m.ranks for m in measurements}):
        groups[f"{ranks} ranks"] = lambda m, ranks=ranks: m.ranks == ranks  # type: ignore[misc]

    def get_median(ratios: Vector, chosen: Sequence[int]) -> str:
        return f"{statistics.median(abs(ratios[i] - 1) for i in chosen):.1%}" if chosen else "-"

    table = [["median error", "", "fitted rows", "error", "held-out rows", "before", "error"]]
    for label, is_large in [("from 1 MiB", True), ("below 1 MiB", False)]:
        for name, belongs in groups.items():
            fitted: list[int] = []
            held_out: list[int] = []
            for index, m in enumerate(measurements):
                if belongs(m) and (m.size >= LARGE_BYTES) == is_large:
                    (held_out if m.is_held_out else fitted).append(index)
            if fitted or held_out:
                table.append([label, name, str(len(fitted)), get_median(after, fitted)])
                table[-1] += [
                    str(len(held_out)),
                    *(get_median(r, held_out) for r in (before, after)),
                ]
    return format_table(table, "<<>>>>>")


def run(args: argparse.Namespace) -> str:
    require_scipy()
    check_writable(args.output, args.files)
    measurements = [m for path in args.files for m in read_measurements(path)]
    fitted = [m for m in measurements if not m.is_held_out]
    if len(fitted) in (0, len(measurements)):
        raise CalibrationError(
            f"{len(measurements)} rows are too few to fit on some and hold out others; "
            "measure more sizes"
        )
    estimator = Estimator(Model(args.model), args.soc)
    results = estimator.answer(measurements, args.topology)
    for m, result in zip(measurements, results, strict=True):
        if "collective" not in result:
            raise CalibrationError(f"{m.row.place}: '{m.row.family}' is not a collective")
    topology = read_topology(args.topology)

    values = fit(estimator, fitted, topology, args.rounds)
    result = with_parameters(topology, values)
    write_whole(args.output, format_topology(result))
    parameters = [["level", "parameter", "before", "fitted"]]
    for unknown, value in values.items():
        level = get_part(topology, unknown[0]).get("name", "engines")
        before = get_parameter(topology, unknown)
        parameters.append([level, unknown[1].key, f"{before:g}", f"{value:g}"])
    ratios = (estimator.get_ratios(measurements, links) for links in (topology, result))
    return f"{format_table(parameters, '<<>>')}\n\n{format_errors(measurements, *ratios)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fit-links", description=__doc__)
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help=f"CSVs with {', '.join(COLUMNS)}")
    add("-s", "--soc", required=True, help="the chip that was measured")
    add("-t", "--topology", required=True, help="the name or file of the topology to start from")
    add("-o", "--output", type=Path, required=True, help="the topology file to write")
    add("--rounds", type=int, default=50, help="the most steps of the optimiser")
    add("--model", metavar="PROGRAM", help="where ascend-model is, if not on the PATH")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        print(run(args))
    except AscendError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
