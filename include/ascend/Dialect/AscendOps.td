// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// All ops of the dialect.

#ifndef ASCEND_DIALECT_ASCENDOPS_TD
#define ASCEND_DIALECT_ASCENDOPS_TD

include "ascend/Dialect/CollectiveOps.td"
include "ascend/Dialect/GraphOps.td"
include "ascend/Dialect/VectorOps.td"

#endif // ASCEND_DIALECT_ASCENDOPS_TD
