// Products are recognised by their structure, in any form.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-run %s --compare --soc 950PR --precision hf32
// RUN: ascend-run %s --compare --soc 910B1 --precision f16 --tiling tm:16,tn:32,tk1:32,tk0:16

// Every product runs on the Cube unit, and transposes fold into its loads.
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all(k.kind != "vector" for g in fs for k in g.kernels if k.macs)' \
// RUN:   'all(sum(k.macs > 0 for k in g.kernels) == 29 for g in fs)' \
// RUN:   'all(sum("linalg.transpose" in k.ops for k in g.kernels if k.macs) == 2 for g in fs)'

#ijk_ki = affine_map<(i, j, k) -> (k, i)>
#ijk_kj = affine_map<(i, j, k) -> (k, j)>
#ijk_ij = affine_map<(i, j, k) -> (i, j)>
#ijk_ik = affine_map<(i, j, k) -> (i, k)>
#ijk_jk = affine_map<(i, j, k) -> (j, k)>
#ij_ji = affine_map<(i, j) -> (j, i)>
#ij_ij = affine_map<(i, j) -> (i, j)>
#ijk_ji = affine_map<(i, j, k) -> (j, i)>
#bijk_ik = affine_map<(b, i, j, k) -> (i, k)>
#bijk_bkj = affine_map<(b, i, j, k) -> (b, k, j)>
#bijk_bij = affine_map<(b, i, j, k) -> (b, i, j)>
#bijk_ibk = affine_map<(b, i, j, k) -> (i, b, k)>
#bijk_kbj = affine_map<(b, i, j, k) -> (k, b, j)>
#bijk_ibj = affine_map<(b, i, j, k) -> (i, b, j)>
#abijk_abik = affine_map<(a, b, i, j, k) -> (a, b, i, k)>
#abijk_abjk = affine_map<(a, b, i, j, k) -> (a, b, j, k)>
#abijk_abij = affine_map<(a, b, i, j, k) -> (a, b, i, j)>
#bijk_bik = affine_map<(b, i, j, k) -> (b, i, k)>
#bijk_ij = affine_map<(b, i, j, k) -> (i, j)>

func.func @main(%in0: tensor<33x70xf32>, %in1: tensor<70x50xf32>, %in2: tensor<70x33xf32>,
    %in3: tensor<50x70xf32>, %in4: tensor<3x17x40xf32>, %in5: tensor<3x40x24xf32>,
    %in6: tensor<3x24x40xf32>, %in7: tensor<40x24xf32>, %in8: tensor<17x40xf32>,
    %in9: tensor<17x3x40xf32>, %in10: tensor<40x3x24xf32>, %in11: tensor<2x3x9x20xf32>,
    %in12: tensor<2x3x11x20xf32>, %in13: tensor<3x17x40xf32>, %in14: tensor<70xf32>,
    %in15: tensor<3x40xf32>, %in16: tensor<70xf32>, %in17: tensor<33x1xf32>,
    %in18: tensor<1x50xf32>, %in19: tensor<2x3x8x4xf32>, %in20: tensor<4x3x8x4xf32>,
    %in21: tensor<33x50xf32>, %in22: tensor<33x40xf32>, %in23: tensor<40x50xf32>,
    %in24: tensor<33x24xf32>, %in25: tensor<24x50xf32>)
    -> (tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<50x33xf32>, tensor<3x17x24xf32>,
    tensor<3x17x24xf32>, tensor<3x17x24xf32>, tensor<3x17x24xf32>, tensor<17x3x24xf32>,
    tensor<2x3x9x11xf32>, tensor<17x24xf32>, tensor<17x24xf32>, tensor<33xf32>, tensor<50xf32>,
    tensor<3x17xf32>, tensor<f32>, tensor<33x50xf32>, tensor<2x4x8x8xf32>, tensor<33x33xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<20x23xf32>,
    tensor<36x50xf32>, tensor<33x50xf32>) {
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %e_33x70xf32 = tensor.empty() : tensor<33x70xf32>
  %e_70x50xf32 = tensor.empty() : tensor<70x50xf32>
  %c0_0_50x33xf32 = arith.constant dense<0.0> : tensor<50x33xf32>
  %c0_0_3x17x24xf32 = arith.constant dense<0.0> : tensor<3x17x24xf32>
  %e_3x40x24xf32 = tensor.empty() : tensor<3x40x24xf32>
  %c0_0_17x3x24xf32 = arith.constant dense<0.0> : tensor<17x3x24xf32>
  %c0_0_2x3x9x11xf32 = arith.constant dense<0.0> : tensor<2x3x9x11xf32>
  %c0_0_17x24xf32 = arith.constant dense<0.0> : tensor<17x24xf32>
  %c0_0_33xf32 = arith.constant dense<0.0> : tensor<33xf32>
  %c0_0_50xf32 = arith.constant dense<0.0> : tensor<50xf32>
  %c0_0_3x17xf32 = arith.constant dense<0.0> : tensor<3x17xf32>
  %c0_0_f32 = arith.constant dense<0.0> : tensor<f32>
  %c0_0_2x4x8x8xf32 = arith.constant dense<0.0> : tensor<2x4x8x8xf32>
  %c0_0_33x33xf32 = arith.constant dense<0.0> : tensor<33x33xf32>
  %s2_5_f32 = arith.constant 2.5 : f32
  %e_33x50xf32 = tensor.empty() : tensor<33x50xf32>
  %c0_0_20x23xf32 = arith.constant dense<0.0> : tensor<20x23xf32>
  %s0_0_f32 = arith.constant 0.0 : f32
  %c0_0_36x50xf32 = arith.constant dense<0.0> : tensor<36x50xf32>
  %c0_5_70x50xf32 = arith.constant dense<0.5> : tensor<70x50xf32>

  // Named, with tails in all three sizes.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Transposed by its maps.
  %1 = linalg.matmul indexing_maps = [#ijk_ki, #ijk_kj, #ijk_ij] ins(%in2, %in1 : tensor<70x33xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %2 = linalg.matmul indexing_maps = [#ijk_ik, #ijk_jk, #ijk_ij] ins(%in0, %in3 : tensor<33x70xf32>, tensor<50x70xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Both operands come from transposes.
  %3 = linalg.transpose ins(%in2 : tensor<70x33xf32>)
      outs(%e_33x70xf32 : tensor<33x70xf32>) permutation = [1, 0]
  %4 = linalg.transpose ins(%in3 : tensor<50x70xf32>)
      outs(%e_70x50xf32 : tensor<70x50xf32>) permutation = [1, 0]
  %5 = linalg.matmul ins(%3, %4 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // A generic transpose.
  %6 = linalg.generic {indexing_maps = [#ij_ji, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in3 : tensor<50x70xf32>) outs(%e_70x50xf32 : tensor<70x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<70x50xf32>
  %7 = linalg.matmul ins(%in0, %6 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Generic, with the reduction outermost.
  %8 = linalg.generic {indexing_maps = [#ijk_ji, #ijk_ik, #ijk_jk],
      iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%in0, %in1 : tensor<33x70xf32>, tensor<70x50xf32>) outs(%c0_0_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  // The result is stored transposed.
  %9 = linalg.generic {indexing_maps = [#ijk_ik, #ijk_kj, #ijk_ji],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%in0, %in1 : tensor<33x70xf32>, tensor<70x50xf32>) outs(%c0_0_50x33xf32 : tensor<50x33xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<50x33xf32>

  // A batch.
  %10 = linalg.batch_matmul ins(%in4, %in5 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_3x17x24xf32 : tensor<3x17x24xf32>) -> tensor<3x17x24xf32>

  // A batch with a transposed operand.
  %11 = linalg.transpose ins(%in6 : tensor<3x24x40xf32>)
      outs(%e_3x40x24xf32 : tensor<3x40x24xf32>) permutation = [0, 2, 1]
  %12 = linalg.batch_matmul ins(%in4, %11 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_3x17x24xf32 : tensor<3x17x24xf32>) -> tensor<3x17x24xf32>

  // A batch that shares the right operand.
  %13 = linalg.broadcast ins(%in7 : tensor<40x24xf32>)
      outs(%e_3x40x24xf32 : tensor<3x40x24xf32>) dimensions = [0]
  %14 = linalg.batch_matmul ins(%in4, %13 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_3x17x24xf32 : tensor<3x17x24xf32>) -> tensor<3x17x24xf32>

  // A batch that shares the left operand.
  %15 = linalg.generic {indexing_maps = [#bijk_ik, #bijk_bkj, #bijk_bij],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%in8, %in5 : tensor<17x40xf32>, tensor<3x40x24xf32>) outs(%c0_0_3x17x24xf32 : tensor<3x17x24xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<3x17x24xf32>

  // The batch is the middle axis.
  %16 = linalg.generic {indexing_maps = [#bijk_ibk, #bijk_kbj, #bijk_ibj],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%in9, %in10 : tensor<17x3x40xf32>, tensor<40x3x24xf32>) outs(%c0_0_17x3x24xf32 : tensor<17x3x24xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<17x3x24xf32>

  // Two batch axes.
  %17 = linalg.contract indexing_maps = [#abijk_abik, #abijk_abjk, #abijk_abij] ins(%in11, %in12 : tensor<2x3x9x20xf32>, tensor<2x3x11x20xf32>)
      outs(%c0_0_2x3x9x11xf32 : tensor<2x3x9x11xf32>) -> tensor<2x3x9x11xf32>

  // Two reduced axes.
  %18 = linalg.contract indexing_maps = [#bijk_bik, #bijk_bkj, #bijk_ij] ins(%in4, %in5 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_17x24xf32 : tensor<17x24xf32>) -> tensor<17x24xf32>

  // A reduced batch.
  %19 = linalg.batch_reduce_matmul ins(%in13, %in5 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_17x24xf32 : tensor<17x24xf32>) -> tensor<17x24xf32>

  // Matrix by vector.
  %20 = linalg.matvec ins(%in0, %in14 : tensor<33x70xf32>, tensor<70xf32>)
      outs(%c0_0_33xf32 : tensor<33xf32>) -> tensor<33xf32>

  // Vector by matrix.
  %21 = linalg.vecmat ins(%in14, %in1 : tensor<70xf32>, tensor<70x50xf32>)
      outs(%c0_0_50xf32 : tensor<50xf32>) -> tensor<50xf32>

  // A batch of vectors.
  %22 = linalg.batch_matvec ins(%in4, %in15 : tensor<3x17x40xf32>, tensor<3x40xf32>)
      outs(%c0_0_3x17xf32 : tensor<3x17xf32>) -> tensor<3x17xf32>

  // A dot product.
  %23 = linalg.dot ins(%in14, %in16 : tensor<70xf32>, tensor<70xf32>)
      outs(%c0_0_f32 : tensor<f32>) -> tensor<f32>

  // An outer product.
  %24 = linalg.matmul ins(%in17, %in18 : tensor<33x1xf32>, tensor<1x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Packed operands.
  %25 = linalg.mmt4d ins(%in19, %in20 : tensor<2x3x8x4xf32>, tensor<4x3x8x4xf32>)
      outs(%c0_0_2x4x8x8xf32 : tensor<2x4x8x8xf32>) -> tensor<2x4x8x8xf32>

  // The same tensor on both sides.
  %26 = linalg.generic {indexing_maps = [#ijk_ik, #ijk_jk, #ijk_ij],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%in0, %in0 : tensor<33x70xf32>, tensor<33x70xf32>) outs(%c0_0_33x33xf32 : tensor<33x33xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<33x33xf32>

  // Added to an argument.
  %27 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%in21 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Added to a constant.
  %28 = linalg.fill ins(%s2_5_f32 : f32) outs(%e_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %29 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%28 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Added to another product.
  %30 = linalg.matmul ins(%in24, %in25 : tensor<33x24xf32>, tensor<24x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %31 = linalg.matmul ins(%in22, %in23 : tensor<33x40xf32>, tensor<40x50xf32>)
      outs(%30 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Operands that are slices.
  %32 = tensor.extract_slice %in0[1, 3] [20, 41] [1, 1] : tensor<33x70xf32> to tensor<20x41xf32>
  %33 = tensor.extract_slice %in1[5, 2] [41, 23] [1, 2] : tensor<70x50xf32> to tensor<41x23xf32>
  %34 = linalg.matmul ins(%32, %33 : tensor<20x41xf32>, tensor<41x23xf32>)
      outs(%c0_0_20x23xf32 : tensor<20x23xf32>) -> tensor<20x23xf32>

  // A padded operand.
  %35 = tensor.pad %in22 low[1, 10] high[2, 20] {
  ^bb0(%i: index, %j: index):
    tensor.yield %s0_0_f32 : f32
  } : tensor<33x40xf32> to tensor<36x70xf32>
  %36 = linalg.matmul ins(%35, %in1 : tensor<36x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_36x50xf32 : tensor<36x50xf32>) -> tensor<36x50xf32>

  // A splat operand.
  %37 = linalg.matmul ins(%in0, %c0_5_70x50xf32 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  return %0, %1, %2, %5, %7, %8, %9, %10, %12, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23,
    %24, %25, %26, %27, %29, %31, %34, %36, %37
    : tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<50x33xf32>, tensor<3x17x24xf32>,
    tensor<3x17x24xf32>, tensor<3x17x24xf32>, tensor<3x17x24xf32>, tensor<17x3x24xf32>,
    tensor<2x3x9x11xf32>, tensor<17x24xf32>, tensor<17x24xf32>, tensor<33xf32>, tensor<50xf32>,
    tensor<3x17xf32>, tensor<f32>, tensor<33x50xf32>, tensor<2x4x8x8xf32>, tensor<33x33xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<20x23xf32>,
    tensor<36x50xf32>, tensor<33x50xf32>
}
