// The layout flows through a residual add and through broadcasts along pixels and channels.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 2' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 3'

func.func @main(%x: tensor<2x12x7x7xf32>, %w0: tensor<10x12x3x3xf32> {ascend.weight},
    %w1: tensor<12x10x3x3xf32> {ascend.weight}, %gate: tensor<2x12xf32>, %position: tensor<7x7xf32>,
    %w2: tensor<5x12x1x1xf32> {ascend.weight})
    -> tensor<2x5x7x7xf32> {
  %fill = arith.constant 0.0 : f32
  %zero = arith.constant dense<0.0> : tensor<2x10x7x7xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x12x7x7xf32>
  %empty = tensor.empty() : tensor<2x12x7x7xf32>
  %zero2 = arith.constant dense<0.0> : tensor<2x5x7x7xf32>
  %0 = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x12x7x7xf32> to tensor<2x12x9x9xf32>
  %1 = linalg.conv_2d_nchw_fchw
      ins(%0, %w0 : tensor<2x12x9x9xf32>, tensor<10x12x3x3xf32>)
      outs(%zero : tensor<2x10x7x7xf32>) -> tensor<2x10x7x7xf32>
  %2 = arith.maximumf %1, %zero : tensor<2x10x7x7xf32>
  %3 = tensor.pad %2 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x10x7x7xf32> to tensor<2x10x9x9xf32>
  %4 = linalg.conv_2d_nchw_fchw
      ins(%3, %w1 : tensor<2x10x9x9xf32>, tensor<12x10x3x3xf32>)
      outs(%zero1 : tensor<2x12x7x7xf32>) -> tensor<2x12x7x7xf32>
  %5 = arith.addf %x, %4 : tensor<2x12x7x7xf32>
  %6 = arith.maximumf %5, %zero1 : tensor<2x12x7x7xf32>
  %7 = linalg.broadcast ins(%gate : tensor<2x12xf32>)
      outs(%empty : tensor<2x12x7x7xf32>) dimensions = [2, 3]
  %8 = arith.mulf %6, %7 : tensor<2x12x7x7xf32>
  %9 = linalg.broadcast ins(%position : tensor<7x7xf32>)
      outs(%empty : tensor<2x12x7x7xf32>) dimensions = [0, 1]
  %10 = arith.addf %8, %9 : tensor<2x12x7x7xf32>
  %11 = linalg.conv_2d_nchw_fchw
      ins(%10, %w2 : tensor<2x12x7x7xf32>, tensor<5x12x1x1xf32>)
      outs(%zero2 : tensor<2x5x7x7xf32>) -> tensor<2x5x7x7xf32>
  return %11 : tensor<2x5x7x7xf32>
}
