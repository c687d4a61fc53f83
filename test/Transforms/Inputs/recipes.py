"""Runs each vector instruction, in each type, as both generations expand it, against NumPy."""

import subprocess

import numpy as np

SIZE = 512
TYPES = {
    "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64,
    "f16": np.float16, "f32": np.float32, "i1": np.bool_,
}  # fmt: skip
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
random = np.random.default_rng(1)


def draw(name):
    """Integers of every magnitude, after all pairs of the extreme ones."""
    limits = np.iinfo(TYPES[name])
    edges = [limits.min, limits.min + 1, -2, -1, 0, 1, 2, limits.max - 1, limits.max]
    pair = random.integers(limits.min, limits.max, (2, SIZE), dtype=TYPES[name], endpoint=True)
    pair >>= random.integers(0, limits.bits, pair.shape).astype(pair.dtype)
    pair[:, : len(edges) ** 2] = np.reshape(np.meshgrid(edges, edges), (2, -1))
    return pair


def divide(a, b):
    pairs = zip(a.tolist(), b.tolist(), strict=True)
    return np.array(
        [abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) for x, y in pairs], a.dtype
    )


def integer_cases(name):
    a, b = draw(name)
    amount, divisor = b & (8 * a.itemsize - 1), np.where((b == 0) | (b == -1), 3, b).astype(a.dtype)
    for op, function in [
        ("vadd", np.add), ("vsub", np.subtract), ("vmul", np.multiply), ("vmax", np.maximum),
        ("vmin", np.minimum), ("vand", np.bitwise_and), ("vor", np.bitwise_or),
        ("vxor", np.bitwise_xor), ("vcmp eq", np.equal), ("vcmp ne", np.not_equal),
        ("vcmp lt", np.less), ("vcmp le", np.less_equal), ("vcmp gt", np.greater),
        ("vcmp ge", np.greater_equal),
    ]:  # fmt: skip
        yield op, [a, b], function(a, b)
    yield "vabs", [a], np.abs(a)
    yield "vnot", [a], ~a
    yield "vdiv", [a, divisor], divide(a, divisor)
    yield "vshl", [a, amount], a << amount
    yield "vshr", [a, amount], a >> amount
    unsigned = f"u{a.itemsize}"
    yield "vshru", [a, amount], (a.view(unsigned) >> amount.view(unsigned)).view(a.dtype)
    yield "vselect", [a < b, a, b], np.minimum(a, b)
    for kind, function in [("add", np.add), ("max", np.maximum), ("min", np.minimum)]:
        yield f"vreduce {kind}", [a], function.reduce(a, dtype=a.dtype, keepdims=True)
    for other in ("i8", "i16", "i32", "i64", "f32"):
        if other != name:
            yield "vcast", [a], a.astype(TYPES[other])


def float_cases(name):
    x = random.uniform(-127, 127, SIZE).astype(TYPES[name])
    # Just beside a half, where rounding twice would go wrong.
    x[:64] = np.nextafter(np.arange(64, dtype=x.dtype) + x.dtype.type(0.5), x[64:128])
    for other in ("i8", "i16", "i32", "i64"):
        yield "vcast", [x], x.astype(TYPES[other])
        yield "vcast round even", [x], np.rint(x).astype(TYPES[other])
    yield "vrec", [x], 1 / x
    # Exact roots, so that one rounding and two agree.
    roots = random.integers(1, 45, SIZE).astype(x.dtype)
    yield "vrsqrt", [roots * roots], 1 / roots


def write_launch(number, op, arrays):
    def describe(array, space=""):
        return f"memref<{array.size}x{NAMES[array.dtype]}{space}>"

    local = [describe(array, ", #ascend.mem<ub>") for array in arrays]
    *sources, target = range(len(arrays))
    head, _, rounding = op.partition(" round ")
    lines = [f"%t{i} = ascend.alloc : {tile}" for i, tile in enumerate(local)]
    lines += [
        f"ascend.copy %g{number}_{i} to %t{i} : {describe(arrays[i])} to {local[i]}"
        for i in sources
    ]
    lines += [
        "ascend.barrier all",
        f"ascend.{head} {', '.join(f'%t{i}' for i in sources)} into %t{target} "
        f"{rounding and 'round ' + rounding} : {', '.join(local)}",
        "ascend.barrier all",
        f"ascend.copy %t{target} to %g{number}_{target} : {local[-1]} to {describe(arrays[-1])}",
    ]
    arguments = [f"%g{number}_{i}: {describe(array)}" for i, array in enumerate(arrays)]
    body = "\n".join(lines)
    return arguments, f'ascend.launch "{op}" {{ ascend.vector %core in 1 {{\n{body}\n}} }}'


def main():
    cases = [case for name in ("i16", "i32", "i64") for case in integer_cases(name)]
    cases += [case for name in ("f16", "f32") for case in float_cases(name)]
    arguments, launches, files = [], [], []
    for number, (op, sources, expected) in enumerate(cases):
        own, launch = write_launch(number, op, [*sources, expected])
        arguments += own
        launches.append(launch)
        for index, source in enumerate(sources):
            np.save(f"in{number}_{index}.npy", source)
            files.append(f"--input=in{number}_{index}.npy")
        files.append(f"--output=out{number}.npy")
    text = "\n".join([f"func.func @f({', '.join(arguments)}) {{", *launches, "return }"])
    wrong = []
    for soc in ("910B1", "950PR"):
        command = ["ascend-run", "-", "--soc", soc, *files]
        subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.DEVNULL)
        wrong += [
            (soc, op, sources[-1].dtype, expected.dtype)
            for number, (op, sources, expected) in enumerate(cases)
            if not np.array_equal(np.load(f"out{number}.npy"), expected)
        ]
    assert not wrong, wrong


main()
