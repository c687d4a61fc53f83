// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The tile level: data movement and the Cube unit.

#ifndef ASCEND_DIALECT_CUBEOPS_TD
#define ASCEND_DIALECT_CUBEOPS_TD

include "ascend/Dialect/KernelOps.td"

defvar Ascend_Source = Arg<AnyMemRef, "the source", [MemRead]>;
defvar Ascend_Destination = Arg<AnyMemRef, "the destination", [MemWrite]>;

def Ascend_CopyOp : Ascend_InstructionOp<"copy", [AttrSizedOperandSegments]>,
    Ascend_GrownProperties<"nd2nz once transpose", 5> {
  let summary = "Moves data between two memories";
  let description = [{
    The pipe follows from the two memory spaces. `docs/tile-kernels.md` lists
    the pairs.

    - `nd2nz` loads a row-major matrix from GM as fractals, and zero-fills the
      rest of each row's last block. Without it, the GM side of a matrix is
      fractal already, and is given as `[strips, rows, C0]`. On a 950 the
      matrix may be column-major instead.
    - `transpose` swaps rows and columns from L1 to L0A or L0B.
    - `pad` loads into a larger UB window: the source lands at the `low` offsets,
      and the value fills the rest. The chip pads only the first and last 32 bytes
      of a row; `edges` says that no more is asked for.
    - `bypass_l2` leaves nothing new in L2, and a store goes straight to memory.
    - `atomic_add` adds UB to what is in GM. Such stores need no order among them.
    - `once` promises that no two executions on a core write the same bytes of
      GM, so `--ascend-insert-sync` need not order them.
    - `vector_core` picks which of the group's two UBs a Cube core writes.

    ```mlir
    ascend.copy %a to %a1 nd2nz
        : memref<128x256xf16> to memref<128x256xf16, #ascend.mem<l1>>
    ascend.copy %x to %ub pad(%zero : f16) low[%c1, %c1]
        : memref<14x14xf16> to memref<16x16xf16, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target,
                       Variadic<Index>:$low, Optional<Ascend_Scalar>:$pad,
                       Optional<Index>:$vector_core,
                       UnitAttr:$nd2nz, UnitAttr:$transpose, UnitAttr:$once,
                       UnitAttr:$bypass_l2, UnitAttr:$atomic_add, UnitAttr:$edges);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$target), [{
    build($_builder, $_state, source, target, ValueRange(), Value(), Value());
  }]>];
  let assemblyFormat = [{
    $source `to` $target
    oilist(`nd2nz` $nd2nz | `transpose` $transpose | `once` $once
           | `pad` `(` $pad `:` type($pad) `)` | `low` `[` $low `]` | `edges` $edges
           | `bypass_l2` $bypass_l2 | `atomic_add` $atomic_add
           | `vector_core` `(` $vector_core `)`)
    attr-dict `:` type($source) `to` type($target)
  }];
  let extraClassDefinition = propertiesEncoding;
}

def Ascend_GatherOp : Ascend_InstructionOp<"gather"> {
  let summary = "Loads rows of GM from given offsets";
  let description = [{
    `offsets` has the target's shape, and counts elements of the one-dimensional
    table. If its last dimension is 1, each offset starts a whole row. The core
    issues one transfer for each offset.

    Into UB, the offsets are in UB. Into L1 they are `[pages, 1]` in GM, and each
    starts an equal share of the target's rows, which are loaded as by `nd2nz`.

    ```mlir
    ascend.gather %table[%offsets] to %rows : memref<3906816xf16>,
        memref<8x1xi32, strided<[8, 1]>, #ascend.mem<ub>> to memref<8x128xf16, #ascend.mem<ub>>
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[AnyType], [1]>, "the table", [MemRead]>:$table,
                       Arg<MemRefOf<[I32]>, "the offsets", [MemRead]>:$offsets,
                       Ascend_Destination:$target);
  let assemblyFormat = [{
    $table `[` $offsets `]` `to` $target attr-dict
    `:` type($table) `,` type($offsets) `to` type($target)
  }];
}

def Ascend_ScatterOp : Ascend_InstructionOp<"scatter"> {
  let summary = "Stores rows of UB at offsets held in UB";
  let description = [{
    The reverse of `ascend.gather`. Without `atomic_add`, no two rows may meet.

    ```mlir
    ascend.scatter %rows to %table[%offsets] atomic_add : memref<8x128xf16, #ascend.mem<ub>>,
        memref<8x1xi32, strided<[8, 1]>, #ascend.mem<ub>> to memref<3906816xf16>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Arg<MemRefOf<[I32]>, "the offsets", [MemRead]>:$offsets,
                       Arg<MemRefRankOf<[AnyType], [1]>, "the table", [MemWrite]>:$table,
                       UnitAttr:$atomic_add);
  let assemblyFormat = [{
    $source `to` $table `[` $offsets `]` (`atomic_add` $atomic_add^)? attr-dict
    `:` type($source) `,` type($offsets) `to` type($table)
  }];
}

def Ascend_FillOp : Ascend_InstructionOp<"fill"> {
  let summary = "Fills a matrix in L1 with a scalar";
  let description = [{
    Runs on `mte2`. A kernel pads an operand so, before it loads the part that
    exists.

    ```mlir
    ascend.fill %zero into %a1 : f16, memref<128x256xf16, #ascend.mem<l1>>
    ```
  }];
  let arguments = (ins Ascend_Scalar:$value, Ascend_Destination:$target);
  let assemblyFormat = "$value `into` $target attr-dict `:` type($value) `,` type($target)";
}

def Ascend_Img2colOp : Ascend_InstructionOp<"img2col"> {
  let summary = "Expands a feature map from L1 into L0A";
  let description = [{
    The source is `[H * W, C]`: whole rows of an image that is `width` wide. It
    stands for a matrix with a row for each output pixel and with columns in the
    order `(C1, KH, KW, C0)`, of which the target receives the part that starts
    at `row` and `column`. Pixels outside the image are zeros; the image starts
    `pad_top` rows down and `pad_left` columns in.

    ```mlir
    ascend.img2col %x1[%m, %k] to %a0 pad_top(%c1) {width = 56, output_width = 56,
          pad_left = 1, window = array<i64: 3, 3>, strides = array<i64: 1, 1>,
          dilations = array<i64: 1, 1>}
        : memref<224x64xf16, #ascend.mem<l1>> to memref<112x144xf16, #ascend.mem<l0a>>
    ```
  }];
  let arguments = (ins Ascend_Source:$source, Ascend_Destination:$target,
                       Index:$row, Index:$column, Index:$pad_top,
                       Ascend_PositiveAttr:$width, Ascend_PositiveAttr:$output_width,
                       Ascend_NonNegativeAttr:$pad_left, Ascend_PositivePairAttr:$window,
                       Ascend_PositivePairAttr:$strides, Ascend_PositivePairAttr:$dilations);
  let assemblyFormat = [{
    $source `[` $row `,` $column `]` `to` $target `pad_top` `(` $pad_top `)`
    attr-dict `:` type($source) `to` type($target)
  }];
  let extraClassDeclaration = [{
    /// Says which value, if any, is more than the instruction's fields hold.
    static std::optional<std::string> findExcess(int64_t width, int64_t padLeft,
        ArrayRef<int64_t> window, ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations);
  }];
}

def Ascend_MmadOp : Ascend_InstructionOp<"mmad", [AttrSizedOperandSegments]>,
    Ascend_GrownProperties<"hf32", 6> {
  let summary = "Multiplies L0A by L0B into L0C";
  let description = [{
    Adds `[m, k]` times `[k, n]` to the accumulator, which is f32 or i32. If
    `init` is true it starts from zero, or from the `[1, n]` bias, instead. The
    unit works on whole fractals: tails count as zeros, and cost their padded size.

    With `unit_flag`, whose operand says that this Mmad ends the sum, the
    hardware hands the accumulator to an `ascend.fixpipe unit_flag` block by
    block, and back before the next sum starts. The two then need no flags, and
    overlap without a second accumulator.

    In the MX formats each f8 or f4 operand is written `%matrix * %scales`. The
    scales are f8E8M0FNU in `l0a_mx` and `l0b_mx`, `[m, k / 32]` and `[n, k / 32]`.

    A 910B reads a left operand of one row as a plain vector, not as fractals.
    `pad_m` issues such an Mmad with m = 16.

    ```mlir
    ascend.mmad %a0, %b0 into %c0 init(%first) : memref<128x64xf16, #ascend.mem<l0a>>,
        memref<64x256xf16, #ascend.mem<l0b>> into memref<128x256xf32, #ascend.mem<l0c>>
    ascend.mmad %a4 * %sa, %b4 * %sb into %c0 init(%first)
        : memref<128x64xf4E2M1FN, #ascend.mem<l0a>> * memref<128x2xf8E8M0FNU, #ascend.mem<l0a_mx>>,
        memref<64x256xf4E2M1FN, #ascend.mem<l0b>> * memref<256x2xf8E8M0FNU, #ascend.mem<l0b_mx>>
        into memref<128x256xf32, #ascend.mem<l0c>>
    ```
  }];
  let arguments = (ins Arg<Variadic<AnyMemRef>, "the left matrix, and any scales", [MemRead]>:$left,
                       Arg<Variadic<AnyMemRef>, "the right matrix, and any scales", [MemRead]>:$right,
                       Arg<Optional<AnyMemRef>, "the bias", [MemRead]>:$bias,
                       Arg<AnyMemRef, "the accumulator", [MemRead, MemWrite]>:$target,
                       I1:$init, Optional<I1>:$unit_flag, UnitAttr:$hf32, UnitAttr:$pad_m);
  let assemblyFormat = [{
    custom<Factors>($left) `,` custom<Factors>($right) `into` $target `init` `(` $init `)`
    oilist(`bias` `(` $bias `:` type($bias) `)` | `unit_flag` `(` $unit_flag `)` | `hf32` $hf32
           | `pad_m` $pad_m)
    attr-dict `:` custom<Factors>(type($left)) `,` custom<Factors>(type($right)) `into` type($target)
  }];
  let extraClassDeclaration = [{
    TypedValue<MemRefType> getLhs() { return cast<TypedValue<MemRefType>>(getLeft().front()); }
    TypedValue<MemRefType> getRhs() { return cast<TypedValue<MemRefType>>(getRight().front()); }
    bool hasScales() { return getLeft().size() > 1; }
  }];
  let extraClassDefinition = propertiesEncoding;
}

def Ascend_FixpipeOp : Ascend_InstructionOp<"fixpipe", [AttrSizedOperandSegments]>,
    Ascend_GrownProperties<"once relu unit_flag zero_point", 4> {
  let summary = "Drains L0C, converting on the way";
  let description = [{
    Applies ReLU if asked, multiplies by `scale`, adds `zero_point`, and rounds
    to the target's type, saturating integers. The scale is one f32, or a
    `[1, n]` row in `fb`; the hardware keeps 10 bits of its mantissa. Without a
    scale the target has the accumulator's type, or is f16 or bf16 from f32.

    A GM target is a row-major matrix, or `[strips, rows, width]` to stay
    fractal. On a 950 it may be a column-major matrix too. `once`, `bypass_l2`,
    `atomic_add` and `vector_core` are as for `ascend.copy`, and `unit_flag` as
    for `ascend.mmad`.

    ```mlir
    ascend.fixpipe %c0 to %c relu
        : memref<128x256xf32, #ascend.mem<l0c>> to memref<128x256xf16>
    ```
  }];
  let arguments = (ins Ascend_Source:$source,
                       Arg<Optional<AnyTypeOf<[F32, MemRefOf<[F32]>]>>, "the scale", [MemRead]>:$scale,
                       Ascend_Destination:$target, Optional<Index>:$vector_core,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<-256>, IntMaxValue<255>]>>:$zero_point,
                       UnitAttr:$relu, UnitAttr:$once, UnitAttr:$unit_flag,
                       UnitAttr:$bypass_l2, UnitAttr:$atomic_add);
  let builders = [OpBuilder<(ins "Value":$source, "Value":$target), [{
    build($_builder, $_state, source, Value(), target, Value(), IntegerAttr());
  }]>];
  let assemblyFormat = [{
    $source `to` $target
    oilist(`relu` $relu | `once` $once | `unit_flag` $unit_flag | `scale` `(` $scale `:` type($scale) `)`
           | `bypass_l2` $bypass_l2 | `atomic_add` $atomic_add
           | `zero_point` `(` $zero_point `)` | `vector_core` `(` $vector_core `)`)
    attr-dict `:` type($source) `to` type($target)
  }];
  let extraClassDefinition = propertiesEncoding;
}

#endif // ASCEND_DIALECT_CUBEOPS_TD
