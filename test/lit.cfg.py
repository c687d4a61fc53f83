"""Configures lit. CMake passes the folders as parameters."""

import os
from pathlib import Path

import lit.formats

here = Path(__file__).parent
params = lit_config.params

config.name = "ascend-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(here)
config.test_exec_root = params["scratch"]
config.environment["PATH"] = os.pathsep.join([params["bin"], params["llvm"], os.environ["PATH"]])
config.substitutions += [
    ("%examples", str(here.parent / "examples")),
    ("%root", str(here.parent)),
    ("%python", "python3"),
    ("%expect", f"python3 {here / 'Inputs' / 'expect.py'}"),
]
