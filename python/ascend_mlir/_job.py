"""All that one estimate depends on, kept so that it can be made again."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._extension import core, failures_as_errors
from ._options import format_options
from ._source import Source, find_onnx_file, read_source
from ._text import printable

if TYPE_CHECKING:
    from ._core import Estimate


@dataclass(frozen=True)
class Job:
    source: Source
    options: dict[str, str]

    def estimate(self, profile: bool = False) -> Estimate:
        options = {**self.options, "profile": "true"} if profile else self.options
        with failures_as_errors():
            return core.estimate(self.source.data, self.source.name, options)


def make_job(
    source: object, options: Mapping[str, Any], known: Collection[str], **own: object
) -> Job:
    """Reads or converts the source. The rest is as for `format_options`."""
    path = find_onnx_file(source)
    if path is None:
        formatted = format_options(options, known, **own)
        return Job(read_source(source), formatted)
    from .onnx import convert

    # The conversion uses up the sizes.
    formatted = format_options({**options, "shapes": None}, known, **own)
    mlir = convert(path, options.get("shapes")).mlir
    return Job(Source(printable(path), mlir.encode()), formatted)
