"""The table of a report that was loaded from a file. A new estimate has the compiler's own."""

import heapq
from collections.abc import Mapping

from ._text import format_table, printable
from .records import Function, Kernel

_MOST_KERNELS = 20
_MAIN_SIZES = ("tm", "tn", "tk1", "tk0", "tq", "tkv", "tile")


def _describe_kernel(kernel: Kernel) -> list[str]:
    busy_us = kernel.pipes_us.get(kernel.bound)
    return [
        kernel.name + (f" x{kernel.count}" if kernel.count > 1 else ""),
        f"{kernel.total_us:.2f}",
        f"{kernel.roofline_us * kernel.count:.2f}",
        kernel.bound,
        f"{busy_us / kernel.pipeline_us:.0%}" if busy_us and kernel.pipeline_us else "",
        ",".join(f"{key}:{kernel.tiling[key]}" for key in _MAIN_SIZES if key in kernel.tiling)
        + ("  slow" if kernel.slow else ""),
    ]


def format_function(function: Function, soc: str) -> str:
    slowest = heapq.nlargest(_MOST_KERNELS, function.kernels, key=lambda kernel: kernel.total_us)
    shown = {kernel.index for kernel in slowest}
    rows = [["kernel", "time us", "roofline us", "bound", "busy", "tiling"]]
    rows += [_describe_kernel(kernel) for kernel in function.kernels if kernel.index in shown]
    rest = [kernel.total_us for kernel in function.kernels if kernel.index not in shown]
    if rest:
        rows.append([f"{len(rest)} more", f"{sum(rest):.2f}", "", "", "", ""])
    rows.append(["total", f"{function.pipeline_us:.2f}", f"{function.roofline_us:.2f}", "", "", ""])
    partial = f"  partial: {len(function.unmodelled)} unmodelled" if function.partial else ""
    title = printable(f"@{function.name} on {soc}")
    return f"{title}\n{format_table(rows, '<>><><')}{partial}{format_trust(function)}"


def format_trust(function: Function) -> str:
    """A further line, unless the report is too old to say."""
    if function.unvalidated_share is None:
        return ""
    error = "unknown" if function.typical_error is None else f"{function.typical_error:.0%}"
    share = f"{function.unvalidated_share:.0%}"
    return f"\n  typical error: {error}; never checked against a board: {share} of the time"


def format_origin(version: str | None, options: Mapping[str, str]) -> str:
    """Likewise."""
    if not version or not options:
        return ""
    settings = " ".join(f"{name}={value}" for name, value in options.items())
    return "\n" + printable(f"ascend-mlir {version} with {settings}")
