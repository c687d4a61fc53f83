// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Gives the addresses of a HIVM function buffers of ours.

#ifndef ASCEND_TRANSLATE_HIVM_BUFFERS_H
#define ASCEND_TRANSLATE_HIVM_BUFFERS_H

#include "ascend/Dialect/Ascend.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace mlir::ascend::hivm {

/// The buffers that a memref may lie in. In UB and GM there is one; a matrix
/// has one for each address that it may have.
using Storage = SmallVector<Value, 2>;

/// HIVM casts an address to a memref wherever it needs one, and works in place
/// by casting it twice. Here the memrefs in UB that share bytes, or that one
/// value may be either of, are views of one `ascend.alloc`.
class Buffers {
public:
  /// The builder stands at the start of the part.
  Buffers(ImplicitLocOpBuilder &builder, const Chip &chip)
      : builder(builder), chip(chip) {}

  LogicalResult allocate(func::FuncOp function);

  /// Empty for a memref that does not come from a `pointer_cast`.
  Storage lookup(Value memref) const { return storages.lookup(memref); }
  /// The elements from the start of its storage to `address`, or for a matrix
  /// that address itself.
  int64_t getBase(Value memref, int64_t address) const;
  /// A buffer that HIVM does not have, in bytes that it does not use.
  AllocOp addOwn(Location loc, MemRefType type);
  /// A buffer at the address that the vendor's library gives it.
  Value getFixed(Location loc, MemRefType type, int64_t address);

private:
  struct Cast {
    Value memref;
    int64_t address, bits;
  };

  LogicalResult allocateTogether(ArrayRef<Cast> casts, Storage &storage);
  AllocOp create(Location loc, MemRefType type, int64_t address);

  ImplicitLocOpBuilder builder;
  const Chip &chip;
  DenseMap<Value, Storage> storages;
  DenseMap<Value, int64_t> starts;
  DenseMap<std::pair<Type, int64_t>, Value> fixed;
  /// The first byte above those that are taken, in UB and beyond it.
  int64_t top = 0, overflow = 0;
  Operation *last = nullptr;
};

} // namespace mlir::ascend::hivm

#endif // ASCEND_TRANSLATE_HIVM_BUFFERS_H
