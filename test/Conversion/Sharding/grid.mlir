// A grid of two axes. Ranks along the first lie 4 apart.
// Each function computes what it does on one card, with no collectives but those listed.

// RUN: ascend-opt %s --ascend-fuse | FileCheck %s --implicit-check-not=ascend.all_ \
// RUN:   --implicit-check-not=ascend.unmodelled --implicit-check-not=scf.if

!a = tensor<8x16xf32>
!b = tensor<16x12xf32>
!c = tensor<8x12xf32>

shard.grid @g(shape = 2x4)

// RUN: ascend-run %s --compare --entry data_and_tensor_parallel
// CHECK-LABEL: @data_and_tensor_parallel(
// CHECK: ascend.all_reduce add {{.*}} ranks 4 :
func.func @data_and_tensor_parallel(%x: !a, %up: tensor<16x16xf32>, %down: !b, %bias: !c) -> !c {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @g split_axes = [[], [1]] : !shard.sharding
  %inner = shard.sharding @g split_axes = [[1]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %ups = shard.shard %up to %columns : tensor<16x16xf32>
  %downs = shard.shard %down to %inner : !b
  %zeros = arith.constant dense<0.0> : !a
  %h = linalg.matmul ins(%xs, %ups : !a, tensor<16x16xf32>) outs(%zeros : !a) -> !a
  %t = math.tanh %h : !a
  %y = linalg.matmul ins(%t, %downs : !a, !b) outs(%bias : !c) -> !c
  %ys = shard.shard %y to %rows : !c
  return %ys : !c
}

// RUN: ascend-run %s --compare --entry all_in_blocks
// CHECK-LABEL: @all_in_blocks(
// CHECK: ascend.all_gather
// CHECK: ascend.all_gather
func.func @all_in_blocks(%x: !a, %w: !b, %bias: !c) -> !c {
  %blocks = shard.sharding @g split_axes = [[0], [1]] : !shard.sharding
  %xs = shard.shard %x to %blocks : !a
  %ws = shard.shard %w to %blocks : !b
  %y = linalg.matmul ins(%xs, %ws : !a, !b) outs(%bias : !c) -> !c
  %ys = shard.shard %y to %blocks : !c
  return %ys : !c
}

// RUN: ascend-run %s --compare --entry sum_over_both_axes
// CHECK-LABEL: @sum_over_both_axes(
// CHECK: ascend.all_reduce add {{.*}} ranks 8 :
func.func @sum_over_both_axes(%x: !a, %w: !b, %bias: !c) -> !c {
  %both = shard.sharding @g split_axes = [[0, 1]] : !shard.sharding
  %all_columns = shard.sharding @g split_axes = [[], [0, 1]] : !shard.sharding
  %xs = shard.shard %x to %all_columns : !a
  %ws = shard.shard %w to %both : !b
  %y = linalg.matmul ins(%xs, %ws : !a, !b) outs(%bias : !c) -> !c
  return %y : !c
}

// RUN: ascend-run %s --compare --entry sum_of_blocks
// CHECK-LABEL: @sum_of_blocks(
// CHECK: ascend.all_reduce add {{.*}} ranks 4 :
// CHECK: ascend.all_reduce add {{.*}} ranks 2 stride 4 :
func.func @sum_of_blocks(%x: !a, %start: tensor<f32>) -> tensor<f32> {
  %flipped = shard.sharding @g split_axes = [[1], [0]] : !shard.sharding
  %xs = shard.shard %x to %flipped : !a
  %y = linalg.reduce { arith.addf } ins(%xs : !a) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %y : tensor<f32>
}

// RUN: ascend-run %s --compare --entry blocks_to_flipped
// CHECK-LABEL: @blocks_to_flipped(
// CHECK: ascend.all_gather
// CHECK: ascend.all_to_all
func.func @blocks_to_flipped(%x: !a) -> !a {
  %blocks = shard.sharding @g split_axes = [[0], [1]] : !shard.sharding
  %flipped = shard.sharding @g split_axes = [[1], [0]] : !shard.sharding
  %xs = shard.shard %x to %blocks : !a
  %y = shard.shard %xs to %flipped annotate_for_users : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry both_to_reversed
// CHECK-LABEL: @both_to_reversed(
// CHECK: ascend.all_gather
// CHECK: ascend.all_gather
func.func @both_to_reversed(%x: !a) -> !a {
  %both = shard.sharding @g split_axes = [[0, 1]] : !shard.sharding
  %reversed = shard.sharding @g split_axes = [[1, 0]] : !shard.sharding
  %xs = shard.shard %x to %both : !a
  %y = shard.shard %xs to %reversed annotate_for_users : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry both_to_all_columns
// CHECK-LABEL: @both_to_all_columns(
// CHECK: ascend.all_gather
// CHECK: ascend.all_to_all
func.func @both_to_all_columns(%x: !a) -> !a {
  %both = shard.sharding @g split_axes = [[0, 1]] : !shard.sharding
  %all_columns = shard.sharding @g split_axes = [[], [0, 1]] : !shard.sharding
  %xs = shard.shard %x to %both : !a
  %y = shard.shard %xs to %all_columns annotate_for_users : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry whole_to_blocks
// CHECK-LABEL: @whole_to_blocks(
func.func @whole_to_blocks(%x: !a) -> !a {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %blocks = shard.sharding @g split_axes = [[0], [1]] : !shard.sharding
  %xs = shard.shard %x to %whole : !a
  %y = shard.shard %xs to %blocks annotate_for_users : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry reversed_to_whole
// CHECK-LABEL: @reversed_to_whole(
// CHECK: ascend.all_gather
// CHECK: ascend.all_gather
func.func @reversed_to_whole(%x: !a) -> !a {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %reversed = shard.sharding @g split_axes = [[1, 0]] : !shard.sharding
  %xs = shard.shard %x to %reversed : !a
  %y = shard.shard %xs to %whole annotate_for_users : !a
  return %y : !a
}
