"""The entry points of the command-line tools that the package brings."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import __path__ as package_folders


def find_tool(name: str) -> Path | None:
    """An editable install keeps the sources and the programs in different folders."""
    paths = (Path(folder, "bin", name) for folder in package_folders)
    return next((path for path in paths if path.is_file()), None)


def _execute(name: str) -> NoReturn:
    program = find_tool(name)
    if program is None:
        sys.exit(f"error: this copy of ascend_mlir lacks bin/{name}; install the package with pip")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"error: cannot run {program}: {error.strerror}")


def ascend_opt() -> NoReturn:
    _execute("ascend-opt")


def ascend_run() -> NoReturn:
    _execute("ascend-run")


def ascend_translate() -> NoReturn:
    _execute("ascend-translate")


def ascend_model() -> NoReturn:
    _execute("ascend-model")


def ascend_llm() -> NoReturn:
    _execute("ascend-llm")


def ascend_compare() -> NoReturn:
    _execute("ascend-compare")


def ascend_lsp_server() -> NoReturn:
    _execute("ascend-lsp-server")
