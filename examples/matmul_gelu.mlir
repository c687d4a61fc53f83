// A large matmul with GELU after it. docs/chips.md sets it beside
// quant_matmul.mlir: here the Cube unit hides the way to the Vector cores.
//
//   ./dev run examples/matmul_gelu.mlir soc=950PR tiling=vendor
//   ./dev run examples/matmul_gelu.mlir soc=950PR tiling=vendor direct=false

!matrix = tensor<8192x8192xf16>
!sums = tensor<8192x8192xf32>

func.func @matmul_gelu(%a: !matrix, %b: !matrix) -> !matrix {
  %zeros = arith.constant dense<0.0> : !sums
  %sums = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%zeros : !sums) -> !sums
  %empty = tensor.empty() : !matrix
  %y = linalg.map ins(%sums : !sums) outs(%empty : !matrix) (%x: f32, %out: f16) {
    // x * sigmoid(1.5958 * (x + 0.044715 * x^3)), which is the form with tanh.
    %one = arith.constant 1.0 : f32
    %linear = arith.constant -1.5957691 : f32
    %cubic = arith.constant -0.07135481 : f32
    %square = arith.mulf %x, %x : f32
    %curve = arith.mulf %square, %cubic : f32
    %slope = arith.addf %curve, %linear : f32
    %exponent = arith.mulf %slope, %x : f32
    %power = math.exp %exponent : f32
    %divisor = arith.addf %power, %one : f32
    %gelu = arith.divf %x, %divisor : f32
    %narrow = arith.truncf %gelu : f32 to f16
    linalg.yield %narrow : f16
  }
  return %y : !matrix
}
