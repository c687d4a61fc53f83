"""Estimates the latency of MLIR programs on Huawei Ascend NPUs. docs/python.md describes it."""

import importlib
from typing import TYPE_CHECKING

from ._compiler import chips, estimate, lower
from ._extension import core as _compiled
from ._options import Options
from ._requests import request, request_many
from .comparison import Comparison
from .errors import AscendError, AscendWarning, Diagnostic
from .llm import Sizing, Sizings, size_llm
from .records import Advice, Collective, Function, Group, Kernel, Memory, Op, Unmodelled
from .report import Report, compare
from .sweeps import Sweep, Trial, sweep

__all__ = [
    "Advice",
    "AscendError",
    "AscendWarning",
    "Calibration",
    "Collective",
    "Comparison",
    "Diagnostic",
    "Function",
    "Group",
    "Kernel",
    "Memory",
    "Op",
    "Options",
    "Report",
    "Sizing",
    "Sizings",
    "Sweep",
    "Trial",
    "Unmodelled",
    "calibrate",
    "chips",
    "compare",
    "estimate",
    "lower",
    "request",
    "request_many",
    "run",
    "size_llm",
    "sweep",
]

if TYPE_CHECKING:
    from ._execution import run
    from .calibration.outcome import Calibration
    from .calibration.procedure import calibrate

    __version__: str
else:
    # These import NumPy, which would slow down the start of every command-line tool.
    _LAZY = {
        "Calibration": ".calibration.outcome",
        "calibrate": ".calibration.procedure",
        "run": "._execution",
    }

    def __getattr__(name):
        if name in _LAZY:
            return getattr(importlib.import_module(_LAZY[name], __name__), name)
        if name == "__version__":
            try:
                return _compiled.version()
            except ImportError:
                return "0+unbuilt"
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *_LAZY, "__version__"})
