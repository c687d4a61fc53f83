// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The dialect, its attribute and its interface.

#ifndef ASCEND_DIALECT_ASCENDBASE_TD
#define ASCEND_DIALECT_ASCENDBASE_TD

include "ascend/Target/Enums.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Ascend_Dialect : Dialect {
  let name = "ascend";
  let cppNamespace = "::mlir::ascend";
  let summary = "Work on Huawei's Ascend NPUs, as a graph and as tile programs";
  let description = [{
    The dialect has two levels. The **graph level** is on tensors: it has ops
    only where the hardware has something of its own, and leaves vector work to
    `linalg.generic`. The **tile level** is on memrefs in the chip's memories,
    with one op for each instruction that a core issues.

    A **group** is a Cube core and its two Vector cores, or in a collective the
    cards that take part. `C0` is the number of elements in 32 bytes, and a
    **fractal** is a block of 16 rows of `C0` elements.

    These attributes may stand on other ops:

    | Attribute | On | Meaning |
    |---|---|---|
    | `ascend.target = "910B4"` | a module or function | The chip, where no option names one. |
    | `ascend.figures = {clock_mhz = 1500}` | a module or function | Parameters that differ from the chip file's. |
    | `ascend.format = 1` | a module | The version of this dialect's syntax. |
    | `ascend.ranks = 8` | a module | The cards that run it. By default, as many as its collectives need. |
    | `ascend.topology = "a3"` | a module | Their links, where no option names any. |
    | `ascend.shard = affine_map<(rank) -> (0, rank * 64)>` | a function argument or result | Where a rank's part starts in the whole tensor. |
    | `ascend.weight` | a function argument | The argument is a weight. |
    | `ascend.resident` | a function argument | It starts in L2, as far as it fits. |
    | `ascend.values = array<i64: 3, 5>` | a function argument | For timing, its integer elements in order, repeated as often as needed. |
    | `ascend.host` | an `scf.for` | It is a loop of the host, though its trips look like tiles. |
    | `ascend.parallel` | an `scf.for` | Written by the lowering: it was a parallel loop. |
    | `ascend.nest = {...}` | any op | Written by the lowering: the tiles that the user's loops cut it into. |
    | `ascend.destination = 2` | a function result | Written by the lowering: it stands for what the function leaves in that argument. |
    | `ascend.overflow` | an `ascend.alloc` | Written by the expansion or the import of HIVM: it lies beyond the chip's buffer, for want of room. |
    | `ascend.latency = {...}` | any op | Written by `--estimate-latency`. |
    | `ascend.unmodelled = "why"` | any op | Written by the lowering on an op that it had to leave. |
    | `ascend.lowering` | a function | It is between two steps of the lowering. |
    | `ascend.setup` | any op | It works on weights alone, once, and is not timed. |
    | `ascend.macs = 1024` | any op | Its multiply-adds in the source, before padding. |
    | `ascend.staging` | any op | It only rearranges data for the Cube unit, and the source has no such op. |
    | `ascend.vendor` | kernel, launch | It stands for a kernel of this kind in the vendor's library, and is timed with that kind's overheads. |
    | `ascend.shortcoming = "why"` | a launch | Written by the lowering: what keeps this kernel from the chip's rates. |
    | `ascend.in_place` | a `tensor.insert_slice` or `ascend.put_rows` | Written by the lowering: it overwrites its destination. |
    | `ascend.in_place` | a function argument | Written by the lowering: an input that the function overwrites, and no output. |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kFormatVersion = 1;
    static constexpr int64_t kMaxRanks = 1 << 20;
    static constexpr StringLiteral kDestinationAttr = "ascend.destination";
    static constexpr StringLiteral kFiguresAttr = "ascend.figures";
    static constexpr StringLiteral kFormatAttr = "ascend.format";
    static constexpr StringLiteral kHostAttr = "ascend.host";
    static constexpr StringLiteral kInPlaceAttr = "ascend.in_place";
    static constexpr StringLiteral kLatencyAttr = "ascend.latency";
    static constexpr StringLiteral kLoweringAttr = "ascend.lowering";
    static constexpr StringLiteral kMacsAttr = "ascend.macs";
    static constexpr StringLiteral kNestAttr = "ascend.nest";
    static constexpr StringLiteral kOverflowAttr = "ascend.overflow";
    static constexpr StringLiteral kParallelAttr = "ascend.parallel";
    static constexpr StringLiteral kRanksAttr = "ascend.ranks";
    static constexpr StringLiteral kResidentAttr = "ascend.resident";
    static constexpr StringLiteral kSetupAttr = "ascend.setup";
    static constexpr StringLiteral kShardAttr = "ascend.shard";
    static constexpr StringLiteral kShortcomingAttr = "ascend.shortcoming";
    static constexpr StringLiteral kStagingAttr = "ascend.staging";
    static constexpr StringLiteral kTargetAttr = "ascend.target";
    static constexpr StringLiteral kTopologyAttr = "ascend.topology";
    static constexpr StringLiteral kUnmodelledAttr = "ascend.unmodelled";
    static constexpr StringLiteral kValuesAttr = "ascend.values";
    static constexpr StringLiteral kVendorAttr = "ascend.vendor";
    static constexpr StringLiteral kWeightAttr = "ascend.weight";
  }];
}

class Ascend_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ascend_Dialect, mnemonic, traits>;

// For an op that has gained attributes since the first release. `released` names
// those that it had then, as Bytecode.h describes.
class Ascend_GrownProperties<string released, int segments = 0> {
  bit useCustomPropertiesEncoding = 1;
  code propertiesEncoding = [{
    ::llvm::LogicalResult $cppClass::readProperties(::mlir::DialectBytecodeReader &reader,
                                                    ::mlir::OperationState &state) {
      return readNamedProperties<$cppClass>(reader, state, "}] # released # [{", }] # segments # [{);
    }
    void $cppClass::writeProperties(::mlir::DialectBytecodeWriter &writer) {
      writer.writeOptionalAttribute((*this)->getPropertiesAsAttribute());
    }
  }];
}

def Ascend_MemorySpaceAttr : EnumAttr<Ascend_Dialect, Ascend_MemorySpace, "mem"> {
  let summary = "The memory that a memref lies in";
  let description = [{
    A memref without a memory space is in GM. Shapes are logical: in `l1`,
    `l0a`, `l0b` and `l0c` the last two dimensions are a matrix, which the chip
    stores as fractals in its own order, and any others count whole matrices.
    `bt` is the bias table, `fb` holds Fixpipe's scales, `l0a_mx` and `l0b_mx`
    hold those of MX operands, and `reg` stands for vector registers inside
    `ascend.vfunc`. Elements of 4 bits lie two to a byte, the first in its low half.

    ```mlir
    memref<128x256xf16, #ascend.mem<l1>>
    ```
  }];
  let assemblyFormat = "`<` $value `>`";
}

class Ascend_KeywordAttr<EnumInfo enum, string mnemonic>
    : EnumAttr<Ascend_Dialect, enum, mnemonic>;
def Ascend_PipeAttr : Ascend_KeywordAttr<Ascend_Pipe, "pipe">;
def Ascend_SyncScopeAttr : Ascend_KeywordAttr<Ascend_SyncScope, "scope">;
def Ascend_ComparisonAttr : Ascend_KeywordAttr<Ascend_Comparison, "comparison">;
def Ascend_RoundingAttr : Ascend_KeywordAttr<Ascend_Rounding, "rounding">;
def Ascend_ReductionAttr : Ascend_KeywordAttr<Ascend_Reduction, "reduction">;
def Ascend_LayoutAttr : Ascend_KeywordAttr<Ascend_Layout, "layout">;

class Ascend_IntsAttr<int count, AttrConstraint sign>
    : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<count>, sign]>;
def Ascend_PositivePairAttr : Ascend_IntsAttr<2, DenseArrayStrictlyPositive<DenseI64ArrayAttr>>;
def Ascend_PadsAttr : Ascend_IntsAttr<4, DenseArrayNonNegative<DenseI64ArrayAttr>>;
def Ascend_PositiveAttr : ConfinedAttr<I64Attr, [IntPositive]>;
def Ascend_NonNegativeAttr : ConfinedAttr<I64Attr, [IntNonNegative]>;

def Ascend_InstructionOpInterface : OpInterface<"InstructionOpInterface"> {
  let cppNamespace = "::mlir::ascend";
  let description = [{
    An instruction that a core issues to one of its pipes. Its memref operands
    carry their memory effects, and the destination is the last of them. Sync
    insertion, the schedule checker and the simulator need nothing else.
  }];
  let methods = [
    InterfaceMethod<"The pipe that it runs on, and the work that it gives it.",
                    "::mlir::ascend::Work", "getWork">
  ];
}

def Ascend_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::mlir::ascend";
  let description = [{
    Work that a group of cards does together, on the communication stream.
  }];
  let methods = [
    InterfaceMethod<"What the group does.", "::mlir::ascend::CollectiveKind", "getKind">,
    InterfaceMethod<"The ranks in the group.", "uint64_t", "getRanks">,
    InterfaceMethod<"The distance between its ranks.", "uint64_t", "getStride">,
    InterfaceMethod<"The tensor or buffer that it reads, if any.", "::mlir::Value", "getRead">,
    InterfaceMethod<"The one that it gives or writes, if any.", "::mlir::Value", "getWritten">,
    InterfaceMethod<"The place in the group of the other end, if it has just one.",
                    "::mlir::Value", "findPeer", (ins), "", "return nullptr;">
  ];
}

#endif // ASCEND_DIALECT_ASCENDBASE_TD
