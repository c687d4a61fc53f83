"""Gets MLIR out of whatever the caller has."""

import os
import re
from dataclasses import dataclass, field

from ._files import read_bytes
from ._text import printable

_UNNAMED = "<input>"
# No op can be written as one such word, and no line of MLIR ends so.
_FILE_NAME = re.compile(r'[^\s{}()"]+|[^\n{}"]*\.(mlir|mlirbc|onnx)')


@dataclass(frozen=True)
class Source:
    """Text or bytecode, and the file name that its locations get."""

    name: str
    data: bytes = field(repr=False)


def _find_file(source: object) -> str | None:
    if isinstance(source, os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, str) and len(source) < 4096:
        return source if os.path.exists(source) or _FILE_NAME.fullmatch(source) else None
    return None


def find_onnx_file(source: object) -> str | None:
    """The path, if the source is that of an ONNX model."""
    path = _find_file(source)
    return path if path and path.lower().endswith(".onnx") else None


def _print_object(source: object) -> str:
    # In MLIR's own bindings, str() drops the locations.
    get_assembly = getattr(getattr(source, "operation", None), "get_asm", None)
    if get_assembly:
        return str(get_assembly(enable_debug_info=True))
    if type(source).__str__ is object.__str__:
        raise TypeError(
            "the source must be MLIR text, bytes, a path, or an object whose str() is MLIR, "
            f"not {type(source).__name__}"
        )
    return str(source)


def read_source(source: object) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, bytes | bytearray | memoryview):
        return Source(_UNNAMED, bytes(source))
    if path := _find_file(source):
        return Source(printable(path), read_bytes(path))
    text = source if isinstance(source, str) else _print_object(source)
    return Source(_UNNAMED, text.encode("utf-8", "replace"))
