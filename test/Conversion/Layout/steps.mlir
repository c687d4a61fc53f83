// Each step of layout assignment, by its name.

// RUN: ascend-opt %s --ascend-block-activations | FileCheck %s --check-prefix=IMAGE --implicit-check-not=fractal_nz
// IMAGE: ascend.conv2d {{.*}} tensor<1x2x8x8x16xf16>
// RUN: ascend-opt %s --ascend-block-weights | FileCheck %s --check-prefix=WEIGHT --implicit-check-not=ascend.conv2d
// WEIGHT: ascend.convert_layout %arg1 {{.*}} {ascend.setup}
// WEIGHT: ascend.matmul {{.*}} {fractal_b}

func.func @conv(%x: tensor<1x32x8x8xf16>, %w: tensor<16x32x3x3xf16> {ascend.weight}) -> tensor<1x16x6x6xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x16x6x6xf16>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x32x8x8xf16>, tensor<16x32x3x3xf16>)
                                outs(%zeros : tensor<1x16x6x6xf16>) -> tensor<1x16x6x6xf16>
  return %y : tensor<1x16x6x6xf16>
}

!t = tensor<32x32xf16>
func.func @product(%x: !t, %w: !t {ascend.weight}) -> !t {
  %y = ascend.matmul %x, %w : !t, !t -> !t
  return %y : !t
}
