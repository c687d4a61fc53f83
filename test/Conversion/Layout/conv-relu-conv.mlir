// Activations are converted once at each end, and the weights at compile time.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels] == ["layout", "cube", "cube", "layout"]' \
// RUN:   'sum(k.macs for k in f.kernels) == 100 * 20 * 3 * 9 + 64 * 24 * 20 * 9'
// RUN: ascend-opt %s --ascend-assign-layouts | FileCheck %s --implicit-check-not=nc1hwc0

// CHECK: nchw to nc1hwc0 {{.*}} -> tensor<1x1x10x10x16xf16>
// CHECK: nchw to fractal_z {{.*}} -> tensor<1x9x2x16x16xf16>
// CHECK: ascend.conv2d {{.*}} pads = array<i64: 1, 1, 1, 1>
// CHECK: nchw to fractal_z {{.*}} -> tensor<1x18x2x16x16xf16>
// CHECK: ascend.conv2d
// CHECK: nc1hwc0 to nchw {{.*}} -> tensor<1x24x8x8xf16>

func.func @main(%x: tensor<1x3x10x10xf16>, %w0: tensor<20x3x3x3xf16> {ascend.weight},
    %w1: tensor<24x20x3x3xf16> {ascend.weight})
    -> tensor<1x24x8x8xf16> {
  %fill = arith.constant 0.0 : f16
  %zero = arith.constant dense<0.0> : tensor<1x20x10x10xf16>
  %zero1 = arith.constant dense<0.0> : tensor<1x24x8x8xf16>
  %0 = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f16
  } : tensor<1x3x10x10xf16> to tensor<1x3x12x12xf16>
  %1 = linalg.conv_2d_nchw_fchw
      ins(%0, %w0 : tensor<1x3x12x12xf16>, tensor<20x3x3x3xf16>)
      outs(%zero : tensor<1x20x10x10xf16>) -> tensor<1x20x10x10xf16>
  %2 = arith.maximumf %1, %zero : tensor<1x20x10x10xf16>
  %3 = linalg.conv_2d_nchw_fchw
      ins(%2, %w1 : tensor<1x20x10x10xf16>, tensor<24x20x3x3xf16>)
      outs(%zero1 : tensor<1x24x8x8xf16>) -> tensor<1x24x8x8xf16>
  return %3 : tensor<1x24x8x8xf16>
}
