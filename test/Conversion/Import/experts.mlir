// A product with a gathered matrix for each pick becomes a grouped one.

// RUN: ascend-opt %s --ascend-match-experts | FileCheck %s --implicit-check-not=33x2x70x50
// CHECK: %{{.*}}, %[[ORDER:.*]] = ascend.top_k %{{.*}} along 0 smallest : tensor<66xf32>
// CHECK: %[[SUMS:.*]] = ascend.grouped_matmul %{{.*}}, %arg1 ends(%{{[0-9]+}}) : (tensor<66x70xf16>,
// CHECK: ascend.put_rows %[[SUMS]] into %{{.*}}[%[[ORDER]]] :

// RUN: ascend-run %s --compare --verify-schedule --soc 910B1
// RUN: ascend-run %s --compare --verify-schedule --soc 950PR

// The loads are repeated as far as there are experts: 3, 0, 1, 3, 0.
// RUN: ascend-opt %s --ascend-match-experts=routing=3/0/1 | FileCheck %s --check-prefix=GIVEN
// GIVEN: assumed_ends = array<i64: 28, 28, 38, 66, 66>

!x = tensor<33x70xf16>
!experts = tensor<5x70x50xf16>
!picked = tensor<33x2x70x50xf16>
!y = tensor<33x2x50xf32>

func.func @main(%x: !x, %experts: !experts, %picks: tensor<33x2xi64>) -> !y {
  %empty = tensor.empty() : !picked
  %picked = linalg.generic {
      indexing_maps = [affine_map<(t, p, k, n) -> (t, p)>, affine_map<(t, p, k, n) -> (t, p, k, n)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%picks : tensor<33x2xi64>) outs(%empty : !picked) {
  ^bb0(%pick: i64, %out: f16):
    %e = arith.index_cast %pick : i64 to index
    %k = linalg.index 2 : index
    %n = linalg.index 3 : index
    %weight = tensor.extract %experts[%e, %k, %n] : !experts
    linalg.yield %weight : f16
  } -> !picked
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.contract indexing_maps = [affine_map<(t, p, n, k) -> (t, k)>,
      affine_map<(t, p, n, k) -> (t, p, k, n)>, affine_map<(t, p, n, k) -> (t, p, n)>]
      ins(%x, %picked : !x, !picked) outs(%zeros : !y) -> !y
  return %y : !y
}
