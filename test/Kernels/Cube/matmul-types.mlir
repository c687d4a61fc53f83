// Products in each type, plain and with both operands transposed.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

// The Cube unit takes the first six types as they are, with one kernel for each product.
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all([(k.kind, k.macs) for k in g.kernels[:12]] == [("cube", 33 * 70 * 50)] * 12 for g in fs)'

func.func @main(%in0: tensor<33x70xf16>, %in1: tensor<70x50xf16>, %in2: tensor<70x33xf16>,
    %in3: tensor<50x70xf16>, %in4: tensor<33x70xbf16>, %in5: tensor<70x50xbf16>,
    %in6: tensor<70x33xbf16>, %in7: tensor<50x70xbf16>, %in8: tensor<33x70xi8>,
    %in9: tensor<70x50xi8>, %in10: tensor<70x33xi8>, %in11: tensor<50x70xi8>,
    %in12: tensor<33x70xf64>, %in13: tensor<70x50xf64>, %in14: tensor<70x33xf64>,
    %in15: tensor<50x70xf64>, %in16: tensor<33x70xi32>, %in17: tensor<70x50xi32>,
    %in18: tensor<70x33xi32>, %in19: tensor<50x70xi32>, %in20: tensor<33x70xi16>,
    %in21: tensor<70x50xi16>, %in22: tensor<70x33xi16>, %in23: tensor<50x70xi16>,
    %in24: tensor<33x70xi64>, %in25: tensor<70x50xi64>, %in26: tensor<70x33xi64>,
    %in27: tensor<50x70xi64>, %in28: tensor<33x70xf32>, %in29: tensor<70x50xf32>,
    %in30: tensor<70x33xf32>, %in31: tensor<50x70xf32>)
    -> (tensor<33x50xf16>, tensor<33x50xf16>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xbf16>, tensor<33x50xbf16>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xf64>, tensor<33x50xf64>,
    tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi8>,
    tensor<33x50xi8>, tensor<33x50xi64>, tensor<33x50xi64>, tensor<33x50xf16>, tensor<33x50xf16>,
    tensor<33x50xf32>, tensor<33x50xi32>) {
  %c0_0_33x50xf16 = arith.constant dense<0.0> : tensor<33x50xf16>
  %e_33x70xf16 = tensor.empty() : tensor<33x70xf16>
  %e_70x50xf16 = tensor.empty() : tensor<70x50xf16>
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %c0_0_33x50xbf16 = arith.constant dense<0.0> : tensor<33x50xbf16>
  %e_33x70xbf16 = tensor.empty() : tensor<33x70xbf16>
  %e_70x50xbf16 = tensor.empty() : tensor<70x50xbf16>
  %c0_33x50xi32 = arith.constant dense<0> : tensor<33x50xi32>
  %e_33x70xi8 = tensor.empty() : tensor<33x70xi8>
  %e_70x50xi8 = tensor.empty() : tensor<70x50xi8>
  %c0_0_33x50xf64 = arith.constant dense<0.0> : tensor<33x50xf64>
  %e_33x70xf64 = tensor.empty() : tensor<33x70xf64>
  %e_70x50xf64 = tensor.empty() : tensor<70x50xf64>
  %e_33x70xi32 = tensor.empty() : tensor<33x70xi32>
  %e_70x50xi32 = tensor.empty() : tensor<70x50xi32>
  %e_33x70xi16 = tensor.empty() : tensor<33x70xi16>
  %e_70x50xi16 = tensor.empty() : tensor<70x50xi16>
  %c0_33x50xi8 = arith.constant dense<0> : tensor<33x50xi8>
  %c0_33x50xi64 = arith.constant dense<0> : tensor<33x50xi64>
  %e_33x70xi64 = tensor.empty() : tensor<33x70xi64>
  %e_70x50xi64 = tensor.empty() : tensor<70x50xi64>
  %e_33x70xf32 = tensor.empty() : tensor<33x70xf32>
  %e_70x50xf32 = tensor.empty() : tensor<70x50xf32>

  // f16 to f16.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf16 : tensor<33x50xf16>) -> tensor<33x50xf16>
  %1 = linalg.transpose ins(%in2 : tensor<70x33xf16>)
      outs(%e_33x70xf16 : tensor<33x70xf16>) permutation = [1, 0]
  %2 = linalg.transpose ins(%in3 : tensor<50x70xf16>)
      outs(%e_70x50xf16 : tensor<70x50xf16>) permutation = [1, 0]
  %3 = linalg.matmul ins(%1, %2 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf16 : tensor<33x50xf16>) -> tensor<33x50xf16>

  // f16 to f32.
  %4 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %5 = linalg.transpose ins(%in2 : tensor<70x33xf16>)
      outs(%e_33x70xf16 : tensor<33x70xf16>) permutation = [1, 0]
  %6 = linalg.transpose ins(%in3 : tensor<50x70xf16>)
      outs(%e_70x50xf16 : tensor<70x50xf16>) permutation = [1, 0]
  %7 = linalg.matmul ins(%5, %6 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // bf16 to bf16.
  %8 = linalg.matmul ins(%in4, %in5 : tensor<33x70xbf16>, tensor<70x50xbf16>)
      outs(%c0_0_33x50xbf16 : tensor<33x50xbf16>) -> tensor<33x50xbf16>
  %9 = linalg.transpose ins(%in6 : tensor<70x33xbf16>)
      outs(%e_33x70xbf16 : tensor<33x70xbf16>) permutation = [1, 0]
  %10 = linalg.transpose ins(%in7 : tensor<50x70xbf16>)
      outs(%e_70x50xbf16 : tensor<70x50xbf16>) permutation = [1, 0]
  %11 = linalg.matmul ins(%9, %10 : tensor<33x70xbf16>, tensor<70x50xbf16>)
      outs(%c0_0_33x50xbf16 : tensor<33x50xbf16>) -> tensor<33x50xbf16>

  // bf16 to f32.
  %12 = linalg.matmul ins(%in4, %in5 : tensor<33x70xbf16>, tensor<70x50xbf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %13 = linalg.transpose ins(%in6 : tensor<70x33xbf16>)
      outs(%e_33x70xbf16 : tensor<33x70xbf16>) permutation = [1, 0]
  %14 = linalg.transpose ins(%in7 : tensor<50x70xbf16>)
      outs(%e_70x50xbf16 : tensor<70x50xbf16>) permutation = [1, 0]
  %15 = linalg.matmul ins(%13, %14 : tensor<33x70xbf16>, tensor<70x50xbf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // i8 to i32.
  %16 = linalg.matmul ins(%in8, %in9 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %17 = linalg.transpose ins(%in10 : tensor<70x33xi8>)
      outs(%e_33x70xi8 : tensor<33x70xi8>) permutation = [1, 0]
  %18 = linalg.transpose ins(%in11 : tensor<50x70xi8>)
      outs(%e_70x50xi8 : tensor<70x50xi8>) permutation = [1, 0]
  %19 = linalg.matmul ins(%17, %18 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // f64 to f64.
  %20 = linalg.matmul ins(%in12, %in13 : tensor<33x70xf64>, tensor<70x50xf64>)
      outs(%c0_0_33x50xf64 : tensor<33x50xf64>) -> tensor<33x50xf64>
  %21 = linalg.transpose ins(%in14 : tensor<70x33xf64>)
      outs(%e_33x70xf64 : tensor<33x70xf64>) permutation = [1, 0]
  %22 = linalg.transpose ins(%in15 : tensor<50x70xf64>)
      outs(%e_70x50xf64 : tensor<70x50xf64>) permutation = [1, 0]
  %23 = linalg.matmul ins(%21, %22 : tensor<33x70xf64>, tensor<70x50xf64>)
      outs(%c0_0_33x50xf64 : tensor<33x50xf64>) -> tensor<33x50xf64>

  // i32 to i32.
  %24 = linalg.matmul ins(%in16, %in17 : tensor<33x70xi32>, tensor<70x50xi32>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %25 = linalg.transpose ins(%in18 : tensor<70x33xi32>)
      outs(%e_33x70xi32 : tensor<33x70xi32>) permutation = [1, 0]
  %26 = linalg.transpose ins(%in19 : tensor<50x70xi32>)
      outs(%e_70x50xi32 : tensor<70x50xi32>) permutation = [1, 0]
  %27 = linalg.matmul ins(%25, %26 : tensor<33x70xi32>, tensor<70x50xi32>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // i16 to i32.
  %28 = linalg.matmul ins(%in20, %in21 : tensor<33x70xi16>, tensor<70x50xi16>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %29 = linalg.transpose ins(%in22 : tensor<70x33xi16>)
      outs(%e_33x70xi16 : tensor<33x70xi16>) permutation = [1, 0]
  %30 = linalg.transpose ins(%in23 : tensor<50x70xi16>)
      outs(%e_70x50xi16 : tensor<70x50xi16>) permutation = [1, 0]
  %31 = linalg.matmul ins(%29, %30 : tensor<33x70xi16>, tensor<70x50xi16>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // i8 to i8.
  %32 = linalg.matmul ins(%in8, %in9 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi8 : tensor<33x50xi8>) -> tensor<33x50xi8>
  %33 = linalg.transpose ins(%in10 : tensor<70x33xi8>)
      outs(%e_33x70xi8 : tensor<33x70xi8>) permutation = [1, 0]
  %34 = linalg.transpose ins(%in11 : tensor<50x70xi8>)
      outs(%e_70x50xi8 : tensor<70x50xi8>) permutation = [1, 0]
  %35 = linalg.matmul ins(%33, %34 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi8 : tensor<33x50xi8>) -> tensor<33x50xi8>

  // i64 to i64.
  %36 = linalg.matmul ins(%in24, %in25 : tensor<33x70xi64>, tensor<70x50xi64>)
      outs(%c0_33x50xi64 : tensor<33x50xi64>) -> tensor<33x50xi64>
  %37 = linalg.transpose ins(%in26 : tensor<70x33xi64>)
      outs(%e_33x70xi64 : tensor<33x70xi64>) permutation = [1, 0]
  %38 = linalg.transpose ins(%in27 : tensor<50x70xi64>)
      outs(%e_70x50xi64 : tensor<70x50xi64>) permutation = [1, 0]
  %39 = linalg.matmul ins(%37, %38 : tensor<33x70xi64>, tensor<70x50xi64>)
      outs(%c0_33x50xi64 : tensor<33x50xi64>) -> tensor<33x50xi64>

  // f32 to f16.
  %40 = linalg.matmul ins(%in28, %in29 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf16 : tensor<33x50xf16>) -> tensor<33x50xf16>
  %41 = linalg.transpose ins(%in30 : tensor<70x33xf32>)
      outs(%e_33x70xf32 : tensor<33x70xf32>) permutation = [1, 0]
  %42 = linalg.transpose ins(%in31 : tensor<50x70xf32>)
      outs(%e_70x50xf32 : tensor<70x50xf32>) permutation = [1, 0]
  %43 = linalg.matmul ins(%41, %42 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf16 : tensor<33x50xf16>) -> tensor<33x50xf16>

  // Operands of two types.
  %44 = linalg.matmul ins(%in0, %in9 : tensor<33x70xf16>, tensor<70x50xi8>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // Unsigned bytes.
  %45 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%in8, %in9 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  return %0, %3, %4, %7, %8, %11, %12, %15, %16, %19, %20, %23, %24, %27, %28, %31, %32, %35,
    %36, %39, %40, %43, %44, %45
    : tensor<33x50xf16>, tensor<33x50xf16>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xbf16>, tensor<33x50xbf16>, tensor<33x50xf32>, tensor<33x50xf32>,
    tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xf64>, tensor<33x50xf64>,
    tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi8>,
    tensor<33x50xi8>, tensor<33x50xi64>, tensor<33x50xi64>, tensor<33x50xf16>, tensor<33x50xf16>,
    tensor<33x50xf32>, tensor<33x50xi32>
}
