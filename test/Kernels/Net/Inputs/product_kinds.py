"""Matrix products, quantised and grouped ones, and convolutions."""

import math

from ir import arith, convert, listed
from problem import Problem, kind

WEIGHTS_THROUGH_GM = "a 910B has no path from UB to L1, so widened weights go through GM"
FEW_PIXELS = "img2col fills a fractal of 16 rows from one image only"
UNALIGNED = (
    "rows that start within a block load more slowly, and 4-bit products are four times as fast"
)
SUMS_THROUGH_GM = "a 910B has no path from L0C to UB, so the sums of each block go through GM"


def matrix_sizes(draw):
    return {name: draw.size((8, 150), (200, 4000)) for name in "mnk"}


def accumulate(factors, element, total):
    """A body that adds the product of two values to `total`."""
    return (
        f"%p = {arith('mul', element)} {factors} : {element}\n"
        f"%r = {arith('add', element)} {total}, %p : {element}\nlinalg.yield %r : {element}"
    )


@kind
def matmul(draw):
    element = draw.choice(["f16", "bf16", "i8"])
    wide = "i32" if element == "i8" else "f32"

    def operands(f, m, n, k):
        return f.argument([m, k], element), f.argument([k, n], element)

    def named(f, m, n, k):
        return f.named("matmul", operands(f, m, n, k), [m, n], wide)

    def widened(f, m, n, k):
        return f.named("matmul", [f.cast(x, wide) for x in operands(f, m, n, k)], [m, n], wide)

    def summed(f, m, n, k):
        a, b = (f.cast(x, wide) for x in operands(f, m, n, k))
        body = f"%r = {arith('mul', wide)} %a, %b : {wide}"
        return f.reduce("add", f.map("mnk", [(a, "m, k"), (b, "k, n")], [m, n, k], wide, body), [2])

    def fused(f, m, n, k):
        a, b = operands(f, m, n, k)
        step = "%r = math.fma %ac, %bc, %c : f32\nlinalg.yield %r : f32"
        body = convert("%a", element, wide) + convert("%b", element, wide)
        body += accumulate("%bc, %ac", wide, "%c") if element == "i8" else step
        return f.generic("kmn", [(a, "m, k"), (b, "k, n")], [(f.fill([m, n], wide), "m, n")], body)

    return Problem(matrix_sizes(draw), [named, widened, summed, fused])


@kind
def scaled_matmul(draw):
    """Bytes, perhaps unsigned, with a scale for each row and for each column."""
    unsigned = draw.flag()

    def operands(f, m, n, k):
        a, b = f.argument([m, k], "i8"), f.argument([n, k], "i8", True)
        return a, b, f.argument([m], "f32"), f.argument([n], "f32", True)

    def after(f, m, n, k):
        a, b, rows, columns = operands(f, m, n, k)
        body = convert("%a", "i8", "i32", unsigned) + convert("%b", "i8", "i32")
        body += accumulate("%ac, %bc", "i32", "%c")
        sums = f.generic("mnk", [(a, "m, k"), (b, "n, k")], [(f.fill([m, n], "i32"), "m, n")], body)
        return f.binary("mul", f.binary("mul", f.cast(sums, "f32"), rows, "i"), columns, "j")

    def before(f, m, n, k):
        a, b, rows, columns = operands(f, m, n, k)
        a = f.binary("mul", f.cast(a, "f32", unsigned), rows, "i")
        b = f.binary("mul", f.cast(b, "f32"), columns, "i")
        return f.named("matmul", [a, f.transpose(b, [1, 0])], [m, n], "f32")

    return Problem(matrix_sizes(draw), [after, before])


@kind
def blocked_matmul(draw):
    block = draw.choice([16, 16, 8, 32])

    def blocked(f, m, n, k):
        a, b = (f.argument([side, k, block, block], "f16") for side in (m, n))
        return f.named("mmt4d", [a, b], [m, n, block, block], "f32")

    return Problem(
        {name: size // block + 1 for name, size in matrix_sizes(draw).items()}, [blocked]
    )


@kind
def small_matmuls(draw):
    """A large batch of small or thin products."""
    m, n, k = draw.choice([1, draw.between(2, 40)]), draw.between(2, 200), draw.between(2, 100)

    def named(f, batch, n, k):
        a, b = f.argument([batch, m, k], "f16"), f.argument([batch, k, n], "f16")
        return f.named("batch_matmul", [a, b], [batch, m, n], "f32")

    def summed(f, batch, n, k):
        a, b = (f.cast(f.argument(shape, "f16"), "f32") for shape in ([batch, m, k], [batch, k, n]))
        inputs, body = [(a, "b, m, k"), (b, "b, k, n")], "%r = arith.mulf %a, %b : f32"
        return f.reduce("add", f.map("bmkn", inputs, [batch, m, k, n], "f32", body), [2])

    return Problem({"batch": draw.rest(max(m, k), max(n, k)), "n": n, "k": k}, [named, summed])


@kind
def quantised_weights(draw):
    element, narrow = draw.choice(["f16", "bf16"]), draw.choice(["i8", "i8", "i4"])
    group, has_offset, is_linear = draw.choice([0, 32, 128]), draw.flag(), draw.flag()
    m = draw.choice([1, 16, draw.size((2, 70), (2, 2000))])

    def operands(f, n, k):
        n, groups, each = 2 * n, k if group else 1, group or 32 * k
        order = "n, g, k" if is_linear else "g, k, n"
        shape = [n, groups, each] if is_linear else [groups, each, n]
        inputs = [(f.argument(shape, narrow, True), order)]
        inputs += [(f.argument([groups, n], element, True), "g, n") for _ in range(1 + has_offset)]
        body = convert("%a", narrow, element)
        body += f"%z = arith.subf %ac, %c : {element}\n" * has_offset
        body += f"%w = arith.mulf {'%z' if has_offset else '%ac'}, %b : {element}\n"
        return f.argument([m, groups * each], element), inputs, body, n, groups, each

    def dequantised(f, n, k):
        x, inputs, body, n, groups, each = operands(f, n, k)
        loops = inputs[0][1].split(", ")
        w = f.map(loops, inputs, inputs[0][0].shape, element, body.replace("%w", "%r"))
        w = f.reshape(w, [n, groups * each] if is_linear else [groups * each, n])
        w = f.transpose(w, [1, 0]) if is_linear else w
        return f.cast(f.named("matmul", [x, w], [m, n], "f32"), element)

    def inline(f, n, k):
        x, inputs, body, n, groups, each = operands(f, n, k)
        row, total = ("%d", "%e") if has_offset else ("%c", "%d")
        body += convert("%w", element, "f32") + convert(row, element, "f32")
        inputs.append((f.reshape(x, [m, groups, each]), "m, g, k"))
        output = (f.fill([m, n], "f32"), "m, n")
        return f.cast(
            f.generic("mngk", inputs, [output], body + accumulate(f"{row}c, %wc", "f32", total)),
            element,
        )

    k = draw.size((64, 700), (1000, 14_000)) // (group or 32) + 1
    excuses = {"bound": WEIGHTS_THROUGH_GM} if narrow == "i4" and not draw.is_950 else {}
    return Problem({"n": draw.size((8, 200), (500, 8000)), "k": k}, [dequantised, inline], excuses)


@kind
def half_byte_matmul(draw):
    def named(f, m, n, k):
        a, b = f.argument([m, 2 * k], "i4"), f.argument([2 * k, 2 * n], "i4", True)
        return f.named("matmul", [a, b], [m, 2 * n], "i32")

    def widened(f, m, n, k):
        a, b = f.argument([m, 2 * k], "i4"), f.argument([2 * k, 2 * n], "i4", True)
        return f.named("matmul", [f.cast(a, "i32"), f.cast(b, "i32")], [m, 2 * n], "i32")

    sizes = matrix_sizes(draw)
    return Problem(
        sizes, [named, widened], {"bound": UNALIGNED} if sizes["k"] % 32 or sizes["n"] % 32 else {}
    )


@kind
def block_scaled_matmul(draw):
    floats = [
        ("f8E4M3FN", "f32", 128),
        ("f8E4M3FN", "f8E8M0FNU", 32),
        ("f4E2M1FN", "f8E8M0FNU", 32),
    ]
    narrow, scale, block = draw.choice([("i8", "f32", 128), *floats * draw.is_950])

    def operands(f, m, n, k):
        return [
            (f.argument([side, 2 * k, block], narrow), f.argument([side, 2 * k], scale))
            for side in (m, n)
        ]

    def inline(f, m, n, k):
        (a, left), (b, right) = operands(f, m, n, k)
        body = "".join(map(convert, ["%a", "%b", "%c", "%d"], [narrow, scale] * 2, ["f32"] * 4))
        body += "%x = arith.mulf %ac, %bc : f32\n%y = arith.mulf %cc, %dc : f32\n"
        inputs = [(a, "m, g, k"), (left, "m, g"), (b, "n, g, k"), (right, "n, g")]
        return f.generic(
            "mngk",
            inputs,
            [(f.fill([m, n], "f32"), "m, n")],
            body + accumulate("%x, %y", "f32", "%e"),
        )

    def dequantised(f, m, n, k):
        a, b = (
            f.reshape(
                f.binary("mul", f.cast(x, "f32"), f.cast(s, "f32"), "i, j"),
                [x.shape[0], 2 * k * block],
            )
            for x, s in operands(f, m, n, k)
        )
        return f.named("matmul", [a, f.transpose(b, [1, 0])], [m, n], "f32")

    sizes = matrix_sizes(draw)
    excuses = {} if draw.is_950 else {"bound": SUMS_THROUGH_GM}
    return Problem(sizes | {"k": sizes["k"] // block + 1}, [inline, dequantised], excuses)


@kind
def experts(draw):
    count, picks = draw.choice([4, 16, 64]), draw.choice([1, 2, 8])
    element, narrow = draw.choice([("bf16", "bf16"), ("f16", "f16"), ("f16", "i8")])

    def gather(f, tokens, n, k):
        table, chosen = f.argument([count, n, k], narrow, True), f.argument([tokens, picks], "i64")
        body = (
            "%e = arith.index_cast %a : i64 to index\n%n = linalg.index 2 : index\n"
            "%k = linalg.index 3 : index\n"
            f"%r = tensor.extract {table.name}[%e, %n, %k] : {table.type}"
        )
        weights = f.map("tjnk", [(chosen, "t, j")], [tokens, picks, n, k], narrow, body)
        return weights, f.argument([tokens, k], element)

    def batched(f, tokens, n, k):
        weights, x = gather(f, tokens, n, k)
        body = f"%r = arith.bitcast %a : {element} to {element}"
        x = f.reshape(
            f.map("tjk", [(x, "t, k")], [tokens, picks, k], element, body), [tokens * picks, k, 1]
        )
        weights = f.reshape(f.cast(weights, element), [tokens * picks, n, k])
        return f.named("batch_matmul", [weights, x], [tokens * picks, n, 1], "f32")

    def einsum(f, tokens, n, k):
        weights, x = gather(f, tokens, n, k)
        body = convert("%a", element, "f32") + convert("%b", narrow, "f32")
        output = (f.fill([tokens, picks, n], "f32"), "t, j, n")
        inputs = [(x, "t, k"), (weights, "t, j, n, k")]
        return f.generic("tjnk", inputs, [output], body + accumulate("%ac, %bc", "f32", "%c"))

    sizes = {name: draw.size((8, 70), (500, 3000)) for name in "nk"}
    return Problem(sizes | {"tokens": draw.size((2, 40), (2, 2000))}, [batched, einsum])


def steps(rank, stride=1, dilation=1):
    each = f"tensor<{rank}xi64>"
    return f"{{strides = dense<{stride}> : {each}, dilations = dense<{dilation}> : {each}}}"


def draw_channels(draw):
    return {name: draw.size((3, 40), (32, 512)) for name in ("channels", "filters")}


def convolve(f, x, filters, window, is_first, stride=1, dilation=1):
    """With the channels first or last, in any number of dimensions."""
    rank, (batch, *rest) = len(window), x.shape
    channels, pixels = (rest[0], rest[1:]) if is_first else (rest[-1], rest[:-1])
    outputs = [
        (side - (taps - 1) * dilation - 1) // stride + 1
        for side, taps in zip(pixels, window, strict=True)
    ]
    letters = "dhw"[-rank:]
    op = f"conv_{rank}d_" + (f"nc{letters}_fc{letters}" if is_first else f"n{letters}c_{letters}cf")
    weights = f.argument(
        [filters, channels, *window] if is_first else [*window, channels, filters], x.element, True
    )
    shape = [batch, filters, *outputs] if is_first else [batch, *outputs, filters]
    wide = "i32" if x.element == "i8" else "f32"
    sums = f.named(op, [x, weights], shape, wide, steps(rank, stride, dilation))
    return sums if x.element == "i8" else f.cast(sums, x.element)


def place(is_first, batch, channels, pixels):
    return [batch, channels, *pixels] if is_first else [batch, *pixels, channels]


@kind
def convolution(draw):
    """Small, large and wide images, of one to three dimensions."""
    pixels = draw.choice(
        [
            [draw.between(1, 9)] * 2,
            [draw.size((9, 20), (14, 120))] * 2,
            [draw.size((1, 4), (3, 40)), draw.size((330, 900), (330, 5000))],
            [draw.size((20, 1500), (500, 40_000))],
            [draw.size((2, 5), (3, 16)), *[draw.size((3, 9), (8, 60))] * 2],
        ]
    )
    taps, stride, dilation = draw.choice(
        [(1, 1, 1), (3, 1, 1), (3, 1, 1), (3, 2, 1), (3, 1, 2), (5, 1, 1)]
    )
    element, is_first, adds = draw.choice(["f16", "f16", "bf16", "i8"]), draw.flag(), draw.flag()
    sizes, margin = draw_channels(draw), [taps // 2 * dilation] * len(pixels)

    def named(f, batch, width, channels, filters):
        x = f.argument(place(is_first, batch, channels, [*pixels[:-1], width]), element)
        x = f.pad(x, place(is_first, 0, 0, margin), place(is_first, 0, 0, margin))
        y = convolve(f, x, filters, [taps] * len(pixels), is_first, stride, dilation)
        return f.binary("add", y, f.argument(y.shape, y.element)) if adds else y

    batch = draw.rest(*pixels, max(sizes.values()))
    excuses = {"bound": FEW_PIXELS} if math.prod(pixels) < 16 * stride ** len(pixels) else {}
    return Problem(sizes | {"batch": batch, "width": pixels[-1]}, [named], excuses)


@kind
def transposed_convolution(draw):
    taps, stride = draw.choice([(2, 2), (3, 2), (4, 2), (4, 4), (5, 3)])
    side, sizes = draw.size((3, 12), (8, 100)), draw_channels(draw)

    def spaced(f, batch, side, channels, filters):
        x = f.argument([batch, side, side, channels], "f16")
        whole = (side - 1) * stride + 2 * taps - 1
        zeros = f.fill([batch, whole, whole, channels], "f16")
        x = f.insert(x, zeros, [0, taps - 1, taps - 1, 0], [1, stride, stride, 1])
        return convolve(f, x, filters, [taps, taps], False)

    def tosa(f, batch, side, channels, filters):
        given = [
            f.argument([batch, side, side, channels], "f16"),
            f.argument([filters, taps, taps, channels], "f16", True),
            f.argument([filters], "f16", True),
        ]
        given += [f.emit('"tosa.const"() <{values = dense<0.0> : $}> : () -> $', [1], "f16")] * 2
        whole = (side - 1) * stride + taps
        return f.emit(
            f"tosa.transpose_conv2d {listed(t.name for t in given)} {{acc_type = f32, "
            f"out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: {stride}, {stride}>}} "
            f": ({listed(t.type for t in given)}) -> $",
            [batch, whole, whole, filters],
            "f16",
        )

    batch = draw.rest(side * stride, side * stride, max(sizes.values()))
    return Problem(sizes | {"batch": batch, "side": side}, [spaced, tosa])


@kind
def filter_gradient(draw):
    taps, stride = draw.choice([(3, 1), (3, 2), (1, 1)])
    side, sizes = draw.size((9, 14), (9, 60)), draw_channels(draw)
    reads = f"n, c, y * {stride} + u, x * {stride} + v"

    def multiply(f, batch, side, channels, filters, written):
        whole = (side - 1) * stride + taps
        x = f.argument([batch, channels, whole, whole], "bf16")
        gradient = f.argument([batch, filters, side, side], "bf16")
        shape = [batch, filters, channels, taps, taps][-len(written) :]
        body = convert("%a", "bf16", "f32") + convert("%b", "bf16", "f32")
        inputs, output = (
            [(x, reads), (gradient, "n, f, y, x")],
            (f.fill(shape, "f32"), listed(written)),
        )
        return f.generic("nfcuvyx", inputs, [output], body + accumulate("%ac, %bc", "f32", "%c"))

    def direct(f, **sizes):
        return multiply(f, **sizes, written="fcuv")

    def for_each_image(f, **sizes):
        return f.reduce("add", multiply(f, **sizes, written="nfcuv"), [0])

    batch = draw.rest(side * stride, side * stride, max(sizes.values())) + 1
    return Problem(sizes | {"batch": batch, "side": side}, [direct, for_each_image])
