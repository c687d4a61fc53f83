// The plugin runs in the middle of a stock mlir-opt's pipeline, beside dialects that we don't know.
// UNSUPPORTED: sanitizers

// DEFINE: %{opt} = mlir-opt --allow-unregistered-dialect %s
// RUN: %{opt} --load-dialect-plugin=%build/lib/AscendPlugin.so \
// RUN:   --pass-pipeline='builtin.module(canonicalize,estimate-latency{soc=910B4 report=%t.plugin.json},cse)' \
// RUN:   2> %t.warnings | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN < %t.warnings
// RUN: ascend-opt --allow-unregistered-dialect %s --canonicalize \
// RUN:   --estimate-latency="soc=910B4 report=%t.own.json" -o /dev/null 2> /dev/null
// RUN: diff %t.plugin.json %t.own.json

// Either kind of plugin will do, or both.
// RUN: %{opt} --load-pass-plugin=%build/lib/AscendPlugin.so \
// RUN:   --pass-pipeline='builtin.module(estimate-latency)' 2> /dev/null | FileCheck %s
// RUN: %{opt} --load-pass-plugin=%build/lib/AscendPlugin.so --load-dialect-plugin=%build/lib/AscendPlugin.so \
// RUN:   --pass-pipeline='builtin.module(estimate-latency)' 2> /dev/null | FileCheck %s

// Our own ops, and sharding, work there too.
// RUN: mlir-opt --load-dialect-plugin=%build/lib/AscendPlugin.so %examples/add_double.mlir \
// RUN:   --pass-pipeline='builtin.module(ascend-verify-schedule,estimate-latency)' | grep -q pipeline_us
// RUN: mlir-opt --load-dialect-plugin=%build/lib/AscendPlugin.so %examples/tensor_parallel.mlir \
// RUN:   --pass-pipeline='builtin.module(estimate-latency{ranks=4})' | grep -q '"LINK"'

!m = tensor<128x128xf16>

// CHECK: "their.config"() ({
"their.config"() ({
  "their.option"() {name = "fast"} : () -> ()
}) : () -> ()

// CHECK: func.func @main({{.*}} attributes {ascend.latency = {bound = {{.*}} partial = true
func.func @main(%a: !m, %b: !m, %token: !their.token) -> (!m, !their.token) {
  %zeros = arith.constant dense<0.0> : !m
  // CHECK: linalg.matmul {ascend.latency = {{.*}} their.hint = #their<layout 3>}
  %c = linalg.matmul {their.hint = #their<layout 3>} ins(%a, %b : !m, !m) outs(%zeros : !m) -> !m
  // WARN: :[[#@LINE+2]]:{{.*}} warning: their.shuffle is not modelled
  // CHECK: "their.shuffle"(%{{[0-9a-z]+}}, %arg2) : (
  %d, %next = "their.shuffle"(%c, %token) : (!m, !their.token) -> (!m, !their.token)
  // WARN: :[[#@LINE+1]]:{{.*}} warning: their.region is not modelled
  %e = "their.region"() ({
    %inner = math.exp %d : !m
    "their.yield"(%inner) : (!m) -> ()
  }) : () -> !m
  // CHECK: arith.addf {{.*}} {ascend.latency =
  %f = arith.addf %e, %c : !m
  return %f, %next : !m, !their.token
}

// A function inside an op of theirs is estimated as well.
"their.executable"() ({
  // CHECK: func.func @nested({{.*}} attributes {ascend.latency = {bound = "{{[A-Z0-9_]+}}", pipeline_us
  func.func @nested(%x: !m) -> !m {
    %y = math.exp %x : !m
    return %y : !m
  }
  "their.end"() : () -> ()
}) : () -> ()
