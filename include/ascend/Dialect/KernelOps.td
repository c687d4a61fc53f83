// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tile level: launches, buffers and synchronisation.

#ifndef ASCEND_DIALECT_KERNELOPS_TD
#define ASCEND_DIALECT_KERNELOPS_TD

include "ascend/Dialect/AscendBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

class Ascend_ScopeOp<string mnemonic, list<Trait> traits = []>
    : Ascend_Op<mnemonic, traits # [NoTerminator, SingleBlock]> {
  let regions = (region SizedRegion<1>:$bodyRegion);
}

class Ascend_InstructionOp<string mnemonic, list<Trait> traits = []>
    : Ascend_Op<mnemonic, traits # [DeclareOpInterfaceMethods<Ascend_InstructionOpInterface>]> {
  let hasVerifier = 1;
}

def Ascend_LaunchOp : Ascend_ScopeOp<"launch", [NoRegionArguments]>,
    Ascend_GrownProperties<"is_layout macs name! ops tiling useful_macs"> {
  let summary = "One launch of a tile program";
  let description = [{
    Holds an `ascend.cube` part, an `ascend.vector` part or both. They start
    together, and the launch ends when every core has finished. A buffer that
    both parts use is allocated here, before them.

    The lowering records where a launch came from, for reports: `tiling`, the
    source's `ops`, its `macs` without padding, the `useful_macs` among them that
    no mask hides, and `is_layout`. For the Roofline, `least_vector_cycles` is the
    source's vector work at one core's peak, and `least_cube_cycles` is what a Cube
    core would need for the products that this kernel leaves to the Vector cores.

    ```mlir
    ascend.launch "add" {
      ascend.vector %core in 48 {
        ...
      }
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, OptionalAttr<DictionaryAttr>:$tiling,
                       OptionalAttr<StrArrayAttr>:$ops,
                       OptionalAttr<Ascend_NonNegativeAttr>:$macs,
                       OptionalAttr<Ascend_NonNegativeAttr>:$useful_macs, UnitAttr:$is_layout,
                       OptionalAttr<Ascend_NonNegativeAttr>:$least_cube_cycles,
                       OptionalAttr<Ascend_NonNegativeAttr>:$least_vector_cycles);
  let assemblyFormat = "$name (`tiling` $tiling^)? attr-dict-with-keyword $bodyRegion";
  let hasRegionVerifier = 1;
  let extraClassDefinition = propertiesEncoding;
}

class Ascend_PartOp<string mnemonic>
    : Ascend_ScopeOp<mnemonic, [HasParent<"LaunchOp">,
        DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<65535>]>:$cores);
  let assemblyFormat = "custom<Cores>($cores, $bodyRegion) attr-dict";
  let hasRegionVerifier = 1;
}

def Ascend_CubeOp : Ascend_PartOp<"cube"> {
  let summary = "The code of the Cube cores";
  let description = [{
    The body runs once for each of the given number of blocks, with its index.
    `all` is one block for each core of the chip. Blocks beyond the cores, up to
    65,535, are dealt out in turn, and find nothing of the one before in the buffers.

    ```mlir
    ascend.cube %core in 24 {
      scf.for %tile = %core to %tiles step %c24 { ... }
    }
    ```
  }];
}

def Ascend_VectorOp : Ascend_PartOp<"vector"> {
  let summary = "The code of the Vector cores";
  let description = [{
    Blocks are counted as for `ascend.cube`. Vector blocks `2 * i` and `2 * i + 1`
    form a group with Cube block `i`.

    ```mlir
    ascend.vector %core in all { ... }
    ```
  }];
}

def Ascend_BlockCountOp : Ascend_Op<"block_count", [Pure]> {
  let summary = "The number of blocks of the part that it is in";
  let description = [{
    ```mlir
    %cores = ascend.block_count
    ```
  }];
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
  let hasVerifier = 1;
}

def Ascend_AllocOp : Ascend_Op<"alloc"> {
  let summary = "A buffer at a fixed address";
  let description = [{
    Inside a launch this is a buffer on each core. Its contents are undefined at
    first, so one that is declared in a loop holds nothing from the iteration
    before. `--ascend-plan-memory` chooses the address where `at` gives none, and
    `buffers` tells `--ascend-multi-buffer` how many copies to rotate.

    Outside a launch it is a buffer in GM, `at` an offset into the workspace of
    the function.

    ```mlir
    %a = ascend.alloc buffers 2 : memref<128x256xf16, #ascend.mem<l1>>
    %c = ascend.alloc at 0 : memref<128x256xf32, #ascend.mem<l0c>>
    ```
  }];
  let arguments = (ins OptionalAttr<Ascend_NonNegativeAttr>:$address,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<8>]>>:$buffers);
  let results = (outs Res<AnyStaticShapeMemRef, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "MemRefType":$type, CArg<"std::optional<int64_t>", "{}">:$address), [{
    build($_builder, $_state, type, address ? $_builder.getI64IntegerAttr(*address) : IntegerAttr(), IntegerAttr());
  }]>];
  let assemblyFormat = "oilist(`at` $address | `buffers` $buffers) attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Ascend_SlotOp : Ascend_Op<"slot", [Pure, ViewLikeOpInterface,
    TypesMatchWith<"the result is the source without its first dimension", "source", "result",
                   "::mlir::ascend::getSlotType($_self)">]> {
  let summary = "One of several rotating buffers";
  let description = [{
    Picks entry `index mod N` of a buffer whose first dimension is `N`.

    ```mlir
    %all = ascend.alloc : memref<2x8192xf16, #ascend.mem<ub>>
    %one = ascend.slot %all[%i] : memref<2x8192xf16, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins AnyStaticShapeMemRef:$source, Index:$index);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = "$source `[` $index `]` attr-dict `:` type($source)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
    int64_t getDepth() { return getSource().getType().getDimSize(0); }
  }];
}

def Ascend_ViewOp : Ascend_Op<"view", [Pure, ViewLikeOpInterface,
    AllElementTypesMatch<["source", "result"]>]> {
  let summary = "A contiguous part of a GM buffer, as a buffer of its own";
  let description = [{
    The result starts `offset` elements into the source, plus `shift` if there is
    one. Unlike a subview it has no layout, so it can stand wherever a whole
    buffer can.

    ```mlir
    %row = ascend.view %x at 128 : memref<4x64xf16> to memref<64xf16>
    %any = ascend.view %x at 0 plus %start : memref<4x64xf16> to memref<64xf16>
    ```
  }];
  let arguments = (ins AnyStaticShapeMemRef:$source, Ascend_NonNegativeAttr:$offset,
                       Optional<Index>:$shift);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    $source `at` $offset (`plus` $shift^)? attr-dict `:` type($source) `to` type($result)
  }];
  let builders = [OpBuilder<(ins "Type":$type, "Value":$source, "uint64_t":$offset),
                            [{ build($_builder, $_state, type, source, offset, nullptr); }]>];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
  }];
}

def Ascend_ReinterpretOp : Ascend_Op<"reinterpret", [Pure, ViewLikeOpInterface]> {
  let summary = "The same bytes as elements of another type";
  let description = [{
    Takes a window of UB or GM. If the widths differ, the last dimension, the
    strides and the offset change to keep their bytes, which must come out even.

    ```mlir
    %halves = ascend.reinterpret %x
        : memref<8x64xi32, #ascend.mem<ub>> to memref<8x128xi16, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins AnyMemRef:$source);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
    /// Null if the bytes do not come out even.
    static MemRefType inferType(MemRefType source, Type element);
  }];
}

def Ascend_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;

class Ascend_IsElement<string name>
    : TypesMatchWith<name # " has the element type", "memref", name,
                     "::llvm::cast<MemRefType>($_self).getElementType()">;

def Ascend_LoadOp : Ascend_InstructionOp<"load",
    [AttrSizedOperandSegments, Ascend_IsElement<"result">]> {
  let summary = "Reads one element of UB or GM on the scalar pipe";
  let description = [{
    The value may decide addresses, sizes and trip counts. `ascend-run` uses what
    is there. An estimate has no data, so it needs
    [to be told](tile-kernels.md#values-that-are-loaded): `assume` gives a value for that.

    ```mlir
    %n = ascend.load %lengths[%i] assume(%usual : i32) : memref<64xi32>
    ```
  }];
  let arguments = (ins Arg<AnyMemRef, "the buffer", [MemRead]>:$memref, Variadic<Index>:$indices,
                       Optional<Ascend_Scalar>:$assumed);
  let results = (outs Ascend_Scalar:$result);
  let assemblyFormat = [{
    $memref `[` $indices `]` (`assume` `(` $assumed^ `:` type($assumed) `)`)? attr-dict `:` type($memref)
  }];
}

def Ascend_StoreOp : Ascend_InstructionOp<"store", [Ascend_IsElement<"value">]> {
  let summary = "Writes one element of UB or GM on the scalar pipe";
  let description = [{
    ```mlir
    ascend.store %zero, %y[%i] : memref<64xf32, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Scalar:$value, Arg<AnyMemRef, "the buffer", [MemWrite]>:$memref,
                       Variadic<Index>:$indices);
  let assemblyFormat = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)";
}

class Ascend_FlagOp<string mnemonic> : Ascend_InstructionOp<mnemonic> {
  let arguments = (ins Ascend_PipeAttr:$from, Ascend_PipeAttr:$to, Index:$id);
  let assemblyFormat = "custom<Word>($from) `->` custom<Word>($to) ` ` `[` $id `]` attr-dict";
}

def Ascend_SetFlagOp : Ascend_FlagOp<"set_flag"> {
  let summary = "Signals another pipe of the core";
  let description = [{
    Sets one bit once all earlier work on the first pipe is complete, without
    holding that pipe up. Each set needs one wait before the next set.

    ```mlir
    ascend.set_flag mte2 -> mte1 [%slot]
    ```
  }];
}

def Ascend_WaitFlagOp : Ascend_FlagOp<"wait_flag"> {
  let summary = "Holds a pipe until a flag is set";
  let description = [{
    Blocks the second pipe until the bit is set, then clears it.

    ```mlir
    ascend.wait_flag mte2 -> mte1 [%slot]
    ```
  }];
}

def Ascend_BarrierOp : Ascend_InstructionOp<"barrier"> {
  let summary = "Finishes earlier work on one pipe, or on all";
  let description = [{
    Instructions on one pipe start in order but overlap, so one that depends on
    another needs a barrier between them. Two kinds need none: those inside one
    `ascend.vfunc`, and Mmads that accumulate into ten fractals or more.

    ```mlir
    ascend.barrier vec
    ascend.barrier all
    ```
  }];
  let arguments = (ins OptionalAttr<Ascend_PipeAttr>:$pipe);
  let assemblyFormat = "custom<PipeOrAll>($pipe) attr-dict";
}

def Ascend_CrossCoreSetOp : Ascend_InstructionOp<"cross_core_set"> {
  let summary = "Signals other cores";
  let description = [{
    Counts a flag up once all earlier work on the pipe is complete. A wait passes
    when all the cores that its scope names have set the flag:

    | Scope | A wait is for |
    |---|---|
    | `all` | every core of its own kind |
    | `pair` | both Vector cores of the group |
    | `group` | on a Cube core, both of its Vector cores; on those, the Cube core |
    | `single` | the same with one Vector core; the Cube core adds 16 to the id for the second (950) |

    ```mlir
    ascend.cross_core_set group [%c0] after fixpipe
    ```
  }];
  let arguments = (ins Ascend_SyncScopeAttr:$scope, Index:$id, Ascend_PipeAttr:$pipe);
  let assemblyFormat = "custom<Word>($scope) ` ` `[` $id `]` `after` custom<Word>($pipe) attr-dict";
}

def Ascend_CrossCoreWaitOp : Ascend_InstructionOp<"cross_core_wait"> {
  let summary = "Holds a core until other cores have signalled";
  let description = [{
    Nothing further is issued until the flag has been set; what was issued goes on.

    ```mlir
    ascend.cross_core_wait group [%c0]
    ```
  }];
  let arguments = (ins Ascend_SyncScopeAttr:$scope, Index:$id);
  let assemblyFormat = "custom<Word>($scope) ` ` `[` $id `]` attr-dict";
}

#endif // ASCEND_DIALECT_KERNELOPS_TD
