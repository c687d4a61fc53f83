"""Runs the kernels of instructions.mlir, int4.mlir and mx.mlir in test/Inputs, against NumPy."""

import subprocess
from pathlib import Path

import numpy as np

INSTRUCTIONS = Path(__file__).parents[2] / "Inputs" / "instructions.mlir"


def draw(*shape, dtype=np.float32):
    """Small integers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(-8, 8, shape).astype(dtype)


def ragged_sum():
    x, bounds = draw(32, 64), np.int32([0, 3, 3, 20, 32])
    return [x, bounds], [[part.sum(0) for part in np.split(x, bounds[1:-1])], np.diff(bounds)]


def scalar_in_ub():
    x = draw(64)
    return [x], [np.where(np.arange(64) == 5, x.max(), x - x.max())]


def many_blocks():
    return [draw(1000, 64)], [2 * draw(1000, 64)]


def atomic_sum():
    x, start = draw(100, 64), draw(64)
    return [x, start], [start + x.sum(0)]


def scatter_rows():
    x, table = draw(8, 64), draw(32, 64)
    rows = np.int32([5, 0, 31, 5, 9, 2, 5, 17])
    expected = table.copy()
    np.add.at(expected, rows, x)
    return [x, 64 * rows[:, None], table.ravel()], [expected.ravel()]


def paged_product():
    cache, b, c = draw(16, 16, 32, dtype=np.float16), draw(32, 48, dtype=np.float16), draw(64, 48)
    pages = np.int32([7, 0, 15, 3])
    a = cache[pages].reshape(64, 32).astype(np.float32)
    return [cache.ravel(), 512 * pages[:, None], b, c], [c + a @ b]


def permute():
    x, order = draw(64), np.random.default_rng(1).permutation(64).astype(np.int32)
    return [x, order], [x[order], x[np.argsort(order)]]


def sort():
    x = draw(64)
    order = np.argsort(-x, kind="stable").astype(np.int32)
    return [x], [np.stack([x[order].view(np.int32), order], 1).ravel()]


def fma():
    # Rounding the product first would lose the last bits.
    x = np.random.default_rng(1).standard_normal(64).astype(np.float32)
    return [x, -3 * x], [3 * x.astype(np.float64) - 3 * x]


def pack(nibbles):
    return (nibbles[:, ::2] & 15 | nibbles[:, 1::2] << 4).astype(np.int8)


def int4_product():
    a, b = draw(32, 128, dtype=np.int32), draw(128, 64, dtype=np.int32)
    return [pack(a), pack(b)], [a @ b]


def mx_product():
    # The values of f4E2M1FN, in the order of their bits.
    values = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
    a, b = draw(32, 128, dtype=np.int32) & 15, draw(128, 64, dtype=np.int32) & 15
    exponents = [draw(rows, 4, dtype=np.int32) // 4 for rows in (32, 64)]
    left, right = (np.repeat(2.0**each, 32, 1) for each in exponents)
    scales = [(each + 127).astype(np.int8) for each in exponents]
    return [pack(a), pack(b), *scales], [(values[a] * left) @ (values[b] * right.T)]


CASES = {
    case.__name__: case
    for case in (
        *(ragged_sum, scalar_in_ub, many_blocks, atomic_sum, scatter_rows, paged_product),
        *(permute, sort, fma),
    )
}


def check(source, case, soc):
    passes = [f"--ascend-plan-memory=soc={soc}", f"--ascend-insert-sync=soc={soc}"]
    subprocess.run(["ascend-opt", source, *passes, "-o", "finished.mlir"], check=True)
    inputs, expected = case()
    options = ["--entry", case.__name__, "--soc", soc]
    for number, array in enumerate(inputs):
        np.save(f"in{number}.npy", array)
        options.append(f"--input=in{number}.npy")
    options += [f"--output=out{number}.npy" for number in range(len(expected))]
    subprocess.run(["ascend-run", "finished.mlir", *options], check=True)
    for number, array in enumerate(expected):
        np.testing.assert_array_equal(np.load(f"out{number}.npy"), array, case.__name__)
    # The checker knows what each instruction reads and writes: without flags they race.
    bare = subprocess.run(["ascend-run", source, *options], capture_output=True, check=False)
    assert b"error: race" in bare.stderr, (case.__name__, bare.stderr)


if __name__ == "__main__":
    for soc in ("910B1", "950PR"):
        for case in CASES.values():
            check(INSTRUCTIONS, case, soc)
    check(INSTRUCTIONS.with_name("int4.mlir"), int4_product, "910B1")
    check(INSTRUCTIONS.with_name("mx.mlir"), mx_product, "950PR")
