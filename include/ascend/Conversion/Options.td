// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The options of the lowering's passes.

#ifndef ASCEND_CONVERSION_OPTIONS_TD
#define ASCEND_CONVERSION_OPTIONS_TD

include "ascend/Target/Options.td"

def Ascend_Shapes : Option<"shapes", "shapes", "std::string", "",
    "Values for dynamic arguments, as in arg0:8x640,arg1:8">;
def Ascend_Weights : Option<"weights", "weights", "std::string", "",
    "Arguments that are weights, as in arg1-arg290,arg295">;
def Ascend_Precision : Option<"precision", "precision", "std::string", "", "Run an f32 model in f16, bf16 or hf32">;
def Ascend_Fuse : Option<"fuse", "fuse", "std::string", "\"true\"",
    "false gives one kernel for each op, and vendor one for each operator of the vendor's library. Default: true">;
def Ascend_Tiling : Option<"tiling", "tiling", "std::string", "\"best\"",
    "best, vendor, exhaustive, catlass, ascend_c, or values for every matmul, as in tm:128,tn:128/256,tk1:256. Default: best">;
def Ascend_L2 : Option<"l2", "l2", "std::string", "\"cold\"",
    "cold or warm: whether arguments and weights start in L2. Default: cold">;
def Ascend_Direct : Option<"direct", "direct", "bool", "true",
    "False hands data between Cube and Vector cores through GM, even on a chip with direct paths. Default: true">;
def Ascend_Ranks : Option<"ranks", "ranks", "std::string", "", "The shape of the module's shard.grid, as in 8 or 2x4">;

def Ascend_Routing : Option<"routing", "routing", "std::string", "",
    "The loads of the experts, repeated as needed, as in 4/1/1/0. Default: even">;

// It gets the chip and the parsed options from its base class.
class Ascend_ConfiguredPass<string name> : PassBase<name, "::mlir::ascend::ConfiguredPass">;

defvar Ascend_LoweringOptions = [Ascend_Soc, Ascend_Shapes, Ascend_Weights, Ascend_Precision, Ascend_Fuse,
                                 Ascend_Tiling, Ascend_L2, Ascend_Direct, Ascend_Ranks, Ascend_Routing];

#endif // ASCEND_CONVERSION_OPTIONS_TD
