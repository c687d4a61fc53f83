// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks that a tile program does the same whatever its timing.

#ifndef ASCEND_ANALYSIS_CHECK_SCHEDULECHECKER_H
#define ASCEND_ANALYSIS_CHECK_SCHEDULECHECKER_H

#include "Analysis/Translate/KernelProgram.h"
#include "Sim/Interleaver.h"
#include "Sim/Program/Walker.h"

namespace mlir::ascend {

/// Checks the sizes and the alignment of one execution's operands. The error is
/// a sim::Fault.
llvm::Error checkOperands(const KernelProgram &kernel, int core,
                          const sim::Issued &issued);

/// Checks that one execution asks no more than the instruction's fields hold.
llvm::Error checkFieldLimits(const KernelProgram &kernel, const Chip &chip,
                             const sim::Issued &issued);

/// Follows every instruction of every core. The error is a list of sim::Faults,
/// one for each faulty op or pair of ops.
llvm::Error checkSchedule(const KernelProgram &kernel, const Chip &chip);

/// The same, with the faults as errors. With `warns`, what is only known to
/// fail on some boards is a warning. `executor`, if given, runs each
/// instruction first, and so tells what is loaded.
LogicalResult reportSchedule(const KernelProgram &kernel, const Chip &chip,
                             bool warns, sim::Visitor *executor = nullptr);

struct ScheduleFindings {
  std::vector<sim::Fault> faults;
  /// Two cores that store parts of one block of GM.
  std::optional<sim::Fault> sharedBlock;
  bool isComplete = true;
};

/// Follows each core for a bounded number of accesses.
ScheduleFindings checkScheduleBriefly(const KernelProgram &kernel,
                                      const Chip &chip);

/// Checks every launch that the module's functions run, and reports errors.
LogicalResult verifySchedules(ModuleOp module, const Chip &chip);

} // namespace mlir::ascend

#endif // ASCEND_ANALYSIS_CHECK_SCHEDULECHECKER_H
