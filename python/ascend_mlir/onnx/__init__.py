"""Converts ONNX models to linalg on tensors, through torch-mlir. docs/onnx.md describes it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._extras import require_extra
from .._files import PathLike
from .._options import Shapes
from .._text import printable
from ..errors import AscendError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._model import Weight

__all__ = ["Converted", "convert"]


@dataclass(frozen=True)
class Converted:
    """The function `@main` takes `inputs` and then `weights`. `str()` gives the MLIR.

    `inputs` has the shape of each input, and `weights` the names of the large initialisers.
    """

    mlir: str = field(repr=False)
    inputs: Mapping[str, tuple[int, ...]]
    _weights: tuple[Weight, ...] = field(repr=False)

    def __str__(self) -> str:
        return self.mlir

    @property
    def weights(self) -> tuple[str, ...]:
        return tuple(weight.tensor.name for weight in self._weights)

    def weight_arrays(self) -> list[NDArray[Any]]:
        """The values of `weights`, as `ascend_mlir.run` takes them. It reads external data."""
        return [weight.read() for weight in self._weights]


def convert(path: PathLike, shapes: str | Shapes | None = None) -> Converted:
    """Converts a model for one set of sizes. The result is a source for all of `ascend_mlir`.

    shapes: sizes by the name or index of an input, or by the name of a symbolic dimension, as
        {"input_ids": (1, 128)} or "batch_size:1,sequence_length:128"

    Raises `AscendError` if the file is no valid model, a size is missing, or an op is unsupported.
    """
    require_extra("onnx", "onnx and torch-mlir", "onnx", "torch_mlir.extras.onnx_importer")
    from ._linalg import simplify, to_linalg
    from ._model import LIBRARY_ERRORS, ModelError, load, summarise, take_weights
    from ._sizes import fix_inputs, read_sizes

    sizes = read_sizes(shapes)
    try:
        model = load(path)
        inputs = fix_inputs(model.graph, sizes)
        weights = take_weights(model, os.path.dirname(os.path.abspath(path)))
        model = simplify(model, len(inputs))
        used = {each.name for each in model.graph.input}
        kept = tuple(weight for weight in weights if weight.tensor.name in used)
        return Converted(to_linalg(model, len(inputs)), inputs, kept)
    except ModelError as error:
        raise AscendError(printable(f"{os.fsdecode(path)}: {error}")) from error
    except LIBRARY_ERRORS as error:
        reason = f"the model is not valid: {summarise(error)}; export or download it again"
        raise AscendError(printable(f"{os.fsdecode(path)}: {reason}")) from error
