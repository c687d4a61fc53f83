// RUN: ascend-run %s --compare --verify-schedule --soc 910B1
// RUN: ascend-run %s --compare --verify-schedule --soc 950PR

func.func @main(%short: tensor<300x7xf16>, %long: tensor<20011xf32>, %bytes: tensor<3x700xi8>,
    %columns: tensor<37x5x3xbf16>, %wide: tensor<4x70xi64>) -> (tensor<300x2xf16>,
    tensor<300x2xi32>, tensor<40xf32>, tensor<40xi32>, tensor<3x700xi8>, tensor<3x700xi32>,
    tensor<37x4x3xbf16>, tensor<37x4x3xi32>, tensor<4x9xi64>, tensor<4x9xi32>) {
  // Many short rows.
  %0:2 = ascend.top_k %short along 1 : tensor<300x7xf16> -> tensor<300x2xf16>, tensor<300x2xi32>
  // One row, of several chunks.
  %1:2 = ascend.top_k %long along 0 smallest : tensor<20011xf32> -> tensor<40xf32>, tensor<40xi32>
  // A full sort, in which most elements have an equal.
  %2:2 = ascend.top_k %bytes along 1 : tensor<3x700xi8> -> tensor<3x700xi8>, tensor<3x700xi32>
  %3:2 = ascend.top_k %columns along 1 smallest : tensor<37x5x3xbf16> -> tensor<37x4x3xbf16>,
      tensor<37x4x3xi32>
  %4:2 = ascend.top_k %wide along 1 : tensor<4x70xi64> -> tensor<4x9xi64>, tensor<4x9xi32>
  return %0#0, %0#1, %1#0, %1#1, %2#0, %2#1, %3#0, %3#1, %4#0, %4#1 : tensor<300x2xf16>,
      tensor<300x2xi32>, tensor<40xf32>, tensor<40xi32>, tensor<3x700xi8>, tensor<3x700xi32>,
      tensor<37x4x3xbf16>, tensor<37x4x3xi32>, tensor<4x9xi64>, tensor<4x9xi32>
}
