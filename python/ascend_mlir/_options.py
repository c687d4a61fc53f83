"""Turns Python values into the text of the compiler's options. The compiler checks the text."""

import numbers
import operator
import os
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, SupportsIndex, TypedDict

from ._files import PathLike
from .errors import AscendError

Integers = SupportsIndex | Iterable[SupportsIndex]
# Keys are indices or names such as "arg0". A union of them would reject dict[int, ...].
Shapes = Mapping[Any, Integers]
Tiling = str | Mapping[str, Integers]


class ModelOptions(TypedDict, total=False):
    """What is lowered, and for which chip. None leaves an option at its default."""

    soc: PathLike | None
    l2: str | None
    fuse: bool | Literal["vendor"] | None
    precision: str | None
    shapes: str | Shapes | None
    weights: str | SupportsIndex | Iterable[SupportsIndex | range | str] | None
    direct: bool | None
    ranks: str | Integers | None
    routing: str | Integers | None


class LoweringOptions(ModelOptions, total=False):
    tiling: Tiling | None


class SweepOptions(ModelOptions, total=False):
    exact: bool | None
    advice: bool | None
    topology: PathLike | None
    rank: SupportsIndex | None
    values: str | Shapes | None


class Options(SweepOptions, total=False):
    """Those of `estimate`."""

    tiling: Tiling | None


def _integer(value: Any) -> str:
    if isinstance(value, bool):
        raise TypeError
    return str(operator.index(value))


def is_several(value: object) -> bool:
    """A NumPy array of no dimensions claims to be iterable, but is one value."""
    is_text = isinstance(value, str | bytes | bytearray)
    return isinstance(value, Iterable) and not is_text and getattr(value, "ndim", 1) != 0


def _each(value: Any) -> Iterable[Any]:
    return value if is_several(value) else [value]


def _text(value: object) -> str:
    raise TypeError


def _flag(value: Any) -> str:
    if not isinstance(value, bool) and getattr(value, "dtype", None) != "bool":
        raise TypeError
    return "true" if value else "false"


def _number(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError
    return repr(float(value))


def _path(value: Any) -> str:
    return os.path.abspath(os.fsdecode(os.fspath(value)))


def _word(value: object) -> str:
    """A key must not bring in the separators of the option's text."""
    if not isinstance(value, str) or not re.fullmatch(r"%?\w+", value):
        raise TypeError
    return value


def _argument(value: object) -> str:
    return _word(value) if isinstance(value, str) else f"arg{_integer(value)}"


def _sizes(value: object) -> str:
    return "x".join(map(_integer, _each(value)))


def _loads(value: object) -> str:
    return "/".join(map(_integer, _each(value)))


def _shapes(value: object) -> str:
    if not isinstance(value, Mapping):
        raise TypeError
    # A tensor of no dimensions has no size to give.
    shapes = ((_argument(key), _sizes(sizes)) for key, sizes in value.items())
    return ",".join(f"{argument}:{sizes}" for argument, sizes in shapes if sizes)


def _values(value: object) -> str:
    if not isinstance(value, Mapping):
        raise TypeError
    return ",".join(
        f"{_argument(key)}:{'/'.join(map(_integer, _each(elements)))}"
        for key, elements in value.items()
    )


def _weights(value: object) -> str:
    if isinstance(value, Mapping):
        raise TypeError
    items = []
    for item in [value] if isinstance(value, range) else _each(value):
        if isinstance(item, str):
            items.append(item)
        elif not isinstance(item, range):
            items.append(_argument(item))
        elif item and item.step == 1:
            items.append(f"arg{item[0]}-arg{item[-1]}")
        else:
            items += map(_argument, item)
    return ",".join(items)


def _tiling(value: object) -> str:
    if not isinstance(value, Mapping):
        raise TypeError
    pins = []
    for key, values in value.items():
        choices = "/".join(map(_integer, _each(values)))
        if not choices:
            raise AscendError(f"tiling has no values for {_word(key)}")
        pins.append(f"{_word(key)}:{choices}")
    return ",".join(pins) or "best"


_FLAG = _flag, "True or False"
_INTEGER = _integer, "an integer"
_FILE = _path, "a name or a path"
# For each option: what writes a value that is not text already, and what that value must be.
_FORMS: dict[str, tuple[Callable[[Any], str], str]] = {
    "soc": _FILE,
    "l2": (_text, "'cold' or 'warm'"),
    "fuse": (_flag, "True, False or 'vendor'"),
    "precision": (_text, "'f16', 'bf16' or 'hf32'"),
    "shapes": (_shapes, "a mapping of arguments to integer sizes, such as {0: (8, 640)}"),
    "weights": (_weights, "arguments, such as [1, range(2, 9)]"),
    "tiling": (_tiling, "a name, or a mapping of keys to integers such as {'tm': 128}"),
    "exact": _FLAG,
    "direct": _FLAG,
    "advice": _FLAG,
    "topology": _FILE,
    "ranks": (_sizes, "a count, or the sizes of a grid such as (2, 4)"),
    "rank": _INTEGER,
    "routing": (_loads, "the loads of the experts, such as (4, 1, 1, 0)"),
    "values": (_values, "a mapping of arguments to integers, such as {1: [3, 5]}"),
    "stage": (_text, "the name of a stage"),
    "entry": (_text, "the name of a function"),
    "seed": _INTEGER,
    "compare": _FLAG,
    "tolerance": (_number, "a number"),
    "jobs": _INTEGER,
    "profile_dir": (_path, "a path"),
    "config": (_path, "a path or a mapping"),
    **dict.fromkeys(("batch", "prompt", "context", "tp", "dp", "ep"), _INTEGER),
    **dict.fromkeys(("quant", "kv_dtype", "dtype", "sampling"), (_text, "a name")),
    "capacity": (_number, "a number"),
}


def format_option(name: str, value: object) -> str:
    write, form = _FORMS[name]
    try:
        # A report may estimate again later, from another working directory.
        is_file = write is _path and isinstance(value, str) and os.path.isfile(value)
        text = value if isinstance(value, str) and not is_file else write(value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be {form}, not {reprlib.repr(value)}") from None
    if re.search("[\0\ud800-\udfff]", text):
        raise AscendError(f"{name} is {reprlib.repr(text)}, but must be UTF-8 text without NUL")
    return text


def format_options(
    options: Mapping[str, object], known: Collection[str], **own: object
) -> dict[str, str]:
    """`options` are the caller's keywords, of which `known` are legal, and `own` are added."""
    for name in options:
        if name not in known:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(known)}")
    return {
        name.replace("_", "-"): format_option(name, value)
        for name, value in {**options, **own}.items()
        if value is not None
    }
