"""Movement, reductions, and the ops that go by order or by indices."""

from ir import arith, convert, listed
from problem import Problem, kind

SORT_RATE = "the sort unit takes two elements in a cycle"
LONG_SORTS = f"{SORT_RATE}, and our own merging is slow once the results outgrow UB"
GATHER_RATE = "a 910B gathers five elements of UB in a cycle"
NO_BYTES = "a 910B neither computes on bytes nor reduces integers, so each takes several casts"
LONE_ELEMENTS = "a transfer moves a row, so each scattered element or short row takes one"


def indices(loops):
    return "".join(f"%{loop} = linalg.index {n} : index\n" for n, loop in enumerate(loops))


@kind
def broadcast(draw):
    columns, element, along = draw.between(2, 300), draw.real(), draw.choice("ij")

    def mapped(f, rows, columns):
        x = f.argument([rows, columns], element)
        return f.binary("mul", x, f.argument([rows if along == "i" else columns], element), along)

    def spread(f, rows, columns):
        x = f.argument([rows, columns], element)
        y = f.argument([rows if along == "i" else columns], element)
        empty = f.empty(x.shape, element)
        text = f"linalg.broadcast ins({y.name} : {y.type}) outs({empty.name} : $)"
        return f.binary(
            "mul", x, f.emit(f"{text} dimensions = [{int(along == 'i')}]", x.shape, element)
        )

    return Problem({"rows": draw.rest(columns), "columns": columns}, [mapped, spread])


@kind
def strided_slice(draw):
    columns, step, element = draw.between(2, 3000), draw.choice([2, 2, 3, 4]), draw.element()

    def sliced(f, rows, columns):
        x = f.argument([rows, columns * step], element)
        return f.slice(x, [0, 1], [rows, columns], [1, step])

    def mapped(f, rows, columns):
        x = f.argument([rows, columns * step], element)
        body = f"%r = arith.bitcast %a : {element} to {element}"
        return f.map("ij", [(x, f"i, j * {step} + 1")], [rows, columns], element, body)

    return Problem({"rows": draw.rest(columns, step), "columns": columns}, [sliced, mapped])


@kind
def short_slice(draw):
    columns, element = draw.between(2, 200), draw.element()
    kept = draw.between(max(columns // 4, 1), columns - 1)

    def sliced(f, rows, columns):
        return f.slice(f.argument([rows, columns], element), [0, columns - kept], [rows, kept])

    return Problem({"rows": draw.rest(columns), "columns": columns}, [sliced])


@kind
def reverse(draw):
    inner, length, element = draw.choice([1, 1, 3, 40]), draw.between(2, 20_000), draw.element()

    def sliced(f, rows, length):
        x = f.argument([rows, length, inner], element)
        return f.slice(x, [0, length - 1, 0], x.shape, [1, -1, 1])

    def tosa(f, rows, length):
        x = f.argument([rows, length, inner], element)
        return f.emit(f"tosa.reverse {x.name} {{axis = 1 : i32}} : ($) -> $", x.shape, element)

    return Problem({"rows": draw.rest(length, inner), "length": length}, [sliced, tosa])


@kind
def interleave(draw):
    parts, columns, element = draw.choice([2, 2, 3, 4]), draw.between(4, 500), draw.real()

    def stacked(f, rows, columns):
        pieces = [f.argument([rows, columns, 1], element) for _ in range(parts)]
        return f.concat(pieces, 2)

    def inserted(f, rows, columns):
        whole = f.empty([rows, columns * parts], element)
        for part in range(parts):
            whole = f.insert(f.argument([rows, columns], element), whole, [0, part], [1, parts])
        return whole

    return Problem({"rows": draw.rest(columns, parts), "columns": columns}, [stacked, inserted])


@kind
def concatenate(draw):
    widths, element = [draw.between(1, 100) for _ in range(draw.choice([2, 3, 5]))], draw.element()

    def joined(f, rows, first):
        return f.concat([f.argument([rows, width], element) for width in [first, *widths[1:]]], 1)

    return Problem({"rows": draw.rest(sum(widths)), "first": widths[0]}, [joined])


@kind
def pad(draw):
    columns, low, high = draw.between(1, 300), draw.choice([0, 0, 1, 3]), draw.choice([1, 2, 13])
    element = draw.element()

    def padded(f, rows, columns):
        return f.pad(f.argument([rows, columns], element), [0, low], [0, high], 1)

    def joined(f, rows, columns):
        parts = [f.fill([rows, low], element, 1), f.argument([rows, columns], element)]
        return f.concat([*parts[not low :], f.fill([rows, high], element, 1)], 1)

    return Problem({"rows": draw.rest(columns + low + high), "columns": columns}, [padded, joined])


@kind
def transpose(draw):
    a, b, element = draw.between(2, 2000), draw.between(2, 70), draw.element()
    order = draw.choice([[0, 2, 1], [2, 0, 1], [1, 0, 2], [2, 1, 0], [1, 2, 0]])
    if draw.flag():
        a, b = b, a

    def named(f, rows, a, b):
        return f.transpose(f.argument([rows, a, b], element), order)

    return Problem({"rows": draw.rest(a, b), "a": a, "b": b}, [named])


@kind
def upsample(draw):
    factor, width, inner = (
        draw.choice([2, 2, 3, 4]),
        draw.between(4, 700),
        draw.choice([1, 1, 3, 32]),
    )
    element = draw.element()

    def extracted(f, rows, width):
        x = f.argument([rows, width, inner], element)
        body = (
            f"{indices('ijk')}%n = arith.constant {factor} : index\n"
            "%y = arith.divui %i, %n : index\n%x = arith.divui %j, %n : index\n"
            f"%r = tensor.extract {x.name}[%y, %x, %k] : {x.type}"
        )
        return f.map("ijk", [], [rows * factor, width * factor, inner], element, body)

    def repeated(f, rows, width):
        x = f.argument([rows, width, inner], element)
        body = f"%r = arith.bitcast %a : {element} to {element}"
        return f.map("ijklm", [(x, "i, k, m")], [rows, factor, width, factor, inner], element, body)

    sizes = {"rows": draw.rest(width, inner, factor, factor), "width": width}
    return Problem(sizes, [extracted, repeated])


@kind
def resize(draw):
    """Linear along the rows, and nearest across them, by any ratio."""
    width, element = draw.size((5, 90), (20, 1500)), draw.real()
    height, ratio = draw.size((3, 20), (20, 300)), draw.choice([0.6, 1.3, 1.5, 2.0])

    def resized(f, planes, height, width):
        x = f.argument([planes, height, width], element)
        body = indices("ijk") + f"%step = arith.constant {1 / ratio:.4f} : f32\n"
        for loop, size in (("j", height), ("k", width)):
            body += (
                f"%{loop}i = arith.index_cast %{loop} : index to i32\n"
                f"%{loop}f = arith.sitofp %{loop}i : i32 to f32\n"
                f"%{loop}s = arith.mulf %{loop}f, %step : f32\n"
                f"%{loop}n = arith.fptosi %{loop}s : f32 to i32\n"
                f"%{loop}m = arith.constant {size - 2} : i32\n"
                f"%{loop}c = arith.minsi %{loop}n, %{loop}m : i32\n"
                f"%{loop}x = arith.index_cast %{loop}c : i32 to index\n"
            )
        body += (
            "%one = arith.constant 1 : index\n%next = arith.addi %kx, %one : index\n"
            f"%left = tensor.extract {x.name}[%i, %jx, %kx] : {x.type}\n"
            f"%right = tensor.extract {x.name}[%i, %jx, %next] : {x.type}\n"
            f"%r = arith.addf %left, %right : {element}"
        )
        return f.map("ijk", [], [planes, int(height * ratio), int(width * ratio)], element, body)

    sizes = {"planes": draw.rest(height, width, 3), "height": height, "width": width}
    return Problem(sizes, [resized], {} if draw.is_950 else {"bound": GATHER_RATE})


@kind
def reduction(draw):
    op, element = draw.choice(["add", "max"]), draw.choice(["f32", "f32", "f16", "i32", "i8"])
    element = "f32" if op == "add" and element == "f16" else element
    short = draw.choice([1, draw.between(2, 70), draw.between(2, 3000)])
    is_first, dim = draw.flag(), draw.choice([0, 1])

    def reduced(f, long, short):
        x = f.argument([short, long] if is_first else [long, short], element)
        return f.reduce(op, x, [dim if short > 1 else int(is_first)])

    sizes = {"long": draw.rest(short), "short": max(short, 2) if draw.flag() else short}
    return Problem(
        sizes, [reduced], {"bound": NO_BYTES} if element == "i8" and not draw.is_950 else {}
    )


@kind
def softmax(draw):
    element = draw.real()
    length = draw.choice([draw.between(2, 70), draw.size((70, 20_000), (70, 1 << 21))])

    def named(f, rows, length):
        x = f.cast(f.argument([rows, length], element), "f32")
        empty = f.empty(x.shape, "f32")
        text = f"linalg.softmax dimension(1) ins({x.name} : $) outs({empty.name} : $) -> $"
        return f.cast(f.emit(text, x.shape, "f32"), element)

    return Problem({"rows": draw.rest(length), "length": length}, [named])


@kind
def group_norm(draw):
    groups, each, element = draw.choice([1, 2, 8, 32]), draw.between(1, 40), draw.real()

    def normed(f, each, pixels):
        x = f.cast(f.argument([groups, each, pixels], element), "f32")
        share = f.scalar(1 / (each * pixels), "f32").name
        body = f"%m = arith.mulf %b, {share} : f32\n%r = arith.subf %a, %m : f32"
        x = f.map("ijk", [(x, "i, j, k"), (f.reduce("add", x, [1, 2]), "i")], x.shape, "f32", body)
        squares = f.reduce("add", f.binary("mul", x, x), [1, 2])
        body = (
            f"%m = arith.mulf %b, {share} : f32\n%s = math.rsqrt %m : f32\n"
            "%n = arith.mulf %a, %s : f32\n%r = arith.mulf %n, %c : f32"
        )
        inputs = [(x, "i, j, k"), (squares, "i"), (f.argument([groups, each], "f32"), "i, j")]
        return f.cast(f.map("ijk", inputs, x.shape, "f32", body), element)

    return Problem({"each": each, "pixels": draw.rest(groups, each) + 1}, [normed])


@kind
def argmax(draw):
    element, axis = draw.choice(["f16", "f32", "i8", "i16", "i32"]), draw.choice([0, 1, 1])
    short = draw.choice([draw.between(2, 70), draw.between(2, 3000)])
    is_first = draw.flag()

    def tosa(f, long, short):
        x = f.argument([short, long] if is_first else [long, short], element)
        text = f"tosa.argmax {x.name} {{axis = {axis} : i32}} : ({x.type}) -> $"
        return f.emit(text, [x.shape[1 - axis]], "i32")

    excuses = {"bound": NO_BYTES} if element == "i8" and not draw.is_950 else {}
    return Problem({"long": draw.rest(short), "short": short}, [tosa], excuses)


@kind
def product_of_terms(draw):
    length, dim = draw.between(2, 3000), draw.choice([0, 1])

    def multiplied(f, rows, length):
        return f.reduce("mul", f.argument([rows, length], "i32"), [dim], 1)

    return Problem({"rows": draw.rest(length) + 1, "length": length}, [multiplied])


@kind
def cumsum(draw):
    element, inner = draw.choice(["f32", "f16", "i32"]), draw.choice([1, 1, 5, 300])
    length = draw.size((2, 6000), (4, 1 << 20) if inner == 1 else (4, 4000))

    def own(f, rows, length):
        x = f.argument([rows, length, inner], element)
        return f.emit(f"ascend.cumsum {x.name} along 1 : $", x.shape, element)

    def masked(f, rows, length):
        x, wide = f.argument([rows, length, inner], element), element.replace("16", "32")
        body = (
            f"{indices('ijkl')}%seen = arith.cmpi sle, %l, %j : index\n"
            f"{convert('%a', element, wide)}"
            f"%t = arith.select %seen, %ac, {f.scalar(0, wide).name} : {wide}\n"
            f"%r = {arith('add', wide)} %b, %t : {wide}\nlinalg.yield %r : {wide}"
        )
        sums = f.generic("ijkl", [(x, "i, l, k")], [(f.fill(x.shape, wide), "i, j, k")], body)
        return f.cast(sums, element)

    return Problem({"rows": draw.rest(length, inner), "length": length}, [own, masked])


@kind
def top_k(draw):
    element, length = (
        draw.choice(["f16", "bf16", "f32", "i8", "i32"]),
        draw.size((2, 7000), (8, 200_000)),
    )
    k, order = draw.choice([draw.between(1, length), length]), draw.choice(["", "smallest"])

    def own(f, rows, length):
        x = f.argument([rows, length], element)
        values, places = f.tensor([rows, k], element), f.tensor([rows, k], "i64")
        f.lines.append(
            f"{values.name}, {places.name} = ascend.top_k {x.name} along 1 {order} "
            f": {x.type} -> {values.type}, {places.type}"
        )
        return [values, places]

    sizes = {"rows": draw.rest(length, 4), "length": length}
    return Problem(sizes, [own], {"bound": SORT_RATE if length <= 4096 else LONG_SORTS})


@kind
def gather_elements(draw):
    length, element = draw.between(2, 4000), draw.element()
    picks = draw.between(max(length // 8, 1), 2 * length)

    def taken(f, rows, length):
        x, places = f.argument([rows, length], element), f.argument([rows, picks], "i32")
        body = (
            "%i = linalg.index 0 : index\n%j = arith.index_cast %a : i32 to index\n"
            f"%r = tensor.extract {x.name}[%i, %j] : {x.type}"
        )
        return f.map("ij", [(places, "i, j")], places.shape, element, body)

    return Problem({"rows": draw.rest(max(length, picks)), "length": length}, [taken])


@kind
def gather_rows(draw):
    columns, element, table = draw.between(2, 3000), draw.real(), draw.size((2, 300), (4, 30_000))

    def tosa(f, picks, columns):
        x, rows = f.argument([1, table, columns], element), f.argument([1, picks], "i32")
        text = f"tosa.gather {x.name}, {rows.name} : ({x.type}, {rows.type}) -> $"
        return f.emit(text, [1, picks, columns], element)

    def upstream(f, picks, columns):
        x, rows = f.argument([table, columns], element), f.argument([picks, 1], "i32")
        text = (
            f"tensor.gather {x.name}[{rows.name}] gather_dims([0]) : ({x.type}, {rows.type}) -> $"
        )
        return f.emit(text, [picks, columns], element)

    excuses = {"bound": LONE_ELEMENTS} if columns < 256 else {}
    return Problem({"picks": draw.rest(columns), "columns": columns}, [tosa, upstream], excuses)


@kind
def scatter(draw):
    columns, element = draw.size((2, 300), (2, 3000)), draw.real()

    def operands(f, count, columns):
        shapes = [[1, 2 * count, columns], [1, count], [1, count, columns]]
        return [f.argument(*own) for own in zip(shapes, [element, "i32", element], strict=True)]

    def tosa(f, count, columns):
        x, rows, updates = given = operands(f, count, columns)
        text = (
            f"tosa.scatter {listed(t.name for t in given)} : ($, {rows.type}, {updates.type}) -> $"
        )
        return f.emit(text, x.shape, element)

    def upstream(f, count, columns):
        x, rows, updates = operands(f, count, columns)
        x, rows = f.reshape(x, x.shape[1:]), f.reshape(rows, [count, 1])
        updates = f.reshape(updates, [count, columns])
        text = f"tensor.scatter {updates.name} into {x.name}[{rows.name}] scatter_dims([0]) unique"
        return f.emit(f"{text} : ({updates.type}, $, {rows.type}) -> $", x.shape, element)

    excuses = {"bound": LONE_ELEMENTS} if columns < 256 else {}
    sizes = {
        "count": min(draw.rest(columns), 1 << 30 if draw.is_large else 300),
        "columns": columns,
    }
    return Problem(sizes, [tosa, upstream], excuses)


def slide(draw, channels):
    """The sizes of a window over an image, and where the channels are."""
    window, stride, side = (
        draw.choice([2, 3, 3, 5]),
        draw.choice([1, 1, 2]),
        draw.size((6, 30), (14, 230)),
    )
    return window, stride, draw.flag(), {"batch": draw.rest(side, side, channels, 2), "side": side}


def take_image(f, sizes, window, stride, is_nchw, element, filler):
    batch, side, channels = sizes
    margin, outputs = window // 2, (side + window // 2 * 2 - window) // stride + 1

    def order(n, c, pixels):
        return [n, c, pixels, pixels] if is_nchw else [n, pixels, pixels, c]

    x = f.argument(order(batch, channels, side), element)
    padded = f.pad(x, order(0, 0, margin), order(0, 0, margin), filler)
    steps = f"{{strides = dense<{stride}> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}}"
    return padded, order(batch, channels, outputs), steps


@kind
def depthwise(draw):
    channels, element = draw.size((3, 40), (16, 600)), draw.real()
    window, stride, is_nchw, sizes = slide(draw, channels)

    def named(f, batch, side, channels):
        x, shape, steps = take_image(
            f, (batch, side, channels), window, stride, is_nchw, element, 0
        )
        weights = [channels, window, window] if is_nchw else [window, window, channels]
        op = "depthwise_conv_2d_" + ("nchw_chw" if is_nchw else "nhwc_hwc")
        return f.cast(
            f.named(op, [x, f.argument(weights, element, True)], shape, "f32", steps), element
        )

    return Problem(sizes | {"channels": channels}, [named])


@kind
def pool_with_places(draw):
    """As torch-mlir writes it: the maximum, and then the first pixel that equals it."""
    channels, element = draw.size((3, 40), (16, 600)), draw.choice(["f16", "f32"])
    window, stride, _, sizes = slide(draw, channels)

    def pooled(f, batch, side, channels):
        x, shape, steps = take_image(f, (batch, side, channels), window, stride, True, element, -9)
        taps = f.empty([window, window], element)
        largest = f.named("pooling_nchw_max", [x, taps], shape, element, steps)
        body = indices("ncyxuv") + (
            f"%s = arith.constant {stride} : index\n%w = arith.constant {side} : index\n"
            "%ys = arith.muli %y, %s : index\n%xs = arith.muli %x, %s : index\n"
            "%row = arith.addi %ys, %u : index\n%column = arith.addi %xs, %v : index\n"
            f"%t = tensor.extract {x.name}[%n, %c, %row, %column] : {x.type}\n"
            "%above = arith.muli %row, %w : index\n%p = arith.addi %above, %column : index\n"
            "%place = arith.index_cast %p : index to i64\n%none = arith.constant -1 : i64\n"
            f"%equal = arith.cmpf oeq, %t, %a : {element}\n"
            "%open = arith.cmpi eq, %c0, %none : i64\n"
            "%found = arith.select %equal, %place, %c0 : i64\n"
            "%r = arith.select %open, %found, %c0 : i64\nlinalg.yield %r : i64"
        )
        body = body.replace("%c =", "%plane =").replace("%c,", "%plane,").replace("%c0", "%c")
        inputs, output = [(largest, "n, c, y, x"), (taps, "u, v")], f.fill(shape, "i64", -1)
        return [largest, f.generic("ncyxuv", inputs, [(output, "n, c, y, x")], body)]

    excuses = {"bound": GATHER_RATE} if not draw.is_950 else {}
    return Problem(sizes | {"channels": channels}, [pooled], excuses)
