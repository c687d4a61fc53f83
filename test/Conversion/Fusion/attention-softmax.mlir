// linalg.softmax between two products is one kernel, at sizes that fill no fractal.

// RUN: ascend-run %s --compare --soc %inputs/slow-launch-910B.json
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=%inputs/slow-launch-910B.json report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1' \
// RUN:   'k.macs == 2 * 33 * 50 * (24 + 40)'
// RUN: ascend-opt %s --ascend-fuse=soc=%inputs/slow-launch-910B.json --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention {{.*}}{scale = 2.500000e-01 : f32}

func.func @main(%q: tensor<2x33x24xf32>, %k: tensor<2x50x24xf32>, %v: tensor<2x50x40xf32>)
    -> tensor<2x33x40xf32> {
  %empty = tensor.empty() : tensor<2x24x50xf32>
  %zero = arith.constant dense<0.0> : tensor<2x33x50xf32>
  %cst = arith.constant dense<0.25> : tensor<2x33x50xf32>
  %empty1 = tensor.empty() : tensor<2x33x50xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x33x40xf32>
  %0 = linalg.transpose ins(%k : tensor<2x50x24xf32>)
      outs(%empty : tensor<2x24x50xf32>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<2x33x24xf32>, tensor<2x24x50xf32>)
      outs(%zero : tensor<2x33x50xf32>) -> tensor<2x33x50xf32>
  %2 = arith.mulf %1, %cst : tensor<2x33x50xf32>
  %3 = linalg.softmax dimension(2) ins(%2 : tensor<2x33x50xf32>)
      outs(%empty1 : tensor<2x33x50xf32>) -> tensor<2x33x50xf32>
  %4 = linalg.batch_matmul
      ins(%3, %v : tensor<2x33x50xf32>, tensor<2x50x40xf32>)
      outs(%zero1 : tensor<2x33x40xf32>) -> tensor<2x33x40xf32>
  return %4 : tensor<2x33x40xf32>
}
