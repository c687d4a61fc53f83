// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule -o /dev/null

!gm = memref<64xf32>
!ub = memref<64xf32, #ascend.mem<ub>>

func.func @read_after_write(%x: !gm) {
  ascend.launch "read_after_write" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier write, by MTE2 of Vector core 0}}
      ascend.copy %x to %a : !gm to !ub
      // expected-error @below {{race: VEC of Vector core 0 reads byte 0 of UB while an earlier write may be unfinished; put a set_flag and a wait_flag mte2 -> vec between them}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

func.func @write_after_read(%x: !gm, %y: !gm) {
  ascend.launch "write_after_read" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier read, by MTE3}}
      ascend.copy %a to %y : !ub to !gm
      // expected-error @below {{race: MTE2 of Vector core 0 writes byte 0 of UB while an earlier read may be unfinished}}
      ascend.copy %x to %a : !gm to !ub
    }
  }
  return
}

func.func @write_after_write(%x: !gm) {
  %zero = arith.constant 0.0 : f32
  ascend.launch "write_after_write" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier write, by VEC}}
      ascend.vdup %zero into %a : f32, !ub
      // expected-error @below {{race: MTE2 of Vector core 0 writes byte 0 of UB while an earlier write may be unfinished}}
      ascend.copy %x to %a : !gm to !ub
    }
  }
  return
}

func.func @two_readers(%y: !gm) {
  ascend.launch "two_readers" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      ascend.copy %a to %y : !ub to !gm
      ascend.vexp %a into %b : !ub
    }
  }
  return
}

func.func @through_gm(%y: !gm) {
  ascend.launch "through_gm" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      // expected-note @below {{the earlier write, by MTE3}}
      ascend.copy %a to %y : !ub to !gm
      // expected-error @below {{race: MTE2 of Vector core 0 reads byte 0 of a GM buffer}}
      ascend.copy %y to %b : !gm to !ub
    }
  }
  return
}

// Core 0 runs the loop zero times, and so skips the only wait that guards the buffer.
func.func @guard_in_an_empty_loop(%x: !gm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  ascend.launch "guard_in_an_empty_loop" {
    ascend.vector %core in 2 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier write, by MTE2 of Vector core 0}}
      ascend.copy %x to %a : !gm to !ub
      scf.for %i = %c0 to %core step %c1 {
        ascend.set_flag mte2 -> vec [%c0]
        ascend.wait_flag mte2 -> vec [%c0]
      }
      // expected-error @below {{race: VEC of Vector core 0 reads}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

func.func @set_too_early(%x: !gm) {
  %c0 = arith.constant 0 : index
  ascend.launch "set_too_early" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.set_flag mte2 -> vec [%c0]
      // expected-note @below {{the earlier write}}
      ascend.copy %x to %a : !gm to !ub
      ascend.wait_flag mte2 -> vec [%c0]
      // expected-error @below {{race: VEC}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

func.func @wrong_direction(%x: !gm) {
  %c0 = arith.constant 0 : index
  ascend.launch "wrong_direction" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier write}}
      ascend.copy %x to %a : !gm to !ub
      ascend.set_flag vec -> mte2 [%c0]
      ascend.wait_flag vec -> mte2 [%c0]
      // expected-error @below {{race: VEC}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

func.func @ordered_through_a_third_pipe(%x: !gm, %y: !gm) {
  %c0 = arith.constant 0 : index
  ascend.launch "ordered_through_a_third_pipe" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      ascend.copy %x to %a : !gm to !ub
      ascend.set_flag mte2 -> vec [%c0]
      ascend.wait_flag mte2 -> vec [%c0]
      ascend.set_flag vec -> mte3 [%c0]
      ascend.wait_flag vec -> mte3 [%c0]
      ascend.copy %a to %y : !ub to !gm
    }
  }
  return
}

func.func @barrier_on_one_pipe_holds_no_other(%x: !gm) {
  ascend.launch "barrier_on_one_pipe_holds_no_other" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      // expected-note @below {{the earlier write}}
      ascend.copy %x to %a : !gm to !ub
      ascend.barrier mte2
      // expected-error @below {{race: VEC}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}

func.func @within_a_pipe() {
  %one = arith.constant 1.0 : f32
  ascend.launch "within_a_pipe" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      %b = ascend.alloc : !ub
      // expected-note @below {{the earlier write, by VEC}}
      ascend.vdup %one into %a : f32, !ub
      // expected-error @below {{put `ascend.barrier vec` between them}}
      ascend.vexp %a into %b : !ub
      ascend.barrier vec
      ascend.vexp %b into %a : !ub
    }
  }
  return
}

!columns = memref<4x8xf32, strided<[16, 1], offset: ?>, #ascend.mem<ub>>

// The two halves interleave, but share no byte.
func.func @interleaved_windows(%x: memref<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  ascend.launch "interleaved_windows" {
    ascend.vector %core in 1 {
      %all = ascend.alloc : memref<4x16xf32, #ascend.mem<ub>>
      %left = memref.subview %all[0, %c0] [4, 8] [1, 1] : memref<4x16xf32, #ascend.mem<ub>> to !columns
      %right = memref.subview %all[0, %c8] [4, 8] [1, 1] : memref<4x16xf32, #ascend.mem<ub>> to !columns
      ascend.copy %x to %left : memref<4x8xf32> to !columns
      ascend.vdup %zero into %right : f32, !columns
    }
  }
  return
}

!a9 = memref<144x16xf16, #ascend.mem<l0a>>
!a10 = memref<160x16xf16, #ascend.mem<l0a>>
!b = memref<16x16xf16, #ascend.mem<l0b>>
!sum9 = memref<144x16xf32, #ascend.mem<l0c>>
!sum10 = memref<160x16xf32, #ascend.mem<l0c>>

func.func @mmads_of_nine_fractals() {
  %true = arith.constant true
  %false = arith.constant false
  ascend.launch "mmads_of_nine_fractals" {
    ascend.cube %core in 1 {
      %a = ascend.alloc : !a9
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum9
      // expected-note @below {{the earlier write, by CUBE}}
      ascend.mmad %a, %b into %sum init(%true) : !a9, !b into !sum9
      // expected-error @below {{put `ascend.barrier cube` between them}}
      ascend.mmad %a, %b into %sum init(%false) : !a9, !b into !sum9
    }
  }
  return
}

func.func @mmads_of_ten_fractals() {
  %true = arith.constant true
  %false = arith.constant false
  ascend.launch "mmads_of_ten_fractals" {
    ascend.cube %core in 1 {
      %a = ascend.alloc : !a10
      %b = ascend.alloc : !b
      %sum = ascend.alloc : !sum10
      ascend.mmad %a, %b into %sum init(%true) : !a10, !b into !sum10
      ascend.mmad %a, %b into %sum init(%false) : !a10, !b into !sum10
    }
  }
  return
}

func.func private @load(%from: !gm, %to: !ub) {
  // expected-note @below {{the earlier write, by MTE2}}
  ascend.copy %from to %to : !gm to !ub
  return
}

func.func @across_a_call(%x: !gm) {
  ascend.launch "across_a_call" {
    ascend.vector %core in 1 {
      %a = ascend.alloc : !ub
      func.call @load(%x, %a) : (!gm, !ub) -> ()
      // expected-error @below {{race: VEC}}
      ascend.vexp %a into %a : !ub
    }
  }
  return
}
