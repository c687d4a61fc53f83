// Each right function matches, and a small fault in it does not.

// DEFINE: %{entry} =
// DEFINE: %{fault} =
// DEFINE: %{check} = ascend-run %s --entry %{entry} --compare | grep -x match && sed '%{fault}' %s > %t.mlir \
// DEFINE:   && not ascend-run %t.mlir --entry %{entry} --reference %s | grep -x MISMATCH

!t = tensor<64x256xf32>
!h = tensor<64x256xf16>

// Neither a large mask nor a cast elsewhere widens the tolerance.
// REDEFINE: %{entry} = masked
// REDEFINE: %{fault} = s/<0.125>/<0.12501>/
// RUN: %{check}
func.func @masked(%x: !t, %hides: tensor<64x256xi1>) -> (!t, !h) {
  %scale = arith.constant dense<0.125> : !t
  %mask = arith.constant dense<-1.0e9> : !t
  %scaled = arith.mulf %x, %scale : !t
  %y = arith.select %hides, %mask, %scaled : tensor<64x256xi1>, !t
  %narrow = arith.truncf %x : !t to !h
  return %y, %narrow : !t, !h
}

// REDEFINE: %{entry} = argmax
// REDEFINE: %{fault} = s/dense<0> :/dense<1> :/
// RUN: %{check}
func.func @argmax(%x: !h) -> tensor<64xi32> {
  %first = arith.constant dense<0> : tensor<64xi32>
  %index = tosa.argmax %x {axis = 1 : i32} : (!h) -> tensor<64xi32>
  %y = arith.addi %index, %first : tensor<64xi32>
  return %y : tensor<64xi32>
}

// Every element stays within its own tolerance.
// RUN: sed 's/truncf %%s/truncf %%up/' %s > %t.mlir
// RUN: not ascend-run %t.mlir --entry bias --reference %s | FileCheck %s --check-prefix=BIAS
// BIAS-NOT: elements differ
// BIAS: the errors lean one way
func.func @bias(%x: !t, %y: !t) -> !h {
  %more = arith.constant dense<1.0002> : !t
  %s = arith.mulf %x, %y : !t
  %up = arith.mulf %s, %more : !t
  %r = arith.truncf %s : !t to !h
  return %r : !h
}

// REDEFINE: %{entry} = clamp
// REDEFINE: %{fault} = s/<200.0>/<201.0>/
// RUN: %{check}
func.func @clamp(%x: !h) -> !h {
  %top = arith.constant dense<200.0> : !h
  %y = arith.minimumf %x, %top : !h
  return %y : !h
}

// REDEFINE: %{entry} = equal
// REDEFINE: %{fault} = s/cmpf oge/cmpf ogt/
// RUN: %{check}
func.func @equal(%x: !t, %y: !t) -> !t {
  %edge = arith.constant dense<0.3> : !t
  %above = arith.cmpf oge, %x, %edge : !t
  %r = arith.select %above, %x, %y : tensor<64x256xi1>, !t
  return %r : !t
}

// REDEFINE: %{entry} = loop
// REDEFINE: %{fault} = s/math.tanh/math.erf/
// RUN: %{check}
func.func @loop(%x: !h, %trips: index) -> !h {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %x) -> !h {
    %b = math.tanh %a : !h
    scf.yield %b : !h
  }
  return %y : !h
}

// RUN: not ascend-run %s --entry idle_loop --compare 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE-DAG: no made-up data makes this loop run
// IDLE-DAG: UNDECIDED
func.func @idle_loop(%x: !h, %end: index) -> !h {
  %start = arith.constant 5000 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %start to %end step %c1 iter_args(%a = %x) -> !h {
    %b = math.absf %a : !h
    scf.yield %b : !h
  }
  return %y : !h
}

// Adding these one by one in f32 would be several percent off.
// REDEFINE: %{entry} = long_sum
// REDEFINE: %{fault} = s/<0.7>/<0.71>/
// RUN: %{check}
func.func @long_sum(%x: tensor<4194304xf32>) -> tensor<f32> {
  %shift = arith.constant dense<0.7> : tensor<4194304xf32>
  %terms = arith.addf %x, %shift : tensor<4194304xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.reduce { arith.addf } ins(%terms : tensor<4194304xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// REDEFINE: %{entry} = graph
// REDEFINE: %{fault} = s/matmul %%a, %%b/matmul %%b, %%a/
// RUN: %{check}
func.func @graph(%a: tensor<48x48xf16>, %b: tensor<48x48xf16>) -> tensor<48x48xf16> {
  %y = ascend.matmul %a, %b : tensor<48x48xf16>, tensor<48x48xf16> -> tensor<48x48xf16>
  return %y : tensor<48x48xf16>
}

// The further data reaches both ends of these functions' ranges.
// RUN: ascend-run %s --entry edges --compare
func.func @edges(%x: !t, %y: !t) -> (!t, !t, !t, !t, !t, !t) {
  %size = math.absf %x : !t
  %0 = math.expm1 %x : !t
  %1 = math.log1p %size : !t
  %2 = math.sinh %x : !t
  %3 = math.asinh %x : !t
  %4 = math.atan2 %x, %y : !t
  %5 = math.copysign %x, %y : !t
  return %0, %1, %2, %3, %4, %5 : !t, !t, !t, !t, !t, !t
}
