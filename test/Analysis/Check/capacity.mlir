// RUN: ascend-opt %s --split-input-file --verify-diagnostics --ascend-verify-schedule -o /dev/null
// RUN: ascend-opt %s --split-input-file --verify-diagnostics --estimate-latency -o /dev/null

// The checker and the estimate both refuse what does not fit, and give the numbers.

func.func @second_copy_overflows_ub(%x: memref<48000xf32>) {
  ascend.launch "second_copy_overflows_ub" {
    ascend.vector %core in 1 {
      // expected-error @below {{UB overflows on 910B1: 384,000 of 196,608 bytes; it would fit as memref<24576xf32}}
      // expected-note @below {{live: 384,000 bytes for 'memref<48000xf32, #ascend.mem<ub>>' in 2 copies}}
      %buffer = ascend.alloc buffers 2 : memref<48000xf32, #ascend.mem<ub>>
      ascend.copy %x to %buffer : memref<48000xf32> to memref<48000xf32, #ascend.mem<ub>>
    }
  }
  return
}

// -----

func.func @suggested_size_fits(%x: memref<24576xf32>) {
  ascend.launch "suggested_size_fits" {
    ascend.vector %core in 1 {
      %buffer = ascend.alloc buffers 2 : memref<24576xf32, #ascend.mem<ub>>
      ascend.copy %x to %buffer : memref<24576xf32> to memref<24576xf32, #ascend.mem<ub>>
    }
  }
  return
}

// -----

!half = memref<32768xf16, #ascend.mem<ub>>
!single = memref<32768xf32, #ascend.mem<ub>>
!small = memref<64xf32, #ascend.mem<ub>>

func.func @lists_live_buffers_only() {
  %one = arith.constant 1.0 : f32
  ascend.launch "lists_live_buffers_only" {
    ascend.vector %core in 1 {
      %dead = ascend.alloc : !small
      ascend.vdup %one into %dead : f32, !small
      // expected-error @below {{262,144 of 196,608 bytes; it would fit as memref<16384xf32}}
      // expected-note @below {{live: 131,072 bytes}}
      %wide = ascend.alloc : !single
      // expected-note @below {{live: 65,536 bytes}}
      %a = ascend.alloc : !half
      // expected-note @below {{live: 65,536 bytes}}
      %b = ascend.alloc : !half
      ascend.vadd %a, %b into %a : !half
      ascend.vcast %a into %wide : !half, !single
      ascend.vcast %wide into %b : !single, !half
    }
  }
  return
}

// -----

func.func @tile_overflows_l0b() {
  ascend.launch "tile_overflows_l0b" {
    ascend.cube %core in 1 {
      %l1 = ascend.alloc : memref<128x512xf16, #ascend.mem<l1>>
      // expected-error @below {{L0B overflows on 910B1: 131,072 of 65,536 bytes; it would fit as memref<128x256xf16}}
      // expected-note @below {{live: 131,072 bytes}}
      %l0 = ascend.alloc : memref<128x512xf16, #ascend.mem<l0b>>
      ascend.copy %l1 to %l0 : memref<128x512xf16, #ascend.mem<l1>> to memref<128x512xf16, #ascend.mem<l0b>>
    }
  }
  return
}

// -----

// 129 x 241 elements take 62,178 bytes, but their fractals are 144 x 256.
func.func @padding_counts() {
  ascend.launch "padding_counts" {
    ascend.cube %core in 1 {
      // expected-error @below {{L0A overflows on 910B1: 73,728 of 65,536 bytes}}
      // expected-note @below {{live: 73,728 bytes}}
      %l0 = ascend.alloc : memref<129x241xf16, #ascend.mem<l0a>>
    }
  }
  return
}

// -----

func.func @ends_past_the_capacity() {
  ascend.launch "ends_past_the_capacity" {
    ascend.vector %core in 1 {
      // expected-error @below {{this buffer of 256 bytes ends at 196,640 of 196,608 bytes of UB on 910B1}}
      %buffer = ascend.alloc at 196384 : memref<64xf32, #ascend.mem<ub>>
    }
  }
  return
}

// -----

func.func @waits_for_blocks_that_cannot_start() {
  %c0 = arith.constant 0 : index
  ascend.launch "too_many" {
    ascend.vector %core in 49 {
      ascend.cross_core_set all [%c0] after mte3
      // expected-error @below {{this waits for all 49 blocks, but 910B1 runs only 48 at once}}
      ascend.cross_core_wait all [%c0]
    }
  }
  return
}
