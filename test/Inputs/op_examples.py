"""Turns the examples in the ops' descriptions into functions: op_examples.py FILE.td...

An example uses values that it does not define. The parser says which type each one must have, so
they become arguments, one error at a time. The functions go to stdout.
"""

import re
import subprocess
import sys
from pathlib import Path

CLASH = re.compile(r"use of value '(%\w+)' expects different type than prior uses: '(.*?)' vs")


def find_examples(paths):
    for path in paths:
        for example in re.findall(r"```mlir\n(.*?)```", Path(path).read_text("utf-8"), re.DOTALL):
            if re.match(r"\s*(%\w+ = )?ascend\.", example):
                yield example.replace("...", "")


def find_free_values(example):
    defined = re.findall(r"(%\w+)(?: =|:| in )", example)
    return {name: "index" for name in re.findall(r"%\w+", example) if name not in defined}


def make_function(example, arguments):
    if re.match(r"\s*ascend\.(cube|vector) ", example):
        example = f'ascend.launch "example" {{\n{example}}}\n'
    signature = ", ".join(f"{name}: {kind}" for name, kind in arguments.items())
    return f"func.func @example({signature}) {{\n{example}return\n}}\n"


def main():
    # A terminator is no example by itself; its parent's example shows it.
    examples = [each for each in find_examples(sys.argv[1:]) if each.split()[0] != "ascend.yield"]
    arguments = [find_free_values(example) for example in examples]
    while True:
        functions = list(map(make_function, examples, arguments))
        source = "// -----\n".join(functions)
        errors = subprocess.run(
            ["ascend-opt", "--split-input-file"],
            input=source,
            capture_output=True,
            text=True,
            check=False,
        ).stderr
        owners = [n for n, text in enumerate(functions) for _ in range(text.count("\n") + 1)]
        changed = False
        for line in errors.splitlines():
            if clash := CLASH.search(line):
                values = arguments[owners[int(re.search(r"<stdin>:(\d+)", line)[1])]]
                if values.get(clash[1]) == "index":
                    values[clash[1]] = clash[2]
                    changed = True
        if not changed:
            print(source)
            return


main()
