// Taps that slide along a row are loaded one by one, which spares a 910B its slow gathers.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o /dev/null
// RUN: %expect %t.json -- 'k.tiling.rows == 4' 'k.pipeline_us < 5 * (k.roofline_us + k.launch_us)'
// RUN: sed 's/5120/5/g' %s | ascend-opt --ascend-fuse | sed '/ascend.kernel/s/ -> / tiling {rows = 4} -> /' > %t.mlir
// RUN: ascend-run %t.mlir --compare

func.func @main(%x: tensor<2x5120x2048xf16>, %w: tensor<5120x4xf16>) -> tensor<2x5120x2048xf32> {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %x low[0, 0, 3] high[0, 0, 0] {
  ^bb0(%n: index, %c: index, %t: index):
    tensor.yield %zero : f16
  } : tensor<2x5120x2048xf16> to tensor<2x5120x2051xf16>
  %zeros = arith.constant dense<0.0> : tensor<2x5120x2048xf32>
  %y = linalg.depthwise_conv_1d_ncw_cw ins(%padded, %w : tensor<2x5120x2051xf16>, tensor<5120x4xf16>)
      outs(%zeros : tensor<2x5120x2048xf32>) -> tensor<2x5120x2048xf32>
  return %y : tensor<2x5120x2048xf32>
}
