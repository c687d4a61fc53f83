// Windows that do not overlap are a matmul, with no blocked activations.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null
// RUN: %expect %t.json -- 'sum(x.macs for x in f.kernels) == 24 * 4 * 3 * 32 * 32' 'all(x.kind != "layout" for x in f.kernels)'

func.func @main(%x: tensor<1x3x64x64xf16>, %w0: tensor<24x3x32x32xf16> {ascend.weight})
    -> tensor<1x24x2x2xf16> {
  %zero = arith.constant dense<0.0> : tensor<1x24x2x2xf16>
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<32> : tensor<2xi64>}
      ins(%x, %w0 : tensor<1x3x64x64xf16>, tensor<24x3x32x32xf16>)
      outs(%zero : tensor<1x24x2x2xf16>) -> tensor<1x24x2x2xf16>
  return %0 : tensor<1x24x2x2xf16>
}
