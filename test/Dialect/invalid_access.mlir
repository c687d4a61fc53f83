// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// Scalar, indirect and atomic accesses, sorting, and scales.

func.func @load_from_l1(%a: memref<16x16xf16, #ascend.mem<l1>>, %i: index) {
  // expected-error @below {{reaches UB and GM, but not L1}}
  %v = ascend.load %a[%i, %i] : memref<16x16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @too_few_indices(%a: memref<4x4xi32>, %i: index, %v: i32) {
  // expected-error @below {{needs 2 indices, not 1}}
  ascend.store %v, %a[%i] : memref<4x4xi32>
  return
}

// -----

func.func @assumes_another_type(%a: memref<4xi32>, %i: index, %v: i64) {
  // expected-error @below {{needs to assume a value of 'i32'}}
  %n = ascend.load %a[%i] assume(%v : i64) : memref<4xi32>
  return
}

// -----

func.func @half_an_element(%a: memref<3xi16>) {
  // expected-error @below {{cannot divide the rows}}
  %b = ascend.reinterpret %a : memref<3xi16> to memref<1xi32>
  return
}

// -----

func.func @bits_of_a_mask(%a: memref<32xi1, #ascend.mem<ub>>) {
  // expected-error @below {{cannot show the bits of a mask}}
  %b = ascend.reinterpret %a : memref<32xi1, #ascend.mem<ub>> to memref<32xi8, #ascend.mem<ub>>
  return
}

// -----

func.func @atomic_load(%a: memref<8xf32>, %b: memref<8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{takes atomic_add only from UB or L0C to GM}}
  ascend.copy %a to %b atomic_add : memref<8xf32> to memref<8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @bypass_on_chip(%a: memref<16x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>) {
  // expected-error @below {{takes bypass_l2 only to or from GM}}
  ascend.copy %a to %b bypass_l2 : memref<16x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @scatter_converts(%a: memref<8x8xf32, #ascend.mem<ub>>, %at: memref<8x1xi32, #ascend.mem<ub>>, %b: memref<64xf16>) {
  // expected-error @below {{of one element type}}
  ascend.scatter %a to %b[%at] : memref<8x8xf32, #ascend.mem<ub>>, memref<8x1xi32, #ascend.mem<ub>> to memref<64xf16>
  return
}

// -----

func.func @too_few_offsets(%a: memref<64xf32, #ascend.mem<ub>>, %at: memref<32xi32, #ascend.mem<ub>>) {
  // expected-error @below {{needs its offsets to be [64], not [32]}}
  ascend.vgather %a[%at] into %a : memref<64xf32, #ascend.mem<ub>>, memref<32xi32, #ascend.mem<ub>>, memref<64xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @too_few_records(%a: memref<64xf32, #ascend.mem<ub>>, %at: memref<64xi32, #ascend.mem<ub>>, %b: memref<32xi64, #ascend.mem<ub>>) {
  // expected-error @below {{needs its target to be [64], not [32]}}
  ascend.vsort %a, %at into %b : memref<64xf32, #ascend.mem<ub>>, memref<64xi32, #ascend.mem<ub>>, memref<32xi64, #ascend.mem<ub>>
  return
}

// -----

func.func @one_list(%a: memref<32xi64, #ascend.mem<ub>>) {
  // expected-error @below {{merges 2 to 4 lists, not 1}}
  ascend.vmerge f32 %a into %a : memref<32xi64, #ascend.mem<ub>> into memref<32xi64, #ascend.mem<ub>>
  return
}

// -----

func.func @f4_without_scales(%a: memref<16x64xf4E2M1FN, #ascend.mem<l0a>>, %b: memref<64x64xf4E2M1FN, #ascend.mem<l0b>>,
    %c: memref<16x64xf32, #ascend.mem<l0c>>, %init: i1) {
  // expected-error @below {{needs scales with f4 operands}}
  ascend.mmad %a, %b into %c init(%init) : memref<16x64xf4E2M1FN, #ascend.mem<l0a>>,
      memref<64x64xf4E2M1FN, #ascend.mem<l0b>> into memref<16x64xf32, #ascend.mem<l0c>>
  return
}
