// Three equal convolutions, a pool, and a product in a loop. Then a faster function.

!image = tensor<1x16x16x32xf16>
!filter = tensor<1x1x32x32xf16>
!pooled = tensor<1x8x8x32xf16>
!matrix = tensor<256x256xbf16>

func.func @net(%x: !image, %w0: !filter {ascend.weight}, %w1: !filter {ascend.weight},
               %w2: !filter {ascend.weight}, %m: !matrix, %w: !matrix) -> (!pooled, !matrix) {
  %zero = arith.constant dense<0.0> : !image
  %a = linalg.conv_2d_nhwc_hwcf ins(%x, %w0 : !image, !filter) outs(%zero : !image) -> !image loc("layers.1")
  %b = linalg.conv_2d_nhwc_hwcf ins(%a, %w1 : !image, !filter) outs(%zero : !image) -> !image loc("layers.2")
  %c = linalg.conv_2d_nhwc_hwcf ins(%b, %w2 : !image, !filter) outs(%zero : !image) -> !image loc("layers.10")
  %window = tensor.empty() : tensor<2x2xf16>
  %least = arith.constant dense<0xFC00> : !pooled
  %p = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%c, %window : !image, tensor<2x2xf16>) outs(%least : !pooled) -> !pooled loc("src/convnet.py":7:1)

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %power = scf.for %i = %c0 to %c20 step %c1 iter_args(%last = %m) -> !matrix {
    %none = arith.constant dense<0.0> : !matrix
    %next = linalg.matmul ins(%last, %w : !matrix, !matrix) outs(%none : !matrix) -> !matrix loc("head")
    scf.yield %next : !matrix
  }
  return %p, %power : !pooled, !matrix
}

func.func @tail(%x: !matrix, %y: !image) -> (!matrix, !image) {
  %a = math.tanh %x : !matrix
  %b = math.exp %y : !image
  return %a, %b : !matrix, !image
}
