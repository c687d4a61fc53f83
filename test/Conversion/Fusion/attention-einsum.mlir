// Both products are generics that read the heads in place.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention

#bhijd_bihd = affine_map<(b, h, i, j, d) -> (b, i, h, d)>
#bhijd_bjhd = affine_map<(b, h, i, j, d) -> (b, j, h, d)>
#bhijd_bhij = affine_map<(b, h, i, j, d) -> (b, h, i, j)>
#bihdj_bhij = affine_map<(b, i, h, d, j) -> (b, h, i, j)>
#bihdj_bjhd = affine_map<(b, i, h, d, j) -> (b, j, h, d)>
#bihdj_bihd = affine_map<(b, i, h, d, j) -> (b, i, h, d)>

func.func @main(%q: tensor<2x24x3x16xf32>, %k: tensor<2x24x3x16xf32>, %v: tensor<2x24x3x16xf32>)
    -> tensor<2x24x3x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<2x3x24x24xf32>
  %empty = tensor.empty() : tensor<2x3x24x24xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x24x3x16xf32>
  %0 = linalg.generic {indexing_maps = [#bhijd_bihd, #bhijd_bjhd, #bhijd_bhij],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %k : tensor<2x24x3x16xf32>, tensor<2x24x3x16xf32>) outs(%zero : tensor<2x3x24x24xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %o, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x3x24x24xf32>
  %1 = linalg.softmax dimension(3) ins(%0 : tensor<2x3x24x24xf32>)
      outs(%empty : tensor<2x3x24x24xf32>) -> tensor<2x3x24x24xf32>
  %2 = linalg.generic {indexing_maps = [#bihdj_bhij, #bihdj_bjhd, #bihdj_bihd],
      iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
      ins(%1, %v : tensor<2x3x24x24xf32>, tensor<2x24x3x16xf32>) outs(%zero1 : tensor<2x24x3x16xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %o, %p : f32
    linalg.yield %r : f32
  } -> tensor<2x24x3x16xf32>
  return %2 : tensor<2x24x3x16xf32>
}
