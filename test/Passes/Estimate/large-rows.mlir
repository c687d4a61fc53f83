// Inner axes that exceed UB are split, and a short outer axis does not leave cores idle.

// RUN: ascend-opt %s --ascend-lower --ascend-verify-schedule --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'k.cores.VEC > 4' 'k.bytes.GM_2_UB == 4 * 256 * 256 * 4' \
// RUN:   'all(g.kernels and not g.partial for g in reports[0].functions)'

func.func @elementwise(%x: tensor<4x256x256xf32>) -> tensor<4x256x256xf32> {
  %y = math.exp %x : tensor<4x256x256xf32>
  return %y : tensor<4x256x256xf32>
}

func.func @softmax(%x: tensor<151936xf32>) -> tensor<151936xf32> {
  %empty = tensor.empty() : tensor<151936xf32>
  %y = linalg.softmax dimension(0) ins(%x : tensor<151936xf32>) outs(%empty : tensor<151936xf32>)
      -> tensor<151936xf32>
  return %y : tensor<151936xf32>
}
