// The input's zero point becomes a bias, and the padding holds that point.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 1' \
// RUN:   'sum(k.macs for k in f.kernels) == 36 * 20 * 45'

func.func @main(%x: tensor<1x6x6x5xi8>, %w: tensor<3x3x5x20xi8> {ascend.weight},
    %bias: tensor<20xi32> {ascend.weight})
    -> tensor<1x6x6x20xi32> {
  %fill = arith.constant -7 : i8
  %point = arith.constant -7 : i32
  %point1 = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<1x6x6x20xi32>
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : i8
  } : tensor<1x6x6x5xi8> to tensor<1x8x8x5xi8>
  %1 = linalg.broadcast ins(%bias : tensor<20xi32>)
      outs(%empty : tensor<1x6x6x20xi32>) dimensions = [0, 1, 2]
  %2 = linalg.conv_2d_nhwc_hwcf_q
      ins(%0, %w, %point, %point1 : tensor<1x8x8x5xi8>, tensor<3x3x5x20xi8>, i32, i32)
      outs(%1 : tensor<1x6x6x20xi32>) -> tensor<1x6x6x20xi32>
  return %2 : tensor<1x6x6x20xi32>
}
