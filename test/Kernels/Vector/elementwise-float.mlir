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
    !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
    !t, !t, !t, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !t) {
  %c8_0 = arith.constant dense<8.0> : !t
  %c1_25 = arith.constant dense<1.25> : !t
  %c0_75 = arith.constant dense<0.75> : !t
  %c1_5 = arith.constant dense<1.5> : !t
  %c3_0 = arith.constant dense<3.0> : !t
  %c5_0 = arith.constant dense<5.0> : !t
  %c3_185xi32 = arith.constant dense<3> : tensor<185xi32>
  %cm0_25 = arith.constant dense<-0.25> : !t
  %c0_5 = arith.constant dense<0.5> : !t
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
  %17 = math.atan %0 : !t
  %18 = math.asinh %0 : !t
  %19 = math.cbrt %0 : !t
  %20 = math.absf %in1 : !t
  %21 = arith.addf %20, %c1_25 : !t
  %22 = math.sqrt %21 : !t
  %23 = math.rsqrt %21 : !t
  %24 = math.log %21 : !t
  %25 = math.log2 %21 : !t
  %26 = math.log10 %21 : !t
  %27 = math.log1p %21 : !t
  %28 = math.acosh %21 : !t
  %29 = arith.subf %in1, %c0_75 : !t
  %30 = arith.addf %21, %21 : !t
  %31 = arith.divf %29, %30 : !t
  %32 = math.asin %31 : !t
  %33 = math.acos %31 : !t
  %34 = math.atanh %31 : !t
  %35 = math.tan %31 : !t
  %36 = arith.addf %in0, %in2 : !t
  %37 = arith.subf %in0, %in2 : !t
  %38 = arith.mulf %in0, %in2 : !t
  %39 = arith.maximumf %in0, %in2 : !t
  %40 = arith.minimumf %in0, %in2 : !t
  %41 = arith.maxnumf %in0, %in2 : !t
  %42 = arith.minnumf %in0, %in2 : !t
  %43 = math.copysign %in0, %in2 : !t
  %44 = math.atan2 %in0, %in2 : !t
  %45 = arith.negf %in0 : !t
  %46 = arith.remf %0, %c1_5 : !t
  %47 = math.powf %21, %in2 : !t
  %48 = arith.negf %21 : !t
  %49 = math.powf %48, %c3_0 : !t
  %50 = arith.negf %21 : !t
  %51 = math.powf %50, %c5_0 : !t
  %52 = arith.negf %21 : !t
  %53 = math.floor %in2 : !t
  %54 = math.powf %52, %53 : !t
  %55 = math.fma %in0, %in2, %21 : !t
  %56 = math.fpowi %in0, %c3_185xi32 : !t, tensor<185xi32>
  %57 = math.clampf %in0 to [%cm0_25, %c0_5] : !t
  %58 = arith.cmpf oeq, %in0, %in2 : !t
  %59 = arith.cmpf one, %in0, %in2 : !t
  %60 = arith.cmpf olt, %in0, %in2 : !t
  %61 = arith.cmpf ole, %in0, %in2 : !t
  %62 = arith.cmpf ogt, %in0, %in2 : !t
  %63 = arith.cmpf oge, %in0, %in2 : !t
  %64 = arith.cmpf ueq, %in0, %in2 : !t
  %65 = arith.cmpf une, %in0, %in2 : !t
  %66 = arith.cmpf ult, %in0, %in2 : !t
  %67 = arith.cmpf uge, %in0, %in2 : !t
  %68 = arith.cmpf ord, %in0, %in2 : !t
  %69 = arith.cmpf uno, %in0, %in2 : !t
  %70 = arith.subf %in1, %in3 : !t
  %71 = math.sqrt %70 : !t
  %72 = arith.cmpf one, %71, %in2 : !t
  %73 = arith.cmpf ueq, %71, %in2 : !t
  %74 = arith.cmpf une, %71, %in2 : !t
  %75 = arith.cmpf ult, %71, %in2 : !t
  %76 = arith.cmpf oge, %71, %in2 : !t
  %77 = arith.cmpf uno, %71, %in2 : !t
  %78 = math.isnan %71 : !t
  %79 = math.isinf %71 : !t
  %80 = math.isfinite %71 : !t
  %81 = arith.cmpf olt, %in0, %in2 : !t
  %82 = arith.select %81, %in0, %21 : !mask, !t

  return %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19,
    %22, %23, %24, %25, %26, %27, %28, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42,
    %43, %44, %45, %46, %47, %49, %51, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64,
    %65, %66, %67, %68, %69, %72, %73, %74, %75, %76, %77, %78, %79, %80, %82
    : !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
    !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
    !t, !t, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask, !t
}
