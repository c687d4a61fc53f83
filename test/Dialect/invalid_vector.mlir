// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// The Vector unit.

func.func @operands_in_gm(%a: memref<8xf32>) {
  // expected-error @below {{needs its operands in UB, not in GM}}
  ascend.vexp %a into %a : memref<8xf32>
  return
}

// -----

func.func @on_a_cube_core(%a: memref<8x8xf32, #ascend.mem<ub>>) {
  ascend.launch "k" {
    ascend.cube %core in 1 {
      // expected-error @below {{runs on a Vector core, but is in the code of the Cube cores}}
      ascend.vexp %a into %a : memref<8x8xf32, #ascend.mem<ub>>
    }
  }
  return
}

// -----

func.func @no_broadcast(%a: memref<8x8xf32, #ascend.mem<ub>>, %b: memref<2x8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{needs its source to be [8, 8], not [2, 8]}}
  ascend.vexp %b into %a : memref<2x8xf32, #ascend.mem<ub>>, memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @two_types_for_three(%a: memref<8x8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{expected one type, or one for each of the 3 operands}}
  ascend.vadd %a, %a into %a : memref<8x8xf32, #ascend.mem<ub>>, memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @mixed_elements(%a: memref<8x8xf32, #ascend.mem<ub>>, %s: f16) {
  // expected-error @below {{mixes 'f32' and 'f16'; convert with ascend.vcast}}
  ascend.vadd %a, %s into %a : memref<8x8xf32, #ascend.mem<ub>>, f16, memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @sum_of_bytes(%a: memref<32xi8, #ascend.mem<ub>>) {
  // expected-error @below {{takes types of 16 bits or more, not 'i8'}}
  ascend.vadd %a, %a into %a : memref<32xi8, #ascend.mem<ub>>
  return
}

// -----

func.func @exp_of_integers(%a: memref<8xi32, #ascend.mem<ub>>) {
  // expected-error @below {{takes f16, bf16 or f32, not 'i32'}}
  ascend.vexp %a into %a : memref<8xi32, #ascend.mem<ub>>
  return
}

// -----

func.func @shift_of_floats(%a: memref<8x8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{takes i16, i32 or i64, not 'f32'}}
  ascend.vshl %a, %a into %a : memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @and_of_floats(%a: memref<8x8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{takes integers, not 'f32'}}
  ascend.vand %a, %a into %a : memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @iota_along_nothing(%a: memref<8xi32, #ascend.mem<ub>>, %i: index) {
  // expected-error @below {{counts along dimension 1 of 1}}
  ascend.viota %i along 1 into %a : memref<8xi32, #ascend.mem<ub>>
  return
}

// -----

func.func @rounded_integers(%a: memref<8xi32, #ascend.mem<ub>>, %b: memref<8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{takes `round` only for a float source}}
  ascend.vcast %a into %b round even : memref<8xi32, #ascend.mem<ub>>, memref<8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @comparison_of_two_types(%a: memref<8x8xf32, #ascend.mem<ub>>, %s: i32, %m: memref<8x8xi1, #ascend.mem<ub>>) {
  // expected-error @below {{mixes 'f32' and 'i32'}}
  ascend.vcmp lt %a, %s into %m : memref<8x8xf32, #ascend.mem<ub>>, i32, memref<8x8xi1, #ascend.mem<ub>>
  return
}

// -----

func.func @choice_of_two_types(%a: memref<8x8xf32, #ascend.mem<ub>>, %s: i32, %m: memref<8x8xi1, #ascend.mem<ub>>) {
  // expected-error @below {{mixes 'f32' and 'i32'}}
  ascend.vselect %m, %a, %s into %a : memref<8x8xi1, #ascend.mem<ub>>, memref<8x8xf32, #ascend.mem<ub>>, i32, memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @partial_reduction(%a: memref<8x8xf32, #ascend.mem<ub>>, %b: memref<8x2xf32, #ascend.mem<ub>>) {
  // expected-error @below {{needs its target to be [8, 8], not [8, 2]}}
  ascend.vreduce add %a into %b : memref<8x8xf32, #ascend.mem<ub>>, memref<8x2xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @no_permutation(%a: memref<8x8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{needs a permutation of its 2 dimensions}}
  ascend.vtranspose %a into %a [1, 1] : memref<8x8xf32, #ascend.mem<ub>>, memref<8x8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @not_permuted(%a: memref<8x16xf32, #ascend.mem<ub>>) {
  // expected-error @below {{needs its target to be [16, 8], not [8, 16]}}
  ascend.vtranspose %a into %a [1, 0] : memref<8x16xf32, #ascend.mem<ub>>, memref<8x16xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @load_in_a_function(%a: memref<8xf32>, %b: memref<8xf32, #ascend.mem<ub>>) {
  ascend.vfunc {
    // expected-error @below {{cannot be inside ascend.vfunc, which holds vector instructions only}}
    ascend.copy %a to %b : memref<8xf32> to memref<8xf32, #ascend.mem<ub>>
  }
  return
}
