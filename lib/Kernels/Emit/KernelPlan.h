// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a group of tensor ops becomes a tile program.

#ifndef ASCEND_KERNELS_EMIT_KERNELPLAN_H
#define ASCEND_KERNELS_EMIT_KERNELPLAN_H

#include "Kernels/Nest/LeastWork.h"
#include "Kernels/Nest/Nest.h"
#include "ascend/Kernels/Tiling.h"
#include <map>
#include <memory>

namespace mlir::ascend {

class TileBuilder;

inline constexpr int64_t kDoubleBuffering = 2;

/// The name of a choice, and its range.
struct TilingKey {
  StringLiteral name;
  int64_t min = 1, max = INT64_MAX;
  /// A tiling has it only if it was fixed.
  bool isOptional = false;
};

/// Fails on a choice that is not one of `keys`, or is out of its range.
llvm::Error checkTiling(const Tiling &tiling, ArrayRef<TilingKey> keys);

/// Gives an emitter the memory that its kernel works on.
class KernelBuffers {
public:
  virtual ~KernelBuffers() = default;

  /// The memref of an input or output tensor, or the value of an input scalar.
  virtual Value lookup(Value value) = 0;
  /// A copy in f32 of an input, which a launch before this one makes.
  virtual Value lookupWidened(Value tensor) = 0;
  /// A buffer in GM: scratch space, or with `contents` a constant.
  virtual Value create(MemRefType type, ElementsAttr contents = nullptr) = 0;
};

struct TilingRequest {
  /// The choices that are made already.
  Tiling fixed;

  /// The inputs that start outside L2.
  SmallVector<Value, 4> cold;
  Library library = Library::None;

  bool isCold(Value input) const { return llvm::is_contained(cold, input); }
};

/// What a tiling is expected to take before it is simulated.
struct Prediction {
  /// Zero if the kind of kernel cannot tell.
  double us = 0;
  /// The share by which it may misjudge one tiling against another.
  double error = 0;
};

/// What makes a tiling more sensitive to our errors, or harder to write.
struct Quirks {
  double idleShare = 0;
  bool isSplit = false;
  /// Sides that are not round, and choices that a plain kernel does not have.
  int oddities = 0;

  /// The share by which it has to beat a plain tiling to be chosen.
  double getHandicap() const;
};

/// Each kind of kernel knows its legal tilings, ranks them, and
/// writes plain sequential code for one.
class KernelPlan {
public:
  KernelPlan(OpGroup group, const Chip &chip)
      : group(std::move(group)), inputs(this->group.getInputs()), chip(chip) {}
  virtual ~KernelPlan() = default;

  /// The names of this kind's choices.
  virtual ArrayRef<TilingKey> getKeys() const = 0;
  /// Says which of the fixed values the kernel cannot have.
  virtual llvm::Error checkFixed(const TilingRequest &request) const = 0;
  /// The few tilings that are worth simulating, the most promising first. The
  /// error says why the fixed values leave none.
  virtual llvm::Expected<SmallVector<Tiling>>
  getFinalists(const TilingRequest &request) const = 0;
  /// Small changes to `best` that only a simulation can judge.
  virtual SmallVector<Tiling>
  getNeighbours(const Tiling &best, const TilingRequest &request) const {
    return {};
  }
  /// A wide grid of legal tilings, chosen without any ranking.
  virtual SmallVector<Tiling> getGrid(const TilingRequest &request) const = 0;
  /// Every tiling close to `best`, for an exhaustive search.
  virtual SmallVector<Tiling> getNearby(const Tiling &best,
                                        const TilingRequest &request) const {
    return {};
  }
  virtual Prediction predict(const Tiling &, const TilingRequest &) const {
    return {};
  }
  virtual Quirks getQuirks(const Tiling &tiling) const = 0;
  /// Whether the request's library can express `tiling`.
  virtual bool isExpressible(const Tiling &, const TilingRequest &) const {
    return false;
  }
  /// Writes text that is equal for kernels that take the same time.
  virtual void printSignature(raw_ostream &os) const = 0;
  /// The multiply-adds that no mask hides, if one hides some.
  virtual std::optional<int64_t> getUsefulMacs() const { return std::nullopt; }
  virtual LeastWork getLeastWork() const = 0;
  /// `tiling`, with each value that the kernel cannot keep replaced by its own.
  virtual Tiling getApplied(const Tiling &tiling) const { return tiling; }
  /// The fixed values that come nearest to the tiles of a user's loops, which
  /// `stated` gives in the keys of products and of vector work. Several, if
  /// that leaves a choice.
  virtual SmallVector<Tiling> adopt(const Tiling &stated) const { return {{}}; }
  /// Its elements, if it only takes each through a few instructions, in long
  /// rows; else zero.
  virtual int64_t countStreamed() const { return 0; }
  /// Why the kernel is a slow one, if it is.
  virtual StringRef getSlowness(const Tiling &) const { return ""; }

  /// Creates the launch, with buffers, addresses and flags; nothing if it does
  /// not fit the chip.
  LaunchOp createLaunch(OpBuilder &builder, Location loc, StringRef name,
                        const Tiling &tiling, KernelBuffers &buffers) const;

  const OpGroup group;
  const SetVector<Value> inputs;
  const Chip &chip;

protected:
  virtual void emit(TileBuilder &builder, const Tiling &tiling) const = 0;
  /// The copies of each buffer for which `emit` has asked for none.
  virtual int64_t getBufferDepth(const Tiling &) const {
    return kDoubleBuffering;
  }
  /// The launch before it has copies of buffers, addresses and flags.
  LaunchOp createSequentialLaunch(OpBuilder &builder, Location loc,
                                  StringRef name, const Tiling &tiling,
                                  KernelBuffers &buffers) const;
};

/// The group that is the body of `kernel`.
OpGroup getGroup(KernelOp kernel);

using PlanOrError = llvm::Expected<std::unique_ptr<KernelPlan>>;

/// The bytes of a tensor; zero for a scalar.
inline int64_t countBytes(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor && findElementKind(tensor)
             ? getByteSize(getElementKind(tensor), tensor.getNumElements())
             : 0;
}

inline void addOnce(SmallVectorImpl<Tiling> &tilings, Tiling tiling) {
  if (!llvm::is_contained(tilings, tiling))
    tilings.push_back(std::move(tiling));
}

/// The fewest of `most` cores that do `tasks` in as few rounds as all would.
/// More would only take time to start.
inline int64_t countUsefulCores(int64_t tasks, int64_t most) {
  return ceilDiv(tasks, ceilDiv(tasks, most));
}

inline double getIdleShare(int64_t cores, int64_t all) {
  return 1 - static_cast<double>(cores) / all;
}

/// The fixed value of `key`, or else `fallback`.
inline int64_t getFixed(const Tiling &fixed, const std::string &key,
                        int64_t fallback) {
  auto found = fixed.find(key);
  return found == fixed.end() ? fallback : found->second;
}

} // namespace mlir::ascend

#endif // ASCEND_KERNELS_EMIT_KERNELPLAN_H
