// Equal elements keep their order at either end, and NaNs come first.

// RUN: %python %root/test/Execution/Inputs/npy.py write %t.npy '<f4' 2x5 1 7 1 7 3 1 nan 9 inf 0
// RUN: ascend-run %s --input %t.npy --soc 910B1 | FileCheck %s
// RUN: ascend-run %s --input %t.npy --soc 950PR | FileCheck %s

func.func @main(%x: tensor<2x5xf32>)
    -> (tensor<2x3xf32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<1x5xi64>, tensor<4xi32>) {
  // CHECK: output 0: {{.*}} [7, 7, 3, nan, inf, 9]
  // CHECK: output 1: {{.*}} [1, 3, 4, 1, 3, 2]
  %0:2 = ascend.top_k %x along 1 : tensor<2x5xf32> -> tensor<2x3xf32>, tensor<2x3xi32>
  // CHECK: output 2: {{.*}} [0, 2, 4, 1, 4, 0]
  %1:2 = ascend.top_k %x along 1 smallest : tensor<2x5xf32> -> tensor<2x3xf32>, tensor<2x3xi32>
  // CHECK: output 3: {{.*}} [0, 1, 1, 1, 0]
  %2:2 = ascend.top_k %x along 0 : tensor<2x5xf32> -> tensor<1x5xf32>, tensor<1x5xi64>

  // In f32, 2^30 and 2^30 + 1 would be equal.
  // CHECK: output 4: {{.*}} [2, 0, 3, 1]
  %wide = arith.constant dense<[1073741824, -1073741825, 1073741825, -1073741824]> : tensor<4xi32>
  %3:2 = ascend.top_k %wide along 0 : tensor<4xi32> -> tensor<4xi32>, tensor<4xi32>
  return %0#0, %0#1, %1#1, %2#1, %3#1
      : tensor<2x3xf32>, tensor<2x3xi32>, tensor<2x3xi32>, tensor<1x5xi64>, tensor<4xi32>
}
