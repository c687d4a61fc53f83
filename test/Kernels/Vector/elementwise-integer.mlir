// The ops of arith and math in each integer type.

// DEFINE: %{type} = i64
// DEFINE: %{check} = sed s/i64/%{type}/g %s > %t.mlir && \
// DEFINE:   ascend-run %t.mlir --compare --soc 910B1 && ascend-run %t.mlir --compare --soc 950PR
// RUN: %{check}
// REDEFINE: %{type} = i32
// RUN: %{check}
// REDEFINE: %{type} = i16
// RUN: %{check}
// REDEFINE: %{type} = i8
// RUN: %{check}

!t = tensor<185xi64>
!mask = tensor<185xi1>

func.func @main(%in0: !t, %in1: !t)
    -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask) {
  %c7 = arith.constant dense<7> : !t
  %c2 = arith.constant dense<2> : !t
  %0 = arith.subi %in0, %in1 : !t
  %1 = arith.addi %0, %in1 : !t
  %2 = arith.subi %0, %in1 : !t
  %3 = arith.muli %0, %in1 : !t
  %4 = arith.andi %0, %in1 : !t
  %5 = arith.ori %0, %in1 : !t
  %6 = arith.xori %0, %in1 : !t
  %7 = arith.maxsi %0, %in1 : !t
  %8 = arith.minsi %0, %in1 : !t
  %9 = arith.maxui %0, %in1 : !t
  %10 = arith.minui %0, %in1 : !t
  %11 = arith.andi %in1, %c7 : !t
  %12 = arith.ori %11, %c2 : !t
  %13 = arith.divsi %0, %12 : !t
  %14 = arith.remsi %0, %12 : !t
  %15 = arith.ceildivsi %0, %12 : !t
  %16 = arith.floordivsi %0, %12 : !t
  %17 = arith.shli %0, %12 : !t
  %18 = arith.shrsi %0, %12 : !t
  %19 = arith.shrui %0, %12 : !t
  %20 = math.absi %0 : !t
  %21 = math.ctlz %0 : !t
  %22 = arith.cmpi eq, %0, %in1 : !t
  %23 = arith.cmpi ne, %0, %in1 : !t
  %24 = arith.cmpi slt, %0, %in1 : !t
  %25 = arith.cmpi sle, %0, %in1 : !t
  %26 = arith.cmpi sgt, %0, %in1 : !t
  %27 = arith.cmpi sge, %0, %in1 : !t
  %28 = arith.cmpi ult, %0, %in1 : !t
  %29 = arith.cmpi ule, %0, %in1 : !t
  %30 = arith.cmpi ugt, %0, %in1 : !t
  %31 = arith.cmpi uge, %0, %in1 : !t

  return %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %13, %14, %15, %16, %17, %18, %19, %20, %21,
    %22, %23, %24, %25, %26, %27, %28, %29, %30, %31
    : !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !mask, !mask,
    !mask, !mask, !mask, !mask, !mask, !mask, !mask, !mask
}
