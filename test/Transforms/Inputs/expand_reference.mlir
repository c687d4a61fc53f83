// What the kernels of expand.mlir compute.

func.func @rows(%x: tensor<5000x64xf16>) -> tensor<5000x16xf16> {
  %y = tensor.extract_slice %x[0, 0] [5000, 16] [1, 1] : tensor<5000x64xf16> to tensor<5000x16xf16>
  return %y : tensor<5000x16xf16>
}

func.func @pitch(%a: tensor<1x16xf16>, %b: tensor<16x65536xf16>) -> tensor<1x16xf32> {
  %part = tensor.extract_slice %b[0, 0] [16, 16] [1, 1] : tensor<16x65536xf16> to tensor<16x16xf16>
  %zero = arith.constant dense<0.0> : tensor<1x16xf32>
  %c = linalg.matmul ins(%a, %part : tensor<1x16xf16>, tensor<16x16xf16>) outs(%zero : tensor<1x16xf32>) -> tensor<1x16xf32>
  return %c : tensor<1x16xf32>
}

func.func @margins(%x: tensor<4x10xf32>) -> tensor<8x48xf32> {
  %fill = arith.constant dense<7.0> : tensor<8x48xf32>
  %y = tensor.insert_slice %x into %fill[1, 19] [4, 10] [1, 1] : tensor<4x10xf32> into tensor<8x48xf32>
  return %y : tensor<8x48xf32>
}

func.func @tight(%x: tensor<45000xi32>) -> tensor<45000xi32> {
  %y = math.absi %x : tensor<45000xi32>
  return %y : tensor<45000xi32>
}

func.func @full(%x: tensor<49152xi32>) -> tensor<49152xi32> {
  %y = math.absi %x : tensor<49152xi32>
  return %y : tensor<49152xi32>
}

func.func @bias(%a: tensor<16x16xf16>, %bias: tensor<1x16xbf16>) -> tensor<16x16xf32> {
  %row = tensor.collapse_shape %bias [[0, 1]] : tensor<1x16xbf16> into tensor<16xbf16>
  %wide = arith.extf %row : tensor<16xbf16> to tensor<16xf32>
  %empty = tensor.empty() : tensor<16x16xf32>
  %start = linalg.broadcast ins(%wide : tensor<16xf32>) outs(%empty : tensor<16x16xf32>) dimensions = [0]
  %c = linalg.matmul ins(%a, %a : tensor<16x16xf16>, tensor<16x16xf16>) outs(%start : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %c : tensor<16x16xf32>
}
