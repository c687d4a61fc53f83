// Two int8 convolutions with a narrowing between them share one layout.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 2' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 2'

func.func @main(%x: tensor<1x5x8x8xi8>, %w0: tensor<40x5x3x3xi8> {ascend.weight},
    %w1: tensor<10x40x3x3xi8> {ascend.weight})
    -> tensor<1x10x6x6xi32> {
  %zero = arith.constant dense<0> : tensor<1x40x6x6xi32>
  %cst = arith.constant dense<8> : tensor<1x40x6x6xi32>
  %fill = arith.constant 0 : i8
  %zero1 = arith.constant dense<0> : tensor<1x10x6x6xi32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x5x8x8xi8>, tensor<40x5x3x3xi8>)
      outs(%zero : tensor<1x40x6x6xi32>) -> tensor<1x40x6x6xi32>
  %1 = arith.shrsi %0, %cst : tensor<1x40x6x6xi32>
  %2 = arith.trunci %1 : tensor<1x40x6x6xi32> to tensor<1x40x6x6xi8>
  %3 = tensor.pad %2 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : i8
  } : tensor<1x40x6x6xi8> to tensor<1x40x8x8xi8>
  %4 = linalg.conv_2d_nchw_fchw
      ins(%3, %w1 : tensor<1x40x8x8xi8>, tensor<10x40x3x3xi8>)
      outs(%zero1 : tensor<1x10x6x6xi32>) -> tensor<1x10x6x6xi32>
  return %4 : tensor<1x10x6x6xi32>
}
