// A known condition picks its side. Otherwise the slower side counts, with a warning.

// RUN: ascend-opt %s --estimate-latency="report=%t.json" --verify-diagnostics -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[sum(k.macs for k in g.kernels) for g in reports[0].functions] == [0, 512**3]' \
// RUN:   'any("arith.negf" in k.ops for k in f.kernels)'

!t = tensor<512x512xf32>

func.func @known(%x: !t) -> !t {
  %zero = arith.constant dense<0.0> : !t
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %less = arith.cmpi ult, %c3, %c4 : index
  %y = scf.if %less -> !t {
    %0 = arith.negf %x : !t
    scf.yield %0 : !t
  } else {
    %0 = linalg.matmul ins(%x, %x : !t, !t) outs(%zero : !t) -> !t
    scf.yield %0 : !t
  }
  return %y : !t
}

func.func @unknown(%x: !t, %condition: i1) -> !t {
  %zero = arith.constant dense<0.0> : !t
  // expected-warning @+1 {{the condition is not known at compile time, so the slower side is counted}}
  %y = scf.if %condition -> !t {
    %0 = arith.negf %x : !t
    scf.yield %0 : !t
  } else {
    %0 = linalg.matmul ins(%x, %x : !t, !t) outs(%zero : !t) -> !t
    scf.yield %0 : !t
  }
  return %y : !t
}
