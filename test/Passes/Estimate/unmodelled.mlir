// What cannot be modelled gets a warning and an entry, and makes the total partial.

// RUN: ascend-opt %s --allow-unregistered-dialect --estimate-latency="report=%t.json" \
// RUN:   --verify-diagnostics | FileCheck %s
// RUN: %expect %t.json -- 'all(g.partial for g in reports[0].functions)' \
// RUN:   '[[u.op for u in g.unmodelled] for g in reports[0].functions] == [["func.call", "custom.sort"], ["scf.for"], ["scf.while"], ["func.call"]]' \
// RUN:   'all(u.reason and "unmodelled.mlir:" in u.location for u in f.unmodelled)' \
// RUN:   '[k.ops for k in f.kernels] == [["math.exp"], ["math.tanh"]]'

// RUN: ascend-opt %s --allow-unregistered-dialect --estimate-latency="table=true" -o %t.out 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TABLE
// TABLE: total {{.*}} partial: 2 unmodelled

!t = tensor<64x64xf32>

// CHECK-LABEL: func.func @opaque
// CHECK-SAME:    partial = true
func.func @opaque(%x: !t) -> !t {
  %0 = math.exp %x : !t
  // expected-warning @+1 {{func.call is not modelled, so the total is partial}}
  %1 = call @external(%0) : (!t) -> !t
  // expected-warning @+1 {{custom.sort is not modelled, so the total is partial}}
  %2 = "custom.sort"(%1) : (!t) -> !t
  %3 = math.tanh %2 : !t
  return %3 : !t
}

func.func private @external(!t) -> !t

func.func @unknown_trips(%x: !t, %trips: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-warning @+1 {{scf.for is not modelled}}
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%h = %x) -> !t {
    %e = math.exp %h : !t
    scf.yield %e : !t
  }
  return %y : !t
}

func.func @until(%x: !t, %again: i1) -> !t {
  // expected-warning @+1 {{scf.while is not modelled}}
  %y = scf.while (%h = %x) : (!t) -> !t {
    scf.condition(%again) %h : !t
  } do {
  ^bb0(%h: !t):
    %e = math.exp %h : !t
    scf.yield %e : !t
  }
  return %y : !t
}

func.func @recursive(%x: !t) -> !t {
  %0 = math.exp %x : !t
  // expected-warning @+1 {{func.call is not modelled}}
  %1 = call @recursive(%0) : (!t) -> !t
  return %1 : !t
}
