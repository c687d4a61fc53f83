"""Has ascend-translate turn scheduled HIVM into a tile program."""

from __future__ import annotations

import json
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .._files import PathLike
from .._options import format_option
from .._tools import find_tool
from ..errors import AscendError, Diagnostic, to_error
from ._arguments import Pointer
from ._programs import explain_failure, read_diagnostics, run
from ._vendor import Stage, locate

# The chips that bishengir-compile knows by name. The others have the same buffers.
_TARGETS = re.compile(r"910B([1-4]|2C|4-1)|910_93(62|72|[89][12])")
# The address of the cross-core flags, the lock and the workspace come before the kernel's own.
_FIRST_ARGUMENT = 3
_MOST_VALUES = 1 << 20
_INTEGER_LOAD = re.compile(r'"memref\.load".* -> i\d+\b')


@dataclass(frozen=True)
class Chip:
    """`soc` is for our programs, and `target` for Huawei's."""

    soc: str
    target: str


def _need_tool(name: str) -> Path:
    program = find_tool(name)
    if program is None:
        raise ImportError(
            f"this copy of ascend_mlir lacks bin/{name}; install the package with pip"
        )
    return program


def find_chip(soc: PathLike | None) -> Chip:
    given = "910B1" if soc is None else format_option("soc", soc)
    done = run(_need_tool("ascend-model"), "chip", "-s", given)
    if done.returncode:
        said = read_diagnostics(done.stderr, "")
        raise AscendError(said[0].message if said else done.stderr.strip())
    if json.loads(done.stdout)["vector.registers"]:
        raise AscendError(
            f"Triton kernels cannot be estimated for {given}: a 950's compiler writes loops over "
            "vector registers, which are not imported; choose a 910B or a 910_93xx"
        )
    name = given.upper().removeprefix("ASCEND")
    return Chip(given, "Ascend" + (name if _TARGETS.fullmatch(name) else "910B1"))


def _format_arguments(hivm: Stage) -> tuple[str, list[str]]:
    """The value of --args, and the pointers whose contents may be missed."""
    # Only a scalar load can make an address or a trip count of what a tensor holds.
    loads_integers = bool(_INTEGER_LOAD.search(hivm.text))
    only_written = _find_only_written(hivm)
    items, unknown = [], []
    for number, name in enumerate(hivm.parameters, _FIRST_ARGUMENT):
        value = hivm.launch.values[name]
        if not isinstance(value, Pointer):
            items.append(f"arg{number}:{float(value) if isinstance(value, float) else int(value)}")
        elif loads_integers and value.holds_integers and number not in only_written:
            contents = value.read(_MOST_VALUES)
            if contents:
                contents = contents[:1] if len(set(contents)) == 1 else contents
                items.append(f"arg{number}:{'/'.join(str(int(each)) for each in contents)}")
            else:
                unknown.append(name)
    return ",".join(items), unknown


def _find_only_written(hivm: Stage) -> set[int]:
    listed = re.search(r"arg_attrs = \[(\{hacc\.arg_type.*?\})\], function_type", hivm.text)
    attributes = re.findall(r"\{.*?\}", listed[1]) if listed else []
    return {number for number, each in enumerate(attributes) if "tt.tensor_kind = 1 " in each}


def _name_arguments(diagnostic: Diagnostic, hivm: Stage) -> Diagnostic:
    names = {f"arg{n}": name for n, name in enumerate(hivm.parameters, _FIRST_ARGUMENT)}
    # Within the text of an option, as in --args=arg4:1, the number has to stay.
    message = re.sub(
        r"(?<![\w=,])%?(arg\d+)\b",
        lambda match: f"`{names[match[1]]}`" if match[1] in names else match[0],
        diagnostic.message,
    )
    return replace(diagnostic, message=message)


def _match_extents(tiles: Stage) -> Stage:
    """Checks the sizes that the import found against the arrays, or else takes the arrays'."""
    values = tiles.launch.values
    pointers = [name for name in tiles.parameters if isinstance(values[name], Pointer)]
    head = re.search(r"func\.func .*", tiles.text)
    reaches = re.findall(r"memref<(\d+|\?)x", head[0]) if head else []
    if "?" in reaches:
        sizes = (f"arg{n}:{max(values[name].extent, 1)}" for n, name in enumerate(pointers))
        return replace(tiles, shapes=",".join(sizes))
    errors = [
        Diagnostic(
            "error",
            locate(tiles.launch),
            f"the kernel reaches {reach:,} elements into `{name}`, "
            f"which has {values[name].extent:,}",
        )
        for name, reach in zip(pointers, map(int, reaches), strict=False)
        if reach > values[name].extent
    ]
    if errors:
        raise to_error(errors)
    return tiles


def import_hivm(hivm: Stage, chip: Chip) -> Stage:
    arguments, unknown = _format_arguments(hivm)
    if unknown:
        hint = (
            f"the contents of {', '.join(f'`{name}`' for name in unknown)} are not known; pass "
            f"an array of at most {_MOST_VALUES:,} elements, or TensorSpec(..., values=...)"
        )
        hivm = replace(hivm, hints=(Diagnostic("note", "", hint),))
    with tempfile.TemporaryDirectory() as folder:
        source, options = Path(folder, "kernel.mlir"), Path(folder, "options")
        source.write_text(hivm.text, encoding="utf-8")
        # The contents of a tensor may not fit on a command line.
        options.write_text(f"--args={arguments}" if arguments else "", encoding="utf-8")
        done = run(
            _need_tool("ascend-translate"),
            "--import-hivm",
            source,
            f"--grid={','.join(map(str, hivm.launch.grid))}",
            f"--soc={chip.soc}",
            "--mlir-print-debuginfo",
            f"@{options}",
        )
    place = locate(hivm.launch)
    said = [_name_arguments(each, hivm) for each in read_diagnostics(done.stderr, place)]
    if done.returncode:
        raise hivm.fail(
            explain_failure("ascend-translate", done.returncode, done.stderr, said, place)
        )
    return _match_extents(replace(hivm, text=done.stdout, diagnostics=(*hivm.diagnostics, *said)))
