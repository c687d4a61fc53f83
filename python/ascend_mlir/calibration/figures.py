"""The figures that may be fitted, and the ranges in which they are plausible."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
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


def _path(name: str, low_rate: float, high_rate: float) -> list[Figure]:
    return [
        Figure(f"paths.{name}.bytes_per_cycle", low_rate, high_rate),
        Figure(f"paths.{name}.startup_cycles", 5, 200),
        Figure(f"paths.{name}.latency_cycles", 40, 800),
    ]


FIGURES = {
    figure.key: figure
    for figure in [
        Figure("launch.base_us", 0.3, 5),
        Figure("launch.per_cube_core_us", 0.005, 0.4),
        Figure("launch.per_vector_core_us", 0.003, 0.25),
        # Any more, and it soaks up the set-up of the vendor's attention, and forbids fusions.
        Figure("launch.mixed_us", 0.05, 0.3),
        Figure("memory.efficiency", 0.5, 1),
        Figure("memory.write_back_factor", 1, 2),
        Figure("l2.efficiency", 0.4, 1),
        Figure("l2.usable_share", 0.25, 1),
        *_path("gm_to_l1", 64, 256),
        *_path("gm_to_ub", 32, 128),
        *_path("ub_to_gm", 32, 128),
        *_path("l0c_to_gm", 32, 128),
        Figure("paths.gm_to_l1.miss_bytes_per_cycle", 20, 165),
        Figure("paths.gm_to_ub.miss_bytes_per_cycle", 12, 128),
        Figure("paths.l1_to_l0a.startup_cycles", 1, 40),
        Figure("paths.l1_to_l0b.startup_cycles", 1, 40),
        Figure("dma.row_cycles", 0.5, 16),
        Figure("dma.fractal_row_cycles", 1, 8),
        Figure("dma.shift_cycles", 0.1, 4),
        Figure("dma.miss_latency_cycles", 50, 800),
        Figure("dma.shared_miss_cycles", 0.2, 16),
        Figure("cube.startup_cycles", 2, 32),
        Figure("vector.startup_cycles", 2, 64),
        Figure("vector.latency_cycles", 8, 64),
        Figure("vector.two_source_factor", 1, 2),
        Figure("vector.issue_width", 1, 2),
        Figure("vector.elements_per_cycle.transpose_16", 2, 128),
        Figure("vector.elements_per_cycle.transpose_32", 1, 64),
        Figure("scalar.op_cycles", 0.5, 4),
        Figure("scalar.issue_cycles", 1, 24),
        Figure("sync.flag_cycles", 2, 100),
        Figure("sync.cross_core_cycles", 30, 2000),
        Figure("vendor_vector.reduction_depth", 1, 2, is_size=True),
        Figure("vendor_vector.transpose_depth", 1, 2, is_size=True),
        Figure("vendor_vector.tile_bytes", 8192, 65536, is_size=True),
        Figure("vendor_vector.reduction_tile_bytes", 512, 65536, is_size=True),
        Figure("vendor_vector.transpose_tile_bytes", 512, 65536, is_size=True),
    ]
}
