// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the whole ops that a nest of tile loops computes.

#ifndef ASCEND_CONVERSION_LOOPS_UNTILER_H
#define ASCEND_CONVERSION_LOOPS_UNTILER_H

#include "Analysis/TensorOps.h"
#include "Conversion/Common/TensorBuilder.h"
#include "Conversion/Common/TileNests.h"
#include "Conversion/Loops/TripTable.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ascend {

/// Each tensor in the nest is understood as a tile of a whole tensor, which is
/// only made if the nest turns out to compute all of it, and each element once.
class Untiler {
public:
  /// Why the nest cannot be replaced.
  struct Obstacle {
    Operation *op;
    /// Empty if its trips are no tiles at all: they repeat, or need each other.
    std::string reason;
  };

  /// Some things can be read in two ways, and only following the nest tells
  /// which is meant.
  struct Reading {
    /// Padding at the far ends of a tile only fills it up to a static size.
    bool padsAreFiller = true;
    /// A reduction of a loop's result merges its partial results.
    bool hasSlots = false;
    /// A reshape gives back the dimensions of size 1 that a slice has dropped,
    /// as after upstream's folding of those.
    bool keepsUnitDims = false;
  };

  Untiler(scf::ForOp root, int64_t number, Reading reading)
      : root(root), number(number), reading(reading), builder(root) {}

  /// Replaces the uses of the nest, or else leaves only dead ops before it.
  std::optional<Obstacle> run();

private:
  struct TileDim : Span {
    /// A slice has dropped it from the tile's type.
    bool isHidden = false;
    /// The whole tensor is the same all along it, and has any size.
    bool repeats = false;
    /// It tells partial results apart, which are merged later. The whole tensor
    /// has only their total.
    bool isSlot = false;
    /// The tile's type goes on beyond `size`.
    bool isPadded = false;
  };

  /// Makes the box of the whole tensor with these offsets and sizes.
  using Source = std::function<Value(ArrayRef<int64_t>, ArrayRef<int64_t>)>;

  struct Tile {
    Source source;
    SmallVector<TileDim, 2> dims;
    /// The arguments of the loops that it came through, by slices alone. The
    /// last `unsliced` of them carry just this tile.
    SmallVector<BlockArgument, 2> carriers;
    size_t unsliced = 0;
    /// It is what `source` says only once the loops of these arguments have
    /// ended.
    SmallVector<BlockArgument, 2> unfinished;
    /// The part of the carried tensor that one trip replaces.
    SmallVector<Span, 2> written;
    /// What lies in its padding, if that is known.
    TypedAttr padding;
    /// How its slots are merged.
    Reduction merge = Reduction::Add;

    SmallVector<TileDim *> getVisibleDims();
    /// Hides dimensions of size 1, or shows hidden ones again, if that is
    /// all that a reshape does.
    bool reshapeUnitDims(ArrayRef<int64_t> from, ArrayRef<int64_t> to);
    SmallVector<Span, 2> getBox() const { return {dims.begin(), dims.end()}; }
    bool isConstant() const {
      return llvm::all_of(dims, [](const TileDim &dim) {
        return dim.isConstant() && !dim.isPadded;
      });
    }
    /// The tensor of a tile that is the same in every trip.
    Value make(TensorBuilder &builder);
  };

  class WholeOp;

  // Untiler.cpp
  void visit(Block &block);
  void visit(Operation *op);
  void visitLoop(scf::ForOp loop);
  void finishCarry(BlockArgument argument);
  void visitBranch(scf::IfOp branch);
  bool hoist(Operation *op);
  /// What stands for `value` outside the nest; null if it changes from trip to
  /// trip.
  Value findInvariant(Value value) const;
  TripTable evaluate(OpFoldResult index);
  TripTable evaluateResult(OpResult result);
  Tile getTile(Value tensor);
  void noteRead(ArrayRef<BlockArgument> carriers, ArrayRef<Span> box);
  bool coversOnce(ArrayRef<Span> box, ArrayRef<Operation *> loops) const;
  void giveUp(Operation *op, const Twine &reason = "") {
    if (!obstacle)
      obstacle = {op, reason.str()};
  }

  // UntileSlices.cpp
  /// The spans that `slice` takes of `whole`, from that tile's start.
  SmallVector<TileDim, 2> getSpans(OffsetSizeAndStrideOpInterface slice,
                                   Tile &whole);
  /// A tile of `dims`, each of which is the dimension of `tile` that `picks`
  /// names, or else a new one.
  Tile rearrange(const Tile &tile, ArrayRef<std::optional<size_t>> picks,
                 ArrayRef<TileDim> dims);
  void visitExtract(tensor::ExtractSliceOp slice);
  void visitInsert(tensor::InsertSliceOp insert);
  Tile alignWithSlice(tensor::InsertSliceOp insert, const Tile &inserted,
                      ArrayRef<TileDim> spans, ArrayRef<Operation *> spreading);
  void visitPad(tensor::PadOp pad);
  void visitReshape(Operation *op, ArrayRef<ReassociationIndices> groups);

  // UntileOps.cpp
  void visitStructured(linalg::LinalgOp op);

  scf::ForOp root;
  int64_t number;
  Reading reading;
  TensorBuilder builder;
  std::optional<Obstacle> obstacle;
  IRMapping hoisted;
  DenseMap<Value, Tile> tiles;
  DenseMap<Value, TripTable> tables;
  /// The loops of several trips around the op that is visited, outermost first.
  SmallVector<Operation *> openLoops;
  /// The boxes that are read of each carried tensor.
  DenseMap<BlockArgument, SmallVector<SmallVector<Span, 2>, 1>> reads;
};

inline Operation *getLoop(BlockArgument carrier) {
  return carrier.getOwner()->getParentOp();
}

/// The op that may merge partial results in a loop's `result`, as upstream's
/// tiling of a reduction writes it.
linalg::LinalgOp findMerge(OpResult result);

/// Whether `value` is the one that a reduction of this kind starts from.
bool isNeutral(TypedAttr value, Reduction kind);

} // namespace mlir::ascend

#endif // ASCEND_CONVERSION_LOOPS_UNTILER_H
