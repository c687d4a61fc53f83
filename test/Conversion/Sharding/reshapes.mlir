// Our sharding models: a dimension stays split through an op that keeps its parts whole.
// Each function computes what it does on one card, with no collectives but those listed.

// RUN: ascend-opt %s --ascend-fuse | FileCheck %s --implicit-check-not=ascend.all_ \
// RUN:   --implicit-check-not=ascend.unmodelled --implicit-check-not=scf.if

!a = tensor<8x16xf32>
!b = tensor<16x12xf32>
!c = tensor<8x12xf32>

shard.grid @g(shape = 4)

// RUN: ascend-run %s --compare --entry heads
// CHECK-LABEL: @heads(
func.func @heads(%x: !a) -> !a {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %heads = tensor.expand_shape %xs [[0], [1, 2]] output_shape [8, 4, 4] : !a into tensor<8x4x4xf32>
  %empty = tensor.empty() : tensor<8x4x4xf32>
  %p = linalg.softmax dimension(2) ins(%heads : tensor<8x4x4xf32>) outs(%empty : tensor<8x4x4xf32>) -> tensor<8x4x4xf32>
  %y = tensor.collapse_shape %p [[0], [1, 2]] : tensor<8x4x4xf32> into !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry batch_of_one
// CHECK-LABEL: @batch_of_one(
func.func @batch_of_one(%x: !a) -> tensor<1x8x16xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %batch = tensor.expand_shape %xs [[0, 1], [2]] output_shape [1, 8, 16] : !a into tensor<1x8x16xf32>
  %y = math.exp %batch : tensor<1x8x16xf32>
  return %y : tensor<1x8x16xf32>
}

// RUN: ascend-run %s --compare --entry tosa_reshape
// CHECK-LABEL: @tosa_reshape(
func.func @tosa_reshape(%x: !a) -> tensor<4x32xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %s = tosa.const_shape {values = dense<[4, 32]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.reshape %xs, %s : (!a, !tosa.shape<2>) -> tensor<4x32xf32>
  return %y : tensor<4x32xf32>
}

// RUN: ascend-run %s --compare --entry inner_dimension_collapsed
// CHECK-LABEL: @inner_dimension_collapsed(
// CHECK: ascend.all_gather
func.func @inner_dimension_collapsed(%x: !a) -> tensor<128xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %flat = tensor.collapse_shape %xs [[0, 1]] : !a into tensor<128xf32>
  %y = math.exp %flat : tensor<128xf32>
  return %y : tensor<128xf32>
}

// RUN: ascend-run %s --compare --entry halves_swapped
// CHECK-LABEL: @halves_swapped(
func.func @halves_swapped(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %low = tensor.extract_slice %xs[0, 0] [8, 8] [1, 1] : !a to tensor<8x8xf32>
  %high = tensor.extract_slice %xs[0, 8] [8, 8] [1, 1] : !a to tensor<8x8xf32>
  %y = tensor.concat dim(1) %high, %low : (tensor<8x8xf32>, tensor<8x8xf32>) -> !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry halves_swapped_across_ranks
// CHECK-LABEL: @halves_swapped_across_ranks(
// CHECK: ascend.all_gather
// CHECK: ascend.all_gather
func.func @halves_swapped_across_ranks(%x: !a) -> !a {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %low = tensor.extract_slice %xs[0, 0] [8, 8] [1, 1] : !a to tensor<8x8xf32>
  %high = tensor.extract_slice %xs[0, 8] [8, 8] [1, 1] : !a to tensor<8x8xf32>
  %y = tensor.concat dim(1) %high, %low : (tensor<8x8xf32>, tensor<8x8xf32>) -> !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry last_token
// CHECK-LABEL: @last_token(
// CHECK: ascend.all_gather
func.func @last_token(%x: !a) -> tensor<16xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = tensor.extract_slice %xs[7, 0] [1, 16] [1, 1] : !a to tensor<16xf32>
  %z = math.exp %y : tensor<16xf32>
  return %z : tensor<16xf32>
}

// RUN: ascend-run %s --compare --entry padded
// CHECK-LABEL: @padded(
func.func @padded(%x: !a) -> tensor<8x20xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %one = arith.constant 1.0 : f32
  %y = tensor.pad %xs low[0, 1] high[0, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f32
  } : !a to tensor<8x20xf32>
  return %y : tensor<8x20xf32>
}
