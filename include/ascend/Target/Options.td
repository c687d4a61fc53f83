// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The option that names a chip.

#ifndef ASCEND_TARGET_OPTIONS_TD
#define ASCEND_TARGET_OPTIONS_TD

include "mlir/Pass/PassBase.td"

def Ascend_Soc : Option<"soc", "soc", "std::string", "",
    "The chip, or the path of a chip file. Default: the module's ascend.target, else 910B1">;

#endif // ASCEND_TARGET_OPTIONS_TD
