"""Sizes a language model with `ascend-llm`. docs/llm.md gives the meaning of each field."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, TypedDict

from ._fields import Fields
from ._files import PathLike
from ._options import Integers, format_option, format_options, is_several
from ._requests import to_json
from ._text import to_preformatted
from ._tools import find_tool
from .errors import AscendError, Diagnostic, to_error, warn_about
from .records import Row

if TYPE_CHECKING:
    from typing_extensions import Unpack


class LlmOptions(TypedDict, total=False):
    """Those of `ascend-llm`. None leaves an option at its default."""

    soc: PathLike | Iterable[PathLike] | None
    batch: Integers | None
    prompt: Integers | None
    context: Integers | None
    tp: Integers | None
    dp: Integers | None
    ep: Integers | None
    quant: str | Iterable[str] | None
    kv_dtype: str | Iterable[str] | None
    dtype: str | None
    sampling: str | None
    capacity: float | None
    topology: PathLike | None
    profile_dir: PathLike | None
    jobs: SupportsIndex | None


_LISTS = ("soc", "batch", "prompt", "context", "tp", "dp", "ep", "quant", "kv_dtype")


@dataclass(frozen=True)
class Step:
    """One phase with one choice of kernels."""

    total_us: float
    compute_us: float
    exposed_communication_us: float
    hidden_communication_us: float
    roofline_us: float
    tokens_per_s: float
    typical_error: float | None
    unvalidated_share: float
    kinds_us: Mapping[str, float] = field(repr=False)
    modules_us: Mapping[str, float] = field(repr=False)


@dataclass(frozen=True)
class Phase:
    """With the kernels of the vendor's library, and with the fastest of ours."""

    vendor: Step
    best: Step


@dataclass(frozen=True)
class CardMemory:
    weights_bytes: int
    kv_cache_bytes: int
    workspace_bytes: int
    card_bytes: int
    fits: bool
    max_batch: int


@dataclass(frozen=True)
class Sizing:
    """One deployment. A phase that was not asked for is None; with an `error`, all figures are."""

    soc: str
    quant: str
    kv_dtype: str
    tp: int
    dp: int
    ep: int
    batch: int
    prompt: int | None
    context: int | None
    prefill: Phase | None
    decode: Phase | None
    memory: CardMemory | None
    error: str | None

    def row(self) -> Row:
        """Flat, with keys such as `decode.vendor.total_us`. What is None is left out."""
        return dict(_flatten(self, ""))


class Sizings:
    """A `Sizing` for each combination of the lists, in the order of the table that it prints as."""

    def __init__(self, text: str, table: str) -> None:
        fields = Fields(json.loads(text), "sizing")
        self._sizings = tuple(map(_read_sizing, fields.get_objects("results") or [fields]))
        self._json, self._table = text, table

    def rows(self) -> list[Row]:
        """A flat dictionary for each, as `pandas.DataFrame` takes them."""
        return [sizing.row() for sizing in self]

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `ascend-llm`."""
        result: dict[str, Any] = json.loads(self._json)
        return result

    def __len__(self) -> int:
        return len(self._sizings)

    def __iter__(self) -> Iterator[Sizing]:
        return iter(self._sizings)

    def __getitem__(self, index: int) -> Sizing:
        return self._sizings[index]

    def __repr__(self) -> str:
        return self._table

    def _repr_html_(self) -> str:
        return to_preformatted(self._table)


def _flatten(record: object, prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in (record if isinstance(record, Mapping) else vars(record)).items():
        if isinstance(value, int | float | str):
            yield prefix + key, value
        elif value is not None:
            yield from _flatten(value, f"{prefix}{key}.")


def _read_step(fields: Fields) -> Step:
    return Step(
        total_us=fields.need("total_us", float),
        compute_us=fields.need("compute_us", float),
        exposed_communication_us=fields.need("exposed_communication_us", float),
        hidden_communication_us=fields.need("hidden_communication_us", float),
        roofline_us=fields.need("roofline_us", float),
        tokens_per_s=fields.need("tokens_per_s", float),
        typical_error=fields.get_nullable("typical_error", float),
        unvalidated_share=fields.need("unvalidated_share", float),
        kinds_us=fields.get_mapping("kinds_us", float),
        modules_us=fields.get_mapping("modules_us", float),
    )


def _read_phase(fields: Fields) -> Phase:
    return Phase(_read_step(fields.need_object("vendor")), _read_step(fields.need_object("best")))


def _read_memory(fields: Fields) -> CardMemory:
    parts = ("weights", "kv_cache", "workspace", "card")
    return CardMemory(
        **{f"{part}_bytes": fields.need(f"{part}_bytes", int) for part in parts},
        fits=fields.need("fits", bool),
        max_batch=fields.need("max_batch", int),
    )


def _read_sizing(fields: Fields) -> Sizing:
    options = fields.need_object("options")
    prefill, decode, memory = map(fields.get_object, ("prefill", "decode", "memory"))
    return Sizing(
        soc=fields.need("soc", str),
        quant=options.need("quant", str),
        kv_dtype=options.need("kv_dtype", str),
        **{key: options.need(key, int) for key in ("tp", "dp", "ep", "batch")},
        prompt=options.get_nullable("prompt", int),
        context=options.get_nullable("context", int),
        prefill=_read_phase(prefill) if prefill else None,
        decode=_read_phase(decode) if decode else None,
        memory=_read_memory(memory) if memory else None,
        error=fields.get("error", str, None),
    )


def _format_flags(options: Mapping[str, Any]) -> list[str]:
    lists = {
        name: ",".join(format_option(name, each) for each in value)
        for name, value in options.items()
        if name in _LISTS and is_several(value)
    }
    texts = format_options({**options, **lists}, LlmOptions.__annotations__)
    return [f"--{'soc-type' if name == 'soc' else name}={text}" for name, text in texts.items()]


def _read_diagnostics(text: str) -> list[Diagnostic]:
    parts = (line.partition(": ") for line in text.splitlines())
    return [Diagnostic(kind, "", rest) for kind, _, rest in parts if kind in ("warning", "error")]


def size_llm(config: PathLike | Mapping[str, Any], /, **options: Unpack[LlmOptions]) -> Sizings:
    """Times a language model's prefill and decode step, and says whether it fits.

    `config` is a Hugging Face config.json, its folder, or its contents. Among several combinations,
    one that cannot be served has an `error`; if it is the only one, `AscendError` is raised.
    """
    flags = _format_flags(options)
    program = find_tool("ascend-llm")
    if program is None:
        raise ImportError("this copy of ascend_mlir lacks bin/ascend-llm; install it with pip")
    with tempfile.TemporaryDirectory() as folder:
        output, path = Path(folder, "sizing.json"), os.path.join(folder, "config.json")
        if isinstance(config, Mapping):
            Path(path).write_text(to_json(config, "configuration"), encoding="utf-8")
        else:
            path = format_option("config", config)
        done = subprocess.run(
            [program, *flags, f"--output={output}", "--", path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        diagnostics = _read_diagnostics(done.stderr.replace(os.path.join(folder, ""), ""))
        if not output.exists():
            if any(each.severity == "error" for each in diagnostics):
                raise to_error(diagnostics)
            raise AscendError(f"ascend-llm ended with status {done.returncode}\n{done.stderr}")
        warn_about(diagnostics)
        return Sizings(output.read_text(encoding="utf-8"), done.stdout.rstrip("\n"))
