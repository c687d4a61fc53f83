"""Writes docs/ops.md and docs/passes.md from the TableGen files."""

import argparse
import html
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICE = "<!-- Written by scripts/references.py from {}. Edit there, and run ./dev docs. -->"
# A file's ops are those that the files before it do not have.
OP_GROUPS = {
    "GraphOps": "Graph level",
    "CollectiveOps": "Between cards",
    "KernelOps": "Launches, buffers and flags",
    "CubeOps": "Data movement and the Cube unit",
    "VectorOps": "Vector unit",
    "AscendOps": "Other ops",
}
PASS_FILES = ("Passes/Passes.td", "Conversion/Passes.td", "Transforms/Passes.td")
# TableGen's words for constraints, and shorter ones.
PLAIN_WORDS = {
    " of any type values": "",
    "statically shaped": "static",
    "variadic of": "any number of",
    r"(\d+)-bit signless integer": r"i\1",
    r"(\d+)-bit float": r"f\1",
    "signless ": "",
    "floating-point": "float",
    "unit attribute": "flag",
    "dictionary of named attribute values": "dictionary",
    "Array of dictionary attributes": "array of dictionaries",
    r" (attribute|values)\b": "",
    " whose value is": ",",
    r" whose minimum value is (\S+) whose maximum value is": r", from \1 to",
    "dense array": "array",
}


def generate(llvm: Path, source: str, *options: str) -> str:
    includes = [f"-I{ROOT / 'include'}", f"-I{llvm / 'include'}"]
    command = [llvm / "bin" / "mlir-tblgen", *options, *includes, ROOT / "include/ascend" / source]
    return subprocess.check_output(list(map(str, command)), encoding="utf-8")


def split(text: str, level: int) -> tuple[str, dict[str, str]]:
    """What comes before the first heading of a level, and the text under each."""
    lead, *parts = re.split(rf"(?m)^{'#' * level} (.*?):?$", text)
    sections = zip(parts[::2], parts[1::2], strict=True)
    return lead.strip(), {title: body.strip() for title, body in sections}


def split_summary(text: str) -> tuple[str, str]:
    summary, _, rest = text.partition("\n")
    return summary.strip("_").replace("*", r"\*"), rest.strip()


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(["| " + " | ".join(header) + " |", "|---" * len(header) + "|", *lines])


def read_rows(text: str) -> list[list[str]]:
    """The rows of a table in Markdown or HTML, without its header."""
    if "<table>" in text:
        rows = [re.findall(r"<td>(.*?)</td>", row) for row in text.split("<tr>")[2:]]
        return [[html.unescape(re.sub("</?code>", "`", cell)) for cell in row] for row in rows]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()[2:]]


def anchor(title: str) -> str:
    return "#" + re.sub(r"[^\w -]", "", title).replace(" ", "-").lower()


def describe_op(name: str, text: str, enums: dict[str, str]) -> str:
    lead, tables = split(text, 4)
    summary, rest = split_summary(lead)
    parts = re.fullmatch(r"(?s)Syntax:\s*```\noperation ::= (.*?)\n```(.*)", rest)
    if not parts:
        sys.exit(f"error: {name} has no summary, or no assembly format")
    syntax = re.sub(r"\n +", "\n    ", parts[1])
    description = re.sub(r"(?m)^(Traits|Interfaces|Effects): .*", "", parts[2]).strip()
    rows = []
    for kind in ("Operand", "Attribute", "Result"):
        for field, *cells in read_rows(tables.get(kind + "s", "")):
            constraint = enums.get(cells[0].removeprefix("::mlir::ascend::"), cells[-1])
            for words, plain in PLAIN_WORDS.items():
                constraint = re.sub(words, plain, constraint)
            rows.append([field, kind, constraint])
    fields = table(["Name", "Kind", "Type"], rows) if rows else ""
    details = f"<details><summary>Syntax</summary>\n\n```text\n{syntax}\n```\n\n{fields}"
    return "\n\n".join([f"### {name}", summary + ".", description, details, "</details>"])


def write_ops(llvm: Path) -> list[str]:
    dialect = generate(llvm, "Dialect/AscendOps.td", "-gen-dialect-doc", "-dialect=ascend")
    lead, chapters = split(dialect, 2)
    summary, description = split_summary(split(lead, 1)[1]["'ascend' Dialect"])
    enums = {
        f"{name}Attr": ", ".join(f"`{row[-1]}`" for row in read_rows(split(text, 4)[1]["Cases"]))
        for name, text in split(chapters["Enums"], 3)[1].items()
    }
    seen: set[str] = set()
    index, groups = [], []
    for file, title in OP_GROUPS.items():
        found = split(generate(llvm, f"Dialect/{file}.td", "-gen-op-doc"), 3)[1]
        ops = {heading.split()[0]: found[heading] for heading in found if heading not in seen}
        seen.update(found)
        if ops:
            links = (f"[{name.replace('ascend.', '')}]({anchor(name)})" for name in ops)
            index.append([f"[{title}]({anchor(title)})", ", ".join(links)])
            groups += [f"## {title}", *(describe_op(name, ops[name], enums) for name in ops)]
    memory = split(split(chapters["Attributes"], 3)[1]["MemorySpaceAttr"], 4)[0]
    return [
        "# The `ascend` dialect",
        NOTICE.format("include/ascend/Dialect"),
        f"{summary}. [Tile kernels](tile-kernels.md) shows the ops together.",
        table(["Group", "Ops"], index),
        "## Levels and attributes",
        description.replace("[TOC]", ""),
        "## Memory spaces",
        f"`#ascend.mem<...>` takes one of {enums['MemorySpaceAttr']}.",
        re.sub(r"(?s)Syntax:\s*```.*?```", "", split_summary(memory)[1]),
        *groups,
    ]


def read_passes(llvm: Path, source: str) -> list[tuple[str, str]]:
    """In the order of their file, which TableGen does not keep."""
    written = (ROOT / "include/ascend" / source).read_text(encoding="utf-8")
    passes = split(generate(llvm, source, "-gen-pass-doc"), 3)[1]
    return sorted(passes.items(), key=lambda entry: written.index(f'"{entry[0].strip("`-")}"'))


def write_passes(llvm: Path) -> list[str]:
    index, sections = [], []
    meanings: dict[tuple[str, str], None] = {}
    for flag, text in (entry for source in PASS_FILES for entry in read_passes(llvm, source)):
        name = flag.replace("`-", "`--")
        lead, tables = split(text, 4)
        summary, description = split_summary(lead)
        options = re.findall(r"(?m)^-(\S+) *: (.*)", tables.get("Options", ""))
        meanings.update(dict.fromkeys(options))
        index.append([f"[{name}]({anchor(name)})", summary])
        sections += [f"## {name}", summary + ".", description]
        if options:
            sections.append(f"[Options](#options): {', '.join(f'`{o}`' for o, _ in options)}.")
    return [
        "# Passes",
        NOTICE.format("the Passes.td files in include/ascend"),
        "`ascend-opt` and [the plugin](embedding.md#the-plugin) add these to upstream's passes.\n"
        "`--ascend-import`, `--ascend-assign-layouts`, `--ascend-fuse`, `--ascend-tile` and\n"
        "`--ascend-lower` are [pipelines](lowering.md#stages) of the steps from\n"
        "`--ascend-begin-lowering` to `--ascend-end-lowering`, and take the options of the first.",
        table(["Pass", "Does"], index),
        *sections,
        "## Options",
        'Options are separated by spaces, as in `--ascend-lower="soc=910B4 fuse=false"`.\n'
        "[Estimating](estimating.md#options) has more on them, and their defaults.",
        table(["Option", "Meaning"], [[f"`{key}`", meaning] for key, meaning in meanings]),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, required=True, help="the toolchain's prefix")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the pages' folder")
    parser.add_argument("--check", action="store_true", help="only fail if a page is stale")
    args = parser.parse_args()
    status = 0
    for name, write in (("ops.md", write_ops), ("passes.md", write_passes)):
        path = args.docs / name
        text = re.sub(r"\n{3,}", "\n\n", "\n\n".join(write(args.llvm))) + "\n"
        if not args.check:
            path.write_text(text, encoding="utf-8")
        elif not path.is_file() or path.read_text(encoding="utf-8") != text:
            print(f"error: {path} is stale; ./dev docs rewrites it", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
