// A buffer that a host loop carries may be any other. From the second trip on, %from is %y.

// RUN: ascend-opt %s --ascend-plan-memory --ascend-insert-sync --ascend-verify-schedule | FileCheck %s

// CHECK: ascend.set_flag mte3 -> mte2

!gm = memref<1024xf32>
!ub = memref<1024xf32, #ascend.mem<ub>>

func.func @f(%x: !gm, %y: !gm, %z: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %last = scf.for %trip = %c0 to %c4 step %c1 iter_args(%from = %x) -> !gm {
    ascend.launch "k" {
      ascend.vector %core in 1 {
        %t = ascend.alloc : !ub
        %u = ascend.alloc : !ub
        ascend.copy %x to %t : !gm to !ub
        ascend.copy %t to %y : !ub to !gm
        ascend.copy %from to %u : !gm to !ub
        ascend.copy %u to %z : !ub to !gm
      }
    }
    scf.yield %y : !gm
  }
  return
}
