// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The graph level: ops on tensors.

#ifndef ASCEND_DIALECT_GRAPHOPS_TD
#define ASCEND_DIALECT_GRAPHOPS_TD

include "ascend/Dialect/AscendBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ascend_KernelOp : Ascend_Op<"kernel", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "The ops of one device launch";
  let description = [{
    Wraps a fusion group. `tiling` holds the choices for it: `--ascend-tile`
    keeps those that are there and fills in the rest. With `candidates`, a list
    of such choices, it takes the fastest of them. `is_layout` marks a layout
    conversion, for reports.

    ```mlir
    %c = ascend.kernel "fc" ins(%a, %b : tensor<64x256xf16>, tensor<256x128xf16>)
        tiling {tm = 64, tn = 128} -> tensor<64x128xf16> {
    ^bb0(%lhs: tensor<64x256xf16>, %rhs: tensor<256x128xf16>):
      %0 = ascend.matmul %lhs, %rhs
          : tensor<64x256xf16>, tensor<256x128xf16> -> tensor<64x128xf16>
      ascend.yield %0 : tensor<64x128xf16>
    }
    ```
  }];
  let arguments = (ins StrAttr:$name, Variadic<AnyType>:$inputs,
                       OptionalAttr<DictionaryAttr>:$tiling, UnitAttr:$is_layout,
                       OptionalAttr<DictArrayAttr>:$candidates);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $name (`ins` `(` $inputs^ `:` type($inputs) `)`)? (`tiling` $tiling^)? (`candidates` $candidates^)?
    `->` type($results) attr-dict-with-keyword $bodyRegion
  }];
  let hasRegionVerifier = 1;
}

def Ascend_YieldOp : Ascend_Op<"yield", [Pure, Terminator, ReturnLike, HasParent<"KernelOp">]> {
  let summary = "Gives the results of a kernel";
  let description = [{
    ```mlir
    ascend.yield %0 : tensor<64x128xf16>
    ```
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Ascend_MatmulOp : Ascend_Op<"matmul", [Pure]> {
  let summary = "A matrix product on the Cube unit";
  let description = [{
    Multiplies `[M, K]` by `[K, N]`, accumulating in f32 or i32, and converts to
    the result's type. The result may have a leading batch dimension; an operand
    without one is shared by the batch.

    `transpose_a` and `transpose_b` say that the operand is stored transposed.
    With `fractal_b`, the right operand is one matrix in FRACTAL_NZ.
    `hf32` lets the unit round f32 inputs to 10 mantissa bits.

    ```mlir
    %c = ascend.matmul %a, %b {transpose_b}
        : tensor<8x64x256xf16>, tensor<128x256xf16> -> tensor<8x64x128xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$lhs, AnyStaticShapeTensor:$rhs,
                       UnitAttr:$transpose_a, UnitAttr:$transpose_b,
                       UnitAttr:$fractal_b, UnitAttr:$hf32);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getBatch() { return getType().getRank() == 3 ? getType().getDimSize(0) : 1; }
    int64_t getM() { return getType().getShape().take_back(2).front(); }
    int64_t getN() { return getType().getShape().back(); }
    int64_t getK() { return getLhs().getType().getShape().take_back(2)[!getTransposeA()]; }
  }];
}

def Ascend_GroupedMatmulOp : Ascend_Op<"grouped_matmul", [Pure, AttrSizedOperandSegments]> {
  let summary = "Groups of rows, each multiplied by a matrix of its own";
  let description = [{
    The rows of `[M, K]` are sorted into `G` groups, and `ends` says where each
    ends. A group may be empty, and the last ends at `M`. The right operand is
    `[G, K, N]`, each matrix stored as `ascend.matmul` would have it. To a
    group's sums its row of `bias` is added, and they are then multiplied by
    its row of `scale`. Both are `[G, N]`.

    The kernel reads `ends`, and so runs on any groups. An estimate has no
    data, and takes `assumed_ends`, or else even groups.

    ```mlir
    %y = ascend.grouped_matmul %x, %w ends(%e) {assumed_ends = array<i64: 10, 10, 64>}
        : (tensor<64x256xf16>, tensor<3x256x128xf16>, tensor<3xi32>) -> tensor<64x128xf16>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$lhs, AnyStaticShapeTensor:$rhs,
                       StaticShapeTensorOf<[I32, I64]>:$ends,
                       Optional<AnyStaticShapeTensor>:$bias, Optional<AnyStaticShapeTensor>:$scale,
                       UnitAttr:$transpose_b, UnitAttr:$fractal_b, UnitAttr:$hf32,
                       OptionalAttr<DenseI64ArrayAttr>:$assumed_ends);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `ends` `(` $ends `)` (`bias` `(` $bias^ `)`)? (`scale` `(` $scale^ `)`)? attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getGroups() { return getEnds().getType().getNumElements(); }
    /// The ends of `groups` groups that share `rows` in proportion to `loads`,
    /// which is repeated as often as needed.
    static SmallVector<int64_t> shareRows(int64_t rows, int64_t groups, ArrayRef<int64_t> loads);
  }];
}

def Ascend_ScaledMatmulOp : Ascend_Op<"scaled_matmul", [Pure]> {
  let summary = "A product of matrices whose blocks along K have scales";
  let description = [{
    Multiplies `[M, K]` by `[K, N]`, or by `[N, K]` with `transpose_b`. K is cut
    into `G` equal blocks, of a multiple of 32 elements. The scales are `[M, G]`
    and `[N, G]`, and the result is f32.

    Scales of f8E8M0FNU for blocks of 32 are the MX formats, which a 950's
    Mmad applies itself. Others are applied by the Vector cores, block by block.

    ```mlir
    %c = ascend.scaled_matmul %a * %sa, %b * %sb {transpose_b}
        : (tensor<64x256xf8E4M3FN>, tensor<64x8xf8E8M0FNU>, tensor<128x256xf8E4M3FN>,
           tensor<128x8xf8E8M0FNU>) -> tensor<64x128xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$lhs, StaticShapeTensorOf<[AnyFloat]>:$lhs_scales,
                       AnyStaticShapeTensor:$rhs, StaticShapeTensorOf<[AnyFloat]>:$rhs_scales,
                       UnitAttr:$transpose_b);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $lhs `*` $lhs_scales `,` $rhs `*` $rhs_scales attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getK() { return getLhs().getType().getDimSize(1); }
    int64_t getBlocks() { return getLhsScales().getType().getDimSize(1); }
  }];
}

def Ascend_Conv2DOp : Ascend_Op<"conv2d", [Pure]>,
    Ascend_GrownProperties<"channels! dilations! hf32 pads! strides! window!"> {
  let summary = "A convolution of NC1HWC0 by FRACTAL_Z";
  let description = [{
    The input is `[N, C1, H, W, C0]` and the filter is
    `[G, C1 / G * KH * KW, F1, 16, C0]`: one FRACTAL_Z matrix for each of `G`
    groups. The result is NC1HWC0 too. `pads` are top, bottom, left and right,
    and are zeros. `channels` gives the input and output channels of one group
    before padding; the filter is zero there, and the input must be finite.

    With `layout`, the input and the result are `nchw` or `nhwc` instead. Several
    groups must then be whole blocks of channels each.

    ```mlir
    %y = ascend.conv2d %x, %w {window = array<i64: 3, 3>, strides = array<i64: 1, 1>,
          dilations = array<i64: 1, 1>, pads = array<i64: 1, 1, 1, 1>,
          channels = array<i64: 64, 32>}
        : tensor<1x4x56x56x16xf16>, tensor<1x36x2x16x16xf16> -> tensor<1x2x56x56x16xf16>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, AnyStaticShapeTensor:$filter,
                       Ascend_PositivePairAttr:$window, Ascend_PositivePairAttr:$strides,
                       Ascend_PositivePairAttr:$dilations, Ascend_PadsAttr:$pads,
                       Ascend_PositivePairAttr:$channels, UnitAttr:$hf32,
                       OptionalAttr<Ascend_LayoutAttr>:$layout);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `,` $filter (`layout` custom<Word>($layout)^)? attr-dict
    `:` type($input) `,` type($filter) `->` type($result)
  }];
  let extraClassDefinition = propertiesEncoding;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getGroups() { return getFilter().getType().getDimSize(0); }
    /// The height and the width of the input, or of the result.
    ArrayRef<int64_t> getPixels(RankedTensorType image) {
      return image.getShape().slice(getLayout() == Layout::NHWC ? 1 : 2, 2);
    }
  }];
}

def Ascend_AttentionOp : Ascend_Op<"attention", [Pure]>,
    Ascend_GrownProperties<"causal hf32 scale!"> {
  let summary = "Flash attention";
  let description = [{
    Computes `softmax(scale * Q K^T + mask) V`.

    The query is `[B, S1, D]`, the key `[B, S2, D]` and the value `[B, S2, E]`,
    where `B` counts batch and heads together. The key and the value may have a
    divisor of `B`, and are then shared by that many consecutive heads. The mask
    is added, and is `[B, S1, S2]`.

    Query `i` is level with key `i + S2 - S1`. It sees at most `before` keys
    before that one, and `after` after it; either may be negative. `causal` is
    an `after` of 0. A query that sees no key gives zeros.

    `query_ends` and `key_ends` cut the rows into packed sequences, each of which
    sees only its own keys and has its own `S1` and `S2`.

    ```mlir
    %o = ascend.attention %q, %k, %v {scale = 0.125 : f32, causal}
        : (tensor<32x512x64xf16>, tensor<8x512x64xf16>, tensor<8x512x64xf16>)
        -> tensor<32x512x64xf16>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$query, AnyStaticShapeTensor:$key,
                       AnyStaticShapeTensor:$value, Optional<AnyStaticShapeTensor>:$mask,
                       F32Attr:$scale, UnitAttr:$causal, UnitAttr:$hf32,
                       OptionalAttr<I64Attr>:$before, OptionalAttr<I64Attr>:$after,
                       OptionalAttr<DenseI64ArrayAttr>:$query_ends,
                       OptionalAttr<DenseI64ArrayAttr>:$key_ends);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $query `,` $key `,` $value (`mask` `(` $mask^ `)`)? attr-dict
    `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// A query's first and last key, counted from the one that it is level with.
    struct Band {
      static constexpr int64_t kFar = int64_t{1} << 40;
      int64_t first = -kFar, last = kFar;
      bool operator==(const Band &) const = default;
    };
    Band getBand();
    void setBand(Band band);
  }];
  let extraClassDefinition = propertiesEncoding;
}

def Ascend_TopKOp : Ascend_Op<"top_k", [Pure]> {
  let summary = "The largest elements along one dimension, in order, and their places";
  let description = [{
    The results' size along the dimension is `k`; with the source's own, this
    is a sort. `smallest` takes the other end. Equal elements keep their order,
    and at either end NaNs come first.

    ```mlir
    %values, %places = ascend.top_k %x along 1
        : tensor<8x512xf16> -> tensor<8x4xf16>, tensor<8x4xi32>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[AnySignlessInteger, AnyFloat]>:$source,
                       Ascend_NonNegativeAttr:$dimension, UnitAttr:$smallest);
  let results = (outs AnyStaticShapeTensor:$values, StaticShapeTensorOf<[I32, I64]>:$places);
  let assemblyFormat = [{
    $source `along` $dimension (`smallest` $smallest^)? attr-dict
    `:` type($source) `->` type($values) `,` type($places)
  }];
  let hasVerifier = 1;
}

def Ascend_CumsumOp : Ascend_Op<"cumsum", [Pure, SameOperandsAndResultType]> {
  let summary = "Running sums along one dimension";
  let description = [{
    Each sum includes its own element. Floats are summed in f32.

    ```mlir
    %y = ascend.cumsum %x along 1 : tensor<8x512xf32>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[AnySignlessInteger, AnyFloat]>:$source,
                       Ascend_NonNegativeAttr:$dimension);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$source `along` $dimension attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Ascend_PutRowsOp : Ascend_Op<"put_rows", [Pure, AllTypesMatch<["dest", "result"]>]> {
  let summary = "A scatter: replaces rows of a matrix, or adds to them";
  let description = [{
    Row `i` of the source goes to row `rows[i]` of `dest`. Without `add`, no two
    of those may be equal.

    ```mlir
    %y = ascend.put_rows %updates into %x[%rows] add
        : tensor<8x128xf32>, tensor<8xi32> into tensor<512x128xf32>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$source, AnyStaticShapeTensor:$dest,
                       StaticShapeTensorOf<[I32, I64]>:$rows, UnitAttr:$add);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $source `into` $dest `[` $rows `]` (`add` $add^)? attr-dict
    `:` type($source) `,` type($rows) `into` type($dest)
  }];
  let hasVerifier = 1;
}

def Ascend_ConvertLayoutOp : Ascend_Op<"convert_layout", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Moves a tensor into or out of a blocked layout";
  let description = [{
    Padding is filled with zeros on the way in and dropped on the way out.

    | Plain | Blocked |
    |---|---|
    | `nchw`, `nhwc` | `nc1hwc0`: `[N, C1, H, W, C0]`, and back |
    | `nchw` as `[G, F, C, KH, KW]` | `fractal_z`: `[G, C1 * KH * KW, F1, 16, C0]` |
    | `nd` as `[R, C]` | `fractal_nz`: `[C1, R1, 16, C0]` |

    ```mlir
    %b = ascend.convert_layout %x nchw to nc1hwc0
        : tensor<1x3x224x224xf16> -> tensor<1x1x224x224x16xf16>
    ```
  }];
  let arguments = (ins AnyStaticShapeTensor:$source, Ascend_LayoutAttr:$from, Ascend_LayoutAttr:$to);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$source custom<Word>($from) `to` custom<Word>($to) attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
  let extraClassDeclaration = [{
    /// The shape that a `plain` tensor has in the `blocked` layout; nothing if
    /// there is no such conversion.
    static std::optional<SmallVector<int64_t>>
    getBlockedShape(ArrayRef<int64_t> shape, Layout plain, Layout blocked, int64_t c0);
  }];
}

#endif // ASCEND_DIALECT_GRAPHOPS_TD
