// RUN: ascend-opt %s --split-input-file --verify-diagnostics

// Ops on tensors, and the dialect's attributes.

func.func @kernel_without_arguments(%a: tensor<4xf32>) {
  // expected-error @below {{needs one block argument for each input, of the same type}}
  %r = ascend.kernel "k" ins(%a : tensor<4xf32>) -> tensor<4xf32> {
    %e = tensor.empty() : tensor<4xf32>
    ascend.yield %e : tensor<4xf32>
  }
  return
}

// -----

func.func @kernel_yields_another_type() {
  // expected-error @below {{must end in an ascend.yield of its result types}}
  %r = ascend.kernel "k" -> tensor<8xf32> {
    %e = tensor.empty() : tensor<4xf32>
    ascend.yield %e : tensor<4xf32>
  }
  return
}

// -----

func.func @integers_from_floats(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @below {{gives i32 from i8, and f32, f16 or bf16 from floats, not 'i32' from 'f16'}}
  %c = ascend.matmul %a, %b : tensor<4x8xf16>, tensor<8x2xf16> -> tensor<4x2xi32>
  return
}

// -----

func.func @two_batch_dimensions(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @below {{needs matrices, with at most one batch dimension}}
  %c = ascend.matmul %a, %b : tensor<4x8xf16>, tensor<8x2xf16> -> tensor<1x1x4x2xf16>
  return
}

// -----

func.func @wrong_rows(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @below {{needs its left operand to be [5, 8], not [4, 8]}}
  %c = ascend.matmul %a, %b : tensor<4x8xf16>, tensor<8x2xf16> -> tensor<5x2xf16>
  return
}

// -----

func.func @not_transposed(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @below {{needs its right operand to be [2, 8], not [8, 2]}}
  %c = ascend.matmul %a, %b {transpose_b} : tensor<4x8xf16>, tensor<8x2xf16> -> tensor<4x2xf16>
  return
}

// -----

func.func @not_fractal(%a: tensor<4x8xf16>, %b: tensor<8x2xf16>) {
  // expected-error @below {{needs its right operand to be [1, 1, 16, 16], not [8, 2]}}
  %c = ascend.matmul %a, %b {fractal_b} : tensor<4x8xf16>, tensor<8x2xf16> -> tensor<4x2xf16>
  return
}

// -----

func.func @plain_convolution(%a: tensor<1x1x8x8x16xf16>, %b: tensor<1x9x1x16x16xf16>) {
  // expected-error @below {{needs its input, filter and result to have rank 5}}
  %y = ascend.conv2d %a, %b {window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 16, 16>} : tensor<1x1x8x8x16xf16>, tensor<1x9x1x16x16xf16> -> tensor<1x16x6x6xf16>
  return
}

// -----

func.func @window_too_large(%a: tensor<1x1x8x8x16xf16>, %b: tensor<1x9x1x16x16xf16>) {
  // expected-error @below {{has a window that spans 9 pixels of 8}}
  %y = ascend.conv2d %a, %b {window = array<i64: 9, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 16, 16>} : tensor<1x1x8x8x16xf16>, tensor<1x9x1x16x16xf16> -> tensor<1x1x6x6x16xf16>
  return
}

// -----

func.func @wrong_channels(%a: tensor<1x2x8x8x16xf16>, %b: tensor<1x9x1x16x16xf16>) {
  // expected-error @below {{needs its input to be [1, 1, 8, 8, 16], not [1, 2, 8, 8, 16]}}
  %y = ascend.conv2d %a, %b {window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 16, 16>} : tensor<1x2x8x8x16xf16>, tensor<1x9x1x16x16xf16> -> tensor<1x1x6x6x16xf16>
  return
}

// -----

func.func @wrong_filter(%a: tensor<1x1x8x8x16xf16>, %b: tensor<1x9x1x16x16xf16>) {
  // expected-error @below {{needs its filter to be [1, 6, 1, 16, 16], not [1, 9, 1, 16, 16]}}
  %y = ascend.conv2d %a, %b {window = array<i64: 2, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 16, 16>} : tensor<1x1x8x8x16xf16>, tensor<1x9x1x16x16xf16> -> tensor<1x1x6x6x16xf16>
  return
}

// -----

func.func @wrong_pixels(%a: tensor<1x1x8x8x16xf16>, %b: tensor<1x9x1x16x16xf16>) {
  // expected-error @below {{needs its result to be [1, 1, 6, 6, 16], not [1, 1, 8, 8, 16]}}
  %y = ascend.conv2d %a, %b {window = array<i64: 3, 3>, strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads = array<i64: 0, 0, 0, 0>, channels = array<i64: 16, 16>} : tensor<1x1x8x8x16xf16>, tensor<1x9x1x16x16xf16> -> tensor<1x1x8x8x16xf16>
  return
}

// -----

func.func @integer_attention(%q: tensor<4x8x16xi8>, %k: tensor<4x8x16xi8>, %v: tensor<4x8x16xi8>) {
  // expected-error @below {{needs f16, bf16 or f32, not 'i8'}}
  %o = ascend.attention %q, %k, %v {scale = 1.0 : f32} : (tensor<4x8x16xi8>, tensor<4x8x16xi8>, tensor<4x8x16xi8>) -> tensor<4x8x16xi8>
  return
}

// -----

func.func @keys_without_heads(%q: tensor<4x8x16xf16>, %k: tensor<8x16xf16>, %v: tensor<8x16xf16>) {
  // expected-error @below {{needs tensors of rank 3 and of one element type}}
  %o = ascend.attention %q, %k, %v {scale = 1.0 : f32} : (tensor<4x8x16xf16>, tensor<8x16xf16>, tensor<8x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @heads_do_not_divide(%q: tensor<4x8x16xf16>, %k: tensor<3x8x16xf16>, %v: tensor<3x8x16xf16>) {
  // expected-error @below {{has 3 key heads, which do not divide its 4 query heads}}
  %o = ascend.attention %q, %k, %v {scale = 1.0 : f32} : (tensor<4x8x16xf16>, tensor<3x8x16xf16>, tensor<3x8x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @too_few_keys(%q: tensor<4x8x16xf16>, %k: tensor<4x4x16xf16>, %v: tensor<4x4x16xf16>) {
  // expected-error @below {{is causal with 8 queries but only 4 keys}}
  %o = ascend.attention %q, %k, %v {scale = 1.0 : f32, causal} : (tensor<4x8x16xf16>, tensor<4x4x16xf16>, tensor<4x4x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @wrong_mask(%q: tensor<4x8x16xf16>, %k: tensor<4x8x16xf16>, %v: tensor<4x8x16xf16>, %m: tensor<1x8x8xf16>) {
  // expected-error @below {{needs its mask to be [4, 8, 8], not [1, 8, 8]}}
  %o = ascend.attention %q, %k, %v mask(%m) {scale = 1.0 : f32} : (tensor<4x8x16xf16>, tensor<4x8x16xf16>, tensor<4x8x16xf16>, tensor<1x8x8xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @wrong_key(%q: tensor<4x8x16xf16>, %k: tensor<4x8x32xf16>, %v: tensor<4x8x16xf16>) {
  // expected-error @below {{needs its key to be [4, 8, 16], not [4, 8, 32]}}
  %o = ascend.attention %q, %k, %v {scale = 1.0 : f32} : (tensor<4x8x16xf16>, tensor<4x8x32xf16>, tensor<4x8x16xf16>) -> tensor<4x8x16xf16>
  return
}

// -----

func.func @no_such_conversion(%a: tensor<4x8xf16>) {
  // expected-error @below {{has no conversion from nd to fractal_z with a plain tensor of rank 2}}
  %b = ascend.convert_layout %a nd to fractal_z : tensor<4x8xf16> -> tensor<4x8xf16>
  return
}

// -----

func.func @wrong_blocks(%a: tensor<1x17x4x4xf16>) {
  // expected-error @below {{needs its blocked tensor to be [1, 2, 4, 4, 16], not [1, 1, 4, 4, 16]}}
  %b = ascend.convert_layout %a nchw to nc1hwc0 : tensor<1x17x4x4xf16> -> tensor<1x1x4x4x16xf16>
  return
}

// -----

func.func @latency_as_a_number() {
  // expected-error @below {{ascend.latency must be a dictionary}}
  ascend.barrier all {ascend.latency = 1.0}
  return
}

// -----

func.func @target_as_a_number() {
  // expected-error @below {{ascend.target must name a chip}}
  ascend.barrier all {ascend.target = 910}
  return
}

// -----

func.func @unmodelled_without_a_reason() {
  // expected-error @below {{ascend.unmodelled must be a string}}
  ascend.barrier all {ascend.unmodelled}
  return
}

// -----

func.func @setup_with_a_value() {
  // expected-error @below {{ascend.setup takes no value}}
  ascend.barrier all {ascend.setup = true}
  return
}

// -----

func.func @macs_as_a_float() {
  // expected-error @below {{ascend.macs must be an i64}}
  ascend.barrier all {ascend.macs = 1.0}
  return
}

// -----

func.func @unknown_attribute() {
  // expected-error @below {{unknown attribute ascend.soc; the chip is named by ascend.target}}
  ascend.barrier all {ascend.soc = "910B1"}
  return
}

// -----

func.func @later_format() {
  // expected-error @below {{but this release reads only format 1}}
  ascend.barrier all {ascend.format = 2}
  return
}

// -----

// expected-error @below {{but takes only ascend.weight and ascend.resident, without a value}}
func.func @weight_with_a_value(%w: tensor<4xf32> {ascend.weight = true}) {
  return
}
