// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The expansions of each kind of instruction, and what they share.

#ifndef ASCEND_TRANSFORMS_EXPAND_EXPANSIONS_H
#define ASCEND_TRANSFORMS_EXPAND_EXPANSIONS_H

#include "Recipe.h"
#include "ascend/Dialect/Ascend.h"
#include "mlir/IR/Builders.h"

namespace mlir::ascend {

/// Writes the ops that replace one, before it.
class ExpansionBuilder : public ImplicitLocOpBuilder {
public:
  /// With `orders`, it adds the barriers that keep a synchronised kernel so.
  ExpansionBuilder(Operation *op, bool orders)
      : ImplicitLocOpBuilder(op->getLoc(), op), orders(orders) {}

  Value get(OpFoldResult index);
  template <typename Op>
  OpFoldResult compute(OpFoldResult a, OpFoldResult b) {
    return getAsOpFoldResult(createOrFold<Op>(get(a), get(b)));
  }
  SmallVector<OpFoldResult> getSizes(Value memref);
  /// The part of `memref` that starts at `start` along `dim`, and has `size`.
  Value slice(Value memref, size_t dim, OpFoldResult start, OpFoldResult size);
  Value reinterpret(Value memref, Type element);
  /// Leaves the builder in a loop that cuts `extent` into tiles, and returns
  /// the start and the size of each.
  std::pair<OpFoldResult, OpFoldResult> enterTiles(OpFoldResult extent,
                                                   int64_t tile);
  /// Waits for one pipe, or for all.
  void barrier(std::optional<Pipe> pipe);

private:
  bool orders;
};

/// Whether two windows share bytes; nothing if that depends on run time, or on
/// the gaps between their rows.
std::optional<bool> overlap(Value a, Value b);

/// A vector instruction that the chip lacks, and how to do without it.
struct VectorExpansion {
  static std::optional<VectorExpansion> find(Operation *op, const Chip &chip);

  int64_t getScratchBytes() const { return recipe.getScratchBytes(tile); }
  /// Works tile by tile, so that the temporaries take at most `bytes`, if that
  /// can be.
  void shrinkTo(int64_t bytes);
  /// Replaces the op. `scratch` is a buffer of i8.
  void apply(Value scratch, bool orders) const;

  Operation *op;
  VectorOperation operation;
  Recipe recipe;
  SmallVector<int64_t, 4> tile;
};

/// Brings a copy, an Mmad or a scatter within the chip's limits. Any other op
/// stays.
void expandTransfer(Operation *op, const Chip &chip, bool orders);

/// Makes the copy into the bias table take f32, which an earlier launch writes.
/// Returns its buffer in L1, which has grown.
FailureOr<AllocOp> widenBias(CopyOp copy, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_TRANSFORMS_EXPAND_EXPANSIONS_H
