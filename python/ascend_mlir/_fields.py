"""Takes typed values out of a JSON object, with errors that name the field."""

from __future__ import annotations

import reprlib
import sys
from typing import Any, TypeVar

from .errors import AscendError

T = TypeVar("T")
Default = TypeVar("Default")

_KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def _convert(value: Any, kind: type[T], place: str) -> T:
    is_number = type(value) in (int, float) and abs(value) <= sys.float_info.max
    if is_number and kind in (int, float):
        # Counts that were extrapolated from a folded loop have decimals.
        value = round(value) if kind is int else float(value)
    elif type(value) is not kind or kind in (int, float):
        raise AscendError(f"{place} is {reprlib.repr(value)}, but must be {_KINDS[kind]}")
    result: T = value
    return result


class Fields:
    """Keys that nobody asks for are ignored, so that a later release may add some."""

    def __init__(self, value: object, place: str) -> None:
        self._entries: dict[str, Any] = _convert(value, dict, place)
        self._place = place

    def need(self, key: str, kind: type[T]) -> T:
        if key not in self._entries:
            raise AscendError(f"{self._place} has no '{key}'")
        return _convert(self._entries[key], kind, f"{self._place}.{key}")

    def get(self, key: str, kind: type[T], default: Default) -> T | Default:
        return self.need(key, kind) if key in self._entries else default

    def get_nullable(self, key: str, kind: type[T]) -> T | None:
        return None if self._entries.get(key) is None else self.need(key, kind)

    def get_list(self, key: str, kind: type[T]) -> tuple[T, ...]:
        items = enumerate(self.get(key, list, ()))
        return tuple(_convert(item, kind, f"{self._place}.{key}[{index}]") for index, item in items)

    def get_mapping(self, key: str, kind: type[T]) -> dict[str, T]:
        inner = self.get_object(key)
        return {name: inner.need(name, kind) for name in inner._entries} if inner else {}

    def need_object(self, key: str) -> Fields:
        return Fields(self.need(key, dict), f"{self._place}.{key}")

    def get_object(self, key: str) -> Fields | None:
        return self.need_object(key) if key in self._entries else None

    def get_objects(self, key: str) -> list[Fields]:
        items = enumerate(self.get(key, list, ()))
        return [Fields(item, f"{self._place}.{key}[{index}]") for index, item in items]
