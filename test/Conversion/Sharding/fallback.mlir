// Ops that upstream cannot partition are split along the loops that allow it, or else get whole operands.
// Each function computes what it does on one card, with no collectives but those listed.

// RUN: ascend-opt %s --ascend-fuse | FileCheck %s --implicit-check-not=ascend.all_ \
// RUN:   --implicit-check-not=ascend.unmodelled --implicit-check-not=scf.if

// RUN: ascend-opt %s --estimate-latency -o /dev/null 2>&1 | FileCheck %s --check-prefix=WARNING
// WARNING-NOT: warning: linalg.conv
// WARNING: warning: scf.for cannot be split as its operands are, so each rank gathers them first

!a = tensor<8x16xf32>
!b = tensor<16x12xf32>
!c = tensor<8x12xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

shard.grid @g(shape = 4)

// RUN: ascend-run %s --compare --entry convolution
// CHECK-LABEL: @convolution(
func.func @convolution(%x: tensor<4x3x6x6xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<4x8x4x4xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : tensor<4x3x6x6xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x8x4x4xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%xs, %w : tensor<4x3x6x6xf32>, tensor<8x3x3x3xf32>)
      outs(%zeros : tensor<4x8x4x4xf32>) -> tensor<4x8x4x4xf32>
  return %y : tensor<4x8x4x4xf32>
}

// RUN: ascend-run %s --compare --entry conv_by_filters
// CHECK-LABEL: @conv_by_filters(
func.func @conv_by_filters(%x: tensor<1x3x6x6xf32>, %w: tensor<8x3x3x3xf32>) -> tensor<1x8x4x4xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %ws = shard.shard %w to %rows : tensor<8x3x3x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x8x4x4xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %ws : tensor<1x3x6x6xf32>, tensor<8x3x3x3xf32>)
      outs(%zeros : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  return %y : tensor<1x8x4x4xf32>
}

// RUN: ascend-run %s --compare --entry pool_by_height
// CHECK-LABEL: @pool_by_height(
// CHECK: ascend.all_gather
func.func @pool_by_height(%x: tensor<1x3x8x8xf32>) -> tensor<1x3x4x4xf32> {
  %third = shard.sharding @g split_axes = [[], [], [0]] : !shard.sharding
  %xs = shard.shard %x to %third : tensor<1x3x8x8xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x3x4x4xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %y = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%xs, %window : tensor<1x3x8x8xf32>, tensor<2x2xf32>) outs(%zeros : tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32>
  %ys = shard.shard %y to %third : tensor<1x3x4x4xf32>
  return %ys : tensor<1x3x4x4xf32>
}

// RUN: ascend-run %s --compare --entry tosa_bias
// CHECK-LABEL: @tosa_bias(
func.func @tosa_bias(%x: !a, %bias: tensor<1x16xf32>) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = tosa.add %xs, %bias : (!a, tensor<1x16xf32>) -> !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry tosa_mean
// CHECK-LABEL: @tosa_mean(
// CHECK: ascend.all_reduce add
func.func @tosa_mean(%x: !a) -> !a {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %s = tosa.reduce_sum %xs {axis = 1 : i32} : (!a) -> tensor<8x1xf32>
  %y = tosa.sub %xs, %s : (!a, tensor<8x1xf32>) -> !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry argmax
// CHECK-LABEL: @argmax(
func.func @argmax(%x: !a) -> tensor<8xi32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = tosa.argmax %xs {axis = 1 : i32} : (!a) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// RUN: ascend-run %s --compare --entry argmax_across_ranks
// CHECK-LABEL: @argmax_across_ranks(
// CHECK: ascend.all_gather
func.func @argmax_across_ranks(%x: !a) -> tensor<8xi32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = tosa.argmax %xs {axis = 1 : i32} : (!a) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// RUN: ascend-run %s --compare --entry two_sums
// CHECK-LABEL: @two_sums(
// CHECK: ascend.all_gather
func.func @two_sums(%x: !a, %s: tensor<8xf32>, %t: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y:2 = linalg.generic {indexing_maps = [#ij, #i, #i], iterator_types = ["parallel", "reduction"]}
      ins(%xs : !a) outs(%s, %t : tensor<8xf32>, tensor<8xf32>) {
  ^bb0(%in: f32, %sum: f32, %squares: f32):
    %square = arith.mulf %in, %in : f32
    %0 = arith.addf %sum, %in : f32
    %1 = arith.addf %squares, %square : f32
    linalg.yield %0, %1 : f32, f32
  } -> (tensor<8xf32>, tensor<8xf32>)
  return %y#0, %y#1 : tensor<8xf32>, tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry unsigned_max
// CHECK-LABEL: @unsigned_max(
// CHECK: ascend.all_gather
func.func @unsigned_max(%x: tensor<8x16xi32>, %start: tensor<8xi32>) -> tensor<8xi32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : tensor<8x16xi32>
  %y = linalg.reduce { arith.maxui } ins(%xs : tensor<8x16xi32>) outs(%start : tensor<8xi32>) dimensions = [1]
  return %y : tensor<8xi32>
}

// RUN: ascend-run %s --compare --entry select_max
// CHECK-LABEL: @select_max(
// CHECK: ascend.all_gather
func.func @select_max(%x: !a, %start: tensor<8xf32>) -> tensor<8xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = linalg.reduce ins(%xs : !a) outs(%start : tensor<8xf32>) dimensions = [1] (%in: f32, %s: f32) {
    %c = arith.cmpf ogt, %s, %in : f32
    %d = arith.select %c, %s, %in : f32
    linalg.yield %d : f32
  }
  return %y : tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry subtracting
// CHECK-LABEL: @subtracting(
// CHECK: ascend.all_gather
func.func @subtracting(%x: !a, %start: tensor<8xf32>) -> tensor<8xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = linalg.reduce ins(%xs : !a) outs(%start : tensor<8xf32>) dimensions = [1] (%in: f32, %s: f32) {
    %d = arith.subf %s, %in : f32
    linalg.yield %d : f32
  }
  return %y : tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry product
// CHECK-LABEL: @product(
// CHECK: ascend.all_gather
func.func @product(%x: !a, %start: tensor<8xf32>) -> tensor<8xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = linalg.reduce { arith.mulf } ins(%xs : !a) outs(%start : tensor<8xf32>) dimensions = [1]
  return %y : tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry row_numbers
// CHECK-LABEL: @row_numbers(
// CHECK: ascend.all_gather
func.func @row_numbers(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %empty = tensor.empty() : !a
  %y = linalg.map ins(%xs : !a) outs(%empty : !a) (%in: f32, %out: f32) {
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    %sum = arith.addf %in, %f : f32
    linalg.yield %sum : f32
  }
  return %y : !a
}

// RUN: ascend-run %s --compare --entry split_table
// CHECK-LABEL: @split_table(
// CHECK: ascend.all_gather
func.func @split_table(%table: !b, %ids: tensor<8xi32>) -> !c {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %ts = shard.shard %table to %rows : !b
  %empty = tensor.empty() : !c
  %y = linalg.generic {indexing_maps = [#i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<8xi32>) outs(%empty : !c) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %value = tensor.extract %ts[%row, %column] : !b
    linalg.yield %value : f32
  } -> !c
  return %y : !c
}

// RUN: ascend-run %s --compare --entry diagonal
// CHECK-LABEL: @diagonal(
// CHECK: ascend.all_gather
func.func @diagonal(%x: tensor<8x8xf32>) -> tensor<8xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : tensor<8x8xf32>
  %e = tensor.empty() : tensor<8xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%xs : tensor<8x8xf32>) outs(%e : tensor<8xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry inserted
// CHECK-LABEL: @inserted(
// CHECK: ascend.all_gather
func.func @inserted(%x: !a, %p: tensor<8x4xf32>) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = tensor.insert_slice %p into %xs[0, 4] [8, 4] [1, 1] : tensor<8x4xf32> into !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry layers_in_a_loop
// CHECK-LABEL: @layers_in_a_loop(
// CHECK: ascend.all_gather
func.func @layers_in_a_loop(%x: !a, %w: tensor<16x16xf32>) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %xs) -> !a {
    %next = linalg.matmul ins(%h, %w : !a, tensor<16x16xf32>) outs(%h : !a) -> !a
    scf.yield %next : !a
  }
  return %y : !a
}

// RUN: ascend-run %s --compare --entry constant
// CHECK-LABEL: @constant(
func.func @constant(%x: tensor<4xf32>) -> tensor<4xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : tensor<4xf32>
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %y = arith.mulf %xs, %c : tensor<4xf32>
  return %y : tensor<4xf32>
}

// RUN: ascend-run %s --compare --entry dense_annotated
// CHECK-LABEL: @dense_annotated(
func.func @dense_annotated(%x: tensor<4xf32>) -> tensor<4xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %cs = shard.shard %c to %rows : tensor<4xf32>
  %y = arith.mulf %x, %cs : tensor<4xf32>
  return %y : tensor<4xf32>
}

// RUN: ascend-run %s --compare --entry splat
// CHECK-LABEL: @splat(
func.func @splat(%x: !a, %s: f32) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %c = tensor.splat %s : !a
  %y = arith.mulf %xs, %c : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry cast
// CHECK-LABEL: @cast(
func.func @cast(%x: !a) -> tensor<?x16xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = math.exp %xs : !a
  %z = tensor.cast %y : !a to tensor<?x16xf32>
  return %z : tensor<?x16xf32>
}

// RUN: ascend-run %s --compare --entry unused_argument
// CHECK-LABEL: @unused_argument(
func.func @unused_argument(%x: !a, %w: !b) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %ws = shard.shard %w to %rows : !b
  return %xs : !a
}

// RUN: ascend-run %s --compare --entry unused_plain
// CHECK-LABEL: @unused_plain(
func.func @unused_plain(%x: !a, %w: !b) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = math.exp %xs : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry same_twice
// CHECK-LABEL: @same_twice(
// CHECK: ascend.all_gather
func.func @same_twice(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : tensor<8x8xf32>
  %y = linalg.matmul ins(%xs, %xs : tensor<8x8xf32>, tensor<8x8xf32>) outs(%xs : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// RUN: ascend-run %s --compare --entry rank0_annotated
// CHECK-LABEL: @rank0_annotated(
// CHECK: ascend.all_reduce add
func.func @rank0_annotated(%x: !a, %start: tensor<f32>) -> tensor<f32> {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = linalg.reduce { arith.addf } ins(%xs : !a) outs(%start : tensor<f32>) dimensions = [0, 1]
  %ys = shard.shard %y to %whole : tensor<f32>
  %e = math.tanh %ys : tensor<f32>
  return %e : tensor<f32>
}

// RUN: ascend-run %s --compare --entry softmax_across_ranks
// CHECK-LABEL: @softmax_across_ranks(
// CHECK: ascend.all_reduce max
// CHECK: ascend.all_gather
func.func @softmax_across_ranks(%x: !a) -> !a {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %empty = tensor.empty() : !a
  %y = linalg.softmax dimension(1) ins(%xs : !a) outs(%empty : !a) -> !a
  %ys = shard.shard %y to %columns : !a
  return %ys : !a
}
