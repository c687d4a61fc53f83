"""Running on NumPy arrays."""

from typing import Any

import numpy as np
import pytest
from ascend_mlir import AscendError, lower, run
from samples import ADD, DYNAMIC_ADD, MATMUL

A = np.arange(32, dtype=np.float32).reshape(4, 8)


def test_a_matmul_agrees_with_numpy_and_with_the_reference() -> None:
    generator = np.random.default_rng(0)
    a, b = (generator.integers(-2, 3, shape) for shape in [(64, 256), (256, 128)])
    [c] = run(MATMUL, a.astype(np.float16), b.astype(np.float16), compare=True, tiling={"tm": 32})
    assert c.dtype == np.float16 and c.flags.writeable
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize(
    "value",
    [
        np.asfortranarray(A),
        np.arange(128.0).reshape(8, 16)[::-2, ::2],
        np.broadcast_to(np.float32(3), (4, 8)),
        A.astype(">f4"),
        A.astype(np.longdouble),
        A.astype(np.uint8),
        A > 9,
        A.tolist(),
    ],
    ids=["fortran", "strided", "broadcast", "big-endian", "long", "bytes", "flags", "list"],
)
def test_any_layout_and_type(value: Any) -> None:
    np.testing.assert_array_equal(run(ADD, value, A)[0], np.asarray(value) + A)


def test_missing_inputs_follow_the_seed() -> None:
    first, again, other = (run(ADD, A, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_shapes_entry_and_tile_ir() -> None:
    [c] = run(DYNAMIC_ADD + MATMUL, A, A, entry="add", shapes={0: A.shape, 1: A.shape})
    np.testing.assert_array_equal(c, 2 * A)
    np.testing.assert_array_equal(run(lower(ADD), A, A)[-1], 2 * A)


def test_bf16_comes_back_as_float32() -> None:
    [c] = run(ADD.replace("f32", "bf16"), A, A)
    assert c.dtype == np.float32
    np.testing.assert_array_equal(c, 2 * A)


def test_a_mismatch_is_an_error() -> None:
    source = MATMUL.replace("f16", "f32")
    with pytest.raises(AscendError, match="differ|mismatch"):
        run(source, precision="hf32", compare=True, tolerance=1e-9)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [([A.T], r"\(8, 4\).*\(4, 8\)"), ([1.0], "shape"), ([A[:0]], "shape"), ([A] * 3, "input")],
)
def test_wrong_shapes_and_counts(inputs: list[Any], message: str) -> None:
    with pytest.raises(AscendError, match=message):
        run(ADD, *inputs)


@pytest.mark.parametrize(
    "value", [None, "text", A.astype(complex), A.astype(object), [[1], [1, 2]], np.zeros(2, "i,i")]
)
def test_wrong_types(value: Any) -> None:
    with pytest.raises(TypeError, match="input 1 "):
        run(ADD, A, value)


@pytest.mark.parametrize("option", [{"topology": "a3"}, {"rank": 0}, {"exact": True}], ids=str)
def test_options_of_timing_are_refused(option: dict[str, object]) -> None:
    with pytest.raises(TypeError, match="unknown option"):
        run(ADD, **option)
