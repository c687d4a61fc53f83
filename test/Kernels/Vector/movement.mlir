// Ops that only move data.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-run %s --compare --soc 910B1 --fuse=false

#ij_i = affine_map<(i, j) -> (i)>
#ij_ij = affine_map<(i, j) -> (i, j)>

func.func @main(%in0: tensor<19x37xf32>, %in1: tensor<19x37xi8>, %in2: tensor<2x37xf32>,
    %in3: tensor<19x1xf32>, %in4: tensor<19x24xf16>, %in5: tensor<24x21xf16>,
    %in6: tensor<4x5xf32>, %in7: tensor<4x5xf32>, %in8: tensor<23xi64>, %in9: tensor<19x7xi32>,
    %in10: tensor<16x32xf32>)
    -> (tensor<7x37xf32>, tensor<7x11xf32>, tensor<6x9xf32>, tensor<19xf32>, tensor<7x11xi8>,
    tensor<77xf32>, tensor<703xf32>, tensor<40x37xf32>, tensor<19x41xf32>, tensor<19x74xf32>,
    tensor<19x37xf32>, tensor<19x58xf32>, tensor<19x37xf32>, tensor<19x37xf32>,
    tensor<19x37xf32>, tensor<19x37xf32>, tensor<19x37xf32>, tensor<19x37xf32>,
    tensor<23x43xf32>, tensor<19x38xi8>, tensor<23x43xf32>, tensor<23xf32>, tensor<23x37xf32>,
    tensor<19x7xf32>, tensor<37xi32>, tensor<37xf32>, tensor<4x4x4x8xf32>) {
  %e_37x19xf32 = tensor.empty() : tensor<37x19xf32>
  %c1_0_19x3xf32 = arith.constant dense<1.0> : tensor<19x3xf32>
  %c0_0_19x21xf32 = arith.constant dense<0.0> : tensor<19x21xf32>
  %s0_0_f32 = arith.constant 0.0 : f32
  %sm128_i8 = arith.constant -128 : i8
  %s1_5_f32 = arith.constant 1.5 : f32
  %s2_5_f32 = arith.constant 2.5 : f32
  %c0_0_23xf32 = arith.constant dense<0.0> : tensor<23xf32>
  %e_23x37xf32 = tensor.empty() : tensor<23x37xf32>
  %e_19x7xf32 = tensor.empty() : tensor<19x7xf32>
  %e_4x4x4x8xf32 = tensor.empty() : tensor<4x4x4x8xf32>

  // Slices.
  %0 = tensor.extract_slice %in0[3, 0] [7, 37] [1, 1] : tensor<19x37xf32> to tensor<7x37xf32>
  %1 = tensor.extract_slice %in0[3, 5] [7, 11] [1, 1] : tensor<19x37xf32> to tensor<7x11xf32>
  %2 = tensor.extract_slice %in0[1, 2] [6, 9] [3, 4] : tensor<19x37xf32> to tensor<6x9xf32>
  %3 = tensor.extract_slice %in0[0, 5] [19, 1] [1, 1] : tensor<19x37xf32> to tensor<19xf32>

  // A slice of bytes, computed on.
  %4 = tensor.extract_slice %in1[3, 5] [7, 11] [1, 1] : tensor<19x37xi8> to tensor<7x11xi8>
  %5 = math.absi %4 : tensor<7x11xi8>

  // A slice of a computed tensor, reshaped.
  %6 = arith.negf %in0 : tensor<19x37xf32>
  %7 = tensor.extract_slice %6[3, 5] [7, 11] [1, 1] : tensor<19x37xf32> to tensor<7x11xf32>
  %8 = tensor.collapse_shape %7 [[0, 1]] : tensor<7x11xf32> into tensor<77xf32>
  %9 = math.exp %8 : tensor<77xf32>

  // A transpose, reshaped.
  %10 = linalg.transpose ins(%in0 : tensor<19x37xf32>)
      outs(%e_37x19xf32 : tensor<37x19xf32>) permutation = [1, 0]
  %11 = tensor.collapse_shape %10 [[0, 1]] : tensor<37x19xf32> into tensor<703xf32>
  %12 = math.exp %11 : tensor<703xf32>

  // Concatenation of rows.
  %13 = math.exp %in2 : tensor<2x37xf32>
  %14 = tensor.concat dim(0) %in0, %13, %in0 : (tensor<19x37xf32>, tensor<2x37xf32>, tensor<19x37xf32>) -> tensor<40x37xf32>

  // Concatenation of columns.
  %15 = tensor.concat dim(1) %in0, %in3, %c1_0_19x3xf32 : (tensor<19x37xf32>, tensor<19x1xf32>, tensor<19x3xf32>) -> tensor<19x41xf32>

  // The same computed tensor twice.
  %16 = math.tanh %in0 : tensor<19x37xf32>
  %17 = tensor.concat dim(1) %16, %16 : (tensor<19x37xf32>, tensor<19x37xf32>) -> tensor<19x74xf32>

  // A product as a part.
  %18 = linalg.matmul ins(%in4, %in5 : tensor<19x24xf16>, tensor<24x21xf16>)
      outs(%c0_0_19x21xf32 : tensor<19x21xf32>) -> tensor<19x21xf32>
  %19 = tensor.concat dim(1) %in0, %18 : (tensor<19x37xf32>, tensor<19x21xf32>) -> tensor<19x58xf32>

  // Insertions leave their destination as it was.
  %20 = math.absf %in0 : tensor<19x37xf32>
  %21 = tensor.insert_slice %in6 into %20[2, 3] [4, 5] [1, 1] : tensor<4x5xf32> into tensor<19x37xf32>
  %22 = tensor.insert_slice %in7 into %20[1, 1] [4, 5] [2, 3] : tensor<4x5xf32> into tensor<19x37xf32>

  // An insertion into an argument.
  %23 = tensor.insert_slice %in6 into %in0[2, 3] [4, 5] [1, 1] : tensor<4x5xf32> into tensor<19x37xf32>
  %24 = math.sin %in0 : tensor<19x37xf32>

  // A tensor shifted within itself.
  %25 = math.cos %in0 : tensor<19x37xf32>
  %26 = tensor.extract_slice %25[0, 0] [18, 37] [1, 1] : tensor<19x37xf32> to tensor<18x37xf32>
  %27 = tensor.insert_slice %26 into %25[1, 0] [18, 37] [1, 1] : tensor<18x37xf32> into tensor<19x37xf32>

  // Padding.
  %28 = tensor.pad %in0 low[1, 2] high[3, 4] {
  ^bb0(%i: index, %j: index):
    tensor.yield %s0_0_f32 : f32
  } : tensor<19x37xf32> to tensor<23x43xf32>
  %29 = tensor.pad %in1 low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %sm128_i8 : i8
  } : tensor<19x37xi8> to tensor<19x38xi8>

  // Padding that is computed on.
  %30 = tensor.pad %in0 low[1, 2] high[3, 4] {
  ^bb0(%i: index, %j: index):
    tensor.yield %s1_5_f32 : f32
  } : tensor<19x37xf32> to tensor<23x43xf32>
  %31 = math.exp %30 : tensor<23x43xf32>

  // Padding that is reduced.
  %32 = tensor.pad %in0 low[1, 2] high[3, 4] {
  ^bb0(%i: index, %j: index):
    tensor.yield %s2_5_f32 : f32
  } : tensor<19x37xf32> to tensor<23x43xf32>
  %33 = linalg.reduce { arith.addf } ins(%32 : tensor<23x43xf32>)
      outs(%c0_0_23xf32 : tensor<23xf32>) dimensions = [1]

  // Rows of a table.
  %34 = linalg.generic {indexing_maps = [#ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in8 : tensor<23xi64>) outs(%e_23x37xf32 : tensor<23x37xf32>) {
  ^bb0(%a: i64, %o: f32):
    %i = arith.index_cast %a : i64 to index
    %j = linalg.index 1 : index
    %s = tensor.extract %in0[%i, %j] : tensor<19x37xf32>
    linalg.yield %s : f32
  } -> tensor<23x37xf32>

  // Elements of each row.
  %35 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in9 : tensor<19x7xi32>) outs(%e_19x7xf32 : tensor<19x7xf32>) {
  ^bb0(%a: i32, %o: f32):
    %i = linalg.index 0 : index
    %j = arith.index_cast %a : i32 to index
    %s = tensor.extract %in0[%i, %j] : tensor<19x37xf32>
    linalg.yield %s : f32
  } -> tensor<19x7xf32>

  // A generated tensor.
  %36 = tensor.generate {
  ^bb0(%i: index):
    %s = arith.index_cast %i : index to i32
    tensor.yield %s : i32
  } : tensor<37xi32>

  // A splat.
  %37 = tensor.splat %s2_5_f32 : tensor<37xf32>

  // Packing.
  %38 = linalg.pack %in10 inner_dims_pos = [0, 1] inner_tiles = [4, 8]
      into %e_4x4x4x8xf32 : tensor<16x32xf32> -> tensor<4x4x4x8xf32>

  return %0, %1, %2, %3, %5, %9, %12, %14, %15, %17, %16, %19, %21, %22, %20, %23, %24, %27, %28,
    %29, %31, %33, %34, %35, %36, %37, %38
    : tensor<7x37xf32>, tensor<7x11xf32>, tensor<6x9xf32>, tensor<19xf32>, tensor<7x11xi8>,
    tensor<77xf32>, tensor<703xf32>, tensor<40x37xf32>, tensor<19x41xf32>, tensor<19x74xf32>,
    tensor<19x37xf32>, tensor<19x58xf32>, tensor<19x37xf32>, tensor<19x37xf32>,
    tensor<19x37xf32>, tensor<19x37xf32>, tensor<19x37xf32>, tensor<19x37xf32>,
    tensor<23x43xf32>, tensor<19x38xi8>, tensor<23x43xf32>, tensor<23xf32>, tensor<23x37xf32>,
    tensor<19x7xf32>, tensor<37xi32>, tensor<37xf32>, tensor<4x4x4x8xf32>
}
