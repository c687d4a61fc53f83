// Tiles of four rows of 16 pixels and 32 filters, with the padding fused in.

// RUN: %{tile}=pixels %s --canonicalize --cse -o %t.mlir
// RUN: ascend-run %t.mlir --reference %s
// RUN: ascend-run %t.mlir --reference %s --soc 950PR
// RUN: ascend-opt %t.mlir --estimate-latency=report=%t.json -o /dev/null 2>&1 | count 0
// RUN: %expect %t.json -- 'not any(hasattr(k, "count") for k in f.kernels)' \
// RUN:   '[(k.tiling.tm, k.tiling.tn) for k in f.kernels if k.kind != "layout"] == [(64, 32)]'

!result = tensor<2x16x16x64xf32>

func.func @main(%image: tensor<2x16x16x32xf16>, %filter: tensor<3x3x32x64xf16> {ascend.weight}) -> !result {
  %edge = arith.constant 0.0 : f16
  %padded = tensor.pad %image low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %edge : f16
  } : tensor<2x16x16x32xf16> to tensor<2x18x18x32xf16>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !result
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !result) -> !result
  %r = linalg.conv_2d_nhwc_hwcf {root} ins(%padded, %filter : tensor<2x18x18x32xf16>, tensor<3x3x32x64xf16>)
      outs(%zeros : !result) -> !result
  return %r : !result
}
