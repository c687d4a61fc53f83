// A causal mask over several tiles of queries. The report counts the products as the source states
// them.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1' \
// RUN:   'k.tiling.tq < 150' \
// RUN:   'k.macs == 150 * 270 * 32'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention {{.*}}{causal,

#bij_bij = affine_map<(b, i, j) -> (b, i, j)>

func.func @main(%q: tensor<1x150x16xf32>, %k: tensor<1x270x16xf32>, %v: tensor<1x270x16xf32>)
    -> tensor<1x150x16xf32> {
  %empty = tensor.empty() : tensor<1x16x270xf32>
  %zero = arith.constant dense<0.0> : tensor<1x150x270xf32>
  %cst = arith.constant dense<8.0> : tensor<1x150x270xf32>
  %empty1 = tensor.empty() : tensor<1x150x270xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x150x16xf32>
  %0 = linalg.transpose ins(%k : tensor<1x270x16xf32>)
      outs(%empty : tensor<1x16x270xf32>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<1x150x16xf32>, tensor<1x16x270xf32>)
      outs(%zero : tensor<1x150x270xf32>) -> tensor<1x150x270xf32>
  %2 = arith.mulf %1, %cst : tensor<1x150x270xf32>
  %3 = linalg.generic {indexing_maps = [#bij_bij, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2 : tensor<1x150x270xf32>) outs(%empty1 : tensor<1x150x270xf32>) {
  ^bb0(%a: f32, %o: f32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %lag = arith.constant 120 : index
    %last = arith.addi %i, %lag : index
    %seen = arith.cmpi sle, %j, %last : index
    %low = arith.constant 0xFF800000 : f32
    %r = arith.select %seen, %a, %low : f32
    linalg.yield %r : f32
  } -> tensor<1x150x270xf32>
  %4 = linalg.softmax dimension(2) ins(%3 : tensor<1x150x270xf32>)
      outs(%empty1 : tensor<1x150x270xf32>) -> tensor<1x150x270xf32>
  %5 = linalg.batch_matmul
      ins(%4, %v : tensor<1x150x270xf32>, tensor<1x270x16xf32>)
      outs(%zero1 : tensor<1x150x16xf32>) -> tensor<1x150x16xf32>
  return %5 : tensor<1x150x16xf32>
}
