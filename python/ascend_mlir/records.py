"""The parts of a report. docs/report.md gives the meaning of each field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._fields import Fields

Row = dict[str, Any]


@dataclass(frozen=True)
class Advice:
    """`gain_us` is that of one launch, and None unless the change was simulated."""

    function: str
    kernel: str
    kind: str
    text: str
    op: str
    location: str
    gain_us: float | None


@dataclass(frozen=True)
class Unmodelled:
    """An op that the totals leave out."""

    function: str
    op: str
    location: str
    reason: str


@dataclass(frozen=True)
class Op:
    """A source op's share of the time. `kernel` is an index into its function's kernels."""

    function: str
    name: str
    location: str
    pipeline_us: float
    roofline_us: float
    bound: str
    kernel: int
    mlir_location: str


@dataclass(frozen=True)
class Collective:
    op: str
    algorithm: str
    ranks: int
    bytes: int


@dataclass(frozen=True, repr=False)
class Kernel:
    """It stands for `count` launches, and its figures are those of one.

    A figure is None if the report lacks it.
    """

    function: str
    index: int
    name: str
    kind: str
    location: str
    ops: tuple[str, ...]
    count: int
    pipeline_us: float
    launch_us: float
    roofline_us: float
    start_us: float | None
    exposed_us: float | None
    bound: str
    macs: int
    operations: int | None
    instructions: int
    distinct_bytes: int | None
    l2_hit_rate: float
    cores: Mapping[str, int]
    work_cycles: Mapping[str, float]
    pipes_us: Mapping[str, float]
    rooflines_us: Mapping[str, float]
    bytes: Mapping[str, int]
    buffer_bytes: Mapping[str, int]
    tiling: Mapping[str, int]
    collective: Collective | None
    advice: tuple[Advice, ...]
    slow: str | None = None
    shapes: str | None = None
    types: str | None = None

    @property
    def total_us(self) -> float:
        """The time of all its launches."""
        return self.pipeline_us * self.count

    def __repr__(self) -> str:
        times = f" x{self.count}" if self.count > 1 else ""
        return f"<Kernel {self.name!r}: {self.pipeline_us:.2f} us{times}, bound by {self.bound}>"

    def row(self) -> Row:
        """Numbers and strings only: `pipes_us["VEC"]` becomes `pipes_us.VEC`, and so on."""
        row: Row = {}
        for key, value in vars(self).items():
            if isinstance(value, Mapping | Collective):
                entries = value if isinstance(value, Mapping) else vars(value)
                row |= {f"{key}.{name}": entry for name, entry in entries.items()}
            elif value is not None:
                row[key] = value
            if key == "count":
                row["total_us"] = self.total_us
        row["ops"] = ", ".join(self.ops)
        row["advice"] = "\n".join(advice.text for advice in self.advice)
        return row


@dataclass(frozen=True)
class Group:
    """Equal kernels, with the times of all their launches. `kernels` are indices, as for `Op`."""

    name: str
    kind: str
    shapes: str
    types: str
    count: int
    pipeline_us: float
    roofline_us: float
    share: float
    bound: str
    location: str
    kernels: tuple[int, ...]


@dataclass(frozen=True)
class Memory:
    """The parts of a function's `peak_memory_bytes`."""

    weights_bytes: int
    arguments_bytes: int
    workspace_bytes: int


@dataclass(frozen=True)
class Function:
    """An `internal` one is only called by others, whose times include it.

    What the report lacks is None, or empty.
    """

    name: str
    pipeline_us: float
    roofline_us: float
    peak_memory_bytes: int = field(repr=False)
    internal: bool = field(repr=False)
    ranks: int = field(repr=False)
    communication_us: float = field(repr=False)
    exposed_communication_us: float = field(repr=False)
    hidden_communication_us: float = field(repr=False)
    kernels: tuple[Kernel, ...] = field(repr=False)
    unmodelled: tuple[Unmodelled, ...] = field(repr=False)
    groups: tuple[Group, ...] = field(default=(), repr=False)
    memory: Memory | None = field(default=None, repr=False)
    typical_error: float | None = field(default=None, repr=False)
    unvalidated_share: float | None = field(default=None, repr=False)

    @property
    def partial(self) -> bool:
        """Whether the times leave out an op."""
        return bool(self.unmodelled)


def _read_advice(fields: Fields, function: str, kernel: str) -> Advice:
    return Advice(
        function=function,
        kernel=kernel,
        kind=fields.get("kind", str, ""),
        text=fields.need("text", str),
        op=fields.get("op", str, ""),
        location=fields.get("location", str, "unknown"),
        gain_us=fields.get("gain_us", float, None),
    )


def _read_collective(fields: Fields) -> Collective:
    return Collective(
        op=fields.need("op", str),
        algorithm=fields.need("algorithm", str),
        ranks=fields.need("ranks", int),
        bytes=fields.need("bytes", int),
    )


def _read_kernel(fields: Fields, function: str, index: int) -> Kernel:
    name = fields.need("name", str)
    collective = fields.get_object("collective")
    return Kernel(
        function=function,
        index=index,
        name=name,
        kind=fields.need("kind", str),
        location=fields.get("location", str, "unknown"),
        ops=fields.get_list("ops", str),
        count=fields.get("count", int, 1),
        pipeline_us=fields.need("pipeline_us", float),
        launch_us=fields.get("launch_us", float, 0.0),
        roofline_us=fields.need("roofline_us", float),
        start_us=fields.get("start_us", float, None),
        exposed_us=fields.get("exposed_us", float, None),
        bound=fields.need("bound", str),
        slow=fields.get("slow", str, None),
        shapes=fields.get("shapes", str, None),
        types=fields.get("types", str, None),
        macs=fields.get("macs", int, 0),
        operations=fields.get("operations", int, None),
        instructions=fields.get("instructions", int, 0),
        distinct_bytes=fields.get("distinct_bytes", int, None),
        l2_hit_rate=fields.get("l2_hit_rate", float, 0.0),
        cores=fields.get_mapping("cores", int),
        work_cycles=fields.get_mapping("work_cycles", float),
        pipes_us=fields.get_mapping("pipes_us", float),
        rooflines_us=fields.get_mapping("rooflines_us", float),
        bytes=fields.get_mapping("bytes", int),
        buffer_bytes=fields.get_mapping("buffer_bytes", int),
        tiling=fields.get_mapping("tiling", int),
        collective=_read_collective(collective) if collective else None,
        advice=tuple(_read_advice(each, function, name) for each in fields.get_objects("advice")),
    )


def _read_unmodelled(fields: Fields, function: str) -> Unmodelled:
    return Unmodelled(
        function=function,
        op=fields.need("op", str),
        location=fields.get("location", str, "unknown"),
        reason=fields.need("reason", str),
    )


def _read_group(fields: Fields) -> Group:
    return Group(
        **{key: fields.need(key, str) for key in ("name", "kind", "bound")},
        shapes=fields.get("shapes", str, ""),
        types=fields.get("types", str, ""),
        count=fields.need("count", int),
        pipeline_us=fields.need("pipeline_us", float),
        roofline_us=fields.need("roofline_us", float),
        share=fields.need("share", float),
        location=fields.get("location", str, "unknown"),
        kernels=fields.get_list("kernels", int),
    )


def _read_memory(fields: Fields) -> Memory:
    return Memory(
        weights_bytes=fields.need("weights_bytes", int),
        arguments_bytes=fields.need("arguments_bytes", int),
        workspace_bytes=fields.need("workspace_bytes", int),
    )


def read_function(fields: Fields) -> Function:
    name = fields.need("name", str)
    kernels = enumerate(fields.get_objects("kernels"))
    memory = fields.get_object("memory")
    return Function(
        name=name,
        pipeline_us=fields.need("pipeline_us", float),
        roofline_us=fields.need("roofline_us", float),
        peak_memory_bytes=fields.get("peak_memory_bytes", int, 0),
        internal=fields.get("internal", bool, False),
        ranks=fields.get("ranks", int, 1),
        communication_us=fields.get("communication_us", float, 0.0),
        exposed_communication_us=fields.get("exposed_communication_us", float, 0.0),
        hidden_communication_us=fields.get("hidden_communication_us", float, 0.0),
        kernels=tuple(_read_kernel(each, name, index) for index, each in kernels),
        unmodelled=tuple(_read_unmodelled(each, name) for each in fields.get_objects("unmodelled")),
        groups=tuple(map(_read_group, fields.get_objects("groups"))),
        memory=_read_memory(memory) if memory else None,
        typical_error=fields.get_nullable("typical_error", float),
        unvalidated_share=fields.get("unvalidated_share", float, None),
    )
