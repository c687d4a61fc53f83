// Readers of a product that resemble what Fixpipe does, or that change its shape.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-run %s --compare --soc 910B1 --tiling tm:16,tn:16,cores:2
// RUN: ascend-run %s --compare --soc 950PR --tiling tm:16,tn:16,cores:2
// RUN: ascend-run %s --compare --soc 910B1 --fuse=false

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_j = affine_map<(i, j) -> (j)>
#ij_i = affine_map<(i, j) -> (i)>
#ij_ji = affine_map<(i, j) -> (j, i)>
#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_bj = affine_map<(b, i, j) -> (b, j)>

func.func @main(%in0: tensor<33x70xf16>, %in1: tensor<70x50xf16>, %in2: tensor<50xf32>,
    %in3: tensor<50x70xf16>, %in4: tensor<33x16xf16>, %in5: tensor<16x50xf16>,
    %in6: tensor<33x17xf16>, %in7: tensor<17x50xf16>, %in8: tensor<33x18xf16>,
    %in9: tensor<18x50xf16>, %in10: tensor<33x19xf16>, %in11: tensor<19x50xf16>,
    %in12: tensor<33x20xf16>, %in13: tensor<20x50xf16>, %in14: tensor<33x21xf16>,
    %in15: tensor<21x50xf16>, %in16: tensor<33x22xf16>, %in17: tensor<22x50xf16>,
    %in18: tensor<33x23xf16>, %in19: tensor<23x50xf16>, %in20: tensor<33x25xf16>,
    %in21: tensor<25x50xf16>, %in22: tensor<33x26xf16>, %in23: tensor<26x50xf16>,
    %in24: tensor<33x27xf16>, %in25: tensor<27x50xf16>, %in26: tensor<33x28xf16>,
    %in27: tensor<28x50xf16>, %in28: tensor<33x50xf32>, %in29: tensor<3x17x40xf32>,
    %in30: tensor<3x40x24xf32>, %in31: tensor<3x24xf32>)
    -> (tensor<33x50xf32>, tensor<50x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<50x33xf32>, tensor<33x50xf32>, tensor<33xf32>, tensor<50xf32>, tensor<33x50xf32>,
    tensor<33x50xi1>, tensor<3x17x24xf32>) {
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %e_33x50xf32 = tensor.empty() : tensor<33x50xf32>
  %c0_0_50x50xf32 = arith.constant dense<0.0> : tensor<50x50xf32>
  %e_50x50xf32 = tensor.empty() : tensor<50x50xf32>
  %cm2_0_33x50xf32 = arith.constant dense<-2.0> : tensor<33x50xf32>
  %e_50x33xf32 = tensor.empty() : tensor<50x33xf32>
  %c0_0_33xf32 = arith.constant dense<0.0> : tensor<33xf32>
  %c0_0_50xf32 = arith.constant dense<0.0> : tensor<50xf32>
  %c0_0_3x17x24xf32 = arith.constant dense<0.0> : tensor<3x17x24xf32>
  %e_3x17x24xf32 = tensor.empty() : tensor<3x17x24xf32>

  // ReLU before the bias.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %1 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<33x50xf32>
  %2 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%1, %in2 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  // A bias for each row.
  %3 = linalg.matmul ins(%in3, %in1 : tensor<50x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_50x50xf32 : tensor<50x50xf32>) -> tensor<50x50xf32>
  %4 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%3, %in2 : tensor<50x50xf32>, tensor<50xf32>) outs(%e_50x50xf32 : tensor<50x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<50x50xf32>

  // A bias that is subtracted.
  %5 = linalg.matmul ins(%in4, %in5 : tensor<33x16xf16>, tensor<16x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %6 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%5, %in2 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.subf %b, %a : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  // Two biases.
  %7 = linalg.matmul ins(%in6, %in7 : tensor<33x17xf16>, tensor<17x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %8 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%7, %in2 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>
  %9 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%8, %in2 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  // A floor that is not zero.
  %10 = linalg.matmul ins(%in8, %in9 : tensor<33x18xf16>, tensor<18x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %11 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%10 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.5 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<33x50xf32>

  // A negative scale after ReLU.
  %12 = linalg.matmul ins(%in10, %in11 : tensor<33x19xf16>, tensor<19x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %13 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%12 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<33x50xf32>
  %14 = arith.mulf %13, %cm2_0_33x50xf32 : tensor<33x50xf32>

  // The product is a result too.
  %15 = linalg.matmul ins(%in12, %in13 : tensor<33x20xf16>, tensor<20x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %16 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%15 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<33x50xf32>

  // A transposing reader.
  %17 = linalg.matmul ins(%in14, %in15 : tensor<33x21xf16>, tensor<21x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %18 = linalg.generic {indexing_maps = [#ij_ji, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%17 : tensor<33x50xf32>) outs(%e_50x33xf32 : tensor<50x33xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<50x33xf32>

  // A reader that uses its indices.
  %19 = linalg.matmul ins(%in16, %in17 : tensor<33x22xf16>, tensor<22x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %20 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%19 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %z = arith.constant 0.0 : f32
    %k = arith.cmpi ule, %j, %i : index
    %s = arith.select %k, %a, %z : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  // A reduction.
  %21 = linalg.matmul ins(%in18, %in19 : tensor<33x23xf16>, tensor<23x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %22 = linalg.reduce { arith.addf } ins(%21 : tensor<33x50xf32>)
      outs(%c0_0_33xf32 : tensor<33xf32>) dimensions = [1]
  %23 = linalg.matmul ins(%in20, %in21 : tensor<33x25xf16>, tensor<25x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %24 = linalg.reduce { arith.addf } ins(%23 : tensor<33x50xf32>)
      outs(%c0_0_50xf32 : tensor<50xf32>) dimensions = [0]

  // A gate of two products.
  %25 = linalg.matmul ins(%in22, %in23 : tensor<33x26xf16>, tensor<26x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %26 = math.tanh %25 : tensor<33x50xf32>
  %27 = linalg.matmul ins(%in24, %in25 : tensor<33x27xf16>, tensor<27x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %28 = arith.mulf %26, %27 : tensor<33x50xf32>

  // A comparison.
  %29 = linalg.matmul ins(%in26, %in27 : tensor<33x28xf16>, tensor<28x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %30 = arith.cmpf ogt, %29, %in28 : tensor<33x50xf32>

  // A batch with a bias for each matrix.
  %31 = linalg.batch_matmul ins(%in29, %in30 : tensor<3x17x40xf32>, tensor<3x40x24xf32>)
      outs(%c0_0_3x17x24xf32 : tensor<3x17x24xf32>) -> tensor<3x17x24xf32>
  %32 = linalg.generic {indexing_maps = [#bij_bij, #bij_bj, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%31, %in31 : tensor<3x17x24xf32>, tensor<3x24xf32>) outs(%e_3x17x24xf32 : tensor<3x17x24xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<3x17x24xf32>

  return %2, %4, %6, %9, %11, %14, %15, %16, %18, %20, %22, %24, %28, %30, %32
    : tensor<33x50xf32>, tensor<50x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<50x33xf32>, tensor<33x50xf32>, tensor<33xf32>, tensor<50xf32>, tensor<33x50xf32>,
    tensor<33x50xi1>, tensor<3x17x24xf32>
}
