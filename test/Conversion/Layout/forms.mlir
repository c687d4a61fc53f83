// Convolutions are known by their structure: a generic with the filter first, one dimension, an
// initial value, and no channels.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 4' \
// RUN:   'sum(k.macs for k in f.kernels) == 2 * 7 * 24 * 30 + 20 * 9 * 15 + 16 * 9 * 15 + 48 * 6'
// RUN: ascend-opt %s --ascend-assign-layouts | FileCheck %s

// CHECK-COUNT-4: ascend.conv2d

#nfhwcyx_yxfc = affine_map<(n, f, h, w, c, y, x) -> (y, x, f, c)>
#nfhwcyx_nh2ywx2c = affine_map<(n, f, h, w, c, y, x) -> (n, h * 2 + y, w + x * 2, c)>
#nfhwcyx_nfhw = affine_map<(n, f, h, w, c, y, x) -> (n, f, h, w)>

func.func @main(%w: tensor<3x2x7x5xf32> {ascend.weight}, %x: tensor<2x9x8x5xf32>,
    %nwc: tensor<2x21x5xf32>, %wcf: tensor<3x5x9xf32> {ascend.weight}, %ncw: tensor<1x5x20xf32>,
    %fcw: tensor<9x5x3xf32>, %init: tensor<1x9x16xf32>, %plane: tensor<8x9xf32>,
    %taps: tensor<3x2xf32>)
    -> (tensor<2x7x4x6xf32>, tensor<2x10x9xf32>, tensor<1x9x16xf32>, tensor<6x8xf32>) {
  %zero = arith.constant dense<0.0> : tensor<2x7x4x6xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x10x9xf32>
  %zero2 = arith.constant dense<0.0> : tensor<6x8xf32>
  %0 = linalg.generic {indexing_maps = [#nfhwcyx_yxfc, #nfhwcyx_nh2ywx2c, #nfhwcyx_nfhw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}
      ins(%w, %x : tensor<3x2x7x5xf32>, tensor<2x9x8x5xf32>) outs(%zero : tensor<2x7x4x6xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %o, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x7x4x6xf32>
  %1 = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
      ins(%nwc, %wcf : tensor<2x21x5xf32>, tensor<3x5x9xf32>)
      outs(%zero1 : tensor<2x10x9xf32>) -> tensor<2x10x9xf32>
  %2 = linalg.conv_1d_ncw_fcw {dilations = dense<2> : tensor<1xi64>}
      ins(%ncw, %fcw : tensor<1x5x20xf32>, tensor<9x5x3xf32>)
      outs(%init : tensor<1x9x16xf32>) -> tensor<1x9x16xf32>
  %3 = linalg.conv_2d
      ins(%plane, %taps : tensor<8x9xf32>, tensor<3x2xf32>)
      outs(%zero2 : tensor<6x8xf32>) -> tensor<6x8xf32>
  return %0, %1, %2, %3 : tensor<2x7x4x6xf32>, tensor<2x10x9xf32>, tensor<1x9x16xf32>, tensor<6x8xf32>
}
