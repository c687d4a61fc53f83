// Conversions between types.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%in0: tensor<5x37xf16>, %in1: tensor<5x37xbf16>, %in2: tensor<5x37xf32>,
    %in3: tensor<5x37xf64>, %in4: tensor<5x37xi8>, %in5: tensor<5x37xi16>,
    %in6: tensor<5x37xi32>, %in7: tensor<5x37xi1>, %in8: tensor<5x37xi64>)
    -> (tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf64>, tensor<5x37xf16>,
    tensor<5x37xbf16>, tensor<5x37xf32>, tensor<5x37xi32>, tensor<5x37xi32>, tensor<5x37xi64>,
    tensor<5x37xi64>, tensor<5x37xi32>, tensor<5x37xi8>, tensor<5x37xi8>, tensor<5x37xi32>,
    tensor<5x37xi1>, tensor<5x37xf16>, tensor<5x37xbf16>, tensor<5x37xf32>, tensor<5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xi32>,
    tensor<5x37xi8>, tensor<5x37xi64>, tensor<5x37xi8>) {
  %c32_0_5x37xf32 = arith.constant dense<32.0> : tensor<5x37xf32>
  %c32_0_5x37xf16 = arith.constant dense<32.0> : tensor<5x37xf16>
  %c32_0_5x37xbf16 = arith.constant dense<32.0> : tensor<5x37xbf16>
  %0 = arith.extf %in0 : tensor<5x37xf16> to tensor<5x37xf32>
  %1 = arith.extf %in1 : tensor<5x37xbf16> to tensor<5x37xf32>
  %2 = arith.extf %in2 : tensor<5x37xf32> to tensor<5x37xf64>
  %3 = arith.truncf %in2 : tensor<5x37xf32> to tensor<5x37xf16>
  %4 = arith.truncf %in2 : tensor<5x37xf32> to tensor<5x37xbf16>
  %5 = arith.truncf %in3 : tensor<5x37xf64> to tensor<5x37xf32>
  %6 = arith.extsi %in4 : tensor<5x37xi8> to tensor<5x37xi32>
  %7 = arith.extui %in4 : tensor<5x37xi8> to tensor<5x37xi32>
  %8 = arith.extsi %in5 : tensor<5x37xi16> to tensor<5x37xi64>
  %9 = arith.extui %in6 : tensor<5x37xi32> to tensor<5x37xi64>
  %10 = arith.extui %in7 : tensor<5x37xi1> to tensor<5x37xi32>
  %11 = arith.extsi %in7 : tensor<5x37xi1> to tensor<5x37xi8>
  %12 = arith.trunci %in6 : tensor<5x37xi32> to tensor<5x37xi8>
  %13 = arith.trunci %in8 : tensor<5x37xi64> to tensor<5x37xi32>
  %14 = arith.trunci %in6 : tensor<5x37xi32> to tensor<5x37xi1>
  %15 = arith.sitofp %in4 : tensor<5x37xi8> to tensor<5x37xf16>
  %16 = arith.sitofp %in4 : tensor<5x37xi8> to tensor<5x37xbf16>
  %17 = arith.sitofp %in6 : tensor<5x37xi32> to tensor<5x37xf32>
  %18 = arith.sitofp %in8 : tensor<5x37xi64> to tensor<5x37xf32>
  %19 = arith.uitofp %in4 : tensor<5x37xi8> to tensor<5x37xf32>
  %20 = arith.uitofp %in7 : tensor<5x37xi1> to tensor<5x37xf32>
  %21 = arith.sitofp %in7 : tensor<5x37xi1> to tensor<5x37xf32>
  %22 = arith.uitofp %in6 : tensor<5x37xi32> to tensor<5x37xf32>
  %23 = arith.mulf %in2, %c32_0_5x37xf32 : tensor<5x37xf32>
  %24 = arith.fptosi %23 : tensor<5x37xf32> to tensor<5x37xi32>
  %25 = arith.mulf %in0, %c32_0_5x37xf16 : tensor<5x37xf16>
  %26 = arith.fptosi %25 : tensor<5x37xf16> to tensor<5x37xi8>
  %27 = arith.mulf %in1, %c32_0_5x37xbf16 : tensor<5x37xbf16>
  %28 = arith.fptosi %27 : tensor<5x37xbf16> to tensor<5x37xi64>
  %29 = arith.mulf %in2, %c32_0_5x37xf32 : tensor<5x37xf32>
  %30 = math.absf %29 : tensor<5x37xf32>
  %31 = arith.fptoui %30 : tensor<5x37xf32> to tensor<5x37xi8>

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18,
    %19, %20, %21, %22, %24, %26, %28, %31
    : tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf64>, tensor<5x37xf16>, tensor<5x37xbf16>,
    tensor<5x37xf32>, tensor<5x37xi32>, tensor<5x37xi32>, tensor<5x37xi64>, tensor<5x37xi64>,
    tensor<5x37xi32>, tensor<5x37xi8>, tensor<5x37xi8>, tensor<5x37xi32>, tensor<5x37xi1>,
    tensor<5x37xf16>, tensor<5x37xbf16>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>,
    tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xf32>, tensor<5x37xi32>, tensor<5x37xi8>,
    tensor<5x37xi64>, tensor<5x37xi8>
}
