// The tail of K, 72, is padded with zeros to 80: right values, and the cost of 80.
// RUN: ascend-run %s --compare --tiling tm:64,tn:128,tk1:128,tk0:64
// RUN: ascend-opt %s --estimate-latency="tiling=tm:64,tn:128,tk1:128,tk0:64 report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'k.work_cycles.CUBE == 64 * 128 * (128 + 80) / 4096' \
// RUN:   'k.macs == 64 * 128 * 200'

// Tiles larger than the problem are clipped.
// RUN: ascend-opt %s --estimate-latency="tiling=tm:4096,tn:4096,tk1:4096,tk0:64 report=%t.json" -o %t.out
// RUN: %expect %t.json -- '(k.tiling.tm, k.tiling.tn) == (64, 128)' '200 <= k.tiling.tk1 <= 256'

func.func @tails(%a: tensor<64x200xf16>, %b: tensor<200x128xf16>) -> tensor<64x128xf32> {
  %zero = arith.constant dense<0.0> : tensor<64x128xf32>
  %c = linalg.matmul ins(%a, %b : tensor<64x200xf16>, tensor<200x128xf16>)
      outs(%zero : tensor<64x128xf32>) -> tensor<64x128xf32>
  return %c : tensor<64x128xf32>
}
