// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// Launches, buffers and synchronisation.

func.func @nested_launch() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      // expected-error @below {{cannot be inside another launch}}
      ascend.launch "inner" {
        ascend.vector %inner in 1 {
        }
      }
    }
  }
  return
}

// -----

func.func @no_part() {
  // expected-error @below {{needs one ascend.cube, one ascend.vector, or one of each}}
  ascend.launch "k" {
  }
  return
}

// -----

func.func @two_vector_parts() {
  // expected-error @below {{needs one ascend.cube, one ascend.vector, or one of each}}
  ascend.launch "k" {
    ascend.vector %core in 1 {
    }
    ascend.vector %core in 1 {
    }
  }
  return
}

// -----

func.func @effect_outside_the_parts() {
  ascend.launch "k" {
    // expected-error @below {{must be inside ascend.cube or ascend.vector}}
    %buffer = memref.alloc() : memref<4xf32>
    ascend.vector %core in 1 {
    }
  }
  return
}

// -----

func.func @instruction_outside_the_parts() {
  ascend.launch "k" {
    // expected-error @below {{must be inside ascend.cube or ascend.vector}}
    ascend.barrier all
    ascend.vector %core in 1 {
    }
  }
  return
}

// -----

func.func @negative_tile() {
  // expected-error @below {{needs an i64 that is not negative for tiling value "tm"}}
  ascend.launch "k" tiling {tm = -1} {
    ascend.vector %core in 1 {
    }
  }
  return
}

// -----

func.func @no_core_index() {
  ascend.launch "k" {
    // expected-error @below {{needs the core's index as its one block argument}}
    "ascend.cube"() <{cores = 1}> ({
      ^bb0:
    }) : () -> ()
  }
  return
}

// -----

func.func @no_cores() {
  ascend.launch "k" {
    // expected-error @below {{expected from 1 to 65,535 blocks}}
    ascend.cube %core in 0 {
    }
  }
  return
}

// -----

func.func @buffer_with_a_layout() {
  // expected-error @below {{needs an element type and a memory space of the chip, and no layout}}
  %buffer = ascend.alloc : memref<4x4xf32, strided<[8, 1]>, #ascend.mem<ub>>
  return
}

// -----

func.func @gm_in_a_launch() {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      // expected-error @below {{allocates GM only outside a launch}}
      %buffer = ascend.alloc : memref<8xf32>
    }
  }
  return
}

// -----

func.func @vector_in_l1() {
  // expected-error @below {{needs at least a matrix in L1; write a vector as 1 x n}}
  %buffer = ascend.alloc : memref<16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @empty_buffer() {
  // expected-error @below {{needs a buffer that is not empty}}
  %buffer = ascend.alloc : memref<0xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @stray_register() {
  // expected-error @below {{takes registers inside ascend.vfunc, and only those}}
  %buffer = ascend.alloc : memref<64xf32, #ascend.mem<reg>>
  return
}

// -----

func.func @f16_in_l0c() {
  // expected-error @below {{needs f32 or i32 in L0C, not 'f16'}}
  %buffer = ascend.alloc : memref<16x16xf16, #ascend.mem<l0c>>
  return
}

// -----

func.func @odd_address() {
  // expected-error @below {{is at 16, but UB addresses must be multiples of 32 bytes}}
  %buffer = ascend.alloc at 16 : memref<8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @nine_copies() {
  // expected-error @below {{attribute 'buffers' failed to satisfy constraint}}
  %buffer = ascend.alloc buffers 9 : memref<8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @slot_of_one_matrix(%a: memref<16x16xf16, #ascend.mem<l1>>, %i: index) {
  // expected-error @below {{needs a whole buffer of rank 3 or more}}
  %slot = ascend.slot %a[%i] : memref<16x16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @view_of_ub(%a: memref<16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{needs GM buffers without a layout}}
  %view = ascend.view %a at 0 : memref<16xf16, #ascend.mem<ub>> to memref<8xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @view_past_the_end(%a: memref<16xf16>) {
  // expected-error @below {{takes 8 elements at 9 of 16}}
  %view = ascend.view %a at 9 : memref<16xf16> to memref<8xf16>
  return
}

// -----

func.func @pipe_of_the_other_core(%i: index) {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      // expected-error @below {{names pipe mte1, which Vector cores lack}}
      ascend.set_flag mte2 -> mte1 [%i]
    }
  }
  return
}

// -----

func.func @flag_to_itself(%i: index) {
  // expected-error @below {{needs two different pipes; use ascend.barrier within one}}
  ascend.wait_flag vec -> vec [%i]
  return
}

// -----

func.func @scalar_barrier() {
  // expected-error @below {{does not apply to the scalar pipe}}
  ascend.barrier scalar
  return
}

// -----

func.func @pair_of_cube_cores(%i: index) {
  ascend.launch "k" {
    ascend.cube %core in 1 {
      // expected-error @below {{runs on a Vector core, but is in the code of the Cube cores}}
      ascend.cross_core_wait pair [%i]
    }
  }
  return
}
