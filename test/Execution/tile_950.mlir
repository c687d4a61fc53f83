// What only the 950 has: vector registers, and paths between the Cube core and UB.

// RUN: split-file %s %t
// RUN: ascend-opt %t/kernels.mlir --ascend-insert-sync=soc=950PR -o %t/synced.mlir
// RUN: ascend-run %t/synced.mlir --reference %t/reference.mlir --soc 950PR --entry registers
// RUN: ascend-run %t/synced.mlir --reference %t/reference.mlir --soc 950PR --entry there_and_back
// RUN: not ascend-run %t/synced.mlir --soc 910B1 --entry there_and_back 2>&1 | FileCheck %s

// CHECK-DAG: error: 910B1 has no path from UB to L1
// CHECK-DAG: error: 910B1 has no path from L0C to UB

//--- kernels.mlir
!ub = memref<200xf32, #ascend.mem<ub>>
!register = memref<200xf32, #ascend.mem<reg>>

// 1 / (exp(x) + 1)
func.func @registers(%x: memref<200xf32>, %y: memref<200xf32>) {
  %one = arith.constant 1.0 : f32
  ascend.launch "registers" {
    ascend.vector %core in 1 {
      %in = ascend.alloc : !ub
      %out = ascend.alloc : !ub
      ascend.copy %x to %in : memref<200xf32> to !ub
      ascend.vfunc {
        %t = ascend.alloc : !register
        ascend.vexp %in into %t : !ub, !register
        ascend.vadd %t, %one into %t : !register, f32, !register
        ascend.vrec %t into %out : !register, !ub
      }
      ascend.copy %out to %y : !ub to memref<200xf32>
    }
  }
  return
}

!x = memref<32x32xf16>
!y = memref<32x32xf32>
!x_half = memref<16x32xf16, strided<[32, 1], offset: ?>>
!y_half = memref<16x32xf32, strided<[32, 1], offset: ?>>
!in = memref<16x32xf16, #ascend.mem<ub>>
!out = memref<16x32xf32, #ascend.mem<ub>>
!l1 = memref<32x32xf16, #ascend.mem<l1>>
!l1_half = memref<16x32xf16, strided<[32, 1], offset: ?>, #ascend.mem<l1>>
!a = memref<32x32xf16, #ascend.mem<l0a>>
!b = memref<32x32xf16, #ascend.mem<l0b>>
!sum = memref<32x32xf32, #ascend.mem<l0c>>
!sum_half = memref<16x32xf32, strided<[32, 1], offset: ?>, #ascend.mem<l0c>>

// 2 |x| |x|. Each Vector core hands half of the rows to the Cube core, and gets half back.
func.func @there_and_back(%x: !x, %y: !y) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %true = arith.constant true
  ascend.launch "there_and_back" {
    %l1 = ascend.alloc : !l1
    %out = ascend.alloc : !out
    ascend.cube %core in 1 {
      %a = ascend.alloc : !a
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum
      ascend.cross_core_wait group [%c0]
      ascend.copy %l1 to %a : !l1 to !a
      ascend.copy %l1 to %b : !l1 to !b
      ascend.mmad %a, %b into %sum init(%true) : !a, !b into !sum
      %top = memref.subview %sum[%c0, 0] [16, 32] [1, 1] : !sum to !sum_half
      %bottom = memref.subview %sum[%c16, 0] [16, 32] [1, 1] : !sum to !sum_half
      ascend.fixpipe %top to %out vector_core(%c0) : !sum_half to !out
      ascend.fixpipe %bottom to %out vector_core(%c1) : !sum_half to !out
      ascend.cross_core_set group [%c1] after fixpipe
    }
    ascend.vector %core in 2 {
      %row = arith.muli %core, %c16 : index
      %x_half = memref.subview %x[%row, 0] [16, 32] [1, 1] : !x to !x_half
      %y_half = memref.subview %y[%row, 0] [16, 32] [1, 1] : !y to !y_half
      %l1_half = memref.subview %l1[%row, 0] [16, 32] [1, 1] : !l1 to !l1_half
      %in = ascend.alloc : !in
      ascend.copy %x_half to %in : !x_half to !in
      ascend.vabs %in into %in : !in
      ascend.copy %in to %l1_half : !in to !l1_half
      ascend.cross_core_set group [%c0] after mte3
      ascend.cross_core_wait group [%c1]
      ascend.vadd %out, %out into %out : !out
      ascend.copy %out to %y_half : !out to !y_half
    }
  }
  return
}

//--- reference.mlir
!vector = tensor<200xf32>

func.func @registers(%x: !vector) -> !vector {
  %ones = arith.constant dense<1.0> : !vector
  %exp = linalg.exp ins(%x : !vector) outs(%x : !vector) -> !vector
  %sum = linalg.add ins(%exp, %ones : !vector, !vector) outs(%x : !vector) -> !vector
  %y = linalg.div ins(%ones, %sum : !vector, !vector) outs(%x : !vector) -> !vector
  return %y : !vector
}

!x = tensor<32x32xf16>
!y = tensor<32x32xf32>

func.func @there_and_back(%x: !x) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %abs = linalg.abs ins(%x : !x) outs(%x : !x) -> !x
  %product = linalg.matmul ins(%abs, %abs : !x, !x) outs(%zeros : !y) -> !y
  %y = linalg.add ins(%product, %product : !y, !y) outs(%zeros : !y) -> !y
  return %y : !y
}
