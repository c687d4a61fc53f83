// The ops of torch-mlir's tm_tensor, in generic form.

// DEFINE: %{convert} = ascend-opt --allow-unregistered-dialect --ascend-convert-to-linalg
// RUN: %{convert} %s -o %t.mlir
// RUN: %python %root/test/Execution/Inputs/npy.py write %t.npy '<f4' 2x3 5 1 5 2 8 4
// RUN: ascend-run %t.mlir --input %t.npy --soc 910B1 | FileCheck %s
// RUN: ascend-run %t.mlir --input %t.npy --soc 950PR | FileCheck %s
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR

// A scan that leaves out its own element is not taken for one that includes it.
// RUN: sed 's/inclusive = true/inclusive = false/' %s | %{convert} \
// RUN:   | FileCheck %s --check-prefix=EXCLUSIVE --implicit-check-not=cumsum
// EXCLUSIVE: tm_tensor.scan

!x = tensor<2x3xf32>
!places = tensor<2x3xi64>
!rows = tensor<2x1xi32>

func.func @main(%x: !x) -> (!x, !places, !x, !x, !x) {
  // CHECK: output 0: {{.*}} [5, 5, 1, 8, 4, 2]
  // CHECK: output 1: {{.*}} [10, 30, 20, 50, 60, 40]
  %along = arith.constant dense<[[10, 20, 30], [40, 50, 60]]> : !places
  %sorted:2 = "tm_tensor.sort"(%x, %along) <{dimension = 1 : i64}> ({
  ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
    %before = arith.cmpf oge, %a, %b : f32
    "tm_tensor.yield"(%before) : (i1) -> ()
  }) : (!x, !places) -> (!x, !places)

  // CHECK: output 2: {{.*}} [5, 6, 11, 2, 10, 14]
  %zeros = arith.constant dense<0.0> : !x
  %totals = arith.constant dense<0.0> : tensor<2xf32>
  %sums:2 = "tm_tensor.scan"(%x, %zeros, %totals) <{dimension = 1 : i64, inclusive = true}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    "tm_tensor.yield"(%sum) : (f32) -> ()
  }) : (!x, !x, tensor<2xf32>) -> (!x, tensor<2xf32>)

  // CHECK: output 3: {{.*}} [2, 8, 4, 5, 1, 5]
  %swapped = arith.constant dense<[[1], [0]]> : !rows
  %put = "tm_tensor.scatter"(%x, %swapped, %zeros)
      <{dimension_map = array<i64: 0>, unique_indices = true}> ({
  ^bb0(%update: f32, %old: f32):
    "tm_tensor.yield"(%update) : (f32) -> ()
  }) : (!x, !rows, !x) -> !x

  // CHECK: output 4: {{.*}} [5, 1, 5, 9, 17, 13]
  %same = arith.constant dense<1> : !rows
  %added = "tm_tensor.scatter"(%x, %same, %x)
      <{dimension_map = array<i64: 0>, unique_indices = false}> ({
  ^bb0(%update: f32, %old: f32):
    %sum = arith.addf %old, %update : f32
    "tm_tensor.yield"(%sum) : (f32) -> ()
  }) : (!x, !rows, !x) -> !x
  return %sorted#0, %sorted#1, %sums#0, %put, %added : !x, !places, !x, !x, !x
}
