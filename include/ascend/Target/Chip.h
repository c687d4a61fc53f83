// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One chip's capacities, rates and paths, as read from its data file.

#ifndef ASCEND_TARGET_CHIP_H
#define ASCEND_TARGET_CHIP_H

#include "ascend/Target/Instructions.h"
#include "ascend/Target/VendorKinds.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include <array>
#include <vector>

namespace mlir::ascend {

/// Time that an instruction takes besides its work.
struct Overhead {
  /// Cycles for which the pipe is held before the work starts.
  double startupCycles = 0;
  /// Cycles until the result is visible. The pipe may go on meanwhile.
  double latencyCycles = 0;
};

struct Path : Overhead {
  /// Zero where the chip lacks the path.
  double bytesPerCycle = 0;
  /// From GM: the rate for bytes that L2 has to fetch; zero if it is no lower.
  double missBytesPerCycle = 0;
  /// What the vendor's profiler calls full use; zero if that is not known.
  double profilerBytesPerCycle = 0;
};

/// Input formats of the Cube unit.
enum class CubeMode : uint8_t { F16, BF16, F32, HF32, I8, F8, I4, F4 };
inline constexpr unsigned kNumCubeModes = 8;
std::optional<CubeMode> getCubeMode(ElementKind input, bool hf32);

/// Vector instructions that share a rate.
enum class VectorClass : uint8_t {
  Simple,
  Divide,
  Transcendental,
  Reciprocal,
  Cast,
  Reduce,
  Transpose,
  Gather,
  Sort
};
inline constexpr unsigned kNumVectorClasses = 9;

/// docs/chips.md explains each parameter.
struct Chip {
  static constexpr llvm::StringLiteral kDefaultName = "910B1";

  /// Finds a built-in chip by name, or reads the file at a path.
  static llvm::Expected<Chip> load(llvm::StringRef nameOrPath);

  /// The built-in chips, without aliases and generation files.
  static llvm::ArrayRef<Chip> getBuiltins();

  /// Names the built-in chips that `qualifies`, for an error message.
  static std::string
  describeThose(llvm::function_ref<bool(const Chip &)> qualifies);

  /// Changes the parameter that a chip file calls `key`. Errors name `origin`.
  llvm::Error setParameter(llvm::StringRef key, double value,
                           llvm::StringRef origin);

  int64_t getCores(CoreKind kind) const {
    return kind == CoreKind::Cube ? cubeCores : cubeCores * kVectorsPerGroup;
  }
  int64_t getCapacity(MemorySpace space) const {
    return capacities[static_cast<unsigned>(space)];
  }
  /// What generated code may take of it, in a kernel that `isMixed` or not.
  int64_t getUsableBytes(MemorySpace space, bool isMixed) const;
  /// The chip with only those bytes.
  Chip withoutReserved(bool isMixed) const;
  /// The chip as a kernel of the vendor's library sees it through its software.
  Chip withOverheadsOf(VendorKind kind) const;
  int64_t getUsableEventIds() const {
    return std::max<int64_t>(1, sync.eventIds - reserved.eventIds);
  }
  const Path &getPath(MemorySpace from, MemorySpace to) const {
    return paths[static_cast<unsigned>(from)][static_cast<unsigned>(to)];
  }
  bool hasPath(MemorySpace from, MemorySpace to) const {
    return getPath(from, to).bytesPerCycle > 0;
  }
  /// Multiply-adds a cycle on one core; zero where the chip lacks the mode.
  double getMacsPerCycle(CubeMode mode) const {
    return kFractalRows * kFractalRows *
           cube.kPerCycle[static_cast<unsigned>(mode)];
  }
  double getVectorRate(VectorClass kind, int64_t elementBytes) const {
    return vector
        .elementsPerCycle[static_cast<unsigned>(kind)][elementBytes > 2];
  }
  double toMicroseconds(double cycles) const { return cycles / clockMHz; }
  double toBytesPerCycle(double gigabytesPerSecond) const {
    return gigabytesPerSecond * 1e3 / clockMHz;
  }

  /// What L2 holds before it evicts.
  int64_t getUsableL2Bytes() const {
    return static_cast<int64_t>(l2.bytes * l2UsableShare);
  }
  /// In bytes a cycle, for all cores together.
  double getL2Rate() const {
    return toBytesPerCycle(l2.peakGBps * l2.efficiency);
  }
  double getMemoryRate() const {
    return toBytesPerCycle(memory.peakGBps * memory.efficiency);
  }
  /// Starting a Cube core starts its group, so a mixed launch pays for its
  /// cores once.
  double getLaunchUs(int64_t onCube, int64_t onVector) const {
    return launch.baseUs + (onCube && onVector ? launch.mixedUs : 0) +
           std::max(onCube * launch.perCubeCoreUs,
                    onVector * launch.perVectorCoreUs);
  }

  std::string name;
  int64_t cubeCores = 0;
  double clockMHz = 0;
  std::array<int64_t, kNumSpaces> capacities = {};
  std::array<std::array<Path, kNumSpaces>, kNumSpaces> paths = {};
  InstructionSet instructions;

  /// The most that the fields of one instruction hold.
  struct {
    int64_t copyRows = 4095;
    int64_t nd2nzRows = 16384;
    /// In elements.
    int64_t nd2nzPitch = 65535;
  } limits;

  /// What the vendor's runtime and libraries keep for themselves.
  struct {
    int64_t ubBytes = 0;
    /// Of UB and of L1, in a kernel with both kinds of core.
    int64_t mixedBytes = 0;
    int64_t eventIds = 0;
  } reserved;

  struct Level {
    int64_t bytes = 0;
    double peakGBps = 0;
    /// The share of the peak that streaming reaches.
    double efficiency = 0;
  } memory, l2;
  double l2UsableShare = 1;
  /// The share of evictions that take any line, and not the oldest.
  double l2RandomShare = 0;
  /// The share of L2's other contents that earlier work has left dirty.
  double l2DirtyShare = 0;
  /// Reads and writes each have all of L2's rate.
  bool l2IsDuplex = false;
  /// The time of a byte written back to memory, over that of one read.
  double writeBackFactor = 1;
  /// Rows that lie a multiple of `bytes` apart take `factor` times as much of
  /// the memory's time.
  struct {
    int64_t bytes = 0;
    double factor = 1;
  } pitchConflict;

  struct {
    int64_t minRequestBytes = 0;
    int64_t maxRequestBytes = 0;
    double rowCycles = 0;
    double fractalRowCycles = 0;
    double shiftCycles = 0;
    /// The least time for a row that ends inside a request, and for one that is
    /// shorter than a request on its way into fractals.
    double raggedRowCycles = 0, shortFractalRowCycles = 0;
    /// The same for each piece that a contiguous run is cut into; zero if that
    /// is as for a row.
    double pieceCycles = 0;
    double missLatencyCycles = 0;
    /// What a request loses when other cores wait for the same line from
    /// memory.
    double sharedMissCycles = 0;

    /// The most that one core adds to GM; zero if that is as fast as a store.
    double atomicBytesPerCycle = 0;
    /// Loads into L1, and Fixpipe, take a column-major matrix in GM.
    bool takesColumnMajor = false;
  } dma;

  struct : Overhead {
    std::array<double, kNumCubeModes> kPerCycle = {};
    int64_t orderedFractals = 0;
    /// By mode, the highest share of the peak that a board has shown, if any.
    std::array<double, kNumCubeModes> measuredShare = {};
    bool l0aIsNz = false;
    /// An Mmad with m = 1 reads its left operand as a plain vector.
    bool oneRowIsVector = false;
  } cube;

  struct {
    double elementsPerCycle = 0;
    bool dequantizesToBF16 = false;
  } fixpipe;

  struct : Overhead {
    /// By class, for elements of up to 16 bits and for wider ones.
    std::array<std::array<double, 2>, kNumVectorClasses> elementsPerCycle = {};
    double twoSourceFactor = 0;
    /// The groups of banks in UB; zero if two sources always conflict.
    int64_t bankGroups = 0;
    /// More than one only with a vendor's overheads.
    double passes = 1;
    double int64Factor = 0;
    double issueWidth = 1;
    int64_t registers = 0;

  } vector;

  struct {
    double opCycles = 0;
    double issueCycles = 0;
    double accessCycles = 0;
    int64_t queueDepth = 0;
  } scalar;

  struct {
    int64_t eventIds = 0;
    double flagCycles = 0;
    double barrierCycles = 0;
    int64_t crossCoreIds = 0;
    int64_t crossCoreMaxPending = 0;
    double crossCoreCycles = 0;
    bool hasSingleScope = false;
  } sync;

  struct {
    double baseUs = 0;
    double perCubeCoreUs = 0;
    double perVectorCoreUs = 0;
    double mixedUs = 0;
    /// With more blocks than cores: the least time from one block's start to
    /// that of the next on any core, and from its end to the next on its own.
    double perBlockUs = 0, nextBlockUs = 0;
  } launch;

  /// Rules of the vendor's matmul library that differ between generations.
  struct {
    int64_t baseM = 0;
    int64_t baseN = 0;
    int64_t baseKBytes = 0;
    /// It searches for the tile that balances the cores, and splits K as
    /// stream-K does.
    bool balances = false;
  } vendorMatmul;

  /// The same for its vector kernels.
  struct {
    int64_t coreBytes = 4096;
    /// The most of its widest operand in one tile, if not zero: in general,
    /// with a reduction, and with a transpose.
    int64_t tileBytes = 0, reductionTileBytes = 0, transposeTileBytes = 0;
    /// The copies of each buffer, with a reduction and with a transpose.
    int64_t reductionDepth = 2, transposeDepth = 2;
    /// Its kernels that quantise take one row at a time.
    bool quantizesRowByRow = false;
  } vendorVector;

  /// The library's software.
  struct {
    /// Starting it on each core, beyond the launch.
    double perCubeCoreUs = 0, perVectorCoreUs = 0;
    std::array<VendorOverheads, kNumVendorKinds> kinds = {};
  } vendor;

  /// The set of columns that the vendor's profiler writes for this chip.
  int64_t profilerLayout = 1;
  /// The name or path of the topology that its cards are sold in, if any.
  std::string topology;
};

} // namespace mlir::ascend

#endif // ASCEND_TARGET_CHIP_H
