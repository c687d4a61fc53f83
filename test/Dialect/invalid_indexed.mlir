// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// The ops on tensors that go by groups, blocks, order or indices, and plain images.

func.func @groups_of_two_types(%x: tensor<8x4xf16>, %w: tensor<3x4x2xi8>, %e: tensor<3xi32>) {
  // expected-error @below {{both alike, not 'f16' and 'i8'}}
  %y = ascend.grouped_matmul %x, %w ends(%e) : (tensor<8x4xf16>, tensor<3x4x2xi8>, tensor<3xi32>) ->
      tensor<8x2xf32>
  return
}

// -----

func.func @groups_with_a_batch(%x: tensor<1x8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs matrices, which have rank 2}}
  %y = ascend.grouped_matmul %x, %w ends(%e) : (tensor<1x8x4xf16>, tensor<3x4x2xf16>, tensor<3xi32>)
      -> tensor<8x2xf32>
  return
}

// -----

func.func @more_matrices_than_groups(%x: tensor<8x4xf16>, %w: tensor<4x4x2xf16>, %e: tensor<3xi32>)
    {
  // expected-error @below {{needs its right operand to be [3, 4, 2], not [4, 4, 2]}}
  %y = ascend.grouped_matmul %x, %w ends(%e) : (tensor<8x4xf16>, tensor<4x4x2xf16>, tensor<3xi32>)
      -> tensor<8x2xf32>
  return
}

// -----

func.func @groups_not_transposed(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs its right operand to be [3, 2, 4], not [3, 4, 2]}}
  %y = ascend.grouped_matmul %x, %w ends(%e) {transpose_b} : (tensor<8x4xf16>, tensor<3x4x2xf16>,
      tensor<3xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @groups_lose_rows(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs its result to be [8, 2], not [7, 2]}}
  %y = ascend.grouped_matmul %x, %w ends(%e) : (tensor<8x4xf16>, tensor<3x4x2xf16>, tensor<3xi32>)
      -> tensor<7x2xf32>
  return
}

// -----

func.func @one_bias_for_all_groups(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>,
    %b: tensor<2xf32>) {
  // expected-error @below {{needs its bias to be [3, 2], not [2]}}
  %y = ascend.grouped_matmul %x, %w ends(%e) bias(%b) : (tensor<8x4xf16>, tensor<3x4x2xf16>,
      tensor<3xi32>, tensor<2xf32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @scales_of_other_columns(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>,
    %s: tensor<3x4xf32>) {
  // expected-error @below {{needs its scale to be [3, 2], not [3, 4]}}
  %y = ascend.grouped_matmul %x, %w ends(%e) scale(%s) : (tensor<8x4xf16>, tensor<3x4x2xf16>,
      tensor<3xi32>, tensor<3x4xf32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @integer_bias_of_floats(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>,
    %b: tensor<3x2xi32>) {
  // expected-error @below {{needs a bias of i32 with integers, and of floats with floats}}
  %y = ascend.grouped_matmul %x, %w ends(%e) bias(%b) : (tensor<8x4xf16>, tensor<3x4x2xf16>,
      tensor<3xi32>, tensor<3x2xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @scaled_to_integers(%x: tensor<8x4xi8>, %w: tensor<3x4x2xi8>, %e: tensor<3xi32>,
    %s: tensor<3x2xf32>) {
  // expected-error @below {{needs a scale, and with it a result, of floats}}
  %y = ascend.grouped_matmul %x, %w ends(%e) scale(%s) : (tensor<8x4xi8>, tensor<3x4x2xi8>,
      tensor<3xi32>, tensor<3x2xf32>) -> tensor<8x2xi32>
  return
}

// -----

func.func @too_few_ends(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs 3 assumed_ends that rise to 8}}
  %y = ascend.grouped_matmul %x, %w ends(%e) {assumed_ends = array<i64: 4, 8>} : (tensor<8x4xf16>,
      tensor<3x4x2xf16>, tensor<3xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @ends_that_fall(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs 3 assumed_ends that rise to 8}}
  %y = ascend.grouped_matmul %x, %w ends(%e) {assumed_ends = array<i64: 5, 4, 8>} :
      (tensor<8x4xf16>, tensor<3x4x2xf16>, tensor<3xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @negative_end(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs 3 assumed_ends that rise to 8}}
  %y = ascend.grouped_matmul %x, %w ends(%e) {assumed_ends = array<i64: -1, 4, 8>} :
      (tensor<8x4xf16>, tensor<3x4x2xf16>, tensor<3xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @rows_beyond_the_ends(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %e: tensor<3xi32>) {
  // expected-error @below {{needs 3 assumed_ends that rise to 8}}
  %y = ascend.grouped_matmul %x, %w ends(%e) {assumed_ends = array<i64: 2, 4, 7>} :
      (tensor<8x4xf16>, tensor<3x4x2xf16>, tensor<3xi32>) -> tensor<8x2xf32>
  return
}

// -----

func.func @short_blocks(%a: tensor<8x64xi8>, %sa: tensor<8x4xf32>, %b: tensor<64x4xi8>,
    %sb: tensor<4x4xf32>) {
  // expected-error @below {{cannot cut a K of 64 into 4 blocks of a multiple of 32}}
  %c = ascend.scaled_matmul %a * %sa, %b * %sb : (tensor<8x64xi8>, tensor<8x4xf32>, tensor<64x4xi8>,
      tensor<4x4xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @no_blocks(%a: tensor<8x64xi8>, %sa: tensor<8x0xf32>, %b: tensor<64x4xi8>,
    %sb: tensor<4x2xf32>) {
  // expected-error @below {{cannot cut a K of 64 into 0 blocks}}
  %c = ascend.scaled_matmul %a * %sa, %b * %sb : (tensor<8x64xi8>, tensor<8x0xf32>, tensor<64x4xi8>,
      tensor<4x2xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @scales_of_other_rows(%a: tensor<8x64xi8>, %sa: tensor<7x2xf32>, %b: tensor<64x4xi8>,
    %sb: tensor<4x2xf32>) {
  // expected-error @below {{needs its left scales to be [8, 2], not [7, 2]}}
  %c = ascend.scaled_matmul %a * %sa, %b * %sb : (tensor<8x64xi8>, tensor<7x2xf32>, tensor<64x4xi8>,
      tensor<4x2xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @scales_transposed(%a: tensor<8x64xi8>, %sa: tensor<8x2xf32>, %b: tensor<64x4xi8>,
    %sb: tensor<2x4xf32>) {
  // expected-error @below {{needs its right scales to be [4, 2], not [2, 4]}}
  %c = ascend.scaled_matmul %a * %sa, %b * %sb : (tensor<8x64xi8>, tensor<8x2xf32>, tensor<64x4xi8>,
      tensor<2x4xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @blocks_of_another_k(%a: tensor<8x64xi8>, %sa: tensor<8x2xf32>, %b: tensor<32x4xi8>,
    %sb: tensor<4x2xf32>) {
  // expected-error @below {{needs its right operand to be [64, 4], not [32, 4]}}
  %c = ascend.scaled_matmul %a * %sa, %b * %sb : (tensor<8x64xi8>, tensor<8x2xf32>, tensor<32x4xi8>,
      tensor<4x2xf32>) -> tensor<8x4xf32>
  return
}

// -----

func.func @f4_without_scales(%a: tensor<8x8xf4E2M1FN>) {
  // expected-error @below {{needs scales with f4 operands; use ascend.scaled_matmul}}
  %c = ascend.matmul %a, %a : tensor<8x8xf4E2M1FN>, tensor<8x8xf4E2M1FN> -> tensor<8x8xf32>
  return
}

// -----

func.func @top_beyond_the_rank(%x: tensor<4x8xf32>) {
  // expected-error @below {{goes along dimension 2 of a tensor of rank 2}}
  %y:2 = ascend.top_k %x along 2 : tensor<4x8xf32> -> tensor<4x2xf32>, tensor<4x2xi32>
  return
}

// -----

func.func @top_of_too_few(%x: tensor<4x8xf32>) {
  // expected-error @below {{cannot take 9 of 8 elements}}
  %y:2 = ascend.top_k %x along 1 : tensor<4x8xf32> -> tensor<4x9xf32>, tensor<4x9xi32>
  return
}

// -----

func.func @top_along_the_other(%x: tensor<4x8xf32>) {
  // expected-error @below {{needs its values to be [?, 8], not [4, 2]}}
  %y:2 = ascend.top_k %x along 0 : tensor<4x8xf32> -> tensor<4x2xf32>, tensor<4x2xi32>
  return
}

// -----

func.func @more_places_than_values(%x: tensor<4x8xf32>) {
  // expected-error @below {{needs its places to be [4, 2], not [4, 3]}}
  %y:2 = ascend.top_k %x along 1 : tensor<4x8xf32> -> tensor<4x2xf32>, tensor<4x3xi32>
  return
}

// -----

func.func @top_of_another_type(%x: tensor<4x8xf32>) {
  // expected-error @below {{needs values of the source's element type}}
  %y:2 = ascend.top_k %x along 1 : tensor<4x8xf32> -> tensor<4x2xf16>, tensor<4x2xi32>
  return
}

// -----

func.func @sums_of_a_scalar(%x: tensor<f32>) {
  // expected-error @below {{goes along dimension 0 of a tensor of rank 0}}
  %y = ascend.cumsum %x along 0 : tensor<f32>
  return
}

// -----

func.func @put_into_a_vector(%u: tensor<2x8xf32>, %x: tensor<8xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{needs matrices, which have rank 2}}
  %y = ascend.put_rows %u into %x[%i] : tensor<2x8xf32>, tensor<2xi32> into tensor<8xf32>
  return
}

// -----

func.func @put_another_type(%u: tensor<2x8xf16>, %x: tensor<4x8xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{needs a source of the destination's element type}}
  %y = ascend.put_rows %u into %x[%i] : tensor<2x8xf16>, tensor<2xi32> into tensor<4x8xf32>
  return
}

// -----

func.func @more_places_than_rows(%u: tensor<2x8xf32>, %x: tensor<4x8xf32>, %i: tensor<3xi32>) {
  // expected-error @below {{needs its rows to be [2], not [3]}}
  %y = ascend.put_rows %u into %x[%i] : tensor<2x8xf32>, tensor<3xi32> into tensor<4x8xf32>
  return
}

// -----

func.func @put_shorter_rows(%u: tensor<2x7xf32>, %x: tensor<4x8xf32>, %i: tensor<2xi32>) {
  // expected-error @below {{needs its source to be [2, 8], not [2, 7]}}
  %y = ascend.put_rows %u into %x[%i] : tensor<2x7xf32>, tensor<2xi32> into tensor<4x8xf32>
  return
}

// -----

func.func @layout_of_a_matrix(%x: tensor<1x3x8x6xf16>, %w: tensor<1x1x1x16x16xf16>) {
  // expected-error @below {{takes only nchw or nhwc as its layout}}
  %y = ascend.conv2d %x, %w layout nd {window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x3x8x6xf16>, tensor<1x1x1x16x16xf16> -> tensor<1x5x8x6xf16>
  return
}

// -----

func.func @blocked_image_with_a_layout(%x: tensor<1x1x8x6x16xf16>, %w: tensor<1x1x1x16x16xf16>) {
  // expected-error @below {{needs images of rank 4, and a filter of rank 5}}
  %y = ascend.conv2d %x, %w layout nchw {window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x1x8x6x16xf16>, tensor<1x1x1x16x16xf16> -> tensor<1x5x8x6xf16>
  return
}

// -----

func.func @input_in_the_other_layout(%x: tensor<1x3x8x6xf16>, %w: tensor<1x1x1x16x16xf16>) {
  // expected-error @below {{needs its input to be [1, 3, 8, 3], not [1, 3, 8, 6]}}
  %y = ascend.conv2d %x, %w layout nhwc {window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x3x8x6xf16>, tensor<1x1x1x16x16xf16> -> tensor<1x5x8x6xf16>
  return
}

// -----

func.func @result_in_the_other_layout(%x: tensor<1x3x8x6xf16>, %w: tensor<1x1x1x16x16xf16>) {
  // expected-error @below {{needs its result to be [1, 5, 8, 6], not [1, 8, 6, 5]}}
  %y = ascend.conv2d %x, %w layout nchw {window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x3x8x6xf16>, tensor<1x1x1x16x16xf16> -> tensor<1x8x6x5xf16>
  return
}

// -----

func.func @groups_within_a_block(%x: tensor<1x6x8x6xf16>, %w: tensor<2x1x1x16x16xf16>) {
  // expected-error @below {{needs groups whose channels are multiples of 16}}
  %y = ascend.conv2d %x, %w layout nchw {window = array<i64: 1, 1>, strides = array<i64: 1, 1>,
      dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 3, 5>}
      : tensor<1x6x8x6xf16>, tensor<2x1x1x16x16xf16> -> tensor<1x10x8x6xf16>
  return
}
