"""Has triton-ascend and Huawei's compiler turn a launch into scheduled HIVM."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ascendnpuir
import triton
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as backend
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import get_jit_fn_file_line, mangle_type

from .._job import Job
from .._source import Source
from ..errors import AscendError, Diagnostic, to_error
from ..report import Report
from ._launch import Launch
from ._programs import explain_failure, read_diagnostics, run

# The options of a launch that triton-ascend hands on to bishengir-compile, unless they are None.
_FLAGS = {
    "multibuffer": "enable-auto-multi-buffer",
    "enable_auto_bind_sub_block": "enable-auto-bind-sub-block",
    "enable_hivm_auto_cv_balance": "enable-hivm-auto-cv-balance",
    "sync_solver": "enable-hivm-graph-sync-solver",
    "unit_flag": "enable-hivm-unit-flag-sync",
    "inject_barrier_all": "enable-hivm-inject-barrier-all-sync",
    "inject_block_all": "enable-hivm-inject-block-all-sync",
    "limit_auto_multi_buffer_only_for_local_buffer": (
        "limit-auto-multi-buffer-only-for-local-buffer"
    ),
    "limit_auto_multi_buffer_of_local_buffer": "limit-auto-multi-buffer-of-local-buffer",
    "set_workspace_multibuffer": "set-workspace-multibuffer",
    "tile_mix_vector_loop": "tile-mix-vector-loop",
    "tile_mix_cube_loop": "tile-mix-cube-loop",
    "disable_auto_inject_block_sync": "disable-auto-inject-block-sync",
}
_FIXED_FLAGS = (
    "--enable-hfusion-compile=true",
    "--enable-hivm-compile=true",
    "--enable-triton-kernel-compile=true",
    # Addresses and flags are settled before this pass, and ops become library calls in it.
    "--mlir-print-ir-before=convert-hivm-to-std",
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo",
    "--mlir-disable-threading",
)
_DUMP = re.compile(r"IR Dump Before .*\n((?:.*\n)*?\}\).*\n(?:#.*\n)*)")
_RETRY = re.compile(r"\[NOTE\] Due to (.*); compilation then succeeded")
_ALIAS = re.compile(r"^(#loc\d*) = loc\((.*)\)$", re.MULTILINE)
_CALL_SITE = re.compile(r"callsite\((#loc\d*) at (#loc\d*)\)")
_LINE_INFO = "TRITON_DISABLE_LINE_INFO"
_front_end_lock = threading.Lock()


@dataclass(frozen=True)
class Stage:
    """A launch as IR. `parameters` are those of the kernel that did not become constants."""

    launch: Launch
    parameters: tuple[str, ...]
    text: str
    diagnostics: tuple[Diagnostic, ...] = ()
    # What to add to an error that asks for the contents of an argument.
    hints: tuple[Diagnostic, ...] = ()
    # The value of `shapes=`, if the import had to leave the sizes of the pointers open.
    shapes: str = ""

    def fail(self, diagnostics: Sequence[Diagnostic]) -> AscendError:
        asks = any(re.search(r"(values|args)=", each.message) for each in diagnostics)
        return to_error([*diagnostics, *(self.hints if asks else ())])

    def estimate(
        self, options: dict[str, str], *, profile: bool = False, keep_ir: bool = True
    ) -> Report:
        options = options | ({"shapes": self.shapes} if self.shapes else {})
        job = Job(Source(f"<{self.launch.kernel.__name__}>", self.text.encode()), options)
        try:
            report = Report._make(job, profile=profile, keep_ir=keep_ir)
        except AscendError as error:
            raise self.fail(error.diagnostics) from None
        report.diagnostics = self.diagnostics + report.diagnostics
        return report


def locate(launch: Launch, line: int = 1, column: int = 0) -> str:
    """`line` counts from the kernel's `def`."""
    file, first = get_jit_fn_file_line(launch.kernel)
    return f"{file}:{first + line - 1}:{column}"


@contextmanager
def _line_info() -> Iterator[None]:
    with _front_end_lock:
        before = os.environ.get(_LINE_INFO)
        os.environ[_LINE_INFO] = "0"
        try:
            yield
        finally:
            if before is None:
                del os.environ[_LINE_INFO]
            else:
                os.environ[_LINE_INFO] = before


def _skip_library_frames(text: str) -> str:
    """`tl.sum` and its like are Triton code too, but their time belongs to the calling line."""
    aliases: dict[str, str] = dict(_ALIAS.findall(text))
    library = f'"{Path(triton.__file__).parent}{os.sep}'

    def choose(site: re.Match[str]) -> str:
        callee, caller = (_CALL_SITE.sub(choose, aliases[name]) for name in site.groups())
        return caller if callee == "unknown" or callee.startswith(library) else callee

    return _CALL_SITE.sub(choose, text)


def _explain_compilation_error(error: Any, launch: Launch) -> AscendError:
    """Each inlined call wraps the error once more, and only the innermost has the reason."""
    place = locate(launch, getattr(error.node, "lineno", 1), getattr(error.node, "col_offset", 0))
    notes = []
    while True:
        if error.src and hasattr(error.node, "lineno"):
            line = error.src.splitlines()[error.node.lineno - 1].strip()
            notes.append(Diagnostic("note", "", f"in `{line}`"))
        if not isinstance(error.__cause__, triton.CompilationError):
            break
        error = error.__cause__
    reason = str(error.__cause__ or "") or error.error_message or repr(error.__cause__ or error)
    return to_error([Diagnostic("error", place, reason), *notes])


def to_linalg(launch: Launch) -> Stage:
    kernel, values, options = launch.kernel, launch.values, launch.options
    if options.compile_on_910_95 or options.force_simt_only or options.force_simt_template:
        raise AscendError("the options ask for a 950's code, which cannot be imported")
    ascend = backend.AscendBackend(GPUTarget("npu", "Ascend910B1", 0))
    # Integers that are 1 become constants, and multiples of 16 are marked.
    traits = ascend.get_attrs_descriptor(kernel.params, tuple(values.values()))
    signature, constants = {}, {}
    for each in kernel.params:
        value = values[each.name]
        if each.is_constexpr or value is None or each.num in traits.get_constants():
            constants[each.name] = value
        if not each.is_constexpr:
            inferred = "*i8" if value is None else mangle_type(value, each.is_const)
            signature[each.name] = each.annotation_type or inferred

    metadata = dict(vars(options))
    with _line_info():
        context = ir.context()
        ir.load_dialects(context)
        # Otherwise its threads would outlive this call, and break a later fork.
        context.disable_multithreading()
        try:
            module = ASTSource(kernel, signature, constants, traits).make_ir(
                options, ascend.get_codegen_implementation(), ascend.get_module_map(), context
            )
            module = backend.make_ttir(module, metadata, options)
            text = backend.ttir_to_linalg(module, metadata, options, named_ops=True)
        except triton.CompilationError as error:
            raise _explain_compilation_error(error, launch) from error
        except subprocess.CalledProcessError as error:
            log, place = error.stderr.decode(errors="replace"), locate(launch)
            said = read_diagnostics(log, place)
            raise to_error(
                explain_failure("triton-adapter-opt", error.returncode, log, said, place)
            ) from None
        except RuntimeError as error:
            raise to_error([Diagnostic("error", locate(launch), f"Triton: {error}")]) from error
    text, _ = backend._parse_linalg_metadata(text, metadata)
    parameters = tuple(name for name in signature if name not in constants)
    return Stage(launch, parameters, _skip_library_frames(text))


def _read_errors(log: str, place: str) -> list[Diagnostic]:
    errors = []
    for each in read_diagnostics(log, place):
        # Only CANN has hivmc, which makes the binary.
        if each.severity == "error" and not re.match(
            "External hivmc|Failed to run BiS", each.message
        ):
            message, _, guess = each.message.partition(" (possible reason: ")
            errors.append(replace(each, message=message))
            if guess:
                errors.append(Diagnostic("note", "", f"possible reason: {guess.rstrip(')')}"))
    return errors


def to_hivm(linalg: Stage, target: str) -> Stage:
    chosen = {flag: getattr(linalg.launch.options, name) for name, flag in _FLAGS.items()}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.mlir").write_text(linalg.text, encoding="utf-8")
        done = run(
            Path(ascendnpuir.__file__).parent / "bin" / "bishengir-compile",
            "kernel.mlir",
            f"--target={target}",
            *_FIXED_FLAGS,
            *(f"--{flag}={value}" for flag, value in chosen.items() if value is not None),
            *("-o", "kernel"),
            folder=folder,
        )
    # The status is 1 without CANN, so it says nothing. Errors before the last dump were retried.
    place = locate(linalg.launch)
    dumps = list(_DUMP.finditer(done.stderr))
    log = done.stderr[dumps[-1].end() :] if dumps else done.stderr
    errors = _read_errors(log, place)
    if errors or not dumps or done.returncode < 0:
        raise to_error(explain_failure("bishengir-compile", done.returncode, log, errors, place))
    retries = tuple(
        Diagnostic("warning", place, f"bishengir-compile: due to {change}")
        for change in _RETRY.findall(log)
    )
    return replace(linalg, text=dumps[-1][1], diagnostics=retries)
