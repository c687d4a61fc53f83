// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The options that passes at several levels share.

#ifndef ASCEND_TARGET_OPTIONS_TD
#define ASCEND_TARGET_OPTIONS_TD

include "mlir/Pass/PassBase.td"

def Ascend_Soc : Option<"soc", "soc", "std::string", "",
    "The chip, or the path of a chip file. Default: the module's ascend.target, else 910B1">;

def Ascend_Values : Option<"values", "values", "std::string", "",
    "What scalar loads find in integer arguments, as in arg1:128,arg2:3/5/8">;

#endif // ASCEND_TARGET_OPTIONS_TD
