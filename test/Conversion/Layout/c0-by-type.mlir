// C0 is 32 bytes of elements. Weights are blocked at compile time, so only images cost a kernel.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 4' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 4'
// RUN: ascend-opt %s --ascend-assign-layouts | FileCheck %s

// CHECK: ascend.conv2d {{.*}} : tensor<1x2x6x6x32xi8>, tensor<1x18x2x16x32xi8>
// CHECK: ascend.conv2d {{.*}} : tensor<1x5x6x6x8xf32>, tensor<1x45x2x16x8xf32>
// CHECK: nd to fractal_nz {{.*}} -> tensor<2x5x16x32xi8>
// CHECK: ascend.matmul {{.*}}fractal_b
// CHECK: nd to fractal_nz {{.*}} -> tensor<3x5x16x16xf16>
// CHECK: ascend.matmul {{.*}}fractal_b

func.func @main(%xi8: tensor<1x40x6x6xi8>, %w0: tensor<20x40x3x3xi8> {ascend.weight},
    %xf32: tensor<1x40x6x6xf32>, %w1: tensor<20x40x3x3xf32> {ascend.weight}, %li8: tensor<20x70xi8>,
    %ri8: tensor<70x40xi8> {ascend.weight}, %lf16: tensor<20x70xf16>,
    %rf16: tensor<70x40xf16> {ascend.weight})
    -> (tensor<1x20x4x4xi32>, tensor<1x20x4x4xf32>, tensor<20x40xi32>, tensor<20x40xf16>) {
  %zero = arith.constant dense<0> : tensor<1x20x4x4xi32>
  %zero1 = arith.constant dense<0.0> : tensor<1x20x4x4xf32>
  %zero2 = arith.constant dense<0> : tensor<20x40xi32>
  %zero3 = arith.constant dense<0.0> : tensor<20x40xf16>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%xi8, %w0 : tensor<1x40x6x6xi8>, tensor<20x40x3x3xi8>)
      outs(%zero : tensor<1x20x4x4xi32>) -> tensor<1x20x4x4xi32>
  %1 = linalg.conv_2d_nchw_fchw
      ins(%xf32, %w1 : tensor<1x40x6x6xf32>, tensor<20x40x3x3xf32>)
      outs(%zero1 : tensor<1x20x4x4xf32>) -> tensor<1x20x4x4xf32>
  %2 = linalg.matmul
      ins(%li8, %ri8 : tensor<20x70xi8>, tensor<70x40xi8>)
      outs(%zero2 : tensor<20x40xi32>) -> tensor<20x40xi32>
  %3 = linalg.matmul
      ins(%lf16, %rf16 : tensor<20x70xf16>, tensor<70x40xf16>)
      outs(%zero3 : tensor<20x40xf16>) -> tensor<20x40xf16>
  return %0, %1, %2, %3 : tensor<1x20x4x4xi32>, tensor<1x20x4x4xf32>, tensor<20x40xi32>, tensor<20x40xf16>
}
