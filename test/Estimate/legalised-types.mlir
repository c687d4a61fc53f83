// Types that the chip lacks give one warning for the whole module.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// CHECK:     warning:
// CHECK-DAG: f64
// CHECK-DAG: i64
// CHECK-DAG: bf16
// RUN: %expect %t.json -- 'not f.partial'

func.func @types(%a: tensor<4096xf64>, %b: tensor<512xi64>, %c: tensor<256xbf16>)
    -> (tensor<4096xf64>, tensor<512xi64>, tensor<256xbf16>) {
  %0 = math.exp %a : tensor<4096xf64>
  %1 = arith.addf %0, %a : tensor<4096xf64>
  %2 = arith.muli %b, %b : tensor<512xi64>
  %3 = arith.mulf %c, %c : tensor<256xbf16>
  return %1, %2, %3 : tensor<4096xf64>, tensor<512xi64>, tensor<256xbf16>
}
