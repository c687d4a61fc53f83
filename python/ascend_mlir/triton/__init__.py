"""Estimates the latency of Triton kernels, with no device. docs/triton.md describes it."""

from __future__ import annotations

import operator
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

from .._files import PathLike
from .._options import format_options
from ..errors import AscendError, warn_about
from ..report import Report
from . import _installation  # noqa: F401  # First, since the other modules import Triton.
from ._arguments import TensorSpec
from ._configs import Configs, Sweep, Trial, list_configs
from ._importer import Chip, find_chip, import_hivm
from ._launch import Call, Grid
from ._vendor import Stage, to_hivm, to_linalg

__all__ = ["Sweep", "TensorSpec", "Trial", "estimate", "lower", "sweep"]


def _format(chip: Chip, **options: object) -> dict[str, str]:
    return format_options(options, options, soc=chip.soc)


def _sweep(
    call: Call, configs: Configs | None, chip: Chip, options: dict[str, str], jobs: int | None
) -> Sweep:
    threads = (os.cpu_count() or 1) if jobs is None else operator.index(jobs)
    if threads < 1:
        raise AscendError(f"jobs is {threads}, but must be at least 1")
    listed = list_configs(call, configs)

    def finish(trial: Trial, linalg: Stage) -> Trial:
        try:
            tiles = import_hivm(to_hivm(linalg, chip.target), chip)
            return trial.with_report(tiles.estimate(options, keep_ir=False))
        except AscendError as error:
            return replace(trial, error=str(error))

    # Triton's front end and the caller's functions run on this thread; only programs overlap.
    started, failed = [], []
    for config in listed:
        trial = Trial.of(config)
        try:
            started.append((trial, to_linalg(call.bind(config))))
        except AscendError as error:
            failed.append(replace(trial, error=str(error)))
    with ThreadPoolExecutor(threads) as pool:
        return Sweep([*pool.map(lambda each: finish(*each), started), *failed])


def _schedule(call: Call, chip: Chip, options: dict[str, str]) -> Stage:
    config = {} if call.tuner is None else _sweep(call, None, chip, options, None).best.config
    return to_hivm(to_linalg(call.bind(config)), chip.target)


def estimate(
    kernel: object,
    grid: Grid,
    /,
    *args: object,
    soc: PathLike | None = None,
    l2: str | None = None,
    exact: bool | None = None,
    advice: bool | None = None,
    profile_dir: PathLike | None = None,
    **keywords: object,
) -> Report:
    """Estimates `kernel[grid](*args, **keywords)` as Huawei's compiler schedules it.

    kernel: a `@triton.jit` function. Under `@triton.autotune`, its fastest configuration is taken.
    grid: a count, up to three counts, or a function from a dictionary of the arguments to those
    args, keywords: NumPy arrays, tensors or `TensorSpec`s for pointers; numbers; constants; and
        options of triton-ascend, such as `multibuffer`

    The other options are those of `ascend_mlir.estimate`. Raises `AscendError` if the kernel does
    not compile, or reaches beyond an array.
    """
    chip = find_chip(soc)
    options = _format(chip, l2=l2, exact=exact, advice=advice)
    tiles = import_hivm(_schedule(Call.of(kernel, grid, args, keywords), chip, options), chip)
    report = tiles.estimate(options, profile=profile_dir is not None)
    if profile_dir is not None:
        report.write_profile(profile_dir)
    warn_about(report.diagnostics)
    return report


def lower(
    kernel: object,
    grid: Grid,
    /,
    *args: object,
    soc: PathLike | None = None,
    stage: Literal["hivm", "lower"] = "lower",
    **keywords: object,
) -> str:
    """The launch as tile IR, or with `stage="hivm"` as the input of `--import-hivm`.

    The tile program takes the kernel's pointers in order, each as a 1-D memref that ends at the
    last element that is accessed. Arguments are as for `estimate`.
    """
    if stage not in ("hivm", "lower"):
        raise AscendError(f"stage is {stage!r}, but must be 'hivm' or 'lower'")
    chip = find_chip(soc)
    result = _schedule(Call.of(kernel, grid, args, keywords), chip, _format(chip, advice=False))
    if stage == "lower":
        result = import_hivm(result, chip)
    warn_about(result.diagnostics)
    return result.text


def sweep(
    kernel: object,
    grid: Grid,
    /,
    *args: object,
    configs: Configs | None = None,
    jobs: int | None = None,
    soc: PathLike | None = None,
    l2: str | None = None,
    exact: bool | None = None,
    advice: bool | None = None,
    **keywords: object,
) -> Sweep:
    """Estimates a launch in each configuration, on `jobs` threads, and ranks them.

    A configuration is a `triton.Config`, or a mapping of constants and options. In a mapping, a
    list or range gives a trial for each value, in all combinations: {"TM": [64, 128], "TN": [128,
    256]} is four. `configs` is one or several, and defaults to those of `@triton.autotune`. One
    that does not compile gets a trial with an `error`. The rest is as for `estimate`.
    """
    chip = find_chip(soc)
    options = _format(chip, l2=l2, exact=exact, advice=advice)
    trials = _sweep(Call.of(kernel, grid, args, keywords), configs, chip, options, jobs)
    warn_about(
        replace(each, message=f"at {trial.tiling}: {each.message}")
        for trial in trials
        if trial.report
        for each in trial.report.diagnostics
    )
    return trials
