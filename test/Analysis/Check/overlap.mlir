// RUN: ascend-opt %s --verify-diagnostics --ascend-verify-schedule -o /dev/null

!ub = memref<64xf32, #ascend.mem<ub>>

func.func @both_live(%y: memref<64xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  ascend.launch "both_live" {
    ascend.vector %core in 1 {
      // expected-error @below {{live buffers overlap: this one has UB bytes 0 to 256, and byte 128 is overwritten}}
      %a = ascend.alloc at 0 : !ub
      // expected-note @below {{the other buffer, with UB bytes 128 to 384}}
      %b = ascend.alloc at 128 : !ub
      ascend.vdup %one into %a : f32, !ub
      ascend.barrier all
      // expected-note @below {{overwritten here}}
      ascend.vdup %zero into %b : f32, !ub
      ascend.barrier all
      // expected-note @below {{read here}}
      ascend.copy %a to %y : !ub to memref<64xf32>
    }
  }
  return
}

func.func @one_after_the_other(%y: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  ascend.launch "one_after_the_other" {
    ascend.vector %core in 1 {
      %a = ascend.alloc at 0 : !ub
      %b = ascend.alloc at 128 : !ub
      ascend.vdup %one into %a : f32, !ub
      ascend.set_flag vec -> mte3 [%c0]
      ascend.wait_flag vec -> mte3 [%c0]
      ascend.copy %a to %y : !ub to memref<64xf32>
      ascend.set_flag mte3 -> vec [%c0]
      ascend.wait_flag mte3 -> vec [%c0]
      ascend.vdup %zero into %b : f32, !ub
    }
  }
  return
}

// Program order does not end a buffer's life: the store may still be reading it.
func.func @reused_too_early(%y: memref<64xf32>) {
  %zero = arith.constant 0.0 : f32
  ascend.launch "reused_too_early" {
    ascend.vector %core in 1 {
      %a = ascend.alloc at 0 : !ub
      %b = ascend.alloc at 128 : !ub
      // expected-note @below {{the earlier read, by MTE3}}
      ascend.copy %a to %y : !ub to memref<64xf32>
      // expected-error @below {{race: VEC of Vector core 0 writes byte 128 of UB}}
      ascend.vdup %zero into %b : f32, !ub
    }
  }
  return
}

func.func @neighbours() {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  ascend.launch "neighbours" {
    ascend.vector %core in 1 {
      %a = ascend.alloc at 0 : !ub
      %b = ascend.alloc at 256 : !ub
      ascend.vdup %one into %a : f32, !ub
      ascend.vdup %zero into %b : f32, !ub
      ascend.barrier vec
      ascend.vadd %a, %b into %a : !ub
    }
  }
  return
}
