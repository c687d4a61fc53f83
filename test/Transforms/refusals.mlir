// RUN: ascend-opt %s --split-input-file --verify-diagnostics -o /dev/null \
// RUN:   --ascend-multi-buffer --ascend-plan-memory --ascend-insert-sync

!ub = memref<64xf32, #ascend.mem<ub>>

func.func @copies_of_a_running_sum() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "copies_of_a_running_sum" {
    ascend.vector %core in 1 {
      // expected-error @below {{cannot give this buffer 2 copies: it may carry data from one iteration to the next}}
      %sum = ascend.alloc buffers 2 : !ub
      scf.for %i = %c0 to %c5 step %c1 {
        ascend.vadd %sum, %sum into %sum : !ub
      }
    }
  }
  return
}

// -----

!ub = memref<48000xf32, #ascend.mem<ub>>

func.func @copies_that_do_not_fit(%x: memref<48000xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  ascend.launch "copies_that_do_not_fit" {
    ascend.vector %core in 1 {
      scf.for %i = %c0 to %c5 step %c1 {
        // expected-error @below {{UB overflows on 910B1: 384,000 of 196,608 bytes; it would fit as}}
        // expected-note @below {{live: 384,000 bytes}}
        %in = ascend.alloc buffers 2 : !ub
        ascend.copy %x to %in : memref<48000xf32> to !ub
        ascend.vexp %in into %in : !ub
      }
    }
  }
  return
}

// -----

!ub = memref<64xf32, #ascend.mem<ub>>

func.func @while_loop(%x: memref<64xf32>) {
  %false = arith.constant false
  ascend.launch "while_loop" {
    ascend.vector %core in 1 {
      %in = ascend.alloc : !ub
      // expected-error @below {{cannot insert flags around scf.while; use scf.for, scf.if and calls that can be inlined}}
      scf.while : () -> () {
        ascend.copy %x to %in : memref<64xf32> to !ub
        scf.condition(%false)
      } do {
        scf.yield
      }
    }
  }
  return
}
