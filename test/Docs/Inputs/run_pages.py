"""Runs the examples of the READMEs and of docs/, and checks their links.

Each page runs in a scratch folder that looks like a built checkout. By its language, a block is:

  console   `$ command` lines, each followed by its stdout and stderr; a line `...` is any lines
  pycon     the same for Python, with `>>> `
  sh        commands that must succeed
  python    code that must run; the blocks of a page share their names
  mlir      verified, if it is a whole module

Comments on the lines before a block mark it:

  <!-- file: NAME -->          saves it for the page's later blocks
  <!-- quoted from: PATH -->   it must be part of that file, whatever the indentation
  <!-- not run: REASON -->     exempts it

A console command may fail only if the page shows an error.
Blocks that need the Python package are skipped if the build has none.
"""

import argparse
import contextlib
import difflib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

from pages import Page
from transcripts import GAP, matches, read_steps, refresh, trim

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
READMES = sorted(ROOT.glob("README*.md"))
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
TIMEOUT_S = 300


class ExampleError(Exception):
    pass


@cache
def anchors_of(path):
    return Page(path).anchors()


def check_links(page):
    linked = set()
    for number, target in page.links():
        name, _, anchor = target.partition("#")
        path = (page.path.parent / name).resolve() if name else page.path
        linked.add(path)
        if not path.exists():
            yield number, f"the link to {target} leads to no file"
        elif anchor and path.suffix == ".md" and anchor not in anchors_of(path):
            yield number, f"the link to {target} leads to no heading"
    if page.path in READMES:
        for path in sorted({*MANUAL, *READMES} - {*linked, page.path}):
            yield 1, f"there is no link to {path.relative_to(ROOT)}"


def check_headlines(page):
    """A README repeats figures, which must follow the pages that they are measured on."""
    sources = (ROOT / "docs" / name for name in ("accuracy.md", "benchmarks.md"))
    measured = {n for path in sources for n in re.findall(r"\d+\.\d+", path.read_text("utf-8"))}
    for number, line in enumerate(page.prose, 1):
        for figure in re.findall(r"(\d+\.\d+)(?:%| m?s\b)", line):
            if figure not in measured:
                yield number, f"{figure} is in neither accuracy.md nor benchmarks.md"


def check_quote(block, name):
    if not (ROOT / name).is_file():
        raise ExampleError(f"there is no file {name}")
    source = [line.strip() for line in (ROOT / name).read_text(encoding="utf-8").splitlines()]
    if not matches([GAP, *(line.strip() for line in block.lines), GAP], source):
        raise ExampleError(f"the block is not part of {name}")


class Session:
    """Runs the blocks of one page, in the current folder."""

    def __init__(self, args):
        self.args = args
        self.names = {"__name__": "__main__"}
        for name in ("examples", "chips", "topologies"):
            shutil.copytree(ROOT / name, name)
        shutil.copy(HERE / "dev", "dev")
        os.mkdir("build")
        os.symlink(args.bin, "build/bin")
        os.symlink(args.bin.parent / "lib", "build/lib")

    def can_run(self, block):
        needs_package = block.language in ("python", "pycon") or re.search(
            r"ascend_mlir|examples/python", block.text
        )
        return not (
            "not run" in block.marks
            or (needs_package and not self.args.has_package)
            or (self.args.no_plugin and "AscendPlugin" in block.text)
        )

    def run(self, block):
        """Gives the lines that the block should have."""
        if name := block.marks.get("file"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(block.text, encoding="utf-8")
        if name := block.marks.get("quoted from"):
            check_quote(block, name)
        elif not self.can_run(block):
            pass
        elif block.language == "console":
            return self.replay(read_steps(block.lines, "$ "), self.run_shell)
        elif block.language == "pycon":
            return self.replay(read_steps(block.lines, ">>> "), self.run_python)
        elif block.language == "sh":
            self.require(*self.run_shell("set -eo pipefail\n" + block.text))
        elif block.language == "python":
            self.require(*self.run_python(block.text, "exec"))
        elif block.language == "mlir" and re.search(r"(?ms)^(func\.func|module)\b.*^}", block.text):
            self.require(*self.run_shell("ascend-opt --allow-unregistered-dialect", block.text))
        return block.lines

    def replay(self, steps, run):
        lines = []
        for step in steps:
            succeeded, output = run(step.command)
            # An example that has broken must not pass as one with a new output.
            shows_failure = re.search("error|MISMATCH", "".join(step.output))
            self.require(succeeded or (shows_failure and run == self.run_shell), output)
            if not matches(step.output, output):
                blanks = step.output[len(trim(step.output)) :]
                step.output = refresh(step.output, output) + blanks
            lines += step.typed + step.output
        return lines

    @staticmethod
    def require(succeeded, output):
        if not succeeded:
            raise ExampleError("\n".join(["the example fails:", *output[-30:]]))

    @staticmethod
    def run_shell(command, stdin=""):
        done = subprocess.run(
            ["bash", "-c", command],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_S,
            check=False,
        )
        if not 0 <= done.returncode < 126:
            raise ExampleError(f"the command cannot start, or crashes:\n{done.stdout}")
        return done.returncode == 0, done.stdout.splitlines()

    def run_python(self, code, mode="single"):
        output = io.StringIO()
        try:
            with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
                exec(compile(code + "\n", "<example>", mode), self.names)
        except Exception:
            return False, traceback.format_exc().splitlines()
        return True, output.getvalue().splitlines()


def check_page(page, args):
    """Gives the line and the text of each complaint."""
    yield from check_links(page)
    if page.path in READMES:
        yield from check_headlines(page)
    for number in page.stray_marks:
        yield number, "this mark is not right before a block"
    session, changes = Session(args), []
    for block in page.blocks:
        try:
            lines = session.run(block)
        except (ExampleError, ValueError, subprocess.TimeoutExpired) as error:
            yield block.start, str(error)
            continue
        if trim(lines) != trim(block.lines):
            changes.append((block, lines))
            if not args.update:
                diff = "\n".join(list(difflib.unified_diff(block.lines, lines, lineterm=""))[3:])
                yield block.start, f"the output has changed; ./dev docs rewrites it:\n{diff}"
    if changes and args.update:
        page.save(changes)
        print(f"rewrote {page.path}")


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", metavar="PAGE", nargs="*", type=Path, help="by default, all")
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--update", action="store_true", help="rewrite outputs that have changed")
    parser.add_argument("--part", default="1/1", metavar="I/N", help="take every Nth page")
    parser.add_argument("--no-plugin", action="store_true", help="skip blocks that load the plugin")
    args = parser.parse_args()
    part, parts = map(int, args.part.split("/"))
    args.pages = [path.resolve() for path in args.pages or READMES + MANUAL][part - 1 :: parts]
    args.bin = args.bin.absolute()
    args.has_package = any(args.bin.parent.glob("python/ascend_mlir/_core*.so"))
    return args


def main():
    args = parse_arguments()
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(args.bin.parent / "python"))
    os.environ.update(
        PATH=os.pathsep.join([str(args.bin), str(Path(sys.executable).parent), os.environ["PATH"]]),
        PYTHONPATH=sys.path[0],
        PYTHONDONTWRITEBYTECODE="1",
        ASCEND_REAL_DEV=str(ROOT / "dev"),
    )
    status = 0
    for path in args.pages:
        with tempfile.TemporaryDirectory(prefix="ascend-docs-") as folder:
            os.chdir(folder)
            for number, complaint in check_page(Page(path), args):
                print(f"{path}:{number}: error: {complaint}", flush=True)
                status = 1
            os.chdir(ROOT)
    return status


if __name__ == "__main__":
    sys.exit(main())
