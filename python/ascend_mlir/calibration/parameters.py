"""The parameters that may be fitted: where they start, and the ranges that are plausible."""

import math
from dataclasses import dataclass

VENDOR_KINDS = (
    "matmul",
    "split_matmul",
    "repacked_matmul",
    "quant_matmul",
    "weight_quant_matmul",
    "grouped_matmul",
    "conv",
    "depthwise_conv",
    "attention",
    "banded_attention",
    "decode_attention",
    "shared_decode_attention",
    "latent_attention",
    "elementwise",
    "transpose",
    "reduction",
    "softmax",
    "rms_norm",
    "layer_norm",
    "quantize",
    "norm_quantize",
    "sort",
)


@dataclass(frozen=True)
class Parameter:
    key: str
    low: float
    high: float
    # What `--restart` starts from, on every chip.
    start: float = math.nan
    # A size in the vendor's rules changes the tiling in jumps, so it is tried in powers of two.
    is_size: bool = False
    # The one kind of the vendor's kernels that it is for, if any.
    kind: str = ""

    @property
    def is_vendors(self) -> bool:
        return self.key.startswith("vendor")

    def to_unit(self, value: float) -> float:
        """Maps the range to 0..1, evenly in the logarithm."""
        value = min(max(value, self.low), self.high)
        return math.log(value / self.low) / math.log(self.high / self.low)

    def from_unit(self, position: float) -> float:
        return float(self.low * (self.high / self.low) ** position)

    def sizes(self) -> list[int]:
        return [1 << power for power in range(27) if self.low <= 1 << power <= self.high]


def _path(name: str, low_rate: float, high_rate: float) -> list[Parameter]:
    return [
        Parameter(f"paths.{name}.bytes_per_cycle", low_rate, high_rate, 100),
        Parameter(f"paths.{name}.startup_cycles", 5, 200, 20),
        Parameter(f"paths.{name}.latency_cycles", 40, 800, 200),
    ]


def _overheads(kind: str) -> list[Parameter]:
    return [
        Parameter(f"vendor.{kind}.setup_us", 0.02, 100, 2, kind=kind),
        Parameter(f"vendor.{kind}.issue_cycles", 0.5, 400, 10, kind=kind),
        Parameter(f"vendor.{kind}.copy_cycles", 1, 4000, 100, kind=kind),
        Parameter(f"vendor.{kind}.handoff_cycles", 20, 10000, 1000, kind=kind),
        Parameter(f"vendor.{kind}.vector_passes", 1, 32, 1.5, kind=kind),
    ]


# A start is a round figure near what the vendor's documents say, or else a guess in mid-range.
PARAMETERS = {
    parameter.key: parameter
    for parameter in [
        Parameter("launch.base_us", 0.3, 5, 1),
        Parameter("launch.per_cube_core_us", 0.005, 0.4, 0.1),
        Parameter("launch.per_vector_core_us", 0.003, 0.25, 0.05),
        Parameter("launch.mixed_us", 0.05, 5, 1),
        Parameter("memory.efficiency", 0.5, 1, 0.85),
        Parameter("memory.write_back_factor", 1, 2, 1.2),
        Parameter("memory.conflict_factor", 1, 4, 1.3),
        Parameter("l2.efficiency", 0.3, 1, 0.75),
        Parameter("l2.usable_share", 0.25, 1, 0.85),
        Parameter("l2.random_share", 0.1, 1, 0.7),
        Parameter("l2.dirty_share", 0.01, 1, 0.1),
        *_path("gm_to_l1", 64, 256),
        *_path("gm_to_ub", 32, 160),
        *_path("ub_to_gm", 32, 160),
        *_path("l0c_to_gm", 32, 256),
        Parameter("paths.gm_to_l1.miss_bytes_per_cycle", 20, 165, 64),
        Parameter("paths.gm_to_ub.miss_bytes_per_cycle", 12, 128, 64),
        Parameter("paths.l1_to_l0a.startup_cycles", 1, 40, 4),
        Parameter("paths.l1_to_l0b.startup_cycles", 1, 40, 4),
        Parameter("dma.row_cycles", 0.5, 16, 4),
        Parameter("dma.fractal_row_cycles", 1, 8, 4),
        Parameter("dma.ragged_row_cycles", 1, 64, 16),
        Parameter("dma.short_fractal_row_cycles", 1, 64, 16),
        Parameter("dma.piece_cycles", 0.1, 8, 1),
        Parameter("dma.shift_cycles", 0.1, 4, 1),
        Parameter("dma.miss_latency_cycles", 50, 800, 250),
        Parameter("dma.shared_miss_cycles", 0.2, 16, 2),
        Parameter("cube.startup_cycles", 2, 32, 6),
        Parameter("cube.latency_cycles", 8, 128, 20),
        Parameter("vector.startup_cycles", 1, 64, 6),
        Parameter("vector.latency_cycles", 8, 128, 20),
        Parameter("vector.two_source_factor", 1, 2.5, 2),
        Parameter("vector.issue_width", 1, 2, 1.5),
        Parameter("vector.elements_per_cycle.transpose_16", 2, 128, 64),
        Parameter("vector.elements_per_cycle.transpose_32", 1, 64, 16),
        Parameter("scalar.op_cycles", 0.5, 4, 1),
        Parameter("scalar.issue_cycles", 1, 24, 4),
        Parameter("sync.flag_cycles", 2, 100, 10),
        Parameter("sync.cross_core_cycles", 30, 2000, 300),
        Parameter("vendor.per_cube_core_us", 0.001, 0.5, 0.05),
        Parameter("vendor.per_vector_core_us", 0.001, 0.5, 0.02),
        *(parameter for kind in VENDOR_KINDS for parameter in _overheads(kind)),
        Parameter("vendor_vector.reduction_depth", 1, 2, 2, is_size=True),
        Parameter("vendor_vector.transpose_depth", 1, 2, 2, is_size=True),
        Parameter("vendor_vector.tile_bytes", 8192, 65536, 16384, is_size=True),
        Parameter("vendor_vector.reduction_tile_bytes", 512, 65536, 65536, is_size=True),
        Parameter("vendor_vector.transpose_tile_bytes", 512, 65536, 16384, is_size=True),
    ]
}
