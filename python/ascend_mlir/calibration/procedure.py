"""Takes a calibration from the measurements' files to the chip files."""

import dataclasses
import operator
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._files import PathLike, write_whole
from ..errors import warn as issue_warning
from .chip_files import ChipFolder, check_writable, format_chip, with_parameters
from .fit import Fit, Unknown, Values, predict, require_scipy
from .measurements import Measurement, read_measurements
from .model import CalibrationError, Model
from .outcome import Calibration, HeldOutError
from .parameters import PARAMETERS, Parameter

NOTE = "dev fit"
LEAST_MEASUREMENTS = 8
ROUNDS = 8
MOST_MEASUREMENTS = 150

Log = Callable[[str], None]


@dataclass(frozen=True)
class Settings:
    """The options of the command line. One of `output` and `update` is given."""

    files: Sequence[Path]
    soc: str | None
    output: Path | None
    update: Path | None
    only: Sequence[str]
    hold_out: Sequence[str]
    restart: bool
    rounds: int
    most: int
    kv_len: int | None
    model: PathLike | None


def find_shared_unknowns(folder: ChipFolder, socs: set[str]) -> list[Unknown]:
    sharers: dict[tuple[str, str, float], set[str]] = defaultdict(set)
    for soc in socs:
        for key, (owner, value) in folder.find_fitted(soc).items():
            sharers[owner, key, value].add(soc)
    return [
        Unknown(owner, key, frozenset(sharers[owner, key, value]), value)
        for owner, key, value in sorted(sharers)
    ]


def find_own_unknowns(model: Model, soc: str) -> list[Unknown]:
    parameters = model.parameters(soc)
    # Without these, other rules hold, which a value of their range would replace.
    switches = ("dma.piece_cycles", "l2.random_share")
    # Zero turns a rate or a size off, which the far end of its range comes closest to.
    is_limit = ("miss_bytes_per_cycle", "tile_bytes")

    def get_start(parameter: Parameter) -> float:
        if parameter.key.endswith(is_limit):
            return parameter.high
        # Any kernel has some set-up, and at the end of its range the fit would not feel it.
        return parameter.start if parameter.key.endswith("setup_us") else parameter.low

    return [
        Unknown("", key, frozenset([soc]), parameters[key] or get_start(parameter))
        for key, parameter in PARAMETERS.items()
        if (key != "vector.issue_width" or parameters["vector.registers"])
        and (key not in switches or parameters[key])
    ]


def load_measurements(settings: Settings, model: Model, warn: Log) -> list[Measurement]:
    """Those of the chosen chip that the model can answer."""
    rows = [
        row
        for path in settings.files
        for row in read_measurements(path, model, settings.soc, settings.kv_len)
    ]
    socs = sorted({row.soc for row in rows})
    wanted = model.parameters(settings.soc) if settings.soc else None
    parameters = {}
    for row in rows:
        try:
            if row.soc not in parameters:
                parameters[row.soc] = model.parameters(row.soc)
        except CalibrationError as error:
            raise CalibrationError(f"{row.place}: {error}") from error
    if settings.soc:
        same = {soc for soc in socs if parameters[soc] == wanted}
        if not same:
            raise CalibrationError(
                f"the rows are from {', '.join(socs)}, and none is from {settings.soc}; "
                "give their chip with -s, or take 'soc' out of them"
            )
        rows = [dataclasses.replace(row, soc=settings.soc) for row in rows if row.soc in same]
    elif settings.output and len(socs) > 1:
        raise CalibrationError(f"the rows are from {', '.join(socs)}; pick one with -s")
    sources = {row.source for row in rows}
    for source in sorted(set(settings.hold_out) - sources):
        raise CalibrationError(
            f"--hold-out names {source}, but the rows' sources are {', '.join(sorted(sources))}"
        )
    results = predict(model, rows, {})
    if rows and all("error" in result for result in results):
        raise CalibrationError(f"{rows[0].place}: {results[0]['error']}; no other row runs either")
    for row, result in zip(rows, results, strict=True):
        if "error" in result:
            warn(f"{row.place}: the row is left out: {result['error']}")
    return [
        dataclasses.replace(row, vendor_kinds=frozenset(result.get("vendor_kinds", ())))
        for row, result in zip(rows, results, strict=True)
        if "error" not in result
    ]


def thin_out(rows: Sequence[Measurement], most: int) -> list[Measurement]:
    families: dict[str, list[Measurement]] = defaultdict(list)
    for row in sorted(rows, key=Measurement.draw):
        families[row.family].append(row)
    return [row for family in sorted(families) for row in families[family][:most]]


def measure_errors(
    model: Model, rows: Sequence[Measurement], before: Values, after: Values
) -> tuple[HeldOutError, ...]:
    table: dict[str, list[list[float]]] = defaultdict(list)
    for row, *results in zip(
        rows, predict(model, rows, before), predict(model, rows, after), strict=True
    ):
        errors = [abs(result.get("latency", 0) / row.measured_us - 1) for result in results]
        table[row.family].append(errors)
        table["all"].append(errors)
    summary = []
    for family in sorted(table, key=lambda name: (name == "all", name)):
        old, new = zip(*table[family], strict=True)
        medians = statistics.median(old), statistics.median(new)
        means = statistics.mean(old), statistics.mean(new)
        summary.append(HeldOutError(family, len(old), *medians, *means))
    return tuple(summary)


def plan_steps(
    rows: Sequence[Measurement], unknowns: Sequence[Unknown]
) -> list[tuple[list[Measurement], list[Unknown]]]:
    """First the chip, from programs that are known, and then the vendor's library on that chip.

    With too few known programs, all is fitted at once.
    """
    known = [row for row in rows if row.is_known_program]
    vendors = [row for row in rows if row.is_vendors]
    steps = [(known + vendors, list(unknowns))]
    if len(known) >= LEAST_MEASUREMENTS:
        steps = [
            (known, [unknown for unknown in unknowns if not unknown.parameter.is_vendors]),
            (vendors, [unknown for unknown in unknowns if unknown.parameter.is_vendors]),
        ]
    steps = [
        (own, [unknown for unknown in group if any(map(unknown.may_change, own))])
        for own, group in steps
    ]
    return [(own, group) for own, group in steps if group]


def fit_and_write(settings: Settings, log: Log, warn: Log) -> Calibration:
    require_scipy()
    model = Model(settings.model)
    rows = load_measurements(settings, model, warn)
    held_out = [row for row in rows if row.is_held_out(settings.hold_out)]
    used = thin_out([row for row in rows if row not in held_out], settings.most)
    if len(used) < LEAST_MEASUREMENTS or not held_out:
        raise CalibrationError(
            f"{len(used)} rows are left to fit on and {len(held_out)} to test on, "
            f"but it takes {LEAST_MEASUREMENTS} and 1; give more distinct kernels of this chip"
        )
    folder = ChipFolder(settings.update) if settings.update else None
    soc = rows[0].soc
    unknowns = (
        find_shared_unknowns(folder, {row.soc for row in used})
        if folder
        else find_own_unknowns(model, soc)
    )
    before = {unknown: unknown.start for unknown in unknowns} if folder else {}
    unknowns = [
        unknown for unknown in unknowns if unknown.key.startswith(tuple(settings.only) or "")
    ]
    for start in settings.only:
        if not any(key.startswith(start) for key in PARAMETERS):
            raise CalibrationError(
                f"--only {start} starts none of the keys {', '.join(PARAMETERS)}"
            )
    if settings.restart:
        unknowns = [
            dataclasses.replace(unknown, start=unknown.parameter.start) for unknown in unknowns
        ]
    steps = plan_steps(used, unknowns)
    unknowns = [unknown for _, group in steps for unknown in group]
    if not unknowns:
        raise CalibrationError(
            "no parameter is left to fit; widen --only, or for --update mark one as 'fitted'"
        )
    paths = {
        owner: settings.output or Path(settings.update or "", f"{owner}.json")
        for owner in sorted({unknown.owner for unknown in unknowns})
    }
    for path in paths.values():
        check_writable(path, settings.files)
    if settings.output and Path(soc).resolve() == settings.output.resolve():
        raise CalibrationError(f"{settings.output} would inherit from itself; write another file")

    names = {unknown.name for unknown in unknowns}
    fixed = {unknown: value for unknown, value in before.items() if unknown.name not in names}
    values: Values = {}
    doubts: list[str] = []
    for own_rows, group in steps:
        log(f"fitting {len(group)} parameters to {len(own_rows)} rows")
        fit = Fit(model, own_rows, group, fixed | values, log)
        values |= fit.run(settings.rounds)
        doubts += fit.doubts
    errors = measure_errors(model, held_out, before, fixed | values)
    parameters = {}
    for owner, path in paths.items():
        own = {unknown.key: value for unknown, value in values.items() if unknown.owner == owner}
        if folder:
            folder.update(owner, own, NOTE)
        else:
            base = os.path.relpath(soc, path.parent) if Path(soc).is_file() else soc
            write_whole(
                path, format_chip(with_parameters({"format": 1, "inherits": base}, own, NOTE))
            )
        parameters[path] = own
    return Calibration(parameters, errors, tuple(doubts))


def _to_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def calibrate(
    files: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    soc: PathLike | None = None,
    update: PathLike | None = None,
    only: str | Iterable[str] = (),
    hold_out: str | Iterable[str] = (),
    restart: bool = False,
    rounds: int = ROUNDS,
    most: int = MOST_MEASUREMENTS,
    kv_len: int | None = None,
    model: PathLike | None = None,
    progress: Log | None = None,
) -> Calibration:
    """Fits a chip's timing parameters to measurements, and writes the chip file `output`.

    `files` are profiler CSVs, or rows in .jsonl. The keywords are the options in
    docs/calibration.md, and `progress` is called with a line of text at each step. Needs SciPy.
    """
    if (output is None) == (update is None):
        raise TypeError("give either output or update")
    if operator.index(rounds) < 1 or operator.index(most) < 1:
        raise CalibrationError("rounds and most must be at least 1")
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise CalibrationError("no file of measurements is given")
    settings = Settings(
        files=paths,
        soc=None if soc is None else os.fspath(soc),
        output=None if output is None else Path(output),
        update=None if update is None else Path(update),
        only=_to_list(only),
        hold_out=_to_list(hold_out),
        restart=restart,
        rounds=rounds,
        most=most,
        kv_len=kv_len,
        model=model,
    )
    return fit_and_write(settings, progress or (lambda _: None), issue_warning)
