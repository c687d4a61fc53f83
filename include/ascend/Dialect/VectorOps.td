// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tile level: instructions of the Vector unit.

#ifndef ASCEND_DIALECT_VECTOROPS_TD
#define ASCEND_DIALECT_VECTOROPS_TD

include "ascend/Dialect/CubeOps.td"

defvar Ascend_SourceOrScalar =
    Arg<AnyTypeOf<[AnyMemRef, Ascend_Scalar]>, "a source or a scalar", [MemRead]>;

class Ascend_VectorInstructionOp<string mnemonic, string rate> : Ascend_InstructionOp<mnemonic> {
  code getWork = [{
    ::mlir::ascend::Work $cppClass::getWork() {
      return {.kind = WorkKind::Vector, .pipe = Pipe::Vec, .vectorClass = VectorClass::}] # rate # [{};
    }
  }];
  let extraClassDefinition = getWork;
}

// `rate` is a VectorClass, and `elements` an ElementSet.
class Ascend_ElementwiseOp<string mnemonic, string what, string rate, string elements>
    : Ascend_VectorInstructionOp<mnemonic, rate> {
  let summary = what;
  string operands = "Works on " #
      !subst("any", "all types", !subst("bits", "integers and masks", !tolower(elements))) # ". ";
  let extraClassDefinition = getWork # [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyElementwise(*this, ElementSet::}] # elements # [{);
    }
  }];
}

class Ascend_UnaryOp<string mnemonic, string what, string rate, string elements, string type = "f32">
    : Ascend_ElementwiseOp<mnemonic, what, rate, elements> {
  let description = operands # "A source dimension of size 1 is broadcast.\n\n```mlir\nascend." # mnemonic #
      " %x into %y : memref<8x64x" # type # ", #ascend.mem<ub>>\n```";
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target);
  let assemblyFormat = [{
    $source `into` $target attr-dict `:` custom<OperandTypes>(type($source), type($target))
  }];
}

class Ascend_BinaryOp<string mnemonic, string what, string rate, string elements, string type = "f32">
    : Ascend_ElementwiseOp<mnemonic, what, rate, elements> {
  let description = operands #
      "A source dimension of size 1 is broadcast, and the second source may be a scalar. " #
      "One type stands for all operands.\n\n```mlir\nascend." # mnemonic #
      " %x, %y into %z : memref<8x64x" # type # ", #ascend.mem<ub>>\n```";
  let arguments = (ins Ascend_Source:$lhs, Ascend_SourceOrScalar:$rhs, Ascend_Destination:$target);
  let assemblyFormat = [{
    $lhs `,` $rhs `into` $target attr-dict
    `:` custom<OperandTypes>(type($lhs), type($rhs), type($target))
  }];
}

def Ascend_VAddOp : Ascend_BinaryOp<"vadd", "Sum", "Simple", "Numbers">;
def Ascend_VSubOp : Ascend_BinaryOp<"vsub", "Difference", "Simple", "Numbers">;
def Ascend_VMulOp : Ascend_BinaryOp<"vmul", "Product", "Simple", "Numbers">;
def Ascend_VDivOp : Ascend_BinaryOp<"vdiv", "Quotient; integers round towards zero", "Divide", "Numbers">;
def Ascend_VMaxOp : Ascend_BinaryOp<"vmax", "Maximum; NaN wins", "Simple", "Numbers">;
def Ascend_VMinOp : Ascend_BinaryOp<"vmin", "Minimum; NaN wins", "Simple", "Numbers">;
def Ascend_VAndOp : Ascend_BinaryOp<"vand", "Bitwise and", "Simple", "Bits", "i32">;
def Ascend_VOrOp : Ascend_BinaryOp<"vor", "Bitwise or", "Simple", "Bits", "i32">;
def Ascend_VXorOp : Ascend_BinaryOp<"vxor", "Bitwise exclusive or", "Simple", "Bits", "i32">;
def Ascend_VShlOp : Ascend_BinaryOp<"vshl", "Shift to the left", "Simple", "Integers", "i32">;
def Ascend_VShrOp : Ascend_BinaryOp<"vshr", "Arithmetic shift to the right", "Simple", "Integers", "i32">;
def Ascend_VShrUOp : Ascend_BinaryOp<"vshru", "Logical shift to the right", "Simple", "Integers", "i32">;

def Ascend_VAbsOp : Ascend_UnaryOp<"vabs", "Absolute value", "Simple", "Numbers">;
def Ascend_VCopyOp : Ascend_UnaryOp<"vcopy", "Copy within UB", "Simple", "Any">;
def Ascend_VExpOp : Ascend_UnaryOp<"vexp", "Exponential", "Transcendental", "Floats">;
def Ascend_VLnOp : Ascend_UnaryOp<"vln", "Natural logarithm", "Transcendental", "Floats">;
def Ascend_VSqrtOp : Ascend_UnaryOp<"vsqrt", "Square root", "Transcendental", "Floats">;
def Ascend_VNotOp : Ascend_UnaryOp<"vnot", "Bitwise complement", "Simple", "Bits", "i32">;

class Ascend_ReciprocalOp<string mnemonic, string what>
    : Ascend_UnaryOp<mnemonic, what # "; `approximate` keeps about 10 bits", "Reciprocal", "Floats"> {
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target, UnitAttr:$approximate);
  let assemblyFormat = [{
    $source `into` $target (`approximate` $approximate^)? attr-dict
    `:` custom<OperandTypes>(type($source), type($target))
  }];
}
def Ascend_VRsqrtOp : Ascend_ReciprocalOp<"vrsqrt", "Reciprocal square root">;
def Ascend_VRecOp : Ascend_ReciprocalOp<"vrec", "Reciprocal">;

def Ascend_VFmaOp : Ascend_BinaryOp<"vfma", "Adds the product to the target, rounding once", "Simple", "Floats"> {
  let arguments = (ins Ascend_Source:$lhs, Ascend_SourceOrScalar:$rhs,
                       Arg<AnyMemRef, "the sum", [MemRead, MemWrite]>:$target);
}

def Ascend_VDupOp : Ascend_ElementwiseOp<"vdup", "Fills with a scalar", "Simple", "Any"> {
  let description = [{
    ```mlir
    ascend.vdup %zero into %y : f32, memref<8x64xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Scalar:$value, Ascend_Destination:$target);
  let assemblyFormat = "$value `into` $target attr-dict `:` type($value) `,` type($target)";
}

def Ascend_VIotaOp : Ascend_VectorInstructionOp<"viota", "Simple"> {
  let summary = "Counts up along one dimension";
  let description = [{
    An element gets `start` plus its index along the dimension.

    ```mlir
    ascend.viota %start along 1 into %y : memref<8x64xi32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Index:$start, Ascend_NonNegativeAttr:$dimension,
                       Arg<MemRefOf<[I32]>, "the destination", [MemWrite]>:$target);
  let assemblyFormat = "$start `along` $dimension `into` $target attr-dict `:` type($target)";
}

def Ascend_VCastOp : Ascend_VectorInstructionOp<"vcast", "Cast"> {
  let summary = "Converts between element types";
  let description = [{
    Integers are signed, but for i1, and wrap when narrowed. A float becomes an
    integer by `round`, towards zero by default, and saturates. Between floats,
    `round` makes the value whole.

    ```mlir
    ascend.vcast %x into %y round even
        : memref<64xf32, #ascend.mem<ub>>, memref<64xi8, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target,
                       OptionalAttr<Ascend_RoundingAttr>:$rounding);
  let assemblyFormat = [{
    $source `into` $target (`round` custom<Word>($rounding)^)? attr-dict
    `:` custom<OperandTypes>(type($source), type($target))
  }];
}

def Ascend_VBitcastOp : Ascend_VectorInstructionOp<"vbitcast", "Simple"> {
  let summary = "Copies bits into another type of the same width";
  let description = [{
    ```mlir
    ascend.vbitcast %x into %y : memref<64xf32, #ascend.mem<ub>>, memref<64xi32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target);
  let assemblyFormat = "$source `into` $target attr-dict `:` type($source) `,` type($target)";
}

def Ascend_VCmpOp : Ascend_VectorInstructionOp<"vcmp", "Simple"> {
  let summary = "Compares into a mask";
  let description = [{
    Integers are signed. With a NaN only `ne` holds.

    ```mlir
    ascend.vcmp lt %x, %zero into %mask
        : memref<64xf32, #ascend.mem<ub>>, f32, memref<64xi1, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_ComparisonAttr:$predicate, Ascend_Source:$lhs, Ascend_SourceOrScalar:$rhs,
                       Arg<MemRefOf<[I1]>, "the mask", [MemWrite]>:$target);
  let assemblyFormat = [{
    custom<Word>($predicate) $lhs `,` $rhs `into` $target attr-dict `:` type($lhs) `,` type($rhs) `,` type($target)
  }];
}

def Ascend_VSelectOp : Ascend_VectorInstructionOp<"vselect", "Simple"> {
  let summary = "Chooses by a mask";
  let description = [{
    Takes the first source where the mask is true. Either source may be a scalar.

    ```mlir
    ascend.vselect %mask, %x, %zero into %y : memref<64xi1, #ascend.mem<ub>>,
        memref<64xf32, #ascend.mem<ub>>, f32, memref<64xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Arg<MemRefOf<[I1]>, "the mask", [MemRead]>:$mask,
                       Ascend_SourceOrScalar:$on_true, Ascend_SourceOrScalar:$on_false,
                       Ascend_Destination:$target);
  let assemblyFormat = [{
    $mask `,` $on_true `,` $on_false `into` $target attr-dict
    `:` type($mask) `,` type($on_true) `,` type($on_false) `,` type($target)
  }];
}

def Ascend_VReduceOp : Ascend_VectorInstructionOp<"vreduce", "Reduce"> {
  let summary = "Reduces the dimensions in which the target has size 1";
  let description = [{
    Overwrites the target; it does not combine with what was there.

    ```mlir
    ascend.vreduce max %x into %m : memref<8x512xf32, #ascend.mem<ub>>,
        memref<8x1xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_ReductionAttr:$kind, Ascend_Source:$source, Ascend_Destination:$target);
  let assemblyFormat = "custom<Word>($kind) $source `into` $target attr-dict `:` type($source) `,` type($target)";
}

def Ascend_VTransposeOp : Ascend_InstructionOp<"vtranspose"> {
  let summary = "Permutes dimensions";
  let description = [{
    Dimension `i` of the target is dimension `permutation[i]` of the source. This
    is the one instruction whose operands may have a stride in their last
    dimension, or rows that are not aligned; it then runs at the rate of a gather.

    ```mlir
    ascend.vtranspose %x into %y [1, 0]
        : memref<16x64xf16, #ascend.mem<ub>>, memref<64x16xf16, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$source `into` $target $permutation attr-dict `:` type($source) `,` type($target)";
}

def Ascend_VGatherOp : Ascend_VectorInstructionOp<"vgather", "Gather"> {
  let summary = "Picks elements of UB";
  let description = [{
    `offsets` has the target's shape, and counts elements of the one-dimensional table.

    ```mlir
    ascend.vgather %table[%offsets] into %y : memref<1024xf32, #ascend.mem<ub>>,
        memref<64xi32, #ascend.mem<ub>>, memref<64xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [1]>, "the table", [MemRead]>:$table,
                       Arg<MemRefOf<[I32]>, "the offsets", [MemRead]>:$offsets, Ascend_Destination:$target);
  let assemblyFormat = [{
    $table `[` $offsets `]` `into` $target attr-dict `:` type($table) `,` type($offsets) `,` type($target)
  }];
}

def Ascend_VScatterOp : Ascend_VectorInstructionOp<"vscatter", "Gather"> {
  let summary = "Places elements in UB";
  let description = [{
    The reverse of `ascend.vgather`. No two offsets may be equal.

    ```mlir
    ascend.vscatter %x into %table[%offsets] : memref<64xf32, #ascend.mem<ub>>,
        memref<64xi32, #ascend.mem<ub>>, memref<1024xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Arg<MemRefOf<[I32]>, "the offsets", [MemRead]>:$offsets,
                       Arg<MemRefRankOf<[AnyType], [1]>, "the table", [MemRead, MemWrite]>:$table);
  let assemblyFormat = [{
    $source `into` $table `[` $offsets `]` attr-dict `:` type($source) `,` type($offsets) `,` type($table)
  }];
}

defvar Ascend_Records = MemRefRankOf<[I64], [1]>;

def Ascend_VSortOp : Ascend_VectorInstructionOp<"vsort", "Sort"> {
  let summary = "Sorts each run of 32 scores, largest first";
  let description = [{
    Writes a record for each score: its bits in the low half of an i64, and its
    index in the high half. Equal scores keep their order. `ascend.reinterpret`
    takes records apart.

    ```mlir
    ascend.vsort %scores, %indices into %records : memref<128xf32, #ascend.mem<ub>>,
        memref<128xi32, #ascend.mem<ub>>, memref<128xi64, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[F16, F32], [1]>, "the scores", [MemRead]>:$scores,
                       Arg<MemRefRankOf<[I32], [1]>, "the indices", [MemRead]>:$indices,
                       Arg<Ascend_Records, "the records", [MemWrite]>:$target);
  let assemblyFormat = [{
    $scores `,` $indices `into` $target attr-dict `:` type($scores) `,` type($indices) `,` type($target)
  }];
}

def Ascend_VMergeOp : Ascend_VectorInstructionOp<"vmerge", "Sort"> {
  let summary = "Merges two to four sorted lists of records";
  let description = [{
    The type is that of the scores. Of equal ones, those of the earlier list come first.

    ```mlir
    ascend.vmerge f32 %a, %b into %merged : memref<32xi64, #ascend.mem<ub>>,
        memref<32xi64, #ascend.mem<ub>> into memref<64xi64, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins TypeAttrOf<AnyTypeOf<[F16, F32]>>:$score,
                       Arg<Variadic<Ascend_Records>, "the lists", [MemRead]>:$lists,
                       Arg<Ascend_Records, "the merged list", [MemWrite]>:$target);
  let assemblyFormat = "$score $lists `into` $target attr-dict `:` type($lists) `into` type($target)";
}

def Ascend_VFuncOp : Ascend_ScopeOp<"vfunc", [NoRegionArguments]> {
  let summary = "Vector instructions that run as one, through registers";
  let description = [{
    On a chip with vector registers, the instructions inside start up once and
    need no barriers among them. Buffers in `reg` take one register each, and no
    room in UB.

    ```mlir
    ascend.vfunc {
      %t = ascend.alloc : memref<4096xf32, #ascend.mem<reg>>
      ascend.vexp %x into %t : memref<4096xf32, #ascend.mem<ub>>, memref<4096xf32, #ascend.mem<reg>>
      ascend.vrec %t into %y : memref<4096xf32, #ascend.mem<reg>>, memref<4096xf32, #ascend.mem<ub>>
    }
    ```
  }];
  let assemblyFormat = "attr-dict-with-keyword $bodyRegion";
  let hasRegionVerifier = 1;
}

#endif // ASCEND_DIALECT_VECTOROPS_TD
