"""Runs tile programs on NumPy arrays."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._extension import core, failures_as_errors, to_diagnostics
from ._options import LoweringOptions, format_options
from ._source import read_source
from .errors import warn_about

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _to_npy(value: ArrayLike, index: int) -> bytes:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise TypeError(f"input {index} is not an array: {error}") from None
    if array.dtype.char == "g":
        array = array.astype(np.float64)
    elif array.dtype.char not in "?efd" + np.typecodes["AllInteger"]:
        # Other packages add bf16 and f8 to NumPy. A file cannot name them.
        if not np.can_cast(array.dtype, np.float32):
            raise TypeError(
                f"input {index} holds {array.dtype}, but must hold floats, integers or booleans"
            )
        array = array.astype(np.float32)
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def run(
    source: object,
    *inputs: ArrayLike,
    compare: bool = False,
    tolerance: float | None = None,
    entry: str | None = None,
    seed: int | None = None,
    **options: Unpack[LoweringOptions],
) -> tuple[NDArray[Any], ...]:
    """Lowers the source and runs its tile program on the CPU, as `ascend-run` does.

    `inputs` go to the arguments that the function reads, in order and converted to their types; the
    rest get values from `seed`. Gives the function's results, then the arguments that it writes,
    with bf16 and f8 as float32. With `compare`, a difference from upstream MLIR's CPU lowering
    beyond `tolerance` is an `AscendError`. Source and options are as for `estimate`.
    """
    formatted = format_options(
        options,
        LoweringOptions.__annotations__,
        compare=compare,
        tolerance=tolerance,
        entry=entry,
        seed=seed,
    )
    given = read_source(source)
    files = [_to_npy(value, index) for index, value in enumerate(inputs)]
    with failures_as_errors():
        outputs, _, diagnostics = core.run(given.data, given.name, formatted, files)
    warn_about(to_diagnostics(diagnostics))
    return tuple(np.load(io.BytesIO(output), allow_pickle=False) for output in outputs)
