// Each step of the partitioning, by its name.

// RUN: ascend-opt %s --ascend-resolve-grids=ranks=4 -o %t.grid.mlir
// RUN: FileCheck %s --check-prefix=GRID < %t.grid.mlir
// GRID: ascend.ranks = 4
// GRID: shard.grid @cards(shape = 4)

// RUN: ascend-opt %t.grid.mlir --ascend-partition -o %t.part.mlir
// RUN: FileCheck %s --check-prefix=PART < %t.part.mlir
// PART: linalg.matmul {{.*}} tensor<16x64xf32>, tensor<64x32xf32>
// PART: shard.all_reduce

// RUN: ascend-opt %t.part.mlir --ascend-lower-shard-ops | FileCheck %s --check-prefix=OURS
// OURS: ascend.all_reduce

shard.grid @cards(shape = ?)

func.func @split(%x: tensor<16x256xf32>, %w: tensor<256x32xf32>) -> tensor<16x32xf32> {
  %whole = shard.sharding @cards split_axes = [[]] : !shard.sharding
  %by_rows = shard.sharding @cards split_axes = [[0]] : !shard.sharding
  %part = shard.shard %w to %by_rows : tensor<256x32xf32>
  %zeros = arith.constant dense<0.0> : tensor<16x32xf32>
  %sum = linalg.matmul ins(%x, %part : tensor<16x256xf32>, tensor<256x32xf32>)
                       outs(%zeros : tensor<16x32xf32>) -> tensor<16x32xf32>
  %y = shard.shard %sum to %whole : tensor<16x32xf32>
  return %y : tensor<16x32xf32>
}
