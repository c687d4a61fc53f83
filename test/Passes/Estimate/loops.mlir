// An op in a loop holds the total of its runs, and a count. Trips are not simulated one by one.

// DEFINE: %{trips} = 10
// RUN: sed s/TRIPS/1/ %s | ascend-opt --estimate-latency="report=%t.1.json" -o %t.mlir
// DEFINE: %{total} = %expect %t.json %t.1.json -- 'len(f.kernels) < 10' \
// DEFINE:   'sum(getattr(k, "count", 1) for k in f.kernels if "math.exp" in k.ops) == %{trips}' \
// DEFINE:   '0.5 < f.pipeline_us / fs[1].pipeline_us / %{trips} < 2.5'
// RUN: sed s/TRIPS/%{trips}/ %s | ascend-opt --estimate-latency="report=%t.json" \
// RUN:   | FileCheck %s -DCOUNT=%{trips}
// RUN: %{total}
// REDEFINE: %{trips} = 1000000000000
// RUN: sed s/TRIPS/%{trips}/ %s | ascend-opt --estimate-latency="report=%t.json" \
// RUN:   | FileCheck %s -DCOUNT=%{trips}
// RUN: %{total}
// CHECK: math.exp {{.*}}count = [[COUNT]] : i64

// RUN: sed s/TRIPS/0/ %s | ascend-opt --estimate-latency="report=%t.json" -o %t.mlir
// RUN: %expect %t.json -- 'not any("math.exp" in k.ops for k in f.kernels)' 'not f.partial'

func.func @repeat(%x: tensor<64x1024xf32>) -> tensor<64x1024xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant TRIPS : index
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%h = %x) -> tensor<64x1024xf32> {
    %e = math.exp %h : tensor<64x1024xf32>
    scf.yield %e : tensor<64x1024xf32>
  }
  return %y : tensor<64x1024xf32>
}
