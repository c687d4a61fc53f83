// Annotations on a row of cards, in the styles that upstream allows.
// Each function computes what it does on one card, with no collectives but those listed.

// RUN: ascend-opt %s --ascend-fuse | FileCheck %s --implicit-check-not=ascend.all_ \
// RUN:   --implicit-check-not=ascend.unmodelled --implicit-check-not=scf.if

!a = tensor<8x16xf32>
!b = tensor<16x12xf32>
!c = tensor<8x12xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

shard.grid @g(shape = 4)

// RUN: ascend-run %s --compare --entry data_parallel
// CHECK-LABEL: @data_parallel(
func.func @data_parallel(%x: !a, %w: !b) -> !c {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !c
  %init = linalg.fill ins(%zero : f32) outs(%empty : !c) -> !c
  %y = linalg.matmul ins(%xs, %w : !a, !b) outs(%init : !c) -> !c
  %t = math.tanh %y : !c
  %ts = shard.shard %t to %rows : !c
  return %ts : !c
}

// RUN: ascend-run %s --compare --entry initial_value_counts_once
// CHECK-LABEL: @initial_value_counts_once(
// CHECK: ascend.all_reduce add
func.func @initial_value_counts_once(%x: !a, %w: !b, %bias: !c) -> !c {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %ws = shard.shard %w to %rows : !b
  %y = linalg.matmul ins(%xs, %ws : !a, !b) outs(%bias : !c) -> !c
  %ys = shard.shard %y to %whole : !c
  return %ys : !c
}

// RUN: ascend-run %s --compare --entry for_users
// CHECK-LABEL: @for_users(
// CHECK: ascend.all_gather
// CHECK: ascend.all_to_all
func.func @for_users(%x: !a, %w: !b, %bias: !c) -> !c {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %x0 = shard.shard %x to %rows : !a
  %xs = shard.shard %x0 to %whole annotate_for_users : !a
  %w0 = shard.shard %w to %columns : !b
  %ws = shard.shard %w0 to %columns annotate_for_users : !b
  %y = linalg.matmul ins(%xs, %ws : !a, !b) outs(%bias : !c) -> !c
  %y0 = shard.shard %y to %columns : !c
  %ys = shard.shard %y0 to %rows annotate_for_users : !c
  return %ys : !c
}

// RUN: ascend-run %s --compare --entry only_for_users
// CHECK-LABEL: @only_for_users(
func.func @only_for_users(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows annotate_for_users : !a
  %y = math.exp %xs : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry only_the_result
// CHECK-LABEL: @only_the_result(
func.func @only_the_result(%x: !a, %w: !b, %bias: !c) -> !c {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %e = math.exp %x : !a
  %y = linalg.matmul ins(%e, %w : !a, !b) outs(%bias : !c) -> !c
  %ys = shard.shard %y to %columns : !c
  return %ys : !c
}

// RUN: ascend-run %s --compare --entry two_definitions
// CHECK-LABEL: @two_definitions(
// CHECK: ascend.all_to_all
func.func @two_definitions(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %again = shard.shard %xs to %columns : !a
  %y = math.exp %again : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry used_in_two_ways
// CHECK-LABEL: @used_in_two_ways(
// CHECK: ascend.all_to_all
func.func @used_in_two_ways(%x: !a) -> (!a, !a) {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %for_exp = shard.shard %xs to %columns annotate_for_users : !a
  %e = math.exp %for_exp : !a
  %n = arith.negf %xs : !a
  return %e, %n : !a, !a
}

// RUN: ascend-run %s --compare --entry plain_use_beside
// CHECK-LABEL: @plain_use_beside(
func.func @plain_use_beside(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %e = math.exp %xs : !a
  %y = arith.addf %e, %x : !a
  return %y : !a
}

// A weight that is stored in parts is gathered in each call.
// RUN: ascend-run %s --compare --entry fsdp
// CHECK-LABEL: @fsdp(
// CHECK: ascend.all_gather
func.func @fsdp(%x: !a, %w: !b {ascend.weight}, %bias: !c) -> !c {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %w0 = shard.shard %w to %rows : !b
  %ws = shard.shard %w0 to %whole annotate_for_users : !b
  %bs = shard.shard %bias to %rows : !c
  %y = linalg.matmul ins(%xs, %ws : !a, !b) outs(%bs : !c) -> !c
  return %y : !c
}

// RUN: ascend-run %s --compare --entry maximum
// CHECK-LABEL: @maximum(
// CHECK: ascend.all_reduce max
func.func @maximum(%x: !a, %start: tensor<8xf32>) -> tensor<8xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = linalg.reduce { arith.maximumf } ins(%xs : !a) outs(%start : tensor<8xf32>) dimensions = [1]
  return %y : tensor<8xf32>
}

// RUN: ascend-run %s --compare --entry integer_minimum
// CHECK-LABEL: @integer_minimum(
// CHECK: ascend.all_reduce min
func.func @integer_minimum(%x: tensor<8x16xi32>, %start: tensor<8xi32>) -> tensor<8xi32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : tensor<8x16xi32>
  %y = linalg.reduce { arith.minsi } ins(%xs : tensor<8x16xi32>) outs(%start : tensor<8xi32>) dimensions = [1]
  return %y : tensor<8xi32>
}

// RUN: ascend-run %s --compare --entry sum_of_all
// CHECK-LABEL: @sum_of_all(
// CHECK: ascend.all_reduce add
func.func @sum_of_all(%x: !a, %start: tensor<f32>) -> tensor<f32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %y = linalg.reduce { arith.addf } ins(%xs : !a) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %y : tensor<f32>
}

// RUN: ascend-run %s --compare --entry quantised
// CHECK-LABEL: @quantised(
// CHECK: ascend.all_reduce add
func.func @quantised(%x: tensor<8x64xi8>, %w: tensor<64x12xi8>, %bias: tensor<8x12xi32>) -> tensor<8x12xi32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : tensor<8x64xi8>
  %y = linalg.matmul ins(%xs, %w : tensor<8x64xi8>, tensor<64x12xi8>) outs(%bias : tensor<8x12xi32>) -> tensor<8x12xi32>
  return %y : tensor<8x12xi32>
}

// RUN: ascend-run %s --compare --entry broadcast_bias
// CHECK-LABEL: @broadcast_bias(
func.func @broadcast_bias(%x: !a, %bias: tensor<16xf32>) -> !a {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %empty = tensor.empty() : !a
  %wide = linalg.broadcast ins(%bias : tensor<16xf32>) outs(%empty : !a) dimensions = [0]
  %y = linalg.add ins(%xs, %wide : !a, !a) outs(%empty : !a) -> !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry scalar_argument
// CHECK-LABEL: @scalar_argument(
func.func @scalar_argument(%x: !a, %scale: f32) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %empty = tensor.empty() : !a
  %y = linalg.map ins(%xs : !a) outs(%empty : !a) (%in: f32, %out: f32) {
    %scaled = arith.mulf %in, %scale : f32
    linalg.yield %scaled : f32
  }
  return %y : !a
}

// RUN: ascend-run %s --compare --entry splat_annotated
// CHECK-LABEL: @splat_annotated(
func.func @splat_annotated(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %c = arith.constant dense<2.0> : !a
  %cs = shard.shard %c to %rows : !a
  %y = arith.mulf %x, %cs : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry filled
// CHECK-LABEL: @filled(
func.func @filled(%x: !a) -> !a {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : !a
  %es = shard.shard %empty to %rows : !a
  %ones = linalg.fill ins(%one : f32) outs(%es : !a) -> !a
  %y = arith.addf %ones, %x : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry transposed
// CHECK-LABEL: @transposed(
// CHECK: ascend.all_to_all
func.func @transposed(%x: !a) -> tensor<16x8xf32> {
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %empty = tensor.empty() : tensor<16x8xf32>
  %y = linalg.transpose ins(%xs : !a) outs(%empty : tensor<16x8xf32>) permutation = [1, 0]
  %ys = shard.shard %y to %rows : tensor<16x8xf32>
  return %ys : tensor<16x8xf32>
}

// RUN: ascend-run %s --compare --entry embedding
// CHECK-LABEL: @embedding(
func.func @embedding(%table: !b, %ids: tensor<8xi32>) -> !c {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %ts = shard.shard %table to %whole : !b
  %is = shard.shard %ids to %rows : tensor<8xi32>
  %empty = tensor.empty() : !c
  %y = linalg.generic {indexing_maps = [#i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%is : tensor<8xi32>) outs(%empty : !c) {
  ^bb0(%id: i32, %out: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %value = tensor.extract %ts[%row, %column] : !b
    linalg.yield %value : f32
  } -> !c
  return %y : !c
}

// An index is computed whole, and then split.
// RUN: ascend-run %s --compare --entry iota
// CHECK-LABEL: @iota(
func.func @iota(%x: !a) -> !a {
  %whole = shard.sharding @g split_axes = [[]] : !shard.sharding
  %rows = shard.sharding @g split_axes = [[0]] : !shard.sharding
  %xs = shard.shard %x to %rows : !a
  %empty = tensor.empty() : !a
  %m = linalg.generic {indexing_maps = [#ij], iterator_types = ["parallel", "parallel"]} outs(%empty : !a) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i32
    %f = arith.sitofp %n : i32 to f32
    linalg.yield %f : f32
  } -> !a
  %m0 = shard.shard %m to %whole : !a
  %ms = shard.shard %m0 to %rows annotate_for_users : !a
  %y = arith.addf %xs, %ms : !a
  return %y : !a
}

// RUN: ascend-run %s --compare --entry tosa
// CHECK-LABEL: @tosa(
// CHECK: ascend.all_reduce add
func.func @tosa(%x: tensor<1x8x16xf32>, %w: tensor<1x16x12xf32>) -> tensor<1x8x12xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %third = shard.sharding @g split_axes = [[], [], [0]] : !shard.sharding
  %xs = shard.shard %x to %third : tensor<1x8x16xf32>
  %ws = shard.shard %w to %columns : tensor<1x16x12xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.matmul %xs, %ws, %zero, %zero
      : (tensor<1x8x16xf32>, tensor<1x16x12xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x12xf32>
  %z = tosa.sigmoid %y : (tensor<1x8x12xf32>) -> tensor<1x8x12xf32>
  return %z : tensor<1x8x12xf32>
}

// RUN: ascend-run %s --compare --entry tosa_reduce
// CHECK-LABEL: @tosa_reduce(
// CHECK: ascend.all_reduce max
func.func @tosa_reduce(%x: !a) -> tensor<8x1xf32> {
  %columns = shard.sharding @g split_axes = [[], [0]] : !shard.sharding
  %xs = shard.shard %x to %columns : !a
  %y = tosa.reduce_max %xs {axis = 1 : i32} : (!a) -> tensor<8x1xf32>
  return %y : tensor<8x1xf32>
}
