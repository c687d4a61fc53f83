"""Estimates and lowers MLIR."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from ._extension import core, failures_as_errors, to_diagnostics
from ._files import PathLike
from ._job import make_job
from ._options import LoweringOptions, Options
from .errors import warn_about
from .report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Stage = Literal["import", "assign-layouts", "fuse", "tile", "lower"]


def estimate(
    source: object, *, profile_dir: PathLike | None = None, **options: Unpack[Options]
) -> Report:
    """Estimates the latency of each function, as `--estimate-latency` does.

    `source` is MLIR text or bytecode, the path of such a file or of a `.onnx` model, or an object
    whose `str()` is MLIR. Each option also takes the text of the command line.

    soc: a chip's name or file; the module's `ascend.target`, else "910B1"
    shapes: sizes of dynamic arguments and values of integer ones, as {0: (8, 640), "arg1": 8};
        for ONNX also by the names of inputs and dimensions
    weights: the arguments that are weights, as [1, range(2, 9)]
    precision: "f16", "bf16" or "hf32" in place of f32
    tiling: "best", "vendor", "exhaustive", "catlass", "ascend_c", or values for matmuls, as
        {"tm": 128, "tn": [128, 256]}
    l2: "cold" or "warm"
    fuse: False makes each op its own kernel, and "vendor" each operator of the vendor's library
    direct: False keeps off the 950's direct paths between Cube and Vector cores
    values: what a tile kernel loads from integer arguments, as {1: 128, 2: [3, 5, 8]}
    exact: True simulates every instruction on every core
    advice: whether to look for advice
    topology, ranks, rank: the network, the cards as 8 or (2, 4), and the one that is timed
    profile_dir: a folder for the trace, the profiler's CSVs and report.html

    Raises `AscendError` for bad input, and issues an `AscendWarning` for each op left out.
    """
    job = make_job(source, options, [*Options.__annotations__, "profile_dir"])
    report = Report._make(job, profile=profile_dir is not None)
    if profile_dir is not None:
        report.write_profile(profile_dir)
    warn_about(report.diagnostics)
    return report


def lower(source: object, stage: Stage = "lower", **options: Unpack[LoweringOptions]) -> str:
    """The IR after `stage`; by default, tile IR. Source and options are as for `estimate`."""
    job = make_job(source, options, LoweringOptions.__annotations__, stage=stage)
    with failures_as_errors():
        text, diagnostics = core.lower(job.source.data, job.source.name, job.options)
    warn_about(to_diagnostics(diagnostics))
    return text


def chips() -> list[str]:
    """The names of the built-in chips."""
    return core.chips()
