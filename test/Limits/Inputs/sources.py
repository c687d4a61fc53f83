"""Functions at and past the limits, as text."""

SMALL = "tensor<64xf32>"
GM, UB = "memref<64xf32>", "memref<64xf32, #ascend.mem<ub>>"


def tensor(*shape, element="f32"):
    return f"tensor<{'x'.join(map(str, [*shape, element]))}>"


def function(name, arguments, result, body):
    """`body` computes %y from %a0, %a1 and so on."""
    listed = ", ".join(f"%a{index}: {each}" for index, each in enumerate(arguments))
    return f"func.func {name}({listed}) -> {result} {{\n{body}\nreturn %y : {result}\n}}\n"


def named_op(name, op, inputs, result, rest=None, start="arith.constant dense<0.0>"):
    operands = ", ".join(f"%a{index}" for index in range(len(inputs)))
    body = (
        f"%start = {start} : {result}\n%y = {op} ins({operands} : {', '.join(inputs)}) "
        f"outs(%start : {result}) {rest or '-> ' + result}"
    )
    return function(name, inputs, result, body)


def negation(of=SMALL, name="@negation"):
    return function(name, [of], of, f"%y = arith.negf %a0 : {of}")


def matmul(m, n, k, name="@matmul"):
    return named_op(name, "linalg.matmul", [tensor(m, k), tensor(k, n)], tensor(m, n))


def reduction(rows, columns, name="@reduction"):
    op = "linalg.reduce { arith.addf }"
    return named_op(name, op, [tensor(rows, columns)], tensor(rows), "dimensions = [1]")


def softmax(rows, columns, name="@softmax"):
    both = tensor(rows, columns)
    return named_op(name, "linalg.softmax dimension(1)", [both], both, start="tensor.empty()")


def transpose(rows, columns, name="@transpose"):
    inputs, result = [tensor(rows, columns)], tensor(columns, rows)
    return named_op(
        name, "linalg.transpose", inputs, result, "permutation = [1, 0]", "tensor.empty()"
    )


def convolution(batch, side, channels, filters, name="@convolution"):
    inputs = [tensor(batch, side + 2, side + 2, channels), tensor(3, 3, channels, filters)]
    return named_op(name, "linalg.conv_2d_nhwc_hwcf", inputs, tensor(batch, side, side, filters))


def index_constants(**values):
    return "".join(f"%{name} = arith.constant {value} : index\n" for name, value in values.items())


# Its iterations differ in more than offsets, so that a host loop around it cannot be folded.
BRANCH_ON_TRIP = f"""%first = arith.cmpi eq, %i0, %zero : index
%next = scf.if %first -> {SMALL} {{
  %negated = arith.negf %x : {SMALL}
  scf.yield %negated : {SMALL}
}} else {{
  %absolute = math.absf %x : {SMALL}
  scf.yield %absolute : {SMALL}
}}"""


def host_loops(*trips, body=f"%next = arith.negf %x : {SMALL}", name="@loops"):
    """A nest of loops, the outermost first, whose `body` computes %next from %x."""
    last = len(trips) - 1
    text = f"{body}\nscf.yield %next : {SMALL}"
    for depth, count in reversed(list(enumerate(trips))):
        carried = "%x" if depth == last else f"%x{depth}"
        result, start = (f"%y{depth}", f"%x{depth - 1}") if depth else ("%y", "%a0")
        text = (
            index_constants(**{f"trips{depth}": count})
            + f"{result} = scf.for %i{depth} = %zero to %trips{depth} step %one "
            + f"iter_args({carried} = {start}) -> {SMALL} {{\n{text}\n}}"
            + (f"\nscf.yield {result} : {SMALL}" if depth else "")
        )
    return function(name, [SMALL], SMALL, index_constants(zero=0, one=1) + text)


def call_tree(depth, calls, leaf=f"%y = arith.negf %a0 : {SMALL}"):
    """@f0 calls @f1 `calls` times, which does the same with @f2, and so on."""
    text = ""
    for level in range(depth):
        names = ["%a0", *(f"%v{index}" for index in range(calls - 1)), "%y"]
        body = "\n".join(
            f"{result} = call @f{level + 1}({argument}) : ({SMALL}) -> {SMALL}"
            for argument, result in zip(names, names[1:], strict=False)
        )
        text += function(f"{'private ' if level else ''}@f{level}", [SMALL], SMALL, body)
    return text + function(f"private @f{depth}", [SMALL], SMALL, leaf)


def idle_calls(depth, calls, op=""):
    """The same tree of calls without tensors, with `op` in each function."""
    text = ""
    for level in range(depth + 1):
        body = f"func.call @f{level + 1}() : () -> ()\n" * (calls if level < depth else 0)
        text += f"func.func {'private ' if level else ''}@f{level}() {{\n{body}{op}\nreturn\n}}\n"
    return text


DOUBLING = f"ascend.vadd %t, %t into %t : {UB}\nascend.barrier vec"
# Its iterations issue different instructions, in no short period.
IRREGULAR = f"""%prime = arith.constant 1009 : index
%square = arith.muli %i0, %i0 : index
%rest = arith.remui %square, %prime : index
%is_small = arith.cmpi ult, %rest, %one : index
scf.if %is_small {{
  ascend.barrier all
}}
{DOUBLING}"""


def tile_kernel(*trips, body=DOUBLING, cores=1):
    """Loads %t, runs `body` in a nest of loops, and stores %t."""
    for depth, count in reversed(list(enumerate(trips))):
        body = (
            index_constants(**{f"trips{depth}": count})
            + f"scf.for %i{depth} = %zero to %trips{depth} step %one {{\n{body}\n}}"
        )
    return f"""func.func @kernel(%x: {GM}, %y: {GM}) {{
ascend.launch "kernel" {{
ascend.vector %core in {cores} {{
{index_constants(zero=0, one=1)}%t = ascend.alloc : {UB}
ascend.copy %x to %t : {GM} to {UB}
ascend.set_flag mte2 -> vec [%zero]
ascend.wait_flag mte2 -> vec [%zero]
{body}
ascend.barrier all
ascend.copy %t to %y : {UB} to {GM}
}}
}}
return
}}
"""
