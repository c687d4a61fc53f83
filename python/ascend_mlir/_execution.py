"""Runs tile programs on NumPy arrays."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._extension import core, failures_as_errors, to_diagnostics
from ._job import make_job
from ._options import LoweringOptions, Shapes
from ._source import find_onnx_file
from ._text import printable
from .errors import AscendError, warn_about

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


def _convert_onnx(
    path: str, inputs: tuple[ArrayLike, ...], shapes: str | Shapes | None
) -> tuple[str, tuple[ArrayLike, ...]]:
    """The MLIR, and the values of all its arguments."""
    from .onnx import convert

    model = convert(path, shapes or dict(enumerate(map(np.shape, inputs))))
    if len(inputs) != len(model.inputs):
        names = ", ".join(model.inputs)
        raise AscendError(printable(f"{path} takes the inputs {names}, but got {len(inputs)}"))
    return model.mlir, (*inputs, *model.weight_arrays())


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

    An ONNX model takes all of its inputs or none. With them, it runs on its own weights.
    """
    if inputs and (path := find_onnx_file(source)):
        source, inputs = _convert_onnx(path, inputs, options.pop("shapes", None))
    job = make_job(
        source,
        options,
        LoweringOptions.__annotations__,
        compare=compare,
        tolerance=tolerance,
        entry=entry,
        seed=seed,
    )
    files = [_to_npy(value, index) for index, value in enumerate(inputs)]
    with failures_as_errors():
        outputs, _, diagnostics = core.run(job.source.data, job.source.name, job.options, files)
    warn_about(to_diagnostics(diagnostics))
    return tuple(np.load(io.BytesIO(output), allow_pickle=False) for output in outputs)
