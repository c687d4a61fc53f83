"""Runs attention in seeded forms and tilings, against its meaning and with the checker."""

import random
import subprocess
import sys
from itertools import accumulate


def tensor(*parts):
    return f"tensor<{'x'.join(map(str, parts))}>"


class Program:
    def __init__(self, element):
        self.element, self.arguments, self.lines = element, [], []

    def argument(self, *shape, element=None):
        own = f"%a{len(self.arguments)}", tensor(*shape, element or self.element)
        self.arguments.append(" : ".join(own))
        return own

    def add(self, text, *shape):
        own = f"%v{len(self.lines)}", tensor(*shape, self.element)
        self.lines.append(f"{own[0]} = {text.replace('$', own[1])}")
        return own

    def join(self, a, b, *shape):
        return self.add(f"tensor.concat dim(2) {a[0]}, {b[0]} : ({a[1]}, {b[1]}) -> $", *shape)

    def pages(self, table, heads, count, rows, keys, depth):
        cache, whole = self.argument(7, rows, heads, depth), [heads, count, rows, depth]
        empty = self.add("tensor.empty() : $", *whole)
        gathered = self.add(
            f"""linalg.generic {{indexing_maps = [affine_map<(h, p, r, d) -> (p)>,
              affine_map<(h, p, r, d) -> (h, p, r, d)>],
              iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
              ins({table[0]} : {table[1]}) outs({empty[0]} : $) {{
            ^bb0(%entry: i32, %old: {self.element}):
              %page = arith.index_cast %entry : i32 to index
              %h = linalg.index 0 : index
              %r = linalg.index 2 : index
              %d = linalg.index 3 : index
              %x = tensor.extract {cache[0]}[%page, %r, %h, %d] : {cache[1]}
              linalg.yield %x : {self.element}
            }} -> $""",
            *whole,
        )
        text = f"tensor.collapse_shape {gathered[0]} [[0], [1, 2], [3]] : {gathered[1]} into $"
        flat = self.add(text, heads, count * rows, depth)
        text = f"tensor.extract_slice {flat[0]}[0, 0, 0] [{heads}, {keys}, {depth}] [1, 1, 1]"
        return self.add(f"{text} : {flat[1]} to $", heads, keys, depth)


def draw_band(rng, queries, keys):
    before, after = f"before = {rng.randrange(keys)}", f"after = {rng.randrange(40)}"
    causal = ["causal"] if queries <= keys else []
    return rng.choice([[], causal, causal, [*causal, before], [before], [before, after]])


def draw(rng):
    p = Program(rng.choice(["f16", "f16", "bf16", "f32"]))
    heads, sharers = rng.choice([1, 2, 3]), rng.choice([1, 1, 4])
    queries = rng.choice([1, rng.randrange(2, 9), rng.randrange(9, 300), rng.randrange(9, 300)])
    keys = rng.choice([queries, queries + rng.randrange(700), rng.randrange(1, 900)])
    depth, width = rng.choice([(64, 64), (32, 48), (40, 24), (160, 144)])
    attributes = ["scale = 0.25 : f32", *draw_band(rng, queries, keys)]
    form = rng.choice(["plain", "paged", "packed"])
    if form == "packed":
        lengths = [rng.randrange(1, 120) for _ in range(3)]
        cached = [length + rng.choice([0, 70]) for length in lengths]
        queries, keys = sum(lengths), sum(cached)
        for name, own in (("query_ends", lengths), ("key_ends", cached)):
            attributes.append(f"{name} = array<i64: {', '.join(map(str, accumulate(own)))}>")
    rows = rng.choice([16, 48, 128])
    count = -(-keys // rows)
    table = p.argument(count, element="i32") if form == "paged" else None

    def cache(depth):
        if table:
            return p.pages(table, heads, count, rows, keys, depth)
        return p.argument(heads, keys, depth)

    query, key = p.argument(heads * sharers, queries, depth), cache(depth)
    if rng.random() < 0.3:
        rotary = p.argument(heads * sharers, queries, 16)
        query = p.join(query, rotary, heads * sharers, queries, depth + 16)
        key = p.join(key, cache(16), heads, keys, depth + 16)
    operands = [query, key, cache(width)]
    text = ", ".join(name for name, _ in operands)
    if rng.random() < 0.3:
        operands.append(p.argument(heads * sharers, queries, keys))
        text += f" mask({operands[-1][0]})"
    types = ", ".join(own for _, own in operands)
    text = f"ascend.attention {text} {{{', '.join(attributes)}}} : ({types}) -> $"
    name, result = p.add(text, heads * sharers, queries, width)
    lines = [f"func.func @main({', '.join(p.arguments)}) -> {result} {{", *p.lines]
    return "\n".join([*lines, f"return {name} : {result}", "}"])


def draw_tiling(rng, soc):
    choices = {
        "tq": [16, 32, 64, 144],
        "tkv": [32, 80, 128, 320],
        "cores": [1, 2, 3],
        "ahead": [1, 2, 3],
        "overlap": [0, 1, 1],
        "split": [1, 1, 3],
        "on_chip": [0, int(soc == "950PR")],
    }
    tiling = {key: rng.choice(values) for key, values in choices.items()}
    if tiling["on_chip"]:
        tiling |= {"tq": min(tiling["tq"], 32), "tkv": min(tiling["tkv"], 128)}
    return ", ".join(f"{key} = {value}" for key, value in tiling.items())


def check(seed):
    rng = random.Random(seed)
    soc, source = ["910B1", "950PR"][seed % 2], draw(rng)
    command = ["ascend-opt", f"--ascend-fuse=soc={soc}"]
    fused = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    tiling = f" tiling {{{draw_tiling(rng, soc)}}} -> " if seed % 8 < 6 else " -> "
    lines = [
        line.replace(" -> ", tiling, 1) if 'ascend.kernel "attention' in line else line
        for line in fused.splitlines()
    ]
    command = ["ascend-run", "-", "--compare", f"--soc={soc}"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    if done.returncode:
        print(f"seed {seed} on {soc},{tiling}\n{source}\n{done.stdout}{done.stderr[:2000]}")
    return not done.returncode


if __name__ == "__main__":
    sys.exit(not all([check(seed) for seed in range(int(sys.argv[1]))]))
