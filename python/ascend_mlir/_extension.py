"""Loads the extension module when it is first needed, and translates its failures."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .errors import Diagnostic, to_error

if TYPE_CHECKING:
    from . import _core as core
else:

    class _LazyModule:
        """Calibration and the scripts import the package from a checkout, where it is not built."""

        def __getattr__(self, name):
            if name.startswith("__"):
                raise AttributeError(name)
            try:
                module = importlib.import_module("._core", __package__)
            except ImportError as error:
                raise ImportError(
                    f"this needs the compiled part of ascend_mlir, which did not load: {error}; "
                    "install the package with pip, in place of importing it from its sources",
                    name=error.name,
                ) from error
            return getattr(module, name)

    core = _LazyModule()

__all__ = ["core", "failures_as_errors", "to_diagnostics"]


def to_diagnostics(entries: Iterable[tuple[str, str, str]]) -> tuple[Diagnostic, ...]:
    return tuple(Diagnostic(*entry) for entry in entries)


@contextmanager
def failures_as_errors() -> Iterator[None]:
    failure_type = core.Failure
    try:
        yield
    except failure_type as failure:
        raise to_error(to_diagnostics(failure.args[0])) from None
