// Blocks that happen to share a core share neither an order nor their buffers.
// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule=soc=910B1 -o /dev/null
// RUN: not ascend-run %s --entry inherits 2>&1 | FileCheck %s
// CHECK: error: this reads bytes of UB that were never written, and they reach 3,072 of the 6,144 elements

!row = memref<64xf32, #ascend.mem<ub>>
!gm_row = memref<64xf32, strided<[1], offset: ?>>

func.func @same_row(%y: memref<48x64xf32>) {
  %c48 = arith.constant 48 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "same_row" {
    ascend.vector %block in 96 {
      %row = ascend.alloc : !row
      %i = arith.remui %block, %c48 : index
      %to = memref.subview %y[%i, 0] [1, 64] [1, 1] : memref<48x64xf32> to !gm_row
      ascend.vdup %zero into %row : f32, !row
      ascend.barrier all
      // expected-error @below {{blocks beyond the cores run in any order}}
      // expected-note @below {{the earlier write}}
      ascend.copy %row to %to : !row to !gm_row
    }
  }
  return
}

func.func @inherits(%y: memref<96x64xf32>) {
  %c48 = arith.constant 48 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "inherits" {
    ascend.vector %block in 96 {
      %row = ascend.alloc : !row
      %is_first = arith.cmpi ult, %block, %c48 : index
      scf.if %is_first {
        ascend.vdup %zero into %row : f32, !row
      }
      ascend.barrier all
      %to = memref.subview %y[%block, 0] [1, 64] [1, 1] : memref<96x64xf32> to !gm_row
      ascend.copy %row to %to : !row to !gm_row
    }
  }
  return
}
