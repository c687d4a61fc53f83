// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The hardware's vocabulary, shared by chips, the simulator and the dialect.

#ifndef ASCEND_TARGET_ENUMS_TD
#define ASCEND_TARGET_ENUMS_TD

include "mlir/IR/EnumAttr.td"

class Ascend_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::ascend";
}

def Ascend_MemorySpace : Ascend_Enum<"MemorySpace", "memory space", [
  I32EnumCase<"GM", 0, "gm">,
  I32EnumCase<"L1", 1, "l1">,
  I32EnumCase<"L0A", 2, "l0a">,
  I32EnumCase<"L0B", 3, "l0b">,
  I32EnumCase<"L0C", 4, "l0c">,
  I32EnumCase<"UB", 5, "ub">,
  I32EnumCase<"BT", 6, "bt">,
  I32EnumCase<"FB", 7, "fb">,
  I32EnumCase<"Reg", 8, "reg">,
  I32EnumCase<"L0AMX", 9, "l0a_mx">,
  I32EnumCase<"L0BMX", 10, "l0b_mx">
]>;

def Ascend_Pipe : Ascend_Enum<"Pipe", "pipe", [
  I32EnumCase<"Scalar", 0, "scalar">,
  I32EnumCase<"Cube", 1, "cube">,
  I32EnumCase<"Vec", 2, "vec">,
  I32EnumCase<"MTE1", 3, "mte1">,
  I32EnumCase<"MTE2", 4, "mte2">,
  I32EnumCase<"MTE3", 5, "mte3">,
  I32EnumCase<"Fixpipe", 6, "fixpipe">
]>;

def Ascend_SyncScope : Ascend_Enum<"SyncScope", "cores that a flag joins", [
  I32EnumCase<"All", 0, "all">,
  I32EnumCase<"Pair", 1, "pair">,
  I32EnumCase<"Group", 2, "group">,
  I32EnumCase<"Single", 3, "single">
]>;

def Ascend_Comparison : Ascend_Enum<"Comparison", "comparison", [
  I32EnumCase<"EQ", 0, "eq">,
  I32EnumCase<"NE", 1, "ne">,
  I32EnumCase<"LT", 2, "lt">,
  I32EnumCase<"LE", 3, "le">,
  I32EnumCase<"GT", 4, "gt">,
  I32EnumCase<"GE", 5, "ge">
]>;

def Ascend_Rounding : Ascend_Enum<"Rounding", "rounding to an integer", [
  I32EnumCase<"Even", 0, "even">,
  I32EnumCase<"Away", 1, "away">,
  I32EnumCase<"Floor", 2, "floor">,
  I32EnumCase<"Ceil", 3, "ceil">,
  I32EnumCase<"Trunc", 4, "trunc">
]>;

def Ascend_Reduction : Ascend_Enum<"Reduction", "reduction", [
  I32EnumCase<"Add", 0, "add">,
  I32EnumCase<"Max", 1, "max">,
  I32EnumCase<"Min", 2, "min">
]>;

def Ascend_Layout : Ascend_Enum<"Layout", "tensor layout", [
  I32EnumCase<"ND", 0, "nd">,
  I32EnumCase<"NCHW", 1, "nchw">,
  I32EnumCase<"NHWC", 2, "nhwc">,
  I32EnumCase<"NC1HWC0", 3, "nc1hwc0">,
  I32EnumCase<"FractalZ", 4, "fractal_z">,
  I32EnumCase<"FractalNZ", 5, "fractal_nz">
]>;

#endif // ASCEND_TARGET_ENUMS_TD
