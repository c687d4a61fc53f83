// RUN: ascend-opt %s --split-input-file --verify-diagnostics

func.func @axis_not_divided(%x: tensor<8xf16>) {
  // expected-error @below {{splits axis 0 of size 8, which 3 ranks do not divide; pad it to 9}}
  %y = ascend.reduce_scatter add %x axis 0 ranks 3 : tensor<8xf16> -> tensor<2xf16>
  return
}

// -----

func.func @split_not_divided(%x: tensor<8x6xf16>) {
  // expected-error @below {{splits axis 1 of size 6, which 4 ranks do not divide; pad it to 8}}
  %y = ascend.all_to_all %x split 1 concat 0 ranks 4 : tensor<8x6xf16> -> tensor<32x1xf16>
  return
}

// -----

func.func @no_such_axis(%x: tensor<8xf16>) {
  // expected-error @below {{has axis 1, but its input has 1 dimensions}}
  %y = ascend.all_gather %x axis 1 ranks 2 : tensor<8xf16> -> tensor<16xf16>
  return
}

// -----

func.func @wrong_shape(%x: tensor<8xf16>) {
  // expected-error @below {{32}}
  %y = ascend.all_gather %x axis 0 ranks 4 : tensor<8xf16> -> tensor<16xf16>
  return
}

// -----

func.func @wrong_type(%x: tensor<8xf16>) {
  // expected-error @below {{takes 'f16' but gives 'f32'; convert before or after it}}
  %y = ascend.all_reduce add %x ranks 2 : tensor<8xf16> -> tensor<8xf32>
  return
}

// -----

func.func @complex(%x: tensor<8xcomplex<f32>>) {
  // expected-error @below {{works on integers and floats}}
  %y = ascend.broadcast %x root 0 ranks 2 : tensor<8xcomplex<f32>> -> tensor<8xcomplex<f32>>
  return
}

// -----

func.func @dynamic(%x: tensor<?xf16>) {
  // expected-error @below {{must be statically shaped}}
  %y = ascend.all_reduce add %x ranks 2 : tensor<?xf16> -> tensor<?xf16>
  return
}

// -----

func.func @root_outside(%x: tensor<8xf16>) {
  // expected-error @below {{has root 4, but its group has places 0 to 3}}
  %y = ascend.broadcast %x root 4 ranks 4 : tensor<8xf16> -> tensor<8xf16>
  return
}

// -----

func.func @no_ranks(%x: tensor<8xf16>) {
  // expected-error @below {{attribute 'ranks' failed to satisfy constraint}}
  %y = ascend.all_reduce add %x ranks 0 : tensor<8xf16> -> tensor<8xf16>
  return
}

// -----

func.func @too_many_ranks(%x: tensor<8xf16>) {
  // expected-error @below {{spans 2097152 ranks, and 1048576 is the most}}
  %y = ascend.all_reduce add %x ranks 2048 stride 1024 : tensor<8xf16> -> tensor<8xf16>
  return
}

// -----

func.func @no_output(%x: tensor<8xf16>) {
  // expected-error @below {{either gives a tensor for a tensor, or writes a buffer `into` a buffer}}
  ascend.all_reduce add %x ranks 2 : tensor<8xf16>
  return
}

// -----

func.func @tensor_into_buffer(%x: tensor<8xf16>, %b: memref<8xf16>) {
  // expected-error @below {{either gives a tensor for a tensor}}
  ascend.all_reduce add %x into %b ranks 2 : tensor<8xf16> into memref<8xf16>
  return
}

// -----

func.func @receive_nothing(%peer: index) {
  // expected-error @below {{either gives a tensor for a tensor}}
  ascend.receive from %peer ranks 2
  return
}

// -----

func.func @on_chip(%a: memref<8xf16, #ascend.mem<ub>>, %peer: index) {
  // expected-error @below {{works on GM}}
  ascend.send %a to %peer ranks 2 : memref<8xf16, #ascend.mem<ub>>
  return
}

// -----

module attributes {ascend.ranks = 6} {
  func.func @groups_do_not_divide(%x: tensor<8xf16>) {
    // expected-error @below {{has groups of 2 ranks with stride 2, which do not divide the module's 6 ranks}}
    %y = ascend.all_reduce add %x ranks 2 stride 2 : tensor<8xf16> -> tensor<8xf16>
    return
  }
}

// -----

func.func @in_a_kernel(%x: tensor<8xf16>) {
  %r = ascend.kernel "k" ins(%x : tensor<8xf16>) -> tensor<8xf16> {
  ^bb0(%own: tensor<8xf16>):
    // expected-error @below {{must stand outside kernels and launches}}
    %y = ascend.all_reduce add %own ranks 2 : tensor<8xf16> -> tensor<8xf16>
    ascend.yield %y : tensor<8xf16>
  }
  return
}
