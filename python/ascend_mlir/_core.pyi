"""The extension module: a thin layer over the C API. Each call that works releases the GIL.

`source` is MLIR text or bytecode, and `name` is the file name that its locations get. Options are
those of `--estimate-latency`, with values as they are typed there.
"""

from collections.abc import Mapping, Sequence

# Severity ("error", "warning", "note" or "remark"), location, message.
_Diagnostic = tuple[str, str, str]

class Failure(Exception):
    """`args[0]` is the list of diagnostics, which has an error."""

class Estimate:
    @property
    def diagnostics(self) -> list[_Diagnostic]: ...
    def json(self) -> str: ...
    def table(self) -> str: ...
    def html(self) -> str:
        """Has timelines only if the option `profile` was "true"."""
    def write_profile(self, folder: str) -> None:
        """Needs the option `profile` to have been "true"."""
    def annotated(self) -> str:
        """The source with `ascend.latency` attributes."""
    def ops(self) -> list[tuple[str, str, str, float, float, str, int, str]]:
        """For each op that costs something, the fields of `records.Op`."""

def version() -> str: ...
def estimate(source: bytes, name: str, options: Mapping[str, str]) -> Estimate: ...
def lower(source: bytes, name: str, options: Mapping[str, str]) -> tuple[str, list[_Diagnostic]]:
    """The option `stage` is import, assign-layouts, fuse, tile or lower (the default)."""

def run(
    source: bytes, name: str, options: Mapping[str, str], inputs: Sequence[bytes]
) -> tuple[list[bytes], str, list[_Diagnostic]]:
    """Inputs and outputs are the bytes of .npy files; the text is what ascend-run prints. Takes
    the options `entry`, `seed`, `compare` and `tolerance` too. A mismatch is a Failure."""

def answer(requests: str, options: Mapping[str, str]) -> str:
    """As ascend-model, from JSON to JSON. Takes `soc`, `topology`, `jobs` and `profile-dir`."""

def compare(before: str, after: str, as_json: bool) -> str:
    """As ascend-compare, on the text of two JSON reports."""

def chips() -> list[str]: ...
