// Small functions for the tests of the command line.

func.func @subtract(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = arith.subf %a, %b : tensor<2x3xf32>
  return %c : tensor<2x3xf32>
}

func.func @convert(%a: tensor<3xi8>) -> (tensor<3xi32>, tensor<3xbf16>, tensor<3xi1>) {
  %zero = arith.constant dense<0> : tensor<3xi8>
  %wide = arith.extsi %a : tensor<3xi8> to tensor<3xi32>
  %real = arith.sitofp %a : tensor<3xi8> to tensor<3xbf16>
  %negative = arith.cmpi slt, %a, %zero : tensor<3xi8>
  return %wide, %real, %negative : tensor<3xi32>, tensor<3xbf16>, tensor<3xi1>
}

func.func @root(%a: tensor<f32>) -> tensor<f32> {
  %b = math.sqrt %a : tensor<f32>
  return %b : tensor<f32>
}

// The negation is exact. The product is not with hf32, which rounds its operands.
func.func @layer(%x: tensor<32x64xf32>, %w: tensor<64x48xf32>) -> tensor<32x48xf32> {
  %zero = arith.constant dense<0.0> : tensor<32x48xf32>
  %n = arith.negf %x : tensor<32x64xf32>
  %h = linalg.matmul ins(%n, %w : tensor<32x64xf32>, tensor<64x48xf32>)
      outs(%zero : tensor<32x48xf32>) -> tensor<32x48xf32>
  %y = math.absf %h : tensor<32x48xf32>
  return %y : tensor<32x48xf32>
}
