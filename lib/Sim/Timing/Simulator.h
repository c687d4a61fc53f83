// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Times one kernel on one chip.

#ifndef ASCEND_SIM_TIMING_SIMULATOR_H
#define ASCEND_SIM_TIMING_SIMULATOR_H

#include "Sim/Cost/L2Cache.h"
#include "ascend/Sim/Timing.h"
#include <array>

namespace mlir::ascend::sim {

struct Detail;

/// Simulates `program` starting from `l2`, and leaves there what L2 then holds.
/// Unless `exact`, steady loops and cores that behave alike are folded. The
/// error is a Fault. `detail`, if given, is filled in.
llvm::Expected<Timing> simulate(const Program &program, const Chip &chip,
                                L2State &l2, bool exact = false,
                                Detail *detail = nullptr);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_SIMULATOR_H
