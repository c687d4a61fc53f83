// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Completes the events that the timeline has recorded.

#ifndef ASCEND_LIB_SIM_EVENTS_H
#define ASCEND_LIB_SIM_EVENTS_H

#include "Trace.h"
#include "ascend/Sim/Detail.h"

namespace mlir::ascend::sim {

/// Adds what the traces know of each event, and joins waits to their sets.
void describeEvents(const Program &program, const Traces &traces,
                    Detail &detail);

} // namespace mlir::ascend::sim

#endif // ASCEND_LIB_SIM_EVENTS_H
