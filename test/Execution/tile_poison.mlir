// Memory that was never written is an error once it reaches a result, and not before.

// RUN: not ascend-run %s --entry half_filled 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: not ascend-run %s --entry result_left_out 2>&1 | FileCheck %s --check-prefix=LEFT
// RUN: not ascend-run %s --entry sum_never_started 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: not ascend-run %s --entry another_cores_buffer 2>&1 | FileCheck %s --check-prefix=CORE
// RUN: ascend-run %s --entry computed_but_dropped | FileCheck %s --check-prefix=DROPPED

!ub = memref<16xf32, #ascend.mem<ub>>
!half = memref<8xf32, strided<[1]>, #ascend.mem<ub>>
!gm_half = memref<8xf32, strided<[1], offset: ?>>

func.func @half_filled(%y: memref<16xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  ascend.launch "half_filled" {
    ascend.vector %core in 1 {
      %all = ascend.alloc : !ub
      %low = memref.subview %all[0] [8] [1] : !ub to !half
      ascend.vdup %one into %low : f32, !half
      ascend.barrier all
      // HALF: :[[@LINE+1]]:{{.*}} error: this reads bytes of UB that were never written, and they reach 8 of the 16 elements of {{.*}}, first [8]
      ascend.vmul %all, %zero into %all : !ub, f32, !ub
      ascend.barrier all
      ascend.copy %all to %y : !ub to memref<16xf32>
    }
  }
  return
}

// DROPPED: output 0: tensor<8xf32> [2, 2, 2, 2, 2, 2, ...]
func.func @computed_but_dropped(%y: memref<8xf32>) {
  %one = arith.constant 1.0 : f32
  ascend.launch "computed_but_dropped" {
    ascend.vector %core in 1 {
      %all = ascend.alloc : !ub
      %low = memref.subview %all[0] [8] [1] : !ub to !half
      ascend.vdup %one into %low : f32, !half
      ascend.barrier all
      ascend.vadd %all, %all into %all : !ub
      ascend.barrier all
      ascend.copy %low to %y : !half to memref<8xf32>
    }
  }
  return
}

// LEFT: error: nothing writes 8 of the 24 elements of {{.*}}, first [16]
func.func @result_left_out(%y: memref<24xf32>) {
  %c8 = arith.constant 8 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "result_left_out" {
    ascend.vector %core in 2 {
      %ones = ascend.alloc : memref<8xf32, #ascend.mem<ub>>
      %start = arith.muli %core, %c8 : index
      %part = memref.subview %y[%start] [8] [1] : memref<24xf32> to !gm_half
      ascend.vdup %one into %ones : f32, memref<8xf32, #ascend.mem<ub>>
      ascend.barrier all
      ascend.copy %ones to %part : memref<8xf32, #ascend.mem<ub>> to !gm_half
    }
  }
  return
}

// CORE: error: this reads bytes of UB that were never written
func.func @another_cores_buffer(%y: memref<16xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "another_cores_buffer" {
    ascend.vector %core in 2 {
      %all = ascend.alloc : !ub
      %is_first = arith.cmpi eq, %core, %c0 : index
      scf.if %is_first {
        ascend.vdup %one into %all : f32, !ub
      } else {
        ascend.copy %all to %y : !ub to memref<16xf32>
      }
    }
  }
  return
}

!x = memref<16x16xf16>
!l1 = memref<16x16xf16, #ascend.mem<l1>>
!a = memref<16x16xf16, #ascend.mem<l0a>>
!b = memref<16x16xf16, #ascend.mem<l0b>>
!sum = memref<16x16xf32, #ascend.mem<l0c>>

func.func @sum_never_started(%x: !x, %y: !x) {
  %false = arith.constant false
  ascend.launch "sum_never_started" {
    ascend.cube %core in 1 {
      %l1 = ascend.alloc : !l1
      %a = ascend.alloc : !a
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum
      ascend.copy %x to %l1 nd2nz : !x to !l1
      ascend.barrier all
      ascend.copy %l1 to %a : !l1 to !a
      ascend.copy %l1 to %b : !l1 to !b
      ascend.barrier all
      // SUM: :[[@LINE+1]]:{{.*}} error: this reads bytes of L0C that were never written, and they reach 256 of the 256
      ascend.mmad %a, %b into %sum init(%false) : !a, !b into !sum
      ascend.barrier all
      ascend.fixpipe %sum to %y : !sum to !x
    }
  }
  return
}
