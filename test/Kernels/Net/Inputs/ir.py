"""Writes functions on tensors, for the kinds of kernel in this folder."""

import itertools
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{self.element}>"


def is_real(element):
    return element[0] != "i"


def bits(element):
    return int(re.search(r"\d+", element).group())


def arith(op, element):
    """The name of add, sub, mul, max or min for that type."""
    if op in ("max", "min"):
        return f"arith.{op}{'imumf' if is_real(element) else 'si'}"
    return f"arith.{op}{'f' if is_real(element) else 'i'}"


def convert(value, source, target, unsigned=False):
    """The text that defines `value` + "c" in the type `target`."""
    if source == target:
        return f"{value}c = arith.bitcast {value} : {source} to {target}\n"
    if is_real(source):
        op = ("extf" if bits(target) > bits(source) else "truncf") if is_real(target) else "fptosi"
    elif is_real(target):
        op = "uitofp" if unsigned else "sitofp"
    else:
        op = "trunci" if bits(target) < bits(source) else "extui" if unsigned else "extsi"
    return f"{value}c = arith.{op} {value} : {source} to {target}\n"


def listed(values):
    return ", ".join(map(str, values))


class Function:
    def __init__(self):
        self.arguments = []
        self.lines = []
        self.numbers = itertools.count()

    def tensor(self, shape, element):
        return Tensor(f"%v{next(self.numbers)}", tuple(shape), element)

    def argument(self, shape, element, is_weight=False):
        tensor = self.tensor(shape, element)
        self.arguments.append(f"{tensor.name}: {tensor.type}" + " {ascend.weight}" * is_weight)
        return tensor

    def emit(self, text, shape, element):
        """`text` is an op, with $ for the type of its result."""
        tensor = self.tensor(shape, element)
        self.lines.append(f"{tensor.name} = {text.replace('$', tensor.type)}")
        return tensor

    def empty(self, shape, element):
        return self.emit("tensor.empty() : $", shape, element)

    def scalar(self, value, element):
        return self.emit(
            f"arith.constant {float(value) if is_real(element) else value} : {element}", (), element
        )

    def fill(self, shape, element, value=0):
        scalar, empty = self.scalar(value, element), self.empty(shape, element)
        return self.emit(
            f"linalg.fill ins({scalar.name} : {element}) outs({empty.name} : $) -> $",
            shape,
            element,
        )

    def generic(self, loops, inputs, outputs, body):
        """Operands are (tensor, indices). The body has them as %a, %b and so on, and yields."""
        operands = inputs + outputs
        maps = listed(f"affine_map<({listed(loops)}) -> ({own})>" for _, own in operands)
        written = re.findall(r"\w+", outputs[0][1])
        kinds = listed('"parallel"' if loop in written else '"reduction"' for loop in loops)

        def clause(word, some):
            names, types = listed(t.name for t, _ in some), listed(t.type for t, _ in some)
            return f"{word}({names} : {types})" if some else ""

        results = [self.tensor(t.shape, t.element) for t, _ in outputs]
        values = listed(
            f"%{name}: {t.element}" for name, (t, _) in zip("abcdefgh", operands, strict=False)
        )
        self.lines.append(
            f"{listed(t.name for t in results)} = linalg.generic {{indexing_maps = [{maps}], "
            f"iterator_types = [{kinds}]}} {clause('ins', inputs)} {clause('outs', outputs)} {{\n"
            f"^bb0({values}):\n{body}\n}} -> ({listed(t.type for t in results)})"
        )
        return results[0] if len(results) == 1 else results

    def map(self, loops, inputs, shape, element, body):
        """An elementwise generic, whose body defines %r."""
        output = (self.empty(shape, element), listed(loops))
        return self.generic(loops, inputs, [output], f"{body}\nlinalg.yield %r : {element}")

    def cast(self, x, element, unsigned=False):
        if x.element == element:
            return x
        loops = "ijklmn"[: len(x.shape)]
        body = convert("%a", x.element, element, unsigned).replace("%ac", "%r")
        return self.map(loops, [(x, listed(loops))], x.shape, element, body)

    def binary(self, op, x, y, indices=None):
        loops = "ijklmn"[: len(x.shape)]
        inputs = [(x, listed(loops)), (y, listed(loops) if indices is None else indices)]
        body = f"%r = {arith(op, x.element)} %a, %b : {x.element}"
        return self.map(loops, inputs, x.shape, x.element, body)

    def reduce(self, op, x, dims, start=0):
        loops = "ijklmn"[: len(x.shape)]
        kept = [dim for dim in range(len(loops)) if dim not in dims]
        output = self.fill([x.shape[dim] for dim in kept], x.element, start)
        return self.generic(
            loops,
            [(x, listed(loops))],
            [(output, listed(loops[dim] for dim in kept))],
            f"%r = {arith(op, x.element)} %a, %b : {x.element}\nlinalg.yield %r : {x.element}",
        )

    def reshape(self, x, shape):
        def groups(rank):
            return f"[[{listed(range(rank))}]]"

        count = 1
        for size in shape:
            count *= size
        if len(x.shape) > 1:
            text = f"tensor.collapse_shape {x.name} {groups(len(x.shape))} : {x.type} into $"
            x = self.emit(text, [count], x.element)
        if len(shape) == 1:
            return x
        text = f"tensor.expand_shape {x.name} {groups(len(shape))} output_shape [{listed(shape)}]"
        return self.emit(f"{text} : {x.type} into $", shape, x.element)

    def transpose(self, x, order):
        shape = [x.shape[dim] for dim in order]
        empty = self.empty(shape, x.element)
        text = f"linalg.transpose ins({x.name} : {x.type}) outs({empty.name} : $)"
        return self.emit(f"{text} permutation = [{listed(order)}]", shape, x.element)

    def slice(self, x, offsets, sizes, steps=None):
        box = f"[{listed(offsets)}] [{listed(sizes)}] [{listed(steps or [1] * len(sizes))}]"
        return self.emit(f"tensor.extract_slice {x.name}{box} : {x.type} to $", sizes, x.element)

    def insert(self, part, x, offsets, steps):
        box = f"[{listed(offsets)}] [{listed(part.shape)}] [{listed(steps)}]"
        text = f"tensor.insert_slice {part.name} into {x.name}{box} : {part.type} into $"
        return self.emit(text, x.shape, x.element)

    def concat(self, parts, dim):
        shape = list(parts[0].shape)
        shape[dim] = sum(part.shape[dim] for part in parts)
        names, types = listed(p.name for p in parts), listed(p.type for p in parts)
        return self.emit(
            f"tensor.concat dim({dim}) {names} : ({types}) -> $", shape, parts[0].element
        )

    def pad(self, x, low, high, value=0):
        if not any(low) and not any(high):
            return x
        filler = self.scalar(value, x.element)
        indices = listed(f"%i{dim}: index" for dim in range(len(low)))
        return self.emit(
            f"tensor.pad {x.name} low[{listed(low)}] high[{listed(high)}] {{\n^bb0({indices}):\n"
            f"tensor.yield {filler.name} : {x.element}\n}} : {x.type} to $",
            [sum(sizes) for sizes in zip(x.shape, low, high, strict=True)],
            x.element,
        )

    def named(self, op, inputs, shape, element, attributes=""):
        """A named product of linalg, from zero."""
        zeros = self.fill(shape, element)
        names, types = listed(t.name for t in inputs), listed(t.type for t in inputs)
        text = f"linalg.{op} {attributes} ins({names} : {types}) outs({zeros.name} : $) -> $"
        return self.emit(text, shape, element)

    def text(self, name, results):
        results = results if isinstance(results, list) else [results]
        names, types = listed(t.name for t in results), listed(t.type for t in results)
        body = "\n".join(self.lines)
        header = f"func.func @{name}({listed(self.arguments)}) -> ({types})"
        return f"{header} {{\n{body}\nreturn {names} : {types}\n}}\n"
