// Reductions over any axes, with any body.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

// RUN: ascend-opt %s --ascend-lower --remarks-filter=ascend-tile -o %t.out 2>&1 | FileCheck %s
// CHECK: remark: {{.*}} is a slow kernel: its reduction

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_i = affine_map<(i, j) -> (i)>
#ij_j = affine_map<(i, j) -> (j)>
#ij_ipj = affine_map<(i, j) -> (i + j)>

func.func @main(%in0: tensor<5x19x37xf32>, %in1: tensor<19x37xf32>, %in2: tensor<19x37xi32>,
    %in3: tensor<19x37xi8>, %in4: tensor<19x37xi64>, %in5: tensor<19x37xi1>,
    %in6: tensor<19xf32>, %in7: tensor<100003xf32>, %in8: tensor<30001x3xf32>,
    %in9: tensor<1x70001xf32>, %in10: tensor<37xf32>, %in11: tensor<5xf32>)
    -> (tensor<19x37xf32>, tensor<5x37xf32>, tensor<5x19xf32>, tensor<37xf32>, tensor<19xf32>,
    tensor<5xf32>, tensor<f32>, tensor<37xf32>, tensor<19xf32>, tensor<37xf32>, tensor<19xf32>,
    tensor<37xf32>, tensor<19xf32>, tensor<37xi32>, tensor<19xi32>, tensor<37xi32>,
    tensor<19xi32>, tensor<37xi8>, tensor<19xi8>, tensor<37xi8>, tensor<19xi8>, tensor<37xi8>,
    tensor<19xi8>, tensor<37xi64>, tensor<19xi64>, tensor<37xi32>, tensor<19xi32>, tensor<37xi1>,
    tensor<19xi1>, tensor<37xi1>, tensor<19xi1>, tensor<19xf32>, tensor<f32>, tensor<3xf32>,
    tensor<30001xf32>, tensor<19xf32>, tensor<19xi64>, tensor<37xf32>, tensor<37xi64>,
    tensor<19xf32>, tensor<19xi64>, tensor<19xf32>, tensor<19xi64>, tensor<1xf32>, tensor<1xi64>,
    tensor<5x19x37xf32>, tensor<5x19x37xf32>, tensor<19xf32>, tensor<33xf32>) {
  %c0_0_19x37xf32 = arith.constant dense<0.0> : tensor<19x37xf32>
  %c0_0_5x37xf32 = arith.constant dense<0.0> : tensor<5x37xf32>
  %c0_0_5x19xf32 = arith.constant dense<0.0> : tensor<5x19xf32>
  %c0_0_37xf32 = arith.constant dense<0.0> : tensor<37xf32>
  %c0_0_19xf32 = arith.constant dense<0.0> : tensor<19xf32>
  %c0_0_5xf32 = arith.constant dense<0.0> : tensor<5xf32>
  %c0_0_f32 = arith.constant dense<0.0> : tensor<f32>
  %c0xFF800000_37xf32 = arith.constant dense<0xFF800000> : tensor<37xf32>
  %c0xFF800000_19xf32 = arith.constant dense<0xFF800000> : tensor<19xf32>
  %c1_0e4_37xf32 = arith.constant dense<1.0e4> : tensor<37xf32>
  %c1_0e4_19xf32 = arith.constant dense<1.0e4> : tensor<19xf32>
  %c1_0_37xf32 = arith.constant dense<1.0> : tensor<37xf32>
  %c1_0_19xf32 = arith.constant dense<1.0> : tensor<19xf32>
  %c7_37xi32 = arith.constant dense<7> : tensor<37xi32>
  %c7_19xi32 = arith.constant dense<7> : tensor<19xi32>
  %c1_37xi32 = arith.constant dense<1> : tensor<37xi32>
  %c1_19xi32 = arith.constant dense<1> : tensor<19xi32>
  %cm128_37xi8 = arith.constant dense<-128> : tensor<37xi8>
  %cm128_19xi8 = arith.constant dense<-128> : tensor<19xi8>
  %cm1_37xi8 = arith.constant dense<-1> : tensor<37xi8>
  %cm1_19xi8 = arith.constant dense<-1> : tensor<19xi8>
  %c0_37xi8 = arith.constant dense<0> : tensor<37xi8>
  %c0_19xi8 = arith.constant dense<0> : tensor<19xi8>
  %c0_37xi64 = arith.constant dense<0> : tensor<37xi64>
  %c0_19xi64 = arith.constant dense<0> : tensor<19xi64>
  %c0_37xi32 = arith.constant dense<0> : tensor<37xi32>
  %c0_19xi32 = arith.constant dense<0> : tensor<19xi32>
  %cfalse_37xi1 = arith.constant dense<false> : tensor<37xi1>
  %cfalse_19xi1 = arith.constant dense<false> : tensor<19xi1>
  %ctrue_37xi1 = arith.constant dense<true> : tensor<37xi1>
  %ctrue_19xi1 = arith.constant dense<true> : tensor<19xi1>
  %c0_0_3xf32 = arith.constant dense<0.0> : tensor<3xf32>
  %c0_0_30001xf32 = arith.constant dense<0.0> : tensor<30001xf32>
  %cm1_0e4_19xf32 = arith.constant dense<-1.0e4> : tensor<19xf32>
  %cm1_0e4_37xf32 = arith.constant dense<-1.0e4> : tensor<37xf32>
  %cm1_0e4_1xf32 = arith.constant dense<-1.0e4> : tensor<1xf32>
  %c0_1xi64 = arith.constant dense<0> : tensor<1xi64>
  %e_5x19x37xf32 = tensor.empty() : tensor<5x19x37xf32>
  %c0_0_33xf32 = arith.constant dense<0.0> : tensor<33xf32>

  // A sum over [0].
  %0 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_19x37xf32 : tensor<19x37xf32>) dimensions = [0]

  // A sum over [1].
  %1 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_5x37xf32 : tensor<5x37xf32>) dimensions = [1]

  // A sum over [2].
  %2 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_5x19xf32 : tensor<5x19xf32>) dimensions = [2]

  // A sum over [0, 1].
  %3 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_37xf32 : tensor<37xf32>) dimensions = [0, 1]

  // A sum over [0, 2].
  %4 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_19xf32 : tensor<19xf32>) dimensions = [0, 2]

  // A sum over [1, 2].
  %5 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_5xf32 : tensor<5xf32>) dimensions = [1, 2]

  // A sum over [0, 1, 2].
  %6 = linalg.reduce { arith.addf } ins(%in0 : tensor<5x19x37xf32>)
      outs(%c0_0_f32 : tensor<f32>) dimensions = [0, 1, 2]

  // maximumf of f32.
  %7 = linalg.reduce { arith.maximumf } ins(%in1 : tensor<19x37xf32>)
      outs(%c0xFF800000_37xf32 : tensor<37xf32>) dimensions = [0]
  %8 = linalg.reduce { arith.maximumf } ins(%in1 : tensor<19x37xf32>)
      outs(%c0xFF800000_19xf32 : tensor<19xf32>) dimensions = [1]

  // minnumf of f32.
  %9 = linalg.reduce { arith.minnumf } ins(%in1 : tensor<19x37xf32>)
      outs(%c1_0e4_37xf32 : tensor<37xf32>) dimensions = [0]
  %10 = linalg.reduce { arith.minnumf } ins(%in1 : tensor<19x37xf32>)
      outs(%c1_0e4_19xf32 : tensor<19xf32>) dimensions = [1]

  // mulf of f32.
  %11 = linalg.reduce { arith.mulf } ins(%in1 : tensor<19x37xf32>)
      outs(%c1_0_37xf32 : tensor<37xf32>) dimensions = [0]
  %12 = linalg.reduce { arith.mulf } ins(%in1 : tensor<19x37xf32>)
      outs(%c1_0_19xf32 : tensor<19xf32>) dimensions = [1]

  // addi of i32.
  %13 = linalg.reduce { arith.addi } ins(%in2 : tensor<19x37xi32>)
      outs(%c7_37xi32 : tensor<37xi32>) dimensions = [0]
  %14 = linalg.reduce { arith.addi } ins(%in2 : tensor<19x37xi32>)
      outs(%c7_19xi32 : tensor<19xi32>) dimensions = [1]

  // muli of i32.
  %15 = linalg.reduce { arith.muli } ins(%in2 : tensor<19x37xi32>)
      outs(%c1_37xi32 : tensor<37xi32>) dimensions = [0]
  %16 = linalg.reduce { arith.muli } ins(%in2 : tensor<19x37xi32>)
      outs(%c1_19xi32 : tensor<19xi32>) dimensions = [1]

  // maxsi of i8.
  %17 = linalg.reduce { arith.maxsi } ins(%in3 : tensor<19x37xi8>)
      outs(%cm128_37xi8 : tensor<37xi8>) dimensions = [0]
  %18 = linalg.reduce { arith.maxsi } ins(%in3 : tensor<19x37xi8>)
      outs(%cm128_19xi8 : tensor<19xi8>) dimensions = [1]

  // minui of i8.
  %19 = linalg.reduce { arith.minui } ins(%in3 : tensor<19x37xi8>)
      outs(%cm1_37xi8 : tensor<37xi8>) dimensions = [0]
  %20 = linalg.reduce { arith.minui } ins(%in3 : tensor<19x37xi8>)
      outs(%cm1_19xi8 : tensor<19xi8>) dimensions = [1]

  // addi of i8.
  %21 = linalg.reduce { arith.addi } ins(%in3 : tensor<19x37xi8>)
      outs(%c0_37xi8 : tensor<37xi8>) dimensions = [0]
  %22 = linalg.reduce { arith.addi } ins(%in3 : tensor<19x37xi8>)
      outs(%c0_19xi8 : tensor<19xi8>) dimensions = [1]

  // addi of i64.
  %23 = linalg.reduce { arith.addi } ins(%in4 : tensor<19x37xi64>)
      outs(%c0_37xi64 : tensor<37xi64>) dimensions = [0]
  %24 = linalg.reduce { arith.addi } ins(%in4 : tensor<19x37xi64>)
      outs(%c0_19xi64 : tensor<19xi64>) dimensions = [1]

  // xori of i32.
  %25 = linalg.reduce { arith.xori } ins(%in2 : tensor<19x37xi32>)
      outs(%c0_37xi32 : tensor<37xi32>) dimensions = [0]
  %26 = linalg.reduce { arith.xori } ins(%in2 : tensor<19x37xi32>)
      outs(%c0_19xi32 : tensor<19xi32>) dimensions = [1]

  // ori of i1.
  %27 = linalg.reduce { arith.ori } ins(%in5 : tensor<19x37xi1>)
      outs(%cfalse_37xi1 : tensor<37xi1>) dimensions = [0]
  %28 = linalg.reduce { arith.ori } ins(%in5 : tensor<19x37xi1>)
      outs(%cfalse_19xi1 : tensor<19xi1>) dimensions = [1]

  // andi of i1.
  %29 = linalg.reduce { arith.andi } ins(%in5 : tensor<19x37xi1>)
      outs(%ctrue_37xi1 : tensor<37xi1>) dimensions = [0]
  %30 = linalg.reduce { arith.andi } ins(%in5 : tensor<19x37xi1>)
      outs(%ctrue_19xi1 : tensor<19xi1>) dimensions = [1]

  // Added to an argument.
  %31 = linalg.reduce { arith.addf } ins(%in1 : tensor<19x37xf32>)
      outs(%in6 : tensor<19xf32>) dimensions = [1]

  // Long axes.
  %32 = linalg.reduce { arith.addf } ins(%in7 : tensor<100003xf32>)
      outs(%c0_0_f32 : tensor<f32>) dimensions = [0]
  %33 = linalg.reduce { arith.addf } ins(%in8 : tensor<30001x3xf32>)
      outs(%c0_0_3xf32 : tensor<3xf32>) dimensions = [0]
  %34 = linalg.reduce { arith.addf } ins(%in8 : tensor<30001x3xf32>)
      outs(%c0_0_30001xf32 : tensor<30001xf32>) dimensions = [1]

  // Argmax of rows.
  %35:2 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_i],
      iterator_types = ["parallel", "reduction"]} ins(%in1 : tensor<19x37xf32>)
      outs(%cm1_0e4_19xf32, %c0_19xi64 : tensor<19xf32>, tensor<19xi64>) {
  ^bb0(%a: f32, %best: f32, %at: i64):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i64
    %wins = arith.cmpf ogt, %a, %best : f32
    %max = arith.maximumf %a, %best : f32
    %arg = arith.select %wins, %here, %at : i64
    linalg.yield %max, %arg : f32, i64
  } -> (tensor<19xf32>, tensor<19xi64>)

  // Argmax of columns.
  %36:2 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_j],
      iterator_types = ["reduction", "parallel"]} ins(%in1 : tensor<19x37xf32>)
      outs(%cm1_0e4_37xf32, %c0_37xi64 : tensor<37xf32>, tensor<37xi64>) {
  ^bb0(%a: f32, %best: f32, %at: i64):
    %i = linalg.index 0 : index
    %here = arith.index_cast %i : index to i64
    %wins = arith.cmpf ogt, %a, %best : f32
    %max = arith.maximumf %a, %best : f32
    %arg = arith.select %wins, %here, %at : i64
    linalg.yield %max, %arg : f32, i64
  } -> (tensor<37xf32>, tensor<37xi64>)

  // Of equal values, the first wins.
  %37 = math.floor %in1 : tensor<19x37xf32>
  %38:2 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_i],
      iterator_types = ["parallel", "reduction"]} ins(%37 : tensor<19x37xf32>)
      outs(%cm1_0e4_19xf32, %c0_19xi64 : tensor<19xf32>, tensor<19xi64>) {
  ^bb0(%a: f32, %best: f32, %at: i64):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i64
    %wins = arith.cmpf ogt, %a, %best : f32
    %max = arith.maximumf %a, %best : f32
    %arg = arith.select %wins, %here, %at : i64
    linalg.yield %max, %arg : f32, i64
  } -> (tensor<19xf32>, tensor<19xi64>)

  // With oge, the last wins.
  %39 = math.floor %in1 : tensor<19x37xf32>
  %40:2 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_i],
      iterator_types = ["parallel", "reduction"]} ins(%39 : tensor<19x37xf32>)
      outs(%cm1_0e4_19xf32, %c0_19xi64 : tensor<19xf32>, tensor<19xi64>) {
  ^bb0(%a: f32, %best: f32, %at: i64):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i64
    %wins = arith.cmpf oge, %a, %best : f32
    %max = arith.maximumf %a, %best : f32
    %arg = arith.select %wins, %here, %at : i64
    linalg.yield %max, %arg : f32, i64
  } -> (tensor<19xf32>, tensor<19xi64>)

  // Argmax of a long row.
  %41:2 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_i],
      iterator_types = ["parallel", "reduction"]} ins(%in9 : tensor<1x70001xf32>)
      outs(%cm1_0e4_1xf32, %c0_1xi64 : tensor<1xf32>, tensor<1xi64>) {
  ^bb0(%a: f32, %best: f32, %at: i64):
    %i = linalg.index 1 : index
    %here = arith.index_cast %i : index to i64
    %wins = arith.cmpf ogt, %a, %best : f32
    %max = arith.maximumf %a, %best : f32
    %arg = arith.select %wins, %here, %at : i64
    linalg.yield %max, %arg : f32, i64
  } -> (tensor<1xf32>, tensor<1xi64>)

  // Softmax over other axes.
  %42 = linalg.softmax dimension(0) ins(%in0 : tensor<5x19x37xf32>)
      outs(%e_5x19x37xf32 : tensor<5x19x37xf32>) -> tensor<5x19x37xf32>
  %43 = linalg.softmax dimension(1) ins(%in0 : tensor<5x19x37xf32>)
      outs(%e_5x19x37xf32 : tensor<5x19x37xf32>) -> tensor<5x19x37xf32>

  // A body that depends on the order.
  %44 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%in1 : tensor<19x37xf32>) outs(%c0_0_19xf32 : tensor<19xf32>) {
  ^bb0(%a: f32, %o: f32):
    %s = arith.subf %a, %o : f32
    linalg.yield %s : f32
  } -> tensor<19xf32>

  // Sliding windows.
  %45 = linalg.generic {indexing_maps = [#ij_ipj, #ij_j, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%in10, %in11 : tensor<37xf32>, tensor<5xf32>) outs(%c0_0_33xf32 : tensor<33xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<33xf32>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18,
    %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35#0, %35#1,
    %36#0, %36#1, %38#0, %38#1, %40#0, %40#1, %41#0, %41#1, %42, %43, %44, %45
    : tensor<19x37xf32>, tensor<5x37xf32>, tensor<5x19xf32>, tensor<37xf32>, tensor<19xf32>,
    tensor<5xf32>, tensor<f32>, tensor<37xf32>, tensor<19xf32>, tensor<37xf32>, tensor<19xf32>,
    tensor<37xf32>, tensor<19xf32>, tensor<37xi32>, tensor<19xi32>, tensor<37xi32>,
    tensor<19xi32>, tensor<37xi8>, tensor<19xi8>, tensor<37xi8>, tensor<19xi8>, tensor<37xi8>,
    tensor<19xi8>, tensor<37xi64>, tensor<19xi64>, tensor<37xi32>, tensor<19xi32>, tensor<37xi1>,
    tensor<19xi1>, tensor<37xi1>, tensor<19xi1>, tensor<19xf32>, tensor<f32>, tensor<3xf32>,
    tensor<30001xf32>, tensor<19xf32>, tensor<19xi64>, tensor<37xf32>, tensor<37xi64>,
    tensor<19xf32>, tensor<19xi64>, tensor<19xf32>, tensor<19xi64>, tensor<1xf32>, tensor<1xi64>,
    tensor<5x19x37xf32>, tensor<5x19x37xf32>, tensor<19xf32>, tensor<33xf32>
}
