// A call holds the time of its callee, and a caller's kernels include the callee's.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" | FileCheck %s
// RUN: %expect %t.json -- 'f.name == "main"' '[k.macs for k in f.kernels] == [128**3] * 2' \
// RUN:   'near(f.pipeline_us, sum(k.pipeline_us for k in f.kernels))'

!t = tensor<128x128xf16>

// CHECK-LABEL: func.func @main
// CHECK:         call @square{{.*}}kernel = 0
// CHECK:         call @square{{.*}}kernel = 1
func.func @main(%x: !t) -> !t {
  %0 = call @square(%x) : (!t) -> !t
  %1 = call @square(%0) : (!t) -> !t
  return %1 : !t
}

// CHECK-LABEL: func.func private @square
// CHECK:         linalg.matmul {ascend.latency
func.func private @square(%x: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%x, %x : !t, !t) outs(%zero : !t) -> !t
  return %y : !t
}
