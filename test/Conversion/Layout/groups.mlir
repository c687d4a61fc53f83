// Groups that do not fill whole blocks are joined, and the zeros between them are not counted as
// work.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 5' \
// RUN:   'sum(k.macs for k in f.kernels) == 16 * 9 * (2 * 256 + 8 * 16 + 3 * 35 + 2 * 64 + 10)'
// RUN: ascend-opt %s --ascend-assign-layouts | FileCheck %s

// CHECK: ascend.conv2d {{.*}}channels = array<i64: 16, 16>{{.*}}, tensor<2x9x1x16x16xf16>
// CHECK: ascend.conv2d {{.*}}channels = array<i64: 16, 16>{{.*}}, tensor<2x9x1x16x16xf16>
// CHECK: ascend.conv2d {{.*}}channels = array<i64: 15, 21>

func.func @main(%x0: tensor<1x2x16x6x6xf16>, %w0: tensor<2x16x16x3x3xf16> {ascend.weight},
    %x1: tensor<1x8x4x6x6xf16>, %w1: tensor<8x4x4x3x3xf16> {ascend.weight},
    %x2: tensor<1x3x5x6x6xf32>, %w2: tensor<3x7x5x3x3xf32> {ascend.weight},
    %x3: tensor<1x2x8x6x6xf32>, %w3: tensor<2x8x8x3x3xf32> {ascend.weight},
    %x4: tensor<1x6x6x5xf32>, %w4: tensor<3x3x5x2xf32> {ascend.weight})
    -> (tensor<1x2x16x4x4xf16>, tensor<1x8x4x4x4xf16>, tensor<1x3x7x4x4xf32>, tensor<1x2x8x4x4xf32>, tensor<1x4x4x5x2xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1x2x16x4x4xf16>
  %zero1 = arith.constant dense<0.0> : tensor<1x8x4x4x4xf16>
  %zero2 = arith.constant dense<0.0> : tensor<1x3x7x4x4xf32>
  %zero3 = arith.constant dense<0.0> : tensor<1x2x8x4x4xf32>
  %zero4 = arith.constant dense<0.0> : tensor<1x4x4x5x2xf32>
  %0 = linalg.conv_2d_ngchw_gfchw
      ins(%x0, %w0 : tensor<1x2x16x6x6xf16>, tensor<2x16x16x3x3xf16>)
      outs(%zero : tensor<1x2x16x4x4xf16>) -> tensor<1x2x16x4x4xf16>
  %1 = linalg.conv_2d_ngchw_gfchw
      ins(%x1, %w1 : tensor<1x8x4x6x6xf16>, tensor<8x4x4x3x3xf16>)
      outs(%zero1 : tensor<1x8x4x4x4xf16>) -> tensor<1x8x4x4x4xf16>
  %2 = linalg.conv_2d_ngchw_gfchw
      ins(%x2, %w2 : tensor<1x3x5x6x6xf32>, tensor<3x7x5x3x3xf32>)
      outs(%zero2 : tensor<1x3x7x4x4xf32>) -> tensor<1x3x7x4x4xf32>
  %3 = linalg.conv_2d_ngchw_gfchw
      ins(%x3, %w3 : tensor<1x2x8x6x6xf32>, tensor<2x8x8x3x3xf32>)
      outs(%zero3 : tensor<1x2x8x4x4xf32>) -> tensor<1x2x8x4x4xf32>
  %4 = linalg.depthwise_conv_2d_nhwc_hwcm
      ins(%x4, %w4 : tensor<1x6x6x5xf32>, tensor<3x3x5x2xf32>)
      outs(%zero4 : tensor<1x4x4x5x2xf32>) -> tensor<1x4x4x5x2xf32>
  return %0, %1, %2, %3, %4 : tensor<1x2x16x4x4xf16>, tensor<1x8x4x4x4xf16>, tensor<1x3x7x4x4xf32>, tensor<1x2x8x4x4xf32>, tensor<1x4x4x5x2xf32>
}
