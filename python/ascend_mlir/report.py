"""The result of an estimate."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._extension import failures_as_errors, to_diagnostics
from ._fields import Fields
from ._files import PathLike, decode, read_bytes, write_whole
from ._job import Job
from ._options import format_option
from ._table import format_function, format_origin
from ._text import printable, to_frame, to_preformatted
from .comparison import Comparison
from .errors import AscendError, Diagnostic
from .records import Advice, Function, Kernel, Op, Row, Unmodelled, read_function

if TYPE_CHECKING:
    from ._core import Estimate

_FORMAT = 1
_MAIN_NAMES = ("main", "forward")


class Report:
    """Prints as a table, and shows as a page in a notebook. It can be pickled.

    `estimate` and `Report.load` make one. Two are equal if their JSON reports are.
    """

    version: str | None
    options: Mapping[str, str]
    soc: str
    topology: str | None
    functions: tuple[Function, ...]
    diagnostics: tuple[Diagnostic, ...]

    def __init__(self, text: str | bytes) -> None:
        """From the text of a JSON report."""
        try:
            if isinstance(text, bytes):
                text = decode(text)
            fields = Fields(json.loads(text), "report")
        except (ValueError, RecursionError) as error:
            raise AscendError(f"the report is not valid JSON: {error}") from None
        version = fields.need("format", int)
        if version != _FORMAT:
            raise AscendError(f"the report has format {version}, but this release reads {_FORMAT}")
        fields.need("functions", list)
        self.version = fields.get("version", str, None)
        self.options = fields.get_mapping("options", str)
        self.soc = fields.need("soc", str)
        self.topology = fields.get("topology", str, None)
        self.functions = tuple(map(read_function, fields.get_objects("functions")))
        self.diagnostics = ()
        self._json = text
        self._table: str | None = None
        self._job: Job | None = None
        # The compiler's own object, which holds the IR. It is made again when it is missing.
        self._estimate: Estimate | None = None
        self._has_profile = False

    @classmethod
    def _make(cls, job: Job, *, profile: bool = False, keep_ir: bool = True) -> Report:
        estimate = job.estimate(profile)
        report = cls(estimate.json())
        report.diagnostics = to_diagnostics(estimate.diagnostics)
        report._table, report._job = estimate.table().rstrip("\n"), job
        if keep_ir:
            report._estimate, report._has_profile = estimate, profile
        return report

    @classmethod
    def load(cls, path: PathLike) -> Report:
        """Reads a JSON report, or that of a profile's folder.

        It has no IR, so `ops`, `annotated_ir` and profiles are errors.
        """
        if os.path.isdir(path):
            path = os.path.join(path, "report.json")
        text = read_bytes(path)
        try:
            return cls(text)
        except AscendError as error:
            raise AscendError(f"{printable(str(path))}: {error}") from None

    def save(self, path: PathLike) -> None:
        """Writes the JSON report."""
        write_whole(path, self._json)

    def function(self, name: str | None = None) -> Function:
        """By default the only one with kernels that is not internal, else `main` or `forward`."""
        entries = self._get_entries()
        entries = [function for function in entries if function.kernels] or entries
        if name is None and len(entries) == 1:
            return entries[0]
        for wanted in _MAIN_NAMES if name is None else [name]:
            for function in entries if name is None else self.functions:
                if function.name == wanted:
                    return function
        names = ", ".join(repr(function.name) for function in self.functions)
        if not names:
            raise AscendError("no function was estimated")
        if name is None:
            raise AscendError(f"there are several functions; name one of {names}")
        raise AscendError(f"there is no function {name!r}; name one of {names}")

    @property
    def pipeline_us(self) -> float:
        """The simulated time of `function()`."""
        return self.function().pipeline_us

    @property
    def roofline_us(self) -> float:
        """The lower bound of `function()`."""
        return self.function().roofline_us

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        """In launch order, of all functions that are not internal."""
        return tuple(kernel for function in self._get_entries() for kernel in function.kernels)

    @property
    def unmodelled(self) -> tuple[Unmodelled, ...]:
        """The ops that the times leave out."""
        return tuple(op for function in self._get_entries() for op in function.unmodelled)

    @property
    def advice(self) -> tuple[Advice, ...]:
        return tuple(advice for kernel in self.kernels for advice in kernel.advice)

    @cached_property
    def ops(self) -> tuple[Op, ...]:
        """The source ops that cost time, in all functions. A call includes its callee's."""
        return tuple(Op(*entry) for entry in self._get_estimate("ops").ops())

    @cached_property
    def annotated_ir(self) -> str:
        """The source with its `ascend.latency` attributes."""
        return self._get_estimate("annotated_ir").annotated()

    def to_dict(self) -> dict[str, Any]:
        """A copy of the JSON report."""
        report: dict[str, Any] = json.loads(self._json)
        return report

    def rows(self) -> list[Row]:
        """A flat dictionary for each of `kernels`, as `pandas.DataFrame` takes them."""
        return [kernel.row() for kernel in self.kernels]

    def write_profile(self, folder: PathLike) -> None:
        """Writes the trace, the profiler's CSVs, report.json and report.html."""
        path = format_option("profile_dir", folder)
        estimate = self._get_estimate("a profile", profile=True)
        with failures_as_errors():
            estimate.write_profile(path)

    def compare(self, other: Report | PathLike) -> Comparison:
        """From this report to another, or to the file of one."""
        return compare(self, other)

    def _get_entries(self) -> list[Function]:
        return [function for function in self.functions if not function.internal]

    def _get_estimate(self, purpose: str, *, profile: bool = False) -> Estimate:
        if self._job is None:
            raise AscendError(f"a JSON report does not hold {purpose}; estimate the model again")
        if profile and not self._has_profile:
            self._estimate = self._job.estimate(profile=True)
            self._has_profile = True
        if self._estimate is None:
            self._estimate = self._job.estimate()
        return self._estimate

    def __repr__(self) -> str:
        if not self.functions:
            return f"no function was estimated on {printable(self.soc)}"
        tables = (format_function(function, self.soc) for function in self._get_entries())
        return self._table or "\n".join(tables) + format_origin(self.version, self.options)

    def _repr_html_(self) -> str:
        if self._job is None:
            return to_preformatted(repr(self))
        return to_frame(self._get_estimate("a page", profile=True).html())

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Report) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.soc, *(function.pipeline_us for function in self.functions)))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_estimate": None, "_has_profile": False}


def compare(before: Report | PathLike, after: Report | PathLike) -> Comparison:
    """Two reports or their files, kernel by kernel and pipe by pipe."""
    old, new = (each if isinstance(each, Report) else Report.load(each) for each in (before, after))
    return Comparison(old._json, new._json)
