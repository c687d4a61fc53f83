// Where the rows of an image do not fit L1, a tile takes a part of a row.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null
// RUN: %expect %t.json -- 'not f.unmodelled' '[k.name for k in f.kernels if k.macs] == ["conv_1"]'

func.func @main(%x: tensor<1x3x5x9000xf32>, %w0: tensor<2x3x3x3xf32> {ascend.weight})
    -> tensor<1x2x3x8998xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x2x3x8998xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x3x5x9000xf32>, tensor<2x3x3x3xf32>)
      outs(%zero : tensor<1x2x3x8998xf32>) -> tensor<1x2x3x8998xf32>
  return %0 : tensor<1x2x3x8998xf32>
}
