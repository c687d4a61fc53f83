"""All that one estimate depends on, kept so that it can be made again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._extension import core, failures_as_errors
from ._source import Source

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
