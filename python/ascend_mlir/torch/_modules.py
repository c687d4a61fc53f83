"""Divides the time of an estimate among the modules that the locations of its ops name."""

from __future__ import annotations

import heapq
import math
import operator
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

from .._table import format_origin, format_trust
from .._text import format_table, printable, to_preformatted
from ..records import Kernel, Op, Row, Unmodelled
from ..report import Report

# What stands for the module that was exported, whose own name is empty.
ROOT = "(root)"
UNATTRIBUTED = "(unattributed)"

_MOST_SHOWN = 20
# Times are rounded to this in a report.
_RESOLUTION_US = 1e-6
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ESCAPE = re.compile(rb"\\(?:([0-9A-Fa-f]{2})|(.))")


@dataclass(frozen=True)
class ModuleTime:
    """The time of all calls of a module. `bound` is the pipe that bounds most of it."""

    module: str
    type: str
    pipeline_us: float
    roofline_us: float
    share: float
    bound: str


def _unescape(text: str) -> str:
    data = _ESCAPE.sub(lambda m: bytes([int(m[1], 16)]) if m[1] else m[2], text.encode())
    return data.decode(errors="replace")


def _to_path(name: str) -> list[str]:
    return [] if name in ("", ROOT) else name.split(".")


def _to_name(path: Sequence[str]) -> str:
    return ".".join(path) or ROOT


def _find_module(location: str, modules: Collection[str]) -> str:
    """An op that was merged from several modules belongs to the one that holds them all."""
    names = [name for name in map(_unescape, _STRING.findall(location)) if name in modules]
    if not names:
        return UNATTRIBUTED
    if location.removeprefix("loc(").startswith("callsite"):
        return names[0]
    return _to_name(os.path.commonprefix([_to_path(name) for name in names]))


class ModuleReport:
    """An estimate by module. It prints as a table, and `report` has the view by kernel.

    `result["layer1"]` is the time of that module, with all that it holds.
    """

    def __init__(self, report: Report, modules: Mapping[str, str]) -> None:
        self.report = report
        self._types = dict(modules)
        self._ops: dict[str, list[Op]] = {name: [] for name in modules}
        function = report.function().name
        for op in report.ops:
            if op.function == function:
                self._ops.get(_find_module(op.mlir_location, modules), []).append(op)

    @property
    def pipeline_us(self) -> float:
        """The simulated time of one call."""
        return self.report.pipeline_us

    @property
    def roofline_us(self) -> float:
        """Its lower bound."""
        return self.report.roofline_us

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """In launch order."""
        return self.report.kernels

    @property
    def unmodelled(self) -> tuple[Unmodelled, ...]:
        """The ops that the times leave out."""
        return self.report.unmodelled

    def modules(self, depth: int | None = None) -> list[ModuleTime]:
        """The modules that cost time, in the order of their calls. They add up to the total.

        Each has the time of its own ops only. With `depth`, a module whose name has more parts than
        that is counted in its ancestor. Time that no module claims comes last, as "(unattributed)".
        """
        if depth is not None and operator.index(depth) < 0:
            raise ValueError(f"depth is {depth}, but must be at least 0")
        groups: dict[str, list[Op]] = defaultdict(list)
        for name, ops in self._ops.items():
            groups[_to_name(_to_path(name)[:depth])] += ops
        times = [self._add_up(name, ops) for name, ops in groups.items() if ops]
        rest = self.pipeline_us - math.fsum(each.pipeline_us for each in times)
        if abs(rest) > _RESOLUTION_US * (1 + len(self.report.ops)):
            roofline = self.roofline_us - math.fsum(each.roofline_us for each in times)
            times.append(ModuleTime(UNATTRIBUTED, "", rest, roofline, self._share(rest), ""))
        return times

    def rows(self, depth: int | None = None) -> list[Row]:
        """A flat dictionary for each of `modules(depth)`, as `pandas.DataFrame` takes them."""
        return [asdict(each) for each in self.modules(depth)]

    def table(self, depth: int | None = None, limit: int | None = _MOST_SHOWN) -> str:
        """The `limit` slowest of `modules(depth)`, and one row for the rest."""
        times = self.modules(depth)
        slowest = heapq.nlargest(
            len(times) if limit is None else limit, times, key=lambda each: each.pipeline_us
        )
        names = {UNATTRIBUTED, *(each.module for each in slowest)}
        shown = [each for each in times if each.module in names]
        if rest := [each for each in times if each.module not in names]:
            time = math.fsum(each.pipeline_us for each in rest)
            roofline = math.fsum(each.roofline_us for each in rest)
            shown.append(ModuleTime(f"{len(rest)} more", "", time, roofline, self._share(time), ""))

        rows = [["module", "type", "time us", "roofline us", "share", "bound"]]
        for each in shown:
            figures = f"{each.pipeline_us:.2f}", f"{each.roofline_us:.2f}", f"{each.share:.1%}"
            rows.append([each.module, each.type, *figures, each.bound])
        rows.append(["total", "", f"{self.pipeline_us:.2f}", f"{self.roofline_us:.2f}", "", ""])
        title = printable(f"{self._types[ROOT]} on {self.report.soc}")
        partial = f"  partial: {len(self.unmodelled)} unmodelled" if self.unmodelled else ""
        trust = format_trust(self.report.function())
        origin = format_origin(self.report.version, self.report.options)
        return f"{title}\n{format_table(rows, '<<>>><')}{partial}{trust}{origin}"

    def __getitem__(self, name: str) -> ModuleTime:
        if not isinstance(name, str):
            raise TypeError(f"a module is named by a string, not by {type(name).__name__}")
        path = _to_path(name)
        if _to_name(path) not in self._types:
            raise KeyError(f"no module named {name!r} was called")
        inside = (each for each in self._ops if _to_path(each)[: len(path)] == path)
        return self._add_up(_to_name(path), [op for each in inside for op in self._ops[each]])

    def __contains__(self, name: str) -> bool:
        return (name or ROOT) in self._types

    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return to_preformatted(repr(self))

    def _share(self, time_us: float) -> float:
        return time_us / self.pipeline_us if self.pipeline_us else 0.0

    def _add_up(self, name: str, ops: Sequence[Op]) -> ModuleTime:
        by_pipe: dict[str, float] = defaultdict(float)
        for op in ops:
            by_pipe[op.bound] += op.pipeline_us
        time = math.fsum(op.pipeline_us for op in ops)
        return ModuleTime(
            module=name,
            type=self._types.get(name, ""),
            pipeline_us=time,
            roofline_us=math.fsum(op.roofline_us for op in ops),
            share=self._share(time),
            bound=max(by_pipe, key=by_pipe.__getitem__, default=""),
        )
