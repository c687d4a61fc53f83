// What mixed_bias.mlir computes, on tensors.
//
//   build/bin/ascend-run examples/mixed_bias.mlir --reference examples/mixed_bias_reference.mlir

!a = tensor<512x512xf16>
!b = tensor<512x1024xf16>
!bias = tensor<1024xf32>
!sums = tensor<512x1024xf32>
!y = tensor<512x1024xf16>

func.func @mixed_bias(%a: !a, %b: !b, %bias: !bias) -> !y {
  %empty_sums = tensor.empty() : !sums
  %start = linalg.broadcast ins(%bias : !bias) outs(%empty_sums : !sums) dimensions = [0]
  %sums = linalg.matmul ins(%a, %b : !a, !b) outs(%start : !sums) -> !sums
  %empty_y = tensor.empty() : !y
  %y = linalg.map ins(%sums : !sums) outs(%empty_y : !y) (%x: f32, %out: f16) {
    // SiLU: x / (1 + exp(-x)).
    %one = arith.constant 1.0 : f32
    %negated = arith.negf %x : f32
    %power = math.exp %negated : f32
    %divisor = arith.addf %power, %one : f32
    %silu = arith.divf %x, %divisor : f32
    %narrow = arith.truncf %silu : f32 to f16
    linalg.yield %narrow : f16
  }
  return %y : !y
}
