// A depthwise convolution runs on the Vector cores in NC1HWC0, and a mean over the pixels needs no
// conversion back.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 1' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 2' \
// RUN:   'sum(k.macs for k in f.kernels) == 81 * 12 * 5 + 25 * 12 * 9 + 25 * 10 * 12'

#nchw_nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nchw_nc = affine_map<(n, c, h, w) -> (n, c)>

func.func @main(%x: tensor<1x5x9x9xf32>, %w0: tensor<12x5x1x1xf32> {ascend.weight},
    %taps: tensor<12x3x3xf32> {ascend.weight}, %w1: tensor<10x12x1x1xf32> {ascend.weight})
    -> tensor<1x10xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x12x9x9xf32>
  %fill = arith.constant 0.0 : f32
  %zero1 = arith.constant dense<0.0> : tensor<1x12x5x5xf32>
  %zero2 = arith.constant dense<0.0> : tensor<1x10x5x5xf32>
  %zero3 = arith.constant dense<0.0> : tensor<1x10xf32>
  %cst = arith.constant dense<25.0> : tensor<1x10xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x5x9x9xf32>, tensor<12x5x1x1xf32>)
      outs(%zero : tensor<1x12x9x9xf32>) -> tensor<1x12x9x9xf32>
  %1 = tensor.pad %0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<1x12x9x9xf32> to tensor<1x12x11x11xf32>
  %2 = linalg.depthwise_conv_2d_nchw_chw {strides = dense<2> : tensor<2xi64>}
      ins(%1, %taps : tensor<1x12x11x11xf32>, tensor<12x3x3xf32>)
      outs(%zero1 : tensor<1x12x5x5xf32>) -> tensor<1x12x5x5xf32>
  %3 = arith.maximumf %2, %zero1 : tensor<1x12x5x5xf32>
  %4 = linalg.conv_2d_nchw_fchw
      ins(%3, %w1 : tensor<1x12x5x5xf32>, tensor<10x12x1x1xf32>)
      outs(%zero2 : tensor<1x10x5x5xf32>) -> tensor<1x10x5x5xf32>
  %5 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_nc],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%4 : tensor<1x10x5x5xf32>) outs(%zero3 : tensor<1x10xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<1x10xf32>
  %6 = arith.divf %5, %cst : tensor<1x10xf32>
  return %6 : tensor<1x10xf32>
}
