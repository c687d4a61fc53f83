"""Fits a chip's timing figures to measurements, and prints the error on rows that it held out."""

import argparse
import dataclasses
import os
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .chip_files import ChipFolder, check_writable, format_chip, with_figures, write_whole
from .figures import FIGURES
from .fit import Fit, Unknown, Values, predict
from .model import CalibrationError, Model
from .rows import Row, read_rows

NOTE = "dev fit"
LEAST_ROWS = 8


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fit", description=__doc__)
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="profiler CSVs, or rows in .jsonl")
    add("-s", "--soc", help="the chip to start from; rows of other chips are left out")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("-o", "--output", type=Path, help="the chip file to write")
    target.add_argument(
        "--update",
        type=Path,
        metavar="CHIPS",
        help="refit the figures that the files in this folder mark as fitted",
    )
    add("--only", action="append", default=[], metavar="KEY", help="fit only keys that start so")
    add("--hold-out", action="append", default=[], metavar="SOURCE", help="hold out all its rows")
    add("--rounds", type=int, default=8, help="the most steps of the optimiser")
    add("--most", type=int, default=150, metavar="N", help="the most rows of a family to fit on")
    add("--kv-len", type=int, metavar="N", help="the KV length of a profile's attention")
    add("--model", default="ascend-model", metavar="PROGRAM", help="where ascend-model is")
    args = parser.parse_args()
    if args.rounds < 1 or args.most < 1:
        parser.error("--rounds and --most must be at least 1")
    return args


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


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
    figures = model.figures(soc)
    # Zero turns a rate or a size off, which the far end of its range comes closest to.
    is_limit = ("miss_bytes_per_cycle", "tile_bytes")
    return [
        Unknown(
            "",
            key,
            frozenset([soc]),
            figures[key] or (figure.high if key.endswith(is_limit) else figure.low),
        )
        for key, figure in FIGURES.items()
        if key != "vector.issue_width" or figures["vector.registers"]
    ]


def load_rows(args: argparse.Namespace, model: Model) -> list[Row]:
    """Those of the chosen chip that the model can answer."""
    rows = [row for path in args.files for row in read_rows(path, model, args.soc, args.kv_len)]
    socs = sorted({row.soc for row in rows})
    wanted = model.figures(args.soc) if args.soc else None
    figures = {}
    for row in rows:
        try:
            if row.soc not in figures:
                figures[row.soc] = model.figures(row.soc)
        except CalibrationError as error:
            raise CalibrationError(f"{row.place}: {error}") from error
    if args.soc:
        same = {soc for soc in socs if figures[soc] == wanted}
        if not same:
            raise CalibrationError(
                f"the rows are from {', '.join(socs)}, and none is from {args.soc}; "
                "give their chip with -s, or take 'soc' out of them"
            )
        rows = [dataclasses.replace(row, soc=args.soc) for row in rows if row.soc in same]
    elif args.output and len(socs) > 1:
        raise CalibrationError(f"the rows are from {', '.join(socs)}; pick one with -s")
    sources = {row.source for row in rows}
    for source in sorted(set(args.hold_out) - sources):
        raise CalibrationError(
            f"--hold-out names {source}, but the rows' sources are {', '.join(sorted(sources))}"
        )
    results = predict(model, rows, {})
    if rows and all("error" in result for result in results):
        raise CalibrationError(f"{rows[0].place}: {results[0]['error']}; no other row runs either")
    for row, result in zip(rows, results, strict=True):
        if "error" in result:
            log(f"warning: {row.place}: the row is left out: {result['error']}")
    return [row for row, result in zip(rows, results, strict=True) if "error" not in result]


def thin_out(rows: Sequence[Row], most: int) -> list[Row]:
    families: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=Row.draw):
        families[row.family].append(row)
    return [row for family in sorted(families) for row in families[family][:most]]


def print_errors(model: Model, rows: Sequence[Row], before: Values, after: Values) -> None:
    table: dict[str, list[list[float]]] = defaultdict(list)
    for row, *results in zip(
        rows, predict(model, rows, before), predict(model, rows, after), strict=True
    ):
        errors = [abs(result.get("latency", 0) / row.measured_us - 1) for result in results]
        table[row.family].append(errors)
        table["all"].append(errors)
    print(f"{'held-out error':16}  rows  median before  after  mean before   after")
    for family in sorted(table, key=lambda name: (name == "all", name)):
        old, new = zip(*table[family], strict=True)
        medians = f"{statistics.median(old):13.1%} {statistics.median(new):6.1%}"
        means = f"{statistics.mean(old):11.1%}  {statistics.mean(new):6.1%}"
        print(f"{family:16}  {len(old):4}  {medians}  {means}")


def run(args: argparse.Namespace) -> None:
    model = Model(args.model)
    rows = load_rows(args, model)
    held_out = [row for row in rows if row.is_held_out(args.hold_out)]
    used = thin_out([row for row in rows if row not in held_out], args.most)
    if len(used) < LEAST_ROWS or not held_out:
        raise CalibrationError(
            f"{len(used)} rows are left to fit on and {len(held_out)} to test on, "
            f"but it takes {LEAST_ROWS} and 1; give more distinct kernels of this chip"
        )
    folder = ChipFolder(args.update) if args.update else None
    soc = rows[0].soc
    unknowns = (
        find_shared_unknowns(folder, {row.soc for row in used})
        if folder
        else find_own_unknowns(model, soc)
    )
    before = {unknown: unknown.start for unknown in unknowns} if folder else {}
    unknowns = [unknown for unknown in unknowns if unknown.key.startswith(tuple(args.only) or "")]
    for start in args.only:
        if not any(key.startswith(start) for key in FIGURES):
            raise CalibrationError(f"--only {start} starts none of the keys {', '.join(FIGURES)}")
    if not unknowns:
        raise CalibrationError(
            "no figure is left to fit; widen --only, or for --update mark one as 'fitted'"
        )
    for owner in sorted({unknown.owner for unknown in unknowns}):
        check_writable(args.output or args.update / f"{owner}.json")
    if args.output and Path(soc).resolve() == args.output.resolve():
        raise CalibrationError(f"{args.output} would inherit from itself; write another file")

    log(f"fitting {len(unknowns)} figures to {len(used)} rows")
    fixed = {unknown: value for unknown, value in before.items() if unknown not in unknowns}
    values = Fit(model, used, unknowns, fixed, log).run(args.rounds)
    print_errors(model, held_out, before, fixed | values)
    for owner in sorted({unknown.owner for unknown in values}):
        own = {unknown.key: value for unknown, value in values.items() if unknown.owner == owner}
        if folder:
            folder.update(owner, own, NOTE)
        else:
            base = os.path.relpath(soc, args.output.parent) if Path(soc).is_file() else soc
            write_whole(
                args.output, format_chip(with_figures({"format": 1, "inherits": base}, own, NOTE))
            )


def main() -> int:
    try:
        run(parse_arguments())
    except CalibrationError as error:
        log(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
