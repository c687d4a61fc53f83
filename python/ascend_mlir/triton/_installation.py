"""Importing this checks that Huawei's packages are there, and lets Triton do without a device."""

import importlib
import warnings
from typing import NoReturn

_HOW = (
    'install the extra under Python 3.10 or 3.11, as with `pip install ".[triton]"` in a checkout. '
    "Upstream's `triton`, which PyTorch may bring, has the same folder: uninstall it first"
)


def _require_extra() -> None:
    for name in ("triton.backends.ascend.compiler", "ascendnpuir"):
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise ImportError(
                f"ascend_mlir.triton needs triton-ascend and ascendnpu-ir, but {error}; {_HOW}",
                name=error.name,
            ) from error


def _refuse(*args: object, **keywords: object) -> NoReturn:
    raise RuntimeError(
        "there is no Ascend device to launch on; use ascend_mlir.triton.estimate(kernel, grid, ...)"
    )


class _NoDevice:
    """`@triton.autotune` asks the driver for a benchmarker as soon as it decorates a function."""

    def get_benchmarker(self) -> object:
        return _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        _refuse()


def _stand_in_for_device() -> None:
    from triton.backends import backends
    from triton.runtime import driver

    with warnings.catch_warnings():
        # Looking for CANN warns if it is missing.
        warnings.simplefilter("ignore")
        has_device = any(backend.driver.is_active() for backend in backends.values())
    if not has_device and driver.active is driver.default:
        driver.set_active(_NoDevice())


_require_extra()
_stand_in_for_device()
