"""Estimates the latency of an ONNX model on an Ascend NPU, and prints the time of each kernel."""

from __future__ import annotations

import argparse
import signal
import sys
import warnings

from .._compiler import estimate
from .._files import write_whole
from .._options import Options
from .._source import Source
from .._text import printable
from ..errors import AscendError, AscendWarning
from . import convert

# These are options of their own, or are of no use for a model of static sizes on one card.
_NOT_PASSED = ("soc", "shapes", "values", "topology", "ranks", "rank")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ascend-onnx", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL.onnx")
    add(
        "--shapes",
        action="append",
        default=[],
        metavar="NAME:SIZES,...",
        help="sizes of dynamic inputs, as input_ids:1x128, or of named dimensions, as batch_size:1",
    )
    add("-s", "--soc", help="a chip's name or file; 910B1 by default")
    add("-o", "--output", metavar="FILE", help="write the JSON report, or the MLIR, to this file")
    only = parser.add_mutually_exclusive_group().add_argument
    only("--emit-mlir", action="store_true", help="print the model as MLIR, and do not estimate it")
    only("--profile-dir", metavar="FOLDER", help="write report.html, the trace and CSV files")
    group = parser.add_argument_group("options of the estimate, as in --precision f16")
    for name in Options.__annotations__:
        if name not in _NOT_PASSED:
            group.add_argument(f"--{name}", metavar="VALUE")
    return parser.parse_args()


def _run(args: argparse.Namespace) -> None:
    mlir = convert(args.model, ",".join(args.shapes)).mlir
    if args.emit_mlir and args.output:
        write_whole(args.output, mlir)
    elif args.emit_mlir:
        print(mlir, end="")
    else:
        options = {name: getattr(args, name, None) for name in Options.__annotations__}
        options["shapes"] = None
        source = Source(printable(args.model), mlir.encode())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AscendWarning)
            report = estimate(source, profile_dir=args.profile_dir, **options)
        for diagnostic in dict.fromkeys(report.diagnostics):
            if diagnostic.severity == "warning":
                print(diagnostic, file=sys.stderr)
        if args.output:
            report.save(args.output)
        print(report)


def main() -> int:
    args = _parse_arguments()
    # As other programs do, end quietly when a pipe's reader has had enough.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _run(args)
    except (AscendError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
