"""The configurations of a sweep, and its result."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

import triton

from .. import sweeps
from .._options import is_several
from ..errors import AscendError
from ..records import Row
from ..report import Report
from ._launch import Call

# Any is `triton.Config`, which has no annotations.
Configs = Mapping[str, object] | Iterable[Mapping[str, object] | Any] | Any

_MOST_TRIALS = 65536


@dataclass(frozen=True)
class Trial(sweeps.Trial):
    """`config` has the keywords of this trial's launch, and `tiling` shows them as text."""

    config: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Trial:
        text = ",".join(f"{key}:{value}" for key, value in config.items())
        return cls(text or "default", config=config)

    def with_report(self, report: Report) -> Trial:
        if report.unmodelled:
            # The launch is all there is, so without it the trial would win with no time at all.
            return replace(self, error=f"not modelled: {report.unmodelled[0].reason}")
        function = report.function()
        return replace(
            self,
            pipeline_us=function.pipeline_us,
            roofline_us=function.roofline_us,
            report=report,
        )


class Sweep(sweeps.Sweep):
    """Trials from the fastest to the slowest, and then those that failed. Prints as a table."""

    @property
    def best(self) -> Trial:
        """Raises `AscendError` if every configuration failed."""
        first = self[0]
        if first.error:
            raise AscendError(f"every configuration fails; at {first.tiling}: {first.error}")
        return first

    def rows(self) -> list[Row]:
        """A flat dictionary for each trial, as `pandas.DataFrame` takes them."""
        return [{**self[index].config, **row} for index, row in enumerate(super().rows())]

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[Trial]: ...
        @overload
        def __getitem__(self, index: int) -> Trial: ...
        @overload
        def __getitem__(self, index: slice) -> Sequence[Trial]: ...
        def __getitem__(self, index: int | slice) -> Trial | Sequence[Trial]: ...


def _expand(config: object, parameters: Sequence[str]) -> Iterator[dict[str, Any]]:
    if isinstance(config, triton.Config):
        # Every Config has a dozen options, which would drown the constants in the table.
        usual = triton.Config({}).all_kwargs().items()
        items = config.all_kwargs().items()
        yield {key: value for key, value in items if key in parameters or (key, value) not in usual}
    elif isinstance(config, Mapping):
        choices = (each if isinstance(each, list | range) else [each] for each in config.values())
        for values in itertools.product(*choices):
            yield dict(zip(config, values, strict=True))
    else:
        raise TypeError(
            f"a configuration must be a mapping or a triton.Config, not {type(config).__name__}"
        )


def list_configs(call: Call, configs: Any) -> list[dict[str, Any]]:
    if configs is None:
        if call.tuner is None:
            raise TypeError("a kernel without @triton.autotune needs configs")
        configs = call.prune_configs()
    given = configs if is_several(configs) and not isinstance(configs, Mapping) else [configs]
    parameters = getattr(call.kernel, "arg_names", ())
    expanded = itertools.chain.from_iterable(_expand(each, parameters) for each in given)
    listed = list(itertools.islice(expanded, _MOST_TRIALS + 1))
    if not 0 < len(listed) <= _MOST_TRIALS:
        raise AscendError(f"a sweep takes from 1 to {_MOST_TRIALS:,} configurations")
    return listed
