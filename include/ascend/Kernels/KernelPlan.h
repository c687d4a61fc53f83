// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a group of tensor ops becomes a tile program.

#ifndef ASCEND_KERNELS_KERNELPLAN_H
#define ASCEND_KERNELS_KERNELPLAN_H

#include "ascend/Kernels/Nest.h"
#include <map>
#include <memory>

namespace mlir::ascend {

class TileBuilder;

/// The choices for one kernel, such as "tm". docs/tiling.md lists them.
using Tiling = std::map<std::string, int64_t>;

/// The name of a choice, and its range.
struct TilingKey {
  StringLiteral name;
  int64_t min = 1, max = INT64_MAX;
};

/// The choices of a matmul or a convolution.
ArrayRef<TilingKey> getCubeTilingKeys();
/// Fails on a choice that is not one of `keys`, or is out of its range.
llvm::Error checkTiling(const Tiling &tiling, ArrayRef<TilingKey> keys);
/// Such as "tm:128,tn:256".
std::string describeTiling(const Tiling &tiling);

Tiling toTiling(DictionaryAttr attribute);
DictionaryAttr toAttribute(const Tiling &tiling, MLIRContext *context);

/// Gives an emitter the memory that its kernel works on.
class KernelBuffers {
public:
  virtual ~KernelBuffers() = default;

  /// The memref of an input or output tensor, or the value of an input scalar.
  virtual Value lookup(Value value) = 0;
  /// A buffer in GM: scratch space, or with `contents` a constant.
  virtual Value create(MemRefType type, ElementsAttr contents = nullptr) = 0;
};

struct TilingRequest {
  /// The choices that are made already.
  Tiling pins;
  /// Keep to the rules of the vendor's library.
  bool vendor = false;
  /// The inputs that start outside L2.
  SmallVector<Value, 4> cold;

  bool isCold(Value input) const { return llvm::is_contained(cold, input); }
};

/// The cycles that one core of each kind needs at its peak, for any tiling.
struct LeastWork {
  /// For the products that the kernel leaves to the Vector cores.
  double cubeCycles = 0;
  double vectorCycles = 0;

  /// Adds the arithmetic of a nest that is not legalised. Casts and work on
  /// indices are left out, since a better kernel may get them for free.
  void add(const Nest &nest, const Chip &chip);
};

/// Each kind of kernel knows its legal tilings, ranks them in closed form, and
/// writes plain sequential code for one.
class KernelPlan {
public:
  enum class Kind : uint8_t { Vector, Matmul, Conv, Attention };

  /// The error says why the group cannot be one kernel.
  static llvm::Expected<std::unique_ptr<KernelPlan>> create(OpGroup group,
                                                            const Chip &chip);

  KernelPlan(Kind kind, OpGroup group, const Chip &chip)
      : kind(kind), group(std::move(group)), inputs(this->group.getInputs()),
        chip(chip) {}
  virtual ~KernelPlan() = default;

  /// The names of this kind's choices.
  virtual ArrayRef<TilingKey> getKeys() const = 0;
  /// The few tilings that are worth simulating, the most promising first. The
  /// vendor's is one of them. The error says why the pins are illegal.
  virtual llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const = 0;
  /// Small changes to `best` that the closed form cannot judge.
  virtual SmallVector<Tiling>
  getNeighbours(const Tiling &best, const TilingRequest &request) const = 0;
  /// A wide grid of legal tilings, chosen without the closed form.
  virtual SmallVector<Tiling> getGrid(const TilingRequest &request) const = 0;
  /// Writes text that is equal for kernels that take the same time.
  virtual void printSignature(raw_ostream &os) const = 0;
  /// The multiply-adds that no mask hides, if one hides some.
  virtual std::optional<int64_t> getUsefulMacs() const { return std::nullopt; }
  virtual LeastWork getLeastWork() const = 0;
  /// `tiling`, with each value that the kernel cannot keep replaced by its own.
  virtual Tiling getApplied(const Tiling &tiling) const { return tiling; }
  /// Why the kernel is a slow one, if it is.
  virtual StringRef getSlowness() const { return ""; }

  /// Creates the launch, with buffers, addresses and flags; nothing if it does
  /// not fit the chip.
  LaunchOp createLaunch(OpBuilder &builder, Location loc, StringRef name,
                        const Tiling &tiling, KernelBuffers &buffers) const;

  const Kind kind;
  const OpGroup group;
  const SetVector<Value> inputs;
  const Chip &chip;

protected:
  virtual void emit(TileBuilder &builder, const Tiling &tiling) const = 0;
  /// The launch before it has copies of buffers, addresses and flags.
  LaunchOp createSequentialLaunch(OpBuilder &builder, Location loc,
                                  StringRef name, const Tiling &tiling,
                                  KernelBuffers &buffers) const;
};

/// The group that is the body of `kernel`.
OpGroup getGroup(KernelOp kernel);

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_KERNELPLAN_H
