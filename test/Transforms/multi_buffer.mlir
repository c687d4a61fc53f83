// RUN: ascend-opt %s --ascend-multi-buffer | FileCheck %s
// RUN: ascend-opt %s --ascend-multi-buffer=depth=3 | FileCheck %s --check-prefix=THREE
// RUN: ascend-opt %s --ascend-multi-buffer --ascend-insert-sync --ascend-verify-schedule -o /dev/null
// RUN: ascend-opt %s --ascend-multi-buffer=depth=3 --ascend-insert-sync --ascend-verify-schedule -o /dev/null
// RUN: not ascend-opt %s --ascend-multi-buffer=depth=9 2>&1 | FileCheck %s --check-prefix=NINE

// NINE: error: depth is 9, but must be from 1 to 8

!gm = memref<64xf32>
!ub = memref<64xf32, #ascend.mem<ub>>

// CHECK-LABEL: func @only_what_joins_two_pipes
// CHECK:       %[[ALL:.*]] = ascend.alloc : memref<2x64xf32
// CHECK:       scf.for
// CHECK-DAG:     %[[ONE:.*]] = ascend.slot %[[ALL]]
// CHECK-DAG:     %[[SCRATCH:.*]] = ascend.alloc : memref<64xf32
// CHECK:         ascend.vexp %[[ONE]] into %[[SCRATCH]]
// THREE-LABEL: func @only_what_joins_two_pipes
// THREE:       ascend.alloc : memref<3x64xf32
func.func @only_what_joins_two_pipes(%x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "only_what_joins_two_pipes" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c5 step %c1 {
        %in = ascend.alloc : !ub
        %scratch = ascend.alloc : !ub
        ascend.copy %x to %in : !gm to !ub
        ascend.vexp %in into %scratch : !ub
      }
    }
  }
  return
}

// CHECK-LABEL: func @declared_outside_the_loop
// CHECK-DAG:   %[[SUM:.*]] = ascend.alloc : memref<64xf32
// CHECK-DAG:   %[[ALL:.*]] = ascend.alloc : memref<2x64xf32
// CHECK:       scf.for
// CHECK:         %[[ONE:.*]] = ascend.slot %[[ALL]]
// CHECK:         ascend.vadd %[[SUM]], %[[ONE]] into %[[SUM]]
func.func @declared_outside_the_loop(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "declared_outside_the_loop" {
    ascend.vector %core in 1 {
      %sum = ascend.alloc : !ub
      %in = ascend.alloc : !ub
      ascend.vdup %zero into %sum : f32, !ub
      scf.for %i = %c0 to %c5 step %c1 {
        ascend.copy %x to %in : !gm to !ub
        ascend.vadd %sum, %in into %sum : !ub
      }
      ascend.copy %sum to %y : !ub to !gm
    }
  }
  return
}

// CHECK-LABEL: func @carried_to_the_next_iteration
// CHECK-NOT:   ascend.slot
// CHECK:       return
func.func @carried_to_the_next_iteration(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "carried_to_the_next_iteration" {
    ascend.vector %core in 1 {
      %previous = ascend.alloc : !ub
      scf.for %i = %c0 to %c5 step %c1 {
        ascend.copy %previous to %y : !ub to !gm
        ascend.copy %x to %previous : !gm to !ub
      }
    }
  }
  return
}

// CHECK-LABEL: func @one_iteration
// CHECK-NOT:   ascend.slot
// CHECK:       return
func.func @one_iteration(%x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.launch "one_iteration" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c1 step %c1 {
        %in = ascend.alloc : !ub
        ascend.copy %x to %in : !gm to !ub
        ascend.vexp %in into %in : !ub
      }
    }
  }
  return
}

// CHECK-LABEL: func @author_chooses
// CHECK-DAG:   ascend.alloc : memref<4x64xf32
// CHECK-DAG:   ascend.alloc : memref<64xf32
// CHECK:       return
func.func @author_chooses(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "author_chooses" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c5 step %c1 {
        %in = ascend.alloc buffers 4 : !ub
        %out = ascend.alloc buffers 1 : !ub
        ascend.copy %x to %in : !gm to !ub
        ascend.vexp %in into %out : !ub
        ascend.copy %out to %y : !ub to !gm
      }
    }
  }
  return
}

// Two copies of 80,000 bytes fit in UB, and three do not.
// THREE-LABEL: func @as_many_as_fit
// THREE:       ascend.alloc : memref<2x20000xf32
func.func @as_many_as_fit(%x: memref<20000xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "as_many_as_fit" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c5 step %c1 {
        %in = ascend.alloc : memref<20000xf32, #ascend.mem<ub>>
        ascend.copy %x to %in : memref<20000xf32> to memref<20000xf32, #ascend.mem<ub>>
        ascend.vexp %in into %in : memref<20000xf32, #ascend.mem<ub>>
      }
    }
  }
  return
}

// Each copy has to start at a multiple of 32 bytes.
// CHECK-LABEL: func @padded_slots
// CHECK:       ascend.alloc : memref<2x16xf32
func.func @padded_slots(%x: memref<13xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "padded_slots" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c5 step %c1 {
        %in = ascend.alloc : memref<13xf32, #ascend.mem<ub>>
        ascend.copy %x to %in : memref<13xf32> to memref<13xf32, #ascend.mem<ub>>
        ascend.vexp %in into %in : memref<13xf32, #ascend.mem<ub>>
      }
    }
  }
  return
}
