// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Estimates the latency of a module at any level of the IR.

#ifndef ASCEND_PASSES_ESTIMATE_H
#define ASCEND_PASSES_ESTIMATE_H

#include "ascend/Conversion/Options.h"
#include "ascend/Report/Report.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ascend {

struct Estimate {
  /// What one op costs in one call of its function.
  struct Latency {
    double pipelineUs = 0, rooflineUs = 0;
    /// How often it runs.
    double count = 0;
    /// Those of the kernel in which it takes longest.
    sim::Lane bound = sim::Lane::Scalar;
    int64_t kernel = 0;
  };

  report::Report report;
  /// The op of each of the report's functions.
  SmallVector<Operation *> functions;
  llvm::MapVector<Operation *, Latency> ops;
};

/// How an estimate times what the lowering gives it.
struct TimingOptions {
  /// Simulate every instruction on every core.
  bool exact = false;
  /// Give each kernel its advice, in the report and as remarks.
  bool advice = false;
  /// Keep what report::writeProfile needs: each core's figures, and the
  /// timelines of the slowest kernels.
  bool profile = false;
  /// A name or a path. By default the module's `ascend.topology`, else the
  /// chip's.
  std::string topology;
  /// The card to follow. Without one, the slower side of each branch on the
  /// rank is counted.
  std::optional<int64_t> rank;
  /// What scalar loads find in integer arguments, as the option `values` says
  /// it.
  std::string values;
  /// The report marks them either way.
  bool warnsOfSlowKernels = true;
  /// A caller may say in its own terms that a function does not fit.
  bool warnsOfMemory = true;
  /// Give each matmul its tilings for CATLASS and Ascend C, which may take
  /// searches of their own.
  bool libraryTilings = true;
};

/// Keeps the warnings that this thread emits while it lives, for a report. They
/// still reach the other handlers.
class WarningRecorder {
public:
  explicit WarningRecorder(MLIRContext *context);

  std::vector<report::Message> warnings;

private:
  ScopedDiagnosticHandler handler;
};

/// Lowers a private copy of `module` where it is above tile level, and times
/// it. What cannot be modelled gets a warning and an entry in the report.
FailureOr<Estimate> estimateLatency(ModuleOp module, const Chip &chip,
                                    LoweringOptions options,
                                    bool exact = false);
FailureOr<Estimate> estimateLatency(ModuleOp module, const Chip &chip,
                                    LoweringOptions options,
                                    const TimingOptions &timing);

/// Replaces the `ascend.latency` attributes in `module`. Those of functions
/// keep `soc`, if it is given.
void annotate(ModuleOp module, const Estimate &estimate, StringRef soc = "");

} // namespace mlir::ascend

#endif // ASCEND_PASSES_ESTIMATE_H
