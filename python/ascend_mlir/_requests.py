"""Estimates single operators from their names, shapes and types."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ._extension import core, failures_as_errors
from ._files import PathLike
from ._options import format_options, is_several
from .errors import AscendError, Diagnostic, to_error, warn_about

Request = Mapping[str, Any]
Result = dict[str, Any]


def _to_plain(value: object, noun: str) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(os.path.abspath(value))
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    raise TypeError(f"a {noun} holds JSON values, not {type(value).__name__}")


def to_json(value: object, noun: str) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=lambda each: _to_plain(each, noun))
    except (ValueError, RecursionError) as error:
        raise AscendError(f"cannot write the {noun} as JSON: {error}") from None


def _answer(requests: list[Request], **options: object) -> list[Result]:
    for each in requests:
        if not isinstance(each, Mapping):
            raise TypeError(f"a request must be a mapping, not {type(each).__name__}")
    formatted = format_options({}, (), **options)
    if not requests:
        return []
    text = to_json(requests, "request")
    with failures_as_errors():
        results = json.loads(core.answer(text, formatted))
    return [results[f"OP_{index}"] for index in range(len(requests))]


def request(
    request: Request,
    /,
    *,
    soc: PathLike | None = None,
    topology: PathLike | None = None,
    profile_dir: PathLike | None = None,
) -> Result:
    """Answers one request of `ascend-model`, or raises `AscendError`. See docs/requests.md."""
    [result] = _answer([request], soc=soc, topology=topology, profile_dir=profile_dir)
    warnings = [Diagnostic("warning", "", text) for text in result.get("warnings", [])]
    if "error" in result:
        raise to_error([*warnings, Diagnostic("error", "", result["error"])])
    warn_about(warnings)
    return result


def request_many(
    requests: Iterable[Request],
    /,
    *,
    soc: PathLike | None = None,
    topology: PathLike | None = None,
    profile_dir: PathLike | None = None,
    jobs: int | None = None,
) -> list[Result]:
    """Answers requests on `jobs` threads, and gives the results in order.

    A wrong request does not stop the others: its result has the key "error". Warnings stay in each
    result's "warnings".
    """
    if isinstance(requests, Mapping) or not is_several(requests):
        raise TypeError(f"requests must be a list of mappings, not {type(requests).__name__}")
    return _answer(list(requests), soc=soc, topology=topology, profile_dir=profile_dir, jobs=jobs)
