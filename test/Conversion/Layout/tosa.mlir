// The layout flows through TOSA's convolutions and pools.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 2' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 2'

func.func @main(%x: tensor<1x16x16x3xf32>, %w0: tensor<12x3x3x3xf32> {ascend.weight},
    %b0: tensor<12xf32> {ascend.weight}, %w1: tensor<3x3x12x1xf32> {ascend.weight},
    %b1: tensor<12xf32> {ascend.weight}, %w2: tensor<7x1x1x12xf32> {ascend.weight},
    %b2: tensor<7xf32> {ascend.weight})
    -> tensor<1x4x4x7xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w0, %b0, %zero, %zero
      {pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>,
       dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<1x16x16x3xf32>, tensor<12x3x3x3xf32>, tensor<12xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x8x8x12xf32>
  %1 = tosa.depthwise_conv2d %0, %w1, %b1, %zero, %zero
      {pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>,
       dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<1x8x8x12xf32>, tensor<3x3x12x1xf32>, tensor<12xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x8x8x12xf32>
  %2 = tosa.max_pool2d %1
      {pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>,
       kernel = array<i64: 3, 3>}
      : (tensor<1x8x8x12xf32>)
      -> tensor<1x4x4x12xf32>
  %3 = tosa.avg_pool2d %2, %zero, %zero
      {pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>,
       kernel = array<i64: 3, 3>, acc_type = f32}
      : (tensor<1x4x4x12xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x4x4x12xf32>
  %4 = tosa.conv2d %3, %w2, %b2, %zero, %zero
      {pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>,
       dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<1x4x4x12xf32>, tensor<7x1x1x12xf32>, tensor<7xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x4x4x7xf32>
  return %4 : tensor<1x4x4x7xf32>
}
