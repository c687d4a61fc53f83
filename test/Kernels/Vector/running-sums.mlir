// RUN: ascend-run %s --compare --verify-schedule --soc 910B1
// RUN: ascend-run %s --compare --verify-schedule --soc 950PR

func.func @main(%rows: tensor<70x33xf32>, %columns: tensor<7x9x5xf16>, %bytes: tensor<5x133xi8>,
    %long: tensor<4099xi32>, %middle: tensor<2x2503x3xi64>) -> (tensor<70x33xf32>,
    tensor<7x9x5xf16>, tensor<5x133xi8>, tensor<4099xi32>, tensor<2x2503x3xi64>) {
  %0 = ascend.cumsum %rows along 1 : tensor<70x33xf32>
  %1 = ascend.cumsum %columns along 0 : tensor<7x9x5xf16>
  // These wrap.
  %2 = ascend.cumsum %bytes along 1 : tensor<5x133xi8>
  // Few, long rows go in pieces, and no piece divides these.
  %3 = ascend.cumsum %long along 0 : tensor<4099xi32>
  %4 = ascend.cumsum %middle along 1 : tensor<2x2503x3xi64>
  return %0, %1, %2, %3, %4 : tensor<70x33xf32>, tensor<7x9x5xf16>, tensor<5x133xi8>,
      tensor<4099xi32>, tensor<2x2503x3xi64>
}
