"""Runs an imported kernel of kernels.test, and compares its result with NumPy's.

compare.py KERNEL PROGRAM SIZE...
"""

import subprocess
import sys

import numpy as np

rng = np.random.default_rng(0)


def softmax(rows, width):
    x = rng.standard_normal((rows, width), np.float32)
    return [x], np.exp(x) / np.exp(x).sum(1, keepdims=True)


def matmul(m, k):
    a, b = (rng.uniform(-1, 1, shape).astype("f2") for shape in ((m, k), (k, 32)))
    return [a, b], a.astype("f8") @ b.astype("f8")


def mixed(m):
    inputs, product = matmul(m, 32)
    return inputs, np.exp(product)


def main(kernel, program, *sizes):
    inputs, expected = globals()[kernel](*map(int, sizes))
    command = ["ascend-run", program, "--output", f"{program}.npy"]
    for number, array in enumerate(inputs):
        np.save(f"{program}.{number}.npy", array.ravel())
        command += ["--input", f"{program}.{number}.npy"]
    subprocess.run(command, check=True)
    np.testing.assert_allclose(np.load(f"{program}.npy"), expected.ravel(), rtol=1e-5, atol=1e-5)


main(*sys.argv[1:])
