// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Translates a launch into the program that is timed, checked and executed.

#ifndef ASCEND_ANALYSIS_TRANSLATE_KERNELPROGRAM_H
#define ASCEND_ANALYSIS_TRANSLATE_KERNELPROGRAM_H

#include "Analysis/Memory/MemoryPlan.h"
#include "ValueLowering.h"

namespace mlir::ascend {

/// Something that may well be right, but that the tools cannot follow.
class Unmodelled : public llvm::ErrorInfo<Unmodelled> {
public:
  Unmodelled(Operation *op, const Twine &reason, bool isError = false)
      : op(op), reason(reason.str()), isError(isError) {}

  void log(raw_ostream &os) const override { os << reason; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID; // NOLINT(readability-identifier-naming): ErrorInfo's name.
  Operation *op;
  std::string reason;
  /// The user has left out something that they have to give.
  bool isError;
};

struct KernelProgram {
  struct Source {
    Operation *op = nullptr;
    /// The calls that lead from the kernel to `op`.
    SmallVector<Operation *, 1> calls;
    /// The value of each float operand, in order. Null for one that follows
    /// from data, whose bits are among the instruction's scalars.
    SmallVector<FloatAttr, 1> floats;
    /// Some operand that does not affect the time has no known value.
    bool lacksData = false;
  };

  sim::Program program;
  /// By sim::Origin.
  std::vector<Source> sources;

  Operation *getOp(sim::Origin origin) const { return sources[origin].op; }

  /// Reports a sim::Fault or an Unmodelled as an error at its ops.
  LogicalResult emit(llvm::Error error) const;
  void emit(const sim::Fault &fault, DiagnosticSeverity severity) const;
};

enum class Purpose : uint8_t {
  /// There is no data, so loads give what they are said to.
  Timing,
  Running,
  /// As for running, but each block counts as a core, as it does in a launch.
  Emitting
};

/// `host` knows the values that the launch takes from its function. The error
/// is an Unmodelled.
llvm::Expected<KernelProgram>
translateLaunch(LaunchOp launch, const MemoryPlan &plan,
                const ValueLowering &host, const Chip &chip,
                Purpose purpose = Purpose::Timing);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_TRANSLATE_KERNELPROGRAM_H
