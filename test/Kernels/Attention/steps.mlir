// The softmax is written out in f32 between f16 products, and the scale is a division.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention {{.*}}{scale = 2.500000e-01 : f32}

#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_bi = affine_map<(b, i, j) -> (b, i)>

func.func @main(%q: tensor<2x32x16xf16>, %k: tensor<2x48x16xf16>, %v: tensor<2x48x16xf16>)
    -> tensor<2x32x16xf16> {
  %empty = tensor.empty() : tensor<2x16x48xf16>
  %zero = arith.constant dense<0.0> : tensor<2x32x48xf32>
  %cst = arith.constant dense<4.0> : tensor<2x32x48xf32>
  %cst1 = arith.constant dense<0xFF800000> : tensor<2x32xf32>
  %empty1 = tensor.empty() : tensor<2x32x48xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32xf32>
  %zero2 = arith.constant dense<0.0> : tensor<2x32x16xf16>
  %0 = linalg.transpose ins(%k : tensor<2x48x16xf16>)
      outs(%empty : tensor<2x16x48xf16>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<2x32x16xf16>, tensor<2x16x48xf16>)
      outs(%zero : tensor<2x32x48xf32>) -> tensor<2x32x48xf32>
  %2 = arith.divf %1, %cst : tensor<2x32x48xf32>
  %3 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%2 : tensor<2x32x48xf32>) outs(%cst1 : tensor<2x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.maximumf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x32xf32>
  %4 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2, %3 : tensor<2x32x48xf32>, tensor<2x32xf32>) outs(%empty1 : tensor<2x32x48xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x32x48xf32>
  %5 = math.exp %4 : tensor<2x32x48xf32>
  %6 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%5 : tensor<2x32x48xf32>) outs(%zero1 : tensor<2x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x32xf32>
  %7 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%5, %6 : tensor<2x32x48xf32>, tensor<2x32xf32>) outs(%empty1 : tensor<2x32x48xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.divf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x32x48xf32>
  %8 = arith.truncf %7 : tensor<2x32x48xf32> to tensor<2x32x48xf16>
  %9 = linalg.batch_matmul
      ins(%8, %v : tensor<2x32x48xf16>, tensor<2x48x16xf16>)
      outs(%zero2 : tensor<2x32x16xf16>) -> tensor<2x32x16xf16>
  return %9 : tensor<2x32x16xf16>
}
