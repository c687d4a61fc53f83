// With fuse=vendor, each operator of the vendor's library is one kernel, and nothing else is fused.

// RUN: ascend-opt %s --estimate-latency="fuse=vendor tiling=vendor report=%t.json" -o %t.out
// DEFINE: %{function} =
// DEFINE: %{kinds} =
// DEFINE: %{check} = \
// DEFINE:   ascend-run %s --entry %{function} --compare --fuse=vendor --tiling=vendor --soc 910B1 && \
// DEFINE:   ascend-run %s --entry %{function} --compare --fuse=vendor --soc 950PR && \
// DEFINE:   %expect %t.json -- '[k.vendor_kind for k in named["%{function}"].kernels] == "%{kinds}".split()'

// The default fuses more, and false less.
// RUN: ascend-opt %s --estimate-latency="report=%t.best.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="fuse=false report=%t.none.json" -o %t.out
// RUN: %expect %t.best.json -- \
// RUN:   'all(len(named[g].kernels) == 1 for g in ["chain", "residual_then_norm", "product_then_relu"])'
// RUN: %expect %t.none.json -- 'all(len(g.kernels) > 1 for g in named.values())'

// RUN: not ascend-opt %s --estimate-latency="fuse=vender" 2>&1 | FileCheck %s
// RUN: not ascend-run %s --entry softmax --fuse=vender 2>&1 | FileCheck %s
// CHECK: fuse is 'vender', but must be true, false or vendor

!x = tensor<24x80xf32>
!half = tensor<24x80xf16>
!column = tensor<24x1xf32>
!row = tensor<1x80xf32>
!shift = tensor<1xi8>

// REDEFINE: %{function} = softmax
// REDEFINE: %{kinds} = softmax
// RUN: %{check}
func.func @softmax(%x: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %max = tosa.reduce_max %x {axis = 1 : i32} : (!x) -> !column
  %centred = tosa.sub %x, %max : (!x, !column) -> !x
  %powers = math.exp %centred : !x
  %sum = tosa.reduce_sum %powers {axis = 1 : i32} : (!x) -> !column
  %inverse = tosa.reciprocal %sum : (!column) -> !column
  %y = tosa.mul %powers, %inverse, %shift : (!x, !column, !shift) -> !x
  return %y : !x
}

// The casts and the weight belong to the norm.
// REDEFINE: %{function} = rms_norm
// REDEFINE: %{kinds} = rms_norm
// RUN: %{check}
func.func @rms_norm(%narrow: !half, %gamma: tensor<1x80xf16>) -> !half {
  %shift = arith.constant dense<0> : !shift
  %count = arith.constant dense<80.0> : !column
  %epsilon = arith.constant dense<1.0e-5> : !column
  %x = arith.extf %narrow : !half to !x
  %squares = arith.mulf %x, %x : !x
  %sum = tosa.reduce_sum %squares {axis = 1 : i32} : (!x) -> !column
  %mean = arith.divf %sum, %count : !column
  %safe = arith.addf %mean, %epsilon : !column
  %scale = math.rsqrt %safe : !column
  %normed = tosa.mul %x, %scale, %shift : (!x, !column, !shift) -> !x
  %cast = arith.truncf %normed : !x to !half
  %y = tosa.mul %gamma, %cast, %shift : (tensor<1x80xf16>, !half, !shift) -> !half
  return %y : !half
}

// REDEFINE: %{function} = layer_norm
// REDEFINE: %{kinds} = layer_norm
// RUN: %{check}
func.func @layer_norm(%x: !x, %gamma: !row, %beta: !row) -> !x {
  %shift = arith.constant dense<0> : !shift
  %count = arith.constant dense<80.0> : !column
  %epsilon = arith.constant dense<1.0e-5> : !column
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!x) -> !column
  %mean = arith.divf %sum, %count : !column
  %centred = tosa.sub %x, %mean : (!x, !column) -> !x
  %squares = arith.mulf %centred, %centred : !x
  %spread = tosa.reduce_sum %squares {axis = 1 : i32} : (!x) -> !column
  %variance = arith.divf %spread, %count : !column
  %safe = arith.addf %variance, %epsilon : !column
  %scale = math.rsqrt %safe : !column
  %normed = tosa.mul %centred, %scale, %shift : (!x, !column, !shift) -> !x
  %scaled = tosa.mul %normed, %gamma, %shift : (!x, !row, !shift) -> !x
  %y = tosa.add %scaled, %beta : (!x, !row) -> !x
  return %y : !x
}

// REDEFINE: %{function} = silu
// REDEFINE: %{kinds} = elementwise
// RUN: %{check}
func.func @silu(%x: !x) -> !x {
  %sigmoid = tosa.sigmoid %x : (!x) -> !x
  %y = arith.mulf %x, %sigmoid : !x
  return %y : !x
}

// REDEFINE: %{function} = swiglu
// RUN: %{check}
func.func @swiglu(%gate: !x, %up: !x) -> !x {
  %sigmoid = tosa.sigmoid %gate : (!x) -> !x
  %silu = arith.mulf %gate, %sigmoid : !x
  %y = arith.mulf %silu, %up : !x
  return %y : !x
}

// REDEFINE: %{function} = gelu
// RUN: %{check}
func.func @gelu(%x: !x) -> !x {
  %root = arith.constant dense<0.70710678> : !x
  %one = arith.constant dense<1.0> : !x
  %half = arith.constant dense<0.5> : !x
  %scaled = arith.mulf %x, %root : !x
  %erf = math.erf %scaled : !x
  %twice = arith.addf %erf, %one : !x
  %halved = arith.mulf %x, %half : !x
  %y = arith.mulf %halved, %twice : !x
  return %y : !x
}

// REDEFINE: %{function} = gelu_by_tanh
// RUN: %{check}
func.func @gelu_by_tanh(%x: !x) -> !x {
  %small = arith.constant dense<0.044715> : !x
  %root = arith.constant dense<0.79788456> : !x
  %one = arith.constant dense<1.0> : !x
  %half = arith.constant dense<0.5> : !x
  %halved = arith.mulf %x, %half : !x
  %square = arith.mulf %x, %x : !x
  %cube = arith.mulf %square, %x : !x
  %term = arith.mulf %cube, %small : !x
  %sum = arith.addf %x, %term : !x
  %scaled = arith.mulf %sum, %root : !x
  %tanh = math.tanh %scaled : !x
  %twice = arith.addf %tanh, %one : !x
  %y = arith.mulf %halved, %twice : !x
  return %y : !x
}

// REDEFINE: %{function} = rotary
// RUN: %{check}
!heads = tensor<4x24x64xf32>
!part = tensor<4x24x32xf32>
!angles = tensor<1x24x64xf32>
func.func @rotary(%x: !heads, %cos: !angles, %sin: !angles) -> !heads {
  %shift = arith.constant dense<0> : !shift
  %straight = tosa.mul %x, %cos, %shift : (!heads, !angles, !shift) -> !heads
  %low = tensor.extract_slice %x[0, 0, 0] [4, 24, 32] [1, 1, 1] : !heads to !part
  %high = tensor.extract_slice %x[0, 0, 32] [4, 24, 32] [1, 1, 1] : !heads to !part
  %negated = arith.negf %high : !part
  %rotated = tensor.concat dim(2) %negated, %low : (!part, !part) -> !heads
  %crossed = tosa.mul %rotated, %sin, %shift : (!heads, !angles, !shift) -> !heads
  %y = arith.addf %straight, %crossed : !heads
  return %y : !heads
}

// REDEFINE: %{function} = chain
// REDEFINE: %{kinds} = elementwise elementwise
// RUN: %{check}
func.func @chain(%a: !x, %b: !x, %c: !x) -> !x {
  %product = arith.mulf %a, %b : !x
  %y = arith.addf %product, %c : !x
  return %y : !x
}

// REDEFINE: %{function} = residual_then_norm
// REDEFINE: %{kinds} = elementwise rms_norm
// RUN: %{check}
func.func @residual_then_norm(%a: !x, %b: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %x = arith.addf %a, %b : !x
  %squares = arith.mulf %x, %x : !x
  %sum = tosa.reduce_sum %squares {axis = 1 : i32} : (!x) -> !column
  %scale = math.rsqrt %sum : !column
  %y = tosa.mul %x, %scale, %shift : (!x, !column, !shift) -> !x
  return %y : !x
}

// REDEFINE: %{function} = norm_then_residual
// REDEFINE: %{kinds} = rms_norm elementwise
// RUN: %{check}
func.func @norm_then_residual(%x: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %squares = arith.mulf %x, %x : !x
  %sum = tosa.reduce_sum %squares {axis = 1 : i32} : (!x) -> !column
  %scale = math.rsqrt %sum : !column
  %normed = tosa.mul %x, %scale, %shift : (!x, !column, !shift) -> !x
  %y = arith.addf %x, %normed : !x
  return %y : !x
}

// REDEFINE: %{function} = product_then_residual
// REDEFINE: %{kinds} = matmul elementwise
// RUN: %{check}
func.func @product_then_residual(%x: !x, %w: tensor<80x80xf32>, %bias: !row) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %product = linalg.matmul ins(%x, %w : !x, tensor<80x80xf32>) outs(%zero : !x) -> !x
  %biased = tosa.add %product, %bias : (!x, !row) -> !x
  %y = arith.addf %biased, %x : !x
  return %y : !x
}

// REDEFINE: %{function} = product_then_relu
// RUN: %{check}
func.func @product_then_relu(%x: !x, %w: tensor<80x80xf32>) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %product = linalg.matmul ins(%x, %w : !x, tensor<80x80xf32>) outs(%zero : !x) -> !x
  %y = arith.maximumf %product, %zero : !x
  return %y : !x
}

// In decoding, a residual has the shape of a bias.
// REDEFINE: %{function} = one_row_then_residual
// REDEFINE: %{kinds} = elementwise matmul elementwise
// RUN: %{check}
func.func @one_row_then_residual(%a: !row, %b: !row, %w: tensor<80x80xf32>) -> !row {
  %zero = arith.constant dense<0.0> : !row
  %x = arith.addf %a, %b : !row
  %product = linalg.matmul ins(%x, %w : !row, tensor<80x80xf32>) outs(%zero : !row) -> !row
  %y = arith.addf %product, %x : !row
  return %y : !row
}

// REDEFINE: %{function} = scaled_product
// REDEFINE: %{kinds} = quant_matmul
// RUN: %{check}
!sums = tensor<24x80xi32>
func.func @scaled_product(%x: tensor<24x96xi8>, %w: tensor<96x80xi8>, %bias: tensor<1x80xi32>,
    %scale: !row, %row_scale: !column) -> !half {
  %shift = arith.constant dense<0> : !shift
  %zero = arith.constant dense<0> : !sums
  %product = linalg.matmul ins(%x, %w : tensor<24x96xi8>, tensor<96x80xi8>)
      outs(%zero : !sums) -> !sums
  %biased = tosa.add %product, %bias : (!sums, tensor<1x80xi32>) -> !sums
  %wide = arith.sitofp %biased : !sums to !x
  %by_column = tosa.mul %wide, %scale, %shift : (!x, !row, !shift) -> !x
  %by_row = tosa.mul %by_column, %row_scale, %shift : (!x, !column, !shift) -> !x
  %y = arith.truncf %by_row : !x to !half
  return %y : !half
}

// REDEFINE: %{function} = quantized_weights
// REDEFINE: %{kinds} = weight_quant_matmul
// RUN: %{check}
!weights = tensor<96x80xf16>
func.func @quantized_weights(%x: tensor<24x96xf16>, %w: tensor<96x80xi8>, %scale: tensor<1x80xf16>)
    -> !x {
  %shift = arith.constant dense<0> : !shift
  %zero = arith.constant dense<0.0> : !x
  %wide = arith.sitofp %w : tensor<96x80xi8> to !weights
  %scaled = tosa.mul %wide, %scale, %shift : (!weights, tensor<1x80xf16>, !shift) -> !weights
  %y = linalg.matmul ins(%x, %scaled : tensor<24x96xf16>, !weights) outs(%zero : !x) -> !x
  return %y : !x
}

// REDEFINE: %{function} = attention
// REDEFINE: %{kinds} = attention
// RUN: %{check}
!scores = tensor<4x24x40xf32>
func.func @attention(%q: !heads, %k: tensor<4x64x40xf32>, %v: tensor<4x40x64xf32>) -> !heads {
  %no_scores = arith.constant dense<0.0> : !scores
  %zero = arith.constant dense<0.0> : !heads
  %scale = arith.constant dense<0.125> : !scores
  %scores = linalg.batch_matmul ins(%q, %k : !heads, tensor<4x64x40xf32>)
      outs(%no_scores : !scores) -> !scores
  %scaled = arith.mulf %scores, %scale : !scores
  %empty = tensor.empty() : !scores
  %shares = linalg.softmax dimension(2) ins(%scaled : !scores) outs(%empty : !scores) -> !scores
  %y = linalg.batch_matmul ins(%shares, %v : !scores, tensor<4x40x64xf32>)
      outs(%zero : !heads) -> !heads
  return %y : !heads
}
