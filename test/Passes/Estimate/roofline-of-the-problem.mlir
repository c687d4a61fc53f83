// The Roofline is that of the problem, however it is spelled and whichever kernel runs it.

// RUN: ascend-opt %s --estimate-latency="report=%t.0.json" -o %t.out
// RUN: %expect %t.0.json -- \
// RUN:   'all(near(named[n].roofline_us, named["plain"].roofline_us, 0.01) for n in ("fused", "summed", "scaled"))' \
// RUN:   'named["summed"].pipeline_us > 10 * named["summed"].roofline_us or not named["summed"].kernels[0].cores.VEC'

// Partial sums, tiles that are read again and copies into the Cube unit's layouts are our own.
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json tiling=tm:16,tn:32,splitk:4" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- 'near(fs[0].roofline_us, fs[1].roofline_us)' \
// RUN:   'ks[1].distinct_bytes == 3 * 512 * 512 * 4' \
// RUN:   'sum(k.distinct_bytes for k in named["stem"].kernels) < 2 * 2 * (3 + 3) * 226**2'

#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (k, n)>
#c = affine_map<(m, n, k) -> (m, n)>
#product = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
!m = tensor<512x512xf32>

func.func @plain(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %c = linalg.matmul ins(%a, %b : !m, !m) outs(%zeros : !m) -> !m
  return %c : !m
}

func.func @fused(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %c = linalg.generic #product ins(%a, %b : !m, !m) outs(%zeros : !m) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %r = math.fma %x, %y, %sum : f32
    linalg.yield %r : f32
  } -> !m
  return %c : !m
}

func.func @scaled(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %half = arith.constant 0.5 : f32
  %c = linalg.generic #product ins(%a, %b : !m, !m) outs(%zeros : !m) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %p = arith.mulf %x, %y : f32
    %q = arith.mulf %p, %half : f32
    %r = arith.addf %sum, %q : f32
    linalg.yield %r : f32
  } -> !m
  return %c : !m
}

!terms = tensor<512x512x512xf32>
func.func @summed(%a: !m, %b: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %empty = tensor.empty() : !terms
  %left = linalg.broadcast ins(%a : !m) outs(%empty : !terms) dimensions = [2]
  %right = linalg.broadcast ins(%b : !m) outs(%empty : !terms) dimensions = [0]
  %terms = arith.mulf %left, %right : !terms
  %c = linalg.reduce { arith.addf } ins(%terms : !terms) outs(%zeros : !m) dimensions = [1]
  return %c : !m
}

// Three channels take the room of sixteen in NC1HWC0.
func.func @stem(%x: tensor<1x3x226x226xf16>, %w: tensor<3x3x3x3xf16> {ascend.weight}) -> tensor<1x3x224x224xf16> {
  %zeros = arith.constant dense<0.0> : tensor<1x3x224x224xf16>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x3x226x226xf16>, tensor<3x3x3x3xf16>)
      outs(%zeros : tensor<1x3x224x224xf16>) -> tensor<1x3x224x224xf16>
  return %y : tensor<1x3x224x224xf16>
}

// RUN: ascend-run %s --entry subtracted --compare
// RUN: ascend-opt %s --estimate-latency="report=%t.sub.json" -o /dev/null
// RUN: %expect %t.sub.json -- 'near(named["subtracted"].kernels[0].rooflines_us.cube, 128**3 / 4096 / 24 / 1850, 0.1)'
!square = tensor<128x128xf16>
func.func @subtracted(%a: !square, %b: !square, %c: !square) -> !square {
  %y = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                       iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : !square, !square) outs(%c : !square) {
  ^bb0(%x: f16, %w: f16, %rest: f16):
    %product = arith.mulf %x, %w : f16
    %next = arith.subf %rest, %product : f16
    linalg.yield %next : f16
  } -> !square
  return %y : !square
}
