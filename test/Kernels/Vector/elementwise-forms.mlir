// Elementwise work in each form, with broadcasts and other indexing.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

#ij_i = affine_map<(i, j) -> (i)>
#ij_j = affine_map<(i, j) -> (j)>
#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_i0 = affine_map<(i, j) -> (i, 0)>
#ij_ji = affine_map<(i, j) -> (j, i)>
#i_ii = affine_map<(i) -> (i, i)>
#i_i = affine_map<(i) -> (i)>
#ij_i36mj = affine_map<(i, j) -> (i, 36 - j)>
#ij_ijt2 = affine_map<(i, j) -> (i, j * 2)>
#ij_ijfloordiv2 = affine_map<(i, j) -> (i, j floordiv 2)>

func.func @main(%in0: tensor<5x37xf32>, %in1: tensor<5x37xf32>, %in2: tensor<f32>,
    %in3: tensor<3x37xf32>, %in4: tensor<3x5xf32>, %in5: tensor<5xf32>, %in6: tensor<37xf32>,
    %in7: tensor<5x1xf32>, %in8: tensor<37x37xf32>, %in9: tensor<5x37xi1>, %in10: tensor<5x37xi1>)
    -> (tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xi8>, tensor<70001xi64>, tensor<5x37xf32>, tensor<3x5x37xf32>,
    tensor<3x5x37xf32>, tensor<3x5x37xf32>, tensor<3x5x37xf32>, tensor<3x5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xf32>, tensor<37x37xf32>, tensor<5x37xf32>, tensor<50x37xi32>,
    tensor<37xf32>, tensor<5x37xf32>, tensor<5x19xf32>, tensor<5x74xf32>, tensor<5x37xi1>,
    tensor<5x37xi1>, tensor<5x37xi1>, tensor<5x37xi1>, tensor<5x37xf32>, tensor<5x37xf32>) {
  %e_5x37xf32 = tensor.empty() : tensor<5x37xf32>
  %s1_5_f32 = arith.constant 1.5 : f32
  %sm3_i8 = arith.constant -3 : i8
  %e_5x37xi8 = tensor.empty() : tensor<5x37xi8>
  %s5000000000_i64 = arith.constant 5000000000 : i64
  %e_70001xi64 = tensor.empty() : tensor<70001xi64>
  %e_3x5x37xf32 = tensor.empty() : tensor<3x5x37xf32>
  %e_37x37xf32 = tensor.empty() : tensor<37x37xf32>
  %e_50x37xi32 = tensor.empty() : tensor<50x37xi32>
  %e_37xf32 = tensor.empty() : tensor<37xf32>
  %e_5x19xf32 = tensor.empty() : tensor<5x19xf32>
  %e_5x74xf32 = tensor.empty() : tensor<5x74xf32>
  %c2_0_5x37xf32 = arith.constant dense<2.0> : tensor<5x37xf32>

  // A map.
  %0 = linalg.map { arith.subf } ins(%in0, %in1 : tensor<5x37xf32>, tensor<5x37xf32>)
      outs(%e_5x37xf32 : tensor<5x37xf32>)

  // Named ops.
  %1 = linalg.add ins(%in0, %in1 : tensor<5x37xf32>, tensor<5x37xf32>)
      outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>
  %2 = linalg.square ins(%in0 : tensor<5x37xf32>)
      outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>
  %3 = linalg.copy ins(%in0 : tensor<5x37xf32>)
      outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>
  %4 = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%in0 : tensor<5x37xf32>)
      outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>

  // Fills.
  %5 = linalg.fill ins(%s1_5_f32 : f32) outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>
  %6 = linalg.fill ins(%sm3_i8 : i8) outs(%e_5x37xi8 : tensor<5x37xi8>) -> tensor<5x37xi8>
  %7 = linalg.fill ins(%s5000000000_i64 : i64) outs(%e_70001xi64 : tensor<70001xi64>) -> tensor<70001xi64>

  // A fill with a computed value.
  %8 = math.exp %in2 : tensor<f32>
  %9 = tensor.extract %8[] : tensor<f32>
  %10 = linalg.fill ins(%9 : f32) outs(%e_5x37xf32 : tensor<5x37xf32>) -> tensor<5x37xf32>

  // A broadcast along [0].
  %11 = linalg.broadcast ins(%in0 : tensor<5x37xf32>)
      outs(%e_3x5x37xf32 : tensor<3x5x37xf32>) dimensions = [0]

  // A broadcast along [1].
  %12 = linalg.broadcast ins(%in3 : tensor<3x37xf32>)
      outs(%e_3x5x37xf32 : tensor<3x5x37xf32>) dimensions = [1]

  // A broadcast along [2].
  %13 = linalg.broadcast ins(%in4 : tensor<3x5xf32>)
      outs(%e_3x5x37xf32 : tensor<3x5x37xf32>) dimensions = [2]

  // A broadcast along [0, 2].
  %14 = linalg.broadcast ins(%in5 : tensor<5xf32>)
      outs(%e_3x5x37xf32 : tensor<3x5x37xf32>) dimensions = [0, 2]

  // A broadcast along [0, 1, 2].
  %15 = linalg.broadcast ins(%in2 : tensor<f32>)
      outs(%e_3x5x37xf32 : tensor<3x5x37xf32>) dimensions = [0, 1, 2]

  // A row and a column.
  %16 = linalg.generic {indexing_maps = [#ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in5, %in6 : tensor<5xf32>, tensor<37xf32>) outs(%e_5x37xf32 : tensor<5x37xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<5x37xf32>

  // An axis of size 1 that is stretched.
  %17 = linalg.generic {indexing_maps = [#ij_i0, #ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in7, %in0 : tensor<5x1xf32>, tensor<5x37xf32>) outs(%e_5x37xf32 : tensor<5x37xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<5x37xf32>

  // A tensor and its transpose.
  %18 = linalg.generic {indexing_maps = [#ij_ij, #ij_ji, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in8, %in8 : tensor<37x37xf32>, tensor<37x37xf32>) outs(%e_37x37xf32 : tensor<37x37xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<37x37xf32>

  // The output is read.
  %19 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<5x37xf32>) outs(%in1 : tensor<5x37xf32>) {
  ^bb0(%a: f32, %o: f32):
    %s = arith.subf %o, %a : f32
    linalg.yield %s : f32
  } -> tensor<5x37xf32>

  // Indices.
  %20 = linalg.generic {indexing_maps = [#ij_ij],
      iterator_types = ["parallel", "parallel"]}
      outs(%e_50x37xi32 : tensor<50x37xi32>) {
  ^bb0(%o: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %p = arith.muli %i, %j : index
    %s = arith.index_cast %p : index to i32
    linalg.yield %s : i32
  } -> tensor<50x37xi32>

  // A diagonal.
  %21 = linalg.generic {indexing_maps = [#i_ii, #i_i],
      iterator_types = ["parallel"]}
      ins(%in8 : tensor<37x37xf32>) outs(%e_37xf32 : tensor<37xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<37xf32>

  // A reversal.
  %22 = linalg.generic {indexing_maps = [#ij_i36mj, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<5x37xf32>) outs(%e_5x37xf32 : tensor<5x37xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<5x37xf32>

  // A stride.
  %23 = linalg.generic {indexing_maps = [#ij_ijt2, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<5x37xf32>) outs(%e_5x19xf32 : tensor<5x19xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<5x19xf32>

  // Repeated elements.
  %24 = linalg.generic {indexing_maps = [#ij_ijfloordiv2, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<5x37xf32>) outs(%e_5x74xf32 : tensor<5x74xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<5x74xf32>

  // Logic.
  %25 = arith.andi %in9, %in10 : tensor<5x37xi1>
  %26 = arith.ori %in9, %in10 : tensor<5x37xi1>
  %27 = arith.xori %in9, %in10 : tensor<5x37xi1>
  %28 = arith.addi %in9, %in10 : tensor<5x37xi1>

  // An argument and a constant as they are.

  return %0, %1, %2, %3, %4, %5, %6, %7, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20,
    %21, %22, %23, %24, %25, %26, %27, %28, %in0, %c2_0_5x37xf32
    : tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xi8>, tensor<70001xi64>, tensor<5x37xf32>, tensor<3x5x37xf32>,
    tensor<3x5x37xf32>, tensor<3x5x37xf32>, tensor<3x5x37xf32>, tensor<3x5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xf32>, tensor<37x37xf32>, tensor<5x37xf32>, tensor<50x37xi32>,
    tensor<37xf32>, tensor<5x37xf32>, tensor<5x19xf32>, tensor<5x74xf32>, tensor<5x37xi1>,
    tensor<5x37xi1>, tensor<5x37xi1>, tensor<5x37xi1>, tensor<5x37xf32>, tensor<5x37xf32>
}
