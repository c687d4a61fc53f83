// Weights stay as narrow as the model stores them, so widening them is timed.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'all(named[n].kernels[0].pipes_us.VEC > 0 for n in ("argument", "splat"))' \
// RUN:   'named["argument"].roofline_us < 0.6 * named["narrowed"].roofline_us' \
// RUN:   'all("arith.sitofp" in named[n].kernels[0].ops for n in ("argument", "splat"))' \
// RUN:   'len(named["narrowed"].kernels) == 1' \
// RUN:   '[k.macs for k in named["mutable"].kernels if k.macs] == [1024**3]' \
// RUN:   'not any(k.macs for k in named["constant"].kernels)'
// RUN: ascend-run %s --entry argument --compare

!w = tensor<1024x1024xf16>
!x = tensor<16x1024xf16>

func.func private @apply(%x: !x, %w: !w) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  return %y : !x
}

func.func @argument(%x: !x, %q: tensor<1024x1024xi8> {ascend.weight}) -> !x {
  %w = arith.sitofp %q : tensor<1024x1024xi8> to !w
  %y = call @apply(%x, %w) : (!x, !w) -> !x
  return %y : !x
}

// Exports give splats for real weights.
func.func @splat(%x: !x) -> !x {
  %q = arith.constant dense<3> : tensor<1024x1024xi8>
  %w = arith.sitofp %q : tensor<1024x1024xi8> to !w
  %y = call @apply(%x, %w) : (!x, !w) -> !x
  return %y : !x
}

// Narrowing is done when the model loads.
func.func @narrowed(%x: !x, %wide: tensor<1024x1024xf32> {ascend.weight}) -> !x {
  %w = arith.truncf %wide : tensor<1024x1024xf32> to !w
  %y = call @apply(%x, %w) : (!x, !w) -> !x
  return %y : !x
}

ml_program.global private mutable @changing(dense<1.0> : !w) : !w
ml_program.global private @fixed(dense<1.0> : !w) : !w

func.func private @square_onto(%w: !w, %x: !w) -> !w {
  %zeros = arith.constant dense<0.0> : !w
  %square = linalg.matmul ins(%w, %w : !w, !w) outs(%zeros : !w) -> !w
  %y = arith.mulf %square, %x : !w
  return %y : !w
}

func.func @mutable(%x: !w) -> !w {
  %w = ml_program.global_load @changing : !w
  %y = call @square_onto(%w, %x) : (!w, !w) -> !w
  return %y : !w
}

func.func @constant(%x: !w) -> !w {
  %w = ml_program.global_load @fixed : !w
  %y = call @square_onto(%w, %x) : (!w, !w) -> !w
  return %y : !w
}

// Eight weights in each integer, and one in each bit.
// RUN: %expect %t.json -- 'all(len(named[n].kernels) > 1 for n in ("packed", "binary"))'
func.func @packed(%x: !x, %q: tensor<128x1024xi32> {ascend.weight}) -> !x {
  %empty = tensor.empty() : tensor<128x8x1024xf16>
  %nibbles = linalg.generic {indexing_maps = [affine_map<(i, j, n) -> (i, n)>, affine_map<(i, j, n) -> (i, j, n)>],
                             iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%q : tensor<128x1024xi32>) outs(%empty : tensor<128x8x1024xf16>) {
  ^bb0(%word: i32, %unused: f16):
    %c4 = arith.constant 4 : i32
    %c15 = arith.constant 15 : i32
    %j = linalg.index 1 : index
    %place = arith.index_cast %j : index to i32
    %bits = arith.muli %place, %c4 : i32
    %shifted = arith.shrui %word, %bits : i32
    %nibble = arith.andi %shifted, %c15 : i32
    %weight = arith.sitofp %nibble : i32 to f16
    linalg.yield %weight : f16
  } -> tensor<128x8x1024xf16>
  %w = tensor.collapse_shape %nibbles [[0, 1], [2]] : tensor<128x8x1024xf16> into !w
  %y = call @apply(%x, %w) : (!x, !w) -> !x
  return %y : !x
}

func.func @binary(%x: !x, %signs: tensor<1024x1024xi1> {ascend.weight}) -> !x {
  %plus = arith.constant dense<1.0> : !w
  %minus = arith.constant dense<-1.0> : !w
  %w = arith.select %signs, %plus, %minus : tensor<1024x1024xi1>, !w
  %y = call @apply(%x, %w) : (!x, !w) -> !x
  return %y : !x
}
