"""Fits a chip's timing parameters, and prints the error on the measurements that it held out."""

import argparse
import sys
from pathlib import Path

from ..errors import AscendError
from .procedure import MOST_MEASUREMENTS, ROUNDS, Settings, fit_and_write


def parse_arguments() -> Settings:
    parser = argparse.ArgumentParser(prog="python -m ascend_mlir.calibration", description=__doc__)
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="profiler CSVs, or rows in .jsonl")
    add("-s", "--soc", help="the chip to start from; rows of other chips are left out")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("-o", "--output", type=Path, help="the chip file to write")
    target.add_argument(
        "--update",
        type=Path,
        metavar="CHIPS",
        help="refit the parameters that the files in this folder mark as fitted",
    )
    add("--only", action="append", default=[], metavar="KEY", help="fit only keys that start so")
    add("--hold-out", action="append", default=[], metavar="SOURCE", help="hold out all its rows")
    add("--restart", action="store_true", help="start from the documented values, not the chip's")
    add("--rounds", type=int, default=ROUNDS, help="the most steps of the optimiser")
    add(
        "--most",
        type=int,
        default=MOST_MEASUREMENTS,
        metavar="N",
        help="the most rows of a family to fit on",
    )
    add("--kv-len", type=int, metavar="N", help="the KV length of a profile's attention")
    add("--model", metavar="PROGRAM", help="where ascend-model is, if not in this package")
    args = parser.parse_args()
    if args.rounds < 1 or args.most < 1:
        parser.error("--rounds and --most must be at least 1")
    return Settings(**vars(args))


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main() -> int:
    try:
        print(fit_and_write(parse_arguments(), log, lambda message: log(f"warning: {message}")))
    except AscendError as error:
        log(f"error: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
