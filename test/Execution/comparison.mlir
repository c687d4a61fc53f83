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

// Random data has no row that is all negative.
// REDEFINE: %{entry} = row_maximum
// REDEFINE: %{fault} = s/<0xFF800000>/<0.0>/
// RUN: %{check}
func.func @row_maximum(%x: !t) -> tensor<64xf32> {
  %least = arith.constant dense<0xFF800000> : tensor<64xf32>
  %y = linalg.reduce { arith.maximumf } ins(%x : !t) outs(%least : tensor<64xf32>) dimensions = [1]
  return %y : tensor<64xf32>
}

// REDEFINE: %{entry} = any
// REDEFINE: %{fault} = s/<false>/<true>/
// RUN: %{check}
func.func @any(%x: tensor<8x64xi1>) -> tensor<8xi1> {
  %none = arith.constant dense<false> : tensor<8xi1>
  %y = linalg.reduce { arith.ori } ins(%x : tensor<8x64xi1>) outs(%none : tensor<8xi1>) dimensions = [1]
  return %y : tensor<8xi1>
}

// REDEFINE: %{entry} = ties
// REDEFINE: %{fault} = s/cmpf ole/cmpf olt/
// RUN: %{check}
func.func @ties(%x: tensor<64xf32>, %y: tensor<64xf32>) -> tensor<64xi1> {
  %r = arith.cmpf ole, %x, %y : tensor<64xf32>
  return %r : tensor<64xi1>
}

// REDEFINE: %{entry} = epsilon
// REDEFINE: %{fault} = s/<1.0e-12>/<0.0>/
// RUN: %{check}
func.func @epsilon(%x: !t) -> tensor<64xf32> {
  %start = arith.constant dense<1.0e-12> : tensor<64xf32>
  %squares = arith.mulf %x, %x : !t
  %sums = linalg.reduce { arith.addf } ins(%squares : !t) outs(%start : tensor<64xf32>) dimensions = [1]
  %y = math.rsqrt %sums : tensor<64xf32>
  return %y : tensor<64xf32>
}

// The host takes a root in f16 on the way to its branch.
// REDEFINE: %{entry} = far_branch
// REDEFINE: %{fault} = s/math.ceil/math.floor/
// RUN: %{check}
func.func @far_branch(%x: !h, %count: i32, %size: f16) -> !h {
  %limit = arith.constant 4096 : i32
  %zero = arith.constant 0.0 : f16
  %many = arith.cmpi sgt, %count, %limit : i32
  %root = math.sqrt %size : f16
  %real = arith.cmpf oge, %root, %zero : f16
  %both = arith.andi %many, %real : i1
  %y = scf.if %both -> !h {
    %up = math.ceil %x : !h
    scf.yield %up : !h
  } else {
    scf.yield %x : !h
  }
  return %y : !h
}

// REDEFINE: %{entry} = stores
// REDEFINE: %{fault} = s/addf %%old/subf %%old/
// RUN: %{check}
ml_program.global private mutable @state(dense<0.5> : !t) : !t
func.func @stores(%x: !t) {
  %old = ml_program.global_load @state : !t
  %new = arith.addf %old, %x : !t
  ml_program.global_store @state = %new : !t
  return
}

// The reference keeps the digits of results near zero.
// RUN: ascend-run %s --entry near_zero --compare
func.func @near_zero(%x: !t) -> (!t, !t) {
  %power = math.exp %x : !t
  %0 = math.log1p %power : !t
  %1 = math.expm1 %power : !t
  return %0, %1 : !t, !t
}

// RUN: ascend-run %s --entry complex_pad --compare
func.func @complex_pad(%z: tensor<4xcomplex<f32>>) -> tensor<6xcomplex<f32>> {
  %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %y = tensor.pad %z low[1] high[1] {
  ^bb0(%at: index):
    tensor.yield %i : complex<f32>
  } : tensor<4xcomplex<f32>> to tensor<6xcomplex<f32>>
  return %y : tensor<6xcomplex<f32>>
}

// RUN: ascend-run %s --entry tosa_branch --compare
func.func @tosa_branch(%x: !t, %flag: tensor<i1>) -> !t {
  %y = "tosa.cond_if"(%flag, %x) ({
  ^bb0(%a: !t):
    %b = tosa.exp %a : (!t) -> !t
    tosa.yield %b : !t
  }, {
  ^bb0(%a: !t):
    tosa.yield %a : !t
  }) : (tensor<i1>, !t) -> !t
  return %y : !t
}
