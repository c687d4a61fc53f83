"""Checks for the packages that only some interfaces need."""

import importlib


def require_extra(extra: str, packages: str, *modules: str) -> None:
    """`packages` says in words what provides `modules`."""
    for name in modules:
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise ImportError(
                f"ascend_mlir.{extra} needs {packages}, but {error}; "
                f'install the extra, as with `pip install ".[{extra}]"` in a checkout',
                name=error.name,
            ) from error
