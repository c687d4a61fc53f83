// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Completes the events that the timeline has recorded.

#ifndef ASCEND_SIM_TIMING_EVENTS_H
#define ASCEND_SIM_TIMING_EVENTS_H

#include "Detail.h"
#include "Sim/Folding/Trace.h"

namespace mlir::ascend::sim {

/// Adds what the traces know of each event, and joins waits to their sets.
void describeEvents(const Program &program, const Traces &traces,
                    Detail &detail);

} // namespace mlir::ascend::sim

#endif // ASCEND_SIM_TIMING_EVENTS_H
