// Types that the chip lacks are notes in the report, and remarks, but no warning.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out 2>&1 | count 0
// RUN: %expect %t.json -- 'not f.partial'
// RUN: FileCheck %s < %t.json
// RUN: ascend-opt %s --estimate-latency --remarks-filter=ascend-types -o %t.out 2>&1 | FileCheck %s
// CHECK-DAG: 910B1 lacks a type: {{.*}}f64
// CHECK-DAG: 910B1 lacks a type: {{.*}}i64
// CHECK-DAG: 910B1 lacks a type: {{.*}}bf16

func.func @types(%a: tensor<4096xf64>, %b: tensor<512xi64>, %c: tensor<256xbf16>)
    -> (tensor<4096xf64>, tensor<512xi64>, tensor<256xbf16>) {
  %0 = math.exp %a : tensor<4096xf64>
  %1 = arith.addf %0, %a : tensor<4096xf64>
  %2 = arith.muli %b, %b : tensor<512xi64>
  %3 = arith.mulf %c, %c : tensor<256xbf16>
  return %1, %2, %3 : tensor<4096xf64>, tensor<512xi64>, tensor<256xbf16>
}
