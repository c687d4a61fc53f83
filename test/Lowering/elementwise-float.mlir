// The ops of arith and math in each float type.

// DEFINE: %{type} = f32
// DEFINE: %{check} = sed s/f32/%{type}/g %s > %t.mlir && \
// DEFINE:   ascend-run %t.mlir --compare --soc 910B1 && ascend-run %t.mlir --compare --soc 950PR
// RUN: %{check}
// REDEFINE: %{type} = f16
// RUN: %{check}
// REDEFINE: %{type} = bf16
// RUN: %{check}
// REDEFINE: %{type} = f64
// RUN: %{check}

!t = tensor<185xf32>
!mask = tensor<185xi1>

func.func @main(%in0: !t, %in1: !t, %in2: !t,
    %in3: !t)
    -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
    !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !mask, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask,
    !mask, !mask, !mask, !mask, !t) {
  %c8_0 = arith.constant dense<8.0> : !t
  %c1_25 = arith.constant dense<1.25> : !t
  %c0_75 = arith.constant dense<0.75> : !t
  %c1_5 = arith.constant dense<1.5> : !t
  %c3_0 = arith.constant dense<3.0> : !t
  %c5_0 = arith.constant dense<5.0> : !t
  %c3_185xi32 = arith.constant dense<3> : tensor<185xi32>
  %0 = arith.mulf %in0, %c8_0 : !t
  %1 = math.absf %0 : !t
  %2 = math.ceil %0 : !t
  %3 = math.floor %0 : !t
  %4 = math.round %0 : !t
  %5 = math.roundeven %0 : !t
  %6 = math.trunc %0 : !t
  %7 = math.exp %0 : !t
  %8 = math.exp2 %0 : !t
  %9 = math.expm1 %0 : !t
  %10 = math.erf %0 : !t
  %11 = math.erfc %0 : !t
  %12 = math.sin %0 : !t
  %13 = math.cos %0 : !t
  %14 = math.tanh %0 : !t
  %15 = math.sinh %0 : !t
  %16 = math.cosh %0 : !t
  %17 = math.absf %in1 : !t
  %18 = arith.addf %17, %c1_25 : !t
  %19 = math.sqrt %18 : !t
  %20 = math.rsqrt %18 : !t
  %21 = math.log %18 : !t
  %22 = math.log2 %18 : !t
  %23 = math.log10 %18 : !t
  %24 = math.log1p %18 : !t
  %25 = arith.subf %in1, %c0_75 : !t
  %26 = arith.addf %18, %18 : !t
  %27 = arith.divf %25, %26 : !t
  %28 = math.tan %27 : !t
  %29 = arith.addf %in0, %in2 : !t
  %30 = arith.subf %in0, %in2 : !t
  %31 = arith.mulf %in0, %in2 : !t
  %32 = arith.maximumf %in0, %in2 : !t
  %33 = arith.minimumf %in0, %in2 : !t
  %34 = arith.maxnumf %in0, %in2 : !t
  %35 = arith.minnumf %in0, %in2 : !t
  %36 = math.copysign %in0, %in2 : !t
  %37 = arith.negf %in0 : !t
  %38 = arith.remf %0, %c1_5 : !t
  %39 = math.powf %18, %in2 : !t
  %40 = arith.negf %18 : !t
  %41 = math.powf %40, %c3_0 : !t
  %42 = arith.negf %18 : !t
  %43 = math.powf %42, %c5_0 : !t
  %44 = arith.negf %18 : !t
  %45 = math.floor %in2 : !t
  %46 = math.powf %44, %45 : !t
  %47 = math.fma %in0, %in2, %18 : !t
  %48 = math.fpowi %in0, %c3_185xi32 : !t, tensor<185xi32>
  %49 = arith.cmpf oeq, %in0, %in2 : !t
  %50 = arith.cmpf one, %in0, %in2 : !t
  %51 = arith.cmpf olt, %in0, %in2 : !t
  %52 = arith.cmpf ole, %in0, %in2 : !t
  %53 = arith.cmpf ogt, %in0, %in2 : !t
  %54 = arith.cmpf oge, %in0, %in2 : !t
  %55 = arith.cmpf ueq, %in0, %in2 : !t
  %56 = arith.cmpf une, %in0, %in2 : !t
  %57 = arith.cmpf ult, %in0, %in2 : !t
  %58 = arith.cmpf uge, %in0, %in2 : !t
  %59 = arith.cmpf ord, %in0, %in2 : !t
  %60 = arith.cmpf uno, %in0, %in2 : !t
  %61 = arith.subf %in1, %in3 : !t
  %62 = math.sqrt %61 : !t
  %63 = arith.cmpf one, %62, %in2 : !t
  %64 = arith.cmpf ueq, %62, %in2 : !t
  %65 = arith.cmpf une, %62, %in2 : !t
  %66 = arith.cmpf ult, %62, %in2 : !t
  %67 = arith.cmpf oge, %62, %in2 : !t
  %68 = arith.cmpf uno, %62, %in2 : !t
  %69 = math.isnan %62 : !t
  %70 = math.isfinite %62 : !t
  %71 = arith.cmpf olt, %in0, %in2 : !t
  %72 = arith.select %71, %in0, %18 : !mask, !t

  return %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %19, %20, %21,
    %22, %23, %24, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %41, %43, %46,
    %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %63, %64, %65, %66,
    %67, %68, %69, %70, %72
    : !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
    !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !mask, !mask, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask,
    !mask, !mask, !mask, !t
}
