// RUN: ascend-opt %s --ascend-insert-sync --ascend-verify-schedule -o %t
// RUN: FileCheck %s < %t --implicit-check-not=_flag --implicit-check-not=ascend.barrier
// RUN: ascend-opt %t --ascend-insert-sync | ascend-opt --cse -o %t.twice
// RUN: ascend-opt %t --cse | diff - %t.twice

// Every flag and barrier in the output is listed, and a second run adds none.

!gm = memref<64xf32>
!ub = memref<64xf32, #ascend.mem<ub>>

// One flag covers both loads.
// CHECK-LABEL: func @straight_line
// CHECK-COUNT-2: ascend.copy
// CHECK-NEXT:  set_flag mte2 -> vec
// CHECK-NEXT:  wait_flag mte2 -> vec
// CHECK-NEXT:  ascend.vadd
// CHECK-NEXT:  ascend.barrier vec
// CHECK-NEXT:  ascend.vexp
// CHECK-NEXT:  set_flag vec -> mte3
// CHECK-NEXT:  wait_flag vec -> mte3
// CHECK-NEXT:  ascend.copy
func.func @straight_line(%x: !gm, %y: !gm, %z: !gm) {
  ascend.launch "straight_line" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.copy %y to %b : !gm to !ub
      ascend.vadd %a, %b into %a : !ub
      ascend.vexp %a into %a : !ub
      ascend.copy %a to %z : !ub to !gm
    }
  }
  return
}

// CHECK-LABEL: func @independent_work
func.func @independent_work(%x: !gm, %y: !gm) {
  ascend.launch "independent_work" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %c = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.vexp %b into %c : !ub
      ascend.copy %b to %y : !ub to !gm
    }
  }
  return
}

!half = memref<32xf32, strided<[1], offset: ?>, #ascend.mem<ub>>

// CHECK-LABEL: func @disjoint_halves
func.func @disjoint_halves(%x: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "disjoint_halves" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %low = memref.subview %a[%c0] [32] [1] : !ub to !half
      %high = memref.subview %a[%c32] [32] [1] : !ub to !half
      ascend.copy %x to %low : memref<32xf32> to !half
      ascend.vdup %zero into %high : f32, !half
    }
  }
  return
}

// The set comes as early as it can, and the wait as late.
// CHECK-LABEL: func @keeps_the_overlap
// CHECK:       ascend.copy
// CHECK-NEXT:  set_flag mte2 -> vec
// CHECK-NEXT:  ascend.copy
// CHECK-NEXT:  ascend.vdup
// CHECK-NEXT:  wait_flag mte2 -> vec
// CHECK-NEXT:  ascend.vexp
func.func @keeps_the_overlap(%x: !gm) {
  %zero = arith.constant 0.0 : f32
  ascend.launch "keeps_the_overlap" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      %c = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.copy %x to %b : !gm to !ub
      ascend.vdup %zero into %c : f32, !ub
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

// The store follows the load of the same bytes by way of the Vector unit.
// CHECK-LABEL: func @in_place
// CHECK:       set_flag mte2 -> vec
// CHECK:       wait_flag mte2 -> vec
// CHECK:       set_flag vec -> mte3
// CHECK:       wait_flag vec -> mte3
func.func @in_place(%x: !gm) {
  ascend.launch "in_place" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.vexp %a into %a : !ub
      ascend.copy %a to %x : !ub to !gm
    }
  }
  return
}

// CHECK-LABEL: func @round_trip_through_gm
// CHECK:       set_flag mte3 -> mte2
// CHECK:       wait_flag mte3 -> mte2
func.func @round_trip_through_gm(%x: !gm) {
  ascend.launch "round_trip_through_gm" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      ascend.copy %a to %x : !ub to !gm
      ascend.copy %x to %b : !gm to !ub
    }
  }
  return
}

// CHECK-LABEL: func @shared_address
// CHECK:       set_flag mte3 -> vec
// CHECK:       wait_flag mte3 -> vec
func.func @shared_address(%y: !gm) {
  %zero = arith.constant 0.0 : f32
  ascend.launch "shared_address" {
    ascend.vector %core in 1 {
      %a = ascend.alloc at 0 : !ub
      %b = ascend.alloc at 224 : !ub
      ascend.copy %a to %y : !ub to !gm
      ascend.vdup %zero into %b : f32, !ub
    }
  }
  return
}

// Core 0 runs the loop zero times.
// CHECK-LABEL: func @refilled_in_a_loop
// CHECK:       set_flag vec -> mte2
// CHECK-NEXT:  scf.for
// CHECK-NEXT:    wait_flag vec -> mte2
// CHECK-NEXT:    ascend.copy
// CHECK-NEXT:    set_flag mte2 -> vec
// CHECK-NEXT:    wait_flag mte2 -> vec
// CHECK-NEXT:    ascend.vexp
// CHECK-NEXT:    set_flag vec -> mte2
// CHECK-NEXT:  }
// CHECK-NEXT:  wait_flag vec -> mte2
func.func @refilled_in_a_loop(%x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.launch "refilled_in_a_loop" {
    ascend.vector %core in 4 {
      %a = ascend.alloc : !ub
      scf.for %i = %c0 to %core step %c1 {
        ascend.copy %x to %a : !gm to !ub
        ascend.vexp %a into %a : !ub
      }
    }
  }
  return
}

// CHECK-LABEL: func @load_on_one_branch
// CHECK:       scf.if
// CHECK-NEXT:    ascend.copy
// CHECK-NEXT:  }
// CHECK-NEXT:  set_flag mte2 -> vec
// CHECK-NEXT:  wait_flag mte2 -> vec
func.func @load_on_one_branch(%x: !gm) {
  %c0 = arith.constant 0 : index
  ascend.launch "load_on_one_branch" {
    ascend.vector %core in 2 {
      %a = ascend.alloc : !ub
      %is_first = arith.cmpi eq, %core, %c0 : index
      scf.if %is_first {
        ascend.copy %x to %a : !gm to !ub
      }
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

// CHECK-LABEL: func @synchronised_already
// CHECK:       set_flag mte2 -> vec [%c5]
// CHECK:       wait_flag mte2 -> vec [%c5]
func.func @synchronised_already(%x: !gm) {
  %c5 = arith.constant 5 : index
  ascend.launch "synchronised_already" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.set_flag mte2 -> vec [%c5]
      ascend.wait_flag mte2 -> vec [%c5]
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

// CHECK-LABEL: func @has_a_barrier_already
// CHECK:       ascend.barrier all
func.func @has_a_barrier_already(%x: !gm) {
  ascend.launch "has_a_barrier_already" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.barrier all
      ascend.vexp %a into %a : !ub
    }
  }
  return
}
