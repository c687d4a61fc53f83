// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// Data movement and the Cube unit.

func.func @no_such_path(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l1>>) {
  // expected-error @below {{goes from L0A to L1, a path that no chip has; L0A reaches nothing}}
  ascend.copy %a to %b : memref<16x16xf16, #ascend.mem<l0a>> to memref<16x16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @gm_to_gm(%a: memref<16xf16>, %b: memref<16xf16>) {
  // expected-error @below {{a path that no chip has; GM reaches L1, L0A, L0B, UB}}
  ascend.copy %a to %b : memref<16xf16> to memref<16xf16>
  return
}

// -----

func.func @vector_core_on_a_load(%a: memref<16xf16>, %b: memref<16xf16, #ascend.mem<ub>>, %i: index) {
  // expected-error @below {{takes vector_core only where a Cube core writes UB}}
  ascend.copy %a to %b vector_core(%i) : memref<16xf16> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @load_on_the_wrong_core(%a: memref<16xf16>, %b: memref<16xf16, #ascend.mem<ub>>) {
  ascend.launch "k" {
    ascend.cube %core in 1 {
      // expected-error @below {{runs on a Vector core, but is in the code of the Cube cores}}
      ascend.copy %a to %b : memref<16xf16> to memref<16xf16, #ascend.mem<ub>>
    }
  }
  return
}

// -----

func.func @copy_from_l0c(%a: memref<16x16xf32, #ascend.mem<l0c>>, %b: memref<16x16xf32>) {
  // expected-error @below {{cannot read L0C; use ascend.fixpipe}}
  ascend.copy %a to %b : memref<16x16xf32, #ascend.mem<l0c>> to memref<16x16xf32>
  return
}

// -----

func.func @copy_converts(%a: memref<16xf16>, %b: memref<16xf32, #ascend.mem<ub>>) {
  // expected-error @below {{cannot convert 'f16' to 'f32'}}
  ascend.copy %a to %b : memref<16xf16> to memref<16xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @nd2nz_to_ub(%a: memref<16xf16>, %b: memref<16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{takes nd2nz only from GM to L1}}
  ascend.copy %a to %b nd2nz : memref<16xf16> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @transpose_to_ub(%a: memref<16x16xf16>, %b: memref<16x16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{takes transpose only from L1 to L0A or L0B}}
  ascend.copy %a to %b transpose : memref<16x16xf16> to memref<16x16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @pad_of_another_type(%a: memref<8xf16>, %b: memref<16xf16, #ascend.mem<ub>>, %v: f32, %i: index) {
  // expected-error @below {{pads only from GM to UB, with a value of the element type}}
  ascend.copy %a to %b pad(%v : f32) low[%i] : memref<8xf16> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @pad_without_offsets(%a: memref<8xf16>, %b: memref<16xf16, #ascend.mem<ub>>, %v: f16) {
  // expected-error @below {{needs a source of rank 1, and as many `low` offsets}}
  ascend.copy %a to %b pad(%v : f16) : memref<8xf16> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @rows_into_l1(%a: memref<16x16xf16>, %b: memref<16x16xf16, #ascend.mem<l1>>) {
  // expected-error @below {{needs nd2nz to load a row-major matrix into L1}}
  ascend.copy %a to %b : memref<16x16xf16> to memref<16x16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @wrong_strips(%a: memref<2x16x16xi8>, %b: memref<16x32xi8, #ascend.mem<l1>>) {
  // expected-error @below {{needs its fractal GM operand to be [1, 16, 32], not [2, 16, 16]}}
  ascend.copy %a to %b : memref<2x16x16xi8> to memref<16x32xi8, #ascend.mem<l1>>
  return
}

// -----

func.func @not_transposed(%a: memref<16x32xf16, #ascend.mem<l1>>, %b: memref<16x32xf16, #ascend.mem<l0b>>) {
  // expected-error @below {{needs its target to be [32, 16], not [16, 32]}}
  ascend.copy %a to %b transpose : memref<16x32xf16, #ascend.mem<l1>> to memref<16x32xf16, #ascend.mem<l0b>>
  return
}

// -----

func.func @unknown_element(%a: memref<16xf64>, %b: memref<16xf64, #ascend.mem<ub>>) {
  // expected-error @below {{has an operand of 'f64', which no chip has}}
  ascend.copy %a to %b : memref<16xf64> to memref<16xf64, #ascend.mem<ub>>
  return
}

// -----

func.func @foreign_space(%a: memref<16xf16, 3>, %b: memref<16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{has an operand in memory space 3}}
  ascend.copy %a to %b : memref<16xf16, 3> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @not_strided(%a: memref<16xf16, affine_map<(i) -> (i mod 4)>>, %b: memref<16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{needs strided operands}}
  ascend.copy %a to %b : memref<16xf16, affine_map<(i) -> (i mod 4)>> to memref<16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @stack_of_matrices(%a: memref<2x16x16xf16, #ascend.mem<l1>>, %b: memref<2x16x16xf16, #ascend.mem<l0a>>) {
  // expected-error @below {{needs a matrix in L1, but has rank 3; pick one with ascend.slot}}
  ascend.copy %a to %b : memref<2x16x16xf16, #ascend.mem<l1>> to memref<2x16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @gaps_in_ub(%a: memref<16xf16>, %b: memref<16xf16, strided<[2]>, #ascend.mem<ub>>) {
  // expected-error @below {{needs a stride of 1 in the last dimension}}
  ascend.copy %a to %b : memref<16xf16> to memref<16xf16, strided<[2]>, #ascend.mem<ub>>
  return
}

// -----

func.func @table_on_chip(%a: memref<64xf16, #ascend.mem<ub>>, %o: memref<8xi32, #ascend.mem<ub>>, %b: memref<8xf16, #ascend.mem<ub>>) {
  // expected-error @below {{needs its table in GM, not in UB}}
  ascend.gather %a[%o] to %b : memref<64xf16, #ascend.mem<ub>>, memref<8xi32, #ascend.mem<ub>> to memref<8xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @gather_converts(%a: memref<64xf16>, %o: memref<8xi32, #ascend.mem<ub>>, %b: memref<8xf32, #ascend.mem<ub>>) {
  // expected-error @below {{needs a table and a target of one element type}}
  ascend.gather %a[%o] to %b : memref<64xf16>, memref<8xi32, #ascend.mem<ub>> to memref<8xf32, #ascend.mem<ub>>
  return
}

// -----

func.func @too_few_offsets(%a: memref<64xf16>, %o: memref<4x1xi32, #ascend.mem<ub>>, %b: memref<8x16xf16, #ascend.mem<ub>>) {
  // expected-error @below {{needs its offsets to be [8, 1], not [4, 1]}}
  ascend.gather %a[%o] to %b : memref<64xf16>, memref<4x1xi32, #ascend.mem<ub>> to memref<8x16xf16, #ascend.mem<ub>>
  return
}

// -----

func.func @img2col_to_l0b(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %i: index) {
  // expected-error @below {{needs its target in L0A, not in L0B}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 8, output_width = 8, pad_left = 0, window = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0b>>
  return
}

// -----

func.func @img2col_width(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>, %i: index) {
  // expected-error @below {{has a width of 32768, but the instruction takes at most 32767}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 32768, output_width = 8, pad_left = 0, window = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @img2col_stride(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>, %i: index) {
  // expected-error @below {{has a stride of 64, but the instruction takes at most 63}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 8, output_width = 8, pad_left = 0, window = array<i64: 1, 1>, strides = array<i64: 1, 64>, dilations = array<i64: 1, 1>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @img2col_window(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>, %i: index) {
  // expected-error @below {{has a window of 512, but the instruction takes at most 511}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 8, output_width = 8, pad_left = 0, window = array<i64: 1, 512>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @img2col_dilation(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>, %i: index) {
  // expected-error @below {{has a dilation of 256, but the instruction takes at most 255}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 8, output_width = 8, pad_left = 0, window = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 256>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @img2col_padding(%a: memref<64x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0a>>, %i: index) {
  // expected-error @below {{has a left padding of 256, but the instruction takes at most 255}}
  ascend.img2col %a[%i, %i] to %b pad_top(%i) {width = 8, output_width = 8, pad_left = 256, window = array<i64: 1, 1>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>} : memref<64x16xf16, #ascend.mem<l1>> to memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @mmad_from_l1(%a: memref<16x16xf16, #ascend.mem<l1>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xf32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{needs its left operand in L0A, not in L1}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x16xf16, #ascend.mem<l1>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @mmad_of_two_types(%a: memref<16x16xbf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xf32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{both alike, not 'bf16' and 'f16'}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x16xbf16, #ascend.mem<l0a>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @hf32_of_f16(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xf32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{takes hf32 only with f32 inputs, not with 'f16'}}
  ascend.mmad %a, %b into %c init(%i) hf32 : memref<16x16xf16, #ascend.mem<l0a>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @integer_sum_of_floats(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xi32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{needs its accumulator and bias to be 'f32'}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x16xf16, #ascend.mem<l0a>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<16x16xi32, #ascend.mem<l0c>>
  return
}

// -----

func.func @mmad_too_deep(%a: memref<16x4096xi8, #ascend.mem<l0a>>, %b: memref<4096x16xi8, #ascend.mem<l0b>>, %c: memref<16x16xi32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{takes sizes up to 4095, not 4096}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x4096xi8, #ascend.mem<l0a>>, memref<4096x16xi8, #ascend.mem<l0b>> into memref<16x16xi32, #ascend.mem<l0c>>
  return
}

// -----

func.func @short_bias(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xf32, #ascend.mem<l0c>>, %i: i1, %d: memref<1x8xf32, #ascend.mem<bt>>) {
  // expected-error @below {{needs its bias to be [1, 16], not [1, 8]}}
  ascend.mmad %a, %b into %c init(%i) bias(%d : memref<1x8xf32, #ascend.mem<bt>>) : memref<16x16xf16, #ascend.mem<l0a>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @depths_differ(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<32x16xf16, #ascend.mem<l0b>>, %c: memref<16x16xf32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{needs its right operand to be [16, ?], not [32, 16]}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x16xf16, #ascend.mem<l0a>>, memref<32x16xf16, #ascend.mem<l0b>> into memref<16x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @wrong_accumulator(%a: memref<16x16xf16, #ascend.mem<l0a>>, %b: memref<16x16xf16, #ascend.mem<l0b>>, %c: memref<32x16xf32, #ascend.mem<l0c>>, %i: i1) {
  // expected-error @below {{needs its accumulator to be [16, 16], not [32, 16]}}
  ascend.mmad %a, %b into %c init(%i) : memref<16x16xf16, #ascend.mem<l0a>>, memref<16x16xf16, #ascend.mem<l0b>> into memref<32x16xf32, #ascend.mem<l0c>>
  return
}

// -----

func.func @fixpipe_from_l1(%a: memref<16x16xf32, #ascend.mem<l1>>, %b: memref<16x16xf32>) {
  // expected-error @below {{needs its source in L0C, not in L1}}
  ascend.fixpipe %a to %b : memref<16x16xf32, #ascend.mem<l1>> to memref<16x16xf32>
  return
}

// -----

func.func @i8_without_a_scale(%a: memref<16x16xi32, #ascend.mem<l0c>>, %b: memref<16x16xi8>) {
  // expected-error @below {{cannot convert 'i32' to 'i8' without a scale}}
  ascend.fixpipe %a to %b : memref<16x16xi32, #ascend.mem<l0c>> to memref<16x16xi8>
  return
}

// -----

func.func @f32_with_a_scale(%a: memref<16x16xf32, #ascend.mem<l0c>>, %b: memref<16x16xf32>, %s: f32) {
  // expected-error @below {{cannot convert 'f32' to 'f32' with a scale}}
  ascend.fixpipe %a to %b scale(%s : f32) : memref<16x16xf32, #ascend.mem<l0c>> to memref<16x16xf32>
  return
}

// -----

func.func @zero_point_of_floats(%a: memref<16x16xf32, #ascend.mem<l0c>>, %b: memref<16x16xf16>) {
  // expected-error @below {{takes a zero_point only for an i8 target}}
  ascend.fixpipe %a to %b zero_point(1) : memref<16x16xf32, #ascend.mem<l0c>> to memref<16x16xf16>
  return
}

// -----

func.func @scales_in_gm(%a: memref<16x16xi32, #ascend.mem<l0c>>, %b: memref<16x16xi8>, %s: memref<1x16xf32>) {
  // expected-error @below {{needs its scale in FB, not in GM}}
  ascend.fixpipe %a to %b scale(%s : memref<1x16xf32>) : memref<16x16xi32, #ascend.mem<l0c>> to memref<16x16xi8>
  return
}

// -----

func.func @narrow_strips(%a: memref<16x16xf32, #ascend.mem<l0c>>, %b: memref<4x16x4xf32>) {
  // expected-error @below {{writes strips that are 8, 16 or 32 wide}}
  ascend.fixpipe %a to %b : memref<16x16xf32, #ascend.mem<l0c>> to memref<4x16x4xf32>
  return
}

// -----

func.func @fill_with_another_type(%value: f32, %a: memref<16x16xf16, #ascend.mem<l1>>) {
  // expected-error @below {{needs a value of its target's element type}}
  ascend.fill %value into %a : f32, memref<16x16xf16, #ascend.mem<l1>>
  return
}

// -----

func.func @fill_outside_l1(%value: f16, %a: memref<16x16xf16, #ascend.mem<l0a>>) {
  // expected-error @below {{L1}}
  ascend.fill %value into %a : f16, memref<16x16xf16, #ascend.mem<l0a>>
  return
}

// -----

func.func @fill_on_the_wrong_core(%value: f16, %a: memref<16x16xf16, #ascend.mem<l1>>) {
  ascend.launch "k" {
    ascend.vector %core in 1 {
      // expected-error @below {{runs on a Cube core}}
      ascend.fill %value into %a : f16, memref<16x16xf16, #ascend.mem<l1>>
    }
  }
  return
}
