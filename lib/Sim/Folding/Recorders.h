// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns a program into traces. docs/architecture.md explains the folding.

#ifndef ASCEND_SIM_FOLDING_RECORDERS_H
#define ASCEND_SIM_FOLDING_RECORDERS_H

#include "Trace.h"

namespace mlir::ascend::sim {

/// Sends the program's GM accesses through `l2`. Unless `exact`, it leaves out
/// what repeats. It takes the first of the two below that suits the program.
llvm::Expected<Traces> record(const Program &program, const Chip &chip,
                              L2Cache &l2, bool exact);

/// Walks one task of each kind, and keeps few of their rounds. Gives nothing,
/// with `l2` unchanged, where the program does not divide into tasks or has a
/// fault. It lowers `stepLimit` if there are too many tasks.
std::optional<Traces> recordTasks(const Program &program, const Chip &chip,
                                  L2Cache &l2, int64_t &stepLimit);

/// Walks all cores side by side. It takes any program, and reports its faults.
llvm::Expected<Traces> recordSteps(const Program &program, const Chip &chip,
                                   L2Cache &l2, bool foldLoops,
                                   int64_t stepLimit);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_FOLDING_RECORDERS_H
