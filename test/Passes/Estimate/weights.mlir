// Work on weights alone is done at compile time, but a weight's traffic counts, even as a splat.

// RUN: ascend-opt %s --estimate-latency="report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="report=%t.1.json weights=arg1" | FileCheck %s
// RUN: sed 's/f16>) ->/f16> {ascend.weight}) ->/;/^func/!s/ {ascend.weight}//' %s \
// RUN:   | ascend-opt --estimate-latency="report=%t.2.json" | FileCheck %s
// RUN: %expect %t.0.json %t.1.json %t.2.json -- 'any("math.exp" in k.ops for k in f.kernels)' \
// RUN:   '[k.ops for k in fs[1].kernels] == [["linalg.matmul"]] * 2' \
// RUN:   'fs[1].pipeline_us == fs[2].pipeline_us < f.pipeline_us' \
// RUN:   'all(k.bytes.GM_2_L1 >= 512 * 512 * 2 for k in fs[1].kernels)'

// CHECK: math.exp %arg1 : tensor
// CHECK: linalg.matmul {ascend.latency

func.func @layers(%x: tensor<16x512xf16>, %w: tensor<512x512xf16>) -> tensor<16x512xf16> {
  %zero = arith.constant dense<0.0> : tensor<16x512xf16>
  %splat = arith.constant dense<0.5> : tensor<512x512xf16>
  %e = math.exp %w : tensor<512x512xf16>
  %h = linalg.matmul ins(%x, %e : tensor<16x512xf16>, tensor<512x512xf16>)
      outs(%zero : tensor<16x512xf16>) -> tensor<16x512xf16>
  %y = linalg.matmul ins(%h, %splat : tensor<16x512xf16>, tensor<512x512xf16>)
      outs(%zero : tensor<16x512xf16>) -> tensor<16x512xf16>
  return %y : tensor<16x512xf16>
}
