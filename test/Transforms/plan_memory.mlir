// RUN: ascend-opt %s --ascend-plan-memory | FileCheck %s
// RUN: ascend-opt %s --ascend-plan-memory --ascend-insert-sync --ascend-verify-schedule -o /dev/null

!whole_l1 = memref<128x256xf16, #ascend.mem<l1>>
!whole = memref<128x256xf16, #ascend.mem<l0a>>
!half_l1 = memref<128x128xf16, #ascend.mem<l1>>
!half = memref<128x128xf16, #ascend.mem<l0a>>
!rhs = memref<128x16xf16, #ascend.mem<l0b>>
!sum = memref<128x16xf32, #ascend.mem<l0c>>

// L0A holds 64 KiB: first one buffer of that size, then two of half of it.
// CHECK-LABEL: func @dead_space_is_reused
// CHECK:       ascend.alloc at 0 : memref<128x256xf16, #ascend.mem<l0a>>
// CHECK-DAG:   ascend.alloc at 0 : memref<128x128xf16, #ascend.mem<l0a>>
// CHECK-DAG:   ascend.alloc at 32768 : memref<128x128xf16, #ascend.mem<l0a>>
func.func @dead_space_is_reused() {
  %true = arith.constant true
  %false = arith.constant false
  ascend.launch "dead_space_is_reused" {
    ascend.cube %core in 1 {
      %whole_l1 = ascend.alloc : !whole_l1
      %half_l1 = ascend.alloc : !half_l1
      %whole = ascend.alloc : !whole
      %first = ascend.alloc : !half
      %second = ascend.alloc : !half
      %rhs = ascend.alloc : !rhs
      %sum = ascend.alloc : !sum
      ascend.copy %whole_l1 to %whole : !whole_l1 to !whole
      ascend.copy %half_l1 to %first : !half_l1 to !half
      ascend.copy %half_l1 to %second : !half_l1 to !half
      ascend.mmad %first, %rhs into %sum init(%true) : !half, !rhs into !sum
      ascend.mmad %second, %rhs into %sum init(%false) : !half, !rhs into !sum
    }
  }
  return
}

!ub = memref<64xf32, #ascend.mem<ub>>

// Sharing would make one wait for the other.
// CHECK-LABEL: func @no_reuse_while_there_is_room
// CHECK:       ascend.alloc at 0 :
// CHECK:       ascend.alloc at 256 :
func.func @no_reuse_while_there_is_room() {
  %one = arith.constant 1.0 : f32
  ascend.launch "no_reuse_while_there_is_room" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.vdup %one into %a : f32, !ub
      %b = ascend.alloc : !ub
      ascend.vdup %one into %b : f32, !ub
    }
  }
  return
}

// CHECK-LABEL: func @given_addresses_stay
// CHECK:       ascend.alloc at 384 : memref<64xf32
// CHECK:       ascend.alloc at 128 : memref<64xf32
// CHECK:       ascend.alloc at 0 : memref<32xf32
func.func @given_addresses_stay() {
  ascend.launch "given_addresses_stay" {
    ascend.vector %core in 1 {
      %after = ascend.alloc : !ub
      %given = ascend.alloc at 128 : !ub
      %before = ascend.alloc : memref<32xf32, #ascend.mem<ub>>
    }
  }
  return
}

// CHECK-LABEL: func @odd_sizes_stay_aligned
// CHECK:       ascend.alloc at 0 : memref<9xf32
// CHECK:       ascend.alloc at 64 : memref<3xi8
func.func @odd_sizes_stay_aligned() {
  ascend.launch "odd_sizes_stay_aligned" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : memref<9xf32, #ascend.mem<ub>>
      %b = ascend.alloc : memref<3xi8, #ascend.mem<ub>>
    }
  }
  return
}

!third = memref<16384xf32, #ascend.mem<ub>>

// The next iteration needs %kept, although its last use comes before %late's first.
// CHECK-LABEL: func @a_loop_keeps_outer_buffers_alive
// CHECK:       ascend.alloc at 0 :
// CHECK:       scf.for
// CHECK:         ascend.alloc at 65536 : memref<16384xf32
// CHECK:         ascend.alloc at 131072 : memref<16384xf32
// CHECK:         ascend.alloc at 65536 : memref<16384xf32
func.func @a_loop_keeps_outer_buffers_alive() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  ascend.launch "a_loop_keeps_outer_buffers_alive" {
    ascend.vector %core in 1 {
      %kept = ascend.alloc : !third
      ascend.vdup %one into %kept : f32, !third
      scf.for %i = %c0 to %c3 step %c1 {
        %early = ascend.alloc : !third
        %middle = ascend.alloc : !third
        %late = ascend.alloc : !third
        ascend.vexp %kept into %early : !third
        ascend.vexp %early into %middle : !third
        ascend.vexp %middle into %late : !third
      }
    }
  }
  return
}
