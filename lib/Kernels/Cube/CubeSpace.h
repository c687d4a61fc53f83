// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tilings of a product: which are legal, and which are worth simulating.

#ifndef ASCEND_KERNELS_CUBE_CUBESPACE_H
#define ASCEND_KERNELS_CUBE_CUBESPACE_H

#include "Kernels/Emit/KernelPlan.h"
#include "Sim/Cost/Cost.h"

namespace mlir::ascend {

/// The bytes of an element of L0C.
inline constexpr int64_t kSumBytes = 4;
/// A band or a panel of one operand shares L2 with the other and the result.
inline constexpr int kTensorsInL2 = 3;

/// A tiling in the kernel's own terms. docs/tiling.md explains each choice.
struct CubeTiles {
  /// A choice that has not been made.
  static constexpr int64_t kFree = -1;
  enum Keep : uint8_t { Neither, Left, Right };

  int64_t tm = kFree, tn = kFree, tk1 = kFree, tk1b = kFree, tk0 = kFree,
          depth = kFree;
  int64_t keep = kFree, span = kFree, splitK = kFree, unitFlag = kFree;
  int64_t cores = kFree, swizzle = kFree, order = kFree, panel = kFree;
  /// The operands that the Vector cores first copy into rows that load well, as
  /// a sum of Left and Right.
  int64_t repack = kFree;

  static CubeTiles from(const Tiling &tiling);
  Tiling toTiling() const;
  /// The rows and columns of a task: the tiles that share what L1 keeps.
  int64_t getTaskRows() const { return keep == Right ? tm * span : tm; }
  int64_t getTaskColumns() const { return keep == Left ? tn * span : tn; }

  auto operator<=>(const CubeTiles &) const = default;
};

/// `batch * groups` products of [m, k] by [k, n].
struct CubeProblem {
  int64_t batch = 1, groups = 1, m = 1, n = 1, k = 1;
  /// If not zero, the result is stored in strips of this many columns.
  int64_t stripWidth = 0;
  Type element;
  bool hf32 = false;
  /// What one load into L1 must be a multiple of, along K.
  int64_t kUnit = 16;
  /// If not zero, m is a run of small images. Each has this many rows, and is
  /// padded to whole fractals.
  int64_t imageRows = 0;
  /// The products of the batch that lie one below the other in a matrix of the
  /// result, as the rows of a wide image do.
  int64_t segments = 1;
  /// The result has a row for each column.
  bool isColumnMajor = false;
  /// The sizes are only typical: the kernel finds the real ones as it runs.
  bool isIrregular = false;
  /// If not zero, K is made of blocks of this length that have scales.
  int64_t scaledK = 0;
  /// Mmad applies those scales.
  bool scalesInMmad = false;

  /// What `tm` must be a multiple of.
  int64_t getRowUnit() const {
    return imageRows ? roundUp(imageRows, kFractalRows) : kFractalRows;
  }

  int64_t countTasks(const CubeTiles &tiles) const {
    return batch * groups * tiles.splitK * ceilDiv(m, tiles.getTaskRows()) *
           ceilDiv(n, tiles.getTaskColumns());
  }
  /// The K of one of `parts` parts.
  int64_t getPartK(int64_t parts) const {
    return parts == 1 ? k : roundUp(ceilDiv(k, parts), kUnit);
  }
};

/// One operand of a product, as far as the choice of a tiling depends on it.
struct CubeOperand {
  Value source;
  /// Its distinct bytes.
  double bytes = 0;
  /// The distinct ones among the matrices of the batch.
  int64_t matrices = 1;
  bool isTransposed = false;
  /// The time from L1 to L0, over that of a plain copy.
  double expansion = 1;
  /// One load into L1, for a side of the result's tile and a length along K.
  std::function<int64_t(int64_t side, int64_t k)> getL1Bytes;
  std::function<sim::Cost(int64_t side, int64_t k)> getLoadCost;
  /// Its rows in GM run along M or N, so a tile's side is their length.
  bool hasRowsAcrossK = false;
  /// If it can be repacked: the length of its rows in GM, and their number.
  int64_t rowLength = 0, rows = 0;
  /// img2col expands it.
  bool isImage = false;
  /// For one that the Vector cores make: their cycles for an element, and
  /// whether they can make these loads.
  double vectorCycles = 0;
  std::function<bool(const CubeTiles &)> canBeMade;
  /// The loads that may be on their way from them at once.
  int64_t slots = 1;
};

/// The same for what follows the product.
struct CubeDrain {
  bool hasBias = false, hasScale = false, hasScaleRow = false;
  int64_t elementBytes = 0;
  /// Those of the Vector cores, for one element; zero if Fixpipe does it all.
  double vectorCycles = 0;
  /// What they load besides the product for one element, and what they store.
  int64_t loadedBytes = 0, storedBytes = 0;
};

class CubeSpace {
public:
  CubeSpace(const Chip &chip, const CubeProblem &problem,
            std::array<CubeOperand, 2> operands, CubeDrain drain,
            const TilingRequest &request);

  // As in KernelPlan.
  llvm::Error checkFixed() const;
  llvm::Expected<SmallVector<Tiling>> getFinalists() const;

  SmallVector<Tiling> getNeighbours(const Tiling &best) const;
  SmallVector<Tiling> getGrid() const;
  SmallVector<Tiling> getNearby(const Tiling &best) const;
  Prediction predict(const CubeTiles &tiles) const;
  /// Why the request's library cannot express completed tiles, if it cannot.
  StringRef findLibraryConflict(const CubeTiles &tiles) const;

  /// The fixed values, and then `choices` where those leave something free.
  CubeTiles withFixed(CubeTiles choices) const;
  /// Makes the free choices, all but `tm` and `tn`, and clips them all.
  CubeTiles complete(CubeTiles tiles) const;
  bool isLegal(const CubeTiles &tiles) const {
    return !findOverflow(tiles) && findConflict(tiles).empty();
  }
  bool canUseUnitFlag() const;
  /// The Vector cores have a part in each step along K.
  bool handsOverSteps() const {
    return operands[1].canBeMade || (problem.scaledK && !problem.scalesInMmad);
  }
  bool canSplit() const {
    return !problem.imageRows && problem.segments == 1 &&
           !problem.isIrregular && !problem.scaledK;
  }
  bool isMixed(const CubeTiles &tiles) const {
    return drain.vectorCycles > 0 || operands[1].vectorCycles > 0 ||
           tiles.splitK > 1 || tiles.repack > 0;
  }
  bool hasRoomForTwoSums(const CubeTiles &tiles) const {
    return 2 * tiles.tm * tiles.tn * kSumBytes <=
           chip.getCapacity(MemorySpace::L0C);
  }
  int64_t countAccumulators(const CubeTiles &tiles) const {
    return !tiles.unitFlag && hasRoomForTwoSums(tiles) &&
                   problem.countTasks(tiles) * tiles.span > tiles.cores
               ? kDoubleBuffering
               : 1;
  }
  bool hasRoomForTwoSteps(const CubeTiles &tiles) const {
    int64_t bytes = 2 * roundUp(getByteSize(input, tiles.tk0), kBlockBytes);
    return bytes * tiles.tm <= chip.getCapacity(MemorySpace::L0A) &&
           bytes * tiles.tn <= chip.getCapacity(MemorySpace::L0B);
  }

  const Chip &chip;
  const CubeProblem &problem;
  const std::array<CubeOperand, 2> operands;
  const CubeDrain drain;
  const TilingRequest &request;
  const ElementKind input;
  /// The bytes of an element, and the multiple that `tn` and `tk0` must be.
  const int64_t elementBytes, unit;

  /// The copies that L1 holds of each load of an operand.
  int64_t countLoads(size_t side, const CubeTiles &tiles) const;
  /// Moving a tile of the result out of L0C.
  sim::Cost getDrainCost(const CubeTiles &tiles, int64_t rows,
                         int64_t columns) const;
  /// The bytes that the kernel may use.
  int64_t getRoom(MemorySpace space, const CubeTiles &tiles) const;

private:
  friend class CubeSearch;

  // CubeSpace.cpp
  void completeSteps(CubeTiles &tiles) const;
  void completeOrder(CubeTiles &tiles) const;
  int64_t chooseSpan(const CubeTiles &tiles) const;
  int64_t getL1Bytes(const CubeTiles &tiles) const;

  /// The first memory that the tiles overflow, and the bytes that they need
  /// there.
  std::optional<std::pair<MemorySpace, int64_t>>
  findOverflow(const CubeTiles &tiles) const;
  /// Why completed tiles that fit cannot be emitted, if they cannot.
  StringRef findConflict(const CubeTiles &tiles) const;
  llvm::Error explain(const CubeTiles &tiles) const;

  // Libraries.cpp
  void fixForLibrary();

  CubeTiles fixed;
  bool areSidesStated = false;
};

Quirks findQuirks(const CubeTiles &tiles, const CubeProblem &problem,
                  const Chip &chip);

/// The choices of a matmul or a convolution.
ArrayRef<TilingKey> getCubeTilingKeys();

/// A load of `strips` columns of fractals that lie in GM as they do in L1. Each
/// has `rows` of its `allRows` rows, from a multiple of `rowUnit` on.
inline sim::Cost getStripsCost(const Chip &chip, int64_t strips, int64_t rows,
                               int64_t allRows, int64_t rowUnit) {
  sim::Rows inGM =
      rows < allRows && strips > 1
          ? sim::Rows{strips, rows * kBlockBytes,
                      (rowUnit & -rowUnit) * kBlockBytes}
          : sim::Rows{1, strips * rows * kBlockBytes, chip.dma.maxRequestBytes};
  return sim::getTransferCost(chip, {MemorySpace::GM, MemorySpace::L1, inGM});
}

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_CUBESPACE_H
