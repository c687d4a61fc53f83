// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Splits the work after a product between the Cube unit and the Vector cores.

#ifndef ASCEND_KERNELS_CUBE_EPILOGUE_H
#define ASCEND_KERNELS_CUBE_EPILOGUE_H

#include "Kernels/Emit/KernelPlan.h"
#include "Kernels/Nest/Nest.h"

namespace mlir::ascend {

/// The part that a loop of an epilogue plays.
enum class Role : uint8_t { Batch, Strip, Row, Column };

struct Epilogue {
  /// What the Cube unit does itself, in this order. The bias and the scale are
  /// each a Constant, or a Load with one value for each column.
  std::optional<Node> bias;
  bool relu = false;
  std::optional<Node> scale;
  int64_t zeroPoint = 0;
  /// What Fixpipe converts to.
  Type type;

  /// The rest, from a Product of `type` on.
  Nest nest;
  /// The arithmetic of that rest.
  LeastWork leastWork;
  /// Nothing is left but one store, which Fixpipe can make.
  bool isDirect = false;

  /// All of it, from the product as its op gives it, and not legalised.
  Nest whole;

  /// That of each dimension of the product.
  SmallVector<Role, 4> roles;
  Role getRole(const Nest::Loop &loop) const { return roles[loop.origin]; }
  /// The rows or columns in one step of a loop. An op may split either into
  /// parts of a fractal, or into whole ones.
  int64_t getStep(size_t loop) const;

  /// The product is [batch, rows, columns], [batch, strips, rows, width], or
  /// with `isColumnMajor` [batch, columns, rows]. Without `peels`, all work is
  /// left to the Vector cores.
  static llvm::Expected<Epilogue>
  analyze(const OpGroup &group, Value product, ArrayRef<int64_t> shape,
          const Chip &chip, bool isColumnMajor = false, bool peels = true);

  void printSignature(raw_ostream &os, const SetVector<Value> &inputs) const;
};

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_CUBE_EPILOGUE_H
