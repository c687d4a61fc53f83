"""Estimates one model at many tilings."""

from __future__ import annotations

import itertools
import math
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, overload

from ._job import Job, make_job
from ._options import SweepOptions, Tiling, format_option, is_several
from ._text import format_table, to_preformatted
from .errors import AscendError, warn_about
from .records import Row
from .report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_TRIALS = 65536
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Trial:
    """One tiling, as the option takes it. If it is illegal, `error` replaces times and report."""

    tiling: str
    pipeline_us: float | None = None
    roofline_us: float | None = None
    error: str | None = None
    report: Report | None = field(default=None, repr=False)
    # Whether the times leave out ops that are not modelled.
    partial: bool = False

    @property
    def pins(self) -> dict[str, int]:
        """The keys to which `tiling` gives a value."""
        items = (item.strip().partition(":") for item in self.tiling.split(","))
        return {key: int(value) for key, _, value in items if value.removeprefix("-").isdecimal()}


class Sweep(Sequence[Trial]):
    """Trials from the fastest to the slowest, and then the illegal ones. Prints as a table."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        self._trials = sorted(
            trials, key=lambda trial: math.inf if trial.pipeline_us is None else trial.pipeline_us
        )

    @property
    def best(self) -> Trial:
        """Raises `AscendError` if no tiling is legal."""
        first = self._trials[0]
        if first.error:
            raise AscendError(f"no tiling is legal; at {first.tiling}: {first.error}")
        return first

    def rows(self) -> list[Row]:
        """A flat dictionary for each trial, as `pandas.DataFrame` takes them."""
        return [
            {
                **trial.pins,
                "tiling": trial.tiling,
                "pipeline_us": trial.pipeline_us,
                "roofline_us": trial.roofline_us,
                "error": trial.error,
            }
            for trial in self._trials
        ]

    def __len__(self) -> int:
        return len(self._trials)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | Sequence[Trial]:
        return self._trials[index]

    def __repr__(self) -> str:
        rows = [["tiling", "time us", ""]]
        for trial in self._trials[:_MOST_SHOWN]:
            time = "illegal" if trial.error else f"{trial.pipeline_us:.2f}"
            note = "partial" if trial.partial else (trial.error or "").partition("\n")[0]
            rows.append([trial.tiling, time, note])
        if len(self) > _MOST_SHOWN:
            rows.append([f"{len(self) - _MOST_SHOWN} more", "", ""])
        return format_table(rows, "<><")

    def _repr_html_(self) -> str:
        return to_preformatted(repr(self))


def _expand(tiling: Tiling) -> Iterator[str]:
    """Every combination of the values that the option's text joins with "/"."""
    choices = []
    for item in format_option("tiling", tiling).split(","):
        key, colon, values = item.partition(":")
        choices.append([key + colon + value for value in values.split("/")])
    return map(",".join, itertools.product(*choices))


def _list_tilings(tilings: Tiling | Iterable[Tiling]) -> list[str]:
    given = [tilings] if isinstance(tilings, str | Mapping) else tilings
    if not is_several(given):
        raise TypeError(f"tilings must be a mapping or a list, not {type(tilings).__name__}")
    expanded = itertools.chain.from_iterable(map(_expand, given))
    listed = list(itertools.islice(expanded, _MOST_TRIALS + 1))
    if not 0 < len(listed) <= _MOST_TRIALS:
        raise AscendError(f"a sweep takes from 1 to {_MOST_TRIALS:,} tilings")
    return list(dict.fromkeys(listed))


def sweep(
    source: object,
    tilings: Tiling | Iterable[Tiling],
    *,
    entry: str | None = None,
    jobs: int | None = None,
    **options: Unpack[SweepOptions],
) -> Sweep:
    """Estimates the source at each tiling of its matmuls, on `jobs` threads.

    `tilings` is a value of the option `tiling`, or a list of them. A key with several values gives
    a trial for each, in all combinations: {"tm": [64, 128], "tn": [128, 256]} is four. Trials are
    ranked by the time of the function `entry`, which defaults as in `Report.function`. Source and
    options are as for `estimate`.
    """
    listed = _list_tilings(tilings)
    threads = (os.cpu_count() or 1) if jobs is None else operator.index(jobs)
    if threads < 1:
        raise AscendError(f"jobs is {threads}, but must be at least 1")
    job = make_job(source, options, SweepOptions.__annotations__)
    given, formatted = job.source, job.options

    def attempt(tiling: str) -> Trial:
        try:
            report = Report._make(Job(given, {**formatted, "tiling": tiling}), keep_ir=False)
        except AscendError as error:
            return Trial(tiling, error=str(error))
        function = report.function(entry)
        return Trial(
            tiling,
            function.pipeline_us,
            function.roofline_us,
            report=report,
            partial=function.partial,
        )

    with ThreadPoolExecutor(threads) as pool:
        trials = list(pool.map(attempt, listed))
    if all(trial.error for trial in trials):
        # A fault that no tiling causes is an error of the call, and not of each trial.
        Job(given, {**formatted, "tiling": "vendor"}).estimate()
    warn_about(each for trial in trials if trial.report for each in trial.report.diagnostics)
    return Sweep(trials)
