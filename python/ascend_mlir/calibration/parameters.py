"""The parameters that may be fitted, and the ranges in which they are plausible."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    key: str
    low: float
    high: float
    # A size in the vendor's rules changes the tiling in jumps, so it is tried in powers of two.
    is_size: bool = False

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
        Parameter(f"paths.{name}.bytes_per_cycle", low_rate, high_rate),
        Parameter(f"paths.{name}.startup_cycles", 5, 200),
        Parameter(f"paths.{name}.latency_cycles", 40, 800),
    ]


PARAMETERS = {
    parameter.key: parameter
    for parameter in [
        Parameter("launch.base_us", 0.3, 5),
        Parameter("launch.per_cube_core_us", 0.005, 0.4),
        Parameter("launch.per_vector_core_us", 0.003, 0.25),
        # Any more, and it soaks up the set-up of the vendor's attention, and forbids fusions.
        Parameter("launch.mixed_us", 0.05, 0.3),
        Parameter("memory.efficiency", 0.5, 1),
        Parameter("memory.write_back_factor", 1, 2),
        Parameter("l2.efficiency", 0.4, 1),
        Parameter("l2.usable_share", 0.25, 1),
        *_path("gm_to_l1", 64, 256),
        *_path("gm_to_ub", 32, 128),
        *_path("ub_to_gm", 32, 128),
        *_path("l0c_to_gm", 32, 128),
        Parameter("paths.gm_to_l1.miss_bytes_per_cycle", 20, 165),
        Parameter("paths.gm_to_ub.miss_bytes_per_cycle", 12, 128),
        Parameter("paths.l1_to_l0a.startup_cycles", 1, 40),
        Parameter("paths.l1_to_l0b.startup_cycles", 1, 40),
        Parameter("dma.row_cycles", 0.5, 16),
        Parameter("dma.fractal_row_cycles", 1, 8),
        Parameter("dma.shift_cycles", 0.1, 4),
        Parameter("dma.miss_latency_cycles", 50, 800),
        Parameter("dma.shared_miss_cycles", 0.2, 16),
        Parameter("cube.startup_cycles", 2, 32),
        Parameter("vector.startup_cycles", 2, 64),
        Parameter("vector.latency_cycles", 8, 64),
        Parameter("vector.two_source_factor", 1, 2),
        Parameter("vector.issue_width", 1, 2),
        Parameter("vector.elements_per_cycle.transpose_16", 2, 128),
        Parameter("vector.elements_per_cycle.transpose_32", 1, 64),
        Parameter("scalar.op_cycles", 0.5, 4),
        Parameter("scalar.issue_cycles", 1, 24),
        Parameter("sync.flag_cycles", 2, 100),
        Parameter("sync.cross_core_cycles", 30, 2000),
        Parameter("vendor_vector.reduction_depth", 1, 2, is_size=True),
        Parameter("vendor_vector.transpose_depth", 1, 2, is_size=True),
        Parameter("vendor_vector.tile_bytes", 8192, 65536, is_size=True),
        Parameter("vendor_vector.reduction_tile_bytes", 512, 65536, is_size=True),
        Parameter("vendor_vector.transpose_tile_bytes", 512, 65536, is_size=True),
    ]
}
